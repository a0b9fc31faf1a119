"""The handover from a chat that shiftlog did not start. No chat of the agent's starts until it is over."""

from shiftlog.incidents.kinds import IncidentKind
from shiftlog.shift import arrival, departure
from shiftlog.shift.events import Adopted, StillAdopting, Tick
from shiftlog.shift.model import Ending, NotesOutcome
from shiftlog.shift.transition import Transition


def wait(step: Transition, event: StillAdopting) -> None:
    step.state.detail = event.why


def is_late(step: Transition, _: Tick) -> None:
    why = step.state.detail or "the conversation that it adopts has not been read"
    step.state.timers.deadline = step.after(arrival.ADOPTION_PATIENCE)
    step.alert(IncidentKind.CANNOT_START, f"Its first chat cannot start yet: {why}.")


def adopted(step: Transition, event: Adopted) -> None:
    handover = step.state.departure
    assert handover
    handover.stop, handover.notes = Ending.CLEAN, NotesOutcome.NONE
    step.state.detail, step.state.chat.seed_owed = None, True
    departure.end_handover(step, event.notes, is_recoverable=event.is_recoverable)
    arrival.begin_shift(step)
