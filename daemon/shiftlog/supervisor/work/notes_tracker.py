"""Follows one agent's notes: what is new or has vanished, where git stood at each entry, who has signed."""

import secrets
from collections.abc import Callable
from contextlib import suppress
from math import inf
from pathlib import Path

import structlog

from shiftlog.catchup import gather
from shiftlog.config.schema import Agent, Config
from shiftlog.errors import ShiftlogError, cause
from shiftlog.incidents.kinds import IncidentKind
from shiftlog.journal.database import JournalError
from shiftlog.journal.store import Journal
from shiftlog.masking.masker import mask
from shiftlog.notes import days, marks
from shiftlog.notes.reading import cutoff, receipts
from shiftlog.notes.reading.cutoff import DatedNotes
from shiftlog.notes.reading.reader import Entry
from shiftlog.notes.safekeeping.safekeeper import Look, Loss, Safekeeper
from shiftlog.notes.writing import archive, writer
from shiftlog.shift.events import NotesReading, SignedReceipt
from shiftlog.shift.model import Handover, NotesOutcome, Reason
from shiftlog.system import cancelling
from shiftlog.text.formatting import count
from shiftlog.times.clock import Clock

PROMPTLY = 5.0  # tips read later than this after an entry say nothing about it
SAVE_TIME = 0.3  # some editors empty a file before they write it
FORGET_AFTER = 400 * 86400  # for entries that have left the file
WRONG_YEAR = 180 * 86400  # a new entry stamped this far back is flagged
_SPAN = {"second": 1, "minute": 60, "day": 86400}

log = structlog.get_logger("shiftlog")


