"""Finds the module of the command that was named, and runs it.

A command is a module in `commands/` with `add_arguments(parser)` and `run(args)`, and its own
`parse(parser, words)` if it needs one. A group of commands is a package with a `COMMANDS` table.
Only the command that was named is imported, so each pays for its own libraries alone.
"""

import argparse
import keyword
import os
import sys
from collections.abc import Sequence
from functools import partial
from importlib import import_module
from types import ModuleType

from shiftlog import __version__
from shiftlog.cli.arguments import Arguments
from shiftlog.errors import UsageError, did_you_mean
from shiftlog.messages import caller
from shiftlog.times.clock import Clock


def dispatch(words: list[str]) -> int:
    """Run the command that `words` name, and return its exit code."""
    if words[:1] == ["help"]:
        words = ["--help", "--all"] if words[1:] == ["--all"] else [*words[1:2], "--help"]
    if words[:1] == ["--version"]:
        print(f"shiftlog {__version__}")
        return 0
    path: list[str] = []
    while names := summaries(path):
        if not words or words[0] in ("-h", "--help"):
            print(_overview(path, in_full="--all" in words), file=sys.stdout if words else sys.stderr)
            return 0 if words else UsageError.exit_code
        name, *words = words
        if name not in names:
            lacks = f"{path[-1]} has" if path else "there is"
            hint = did_you_mean(name, list(names))
            raise UsageError(f'{lacks} no command "{name}".{hint} See `{_spelled(path)} --help`.')
        path.append(name)
    command, parser = module(path), parser_for(path)
    words = _with_name_first(parser, words)
    parsed = getattr(command, "parse", argparse.ArgumentParser.parse_intermixed_args)(parser, words)
    return int(
        command.run(Arguments(**vars(parsed), caller=caller.current(), clock=Clock(), parser=parser)) or 0
    )


def module(path: Sequence[str]) -> ModuleType:
    """The module of a command or group, such as ["book", "add"]."""
    names = [f"{name}_" if keyword.iskeyword(name) else name for name in path]
    return import_module(".".join(["shiftlog.cli.commands", *names]))


def summaries(path: Sequence[str]) -> dict[str, str]:
    """One line of help for each command in a group. Empty if `path` is no group."""
    headings: dict[str, dict[str, str]] = getattr(module(path), "COMMANDS", {})
    return {name: summary for commands in headings.values() for name, summary in commands.items()}


def parser_for(path: Sequence[str]) -> argparse.ArgumentParser:
    command = module(path)
    description = f"{summaries(path[:-1])[path[-1]]}. {getattr(command, 'MORE_HELP', '')}"
    # Unless it is given a width, argparse loads shutil and three compressors to find one.
    width = (os.get_terminal_size(1).columns if os.isatty(1) else 0) or 80
    layout = partial(argparse.HelpFormatter, width=width - 2)
    # No abbreviations: a flag added later would break a script that relied on one.
    parser = argparse.ArgumentParser(
        _spelled(path), description=description, formatter_class=layout, allow_abbrev=False
    )
    command.add_arguments(parser)
    return parser


def _spelled(path: Sequence[str]) -> str:
    return " ".join(["shiftlog", *path])


def _overview(path: Sequence[str], *, in_full: bool) -> str:
    """The help text that lists a group's commands.

    Unless `in_full`, a heading that is in BRIEF has only names, and one in UNLISTED is left out.
    """
    from textwrap import wrap  # no command needs it

    group = module(path)
    usage = f"usage: {_spelled(path)} COMMAND [--help]" + ("" if path else " | shiftlog --version")
    lines = [usage, "", group.ABOUT]
    for heading, commands in group.COMMANDS.items():
        if in_full or heading not in (*group.BRIEF, *group.UNLISTED):
            lines += ["", f"{heading}:", *(f"  {name:<11} {summary}" for name, summary in commands.items())]
        elif heading in group.BRIEF:
            lines += [""] * (heading == group.BRIEF[0])
            lines += wrap(f"{heading}: {', '.join(commands)}", 78, subsequent_indent="  ")
    return "\n".join(
        lines if in_full else [*lines, "", f"`{_spelled(path)} --help --all` describes every command."]
    )


def _with_name_first(parser: argparse.ArgumentParser, words: list[str]) -> list[str]:
    """The words with `--agent NAME` turned into a first argument, for a command that takes a name there."""
    actions = {action.dest for action in parser._actions}
    if "agent" in actions or not actions & {"name", "names"}:
        return words
    for index, word in enumerate(words[: words.index("--") if "--" in words else None]):
        if word.startswith("--agent="):
            return [word.partition("=")[2], *words[:index], *words[index + 1 :]]
        if word == "--agent" and words[index + 1 :]:
            return [words[index + 1], *words[:index], *words[index + 2 :]]
    return words
