"""Brings a journal that has come out of a backup in line with its new home."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from shiftlog.backups.backup_file import Manifest
from shiftlog.config.schema import Config
from shiftlog.harness import settings
from shiftlog.history.store import Progress
from shiftlog.home import Home
from shiftlog.journal import codec, opening, slots, undelivered
from shiftlog.journal.database import DamagedJournalError
from shiftlog.journal.store import Journal
from shiftlog.messages.message import MessageKind
from shiftlog.shift.state import RESTORED
from shiftlog.times import local_time
from shiftlog.times.slots import Cursor

_MAY_BE_MISSING = "Later work may be missing, so check before you repeat an act."
_NOT_PAIRED = "The phone is not paired with this home. Once the old one has stopped, run `shiftlog pair`."
_MAY_HAVE_COME = "was waiting at the backup, and may have reached the old home's chat since"


def settle(config: Config, manifest: Manifest, moved: Callable[[Path], Path], now: float) -> list[str]:
    """Fit the journal to its new home, or replace it if it is damaged. Returns what the owner should know."""
    if str(Home(Path(manifest.home)).journal) not in manifest.gaps:
        with suppress(DamagedJournalError, ValueError):  # 0.2 did not look for damage
            return _fit(config, manifest.made_at, moved, now)
    return [opening.replace(config, now), *_fit(config, manifest.made_at, moved, now)]


def _fit(config: Config, made_at: float, moved: Callable[[Path], Path], now: float) -> list[str]:
    """Fit a sound journal to its home. No work in hand is redone, as the old home may have done it since."""
    remark = (
        f"They were restored from a backup of {local_time.stamp(made_at, config.zone)}. {_MAY_BE_MISSING}"
    )
    with Journal(config.home.journal, owner=config.owner_name) as journal:
        opening.check(journal)
        with journal.db.transaction():
            for name, row in journal.agents().items():
                state = replace(row.state, boot=RESTORED, chat=replace(row.state.chat, pid=None))
                journal.save(name, state, [], now)
                settings.move(journal, name, moved)
                _keep_all_history(config, journal, name)
            for name in {*journal.agents(), *config.agents}:
                journal.add_flag(name, "remark", remark)
            journal.posts_seen.doubt_until(now)
            said = [_NOT_PAIRED] if journal.phone.listening() else []
            journal.phone.forget()
            return [
                *_hand_back_messages(config, journal, now),
                *_skip_past_slots(config, journal, now),
                *said,
            ]


def _hand_back_messages(config: Config, journal: Journal, now: float) -> list[str]:
    said = []
    for message in journal.inbox.all_waiting():
        if not MessageKind(message.kind).is_own:
            text = undelivered.hand_back(config.home, journal, message, _MAY_HAVE_COME, now)
            said.append(f"{message.agent}: {text or 'The posts that were waiting come with its next seed.'}")
    return list(dict.fromkeys(said))


def _skip_past_slots(config: Config, journal: Journal, now: float) -> list[str]:
    said = [
        f'{name}: The job "{job.name}" has been due since the backup. It waits for its next slot.'
        for name, agent in config.agents.items()
        for job in agent.jobs
        if journal.slots.get(slots.of_job(name, job.name)).is_due(now)
    ]
    for key, cursor in journal.slots.all().items():
        if key != slots.of_restarts(key[0]):
            journal.slots.move(key, cursor, Cursor(last_slot=cursor.last_slot))
    return said


def _keep_all_history(config: Config, journal: Journal, name: str) -> None:
    """Journal the history file's real length, so that the recorder does not cut it back.

    The file was copied after the journal, so it may be longer than the journal says.
    """
    if stored := journal.shifts.progress(name):
        progress = replace(codec.load(Progress, stored), sent_offset=0)
        if (path := config.home.history(name) / progress.file).is_file():
            progress.size = path.stat().st_size
        journal.shifts.save_progress(name, codec.dump(progress))
