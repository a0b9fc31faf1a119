"""`service`."""

import argparse
import sys

from shiftlog.cli import output
from shiftlog.cli.arguments import Arguments
from shiftlog.cli.dispatch import dispatch
from shiftlog.config.load import load
from shiftlog.home import Home
from shiftlog.service import doctor, installing, variables
from shiftlog.service.system import System

MORE_HELP = "Chats outlive a restart of the service."
parse = argparse.ArgumentParser.parse_args


def add_arguments(parser: argparse.ArgumentParser) -> None:
    verbs = parser.add_subparsers(dest="verb", required=True)
    verbs.add_parser("install", help="install and start it; again after a change of PATH, proxy or keys")
    verbs.add_parser("restart", help="restart the daemon and no chat, as after an upgrade")
    choice = verbs.add_parser("uninstall", help="stop and remove it").add_mutually_exclusive_group()
    choice.add_argument(
        "--stop-agents", action="store_true", help="first ask the chats for notes, and stop them"
    )
    choice.add_argument("--keep-agents", action="store_true", help="leave the chats running")
    verbs.add_parser("print", help="show its file").add_argument(
        "kind", nargs="?", choices=["launchd", "systemd"]
    )


def run(args: Arguments) -> int:
    home, system = Home.find(), System()
    if args.verb == "uninstall":
        return _uninstall(args, home, system)
    if args.verb == "restart":
        output.print_lines(installing.restart(home, system))
    elif args.verb == "print":
        print(installing.text_of(args.kind, home, system), end="")
    else:
        for warning in doctor.privacy_warnings(load(home), system):  # first: it may be why the rest fails
            print(warning, file=sys.stderr)
        output.print_lines(installing.install(home, system))
    return 0


def _uninstall(args: Arguments, home: Home, system: System) -> int:
    manager, living = installing.installed(home, system), installing.living_chats(home)
    if living and (args.stop_agents or (not args.keep_agents and _agrees_to_stop(living))):
        if code := dispatch(["stop", *living, "--wait"]):
            return code
        living = []
    manager.uninstall()
    variables.path(home).unlink(missing_ok=True)
    print(f"Removed {manager.file}")
    if living:
        print(f"Still running, unwatched: {', '.join(living)}. To end them: shiftlog stop --all --now")
    return 0


def _agrees_to_stop(living: list[str]) -> bool:
    try:
        question = f"Ask {', '.join(living)} for notes and stop them first? [Y/n] "
        return sys.stdin.isatty() and input(question).strip().lower() in ("", "y", "yes")
    except EOFError:
        return False
