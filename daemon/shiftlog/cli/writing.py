"""note, pickup."""

import argparse

from shiftlog.actions import writing
from shiftlog.cli import common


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


def _parse(parser: argparse.ArgumentParser, words: list[str]) -> argparse.Namespace:
    parser.add_argument("text", nargs="+", help='the text, or "-" for standard input')
    parser.add_argument("--agent", metavar="NAME", help="default: $SHIFTLOG_AGENT")
    return parser.parse_args(words)
