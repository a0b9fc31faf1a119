"""For commands: what a live chat has done that the daemon has not written down yet."""

from contextlib import suppress

from shiftlog.config.schema import Config
from shiftlog.errors import ShiftlogError
from shiftlog.harness import settings
from shiftlog.harness.chat import Chat
from shiftlog.history.conversation import LooseEnd
from shiftlog.history.events import Event
from shiftlog.history.recorder import Recorder
from shiftlog.journal.store import Journal
from shiftlog.shift.model import WITH_CHAT
from shiftlog.times.clock import Clock


def unrecorded(
    config: Config, journal: Journal, name: str, clock: Clock
) -> tuple[list[Event], list[LooseEnd]]:
    """A live chat's unrecorded events, open actions included; and what it would leave if it ended now.

    Call this before reading the history's files. An event may then be in both, and never in neither.
    """
    state = journal.agent(name).state
    frozen = settings.stored(journal, name, state.shift) if state.phase in WITH_CHAT else None
    if frozen is None:
        return [], []
    chat, snapshot = Chat(config.home, name, frozen, clock), None
    with suppress(OSError, ShiftlogError):
        snapshot = chat.look_once()
    chat.events.catch_up()
    recorder = Recorder(config, config.agent(name), frozen, state.shift, journal, clock)
    return recorder.preview(snapshot, chat.events.transcript)


def joined(recorded: list[Event], live: list[Event]) -> list[Event]:
    known = {(event.at // 1, event.kind, event.text) for event in recorded[-1000:]} if live else set()
    return recorded + [event for event in live if (event.at // 1, event.kind, event.text) not in known]
