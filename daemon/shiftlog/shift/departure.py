"""The end of a shift, top to bottom: check, ask, wait, close, sweep (steps 3 to 5)."""

from shiftlog import durations
from shiftlog.shift import arrival, due
from shiftlog.shift.effects import Missed, SeedDelivered
from shiftlog.shift.events import Checked, Exited, NotesReading, Seen, Swept, Tick
from shiftlog.shift.model import Activity, Ending, Handover, Message, NotesOutcome, Phase, Reason, Receipt
from shiftlog.shift.transition import Transition

KILL_LIMIT = 30.0
SWEEP_LIMIT = 60.0


def checked(step: Transition, event: Checked) -> None:
    if step.state.due is Reason.SCHEDULE and step.limits.skip_idle and event.unused:
        _call_off(step, "the chat had had no turn since it signed (skip_idle)", None)
        return
    if event.problem and step.state.wanted:
        keep_old_chat(step, event.problem)
        return
    known = (step.state.version, step.state.new_version)
    if event.version and step.state.version and event.version not in known:
        step.set(new_version=event.version)
        due.queue(step)  # where it either goes first, or waits for the one that does
        return
    reason = step.state.due or Reason.MANUAL
    if reason is Reason.SCHEDULE and event.rested:
        step.depart(reason, notes=NotesOutcome.NOT_NEEDED)
        step.set(entries=event.notes.entries)
        close(step, Ending.CLEAN)
    else:
        ask(step, reason, event.notes)


def check_timed_out(step: Transition, _: Tick) -> None:
    if step.state.wanted:
        keep_old_chat(step, f"the checks took more than {durations.spell(due.CHECK_LIMIT)}.")
    else:
        step.depart(Reason.STOP, notes=NotesOutcome.NONE)
        close(step, Ending.FORCED)


def _call_off(step: Transition, why: str, detail: str | None) -> None:
    if step.state.due is Reason.SCHEDULE and step.state.last_slot is not None:
        step.do(Missed(step.state.last_slot, why))
    step.set(due=None, new_version=None)
    step.enter(Phase.RUNNING, None, detail)


def keep_old_chat(step: Transition, problem: str) -> None:
    why = f"a new chat could not start: {problem}"
    _call_off(step, why, f"The old chat was kept, as {why}")
    if "logged-out" not in step.state.troubles:  # one alert for one cause
        step.alert("cannot-start", f"A new chat could not start, so the old one was kept: {problem}")


def ask(step: Transition, reason: Reason, notes: NotesReading) -> None:
    """Step 3. The clock runs whether or not the request can be typed."""
    step.depart(reason, asked_at=step.now.wall)
    step.set(entries=notes.entries, asked=step.now.awake)
    _request(step, step.limits.flush_timeout, None)


def _request(step: Transition, wait: float, detail: str | None) -> None:
    step.enter(Phase.ASKING, wait, detail)
    step.set(ceiling=step.after(max(step.limits.flush_ceiling, wait)))
    if step.state.outbox is not Message.REQUEST:
        step.send(Message.REQUEST)


def look_for_notes(step: Transition, seen: Seen) -> None:
    """Step 4."""
    state = step.state
    assert state.departure
    at_rest = seen.activity is Activity.IDLE or (seen.can_type and seen.activity is not Activity.BUSY)
    if at_rest and state.departure.notes is NotesOutcome.WRITTEN:
        close(step, Ending.CLEAN)
    elif seen.activity is not Activity.IDLE:
        step.set(ask_again=None)
    elif state.outbox is None and state.ask_again is None and Message.REQUEST_AGAIN not in state.sent:
        # A chat looks idle for an instant before a queued message begins its turn.
        step.set(ask_again=step.after(min(2.0, step.limits.flush_timeout / 4)))


def ask_again(step: Transition) -> None:
    step.set(ask_again=None)
    step.send(Message.REQUEST_AGAIN)
    stretch(step)


def stretch(step: Transition) -> None:
    state = step.state
    assert state.deadline is not None and state.ceiling is not None
    more = step.after(min(30.0, step.limits.flush_timeout / 2))
    step.set(deadline=max(state.deadline, min(more, state.ceiling)))


def out_of_time(step: Transition, _: Tick) -> None:
    state = step.state
    left = state.asked + step.limits.limit_wait - step.now.awake
    if state.activity is Activity.LIMITED and left > 0 and state.departure and not state.departure.notes:
        wait = min(
            step.patience(step.limits.flush_timeout, Message.REQUEST), max(left, step.limits.flush_timeout)
        )
        _request(step, wait, "it has met a usage limit, and will be asked again")
    elif not step.passed(state.ceiling) and (state.activity is Activity.BUSY or state.ask_again is not None):
        stretch(step)
    else:
        close(step, Ending.FORCED)


