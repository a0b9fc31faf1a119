"""init, add, run, demo."""

import shlex
import signal
import sys
from typing import Any

from shiftlog.cli import common
from shiftlog.errors import DaemonDownError, UsageError
from shiftlog.home import Home


def init(words: list[str]) -> None:
    common.parser("init", "The home is $SHIFTLOG_HOME, or ~/.shiftlog.").parse_args(words)
    from shiftlog.actions import setup

    home = Home.find()
    print(
        f"Made {home.config}"
        if setup.init(home)
        else f"{home.config} is already there, and was left as it is."
    )
    print("Next: shiftlog add NAME --cwd FOLDER")


def add(words: list[str]) -> None:
    parser = common.parser("add", "After --, the program and its arguments, if not the harness's usual ones.")
    parser.add_argument("name")
    parser.add_argument("--cwd", default=".", metavar="FOLDER", help="where the chat works (default: here)")
    parser.add_argument("--harness", help="a profile's name or path (default: claude)")
    parser.add_argument("--command", help="the program and its arguments, as one string")
    parser.add_argument("--ready", metavar="REGEX", help="how the screen ends when the chat is at its prompt")
    parser.add_argument("--restart-at", metavar="WHEN", help='a time, a cron line or "off" (default: 06:00)')
    parser.add_argument("--notes", metavar="FILE", help="a notes file of your own")
    parser.add_argument("--instructions", metavar="FILE", help="standing instructions of your own")
    parser.add_argument(
        "--dry-run", action="store_true", help="show how the notes would be read; change nothing"
    )
    split = words.index("--") if "--" in words else len(words)
    given = parser.parse_args(words[:split])
    from shiftlog.actions import orders, setup

    try:
        command = words[split + 1 :] or shlex.split(given.command or "")
    except ValueError as error:
        raise UsageError(f"--command: {error}.") from None
    keys: dict[str, Any] = {
        "harness": setup.portable(given.harness) if "/" in (given.harness or "") else given.harness,
        "command": command,
        **{
            name: path and setup.portable(path)
            for name in ("cwd", "notes", "instructions")
            for path in [getattr(given, name)]
        },
        "ready": given.ready,
        "restart_at": given.restart_at,
    }
    keys = {name: value for name, value in keys.items() if value}
    home = Home.find()
    if given.dry_run:
        common.print_lines(setup.preview(home, given.name, keys))
        return
    agent, problem = setup.add(home, given.name, keys)
    print(f"Added {agent.name} ({agent.harness}) to {home.config}")
    print(f"  works in      {agent.cwd}\n  notes         {agent.notes}\n  instructions  {agent.instructions}")
    if problem:
        print(f"Warning: {problem}", file=sys.stderr)
    try:
        orders.ask_daemon(home, "order", order="start", agents=[agent.name])
        print(f"The daemon is starting it. Talk to it: shiftlog attach {agent.name}")
    except DaemonDownError:
        print("Next: `shiftlog service install`, or `shiftlog run` to stay in the foreground.")


def run(words: list[str]) -> None:
    parser = common.parser(
        "run", "It starts every agent that was not stopped. Ending it leaves the chats running."
    )
    parser.add_argument("--quiet", action="store_true", help="log to the file only")
    given = parser.parse_args(words)
    signal.signal(signal.SIGHUP, signal.SIG_IGN)  # until the daemon is ready to reload
    from shiftlog import logs

    logs.cap(Home.find().log.with_name("launchd.log"))
    config = common.config()
    from shiftlog.actions import running

    running.run(config, quiet=given.quiet)


def demo(words: list[str]) -> None:
    common.parser("demo", "It needs no account, and touches nothing of yours.").parse_args(words)
    from shiftlog.actions.demo import run as run_demo
    from shiftlog.report import layout

    for number in (signal.SIGTERM, signal.SIGHUP):  # so that it still cleans up
        signal.signal(number, signal.default_int_handler)
    run_demo(
        say=lambda text: common.print_lines([*layout.paragraph(text), ""]),
        show=lambda text: common.print_lines(
            [*(f"  {line}".rstrip() for line in text.strip().split("\n")), ""]
        ),
    )
