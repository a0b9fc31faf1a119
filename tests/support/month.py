"""A made-up month of handovers, written straight into a journal."""

import random
import time

from shiftlog.incidents.kinds import IncidentKind
from shiftlog.journal.store import Journal
from shiftlog.shift.effects import Missed, SaveHandover
from shiftlog.shift.model import Ending, Handover, NotesOutcome, Phase, Reason, Receipt
from shiftlog.shift.state import State

DAY = 86400


def make_up(office, found="Nothing after the last entry."):
    dice, last_slot = random.Random(3), (time.time() - 7 * 3600) // DAY * DAY + 6 * 3600
    (office.home / "state").mkdir(exist_ok=True)
    with Journal(office.home / "state/journal.db", owner="pat") as journal:
        for name in ("docs", "sales", "support"):
            agent, number = office.hire(name, has_notes=False), 0
            for days_ago in range(29, -1, -1):
                slot = last_slot - days_ago * DAY
                if days_ago == 11:
                    journal.save(
                        name, State(), [Missed(slot, "the daemon was down or the machine asleep")], slot
                    )
                    continue
                weekend = time.gmtime(slot).tm_wday in (0, 6)
                stop, notes, wrote = (
                    Ending.CLEAN,
                    NotesOutcome.NOT_NEEDED if weekend else NotesOutcome.WRITTEN,
                    slot,
                )
                for hours in () if weekend else sorted(dice.sample(range(9, 20), 3), reverse=True):
                    agent.repo.git(
                        "commit", "-q", "--allow-empty", "-m", found, at=slot - hours * 3600 + 1800
                    )
                    agent.write_notes(time.time() - slot + hours * 3600, found)
                if (name, days_ago) in (("sales", 0), ("sales", 16), ("support", 22)):
                    stop, notes, wrote = (
                        Ending.FORCED if name == "sales" else Ending.CRASHED,
                        NotesOutcome.NONE,
                        slot - 0.6 * DAY,
                    )
                receipt = Receipt.MISSING if (name, days_ago) == ("support", 8) else Receipt.VERIFIED
                times = {
                    "stopped_at": slot + 40,
                    "started_at": slot + 41,
                    "last_note_at": wrote,
                    "asked_at": slot,
                }
                row = Handover(
                    number := number + 1,
                    Reason.SCHEDULE,
                    slot,
                    notes=notes,
                    stop=stop,
                    receipt=receipt,
                    found=found,
                    receipt_at=slot + 60 if receipt == "verified" else None,
                    **times,
                )
                journal.save(name, State(Phase.STOPPED, arrival=row), [SaveHandover(row)], slot)
                if (name, days_ago) == ("sales", 0):
                    text = "The chat wrote no notes and was forced to close."
                    journal.incidents.open(name, IncidentKind.FORCED, text, slot)
                for kind in ("request", "seed", "screen"):
                    journal.keep_text(name, number, kind, f"The {kind}. {found}")
