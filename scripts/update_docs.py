"""Rewrites the tables in docs/ that come from the code. tests/unit/test_docs.py fails when they are stale.

usage: .venv/bin/python scripts/update_docs.py [--check]
"""

import re
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from shiftlog.cli.dispatch import summaries
from shiftlog.config import alerts, edit, extras, jobs, schema
from shiftlog.config.keys import REQUIRED, keys_of
from shiftlog.incidents.incident import TRAITS, Traits

SCHEMAS = {
    "top": schema.Config,
    "agent": schema.Agent,
    "job": jobs.Job,
    "extra": extras.Extra,
    "alerts": alerts.Alerts,
}


def key_table(kind: type[Any]) -> list[str]:
    def default(value: Any) -> str:
        return "required" if value is REQUIRED else "" if value is None else f"`{edit.written(value)}`"

    rows = [f"| `{name}` | {default(key.default)} | {key.doc} |" for name, key in keys_of(kind)]
    return ["| Key | Default | Meaning |", "|---|---|---|", *rows]


def command_table(commands: dict[str, str]) -> list[str]:
    rows = [f"| `{name}` | {about}. |" for name, about in commands.items()]
    return ["| Command | Does |", "|---|---|", *rows]


def incident_table() -> list[str]:
    def bold(kind: str, traits: Traits) -> str:
        return f"**{kind}**" if traits.severity == "urgent" else kind

    rows = [
        f"| {bold(f'`{kind}`', traits)}{'' if traits.fails_check else '†'} | {traits.when} |"
        for kind, traits in TRAITS.items()
    ]
    return ["| Kind | When |", "|---|---|", *rows]


def regenerate(block: re.Match[str]) -> str:
    name = block[1]
    others: dict[str, Callable[[], list[str]]] = {
        "incidents": incident_table,
        "commands": lambda: command_table(summaries([])),
    }
    lines = others[name]() if name in others else key_table(SCHEMAS[name])
    return "\n".join([f"<!-- generated: {name} -->", *lines, "<!-- end -->"])


def main() -> int:
    stale = []
    for page in sorted((Path(__file__).parents[1] / "docs").glob("*.md")):
        old = page.read_text(encoding="utf-8")
        new = re.sub(r"(?s)<!-- generated: (\w+) -->.*?<!-- end -->", regenerate, old)
        if new != old and "--check" in sys.argv:
            stale.append(page.name)
        elif new != old:
            page.write_text(new, encoding="utf-8")
    if stale:
        print(f"Out of date: {', '.join(stale)}. Run scripts/update_docs.py.")
    return bool(stale)


if __name__ == "__main__":
    sys.exit(main())
