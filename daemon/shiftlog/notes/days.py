"""Notes that are a folder with a file for each day, such as memory/2026-05-04.md or 2026/05/04.md.

Each function also takes the path of notes that are one file, and then answers for that file.
"""

import os
import re
from collections import Counter
from datetime import date, datetime, tzinfo
from pathlib import Path
from typing import NamedTuple
from zlib import crc32

from shiftlog.errors import ShiftlogError
from shiftlog.notes import marks
from shiftlog.system import files

FILE_LIMIT = 20_000
RECENT = 7  # files, in which new entries and receipts are looked for
COPIES = "day-"  # begins the name of the folder that has the copies of one daily file
_DAYS_TO_READ = 2  # besides today's
_NAMING_SAMPLE = 30  # files
_DATE = re.compile(r"(?<!\d)((?:19|20)\d\d)([-_./]?)(0[1-9]|1[0-2])([-_./]?)(0[1-9]|[12]\d|3[01])(?!\d)")
_YEAR_OR_MONTH = re.compile(r"\d{4}(?:[-_.]\d\d)?|\d\d")
_SUFFIXES = (".md", ".markdown", ".txt", ".org")


class DayFile(NamedTuple):
    day: str  # 2026-05-04
    name: str  # relative to the folder


def listed(notes: Path) -> list[DayFile]:
    """The daily files, oldest first. Other files in the folder are left out."""
    found, folders = [], [""]
    for folder in folders:
        for child in os.scandir(notes / folder):
            name = f"{folder}{child.name}"
            if _YEAR_OR_MONTH.fullmatch(child.name) and folder.count("/") < 2 and child.is_dir():
                folders.append(f"{name}/")
            elif name.endswith(_SUFFIXES) and child.name[0] != "." and (match := _last_date(name)):
                found.append(DayFile(f"{match[1]}-{match[3]}-{match[5]}", name))
        if len(found) > FILE_LIMIT:
            raise ShiftlogError(f"{notes} has more than the limit of {FILE_LIMIT:,} daily files.")
    return sorted(found)


def _last_date(name: str) -> re.Match[str] | None:
    """The date in a file's own name, or else in its whole path. A folder may repeat the year and month."""
    return _DATE.search(name, name.rfind("/") + 1) or _DATE.search(name)


def label(notes: Path, file: Path) -> str:
    """The name by which the reader should date a file."""
    match = None if file == notes else _last_date(str(file.relative_to(notes)))
    return f"{match[1]}-{match[3]}-{match[5]}{file.suffix}" if match else file.name


def label_of_any(file: Path) -> str:
    """The name by which the reader should date a file that may or may not be in a folder of days."""
    return (
        label(file.parents[2], file)
        if re.fullmatch(r"\d\d", file.stem) and len(file.parts) > 3
        else file.name
    )


def every_file(notes: Path) -> list[Path]:
    return [notes / file.name for file in listed(notes)] if notes.is_dir() else [notes]


def so_far(notes: Path, now: float, tz: tzinfo) -> list[Path]:
    """The notes' files up to tomorrow, which may have begun for the agent. Later files hold plans."""
    if not notes.is_dir():
        return [notes]
    tomorrow = f"{datetime.fromtimestamp(now + 86400, tz):%Y-%m-%d}"
    return [notes / file.name for file in listed(notes) if file.day <= tomorrow]


def file_for(notes: Path, at: float, tz: tzinfo) -> Path:
    """Where something that is written at this time goes. A new file is named as most of the latest are."""
    if not notes.is_dir():
        return notes
    day = datetime.fromtimestamp(at, tz).date()
    names = Counter(_renamed(file.name, day) for file in reversed(listed(notes)[-_NAMING_SAMPLE:]))
    # A name with a topic in it, such as 2026-05-04-mailer.md, is no pattern for the others.
    patterns = [name for name, files_like_it in names.items() if files_like_it > 1 or _is_only_a_date(name)]
    plainest = sorted(patterns, key=lambda name: (not _is_only_a_date(name), -names[name]))
    return notes / (plainest or (list(names) if len(names) == 1 else []) or [f"{day}.md"])[0]


def _is_only_a_date(name: str) -> bool:
    return not re.search(r"[^\d/._-]", os.path.splitext(name)[0])


def _renamed(name: str, day: date) -> str:
    match = _last_date(name)
    assert match
    above = re.sub(r"(?<![^/])\d{4}(?=[-_./])", f"{day:%Y}", name[: match.start()])
    above = re.sub(r"(?<![^-_./])\d\d/", f"{day:%m}/", above)
    return f"{above}{day:%Y}{match[2]}{day:%m}{match[4]}{day:%d}{name[match.end() :]}"


def to_read(notes: Path, now: float, tz: tzinfo) -> list[Path]:
    """What a new chat should read, oldest first: the files with pinned entries, and the latest few."""
    if not notes.is_dir():
        return [notes]
    today, existing = (
        file_for(notes, now, tz),
        [file for file in listed(notes) if (notes / file.name).is_file()],
    )
    day = f"{datetime.fromtimestamp(now, tz):%Y-%m-%d}"
    earlier = sorted({file.day for file in existing if file.day < day})[-_DAYS_TO_READ:]
    wanted = [
        notes / file.name
        for file in existing
        if file.day in (*earlier, day) or marks.PIN.encode() in (notes / file.name).read_bytes()
    ]
    return sorted(wanted, key=lambda path: path == today)  # it has the handover line


def was_a_folder(copies: Path) -> bool:
    """Whether notes that are gone were daily files, going by the folder of their copies in the home."""
    return any(copies.glob(f"{COPIES}*"))


def in_words(notes: Path) -> str:
    """The notes' location in words, for a message that tells a chat where to read."""
    return f"the latest daily files in {notes}" if notes.is_dir() else str(notes)


def folder_of(notes: Path) -> Path:
    """The folder that is written in, past any symlink."""
    target = Path(os.path.realpath(notes))
    return target if target.is_dir() else target.parent


def fingerprint(notes: Path) -> str:
    """Text that changes whenever any of the files does."""
    if not notes.is_dir():
        return files.fingerprint(notes)
    each = " ".join(f"{file}:{files.fingerprint(file)}" for file in every_file(notes))
    return f"{len(each)}:{crc32(os.fsencode(each))}"
