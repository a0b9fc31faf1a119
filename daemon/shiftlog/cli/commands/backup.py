"""`backup`."""

import argparse
import sys
from pathlib import Path

from shiftlog.backups import backup
from shiftlog.cli import arguments, output
from shiftlog.cli.arguments import Arguments
from shiftlog.config.load import load
from shiftlog.text.formatting import count, printable

MORE_HELP = (
    "It is safe while the daemon runs. It holds no env_file, but is as private as your notes and config."
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    arguments.add_json(parser)
    parser.add_argument(
        "file", metavar="FILE", help="such as office.tar.gz; or a folder, for a dated file in it"
    )


def run(args: Arguments) -> int:
    target = Path(args.file).expanduser().absolute()
    (target if args.file.endswith("/") else target.parent).mkdir(parents=True, exist_ok=True)
    made = backup.make(load(), target, args.clock.wall())
    size = made.path.stat().st_size
    value = {"path": str(made.path), "files": made.files, "bytes": size, "left_out": made.left_out}
    shown = f"{size / 1e6:.1f} MB" if size >= 1e6 else f"{size / 1e3:.1f} kB"
    output.print_either(args, value, f"Wrote {made.path} ({count(made.files, 'file')}, {shown})")
    for why in made.left_out:
        print(f"shiftlog: left out of the backup: {printable(why)}", file=sys.stderr)
    return int(bool(made.left_out))
