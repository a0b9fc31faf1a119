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
    Notes,
    Phase,
    Reason,
    State,
)
from shiftlog.shift.move import WORK, Move

Rule = Callable[[Move, Any], None]

# A new daemon gives every wait at least this long, so that it looks before it acts.
RESUME_GRACE = 2.0


def step(state: State, event: e.Event, now: Now, limits: Limits) -> tuple[State, list[Effect]]:
    if isinstance(event, e.OfShift) and event.shift != state.shift:
        return state, []
    move = Move(state, now, limits)
    TABLE[type(event)][state.phase](move, event)
    return move.state, move.effects


def ignore(move: Move, event: e.Event) -> None:
    """An answer to work that has been overtaken, or news of a chat that is not there."""


# Orders


def start_now(move: Move, _: e.Start | e.Restart) -> None:
    move.set(wanted=True, resume_at=None, crashes=0)
    arrival.launch(move)


def keep_going(move: Move, _: e.Start | e.Restart) -> None:
    move.set(wanted=True, resume_at=None)
    if move.state.due is Reason.STOP:
        move.set(due=Reason.MANUAL)


def restart(move: Move, _: e.Restart) -> None:
    move.set(wanted=True, resume_at=None)
    _hand_over(move, Reason.MANUAL)


def stop_chat(move: Move, order: e.Stop) -> None:
    move.set(wanted=False, resume_at=order.until)
    if not order.now:
        if move.state.phase is not Phase.ASKING:
            _hand_over(move, Reason.STOP)
        return
    if not move.state.departure and not move.state.seed_owed:
        move.depart(Reason.STOP, notes=Notes.NONE)
    departure.close(move, Ending.FORCED)


def stop_launch(move: Move, order: e.Stop) -> None:
    move.set(wanted=False, resume_at=order.until)
    departure.sweep(move, None)


def stop_after(move: Move, order: e.Stop) -> None:
    move.set(wanted=False, resume_at=order.until)


def stop_at_once(move: Move, order: e.Stop) -> None:
    move.set(wanted=False, resume_at=order.until)
    arrival.stay_stopped(move)


def _hand_over(move: Move, reason: Reason) -> None:
    move.set(due=reason, crashes=0)
    if move.state.phase is Phase.STARTING:
        # It may be about to take its seed, and then it must be asked for notes like any other.
        move.set(deadline=min(move.state.deadline or 0, move.after(move.limits.flush_timeout)))
        move.do(Look())
    elif move.state.phase not in (Phase.QUEUED, Phase.CHECKING):
        due.queue(move)


# A new daemon


def resume(move: Move, event: e.Resumed) -> None:
    state = move.state
    if state.phase is Phase.STOPPED:
        if event.living is not None:  # the journal was lost, and the chat was not
            move.set(shift=event.living, boot=move.now.boot, wanted=True, seed_owed=False)
            move.set(began=move.now.awake, began_at=move.now.wall)
            move.enter(Phase.RUNNING, None)
        elif state.wanted:
            arrival.launch(move)
    elif state.boot != move.now.boot:
        _after_reboot(move)
    else:
        _carry_on(move)


def _after_reboot(move: Move) -> None:
    state, how = move.state, "was ended by a restart of the machine"
    if state.departure:
        move.amend_departure(stop=state.departure.stop or Ending.CRASHED, exit=state.departure.exit or how)
    elif state.phase in WITH_CHAT:
        departure.crashed(move, Reason.REBOOT, how)
    move.set(boot=move.now.boot, crashes=0)
    departure.sweep(move, None)


def _carry_on(move: Move) -> None:
    state = move.state
    grace = RESUME_GRACE
    if state.phase is Phase.ASKING and state.outbox is Message.REQUEST:
        grace = move.limits.flush_timeout  # the chat has not been asked yet
    elif state.phase is Phase.LAUNCHING:
        grace = arrival.LAUNCH_LIMIT
    elif state.phase in (Phase.CHECKING, Phase.SWEEPING):
        grace = due.CHECK_LIMIT + move.limits.stop_timeout
    for name in ("deadline", "ceiling", "ask_again", "receipt_due"):
        if (at := getattr(state, name)) is not None:
            move.set(**{name: max(at, move.after(grace))})
    if state.phase in WORK:
        move.do(WORK[state.phase])


# News of the chat


def seen(move: Move, event: e.Seen) -> None:
    # A dialog may hold a spinner or a clock, and each new state is a write to the journal.
    drawn = event.steady_for > 5 and move.state.question
    question = event.question and (drawn or event.question)
    move.set(activity=event.activity, question=question, pid=event.pid or move.state.pid)
    departure.take_reading(move, event.notes)
    if event.draft:
        move.amend_departure(draft=event.draft)
    if move.state.phase in ENDING:
        return
    health.watch(move, event)
    phase = move.state.phase
    if phase is Phase.STARTING:
        _look_for_turn(move, event)
    elif phase in (Phase.WAITING, Phase.QUEUED):
        due.look_for_quiet(move, event)
    elif phase is Phase.ASKING:
        departure.look_for_notes(move, event)
    if move.state.phase in (Phase.RUNNING, Phase.WAITING):
        health.remind(move, event)
    if move.state.phase is Phase.RUNNING and event.context_full:
        due.outgrown(move, e.Outgrown(event.shift, Reason.CONTEXT))
    if move.state.outbox and health.may_send(move, event):
        move.do(Type(move.state.outbox))


def _look_for_turn(move: Move, event: e.Seen) -> None:
    if event.notes.signature or (event.turn_begun and move.state.outbox is not Message.SEED):
        arrival.seed_delivered(move)
        if move.state.due:
            due.queue(move)
    elif move.state.due and event.activity in (Activity.BLOCKED, Activity.LOGGED_OUT):
        departure.close(move, Ending.CLEAN)  # it never got as far as a first turn


def typed(move: Move, event: e.Typed) -> None:
    if move.state.outbox is event.message:
        move.set(outbox=None)
    if event.message in (Message.REQUEST, Message.REQUEST_AGAIN):
        move.amend_departure(request_delivered=True)
    move.do(Look())


def launch_failed(move: Move, event: e.LaunchFailed) -> None:
    move.set(crashes=move.state.crashes + 1)
    if "failed" not in move.state.troubles:
        move.alert("cannot-start", f"A new chat could not start: {event.why}")
    departure.sweep(move, f"It could not start: {event.why}")


# Deadlines


def launch_timed_out(move: Move, event: e.Tick) -> None:
    launch_failed(move, e.LaunchFailed(event.shift, "starting it took too long."))


def start_timed_out(move: Move, _: e.Tick) -> None:
    if move.state.due:
        departure.close(move, Ending.FORCED)
    else:
        arrival.seed_is_late(move)


def at_deadline(rule: Rule) -> Rule:
    """A Tick serves whichever timers have run out, and the phase's own last."""

    def tick(move: Move, event: e.Tick) -> None:
        outbox = move.state.outbox
        if move.passed(move.state.receipt_due):
            arrival.receipt_is_late(move)
        if move.passed(move.state.ask_again):
            departure.ask_again(move)
        if move.passed(move.state.deadline):
            rule(move, event)
        if move.state.outbox not in (None, outbox):
            move.do(Look())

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
