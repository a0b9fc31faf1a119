"""report, metrics."""

import time
from pathlib import Path

from shiftlog import files
from shiftlog.cli import common
from shiftlog.errors import UsageError


def report(words: list[str]) -> None:
    parser = common.parser("report", "It holds seeds and screens, so share it with care.", reports=True)
    parser.add_argument("--since", default="30d", metavar="WHEN", help="a date or a duration (default: 30d)")
    parser.add_argument("--output", default="shiftlog-report.html", metavar="FILE", help='"-" prints it')
    given = parser.parse_args(words)
    from shiftlog.report.page import html

    config, now = common.config(), time.time()
    if (since := common.moment(given.since, config.zone, now, ahead=False)) >= now:
        raise UsageError(f"--since {given.since} is not in the past.")
    page, path = html.render(config, since), Path(given.output).absolute()
    if given.output == "-":
        print(page, end="")
        return
    if path.exists() and not path.is_file():  # such as /dev/stdout, which must not be replaced
        path.write_text(page, encoding="utf-8")
    else:
        files.write(path, page)
    common.emit(given, {"path": str(path)}, f"Wrote {path}")


def metrics(words: list[str]) -> None:
    parser = common.parser("metrics", "With `metrics_file` set, the daemon keeps a file of them current.")
    parser.parse_args(words)
    from shiftlog.report.metrics import render

    print(render(common.config()), end="")
