"""Tells which transcript is a chat's: it finds the first, and sees the chat branch from it or leave it."""

from contextlib import suppress
from pathlib import Path

from shiftlog.harness.chat import ChatSnapshot
from shiftlog.harness.settings import ShiftSetup
from shiftlog.harness.transcripts.facts import UNREADABLE, LiveChat, Reader
from shiftlog.history.following import Following
from shiftlog.history.store import Progress
from shiftlog.times.clock import Clock

SEEK_EVERY = 2.0


class Tracer:
    """A transcript that cannot be read gives no answer here. gaps.py notices what is then missing."""

    def __init__(self, reader: Reader | None, frozen: ShiftSetup, seed_file: Path, clock: Clock) -> None:
        self._reader, self._frozen, self._seed_file, self._clock = reader, frozen, seed_file, clock
        self._sought_at = float("-inf")

    def seed(self) -> str:
        with suppress(OSError):
            return self._seed_file.read_text(encoding="utf-8")
        return ""

    def mark(self) -> str:
        """The text by which the transcript of the latest seed is known."""
        return self.seed().partition("\n")[0]

    def seek_at_once(self) -> None:
        self._sought_at = float("-inf")

    def seek(self, following: Following) -> None:
        """Look for the transcript, if no hook has named it or it has moved."""
        settings = self._frozen.settings
        if not (self._reader and settings.transcripts) or self._clock.awake() - self._sought_at <= SEEK_EVERY:
            return
        source, known = self._reader.SOURCE, {file.path for file in following.files}
        if following.current is None or not source.exists(following.current):
            if (mark := self.mark()) not in ("", following.spent_mark) and (
                path := source.find(settings.transcripts, settings.began_at, mark, known)
            ):
                following.turn_to(path)
            self._sought_at = self._clock.awake()

    def successor(
        self, following: Following, snapshot: ChatSnapshot | None, named_by_hook: str | None
    ) -> str | None:
        if self._reader and following.current:
            with suppress(OSError, *UNREADABLE):
                path = self._reader.successor(
                    following.current, named_by_hook, snapshot.own_status if snapshot else {}
                )
                return path if all(file.path != path for file in following.files) else None
        return None

    def has_left(self, progress: Progress, snapshot: ChatSnapshot | None) -> bool:
        following = progress.following
        if not (self._reader and following.current and snapshot and snapshot.status.exit is None):
            return False
        if progress.named_by_hook == following.current and self._frozen.profile.hooks_tell_of_clear:
            return False
        chat = LiveChat(
            snapshot.at,
            snapshot.status.pid,
            snapshot.own_status,
            snapshot.screen,
            snapshot.status.input_at or 0.0,
            following.last_row_at,
        )
        with suppress(OSError, *UNREADABLE):
            return chat.last_row_at > 0 and self._reader.has_left(following.current, chat)
        return False

    def was_typed(self, following: Following, text: str, since: float) -> bool:
        if self._reader and following.current:
            with suppress(OSError, *UNREADABLE):
                return self._reader.was_typed(
                    self._frozen.settings.typed_log or following.current, text, since
                )
        return False
