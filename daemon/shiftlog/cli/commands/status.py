"""`status`."""

import argparse
import sys
import time
from contextlib import suppress

from shiftlog.cli import arguments, output
from shiftlog.cli.arguments import Arguments
from shiftlog.control import overview
from shiftlog.home import Home
from shiftlog.report.schema import Status


def add_arguments(parser: argparse.ArgumentParser) -> None:
    arguments.add_json(parser)
    parser.add_argument("name", nargs="?", help="one agent, in more detail")
    parser.add_argument("--check", action="store_true", help="exit 1 if anything needs a person")
    parser.add_argument("--watch", action="store_true", help="keep it up to date, until Ctrl-C")


def run(args: Arguments) -> int:
    if args.watch and args.check:
        args.parser.error("--watch never exits, so it cannot take --check")
    if args.watch:
        _watch(args)
        return 0
    status = overview.current(Home.find(), args.clock, args.name)
    for incident in status["incidents"]:
        if incident["kind"] == "bad-config" and (args.json or args.check) and not sys.stdout.isatty():
            print(f"shiftlog: {incident['message']}", file=sys.stderr)  # a script may show nothing else
    # All of it comes from the journal, and so has been masked.
    print(output.as_json(status) if args.json else "\n".join(_lines(status, args)))
    return int(args.check and status["needs_a_person"])


def _lines(status: Status, args: Arguments) -> list[str]:
    from shiftlog.report import status_text  # monitors ask for JSON, which needs none of it

    return output.coloured(status_text.render(status, in_full=bool(args.name)))


def _watch(args: Arguments) -> None:
    with suppress(KeyboardInterrupt):
        while True:
            status = overview.current(Home.find(), args.clock, args.name)
            if args.json:
                output.print_json(status)
            elif (
                sys.stdout.isatty()
            ):  # drawn over the last one in a single write, so that it does not flicker
                print(
                    "\x1b[H" + "".join(f"{line}\x1b[K\n" for line in _lines(status, args)) + "\x1b[J", end=""
                )
            else:
                output.print_lines(_lines(status, args))
            sys.stdout.flush()
            time.sleep(1)
