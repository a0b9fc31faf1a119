"""One shift's chat, and the latest look at it."""

from shiftlog.harness.chat import Chat, ChatSnapshot
from shiftlog.supervisor.work.shift import Shift
from shiftlog.system.threads import Lane
from shiftlog.terminal import sweep
from shiftlog.terminal.client import HolderClient

LOOK_LIMIT = 12.0


class ShiftChat:
    """A shift's chat. It keeps a mirror of the screen, so the methods are called on `lane` alone."""

    def __init__(self, shift: Shift, holder: HolderClient) -> None:
        self.holder = holder
        self.lane = Lane()
        self.snapshot: ChatSnapshot | None = None  # the latest
        self._shift = shift
        self._chat: Chat | None = None

    def get(self) -> Chat | None:
        """The chat, or None if none was started in this shift."""
        shift = self._shift
        if self._chat is None and (setup := shift.setup()):
            self._chat = Chat(shift.config.home, shift.name, setup, shift.clock)
        return self._chat

    def look(self) -> ChatSnapshot | None:
        """A new snapshot, or None if this shift has no holder.

        Raises OSError if its holder does not answer.
        """
        if (chat := self.get()) is None:
            return None
        try:
            snapshot = chat.look_once()
        except OSError:
            if self.holder.status() is None:
                return None
            raise
        if snapshot.status.shift != self._shift.number:
            return None
        self.snapshot = snapshot
        return snapshot

    def end_processes(self) -> tuple[str, ...] | None:
        """End the shift's processes, and name them. None if something is still there. This needs no lane."""
        shift, agent = self._shift, self._shift.configured
        return sweep.sweep(self.holder, shift.number, agent.keep_processes, agent.stop_timeout)
