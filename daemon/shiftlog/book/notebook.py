"""A notebook, open for reading or for one writer at a time."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from datetime import datetime, tzinfo
from pathlib import Path
from sqlite3 import Row

from shiftlog.book.cache import database, queries
from shiftlog.book.place import FORMAT, Place
from shiftlog.book.records import ids, parsing
from shiftlog.book.records.record import Record
from shiftlog.book.upkeep import archive, cold_log, index_pages, pinning
from shiftlog.errors import ShiftlogError, UsageError, did_you_mean
from shiftlog.notes import file
from shiftlog.notes.writing import writer
from shiftlog.system import files, locks
from shiftlog.text.decoding import decode
from shiftlog.times.clock import Clock

WRITER_WAIT = 120.0


class Notebook:
    """The records of one place, as `actor` reads and writes them.

    `via` is the harness or model that the actor works through, where known. `is_agent` says that the actor
    is no person.
    """

    def __init__(
        self,
        place: Place,
        actor: str,
        tz: tzinfo,
        clock: Clock,
        via: str | None = None,
        *,
        is_agent: bool = False,
    ) -> None:
        self.place = place
        self.actor = actor
        self.via = via
        self.is_agent = is_agent
        self.tz = tz
        self.clock = clock
        self.db = database.open_fresh(place, clock.wall())

    @contextmanager
    def writing(self) -> Iterator[None]:
        """Hold the write lock. If all goes well, bring the archive and the index pages up to date after."""
        local = Path(self.place.local)
        if self.place.project is None:
            Path(self.place.home).mkdir(exist_ok=True, parents=True, mode=0o700)
        local.mkdir(parents=True, exist_ok=True)
        with locks.on_folder(local, WRITER_WAIT):
            files.write(local / ".gitignore", "*\n", 0o644)
            self.refresh()
            self._add_missing_pins()
            yield
            self._archive_and_index(archive.AFTER)

    def refresh(self) -> None:
        """Bring the cache up to date with the files."""
        database.refresh(self.db, self.place)

    def timestamp(self) -> str:
        """The present time, as records store it."""
        return datetime.fromtimestamp(self.clock.wall(), self.tz).isoformat(timespec="seconds")

    def row(self, name: str) -> Row:
        """A record's row in the cache. `name` is its id, or the start or random end of only one id."""
        rows = queries.select(self.db, "id = ?", name, order="audience != 'project', path")
        if len(rows) > 1 and rows[0]["audience"] == rows[1]["audience"]:
            raise ShiftlogError(f"{rows[0]['path']} and {rows[1]['path']} have the same id. Change one.")
        if not rows and len(name) >= 4:
            rows = queries.select(self.db, "instr(id, ?1) = 1 OR substr(id, -7) = '-' || ?1", name)
            if len(rows) > 1:
                examples = ", ".join(row["id"] for row in rows[:5])
                raise UsageError(f'"{name}" fits several records: {examples}.')
        if rows:
            return rows[0]
        for path, error in self.db.execute("SELECT path, error FROM records WHERE error IS NOT NULL"):
            if Path(path).stem == name:
                raise ShiftlogError(f"{path} cannot be read: {error}")
        known = self.db.execute("SELECT id FROM records WHERE id IS NOT NULL LIMIT 2000")
        hint = did_you_mean(name, [row["id"] for row in known])
        raise ShiftlogError(f'there is no record "{name}".{hint} See `shiftlog book search`.')

    def get(self, name: str) -> Record:
        """A record, read from its file. `name` is as for `row`."""
        row = self.row(name)
        return parsing.load(Path(row["path"]), row["audience"])

    def new(self, record_type: str, title: str, audience: str, record_id: str | None = None) -> Record:
        """An active record with a free path, which is not yet saved."""
        if audience not in self.place.audience_folders:
            raise UsageError(
                "this folder has no notebook. Make one with `shiftlog book init`, or use --global."
            )
        record_id = record_id or ids.new_id(title, record_type)
        folder = Path(self.place.audience_folders[audience], f"{record_type}s")
        path = folder / f"{ids.slug(record_id, 100) or record_type}.md"
        while path.exists() or path.stem in ("index", "guide"):
            path = path.with_stem(f"{path.stem}-{ids.random_letters(1)}")
        meta = {
            "format": FORMAT,
            "id": record_id,
            "type": record_type,
            "title": title,
            "state": "active",
            "created": self.timestamp(),
            "by": self.actor,
        }
        return Record(meta, path=path, audience=audience)

    def create(self, record: Record, log_text: str) -> None:
        """Save a new record, with the first entry of its log."""
        record.log = self._log_entry(log_text)
        files.write(record.path, record.render(), 0o644)
        pinning.follow_change(self.place, self._as_actor(), None, record, self.tz)

    def change(self, record: Record, alter: Callable[[Record], object], log_text: str | None) -> Record:
        """Alter a record, log that and save it. Returns the record as it was saved.

        `alter` gets the record as it is on disk at the moment of writing, so a hand edit is not undone.
        """
        entry = self._log_entry(log_text) if log_text else None
        before = record

        def rewritten(raw: bytes) -> bytes:
            nonlocal before, record
            record = parsing.parse(decode(raw), record.path, record.audience)
            before = replace(record, meta=dict(record.meta))
            alter(record)
            if entry:
                record.log += f"\n{entry}"
            style = file.Style.of(raw)
            return style.bom + style.encode(record.render())

        file.rewrite(record.path, rewritten)
        pinning.follow_change(self.place, self._as_actor(), before, record, self.tz)
        return record

    def log(self, record: Record, text: str) -> None:
        """Add an entry to a record's log."""
        if record.log.strip():
            file.append(record.path, self._log_entry(text))
        else:  # it may have no log heading yet
            self.change(record, lambda _: None, text)
        self.split_long_log(record)

    def split_long_log(self, record: Record) -> None:
        """If the record's log is over the limit, move its older entries to the cold log."""
        if cold_log.is_needed(record):
            self.change(
                record, lambda current: cold_log.move_older_entries(current, self.tz, self.clock.wall()), None
            )

    def tidy(self) -> None:
        """Split every long log, forget entries that were rewritten, and archive all that is closed."""
        for row in queries.select(self.db):
            if os.path.getsize(row["path"]) > cold_log.LOG_LIMIT:
                self.split_long_log(parsing.load(Path(row["path"]), row["audience"]))
        self.db.execute("DELETE FROM ever_logged WHERE digest NOT IN (SELECT digest FROM logged)")
        self._archive_and_index(closed_for=-86400)  # up to tomorrow, which is today in some zones

    def _archive_and_index(self, closed_for: float) -> None:
        self.refresh()
        if archive.move_records(self.db, self.place, self.clock.wall() - closed_for):
            self.refresh()
        self._add_missing_pins()
        index_pages.write_all(self.db, self.place)

    def _add_missing_pins(self) -> None:
        pinning.add_missing(self.db, self.place, self._as_actor(), self.tz)

    def _as_actor(self) -> pinning.Actor:
        return pinning.Actor(self.actor, self.is_agent)

    def _log_entry(self, text: str) -> str:
        author = f"{self.actor}/{self.via}" if self.via else self.actor
        return writer.entry_text(author, text, self.clock.wall(), self.tz)
