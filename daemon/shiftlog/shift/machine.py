"""The state machine: (state, event, now) gives (state, effects).

RULES is the whole of it. Each rule names an event, the phases in which it applies, the function that
works out the step, and the phases that the step may lead to. `advance` holds each step to those, and
the manual's diagram is drawn from them. An event with no rule in the current phase is ignored: it is the
answer to work that has been overtaken, or news of a chat that is no longer there.

To follow one handover, read due.py, departure.py and arrival.py, in that order.
"""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from shiftlog.incidents.kinds import IncidentKind
from shiftlog.messages.message import MessageKind
from shiftlog.shift import adopting, arrival, departure, due, forgetting, health, inbox, orders, turns
from shiftlog.shift import events as e
from shiftlog.shift.effects import Effect, Recheck
from shiftlog.shift.model import (
    BEFORE_CHAT,
    BETWEEN_SHIFTS,
    ENDING,
    ON_DUTY,
    PAUSED,
    WATCHED,
    WITH_CHAT,
    Ending,
    Limits,
    Phase,
)
from shiftlog.shift.state import State
from shiftlog.shift.transition import Transition
from shiftlog.terminal.activity import Activity
from shiftlog.times.clock import Now

Handler = Callable[[Transition, Any], None]

# After this long a dialog's text is left as it is: it may hold a clock, and each change is a write.
DIALOG_DRAWN = 5.0


class Rule(NamedTuple):
    event: type
    phases: Iterable[Phase]
    handler: Handler
    leads_to: tuple[Phase, ...] = ()  # besides the phase that it is in


def advance(state: State, event: e.Event, now: Now, limits: Limits) -> tuple[State, list[Effect]]:
    rule = _BY_EVENT_AND_PHASE.get((type(event), state.phase))
    if rule is None or (isinstance(event, e.OfShift) and event.shift != state.shift):
        return state, []
    step = Transition(state, now, limits)
    rule.handler(step, event)
    if step.state.phase not in (state.phase, *rule.leads_to):
        raise AssertionError(
            f"no rule lets {rule.event.__name__} lead from {state.phase} to {step.state.phase}"
        )
    return step.finish()


def _seen(step: Transition, seen: e.Seen) -> None:
    state = step.state
    _record_look(step, seen)
    inbox.confirm(step, seen.verdicts)
    turns.watch(step, seen)
    inbox.expire(step)
    departure.take_reading(step, seen.notes)
    phase = state.phase
    if seen.memory.clears > state.chat.clears:
        state.chat.clears = seen.memory.clears
        forgetting.cleared(step, seen)
        return
    if phase is Phase.STARTING:
        _look_for_turn(step, seen)
    elif phase in (Phase.WAITING, Phase.QUEUED):
        due.look_for_quiet(step, seen)
    elif phase is Phase.ASKING:
        departure.look_for_notes(step, seen)
    if state.phase in ENDING:
        return
    reason = health.watch(step, seen)
    if state.phase in (Phase.RUNNING, Phase.WAITING):
        health.remind(step, seen)
        forgetting.watch_for_compaction(step, seen)
    if reason and state.phase is phase is Phase.RUNNING:
        due.needed(step, e.HandoverNeeded(seen.shift, reason))
    inbox.deliver_next(step, seen)


def _record_look(step: Transition, seen: e.Seen) -> None:
    chat = step.state.chat
    if seen.activity is not chat.activity:
        chat.activity, chat.activity_since = seen.activity, step.now.awake
    if seen.activity is not Activity.BLOCKED:
        chat.question = None
    elif not chat.question or step.steady_for <= DIALOG_DRAWN:
        chat.question = seen.foot
    chat.outage = seen.outage
    if seen.pid is not None:
        chat.pid, chat.birth = seen.pid, seen.birth
    if seen.drafts and step.state.departure:
        step.state.departure.draft = seen.drafts


def _look_for_turn(step: Transition, seen: e.Seen) -> None:
    state = step.state
    has_signed = seen.notes is not None and seen.notes.signed is not None
    if has_signed or ((seen.turn_begun or seen.memory.has_heard) and not state.has_waiting(MessageKind.SEED)):
        arrival.seed_delivered(step)
        if state.due.reason:
            due.queue(step)
    elif state.due.reason and seen.activity in (Activity.BLOCKED, Activity.LOGGED_OUT):
        departure.close(step, Ending.CLEAN)  # it never got as far as a first turn


