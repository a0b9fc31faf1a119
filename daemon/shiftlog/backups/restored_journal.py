"""Brings a journal that has come out of a backup in line with its new home."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from shiftlog.config.schema import Config
from shiftlog.harness import settings
from shiftlog.history.store import Progress
from shiftlog.incidents.kinds import IncidentKind
from shiftlog.journal import codec, slots
from shiftlog.journal.store import Journal
from shiftlog.messages.message import POSTS, DeliveryResult, MessageKind
from shiftlog.shift.state import RESTORED
from shiftlog.times import local_time
from shiftlog.times.slots import Cursor

_MAY_BE_MISSING = "Later work may be missing, so check before you repeat an act."
_DROPPED = "It may have been delivered since, so it was dropped."


def settle(
    config: Config, journal: Journal, made_at: float, moved: Callable[[Path], Path], now: float
) -> None:
    """Fit the journal to its new home. No work in hand is redone, as the old home may have done it since."""
    made = local_time.stamp(made_at, config.zone)
    with journal.db.transaction():
        for name, row in journal.agents().items():
            journal.save(
                name, replace(row.state, boot=RESTORED, chat=replace(row.state.chat, pid=None)), [], now
            )
            settings.move(journal, name, moved)
            _keep_all_history(config, journal, name)
            remark = f"They were restored from a backup of {made}. " + _MAY_BE_MISSING
            journal.add_flag(name, "remark", remark)
            for message in journal.inbox.messages(name, 0):
                if not message.kind.is_own and message.kind not in POSTS:
                    journal.inbox.end(message.id or 0, DeliveryResult.UNCONFIRMED, now)
                    what = (
                        f'The job "{message.topic}"'
                        if message.kind is MessageKind.JOB
                        else f'"{message.excerpt}"'
                    )
                    text = f"{what} was in the inbox at the backup. {_DROPPED}"
                    journal.incidents.open(name, IncidentKind.UNDELIVERED, text, now)
        for key, cursor in journal.slots.all().items():
            if key != slots.of_restarts(key[0]):
                journal.slots.move(key, cursor, Cursor(last_slot=cursor.last_slot))


def _keep_all_history(config: Config, journal: Journal, name: str) -> None:
    """Journal the history file's real length, so that the recorder does not cut it back.

    The file was copied after the journal, so it may be longer than the journal says.
    """
    if stored := journal.shifts.progress(name):
        progress = replace(codec.load(Progress, stored), sent_offset=0)
        if (path := config.home.history(name) / progress.file).is_file():
            progress.size = path.stat().st_size
        journal.shifts.save_progress(name, codec.dump(progress))
