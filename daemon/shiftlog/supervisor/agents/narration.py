"""The daemon's log: a line for each thing that a person would want to know."""

from collections.abc import Sequence

import structlog

from shiftlog.messages.message import DeliveryResult
from shiftlog.shift import effects, events
from shiftlog.shift.model import Phase
from shiftlog.shift.state import State

log = structlog.get_logger("shiftlog")

_ENTERED = {
    Phase.STOPPED: "stopped",
    Phase.ADOPTING: "adopting the old chat",
    Phase.STARTING: "new chat started",
    Phase.WAITING: "handover due; waiting for a quiet moment",
    Phase.ASKING: "asking for notes",
    Phase.CLOSING: "closing the chat",
    Phase.KILLING: "killing the chat",
    Phase.RECOVERING: "asking a copy of the chat for its notes",
    Phase.RESEEDING: "the chat was cleared",
    Phase.BACKOFF: "pausing before another try",
    Phase.FAILED: "failed",
}


def tell(agent: str, old: State, new: State, event: events.Event, writes: Sequence[effects.Write]) -> None:
    say = log.bind(agent=agent, shift=new.shift)
    kinds = {message.id: message.kind.value for message in old.inbox}
    for write in writes:
        if isinstance(write, effects.EndMessage) and write.outcome is DeliveryResult.DELIVERED:
            say.info("sent", message=kinds[write.id], id=write.id)
    if isinstance(event, events.Exited):
        say.info(f"the chat {event.how}")
    if isinstance(event, events.NotesInUse | events.StillAdopting) and new.detail != old.detail:
        say.info(new.detail)
    if old.chat.seed_owed and not new.chat.seed_owed:
        say.info("seed delivered")
    if new.arrival and old.arrival and new.arrival.receipt_at not in (None, old.arrival.receipt_at):
        say.info("receipt signed", receipt=new.arrival.receipt.value)
    if old.departure and not new.departure and (ended := new.arrival):
        say.info(
            "shift ended",
            shift=old.shift,
            reason=str(ended.reason),
            stop=str(ended.stop),
            notes=str(ended.notes),
        )
    if new.phase is not old.phase and new.phase in _ENTERED:
        say.info(_ENTERED[new.phase], **({"pid": new.chat.pid} if new.phase is Phase.STARTING else {}))
    for write in writes:
        if isinstance(write, effects.OpenIncident):
            first_line = write.text.partition("\n")[0]  # the others, such as a screen, stay out of the log
            was_quiet = write.alert and old.incidents.get(write.kind) is False
            say.warning(
                "That has lasted, so the owner is alerted." if was_quiet else first_line,
                alert=write.kind.value,
            )
        elif isinstance(write, effects.CloseIncident) and write.all_clear:
            say.info(write.all_clear, alert=write.kind.value)
    if missed := [write for write in writes if isinstance(write, effects.Missed)]:
        say.info("no handover for this slot", why=missed[-1].why, slots=len(missed))
