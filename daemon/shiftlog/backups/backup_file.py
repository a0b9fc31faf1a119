"""The format of a backup, version 1: a gzipped tar of plain files.

The first says what the archive is. The last is the manifest, which has the SHA-256 of every other.
"""

import gzip
import io
import os
import tarfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from hashlib import file_digest, sha256
from pathlib import Path, PurePosixPath
from typing import IO, Any

from shiftlog.errors import ShiftlogError
from shiftlog.journal import codec

VERSION = 1
CONFIG, JOURNAL = "shiftlog.toml", "journal.db"
IN_HOME, PLACED, LOST = "home", "placed", "lost"  # the folders of the archive
EARLIER = "earlier"  # begins the key of a path that the config no longer names
FILE_LIMIT = 500_000  # members
_LABEL, _MANIFEST = "shiftlog-backup", "manifest.json"
_MANIFEST_LIMIT = 200_000_000  # bytes
_DAMAGE = (tarfile.TarError, gzip.BadGzipFile, zlib.error, EOFError, ValueError, TypeError, RecursionError)


@dataclass
class Placed:
    """A path that the config names. Its files are under placed/ID/, as they lay beside each other."""

    key: list[str]  # in the config, such as ["agents", "dray", "notes"]
    written: str  # as the config has it
    path: str  # where that led
    is_folder: bool = False

    @property
    def id(self) -> str:
        return ".".join(self.key[-2:])

    @property
    def is_notes(self) -> bool:
        return self.key[-1].endswith("notes")

    @property
    def is_earlier(self) -> bool:
        return self.key[0] == EARLIER


@dataclass
class Manifest:
    made_at: float
    home: str
    users_home: str
    placed: list[Placed] = field(default_factory=list)
    projects: list[str] = field(
        default_factory=list
    )  # of the agents. Their personal notebooks go by these paths
    digests: dict[str, str] = field(default_factory=dict)
    mark: str = ""  # of the home. 0.2 wrote neither this nor the gaps
    gaps: dict[str, str] = field(default_factory=dict)  # each path that should be in it and is not, and why


class Writer:
    def __init__(self, archive: tarfile.TarFile, manifest: Manifest) -> None:
        self.manifest = manifest
        self._archive = archive

    def add(self, name: str, content: bytes, modified_at: float) -> None:
        self.manifest.digests[name] = sha256(content).hexdigest()
        _add(self._archive, name, io.BytesIO(content), modified_at)

    def add_large(self, name: str, path: Path) -> None:
        """Add a file without holding it in memory. It is read twice, so nobody may be writing to it."""
        with path.open("rb") as file:
            self.manifest.digests[name] = file_digest(file, "sha256").hexdigest()
            _add(self._archive, name, file, self.manifest.made_at)


@contextmanager
def writing(path: Path, manifest: Manifest) -> Iterator[Writer]:
    """A writer for a new file, which only its owner can read."""
    with open(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "wb") as file:
        with tarfile.open(path.name, "w:gz", file, compresslevel=3) as archive:
            _add(
                archive, _LABEL, io.BytesIO(f"version {VERSION}\n".encode()), manifest.made_at, manifest.mark
            )
            yield Writer(archive, manifest)
            _add(archive, _MANIFEST, io.BytesIO(codec.dump(manifest).encode()), manifest.made_at)
        file.flush()
        os.fsync(file.fileno())


def _add(archive: tarfile.TarFile, name: str, file: IO[bytes], modified_at: float, comment: str = "") -> None:
    member = tarfile.TarInfo(name)
    member.size, member.mtime, member.mode = file.seek(0, os.SEEK_END), modified_at, 0o600
    member.pax_headers = {"comment": comment} if comment else {}
    file.seek(0)
    archive.addfile(member, file)


def mark_of(path: Path) -> str | None:
    """The mark of the home that made a backup, or None if it is no backup. Only its start need be sound."""
    if path.is_file():
        with suppress(OSError, *_DAMAGE), tarfile.open(path, "r|gz") as archive:
            if (first := archive.next()) and first.name == _LABEL:
                return first.pax_headers.get("comment", "")
    return None


def verify(path: Path) -> tuple[Manifest, int]:
    """The manifest and the size of all the files, if the archive is whole. Nothing is written."""
    digests, size, manifest = dict[str, str](), 0, None
    if not path.is_file():
        raise ShiftlogError(f"{path} is not a file.")
    if mark_of(path) is None:
        raise ShiftlogError(f"{path} is not a shiftlog backup, or its start is damaged. Nothing was written.")
    try:
        for member, file in members(path):
            if member.name == _LABEL:
                if int(file.read(100).split()[-1]) > VERSION:
                    raise ShiftlogError(f"{path} was written by a newer shiftlog. Upgrade to restore it.")
            elif member.name == _MANIFEST and member.size <= _MANIFEST_LIMIT:
                manifest = codec.load(Manifest, file.read().decode())
            elif member.name in digests or len(digests) >= FILE_LIMIT:
                raise ValueError("it has too many files, or one twice")
            else:
                readable: Any = file
                digests[member.name], size = file_digest(readable, "sha256").hexdigest(), size + member.size
        if manifest is None or manifest.digests != digests or not digests.keys() >= {CONFIG, JOURNAL}:
            raise ValueError("its files do not match its manifest")
    except (*_DAMAGE, IndexError) as error:
        raise ShiftlogError(f"{path} is damaged or cut short ({error}). Nothing was written.") from None
    return manifest, size


def members(path: Path) -> Iterator[tuple[tarfile.TarInfo, IO[bytes]]]:
    """The archive's files.

    Raises ValueError at one that is not plain, or whose name leads out of a folder.
    """
    with gzip.open(path) as stream:
        with tarfile.open(fileobj=stream, mode="r|") as archive:
            for member in archive:
                name = PurePosixPath(member.name)
                file = archive.extractfile(member) if member.isreg() and not member.issparse() else None
                if file is None or name.is_absolute() or ".." in name.parts:
                    raise ValueError("it has a file that shiftlog would not have put there")
                yield member, file
        while stream.read(1 << 20):  # gzip's own checksum is at the very end
            pass
