"""Rewrites the tables in docs/ that come from the code. tests/unit/test_docs.py fails when they are stale.

usage: .venv/bin/python scripts/update_docs.py [--check]
"""

import random
import re
import sys
from pathlib import Path
from typing import Any

from shiftlog.book.records import sources
from shiftlog.cli.dispatch import summaries
from shiftlog.clock import Now
from shiftlog.config import edit, extras, schema
from shiftlog.config.keys import REQUIRED, keys_of
from shiftlog.config.load import parse
from shiftlog.harness import profile
from shiftlog.home import Home
from shiftlog.shift import events as e
from shiftlog.shift import machine
from shiftlog.shift.model import Activity, Phase, Reason, State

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


def command_table(commands: dict[str, str]) -> list[str]:
    rows = [f"| `{name}` | {about}. |" for name, about in commands.items()]
    return ["| Command | Does |", "|---|---|", *rows]


def diagram() -> list[str]:
    """Every change of phase that a long seeded walk through the machine's table makes."""
    dice, state, now = random.Random(1), State(), Now(0, 0, "boot")
    limits = parse('[agents.a]\ncwd = "/"\nmax_crashes = 3', Home(Path("/nowhere"))).agents["a"]
    edges: dict[tuple[Phase, Phase], set[str]] = {}
    for _ in range(60_000):
        shift, flag, notes = state.shift, dice.random() < 0.5, e.NotesReading(dice.randrange(2))
        event: Any = dice.choice(
            [
                *(
                    e.Start(),
                    e.Restart(),
                    e.Stop(flag),
                    e.Due(now.wall + 1),
                    e.Outgrown(shift, Reason.MEMORY),
                ),
                *[
                    e.Tick(shift),
                    e.Admitted(shift),
                    e.Launched(shift, 1, flag, False),
                    e.Swept(shift, (), notes),
                ]
                * 3,
                *[
                    e.Checked(shift, None, notes, flag),
                    e.Seen(shift, dice.choice(list(Activity)), notes, turn_begun=flag),
                ]
                * 4,
                *(
                    e.Checked(shift, "no", notes, flag),
                    e.LaunchFailed(shift, "no"),
                    e.Exited(shift, "", flag, notes),
                ),
            ]
        )
        moment = max(now.awake + 1, (state.wake or 0) * isinstance(event, e.Tick))
        now, before = Now(moment, moment, "boot"), state.phase
        state, _ = machine.advance(state, event, now, limits)
        if state.phase is not before:
            edges.setdefault((before, state.phase), set()).add(type(event).__name__)
    order = list(Phase).index
    ordered = sorted(edges, key=lambda edge: (order(edge[0]), order(edge[1])))
    return [
        "```mermaid",
        "stateDiagram-v2",
        *(f"  {a} --> {b}: {', '.join(sorted(edges[a, b]))}" for a, b in ordered),
        "```",
    ]


def regenerate(found: re.Match[str]) -> str:
    if found[1] == "diagram":
        return "\n".join(["<!-- generated: diagram -->", *diagram(), "<!-- end -->"])
    commands = {"commands": summaries([]), "book": summaries(["book"])}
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
