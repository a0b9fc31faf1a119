"""book plan, assess, review, accept, close, dependents."""

import argparse
import json
from pathlib import Path
from typing import Any

from shiftlog import durations
from shiftlog.actions import book as actions
from shiftlog.book import acceptance, changes, claims, queries
from shiftlog.book.notebook import Notebook
from shiftlog.cli import common
from shiftlog.cli.book import shared
from shiftlog.config.keys import read_text
from shiftlog.errors import UsageError
from shiftlog.report import layout

REVIEW_TIME = "5m"


def run_plan(words: list[str]) -> None:
    given, fields = _with_json("plan", claims.PLAN_KEYS, words)
    shared.change(given, "Planned", lambda book, found: claims.plan(book, found, fields))


def run_assess(words: list[str]) -> None:
    given, fields = _with_json("assess", claims.TRACER, words)
    shared.change(given, "Assessed", lambda book, found: claims.assess(book, found, fields))


def run_review(words: list[str]) -> None:
    parser = shared.parser("review", "id")
    how = parser.add_mutually_exclusive_group(required=True)
    how.add_argument("--verdict", choices=["accept", "reject"])
    how.add_argument("--fresh", action="store_true", help="ask a new chat that sees only the candidate")
    parser.add_argument("--reason", default="", help="why")
    parser.add_argument("--hash", help="the hash that `show` gave when you read it; refuse if it has changed")
    parser.add_argument("--agent", metavar="NAME", help="with --fresh: whose harness and login to use")
    parser.add_argument(
        "--timeout", default=REVIEW_TIME, metavar="DURATION", help="with --fresh (default: 5m)"
    )
    given = parser.parse_args(words)
    if given.fresh:
        fresh_review(
            given, actions.open_book(given.by, needs_actor=True), given.id, given.agent, given.timeout
        )
        return
    shared.change(
        given,
        "Reviewed",
        lambda book, found: claims.review(book, found, given.verdict, given.reason, book.actor, given.hash),
    )


def fresh_review(
    given: argparse.Namespace, book: Notebook, name: str, agent: str | None = None, timeout: str = REVIEW_TIME
) -> None:
    from shiftlog.actions.review import review_afresh

    try:
        seconds = durations.parse(timeout)
    except ValueError as error:
        raise UsageError(str(error)) from None
    verdict = review_afresh(book, name, agent, seconds)
    reasons = book.get(name).meta["reviews"][-1]["reasons"]
    shared.report(
        given,
        book,
        name,
        "Reviewed",
        {"verdict": verdict},
        [*layout.paragraph(reasons), f"Verdict: {verdict}"],
    )


def run_accept(words: list[str]) -> None:
    given = shared.parser("accept", "id").parse_args(words)
    book, checkpoint = actions.open_book(given.by, needs_actor=True), None
    with book.writing():
        found = book.get(given.id)
        if found.flag("guarded"):
            checkpoint = acceptance.accept(book, found)
        else:
            changes.agree(book, found)
    lines = layout.paragraph(checkpoint["message"]) if checkpoint else []
    shared.report(given, book, found.id, "Accepted", {"checkpoint": checkpoint}, lines)


def run_close(words: list[str]) -> None:
    parser = shared.parser("close", "id")
    parser.add_argument(
        "--reason", required=True, help="the result and its check, the answer, or why it ends"
    )
    parser.add_argument("--force", action="store_true", help="even with open parts")
    given = parser.parse_args(words)
    book, lines = actions.open_book(given.by, needs_actor=True), []
    with book.writing():
        found = changes.close(book, book.get(given.id), given.reason, force=given.force)
        if compared := claims.against_plan(book, found):
            lines = [
                f"Objective: {compared['objective']}",
                f"Intended: {compared['output']}",
                f"Result: {given.reason}",
            ]
            lines += [f"! It relied on {one['id']}, which {one['how']}." for one in compared["changed"]]
            book.log(found, "\n".join(["Against the plan", *lines]))
    shared.report(given, book, found.id, "Closed", {"against_plan": compared}, lines)


def run_dependents(words: list[str]) -> None:
    given = shared.parser("dependents", "id").parse_args(words)
    book = actions.open_book(given.by, needs_actor=False)
    chain = queries.leading_to(book.db, book.row(given.id)["id"], "relies-on")
    found = [actions.summary(book, row) | {"relies_on": target} for row, target in chain]
    shared.emit(given, {"records": found}, shared.listed(found) or ["Nothing relies on it."])


def _with_json(name: str, keys: tuple[str, ...], words: list[str]) -> tuple[argparse.Namespace, Any]:
    parser = shared.parser(name, "id")
    parser.add_argument(
        "file", nargs="?", default="-", help=f'JSON with {", ".join(keys)}; "-" is standard input'
    )
    given = parser.parse_intermixed_args(words)
    try:
        return given, json.loads(common.said(["-"]) if given.file == "-" else read_text(Path(given.file)))
    except (ValueError, RecursionError) as error:
        raise UsageError(f"that is not JSON ({error}). It takes the keys {', '.join(keys)}.") from None
