"""status, audit."""

import sys
import time

from shiftlog.cli import common
from shiftlog.errors import DaemonDownError, UsageError
from shiftlog.home import Home
from shiftlog.report import audit as audit_view
from shiftlog.report import overview
from shiftlog.report import status as status_view


def status(words: list[str]) -> int:
    parser = common.parser("status", reports=True)
    parser.add_argument("name", nargs="?", help="one agent, in more detail")
    parser.add_argument("--check", action="store_true", help="exit 1 if anything needs a person")
    given = parser.parse_args(words)
    try:
        config = common.config()
    except UsageError as mistake:
        from shiftlog.actions.orders import ask_daemon

        try:  # a running daemon still has the last good config
            answer = ask_daemon(Home.find(), "status", name=given.name)
        except DaemonDownError:
            raise mistake from None
        print(f"shiftlog: {mistake} The daemon is still using the old config.", file=sys.stderr)
        common.print_json(answer["json"]) if given.json else common.print_lines(answer["text"])
        return int(given.check)
    found = overview.status(config, given.name)
    if given.json:
        common.print_json(status_view.as_json(found))
    else:
        common.print_lines(status_view.as_text(found, in_full=bool(given.name)))
    return int(given.check and found.needs_a_person)


def audit(words: list[str]) -> int:
    parser = common.parser("audit", reports=True)
    parser.add_argument("name", nargs="?", help="one agent")
    parser.add_argument("--since", metavar="WHEN", help="a date, a time, or a duration such as 7d")
    parser.add_argument("--check", action="store_true", help="exit 1 if anything needs a person")
    given = parser.parse_args(words)
    config = common.config()
    since = common.moment(given.since, config.zone, time.time(), ahead=False) if given.since else 0.0
    rows, missed = overview.audit(config, given.name, since)
    if given.json:
        common.print_json(audit_view.as_json(rows, missed, config.zone))
    else:
        common.print_lines(audit_view.as_text(rows, missed, config.zone))
    return int(given.check and overview.status(config, given.name).needs_a_person)
