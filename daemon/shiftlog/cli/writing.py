"""note, pickup, read, post, hold."""

import argparse
import re

from shiftlog import clock, durations
from shiftlog.actions import writing
from shiftlog.cli import common
from shiftlog.errors import UsageError


def note(words: list[str]) -> None:
    given = _parse(common.parser("note", "The time is added for you."), words)
    desk = writing.desk(given.agent)
    writing.note(desk, common.said(given.text))
    print(f"Noted in {desk.notes}")


def pickup(words: list[str]) -> None:
    parser = common.parser("pickup", "The receipt goes at their top.")
    parser.add_argument("code", help="from the last handover line of the notes")
    given = _parse(parser, words)
    desk = writing.desk(given.agent)
    writing.pickup(desk, given.code, common.said(given.text))
    print(f"Signed for {desk.notes}")


def read(words: list[str]) -> None:
    parser = common.parser("read", "For a chat whose file tools cannot reach them.")
    parser.add_argument(
        "what", nargs="?", default="notes", help="notes (default), catch-up, seed, or a month: 2026-10"
    )
    parser.add_argument("--agent", metavar="NAME", help="default: $SHIFTLOG_AGENT")
    given = parser.parse_args(words)
    print(writing.read(writing.desk(given.agent), given.what).rstrip("\n"))


def post(words: list[str]) -> None:
    parser = common.parser("post", "Every agent gets it in its next first message.")
    parser.add_argument("--to", metavar="NAME", help="whom it is for; that agent gets it first")
    given = _parse(parser, words)
    print(f"Posted to {writing.post(given.agent, given.to, common.said(given.text))}")


def hold(words: list[str]) -> None:
    parser = common.parser("hold", "A hold lasts at most 24h. `restart` and `stop` still work.")
    choice = parser.add_mutually_exclusive_group(required=True)
    choice.add_argument("--for", dest="length", metavar="DURATION", help="such as 90m or 4h")
    choice.add_argument("--release", action="store_true", help="end the hold now")
    parser.add_argument("reason", nargs="*", help="shown in `status`")
    parser.add_argument("--agent", metavar="NAME", help="default: $SHIFTLOG_AGENT")
    given = parser.parse_intermixed_args(words)
    try:
        seconds = durations.parse(given.length or "0")
    except ValueError as error:
        raise UsageError(str(error)) from None
    desk = writing.desk(given.agent)
    if until := writing.hold(desk, seconds, " ".join(given.reason)):
        capped = " That is the limit of 24h." if seconds > 86400 else ""
        print(f"{desk.agent} is on hold until {clock.stamp(until, desk.zone)}.{capped}")
    else:
        print(f"{desk.agent} is not on hold.")


def _parse(parser: argparse.ArgumentParser, words: list[str]) -> argparse.Namespace:
    parser.add_argument("text", nargs="+", help='the text, or "-" for standard input')
    parser.add_argument("--agent", metavar="NAME", help="default: $SHIFTLOG_AGENT")
    # Text may begin with a dash, as a list does.
    return parser.parse_intermixed_args(
        [
            f" {word}" if word[:1] == "-" and re.search(r"\s", word.partition("=")[0]) else word
            for word in words
        ]
    )
