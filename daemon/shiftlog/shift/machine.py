"""(state, event, now) gives (state, effects). TABLE decides every pair of phase and event."""

from collections.abc import Callable
from typing import Any

from shiftlog.clock import Now
from shiftlog.shift import arrival, departure, due, health
from shiftlog.shift import events as e
from shiftlog.shift.effects import Effect, Look, Type
from shiftlog.shift.model import (
    ENDING,
    ON_DUTY,
    PAUSED,
    WITH_CHAT,
    Activity,
    Ending,
    Limits,
    Message,
    NotesOutcome,
    Phase,
    Reason,
    State,
)
from shiftlog.shift.transition import WORK, Transition

Rule = Callable[[Transition, Any], None]

# A new daemon gives every wait at least this long, so that it looks before it acts.
RESUME_GRACE = 2.0


def advance(state: State, event: e.Event, now: Now, limits: Limits) -> tuple[State, list[Effect]]:
    if isinstance(event, e.OfShift) and event.shift != state.shift:
        return state, []
    step = Transition(state, now, limits)
    TABLE[type(event)][state.phase](step, event)
    return step.state, step.effects


def ignore(step: Transition, event: e.Event) -> None:
    """An answer to work that has been overtaken, or news of a chat that is not there."""


# Orders


def start_now(step: Transition, _: e.Start | e.Restart) -> None:
    step.set(wanted=True, resume_at=None, crashes=0)
    arrival.launch(step)


def keep_going(step: Transition, _: e.Start | e.Restart) -> None:
    step.set(wanted=True, resume_at=None)
    if step.state.due is Reason.STOP:
        step.set(due=Reason.MANUAL)


def restart(step: Transition, _: e.Restart) -> None:
    step.set(wanted=True, resume_at=None)
    _hand_over(step, Reason.MANUAL)


def stop_chat(step: Transition, order: e.Stop) -> None:
    step.set(wanted=False, resume_at=order.until)
    if not order.now:
        if step.state.phase is not Phase.ASKING:
            _hand_over(step, Reason.STOP)
        return
    if not step.state.departure and not step.state.seed_owed:
        step.depart(Reason.STOP, notes=NotesOutcome.NONE)
    departure.close(step, Ending.FORCED)


def stop_launch(step: Transition, order: e.Stop) -> None:
    step.set(wanted=False, resume_at=order.until)
    departure.sweep(step, None)


def stop_after(step: Transition, order: e.Stop) -> None:
    step.set(wanted=False, resume_at=order.until)


def stop_at_once(step: Transition, order: e.Stop) -> None:
    step.set(wanted=False, resume_at=order.until)
    arrival.stay_stopped(step)


def _hand_over(step: Transition, reason: Reason) -> None:
    step.set(due=reason, crashes=0)
    if step.state.phase is Phase.STARTING:
        # It may be about to take its seed, and then it must be asked for notes like any other.
        step.set(deadline=min(step.state.deadline or 0, step.after(step.limits.flush_timeout)))
        step.do(Look())
    elif step.state.phase not in (Phase.QUEUED, Phase.CHECKING):
        due.queue(step)


# A new daemon


def resume(step: Transition, event: e.Resumed) -> None:
    state = step.state
    if state.phase is Phase.STOPPED:
        if event.living is not None:  # the journal was lost, and the chat was not
            step.set(shift=event.living, boot=step.now.boot, wanted=True, seed_owed=False)
            step.set(began=step.now.awake, began_at=step.now.wall)
            step.enter(Phase.RUNNING, None)
        elif state.wanted:
            arrival.launch(step)
    elif state.boot != step.now.boot:
        _after_reboot(step)
    else:
        _carry_on(step)


def _after_reboot(step: Transition) -> None:
    state, how = step.state, "was ended by a restart of the machine"
    if state.departure:
        step.amend_departure(stop=state.departure.stop or Ending.CRASHED, exit=state.departure.exit or how)
    elif state.phase in WITH_CHAT:
        departure.crashed(step, Reason.REBOOT, how)
    step.set(boot=step.now.boot, crashes=0)
    departure.sweep(step, None)


def _carry_on(step: Transition) -> None:
    state = step.state
    grace = RESUME_GRACE
    if state.phase is Phase.ASKING and state.outbox is Message.REQUEST:
        grace = step.limits.flush_timeout  # the chat has not been asked yet
    elif state.phase is Phase.LAUNCHING:
        grace = arrival.LAUNCH_LIMIT
    elif state.phase in (Phase.CHECKING, Phase.SWEEPING):
        grace = due.CHECK_LIMIT + step.limits.stop_timeout
    for name in ("deadline", "ceiling", "ask_again", "receipt_due"):
        if (at := getattr(state, name)) is not None:
            step.set(**{name: max(at, step.after(grace))})
    if state.phase in WORK:
        step.do(WORK[state.phase])


# News of the chat


