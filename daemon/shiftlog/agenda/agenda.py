"""One agent's agenda, as its files have it. It needs no daemon, journal or config."""

from collections.abc import Iterator
from datetime import tzinfo
from functools import partial
from pathlib import Path
from typing import NamedTuple

from shiftlog.agenda import holding, records
from shiftlog.agenda.holding import Source
from shiftlog.agenda.items import OWNER, Item, Kind
from shiftlog.agenda.records import Record
from shiftlog.home import Home
from shiftlog.masking.masker import mask
from shiftlog.messages import owners_words
from shiftlog.notes import days, file, marks
from shiftlog.notes.reading import reader
from shiftlog.notes.reading.reader import Entry
from shiftlog.notes.writing import archive, writer
from shiftlog.system import files
from shiftlog.text.decoding import decode
from shiftlog.text.formatting import one_line
from shiftlog.times import local_time

_ID_LETTERS = marks.CODE_LETTERS.lower()


def make_id(kind: Kind, entropy: bytes) -> str:
    """An id begins with a letter, so it is never taken for an incident's."""
    return kind[0] + "".join(_ID_LETTERS[byte % len(_ID_LETTERS)] for byte in entropy[:4])


class Agenda(NamedTuple):
    home: Home
    agent: str
    notes: Path
    zone: tzinfo

    def items(self, now: float) -> list[Item]:
        """Every item, open or ended, oldest first."""
        owners = [
            Source(self._records_in(self.home.owners_entries(agent)), agent, OWNER)
            for agent in (None, self.agent)
        ]
        orders = {record.text for source in owners for record in source.records}
        pins = [
            Record(Kind.PIN, pin_id(entry), mask(pin_text(entry)), entry.at)
            for entry in self._pinned()
            if not (entry.is_owners and pin_text(entry) in orders)  # the copy of an order
        ]
        own = [record for path in self._files() for record in self._records_in(path)]
        has_quotes = any(record.get("quote") for record in own)
        said = owners_words.read(self.home.owners_words(self.agent)) if has_quotes else []
        return holding.items([*owners, Source([*pins, *own], self.agent, self.agent)], said, now)

    def open_items(self, now: float) -> list[Item]:
        return [item for item in self.items(now) if item.is_open]

    def fingerprint(self) -> str:
        """Text that changes whenever the agenda may have."""
        owners = (files.fingerprint(self.home.owners_entries(agent)) for agent in (None, self.agent))
        return " ".join([str(self.notes), days.fingerprint(self.notes), *owners])

    def add_own(self, record: Record) -> None:
        """Add a record to the notes. Its author's mark keeps it from counting as notes of the work."""
        record.put("at", record.at, self.zone)
        writer.add_entry(self.notes, self.agent + marks.AGENDA, record.as_text(), record.at, self.zone)

    def add_owners(self, record: Record, owner: str, *, for_everyone: bool = False) -> None:
        record.put("at", record.at, self.zone)
        path = self.home.owners_entries(None if for_everyone else self.agent)
        writer.add_entry(path, owner + marks.OWNER, record.as_text(), record.at, self.zone)

    def bring_over(self, old_notes: Path, now: float) -> None:
        """Copy to these notes the records and open pins that only the agent's earlier notes have."""
        old = self._replace(notes=old_notes)
        known = {record.marker_line for path in self._files() for record in self._records_in(path)}
        for record in (record for path in old._files() for record in self._records_in(path)):
            if record.marker_line not in known:
                self.add_own(record)
        pinned = {pin_text(entry) for entry in self._pinned()}
        for entry in old._pinned():
            if pin_text(entry) not in pinned:
                author = entry.author if entry.is_owners else None
                writer.add_entry(self.notes, author or self.agent + marks.AGENDA, entry.text, now, self.zone)

    def mark_ended(self, items: list[Item]) -> None:
        """Say in the notes, in each ended item's own entry, that it has ended. A chat reads those too."""
        ended = {item.id: item for item in items if not item.is_open}
        copies = {item.text: item for item in ended.values() if item.by == OWNER}
        for item in (item for item in items if item.is_open):
            copies.pop(item.text, None)

        def change(path: Path, raw: bytes) -> bytes:
            style, rows = file.split(raw)
            for entry in reversed(self._entries(path, decode(raw))):
                record = records.of_entry(entry.text, entry.at)
                if entry.is_pinned:
                    item = ended.get(pin_id(entry)) or (
                        copies.get(pin_text(entry)) if entry.is_owners else None
                    )
                    old = marks.PIN
                elif record and record.kind in tuple(Kind) and not record.get("ended"):
                    item, old = ended.get(record.id), record.marker_line
                else:
                    continue
                for number in range(entry.line, min(entry.end, len(rows))) if item else ():
                    if item and rows[number].strip() == old:
                        new = [*[old] * (old != marks.PIN), *writer.escaped([self._ended_line(item)])]
                        rows[number] = "".join(line + style.newline for line in new)
            return file.join(style, rows)

        for path in days.every_file(self.notes) if ended else ():
            text = file.read(path).text
            unmarked = (
                one for one in records.parse(text) if one.kind in tuple(Kind) and not one.get("ended")
            )
            if marks.PIN in text or any(record.id in ended for record in unmarked):
                file.rewrite(path, partial(change, path))

    def _ended_line(self, item: Item) -> str:
        day = local_time.stamp(item.ended_at or 0.0, self.zone)[:10]
        return f"(ended) This no longer holds: {item.state} on {day}."

    def _files(self) -> list[Path]:
        return [*archive.months(self.notes), *days.every_file(self.notes)]

    def _records_in(self, path: Path) -> list[Record]:
        found = list(records.parse(file.read(path).text))
        for record in found:
            record.text = mask(record.text)
        return found

    def _pinned(self) -> Iterator[Entry]:
        for path in days.every_file(self.notes):
            if marks.PIN in (text := file.read(path).text):
                yield from (entry for entry in self._entries(path, text) if entry.is_pinned)

    def _entries(self, path: Path, text: str) -> list[Entry]:
        return reader.parse(text, self.zone, path.stat().st_mtime, days.label(self.notes, path)).entries


def pin_id(entry: Entry) -> str:
    return make_id(Kind.PIN, bytes.fromhex(entry.key))


def pin_text(entry: Entry) -> str:
    return "\n".join(line for line in entry.text.split("\n") if line.strip() != marks.PIN).strip()


def same_words(one: str, other: str) -> bool:
    """Whether two texts differ only in case, spaces and punctuation."""

    def words(text: str) -> list[str]:
        return [word.strip(".,;:!?…。？！") for word in one_line(text).casefold().split()]

    return words(one) == words(other)
