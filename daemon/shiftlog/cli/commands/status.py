"""status. A running daemon answers it, which spares this process reading the config and the journal."""

import argparse
import io
import sys
import time
from contextlib import redirect_stdout, suppress

from shiftlog import files
from shiftlog.cli import arguments, output
from shiftlog.errors import UsageError
from shiftlog.home import Home
from shiftlog.terminal.protocol import Connection, Header

DAEMON_WAIT = 2.0  # after this it is read from the journal


def add_arguments(parser: argparse.ArgumentParser) -> None:
    arguments.add_json(parser)
    parser.add_argument("name", nargs="?", help="one agent, in more detail")
    parser.add_argument("--check", action="store_true", help="exit 1 if anything needs a person")
    parser.add_argument("--watch", action="store_true", help="keep it up to date, until Ctrl-C")


def run(args: argparse.Namespace) -> int:
    if not args.watch:
        return _status(args)
    if args.check:
        args.parser.error("--watch never exits, so it cannot take --check")
    redraw = sys.stdout.isatty() and not args.json
    with suppress(KeyboardInterrupt):
        while True:
            if redraw:  # drawn over the last one in a single write, so that it does not flicker
                with redirect_stdout(_Screen()) as screen:
                    _status(args)
                print("\x1b[H" + screen.getvalue().replace("\n", "\x1b[K\n") + "\x1b[J", end="")
            else:
                _status(args)
            sys.stdout.flush()
            time.sleep(1)
    return 0


class _Screen(io.StringIO):
    def isatty(self) -> bool:
        return True


def _status(args: argparse.Namespace) -> int:
    home = Home.find()
    answer = _from_the_daemon(home, args)
    if answer is None or answer["config"] != files.fingerprint(home.config):
        from shiftlog.config.load import load

        try:
            config = load()
        except UsageError as mistake:
            if answer is None:
                raise
            print(f"shiftlog: {mistake} The daemon is still using the old config.", file=sys.stderr)
            answer["needs_a_person"] = True
        else:
            from shiftlog.report import overview

            answer = overview.shown(config, args.name, as_json=args.json)
    if args.json:
        output.print_json(answer["shown"])
    else:
        output.print_lines(output.coloured(answer["shown"]))
    return int(args.check and answer["needs_a_person"])


def _from_the_daemon(home: Home, args: argparse.Namespace) -> Header | None:
    with suppress(OSError, ValueError), Connection(home.daemon_socket(), DAEMON_WAIT) as connection:
        answer = connection.ask("status", name=args.name, json=args.json)[0]
        return answer if "shown" in answer else None
    return None