def seen(step: Transition, event: e.Seen) -> None:
    # A dialog may hold a spinner or a clock, and each new state is a write to the journal.
    drawn = event.steady_for > 5 and step.state.question
    question = event.question and (drawn or event.question)
    step.set(activity=event.activity, question=question, pid=event.pid or step.state.pid)
    departure.take_reading(step, event.notes)
    if event.draft:
        step.amend_departure(draft=event.draft)
    if step.state.phase in ENDING:
        return
    health.watch(step, event)
    phase = step.state.phase
    if phase is Phase.STARTING:
        _look_for_turn(step, event)
    elif phase in (Phase.WAITING, Phase.QUEUED):
        due.look_for_quiet(step, event)
    elif phase is Phase.ASKING:
        departure.look_for_notes(step, event)
    if step.state.phase in (Phase.RUNNING, Phase.WAITING):
        health.remind(step, event)
    if step.state.phase is Phase.RUNNING and event.context_full:
        due.outgrown(step, e.Outgrown(event.shift, Reason.CONTEXT))
    if step.state.outbox and health.may_send(step, event):
        step.do(Type(step.state.outbox))


def _look_for_turn(step: Transition, event: e.Seen) -> None:
    if event.notes.signed or (event.turn_begun and step.state.outbox is not Message.SEED):
        arrival.seed_delivered(step)
        if step.state.due:
            due.queue(step)
    elif step.state.due and event.activity in (Activity.BLOCKED, Activity.LOGGED_OUT):
        departure.close(step, Ending.CLEAN)  # it never got as far as a first turn


def typed(step: Transition, event: e.Typed) -> None:
    if step.state.outbox is event.message:
        step.set(outbox=None)
    if event.message in (Message.REQUEST, Message.REQUEST_AGAIN):
        step.amend_departure(request_delivered=True)
    step.do(Look())


def launch_failed(step: Transition, event: e.LaunchFailed) -> None:
    step.set(crashes=step.state.crashes + 1)
    if "failed" not in step.state.troubles:
        step.alert("cannot-start", f"A new chat could not start: {event.why}")
    departure.sweep(step, f"It could not start: {event.why}")


# Deadlines


def launch_timed_out(step: Transition, event: e.Tick) -> None:
    launch_failed(step, e.LaunchFailed(event.shift, "starting it took too long."))


def start_timed_out(step: Transition, _: e.Tick) -> None:
    if step.state.due:
        departure.close(step, Ending.FORCED)
    else:
        arrival.seed_is_late(step)


def at_deadline(rule: Rule) -> Rule:
    """A Tick serves whichever timers have run out, and the phase's own last."""

    def tick(step: Transition, event: e.Tick) -> None:
        outbox = step.state.outbox
        if step.passed(step.state.receipt_due):
            arrival.receipt_is_late(step)
        if step.passed(step.state.ask_again):
            departure.ask_again(step)
        if step.passed(step.state.deadline):
            rule(step, event)
        if step.state.outbox not in (None, outbox):
            step.do(Look())

    return tick


def _row(otherwise: Rule, *cases: tuple[tuple[Phase, ...], Rule]) -> dict[Phase, Rule]:
    return dict.fromkeys(Phase, otherwise) | {phase: rule for phases, rule in cases for phase in phases}


_NO_CHAT = (Phase.STOPPED, *PAUSED)

TABLE: dict[type, dict[Phase, Rule]] = {
    e.Start: _row(keep_going, (_NO_CHAT, start_now)),
    e.Restart: _row(keep_going, (_NO_CHAT, start_now), (ON_DUTY, restart)),
    e.Stop: _row(
        stop_after,
        (_NO_CHAT, stop_at_once),
        ((Phase.LAUNCHING,), stop_launch),
        ((*ON_DUTY, Phase.ASKING), stop_chat),
    ),
    e.Due: _row(due.slot_came),
    e.Resumed: _row(resume),
    e.Launched: _row(ignore, ((Phase.LAUNCHING,), arrival.launched)),
    e.LaunchFailed: _row(ignore, ((Phase.LAUNCHING,), launch_failed)),
    e.Seen: _row(ignore, (WITH_CHAT, seen)),
    e.Typed: _row(ignore, (WITH_CHAT, typed)),
    e.Outgrown: _row(ignore, ((Phase.RUNNING,), due.outgrown)),
    e.Admitted: _row(ignore, ((Phase.QUEUED,), due.admitted)),
    e.Checked: _row(ignore, ((Phase.CHECKING,), departure.checked)),
    e.Exited: _row(ignore, (WITH_CHAT, departure.exited)),
    e.Swept: _row(ignore, ((Phase.SWEEPING,), departure.swept)),
    e.Tick: {
        Phase.STOPPED: ignore,
        Phase.LAUNCHING: at_deadline(launch_timed_out),
        Phase.STARTING: at_deadline(start_timed_out),
        Phase.RUNNING: at_deadline(ignore),
        Phase.WAITING: at_deadline(due.waited_long_enough),
        Phase.QUEUED: at_deadline(due.queued_long_enough),
        Phase.CHECKING: at_deadline(departure.check_timed_out),
        Phase.ASKING: at_deadline(departure.out_of_time),
        Phase.CLOSING: at_deadline(departure.kill),
        Phase.KILLING: at_deadline(departure.kill),
        Phase.SWEEPING: at_deadline(departure.sweep_again),
        Phase.BACKOFF: at_deadline(arrival.pause_over),
        Phase.FAILED: at_deadline(arrival.pause_over),
    },
}
