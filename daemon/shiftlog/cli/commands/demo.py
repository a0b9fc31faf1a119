"""`demo`: a day in a scratch home, with the real daemon, terminals and git, and scripted chats."""

import argparse
import json
import os
import shlex
import shutil
import subprocess
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from shiftlog.cli import output
from shiftlog.cli.arguments import Arguments
from shiftlog.config import edit
from shiftlog.errors import ShiftlogError
from shiftlog.home import PYTHON
from shiftlog.notes.writing import writer
from shiftlog.report import layout
from shiftlog.service import scratch_home
from shiftlog.service.scratch_home import ScratchHome
from shiftlog.times import local_time

MORE_HELP = "It needs no account, and touches nothing of yours."
PATIENCE = 45.0
FLUSH_SECONDS = 3


def say(text: str) -> None:
    output.print_lines([*layout.paragraph(text), ""])


def show(text: str) -> None:
    output.print_lines([*(f"  {line}".rstrip() for line in text.strip().split("\n")), ""])


def _show_command(home: ScratchHome, *arguments: str) -> None:
    show(f"$ shiftlog {shlex.join(arguments)}\n{home.shiftlog(*arguments)}")


def _until(home: ScratchHome, what: str, holds: Callable[[dict[str, Any]], bool]) -> None:
    deadline = time.monotonic() + PATIENCE
    while not all(map(holds, json.loads(home.shiftlog("status", "--json"))["agents"])):
        if time.monotonic() > deadline:
            raise ShiftlogError(f"the demo gave up waiting for {what}.\n{home.shiftlog('logs')}")
        time.sleep(0.1)


def _add_agent(home: ScratchHome, now: float, name: str, entry: str, *flags: str) -> None:
    folder = home.root / f"{name}-repo"
    for command in (
        ["init", "--quiet", str(folder)],
        ["-C", str(folder), "config", "user.name", name],
        ["-C", str(folder), "config", "user.email", f"{name}@example.invalid"],
    ):
        subprocess.run(["git", *command], env=home.env, check=True, capture_output=True)
    chat = [*PYTHON, "-m", "shiftlog.practice", *flags, "{seed_file}"]
    home.shiftlog("add", name, "--harness", "generic", "--cwd", str(folder), "--", *chat)
    writer.add_entry(home.root / "agents" / name / "notes.md", name, entry, now - 3600, local_time.zone(None))


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """This command takes no arguments."""


def run(args: Arguments) -> None:
    if not shutil.which("git"):
        raise ShiftlogError("the demo needs git, which is not on the PATH.")
    env = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
    env |= {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
    # /tmp, because macOS's own temporary folder would make every path on show a line long.
    with scratch_home.made_in(Path("/tmp") if os.access("/tmp", os.W_OK) else None, "shiftlog-", env) as home:
        _play(home, args.clock.wall())
    say("The daemon and the chats have been stopped, and the scratch home removed.")


def _play(home: ScratchHome, now: float) -> None:
    say(
        "This is the real daemon, with real terminals and git, in a scratch home. The two chats are "
        "scripted practice chats, not AI, so no account is needed."
    )
    _add_agent(home, now, "docs", "Install guide drafted\nNot done: the upgrade guide.")
    _add_agent(
        home,
        now,
        "sales",
        "Sales deck done\nNot done: pricing deck. Waiting on: the new figures.",
        "--ignores-requests",
    )
    # For sales alone, or a slow machine would force docs too.
    config, key = home.root / "shiftlog.toml", ("agents", "sales", "flush_timeout")
    config.write_bytes(edit.with_values(config.read_bytes(), {key: f"{FLUSH_SECONDS}s"}))
    home.start_daemon()
    _until(
        home,
        "the chats to start",
        lambda agent: agent["receipt"] == "verified" and agent["activity"] == "idle",
    )

    say(
        "1. Two agents are at work. Each wrote its last entry an hour ago. Now each makes a "
        "commit, and you give sales an instruction."
    )
    _show_command(home, "send", "docs", "commit Write the upgrade guide")
    _show_command(home, "send", "sales", "commit Put the new figures in the pricing deck")
    _show_command(home, "send", "sales", "Never quote the old prices to Acme.")
    _until(home, "the commits", lambda agent: home.shiftlog("peek", agent["name"]).rstrip().endswith(">"))

    say(
        "2. The day ends. The schedule would do this at 06:00; here we ask for it. "
        f"docs writes its notes. sales ignores the request, and is forced after {FLUSH_SECONDS} seconds "
        "(5 minutes by default)."
    )
    _show_command(home, "restart", "--all", "--wait")
    _until(home, "the receipts", lambda agent: agent["receipt"] == "verified" and agent["activity"] == "idle")

    say(
        "3. The commit by sales is in no note, and nor is your instruction. This is the first "
        "message that its successor got:"
    )
    show((home.root / "state" / "agents" / "sales" / "seed.md").read_text(encoding="utf-8"))
    say("4. The new chat found the pick-up code at the end of its notes, and signed at the top:")
    show((home.root / "agents" / "sales" / "notes.md").read_text(encoding="utf-8"))
    say("5. In the morning, you check.")
    _show_command(home, "status")
    _show_command(home, "audit")
    say("6. Months later, you or the agent can still find it.")
    _show_command(home, "recall", "Acme", "--limit", "1")
