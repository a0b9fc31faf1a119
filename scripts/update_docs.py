"""Rewrites the tables in docs/ that come from the code. tests/test_docs.py fails when they are stale.

usage: .venv/bin/python scripts/update_docs.py [--check]
"""

import re
import sys
from pathlib import Path
from typing import Any

from shiftlog.book import sources
from shiftlog.cli import book
from shiftlog.cli.main import BY_NAME
from shiftlog.config import edit, extras, schema
from shiftlog.config.keys import REQUIRED, keys_of
from shiftlog.harness import profile

SCHEMAS = {"top": schema.Config, "agent": schema.Agent, "alerts": schema.Alerts}
SCHEMAS |= {
    "profile": profile.Profile,
    "sign": profile.Sign,
    "extra": extras.Extra,
    "boundaries": sources.Boundaries,
}


def key_table(kind: type[Any]) -> list[str]:
    def default(value: Any) -> str:
        return "required" if value is REQUIRED else "" if value is None else f"`{edit.written(value)}`"

    rows = [f"| `{name}` | {default(key.default)} | {key.doc} |" for name, key in keys_of(kind)]
    return ["| Key | Default | Meaning |", "|---|---|---|", *rows]


def command_table(commands: dict[str, tuple[str, str]]) -> list[str]:
    rows = [f"| `{name}` | {about}. |" for name, (_, about) in commands.items()]
    return ["| Command | Does |", "|---|---|", *rows]


def regenerate(found: re.Match[str]) -> str:
    commands = {"commands": BY_NAME, "book": book.COMMANDS}
    lines = command_table(commands[found[1]]) if found[1] in commands else key_table(SCHEMAS[found[1]])
    return "\n".join([f"<!-- generated: {found[1]} -->", *lines, "<!-- end -->"])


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
