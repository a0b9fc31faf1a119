"""Finds the command, runs it, and turns errors into exit codes."""

import os
import sys
from importlib import import_module

from shiftlog import __version__
from shiftlog.errors import ShiftlogError, UsageError, cause, did_you_mean

# Group, then command: (module in this package, one line of help).
COMMANDS = {
    "For you: setting up": {
        "demo": ("setup", "Watch a day's handovers, with scripted chats"),
        "init": ("setup", "Make the home folder and its config"),
        "add": ("setup", "Add an agent"),
        "run": ("setup", "Run the daemon in the foreground"),
        "service": ("service", "Install the daemon as a background service"),
        "reload": ("service", "Apply a changed config"),
        "doctor": ("service", "Check that all will work unattended"),
        "completion": ("completion", "Tab completion for bash, zsh or fish"),
    },
    "For you: checking": {
        "status": ("status", "What each agent is doing, and how its last restart went"),
        "audit": ("audit", "Every handover, with its receipt"),
        "report": ("exports", "A month at a glance, as one HTML page"),
        "metrics": ("exports", "Figures for Prometheus"),
        "notes": ("reading", "The entries of a notes file, as shiftlog reads them"),
        "seed": ("reading", "The first message that a new chat would get now"),
        "schedule": ("reading", "An agent's coming slots"),
        "logs": ("reading", "The daemon's log"),
    },
    "For you: running agents": {
        "start": ("orders", "Start agents that are stopped or have failed"),
        "stop": ("orders", "Ask for notes, then stop"),
        "restart": ("orders", "Hand over to a new chat now"),
        "attach": ("talking", "Sit at a chat"),
        "peek": ("talking", "Print a chat's screen"),
        "send": ("talking", "Type one message into a chat"),
    },
    "For you and the agents": {
        "book": ("book", "The project notebook: what is decided, open and learned"),
    },
    "For the agents themselves": {
        "note": ("writing", "Add an entry to the notes"),
        "pickup": ("writing", "Sign for the notes"),
        "read": ("writing", "Print the notes, the catch-up, the seed or a month's archive"),
        "post": ("writing", "Put a message on the shared board"),
        "board": ("reading", "Read the board"),
        "hold": ("writing", "Put off scheduled handovers during a long job"),
        "hook": ("hook", "Take a harness's hook event on standard input"),
    },
}
BY_NAME = {name: entry for group in COMMANDS.values() for name, entry in group.items()}


def main(arguments: list[str] | None = None) -> int:
    words = sys.argv[1:] if arguments is None else arguments
    for stream in (sys.stdout, sys.stderr):
        if reconfigure := getattr(stream, "reconfigure", None):
            reconfigure(errors="replace")
    try:
        code = _dispatch(words)
        sys.stdout.flush()
    except BrokenPipeError:  # `shiftlog audit | head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
        return 1
    except (ShiftlogError, OSError) as error:
        print(f"shiftlog: {cause(error)}", file=sys.stderr)
        return error.exit_code if isinstance(error, ShiftlogError) else 1
    except KeyboardInterrupt:
        return 130
    return code


def _dispatch(words: list[str]) -> int:
    if words[:1] == ["help"]:
        words = [*words[1:2], "--help"]
    if not words or words[0] in ("-h", "--help"):
        print(_overview(), file=sys.stdout if words else sys.stderr)
        return 0 if words else UsageError.exit_code
    if words[0] == "--version":
        print(f"shiftlog {__version__}")
        return 0
    name = words[0]
    if name not in BY_NAME:
        raise UsageError(
            f'there is no command "{name}".{did_you_mean(name, list(BY_NAME))} See `shiftlog --help`.'
        )
    code: int | None = getattr(import_module(f"shiftlog.cli.{BY_NAME[name][0]}"), name)(words[1:])
    return code or 0


def _overview() -> str:
    lines = [
        "usage: shiftlog COMMAND [--help] | shiftlog --version",
        "",
        "Restarts long-running agent chats every day, and loses no work.",
    ]
    for group, commands in COMMANDS.items():
        lines += ["", f"{group}:", *(f"  {name:<10} {about}" for name, (_, about) in commands.items())]
    return "\n".join(lines)
