"""Follows one agent's notes: what is new or has vanished, where git stood at each entry, who has signed."""

import secrets
import time
from collections.abc import Callable
from math import inf
from pathlib import Path

import structlog

from shiftlog import cancelling, files
from shiftlog.catchup import cutoff, gather
from shiftlog.catchup.cutoff import DatedNotes
from shiftlog.config.schema import Agent, Config
from shiftlog.errors import ShiftlogError, cause
from shiftlog.journal.database import JournalError
from shiftlog.journal.store import Journal
from shiftlog.notes import archive, marks, receipts, versions, writer
from shiftlog.notes.reader import Entry, Notes
from shiftlog.shift.events import NotesReading, SignedReceipt
from shiftlog.shift.incidents import IncidentKind
from shiftlog.shift.model import Handover, NotesOutcome, Reason
from shiftlog.text import count

PROMPTLY = 5.0  # tips read later than this after an entry say nothing about it
SAVE_TIME = 0.3  # some editors empty a file before they write it
FORGET_AFTER = 400 * 86400  # for entries that have left the file
WRONG_YEAR = 180 * 86400  # a new entry stamped this far back is flagged
_SPAN = {"second": 1, "minute": 60, "day": 86400}

log = structlog.get_logger("shiftlog")


class NotesTracker:
    def __init__(self, config: Config, agent: Agent, journal: Journal, alerted: Callable[[], object]) -> None:
        self.agent = agent
        self.journal = journal
        self.tz = config.zone
        self.home = config.home
        self.versions = self._versions_of(agent.notes)
        self.moving_to = agent.notes  # where the config says that they are now
        self.wrote_at: float | None = None  # when the agent's own newest entry was written
        self._alerted = alerted
        self._reading = NotesReading(entries=journal.agent(agent.name).entries_seen)
        self._read: tuple[str, int | None, Path] | None = None  # what the latest reading depended on
        self._problem = ""

    def is_behind(self) -> bool:
        return self._read is None or self._read[0] != files.fingerprint(self.agent.notes)

    def reading(self, arrival: Handover | None) -> NotesReading:
        """While the file cannot be read, the last reading stands."""
        number = arrival.number if arrival else None
        if self._read != (files.fingerprint(self.agent.notes), number, self.moving_to):
            try:
                self.read(arrival)
                self._problem = ""
            except JournalError:
                raise
            except (OSError, ShiftlogError) as error:
                if self._problem != cause(error):
                    log.warning("cannot follow the notes", agent=self.agent.name, why=cause(error))
                self._problem = cause(error)
                if not self._read or self._read[1] != number:
                    return NotesReading(self._reading.entries, self._reading.last_note_at)
        return self._reading

    def read(self, arrival: Handover | None) -> DatedNotes:
        agent, journal = self.agent, self.journal
        sightings = journal.sightings(agent.name)
        for _ in range(5):
            fingerprint = files.fingerprint(agent.notes)
            dated = cutoff.place(agent.notes, self.tz, sightings, time.time())
            if not (vanished := self.versions.vanished(dated.raw, dated.notes)):
                break
            time.sleep(SAVE_TIME)
            if files.fingerprint(agent.notes) == fingerprint:
                break
        if dated.unseen:
            self._take_in(dated, is_first_look=not sightings)
        self._account_for_losses(dated, vanished)
        self.versions.snapshot(dated.raw)
        present = {entry.key for entry in dated.notes.entries}
        journal.forget_sightings(
            agent.name,
            [key for key, at in sightings.items() if key not in present and at < time.time() - FORGET_AFTER],
        )
        journal.set_last_note(agent.name, fingerprint, dated.cutoff)
        self.wrote_at = None
        if (newest := dated.newest) and newest.author in (None, agent.name):
            self.wrote_at = min((dated.unseen | sightings)[newest.key], newest.at + _SPAN[newest.precision])
        entries = journal.agent(agent.name).entries_seen
        self._reading = NotesReading(entries, dated.cutoff, self._receipt(dated, arrival), self.wrote_at)
        self._read = (fingerprint, arrival.number if arrival else None, self.moving_to)
        return dated

    def make_ready(self, arrival: Handover) -> DatedNotes:
        """Step 6: archive, then mark. The code is journalled first, so a repeat adds no second line."""
        agent, journal = self.agent, self.journal
        dated = self.read(arrival)
        if (
            agent.notes_budget
            and (moved := archive.shrink(agent.notes, agent.notes_budget, self.tz, time.time())).lines
        ):
            dated = self.read(arrival)
            present = {entry.key for entry in dated.notes.entries}
            journal.forget_sightings(agent.name, set(journal.sightings(agent.name)) - present)
            journal.add_facts(agent.name, arrival.number, archived=len(moved.entries))
        if dated.notes.blank:
            return dated
        code = journal.facts(agent.name, arrival.number).get("code")
        if code is None:
            code = "".join(secrets.choice(marks.CODE_LETTERS) for _ in range(marks.CODE_LENGTH))
            earlier = [receipt.key for receipt in dated.notes.receipts]
            journal.add_facts(agent.name, arrival.number, code=code, earlier_receipts=earlier)
        writer.mark_handover(agent.notes, _outcome(arrival), code, time.time(), self.tz)
        return dated

    def _take_in(self, dated: DatedNotes, *, is_first_look: bool) -> None:
        name, journal = self.agent.name, self.journal
        tips = None
        if dated.newest and dated.newest.key in dated.unseen and time.time() - dated.written_by < PROMPTLY:
            tips = cancelling.Scope(PROMPTLY).call(lambda: gather.read_tips(self.agent))
        fresh = [entry for entry in dated.notes.entries if entry.key in dated.unseen]
        imported = is_first_look or len(fresh) > 3  # old stamps are no surprise then
        with journal.db.transaction():
            journal.add_sightings(name, dated.unseen)
            if tips is not None:
                journal.add_tips(name, dated.cutoff or 0.0, "entry", tips)
            for entry in fresh[-20:]:
                ahead = entry.at - dated.unseen[entry.key]
                if ahead > cutoff.CLOCK_SLACK or (ahead < -WRONG_YEAR and not imported):
                    journal.add_flag(name, "stamp", cutoff.doubt(entry, dated.unseen[entry.key], self.tz))

    def bring_over(self, old_notes: Path, shift_began_at: float) -> None:
        """Copy to these notes what the last chat wrote to its old ones; or all of them, if these are new."""
        sightings = self.journal.sightings(self.agent.name)
        self.versions.bring_over(
            self._versions_of(old_notes), lambda entry: sightings.get(entry.key, inf) >= shift_began_at
        )

    def _versions_of(self, notes: Path) -> versions.NotesVersions:
        return versions.NotesVersions(notes, self.home.snapshots(self.agent.name, notes), self.tz)

    def _account_for_losses(self, dated: DatedNotes, vanished: tuple[Notes, list[Entry]] | None) -> None:
        """Entries that are in the file to which the notes are moving are not lost."""
        name, incidents = self.agent.name, self.journal.incidents
        was_lost = IncidentKind.NOTES_LOST in incidents.open_kinds(name)
        if not vanished and not was_lost:
            return
        elsewhere = self._versions_of(self.moving_to) if self.moving_to != self.agent.notes else None
        if vanished and (lost := elsewhere.lacks(*vanished) if elsewhere else vanished[1]):
            self.versions.keep_lost(vanished[0], lost)
            text = (
                f"{count(len(lost), 'entry', 'entries')} vanished from the notes. "
                f"A copy is in {versions.lost_file(self.agent.notes)}."
            )
            with self.journal.db.transaction():
                self.journal.add_flag(
                    name, "lost", f"{text} `shiftlog notes {name} --restore` brings it back."
                )
                incidents.close(name, IncidentKind.NOTES_LOST, None, time.time())
                as_it_was = f"The file as it was: {self.versions.versions()[-1]}"
                incidents.open(name, IncidentKind.NOTES_LOST, f"{text}\n{as_it_was}", time.time())
            log.warning(text, agent=name, alert=IncidentKind.NOTES_LOST.value)
        elif was_lost:
            kept, lost = self.versions.still_lost(dated.notes)
            if not (elsewhere.lacks(kept, lost) if elsewhere else lost):
                incidents.close(
                    name, IncidentKind.NOTES_LOST, "The entries are back in the notes.", time.time()
                )
        self._alerted()

    def _receipt(self, dated: DatedNotes, arrival: Handover | None) -> SignedReceipt | None:
        facts = self.journal.facts(self.agent.name, arrival.number) if arrival else {}
        if "code" not in facts:
            return None
        signed = receipts.find(dated.notes, facts["code"], set(facts.get("earlier_receipts", ())))
        return signed and SignedReceipt(signed.verified, dated.written_by, signed.found)


def _outcome(handover: Handover) -> str:
    if handover.reason is Reason.FIRST:
        return "Handover: first start"
    notes = {NotesOutcome.WRITTEN: "notes written", NotesOutcome.NOT_NEEDED: "no notes needed"}
    how = "cleared" if handover.reason is Reason.CLEAR else handover.stop
    return f"Handover: {how}, {notes.get(handover.notes or NotesOutcome.NONE, 'no notes written')}"
