"""Follows one agent's notes: which entries are new, where git stood at each, and who has signed."""

import secrets
import time
from datetime import tzinfo

import structlog

from shiftlog import files
from shiftlog.catchup import cutoff, gather
from shiftlog.catchup.cutoff import Placed
from shiftlog.config.schema import Agent
from shiftlog.errors import ShiftlogError, cause
from shiftlog.journal.database import JournalError
from shiftlog.journal.store import Journal
from shiftlog.notes import marks, receipts, writer
from shiftlog.shift.events import Reading, Signature
from shiftlog.shift.model import Handover, Notes, Reason

PROMPTLY = 5.0  # tips read later than this after an entry say nothing about it
FORGET_AFTER = 400 * 86400  # for entries that have left the file
_SPAN = {"second": 1, "minute": 60, "day": 86400}

log = structlog.get_logger("shiftlog")


class Tracker:
    def __init__(self, agent: Agent, journal: Journal, tz: tzinfo) -> None:
        self.agent = agent
        self.journal = journal
        self.tz = tz
        self.wrote_at: float | None = None  # when the agent's own newest entry was written
        self._reading = Reading(entries=journal.entry_count(agent.name))
        self._read: tuple[str, int | None] | None = None
        self._problem = ""

    def reading(self, arrival: Handover | None) -> Reading:
        """While the file cannot be read, the last reading stands."""
        number = arrival.number if arrival else None
        if self._read != (files.signature(self.agent.notes), number):
            try:
                self.read(arrival)
                self._problem = ""
            except JournalError:
                raise
            except (OSError, ShiftlogError) as error:
                if self._problem != cause(error):
                    log.warning("cannot read the notes", agent=self.agent.name, why=cause(error))
                self._problem = cause(error)
                if not self._read or self._read[1] != number:
                    return Reading(self._reading.entries, self._reading.last_note_at)
        return self._reading

    def read(self, arrival: Handover | None) -> Placed:
        agent, journal = self.agent, self.journal
        signature, sightings = files.signature(agent.notes), journal.sightings(agent.name)
        placed = cutoff.place(agent.notes, self.tz, sightings, time.time())
        if fresh := {entry.key: entry.at for entry in placed.notes.entries if entry.key not in sightings}:
            journal.add_sightings(agent.name, fresh, placed.written_by)
            if placed.newest and placed.newest.key in fresh and time.time() - placed.written_by < PROMPTLY:
                journal.add_tips(agent.name, placed.cutoff or 0.0, "entry", gather.read_tips(agent))
        present = {entry.key for entry in placed.notes.entries}
        if gone := [
            key for key, at in sightings.items() if key not in present and at < time.time() - FORGET_AFTER
        ]:
            journal.forget_sightings(agent.name, gone)
        journal.set_last_note(agent.name, signature, placed.cutoff)
        self.wrote_at = None
        if (newest := placed.newest) and newest.author in (None, agent.name):
            self.wrote_at = min(
                sightings.get(newest.key, placed.written_by), newest.at + _SPAN[newest.precision]
            )
        self._reading = Reading(
            journal.entry_count(agent.name), placed.cutoff, self._signature(placed, arrival)
        )
        self._read = (signature, arrival.number if arrival else None)
        return placed

    def mark(self, placed: Placed, arrival: Handover) -> None:
        """Step 6. The code is journalled first, so that doing this again writes the same line or none."""
        agent = self.agent
        code = self.journal.facts(agent.name, arrival.number).get("code")
        if code is None:
            code = "".join(secrets.choice(marks.CODE_LETTERS) for _ in range(marks.CODE_LENGTH))
            earlier = [receipt.key for receipt in placed.notes.receipts]
            self.journal.add_facts(agent.name, arrival.number, code=code, earlier_receipts=earlier)
        writer.mark_handover(agent.notes, _outcome(arrival), code, time.time(), self.tz)

    def _signature(self, placed: Placed, arrival: Handover | None) -> Signature | None:
        facts = self.journal.facts(self.agent.name, arrival.number) if arrival else {}
        if "code" not in facts:
            return None
        signed = receipts.find(placed.notes, facts["code"], set(facts.get("earlier_receipts", ())))
        return signed and Signature(signed.verified, placed.written_by, signed.found)


def _outcome(handover: Handover) -> str:
    if handover.reason is Reason.FIRST:
        return "Handover: first start"
    notes = {Notes.WRITTEN: "notes written", Notes.NOT_NEEDED: "no notes needed"}
    return f"Handover: {handover.stop}, {notes.get(handover.notes or Notes.NONE, 'no notes written')}"