class NotesTracker:
    def __init__(
        self, config: Config, agent: Agent, journal: Journal, clock: Clock, alerted: Callable[[], object]
    ) -> None:
        self._clock = clock
        self.agent = agent
        self.journal = journal
        self.tz = config.zone
        self.home = config.home
        self.safekeeper = self._safekeeper_of(agent.notes)
        self.moving_to = agent.notes  # where the config says that they are now
        self.wrote_at: float | None = None  # when the agent's own newest entry was written
        self._alerted = alerted
        self._reading = NotesReading(entries=journal.agent(agent.name).entries_seen)
        self._read: tuple[str, int | None, Path] | None = None  # what the latest reading depended on
        self._problem = ""

    def is_behind(self) -> bool:
        with suppress(OSError, ShiftlogError):
            return self._read is None or self._read[0] != self.safekeeper.fingerprint()
        return True

    def reading(self, arrival: Handover | None) -> NotesReading:
        """The notes now. While the file cannot be read, the last reading stands."""
        number = arrival.number if arrival else None
        clock_went_back = (self._reading.last_note_at or 0.0) > self._clock.wall() + cutoff.CLOCK_SLACK
        try:
            if clock_went_back or self._read != (self.safekeeper.fingerprint(), number, self.moving_to):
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
            fingerprint, of_live_files = self.safekeeper.fingerprint(), days.fingerprint(agent.notes)
            dated = cutoff.place(agent.notes, self.tz, sightings, self._clock.wall())
            parsed = None if agent.notes.is_dir() else dated.notes
            look = self.safekeeper.look({page.path: page.raw for page in dated.pages}, parsed)
            if not look.losses:
                break
            self._clock.sleep(SAVE_TIME)
            if self.safekeeper.fingerprint() == fingerprint:
                break
        journal.correct_sightings(agent.name, dated.corrected)
        if dated.unseen:
            self._take_in(dated, is_first_look=not sightings)
        self._account_for_losses(look)
        present = {entry.key for entry in dated.notes.entries}
        journal.forget_sightings(
            agent.name,
            [
                key
                for key, at in sightings.items()
                if key not in present and at < self._clock.wall() - FORGET_AFTER
            ],
        )
        journal.set_last_note(agent.name, of_live_files, dated.cutoff)
        self.wrote_at = None
        if (newest := dated.newest) and newest.author in (None, agent.name):
            seen_at = sightings.get(newest.key) or dated.unseen.get(newest.key, dated.written_by)
            self.wrote_at = min(seen_at, newest.at + _SPAN[newest.precision])
        entries = journal.agent(agent.name).entries_seen
        self._reading = NotesReading(entries, dated.cutoff, self._receipt(dated, arrival), self.wrote_at)
        self._read = (fingerprint, arrival.number if arrival else None, self.moving_to)
        return dated

    def make_ready(self, arrival: Handover) -> DatedNotes:
        """Archive the notes, then mark them (step 6).

        The code is journalled first, so a repeat adds no line.
        """
        agent, journal = self.agent, self.journal
        dated = self.read(arrival)
        parsed = {page.raw: page.notes for page in dated.pages}
        if (
            agent.notes_budget
            and not agent.notes.is_dir()
            and (
                moved := archive.shrink(agent.notes, agent.notes_budget, self.tz, self._clock.wall(), parsed)
            ).lines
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
        writer.mark_handover(agent.notes, _outcome(arrival), code, self._clock.wall(), self.tz)
        return dated

    def _take_in(self, dated: DatedNotes, *, is_first_look: bool) -> None:
        name, journal = self.agent.name, self.journal
        tips = None
        if (
            dated.newest
            and dated.newest.key in dated.unseen
            and self._clock.wall() - dated.written_by < PROMPTLY
        ):
            tips = cancelling.Scope(PROMPTLY).call(lambda: gather.read_tips(self.agent))
        fresh = [entry for entry in dated.notes.entries if entry.key in dated.unseen]
        imported = is_first_look or len(fresh) > 3  # old stamps are no surprise then
        with journal.db.transaction():
            journal.add_sightings(name, dated.unseen)
            if tips is not None:
                journal.coverage.add_entry(name, dated.cutoff or 0.0, tips)
            for entry in fresh[-20:]:
                ahead = entry.at - dated.unseen[entry.key]
                if ahead > cutoff.CLOCK_SLACK or (ahead < -WRONG_YEAR and not imported):
                    journal.add_flag(name, "stamp", cutoff.doubt(entry, dated.unseen[entry.key], self.tz))

    def bring_over(self, old_notes: Path, shift_began_at: float) -> None:
        """Copy to these notes what the last chat wrote to its old ones; or all of them, if these are new."""
        sightings = self.journal.sightings(self.agent.name)

        def is_recent(page: Path, entry: Entry) -> bool:
            return sightings.get(cutoff.key_in(old_notes, page, entry), inf) >= shift_began_at

        self.safekeeper.bring_over(self._safekeeper_of(old_notes), is_recent)

    def _safekeeper_of(self, notes: Path) -> Safekeeper:
        return Safekeeper(notes, self.home.snapshots(self.agent.name, notes), self.tz, self._clock)

    def _account_for_losses(self, look: Look) -> None:
        """Report vanished entries, and only then keep the new versions, in which no loss would show."""
        name, incidents = self.agent.name, self.journal.incidents
        losses = self._not_moved(look.losses)
        if losses:
            text, first = self._in_words(losses), losses[0].of
            for loss in losses:
                loss.of.keep_lost(loss.selection)
            with self.journal.db.transaction():
                self.journal.add_flag(
                    name, "lost", f"{text} `shiftlog notes {name} --restore` brings it back."
                )
                incidents.close(name, IncidentKind.NOTES_LOST, None, self._clock.wall())
                as_it_was = f"The file as it was: {first.versions()[-1]}"
                incidents.open(name, IncidentKind.NOTES_LOST, f"{text}\n{as_it_was}", self._clock.wall())
            log.warning(text, agent=name, alert=IncidentKind.NOTES_LOST.value)
        self.safekeeper.keep(look)
        was_lost = IncidentKind.NOTES_LOST in incidents.open_kinds(name)
        if was_lost and not losses and not self._not_moved(self.safekeeper.still_lost()):
            incidents.close(
                name, IncidentKind.NOTES_LOST, "The entries are back in the notes.", self._clock.wall()
            )
        if was_lost:
            self._alerted()

    def _not_moved(self, losses: list[Loss]) -> list[Loss]:
        """The losses, without the entries that are in the file to which the notes are moving."""
        if self.moving_to == self.agent.notes:
            return losses
        elsewhere = self._safekeeper_of(self.moving_to)
        remaining = (Loss(loss.of, elsewhere.lacks(loss.selection)) for loss in losses)
        return [loss for loss in remaining if loss.selection.entries]

    def _in_words(self, losses: list[Loss]) -> str:
        lost = count(sum(len(loss.selection.entries) for loss in losses), "entry", "entries")
        folder = self.agent.notes if self.safekeeper.is_folder else self.agent.notes.parent
        gone = "" if folder.exists() else f", and {folder} is gone"
        copy = (
            losses[0].of.lost_file
            if len(losses) == 1
            else f"the lost.md files under {self.safekeeper.copies}"
        )
        return f"{lost} vanished from the notes{gone}. A copy is in {copy}."

    def _receipt(self, dated: DatedNotes, arrival: Handover | None) -> SignedReceipt | None:
        facts = self.journal.facts(self.agent.name, arrival.number) if arrival else {}
        if "code" not in facts:
            return None
        signed = receipts.find(dated.notes, facts["code"], set(facts.get("earlier_receipts", ())))
        return signed and SignedReceipt(signed.verified, dated.written_by, mask(signed.found))


def _outcome(handover: Handover) -> str:
    if handover.reason is Reason.FIRST:
        return "Handover: first start"
    if handover.reason is Reason.ADOPTED:
        return "Handover: first start, from an adopted chat"
    notes = {NotesOutcome.WRITTEN: "notes written", NotesOutcome.NOT_NEEDED: "no notes needed"}
    how = "cleared" if handover.reason is Reason.CLEAR else handover.stop
    return f"Handover: {how}, {notes.get(handover.notes or NotesOutcome.NONE, 'no notes written')}"