def _launch_failed(step: Transition, event: e.LaunchFailed) -> None:
    step.state.crashes.count += 1
    if IncidentKind.FAILED not in step.state.incidents:
        step.alert(IncidentKind.CANNOT_START, f"A new chat could not start: {event.why}")
    departure.sweep(step, f"It could not start: {event.why}")
    if event.checkable:
        arrival.keep_checking(step)


def _launch_timed_out(step: Transition, event: e.Tick) -> None:
    _launch_failed(step, e.LaunchFailed(event.shift, "starting it took too long."))


def _start_timed_out(step: Transition, _: e.Tick) -> None:
    if step.state.due.reason:
        departure.close(step, Ending.FORCED)
    else:
        arrival.seed_is_late(step)


def _at_deadline(handler: Handler | None) -> Handler:
    """A handler for Tick, which serves whichever timers have run out, and the phase's own last."""

    def tick(step: Transition, event: e.Tick) -> None:
        timers = step.state.timers
        if step.passed(timers.recheck):
            arrival.keep_checking(step)
            step.do(Recheck())
        if step.passed(timers.receipt):
            arrival.receipt_is_late(step)
        if step.passed(timers.ask_again):
            departure.ask_again(step)
        if handler and step.passed(timers.deadline):
            handler(step, event)

    return tick


def _all_but(*phases: Phase) -> list[Phase]:
    return [phase for phase in Phase if phase not in phases]


P = Phase
_AT_WORK = (P.RUNNING, P.WAITING)
_BEGINNING = (P.RECOVERING, P.PREPARING)
_LEAVING = (*ENDING, P.SWEEPING)

