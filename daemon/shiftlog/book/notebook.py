"""A notebook, open for reading or for one writer at a time."""

import re
import secrets
import time
import unicodedata
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import datetime, tzinfo
from pathlib import Path
from sqlite3 import Row

from shiftlog import files, locks, text
from shiftlog.book.cache import database as cache
from shiftlog.book.cache import queries
from shiftlog.book.place import FORMAT, Place
from shiftlog.book.records import record
from shiftlog.book.records.record import Record
from shiftlog.book.upkeep import index_pages as upkeep
from shiftlog.errors import ShiftlogError, UsageError, did_you_mean
from shiftlog.notes import file, writer

_ID_LETTERS = "23456789abcdefghjkmnpqrstvwxyz"
WRITER_WAIT = 120.0


class Notebook:
    def __init__(self, place: Place, actor: str, tz: tzinfo, via: str | None = None) -> None:
        """`via` is the harness or model that the actor works through, where known."""
        self.place = place
        self.actor = actor
        self.via = via
        self.tz = tz
        self.db = cache.open_fresh(place)

    @contextmanager
    def writing(self) -> Iterator[None]:
        local = Path(self.place.local)
        if self.place.project is None:
            Path(self.place.home).mkdir(exist_ok=True, parents=True, mode=0o700)
        local.mkdir(parents=True, exist_ok=True)
        with locks.on_folder(local, WRITER_WAIT):
            files.write(local / ".gitignore", "*\n", 0o644)
            self.refresh()
            yield
            upkeep.run(self)

    def refresh(self) -> None:
        cache.refresh(self.db, self.place)

    def today(self) -> str:
        return datetime.now(self.tz).isoformat(timespec="seconds")

    def row(self, name: str) -> Row:
        """By id, or by the start or the random end of one if only one fits."""
        rows = queries.select(self.db, "id = ?", name, order="audience != 'project', path")
        if len(rows) > 1 and rows[0]["audience"] == rows[1]["audience"]:
            raise ShiftlogError(f"{rows[0]['path']} and {rows[1]['path']} have the same id. Change one.")
        if not rows and len(name) >= 4:
            rows = queries.select(self.db, "instr(id, ?1) = 1 OR substr(id, -7) = '-' || ?1", name)
            if len(rows) > 1:
                raise UsageError(
                    f'"{name}" fits several records: {", ".join(row["id"] for row in rows[:5])}.'
                )
        if rows:
            return rows[0]
        for path, error in self.db.execute("SELECT path, error FROM records WHERE error IS NOT NULL"):
            if Path(path).stem == name:
                raise ShiftlogError(f"{path} cannot be read: {error}")
        known = [row[0] for row in self.db.execute("SELECT id FROM records WHERE id IS NOT NULL LIMIT 2000")]
        raise ShiftlogError(
            f'there is no record "{name}".{did_you_mean(name, known)} See `shiftlog book search`.'
        )

    def get(self, name: str) -> Record:
        row = self.row(name)
        return record.load(Path(row["path"]), row["audience"])

    def new(self, kind: str, title: str, audience: str, name: str | None = None) -> Record:
        """Not yet saved. Its id ends in 29 random bits, so that two clones do not mint the same one."""
        if audience not in self.place.shelves:
            raise UsageError(
                "this folder has no notebook. Make one with `shiftlog book init`, or use --global."
            )
        name = name or f"{slug(title, 36) or kind}-{''.join(secrets.choice(_ID_LETTERS) for _ in range(6))}"
        meta = {"format": FORMAT, "id": name, "type": kind, "title": title, "state": "active"}
        path = Path(self.place.shelves[audience], f"{kind}s", f"{slug(name, 100) or kind}.md")
        while path.exists() or path.stem in ("index", "guide"):
            path = path.with_stem(f"{path.stem}-{secrets.choice(_ID_LETTERS)}")
        return Record(meta | {"created": self.today(), "by": self.actor}, path=path, audience=audience)

    def create(self, made: Record, said: str) -> None:
        made.log = self.entry(said)
        files.write(made.path, made.render(), 0o644)

    def entry(self, said: str) -> str:
        author = f"{self.actor}/{self.via}" if self.via else self.actor
        return writer.entry_text(author, said, time.time(), self.tz)

    def change(self, found: Record, alter: Callable[[Record], object], said: str | None) -> Record:
        """`alter` gets the record as it is on disk at the moment of writing, so a hand edit is not undone."""
        block = said and self.entry(said)

        def rewritten(raw: bytes) -> bytes:
            nonlocal found
            found = record.parse(text.decode(raw), found.path, found.audience)
            alter(found)
            found.log += f"\n{block}" if block else ""
            style = file.Style.of(raw)
            return style.bom + style.encode(found.render())

        file.rewrite(found.path, rewritten)
        return found

    def log(self, found: Record, said: str) -> None:
        if found.log.strip():
            file.append(found.path, self.entry(said))
        else:  # it may have no log heading yet
            self.change(found, lambda _: None, said)
        upkeep.split_log(self, found)


def slug(title: str, most: int) -> str:
    plain = unicodedata.normalize("NFKD", title).encode("ascii", "ignore").decode().lower()
    whole = re.sub(r"[^a-z0-9]+", "-", plain).strip("-")
    return whole if len(whole) <= most else whole[: most + 1].rpartition("-")[0] or whole[:most]
