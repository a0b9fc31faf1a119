"""`restore`."""

import argparse
from pathlib import Path

from shiftlog.backups.restore import restore
from shiftlog.cli import arguments, output
from shiftlog.cli.arguments import Arguments
from shiftlog.config.load import load
from shiftlog.home import Home
from shiftlog.report import layout
from shiftlog.text.formatting import count
from shiftlog.times import local_time

MORE_HELP = "The home ($SHIFTLOG_HOME, or ~/.shiftlog) must be new or empty. Nothing is ever overwritten."


def add_arguments(parser: argparse.ArgumentParser) -> None:
    arguments.add_json(parser)
    parser.add_argument("file", type=Path, metavar="FILE")
    parser.add_argument(
        "--outside",
        action="store_true",
        help="put files that lay outside the home back there, not in the home",
    )


def run(args: Arguments) -> None:
    home = Home.find()
    done = restore(args.file.expanduser().absolute(), home, args.clock, outside=args.outside)
    tz = load(home, needs_profiles=False).zone
    agents = count(len(done.agents), "agent")
    lines = [f"Restored {agents}, as of {layout.minute(done.made_at, tz)}, to {home.root}"]
    lines += [line for remark in done.remarks for line in layout.paragraph(remark, "- ")]
    lines += [line for gap in done.gaps for line in layout.paragraph(f"The backup has a gap: {gap}", "! ")]
    lines += [line for need in done.missing for line in layout.paragraph(need, "! ")]
    lines += layout.paragraph(
        "Next: stop the old home, if it runs. Then `shiftlog doctor`, and `shiftlog service install`."
    )
    output.print_either(
        args, vars(done) | {"made_at": local_time.iso(done.made_at, tz), "home": str(home.root)}, *lines
    )
