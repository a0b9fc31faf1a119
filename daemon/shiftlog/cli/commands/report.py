"""`report`."""

import argparse
from pathlib import Path

from shiftlog.cli import arguments, output, times
from shiftlog.cli.arguments import Arguments
from shiftlog.config.load import load
from shiftlog.control import overview
from shiftlog.errors import UsageError
from shiftlog.masking.masker import mask
from shiftlog.report.page import html
from shiftlog.system import files

MORE_HELP = "It holds seeds and screens, so share it with care."


def add_arguments(parser: argparse.ArgumentParser) -> None:
    arguments.add_json(parser)
    times.add_period(parser, "30d")
    parser.add_argument("--output", default="shiftlog-report.html", metavar="FILE", help='"-" prints it')


def run(args: Arguments) -> None:
    config, now = load(), args.clock.wall()
    period = times.read_period(args, config.zone, default_length=30 * 86400)
    if period.since >= now:
        raise UsageError(f"--since {args.since} is not in the past.")
    page, path = (
        mask(html.render(config, overview.current(config.home, args.clock), period.since, period.until, now)),
        Path(args.output).absolute(),
    )
    if args.output == "-":
        print(page, end="")
        return
    if path.exists() and not path.is_file():  # such as /dev/stdout, which must not be replaced
        path.write_text(page, encoding="utf-8")
    else:
        files.write(path, page)
    output.print_either(args, {"path": str(path)}, *period.heading, f"Wrote {path}")
