"""The working days in days/: the stand-in's moves for each turn, and stubs for the programs that it runs."""

import random
import shlex
import tomllib
from pathlib import Path

FOLDER = Path(__file__).with_name("days")
NAMES = sorted(path.stem for path in FOLDER.glob("*.toml"))
PARTS = ["pool", "cache", "loader", "worker", "resolver", "session", "scheduler", "writer"]
DOINGS = ["opened", "checked", "flushed", "retried", "skipped", "loaded", "closed", "verified"]


def load(name):
    return tomllib.loads((FOLDER / f"{name}.toml").read_text())


def moves(turn, cwd):
    def move(action):
        if "write" in action:
            return "write", str(cwd / action["write"])
        return ("mail", action["mail"]) if "mail" in action else ("run", action["run"])

    return [*map(move, turn.get("actions", [])), ("say", turn["reply"])]


def output(action, dice):
    noise = [
        f"[{dice.random() * 99:07.3f}] {dice.choice(PARTS)}: {dice.choice(DOINGS)} {dice.getrandbits(32):08x}"
        for _ in range(action.get("noise", 0))
    ]
    return "\n".join([*noise, action["prints"].strip("\n")])


def install_programs(day, folder):
    """Each call of a program takes that program's next output. Returns the programs' names."""
    last, dice, calls = day["ending"], random.Random(1), {}
    actions = [action for turn in day["turns"] for action in turn.get("actions", []) if "run" in action]
    for action in (*actions, {"run": last["in_hand_run"], "prints": last["in_hand_prints"]}):
        calls.setdefault(action["run"].split()[0], []).append(action)
    folder.mkdir()
    for program, in_order in calls.items():
        cases = "".join(
            f"{number}) printf '%s\\n' {shlex.quote(output(action, dice))}; exit {action.get('code', 0)};;\n"
            for number, action in enumerate(in_order, 1)
        )
        (folder / program).write_text(
            f'#!/bin/sh\necho >> "$0.calls"\ncase $(($(wc -l < "$0.calls"))) in\n{cases}esac\n'
        )
        (folder / program).chmod(0o755)
    return list(calls)
