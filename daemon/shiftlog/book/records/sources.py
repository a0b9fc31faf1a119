"""Originals: taken in byte for byte, within the boundaries that the person sets."""

import os
from dataclasses import dataclass
from fnmatch import fnmatchcase
from hashlib import file_digest
from pathlib import Path

from shiftlog import files
from shiftlog.book.place import Place
from shiftlog.book.records.record import Record, as_table
from shiftlog.config import values as v
from shiftlog.config.keys import key, parse_toml, read_table, read_text
from shiftlog.errors import ShiftlogError
from shiftlog.secret_files import is_secret

COPY_LIMIT = 100_000_000
BOUNDARIES = "boundaries.toml"


@dataclass(frozen=True)
class Boundaries:
    never: tuple[str, ...] = key(v.listed(v.word), [], "Files that are never taken in.")
    reference: tuple[str, ...] = key(v.listed(v.word), [], "Files of which only the place and hash are kept.")
    copy: tuple[str, ...] = key(
        v.listed(v.word), [], "Files that may be copied, even from outside the project."
    )


def take_in(place: Place, made: Record, given: Path, *, reference: bool, by_agent: bool) -> None:
    real = given.resolve(strict=True)
    if not real.is_file():
        raise ShiftlogError(f"{given} is not a plain file.")
    top = Path(place.project or place.folder)
    rules_file = Path(place.folder, BOUNDARIES)
    table = parse_toml(read_text(rules_file), rules_file) if rules_file.exists() else {}
    rules = Boundaries(**read_table(Boundaries, table, rules_file, ""))
    paths = (Path(os.path.abspath(given)), real)

    def under(patterns: tuple[str, ...], *chosen: Path) -> bool:
        return any(_matches(pattern, path, top) for pattern in patterns for path in chosen)

    if under(rules.never, *paths):
        raise ShiftlogError(f"{rules_file} says never to take in {given}.")
    reference = reference or under(rules.reference, *paths)
    if not under((*rules.copy, *rules.reference), real):
        if any(is_secret(str(path)) for path in paths):
            raise ShiftlogError(f"{given} may hold secrets. To take it in anyway, list it in {rules_file}.")
        if by_agent and not real.is_relative_to(top):  # the harness would have asked before reading it
            raise ShiftlogError(
                f"{given} is outside the project. A person can add it, or list it in {rules_file}."
            )
    original = {"origin": str(real.relative_to(top) if real.is_relative_to(top) else real)}
    if not reference:
        if real.stat().st_size > COPY_LIMIT:
            raise ShiftlogError(
                f"{given} is larger than the limit of {COPY_LIMIT // 10**6} MB. Add --reference."
            )
        original["copy"] = f"originals/{made.id}/{real.name.lstrip('.')}"
        files.write(Path(place.shelves[made.audience], original["copy"]), real.read_bytes(), 0o644)
    made.set(original=original)
    original["sha256"] = hash_of(location(place, made.audience, original))


def location(place: Place, audience: str, original: object) -> Path:
    """Where the bytes are: the copy, or for a reference its origin."""
    fields = as_table(original)
    if copy := str(fields.get("copy") or ""):
        return Path(place.shelves[audience], "originals", *Path(copy).parts[-2:])
    return Path(place.project or place.folder, str(fields.get("origin") or ""))


def hash_of(path: Path) -> str:
    """Empty if it cannot be read."""
    try:
        if not path.is_file():
            return ""
        with open(path, "rb") as file:
            return file_digest(file, "sha256").hexdigest()
    except OSError:
        return ""


def _matches(pattern: str, path: Path, top: Path) -> bool:
    """A pattern with no slash is a name anywhere. Any other starts at the project."""
    pattern = os.path.expanduser(pattern).rstrip("/").lower().removeprefix("**/")
    if "/" not in pattern:
        parts = path.relative_to(top).parts if path.is_relative_to(top) else path.parts
        return any(fnmatchcase(part.lower(), pattern) for part in parts)
    whole = os.path.normpath(os.path.join(str(top).lower(), pattern))
    return any(fnmatchcase(str(part).lower(), whole) for part in (path, *path.parents))
