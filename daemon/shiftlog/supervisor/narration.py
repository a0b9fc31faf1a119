"""The daemon's log: a line for each thing that a person would want to know."""

from collections.abc import Sequence

import structlog

from shiftlog.shift import events
from shiftlog.shift.effects import Alert, Effect, Missed
from shiftlog.shift.model import Phase, State

log = structlog.get_logger("shiftlog")

_ENTERED = {
    Phase.STOPPED: "stopped",
    Phase.STARTING: "new chat started",
    Phase.WAITING: "handover due; waiting for a quiet moment",
    Phase.ASKING: "asking for notes",
    Phase.CLOSING: "closing the chat",
    Phase.KILLING: "the chat ignored TERM; killing it",
    Phase.BACKOFF: "pausing before another try",
    Phase.FAILED: "failed",
}


def tell(agent: str, old: State, new: State, event: events.Event, records: Sequence[Effect]) -> None:
    say = log.bind(agent=agent, shift=new.shift)
    if isinstance(event, events.Typed):
        say.info("sent", message=event.message.value)
    if isinstance(event, events.Exited):
        say.info(f"the chat {event.how}")
    if old.seed_owed and not new.seed_owed:
        say.info("seed delivered")
    if new.arrival and old.arrival and new.arrival.receipt_at not in (None, old.arrival.receipt_at):
        say.info("receipt signed", receipt=new.arrival.receipt.value)
    if old.departure and not new.departure and new.arrival:
        ended = new.arrival
        say.info(
            "shift ended",
            shift=old.shift,
            reason=str(ended.reason),
            stop=str(ended.stop),
            notes=str(ended.notes),
        )
    if new.phase is not old.phase and new.phase in _ENTERED:
        say.info(_ENTERED[new.phase], **({"pid": new.pid} if new.phase is Phase.STARTING else {}))
    for record in records:
        if isinstance(record, Alert):  # its later lines are the chat's screen, which stays out of the log
            (say.info if record.cleared else say.warning)(
                record.message.partition("\n")[0].removesuffix(" Its screen:"), alert=record.kind
            )
    if missed := [record for record in records if isinstance(record, Missed)]:
        say.info("no handover for this slot", why=missed[-1].why, slots=len(missed))
