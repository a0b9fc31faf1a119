"""`backup`."""

import argparse
import sys
from pathlib import Path

from shiftlog.backups import backup, disks
from shiftlog.cli import arguments, output
from shiftlog.cli.arguments import Arguments
from shiftlog.config.load import load
from shiftlog.text.formatting import count, printable

MORE_HELP = (
    "It is safe while the daemon runs. It holds no env_file, but is as private as your notes and config. "
    "One with gaps names them and exits 1. It is written beside a better copy, or another home's."
)
_NOT_HELD_SHOWN = 20


def add_arguments(parser: argparse.ArgumentParser) -> None:
    arguments.add_json(parser)
    parser.add_argument(
        "file", metavar="FILE", help="such as office.tar.gz; or a folder, for a dated file in it"
    )
    parser.add_argument(
        "--accept-missing",
        action="store_true",
        help="take the files or the disk that are gone as removed on purpose, in later backups too",
    )


def run(args: Arguments) -> int:
    target = Path(args.file).expanduser().absolute()
    config = load(needs_profiles=False)
    disks.check_present(config.home, target, accept_missing=args.accept_missing)
    (target if args.file.endswith("/") else target.parent).mkdir(parents=True, exist_ok=True)
    made = backup.make(config, target, args.clock.wall(), accept_missing=args.accept_missing)
    size = made.path.stat().st_size
    value = {"path": str(made.path), "files": made.files, "bytes": size, "left_out": made.left_out}
    shown = f"{size / 1e6:.1f} MB" if size >= 1e6 else f"{size / 1e3:.1f} kB"
    lines = [f"Wrote {made.path} ({count(made.files, 'file')}, {shown})"]
    lines += [f"Left out on purpose: {printable(what)}" for what in made.not_held[:_NOT_HELD_SHOWN]]
    if more := made.not_held[_NOT_HELD_SHOWN:]:
        lines.append(f"And {len(more):,} more, which --json lists.")
    output.print_either(args, value | {"not_held": made.not_held, "kept": made.kept}, *lines)
    for complaint in _complaints(made):
        print(f"shiftlog: {printable(complaint)}", file=sys.stderr)
    return int(not made.is_as_asked)


def _complaints(made: backup.Made) -> list[str]:
    said = [f"left out of the backup: {why.rstrip('.')}." for why in made.left_out]
    if made.kept:
        said.append(f"{made.kept}, and was left as it is. The new backup is {made.path}.")
    elif made.left_out:
        said.append(f"The backup with these gaps is {made.path}.")
    if made.has_missing:
        said.append(
            "If what is gone was deleted on purpose, run `shiftlog backup --accept-missing FILE` once."
        )
    return said
