"""The original files of source records, taken in byte for byte within the project's boundaries."""

import os
import shutil
from contextlib import suppress
from dataclasses import dataclass
from fnmatch import fnmatchcase
from hashlib import file_digest
from pathlib import Path
from typing import Any, NamedTuple

from shiftlog.book.place import Place
from shiftlog.book.records.record import Record
from shiftlog.config import values as v
from shiftlog.config.keys import key, parse_toml, read_table, read_text
from shiftlog.errors import ShiftlogError
from shiftlog.masking.secret_files import is_secret
from shiftlog.system import files

COPY_LIMIT = 100_000_000
BOUNDARIES = "boundaries.toml"


@dataclass(frozen=True)
class Boundaries:
    """The patterns in `boundaries.toml`, which say what may be taken in."""

    never: tuple[str, ...] = key(v.listed(v.word), [], "Files that are never taken in.")
    reference: tuple[str, ...] = key(v.listed(v.word), [], "Files of which only the place and hash are kept.")
    copy: tuple[str, ...] = key(
        v.listed(v.word), [], "Files that may be copied, even from outside the project."
    )


class OriginalFile(NamedTuple):
    """A file that is to be taken in."""

    path: Path
    as_reference: bool  # keep only its place and hash
    by_agent: bool  # an agent asks for it, and not a person


def take_in(place: Place, source: Record, original_file: OriginalFile) -> None:
    """Copy a file into the notebook or refer to it, and note its origin and hash in `source`."""
    path = original_file.path
    real_path = path.resolve(strict=True)
    if not real_path.is_file():
        raise ShiftlogError(f"{path} is not a plain file.")
    top = Path(place.project or place.folder)
    rules_file = Path(place.folder, BOUNDARIES)
    rules = _read_boundaries(rules_file)
    both_paths = (Path(os.path.abspath(path)), real_path)  # they differ for a symlink
    is_in_project = real_path.is_relative_to(top)

    def is_listed(patterns: tuple[str, ...], *paths: Path) -> bool:
        return any(_matches(pattern, candidate, top) for pattern in patterns for candidate in paths)

    if is_listed(rules.never, *both_paths):
        raise ShiftlogError(f"{rules_file} says never to take in {path}.")
    as_reference = original_file.as_reference or is_listed(rules.reference, *both_paths)
    if not is_listed((*rules.copy, *rules.reference), real_path):
        if any(is_secret(str(candidate)) for candidate in both_paths):
            raise ShiftlogError(f"{path} may hold secrets. To take it in anyway, list it in {rules_file}.")
        if original_file.by_agent and not is_in_project:  # the harness would have asked before reading it
            raise ShiftlogError(
                f"{path} is outside the project. A person can add it, or list it in {rules_file}."
            )
    original = {"origin": str(real_path.relative_to(top) if is_in_project else real_path)}
    if not as_reference:
        if real_path.stat().st_size > COPY_LIMIT:
            raise ShiftlogError(
                f"{path} is larger than the limit of {COPY_LIMIT // 10**6} MB. Add --reference."
            )
        original["copy"] = f"originals/{source.id}/{real_path.name.lstrip('.')}"
        copy = Path(place.audience_folders[source.audience], original["copy"])
        files.write(copy, real_path.read_bytes(), 0o644)
    original["sha256"] = hash_of(location(place, source.audience, original))
    source.set(original=original)


def discard_copy(place: Place, source: Record) -> None:
    """Remove whatever `take_in` copied for a record that was then not saved."""
    originals = Path(place.audience_folders[source.audience], "originals")
    shutil.rmtree(originals / source.id, ignore_errors=True)
    with suppress(OSError):  # other sources have their copies there
        originals.rmdir()


def location(place: Place, audience: str, original: dict[str, Any]) -> Path:
    """Where the bytes of a record's `original` are: in the copy, or for a reference at its origin."""
    if copy := str(original.get("copy") or ""):
        return Path(place.audience_folders[audience], "originals", *Path(copy).parts[-2:])
    return Path(place.project or place.folder, str(original.get("origin") or ""))


def hash_of(path: Path) -> str:
    """The SHA-256 of a file, which is empty if the file cannot be read."""
    try:
        if not path.is_file():
            return ""
        with open(path, "rb") as file:
            return file_digest(file, "sha256").hexdigest()
    except OSError:
        return ""


def _read_boundaries(path: Path) -> Boundaries:
    table = parse_toml(read_text(path), path) if path.exists() else {}
    return Boundaries(**read_table(Boundaries, table, path, ""))


def _matches(pattern: str, path: Path, top: Path) -> bool:
    """Whether a pattern covers a path. One with no slash is a name anywhere; any other starts at `top`."""
    pattern = os.path.expanduser(pattern).rstrip("/").lower().removeprefix("**/")
    if "/" not in pattern:
        parts = path.relative_to(top).parts if path.is_relative_to(top) else path.parts
        return any(fnmatchcase(part.lower(), pattern) for part in parts)
    full_pattern = os.path.normpath(os.path.join(str(top).lower(), pattern))
    return any(fnmatchcase(str(part).lower(), full_pattern) for part in (path, *path.parents))
