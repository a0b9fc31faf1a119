"""Arguments that several commands take, and how their values are read."""

import argparse
import re
import sys

from shiftlog.errors import UsageError
from shiftlog.masking.masker import MARK, mask
from shiftlog.messages.caller import Caller
from shiftlog.text.decoding import decode
from shiftlog.text.formatting import printable
from shiftlog.times.clock import Clock

INPUT_LIMIT = 4_000_000
AGENT_ARGUMENTS = ("name", "names", "agent", "to")  # the shell completes these with agents' names


class Arguments(argparse.Namespace):
    """A command's arguments, with who runs it and the clock."""

    caller: Caller
    clock: Clock
    parser: argparse.ArgumentParser  # for errors of usage that only `run` can see


def add_json(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print JSON")


def add_own_agent(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--agent", metavar="NAME", help="default: the agent whose chat this is")


def add_name(parser: argparse.ArgumentParser, about: str = "default: the agent whose chat this is") -> None:
    """Add the argument for an agent's name, positional or as --agent. `named_agent` reads it."""
    parser.add_argument("name", nargs="?", help=about)
    parser.add_argument("--agent", metavar="NAME", help="the same")


def named_agent(args: argparse.Namespace) -> str | None:
    if args.name and args.agent and args.name != args.agent:
        raise UsageError(f"name one agent, not both {args.name} and {args.agent}.")
    return str(args.name or args.agent or "") or None


def add_text(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("text", nargs="+", help='the text, or "-" for standard input')


def parse_with_text(parser: argparse.ArgumentParser, words: list[str]) -> argparse.Namespace:
    """Parse arguments whose text may begin with a dash, as a list does, without being a flag."""

    def is_text(word: str) -> bool:
        return word.startswith("-") and bool(re.search(r"\s", word.partition("=")[0]))

    return parser.parse_intermixed_args([f" {word}" if is_text(word) else word for word in words])


def read_text(words: list[str]) -> str:
    """The text on the command line, or standard input for "-"."""
    if words != ["-"]:
        return " ".join(words)
    raw = sys.stdin.buffer.read(INPUT_LIMIT + 1)
    if len(raw) > INPUT_LIMIT:
        raise UsageError(f"standard input is longer than the limit of {INPUT_LIMIT:,} bytes.")
    return decode(raw)


def read_text_to_keep(words: list[str]) -> str:
    """The same, masked. Whoever wrote a secret is told, since they may count on finding it again."""
    text = printable(read_text(words))
    if (masked := mask(text)) != text:
        print(
            f"shiftlog: a secret was replaced by {MARK}. Keep it in a file, and name that.", file=sys.stderr
        )
    return masked


def read_id(written: str) -> int:
    """Parse the id of a message or an incident. For use as an argparse `type`."""
    if not re.fullmatch(r"#?[0-9]{1,15}", written):
        raise argparse.ArgumentTypeError(f'"{written}" is not an id. It is a number, such as 12')
    return int(written.removeprefix("#"))
