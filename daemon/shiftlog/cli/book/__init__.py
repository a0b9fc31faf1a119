"""book: finds the notebook's subcommand."""

import sys
from importlib import import_module

from shiftlog.errors import UsageError, did_you_mean

# Command: (module in this package, one line of help).
COMMANDS = {
    "init": ("setup", "Make a notebook for this project"),
    "import": ("setup", "Bring in another tool's files"),
    "tidy": ("setup", "Archive every closed record now, and remake the index"),
    "brief": ("reading", "The rules, your task, and what is decided and open"),
    "search": ("reading", "The records that best match some words"),
    "list": ("reading", "Open records; yours, a colleague's, or the tasks that are ready"),
    "show": ("reading", "One record, with its links and log"),
    "check": ("reading", "What is broken, doubtful or due"),
    "add": ("writing", "Add a task, question, finding, decision or source"),
    "log": ("writing", "Add an entry to a record's log"),
    "edit": ("writing", "Change a record's body or fields"),
    "link": ("writing", "Link one record to another"),
    "unlink": ("writing", "Remove a link"),
    "start": ("writing", "Take a task, and make it this chat's focus"),
    "close": ("governing", "Close a record, with its result, answer or reason"),
    "reopen": ("writing", "Open a closed record again"),
    "plan": ("governing", "Say what a task is for and what it relies on, before the work"),
    "assess": ("governing", "Weigh a claim, in six steps"),
    "review": ("governing", "Give a verdict on someone else's record, or ask a fresh chat for one"),
    "accept": ("governing", "Make a proposed record active"),
    "dependents": ("governing", "Everything that relies on a record"),
}


def book(words: list[str]) -> int | None:
    if not words or words[0] in ("-h", "--help"):
        lines = [
            "usage: shiftlog book COMMAND [--help]",
            "",
            "The project notebook: what is decided, open and learned.",
            "",
        ]
        lines += [f"  {name:<11} {about}" for name, (_, about) in COMMANDS.items()]
        print("\n".join(lines), file=sys.stdout if words else sys.stderr)
        return 0 if words else UsageError.exit_code
    name = words[0]
    if name not in COMMANDS:
        raise UsageError(
            f'book has no command "{name}".{did_you_mean(name, list(COMMANDS))} See `shiftlog book --help`.'
        )
    code: int | None = getattr(import_module(f"{__name__}.{COMMANDS[name][0]}"), f"run_{name}")(words[1:])
    return code
