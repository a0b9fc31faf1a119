"""`demo`: a day in a scratch home, with the real daemon, terminals and git, and scripted chats."""

import argparse
import json
import os
import shlex
import shutil
import signal
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from shiftlog import clock
from shiftlog.cli import output
from shiftlog.errors import ShiftlogError
from shiftlog.home import PYTHON
from shiftlog.notes import writer
from shiftlog.report import layout

MORE_HELP = "It needs no account, and touches nothing of yours."
PATIENCE = 45.0
FLUSH_SECONDS = 3


def say(text: str) -> None:
    output.print_lines([*layout.paragraph(text), ""])


def show(text: str) -> None:
    output.print_lines([*(f"  {line}".rstrip() for line in text.strip().split("\n")), ""])


class ScratchHome:
    def __init__(self, root: Path) -> None:
        self.root = root
        self.env = {
            name: value for name, value in os.environ.items() if not name.startswith(("SHIFTLOG_", "GIT_"))
        }
        self.env |= {"SHIFTLOG_HOME": str(root), "GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
        self.daemon: subprocess.Popen[bytes] | None = None

    def shiftlog(self, *arguments: str) -> str:
        done = subprocess.run(
            [*PYTHON, "-m", "shiftlog", *arguments], env=self.env, capture_output=True, text=True
        )
        if done.returncode:
            raise ShiftlogError(f"`shiftlog {arguments[0]}` failed in the demo: {done.stderr.strip()}")
        return done.stdout

    def show_command(self, *arguments: str) -> None:
        show(f"$ shiftlog {shlex.join(arguments)}\n{self.shiftlog(*arguments)}")

    def until(self, what: str, holds: Callable[[dict[str, Any]], bool]) -> None:
        deadline = time.monotonic() + PATIENCE
        while not all(map(holds, json.loads(self.shiftlog("status", "--json"))["agents"])):
            if time.monotonic() > deadline:
                raise ShiftlogError(f"the demo gave up waiting for {what}.\n{self.shiftlog('logs')}")
            time.sleep(0.1)

    def add_agent(self, name: str, entry: str, *flags: str) -> None:
        folder = self.root / f"{name}-repo"
        for command in (
            ["init", "--quiet", str(folder)],
            ["-C", str(folder), "config", "user.name", name],
            ["-C", str(folder), "config", "user.email", f"{name}@example.invalid"],
        ):
            subprocess.run(["git", *command], env=self.env, check=True, capture_output=True)
        chat = [*PYTHON, "-m", "shiftlog.practice", *flags, "{seed_file}"]
        self.shiftlog("add", name, "--harness", "generic", "--cwd", str(folder), "--", *chat)
        writer.add_entry(
            self.root / "agents" / name / "notes.md", name, entry, time.time() - 3600, clock.zone(None)
        )

    def start_daemon(self) -> None:
        quiet = subprocess.DEVNULL
        self.daemon = subprocess.Popen(
            [*PYTHON, "-m", "shiftlog", "run"],
            env=self.env,
            stdin=quiet,
            stderr=quiet,
            start_new_session=True,
        )

    def shut_down(self) -> None:
        if self.daemon:
            self.daemon.terminate()
            self.daemon.wait()
            self.shiftlog("stop", "--all", "--now", "--wait")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """It takes none."""


def run(args: argparse.Namespace) -> None:
    for number in (signal.SIGTERM, signal.SIGHUP):  # so that it still cleans up
        signal.signal(number, signal.default_int_handler)
    if not shutil.which("git"):
        raise ShiftlogError("the demo needs git, which is not on the PATH.")
    # /tmp, because macOS's own temporary folder would make every path on show a line long.
    with tempfile.TemporaryDirectory(
        prefix="shiftlog-", dir="/tmp" if os.access("/tmp", os.W_OK) else None
    ) as root:
        home = ScratchHome(Path(root))
        try:
            _play(home)
        finally:
            home.shut_down()
    say("The daemon and the chats have been stopped, and the scratch home removed.")


def _play(home: ScratchHome) -> None:
    say(
        "This is the real daemon, with real terminals and git, in a scratch home. The two chats are "
        "scripted practice chats, not AI, so no account is needed."
    )
    (home.root / "shiftlog.toml").write_text(f'[defaults]\nflush_timeout = "{FLUSH_SECONDS}s"\n')
    home.add_agent("docs", "Install guide drafted\nNot done: the upgrade guide.")
    home.add_agent(
        "sales", "Sales deck done\nNot done: pricing deck. Waiting on: the new figures.", "--ignores-requests"
    )
    home.start_daemon()
    home.until(
        "the chats to start", lambda agent: agent["receipt"] == "verified" and agent["activity"] == "idle"
    )

    say(
        "1. Two agents are at work. Each wrote its last entry an hour ago. Now each makes a "
        "commit, and you give sales an instruction."
    )
    home.show_command("send", "docs", "commit Write the upgrade guide")
    home.show_command("send", "sales", "commit Put the new figures in the pricing deck")
    home.show_command("send", "sales", "Never quote the old prices to Acme.")
    home.until("the commits", lambda agent: home.shiftlog("peek", agent["name"]).rstrip().endswith(">"))

    say(
        "2. The day ends. The schedule would do this at 06:00; here we ask for it. "
        f"docs writes its notes. sales ignores the request, and is forced after {FLUSH_SECONDS} seconds "
        "(5 minutes by default)."
    )
    home.show_command("restart", "--all", "--wait")
    home.until("the receipts", lambda agent: agent["receipt"] == "verified" and agent["activity"] == "idle")

    say(
        "3. The commit by sales is in no note, and nor is your instruction. This is the first "
        "message that its successor got:"
    )
    show((home.root / "state" / "agents" / "sales" / "seed.md").read_text(encoding="utf-8"))
    say("4. The new chat found the pick-up code at the end of its notes, and signed at the top:")
    show((home.root / "agents" / "sales" / "notes.md").read_text(encoding="utf-8"))
    say("5. In the morning, you check.")
    home.show_command("status")
    home.show_command("audit")
    say("6. Months later, you or the agent can still find it.")
    home.show_command("recall", "Acme", "--limit", "1")
