"""`digest_at`: the digest as an alert."""

from shiftlog.config.schema import Config
from shiftlog.incidents.kinds import IncidentKind
from shiftlog.journal.store import Journal
from shiftlog.report import digest, digest_text
from shiftlog.report.schema import Status
from shiftlog.supervisor.timed.slot_tracker import DueSlots

DIGEST_LIMIT = 50_000  # characters


def send(config: Config, journal: Journal, status: Status, due: DueSlots, now: float) -> None:
    """Raise the digest's alert.

    It covers a day, or the time since the last one if that is longer. This blocks.
    """
    gathered = digest.gather(config, journal, status, min(due.previous or now, now - 86400), now)
    text = digest_text.for_an_alert(gathered)
    if len(text) > DIGEST_LIMIT:
        text = f"{text[:DIGEST_LIMIT]}\n\nThat is as much as an alert takes. `shiftlog digest` has the rest."
    with journal.db.transaction():
        if due.claim():
            journal.incidents.open(None, IncidentKind.DIGEST, text, now)
            journal.incidents.close(None, IncidentKind.DIGEST, None, now)
