"""`digest_at`: the digest as an alert."""

from shiftlog.config.schema import Config
from shiftlog.incidents.kinds import IncidentKind
from shiftlog.journal.store import Journal
from shiftlog.report import digest, short_digest
from shiftlog.report.schema import Status
from shiftlog.supervisor.timed.slot_tracker import DueSlots

LINE_LIMIT = 200  # characters. The phone wraps them


def send(config: Config, journal: Journal, status: Status, due: DueSlots, now: float) -> None:
    """Raise the digest's alert.

    It covers a day, or the time since the last one if that is longer. This blocks.
    """
    gathered = digest.gather(config, journal, status, min(due.previous or now, now - 86400), now)
    text = "\n".join(short_digest.lines(gathered, LINE_LIMIT))
    with journal.db.transaction():
        if due.claim():
            journal.incidents.tell(None, IncidentKind.DIGEST, text, now)
