"""`pair`."""

import argparse
import asyncio
import re
import secrets
import sys
from contextlib import suppress
from dataclasses import replace
from functools import partial
from getpass import getpass

from shiftlog.cli import arguments, output
from shiftlog.cli.arguments import Arguments
from shiftlog.config import pairing as pairings
from shiftlog.config.load import load
from shiftlog.config.pairing import CODE_LASTS, Pairing
from shiftlog.config.schema import Config
from shiftlog.control import client
from shiftlog.errors import ShiftlogError, UsageError
from shiftlog.incidents.kinds import IncidentKind
from shiftlog.journal.opening import open_for_command
from shiftlog.journal.store import Journal
from shiftlog.phone import calls
from shiftlog.phone.line import Line
from shiftlog.phone.service import Service
from shiftlog.system import locks
from shiftlog.times import durations
from shiftlog.times.clock import Clock

MORE_HELP = (
    "It reads the bot's token from standard input, or asks for it. It prints a code, and waits until you "
    "have sent that from the phone, unless --json is given."
)
TELEGRAM = "https://api.telegram.org"
_LETTERS = "23456789ABCDEFGHJKMNPQRSTUVWXYZ"
_PROMPTS = {
    "telegram": "In Telegram, send /newbot to @BotFather. Paste the token here (it is not shown): ",
    "matrix": "Paste the access token of the bot's own account (it is not shown): ",
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    arguments.add_json(parser)
    parser.add_argument("service", nargs="?", choices=list(_PROMPTS))
    parser.add_argument("--server", metavar="URL", help="the bot's homeserver, or a Bot API server of yours")
    parser.add_argument("--user", metavar="ID", help="for matrix: your own id, such as @pat:example.org")
    parser.add_argument("--off", action="store_true", help="unpair, and forget the token")


def run(args: Arguments) -> None:
    args.caller.require_owner("pair a phone")
    if args.off == bool(args.service) or (args.off and (args.server or args.user)):
        args.parser.error("give telegram or matrix; or else --off alone")
    config = load()
    if args.off:
        _unpair(config, args)
        return
    server, person = _server(args), _person(args)
    new = Pairing(secrets.token_hex(8), args.service, server, _token(args.service), person=person)
    new = calls.call(new, lambda service: service.introduce())
    code = "".join(secrets.choice(_LETTERS) for _ in range(8))
    new = replace(new, code=code, code_until=args.clock.wall() + CODE_LASTS)
    pairings.replace(config.home, new)
    client.follow_pairing(config.home)
    output.print_either(args, {"code": code}, *_instructions(new))
    if args.json:
        return
    with open_for_command(config) as journal:
        calls.call(new, partial(_wait, config, journal, new, args.clock))
    client.follow_pairing(config.home)
    has_daemon = locks.claimant(config.home.daemon_lock) is not None
    print("Paired.", "Try /status." if has_daemon else "It is heard once the daemon runs: `shiftlog run`.")


def _unpair(config: Config, args: Arguments) -> None:
    was_paired = config.home.pairing.exists()
    pairings.replace(config.home, None)
    client.follow_pairing(config.home)
    with open_for_command(config) as journal:
        journal.phone.forget()
    line = "Unpaired. The token is forgotten here, but works until you revoke it."
    output.print_either(args, {"code": None}, line if was_paired else "No phone was paired.")


def _server(args: Arguments) -> str:
    if not args.server and args.service == "matrix":
        raise UsageError("give the bot's homeserver, as in --server https://matrix.example.org")
    server = str(args.server or TELEGRAM).rstrip("/")
    found = re.fullmatch(r"https?://(?:[\w.-]+|\[[0-9a-fA-F:]+\])(?::([0-9]{1,5}))?(?:/[\w./~-]*)?", server)
    if not found or int(found[1] or 0) > 65535:
        raise UsageError("--server takes a plain URL, such as https://matrix.example.org")
    return server


def _person(args: Arguments) -> str:
    if args.service != "matrix" and args.user:
        raise UsageError("--user is for matrix. Telegram tells who you are when you send the code.")
    if args.service == "matrix" and not re.fullmatch(r"@[^\s:]+:\S+", args.user or ""):
        raise UsageError("give your own Matrix id, as in --user @pat:example.org")
    return str(args.user or "")


def _token(service: str) -> str:
    token = ""
    with suppress(EOFError):
        token = (getpass(_PROMPTS[service]) if sys.stdin.isatty() else arguments.read_text(["-"])).strip()
    if not re.fullmatch(r"[!-~]{1,2000}", token):
        raise UsageError("expected the bot's token, alone, on standard input. Nothing was changed.")
    pairings.learn(token)
    return token


def _instructions(new: Pairing) -> list[str]:
    within = f"within {durations.spell(CODE_LASTS)}"
    if new.service == "matrix":
        where = f"Accept the invitation from {new.bot}, and {within} send this in that room:"
        note = f'If your app keeps "/" for itself, send !start {new.code}'
    else:
        where = f"Send this to @{new.bot} {within}:"
        note = f"Or open https://t.me/{new.bot}?start={new.code}"
    return [where, "", f"    /start {new.code}", "", note]


async def _wait(config: Config, journal: Journal, new: Pairing, clock: Clock, service: Service) -> None:
    """Wait for the code. The daemon listens for it; while there is none, this does."""
    line, told = Line(new, service, lambda: config, journal, clock, lambda agent: None), set[str]()
    while (current := pairings.read(config.home)) and current.id == new.id and not current.is_complete:
        if not current.takes_code(clock.wall()):
            raise ShiftlogError("the code has expired, or was guessed at too often. Run this again.")
        if locks.claimant(config.home.daemon_lock) is None:
            await asyncio.sleep(await line.listen(1))
            failures = {line.failure} if line.failure else set()
        else:
            await asyncio.sleep(0.1)
            failures = {
                one.text
                for one in journal.incidents.all_open()
                if one.kind is IncidentKind.PHONE_FAILING and one.since >= new.code_until - CODE_LASTS
            }
        for failure in failures - told:
            print(f"shiftlog: still waiting. {failure}", file=sys.stderr)
        told |= failures
    if not current or current.id != new.id:
        raise ShiftlogError("`shiftlog pair` has been run again meanwhile, so this code is void.")
    while locks.claimant(config.home.daemon_lock) is None and await line.speak() == 0:
        pass
