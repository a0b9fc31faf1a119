"""Arguments that several of the notebook's commands take."""

import argparse
import json
from pathlib import Path
from typing import Any

from shiftlog.cli import arguments
from shiftlog.cli.arguments import Arguments
from shiftlog.config.keys import read_text
from shiftlog.errors import UsageError


def add_basics(parser: argparse.ArgumentParser, *positionals: str) -> None:
    """Add these positional arguments, and the options that every command of the notebook takes."""
    for positional in positionals:
        parser.add_argument(positional)
    parser.add_argument(
        "--by", metavar="NAME", help="who is acting (default: this chat's agent, or else the owner)"
    )
    parser.add_argument("--format", choices=["text", "json", "toon"], default="text")
    parser.add_argument(
        "--json", dest="format", action="store_const", const="json", help="the same as --format json"
    )


def add_json_file(parser: argparse.ArgumentParser, keys: tuple[str, ...]) -> None:
    parser.add_argument(
        "file", nargs="?", default="-", help=f'JSON with {", ".join(keys)}; "-" is standard input'
    )


def read_json_file(args: Arguments, keys: tuple[str, ...]) -> Any:
    """The JSON in the file that `args` names. `keys` are not checked here, only named in an error."""
    try:
        return json.loads(arguments.read_text(["-"]) if args.file == "-" else read_text(Path(args.file)))
    except (ValueError, RecursionError) as error:
        raise UsageError(f"that is not JSON ({error}). It takes the keys {', '.join(keys)}.") from None


def add_audience(parser: argparse.ArgumentParser) -> None:
    group = parser.add_mutually_exclusive_group()
    for audience, help_text in (
        ("personal", "for you alone, in this project"),
        ("global", "for you, in every project"),
    ):
        group.add_argument(
            f"--{audience}", dest="audience", action="store_const", const=audience, help=help_text
        )
