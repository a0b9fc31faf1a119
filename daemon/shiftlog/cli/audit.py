"""audit."""

import time

from shiftlog.cli import common
from shiftlog.report import audit as audit_view
from shiftlog.report import overview


def audit(words: list[str]) -> int:
    parser = common.parser("audit", reports=True)
    parser.add_argument("name", nargs="?", help="one agent")
    parser.add_argument("--csv", action="store_true", help="print a spreadsheet")
    parser.add_argument("--since", metavar="WHEN", help="a date, a time, or a duration such as 7d")
    parser.add_argument("--check", action="store_true", help="exit 1 if anything needs a person")
    given = parser.parse_args(words)
    config = common.config()
    since = common.moment(given.since, config.zone, time.time(), ahead=False) if given.since else 0.0
    rows, missed = overview.audit(config, given.name, since)
    if given.json:
        common.print_json(audit_view.as_json(rows, missed, config.zone))
    elif given.csv:
        from shiftlog.report import spreadsheet

        print(spreadsheet.render(rows, config.zone), end="")
    else:
        common.print_lines(common.coloured(audit_view.as_text(rows, missed, config.zone)))
    return int(given.check and overview.status(config, given.name).needs_a_person)