RULES = (
    # Orders
    Rule(e.Start, (P.STOPPED,), orders.start, (P.ADOPTING, *_BEGINNING)),
    Rule(e.Start, PAUSED, orders.start, (P.PREPARING,)),
    Rule(e.Start, _all_but(*BETWEEN_SHIFTS), orders.start),
    Rule(e.Restart, (P.STOPPED,), orders.start, (P.ADOPTING, *_BEGINNING)),
    Rule(e.Restart, PAUSED, orders.start, (P.PREPARING,)),
    Rule(e.Restart, _AT_WORK, orders.restart, (P.QUEUED,)),
    Rule(e.Restart, (P.STARTING, P.RESEEDING, P.QUEUED, P.CHECKING), orders.restart),
    Rule(e.Restart, _all_but(*BETWEEN_SHIFTS, *ON_DUTY), orders.start),
    Rule(e.Stop, (*BETWEEN_SHIFTS, P.ADOPTING, P.RECOVERING), orders.stop, (P.STOPPED,)),
    Rule(e.Stop, (P.PREPARING,), orders.stop, (P.SWEEPING,)),
    Rule(e.Stop, (P.LAUNCHING,), orders.stop, (P.KILLING,)),
    Rule(e.Stop, _AT_WORK, orders.stop, (P.QUEUED, P.CLOSING)),
    Rule(e.Stop, (P.STARTING, P.RESEEDING, P.QUEUED, P.CHECKING, P.ASKING), orders.stop, (P.CLOSING,)),
    Rule(e.Stop, _LEAVING, orders.stop),
    Rule(e.Removed, (*BETWEEN_SHIFTS, P.ADOPTING), orders.removed, (P.STOPPED,)),
    Rule(e.Removed, (P.PREPARING,), orders.removed, (P.SWEEPING,)),
    Rule(e.Removed, (P.LAUNCHING,), orders.removed, (P.KILLING,)),
    Rule(e.Removed, _AT_WORK, orders.removed, (P.QUEUED,)),
    Rule(e.Removed, _all_but(*BETWEEN_SHIFTS, P.ADOPTING, *BEFORE_CHAT, *_AT_WORK), orders.removed),
    Rule(e.PutBack, (P.STOPPED,), orders.put_back, (P.ADOPTING, *_BEGINNING)),
    Rule(e.PutBack, _all_but(*BETWEEN_SHIFTS), orders.put_back),
    # The daemon itself
    Rule(e.Resumed, (P.STOPPED,), orders.resumed, (P.ADOPTING, P.PREPARING, P.RUNNING)),
    Rule(e.Resumed, (P.ADOPTING,), orders.resumed),
    Rule(e.Resumed, (P.LAUNCHING,), orders.resumed, (P.PREPARING, P.SWEEPING)),
    Rule(e.Resumed, _all_but(P.STOPPED, P.ADOPTING, P.LAUNCHING), orders.resumed, (P.SWEEPING,)),
    Rule(e.Stalled, Phase, orders.stalled),
    Rule(e.InboxChanged, Phase, inbox.inbox_changed),
    # The start of a shift
    Rule(e.StillAdopting, (P.ADOPTING,), adopting.wait),
    Rule(e.Adopted, (P.ADOPTING,), adopting.adopted, _BEGINNING),
    Rule(e.NotesInUse, (P.PREPARING,), arrival.wait_for_notes_file),
    Rule(e.Prepared, (P.PREPARING,), arrival.prepared, (P.LAUNCHING,)),
    Rule(e.Launched, (P.LAUNCHING,), arrival.launched, (P.STARTING,)),
    Rule(e.LaunchFailed, BEFORE_CHAT, _launch_failed, (P.SWEEPING,)),
    Rule(e.Rechecked, PAUSED, arrival.rechecked, (P.PREPARING,)),
    Rule(e.Rechecked, WATCHED, arrival.rechecked),
    # News of the chat
    Rule(e.Seen, (P.STARTING,), _seen, (P.RUNNING, P.QUEUED, P.CLOSING, P.RESEEDING)),
    Rule(e.Seen, (P.RUNNING, P.QUEUED), _seen, (P.WAITING, P.RESEEDING)),
    Rule(e.Seen, (P.WAITING,), _seen, (P.QUEUED, P.RESEEDING)),
    Rule(e.Seen, (P.CHECKING,), _seen, (P.RESEEDING,)),
    Rule(e.Seen, (P.RESEEDING,), _seen),
    Rule(e.Seen, (P.ASKING,), _seen, (P.CLOSING,)),
    Rule(e.Delivered, WITH_CHAT, inbox.delivered),
    Rule(e.Reseeded, (P.RESEEDING,), forgetting.reseeded, (P.STARTING,)),
    # The end of a shift
    Rule(e.Due, (P.RUNNING,), due.slot_came, (P.WAITING,)),
    Rule(e.Due, _all_but(P.RUNNING), due.slot_came),
    Rule(e.HandoverNeeded, (P.RUNNING,), due.needed, (P.WAITING,)),
    Rule(e.Admitted, (P.QUEUED,), due.admitted, (P.CHECKING,)),
    Rule(e.Checked, (P.CHECKING,), departure.checked, (P.RUNNING, P.QUEUED, P.ASKING, P.CLOSING)),
    Rule(e.Vanished, WATCHED, departure.vanished),
    Rule(e.Exited, WITH_CHAT, departure.exited, (P.SWEEPING,)),
    Rule(e.Swept, (P.SWEEPING,), departure.swept, (*_BEGINNING, *BETWEEN_SHIFTS)),
    Rule(e.Recovered, (P.RECOVERING,), arrival.recovered, (P.PREPARING, P.STOPPED)),
    # Deadlines
    Rule(e.Tick, (P.ADOPTING,), _at_deadline(adopting.is_late)),
    Rule(e.Tick, BEFORE_CHAT, _at_deadline(_launch_timed_out), (P.SWEEPING,)),
    Rule(e.Tick, (P.STARTING,), _at_deadline(_start_timed_out), (P.CLOSING,)),
    Rule(e.Tick, (P.RUNNING,), _at_deadline(None)),
    Rule(e.Tick, (P.WAITING,), _at_deadline(due.waited_long_enough), (P.QUEUED,)),
    Rule(e.Tick, (P.QUEUED,), _at_deadline(due.queued_long_enough), (P.CHECKING,)),
    Rule(e.Tick, (P.CHECKING,), _at_deadline(departure.check_timed_out), (P.RUNNING, P.ASKING)),
    Rule(e.Tick, (P.ASKING,), _at_deadline(departure.out_of_time), (P.CLOSING,)),
    Rule(e.Tick, (P.CLOSING,), _at_deadline(departure.kill), (P.KILLING,)),
    Rule(e.Tick, (P.KILLING,), _at_deadline(departure.kill_unconfirmed), (P.SWEEPING,)),
    Rule(e.Tick, (P.SWEEPING,), _at_deadline(departure.sweep_again)),
    Rule(e.Tick, (P.RECOVERING,), _at_deadline(arrival.recovered), (P.PREPARING, P.STOPPED)),
    Rule(e.Tick, (P.RESEEDING,), _at_deadline(forgetting.reseeding_timed_out), (P.CLOSING,)),
    Rule(e.Tick, PAUSED, _at_deadline(arrival.begin_shift), (P.PREPARING,)),
)
_BY_EVENT_AND_PHASE = {(rule.event, phase): rule for rule in RULES for phase in rule.phases}
