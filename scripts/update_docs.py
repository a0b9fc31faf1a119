"""Rewrites the tables in docs/ that come from the code. tests/unit/test_docs.py fails when they are stale.

usage: .venv/bin/python scripts/update_docs.py [--check]
"""

import re
import sys
from collections.abc import Callable
from itertools import permutations, product
from pathlib import Path
from typing import Any

from shiftlog.book.records import sources
from shiftlog.cli.dispatch import summaries
from shiftlog.config import alerts, edit, extras, jobs, prices, schema
from shiftlog.config.keys import REQUIRED, keys_of
from shiftlog.harness import profile
from shiftlog.incidents.incident import TRAITS
from shiftlog.shift import events, machine
from shiftlog.shift.model import Phase

SCHEMAS = {"top": schema.Config, "agent": schema.Agent, "alerts": alerts.Alerts}
SCHEMAS |= {
    "profile": profile.Profile,
    "sign": profile.Sign,
    "events": profile.Events,
    "job": jobs.Job,
    "channel": alerts.ChannelKeys,
    "price": prices.Price,
    "extra": extras.Extra,
    "boundaries": sources.Boundaries,
}


def key_table(kind: type[Any]) -> list[str]:
    def default(value: Any) -> str:
        return "required" if value is REQUIRED else "" if value is None else f"`{edit.written(value)}`"

    rows = [f"| `{name}` | {default(key.default)} | {key.doc} |" for name, key in keys_of(kind)]
    return ["| Key | Default | Meaning |", "|---|---|---|", *rows]


def command_table(commands: dict[str, str]) -> list[str]:
    rows = [f"| `{name}` | {about}. |" for name, about in commands.items()]
    return ["| Command | Does |", "|---|---|", *rows]


def diagram() -> list[str]:
    """The machine's rules. Those that would only crowd the picture are left out, as the page says."""
    edges: dict[tuple[Phase, Phase], list[str]] = {}
    for rule in machine.RULES:
        if rule.event not in (events.Resumed, events.Removed, events.PutBack):
            for edge in product(rule.phases, rule.leads_to):
                edges.setdefault(edge, []).append(rule.event.__name__)
    lines = [f"  {a} --> {b}: {', '.join(edges[a, b])}" for a, b in permutations(Phase, 2) if (a, b) in edges]
    return ["```mermaid", "stateDiagram-v2", *lines, "```"]


def incident_table() -> list[str]:
    rows = [
        f"| `{kind}` | {traits.severity} | {'1' if traits.fails_check else '0'} | {traits.when} |"
        for kind, traits in TRAITS.items()
    ]
    return ["| Kind | Severity | `--check` | When |", "|---|---|---|---|", *rows]


def regenerate(block: re.Match[str]) -> str:
    name = block[1]
    others: dict[str, Callable[[], list[str]]] = {
        "diagram": diagram,
        "incidents": incident_table,
        "commands": lambda: command_table(summaries([])),
        "book": lambda: command_table(summaries(["book"])),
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
