"""Reading a record from its file, and saying what is wrong with a broken one."""

import re
from pathlib import Path
from typing import Any

from shiftlog.book.place import FORMAT
from shiftlog.book.records import yaml_text
from shiftlog.book.records.record import LOG_HEADING, STATES, TYPES, Record
from shiftlog.errors import ShiftlogError, did_you_mean
from shiftlog.notes import file

SIZE_LIMIT = 10_000_000

_FRONT_MATTER = re.compile(r"\s*---[ \t]*\n(.*?)^(?:---|\.\.\.)[ \t]*(?:\n|\Z)", re.DOTALL | re.MULTILINE)
_LOG = re.compile(rf"^{LOG_HEADING}[ \t]*$\n?", re.MULTILINE)


class NotARecordError(ShiftlogError):
    """The file is some other Markdown page, and not a broken record."""


def load(path: Path, audience: str) -> Record:
    if path.stat().st_size > SIZE_LIMIT:
        raise ShiftlogError(f"it is larger than the limit of {SIZE_LIMIT // 10**6} MB")
    return parse(file.read(path).text, path, audience)


def parse(content: str, path: Path, audience: str) -> Record:
    """The record in `content`. If it is broken, a ShiftlogError says how."""
    parts = split_front_matter(content)
    if not parts or not re.search(r"(?m)^[\"']?(id|type)\W*:", parts[0]):
        if re.match(r"(<{7}.*\n)?---\s*\n(.*\n){0,3}id:", content):
            raise ShiftlogError("its front matter does not begin and end with ---")
        raise NotARecordError("it has no front matter with an id")
    front_matter, rest = parts
    meta = _parse_front_matter(front_matter)
    body, *log = _LOG.split(rest, maxsplit=1)
    body = re.sub(rf"(?m)^\\(\\*{LOG_HEADING}[ \t]*)$", r"\1", body.strip("\n"))
    record = Record(meta, body, "".join(log), path, audience, front_matter)
    _check_required_keys(record)
    return record


def split_front_matter(content: str) -> tuple[str, str] | None:
    """The front matter and the text after it, or None if there is no front matter."""
    match = _FRONT_MATTER.match(content)
    return (match[1], content[match.end() :]) if match else None


def _parse_front_matter(front_matter: str) -> dict[str, Any]:
    if re.search(r"(?m)^<{7} ", front_matter):
        raise ShiftlogError("it has git's conflict markers in its front matter")
    if ":\xa0" in front_matter:  # YAML does not take a no-break space for a space
        front_matter = front_matter.replace("\xa0", " ")
    try:
        meta = yaml_text.load(front_matter, first_line=2)
    except ValueError as error:
        raise ShiftlogError(f"its front matter is {error}") from None
    if not isinstance(meta, dict) or not isinstance(meta.get("links") or {}, dict):
        raise ShiftlogError("its front matter, and `links` in it, must be keys with values")
    return meta


def _check_required_keys(record: Record) -> None:
    if record.get_text("format") not in ("", str(FORMAT)):
        raise ShiftlogError(f"it is in format {record.get_text('format')}, from a newer shiftlog")
    for key in ("id", "title"):
        if not record.get_text(key):
            raise ShiftlogError(f"it has no {key}")
    for key, value, choices in (("type", record.type, TYPES), ("state", record.state, STATES)):
        if value not in choices:
            hint = did_you_mean(value, list(choices))
            raise ShiftlogError(f'its {key} is "{value}", not one of {", ".join(choices)}.{hint}')