def close(step: Transition, ending: Ending) -> None:
    """Step 5."""
    step.amend_departure(stop=ending)
    step.set(outbox=None, receipt_due=None)
    step.enter(Phase.CLOSING, step.limits.stop_timeout)


def kill(step: Transition, _: Tick) -> None:
    if step.state.phase is Phase.KILLING:
        step.alert("stuck", "The old chat has survived SIGKILL. No new chat will start until it is gone.")
    step.enter(Phase.KILLING, KILL_LIMIT)


def exited(step: Transition, event: Exited) -> None:
    take_reading(step, event.notes)
    if step.state.phase is Phase.STARTING and event.notes.signed:
        arrival.seed_delivered(step)
    state = step.state
    if state.phase is Phase.ASKING:
        assert state.departure
        obeyed = state.departure.request_delivered or state.departure.notes is NotesOutcome.WRITTEN
        step.amend_departure(stop=Ending.CLEAN if obeyed and not event.killed else Ending.CRASHED)
    elif state.phase not in (Phase.CLOSING, Phase.KILLING):
        crashed(step, Reason.CRASH, event.how)
        step.set(entries=event.notes.entries)
    step.amend_departure(exit=event.how)
    sweep(step, f"The chat {event.how}.")


def crashed(step: Transition, reason: Reason, how: str) -> None:
    state = step.state
    healthy = reason is Reason.REBOOT or step.now.awake - state.began >= step.limits.healthy_after
    step.set(crashes=0 if reason is Reason.REBOOT else 1 if healthy else state.crashes + 1, due=None)
    if not state.seed_owed:  # otherwise the handover that began this shift is not over yet
        step.depart(reason, stop=Ending.CRASHED, notes=NotesOutcome.NONE, exit=how)
        if healthy and reason is Reason.CRASH:
            step.alert("crashed", f"The chat {how} without being asked. The next one gets the catch-up.")


def sweep(step: Transition, detail: str | None) -> None:
    step.set(pid=None, activity=Activity.UNKNOWN, question=None, outbox=None, receipt_due=None)
    step.enter(Phase.SWEEPING, step.limits.stop_timeout + SWEEP_LIMIT, detail)


def sweep_again(step: Transition, _: Tick) -> None:
    step.alert("stuck", "Processes of the last shift will not end. No new chat will start until they do.")
    sweep(step, step.state.detail)


def swept(step: Transition, event: Swept) -> None:
    take_reading(step, event.notes)
    step.clear("The last shift's processes are gone.", "stuck")
    step.clear("That chat has ended.", "blocked")
    if step.state.seed_owed and event.notes.signed:  # it signed, unseen, so the next chat owes a receipt
        step.do(SeedDelivered())
        if step.state.wanted:
            step.depart(Reason.CRASH, stop=Ending.CRASHED)
        else:
            step.depart(Reason.STOP, stop=Ending.FORCED)
    if departure := step.state.departure:
        step.amend_departure(
            notes=departure.notes or NotesOutcome.NONE,
            stopped_at=step.now.wall,
            last_note_at=event.notes.last_note_at,
            ended=event.ended,
        )
        if step.state.arrival and step.state.arrival.receipt is Receipt.PENDING:
            step.amend_arrival(receipt=Receipt.MISSING)
        assert step.state.departure
        _report(step, step.state.departure)
        step.set(arrival=step.state.departure, departure=None)
    arrival.next_shift(step, event.screen)


def take_reading(step: Transition, notes: NotesReading) -> None:
    departure = step.state.departure
    if departure and departure.asked_at is not None and notes.entries > step.state.entries:
        step.amend_departure(notes=NotesOutcome.WRITTEN)
    if notes.signed:
        arrival.record_receipt(step, notes.signed)


def _report(step: Transition, handover: Handover) -> None:
    if handover.asked_at is None:
        return
    if handover.stop is not Ending.FORCED and handover.notes is NotesOutcome.WRITTEN:
        step.clear("The latest handover was clean, with notes.", "forced", "no-notes")
        return
    step.forget("forced", "no-notes")  # each bad handover is an incident of its own
    if handover.notes is NotesOutcome.WRITTEN:
        step.alert("forced", "The chat wrote notes but did not come to rest, and was forced to close.")
        return
    why = "" if handover.request_delivered else " The request could not be typed."
    if handover.stop is Ending.FORCED:
        step.alert("forced", f"The chat wrote no notes and was forced to close.{why}")
    else:
        step.alert("no-notes", f"The chat {handover.exit} and left no notes.{why}")
