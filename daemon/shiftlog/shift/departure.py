"""The end of a shift, top to bottom: check, ask, wait, close, sweep (steps 3 to 5)."""

from shiftlog import durations
from shiftlog.shift import arrival, due
from shiftlog.shift.effects import Missed, SeedDelivered
from shiftlog.shift.events import Checked, Exited, Reading, Seen, Swept, Tick
from shiftlog.shift.model import Activity, Ending, Handover, Message, Notes, Phase, Reason, Receipt
from shiftlog.shift.move import Move

KILL_LIMIT = 30.0
SWEEP_LIMIT = 60.0


def checked(move: Move, event: Checked) -> None:
    if move.state.due is Reason.SCHEDULE and move.limits.skip_idle and event.unused:
        _call_off(move, "the chat had had no turn since it signed (skip_idle)", None)
        return
    if event.problem and move.state.wanted:
        keep_old_chat(move, event.problem)
        return
    known = (move.state.version, move.state.new_version)
    if event.version and move.state.version and event.version not in known:
        move.set(new_version=event.version)
        due.queue(move)  # where it either goes first, or waits for the one that does
        return
    reason = move.state.due or Reason.MANUAL
    if reason is Reason.SCHEDULE and event.rested:
        move.depart(reason, notes=Notes.NOT_NEEDED)
        move.set(entries=event.notes.entries)
        close(move, Ending.CLEAN)
    else:
        ask(move, reason, event.notes)


def check_timed_out(move: Move, _: Tick) -> None:
    if move.state.wanted:
        keep_old_chat(move, f"the checks took more than {durations.spell(due.CHECK_LIMIT)}.")
    else:
        move.depart(Reason.STOP, notes=Notes.NONE)
        close(move, Ending.FORCED)


def _call_off(move: Move, why: str, detail: str | None) -> None:
    if move.state.due is Reason.SCHEDULE and move.state.last_slot is not None:
        move.do(Missed(move.state.last_slot, why))
    move.set(due=None, new_version=None)
    move.enter(Phase.RUNNING, None, detail)


def keep_old_chat(move: Move, problem: str) -> None:
    why = f"a new chat could not start: {problem}"
    _call_off(move, why, f"The old chat was kept, as {why}")
    if "logged-out" not in move.state.troubles:  # one alert for one cause
        move.alert("cannot-start", f"A new chat could not start, so the old one was kept: {problem}")


def ask(move: Move, reason: Reason, notes: Reading) -> None:
    """Step 3. The clock runs whether or not the request can be typed."""
    move.depart(reason, asked_at=move.now.wall)
    move.set(entries=notes.entries, asked=move.now.awake)
    _request(move, move.limits.flush_timeout, None)


def _request(move: Move, wait: float, detail: str | None) -> None:
    move.enter(Phase.ASKING, wait, detail)
    move.set(ceiling=move.after(max(move.limits.flush_ceiling, wait)))
    if move.state.outbox is not Message.REQUEST:
        move.send(Message.REQUEST)


def look_for_notes(move: Move, seen: Seen) -> None:
    """Step 4."""
    state = move.state
    assert state.departure
    at_rest = seen.activity is Activity.IDLE or (seen.can_type and seen.activity is not Activity.BUSY)
    if at_rest and state.departure.notes is Notes.WRITTEN:
        close(move, Ending.CLEAN)
    elif seen.activity is not Activity.IDLE:
        move.set(ask_again=None)
    elif state.outbox is None and state.ask_again is None and Message.REQUEST_AGAIN not in state.sent:
        # A chat looks idle for an instant before a queued message begins its turn.
        move.set(ask_again=move.after(min(2.0, move.limits.flush_timeout / 4)))


def ask_again(move: Move) -> None:
    move.set(ask_again=None)
    move.send(Message.REQUEST_AGAIN)
    stretch(move)


def stretch(move: Move) -> None:
    state = move.state
    assert state.deadline is not None and state.ceiling is not None
    more = move.after(min(30.0, move.limits.flush_timeout / 2))
    move.set(deadline=max(state.deadline, min(more, state.ceiling)))


def out_of_time(move: Move, _: Tick) -> None:
    state = move.state
    left = state.asked + move.limits.limit_wait - move.now.awake
    if state.activity is Activity.LIMITED and left > 0 and state.departure and not state.departure.notes:
        wait = min(
            move.patience(move.limits.flush_timeout, Message.REQUEST), max(left, move.limits.flush_timeout)
        )
        _request(move, wait, "it has met a usage limit, and will be asked again")
    elif not move.passed(state.ceiling) and (state.activity is Activity.BUSY or state.ask_again is not None):
        stretch(move)
    else:
        close(move, Ending.FORCED)


def close(move: Move, ending: Ending) -> None:
    """Step 5."""
    move.amend_departure(stop=ending)
    move.set(outbox=None, receipt_due=None)
    move.enter(Phase.CLOSING, move.limits.stop_timeout)


def kill(move: Move, _: Tick) -> None:
    if move.state.phase is Phase.KILLING:
        move.alert("stuck", "The old chat has survived SIGKILL. No new chat will start until it is gone.")
    move.enter(Phase.KILLING, KILL_LIMIT)


def exited(move: Move, event: Exited) -> None:
    take_reading(move, event.notes)
    if move.state.phase is Phase.STARTING and event.notes.signature:
        arrival.seed_delivered(move)
    state = move.state
    if state.phase is Phase.ASKING:
        assert state.departure
        obeyed = state.departure.request_delivered or state.departure.notes is Notes.WRITTEN
        move.amend_departure(stop=Ending.CLEAN if obeyed and not event.killed else Ending.CRASHED)
    elif state.phase not in (Phase.CLOSING, Phase.KILLING):
        crashed(move, Reason.CRASH, event.how)
        move.set(entries=event.notes.entries)
    move.amend_departure(exit=event.how)
    sweep(move, f"The chat {event.how}.")


def crashed(move: Move, reason: Reason, how: str) -> None:
    state = move.state
    healthy = reason is Reason.REBOOT or move.now.awake - state.began >= move.limits.healthy_after
    move.set(crashes=0 if reason is Reason.REBOOT else 1 if healthy else state.crashes + 1, due=None)
    if not state.seed_owed:  # otherwise the handover that began this shift is not over yet
        move.depart(reason, stop=Ending.CRASHED, notes=Notes.NONE, exit=how)
        if healthy and reason is Reason.CRASH:
            move.alert("crashed", f"The chat {how} without being asked. The next one gets the catch-up.")


def sweep(move: Move, detail: str | None) -> None:
    move.set(pid=None, activity=Activity.UNKNOWN, question=None, outbox=None, receipt_due=None)
    move.enter(Phase.SWEEPING, move.limits.stop_timeout + SWEEP_LIMIT, detail)


def sweep_again(move: Move, _: Tick) -> None:
    move.alert("stuck", "Processes of the last shift will not end. No new chat will start until they do.")
    sweep(move, move.state.detail)


def swept(move: Move, event: Swept) -> None:
    take_reading(move, event.notes)
    move.clear("The last shift's processes are gone.", "stuck")
    move.clear("That chat has ended.", "blocked")
    if move.state.seed_owed and event.notes.signature:  # it signed, unseen, so the next chat owes a receipt
        move.do(SeedDelivered())
        if move.state.wanted:
            move.depart(Reason.CRASH, stop=Ending.CRASHED)
        else:
            move.depart(Reason.STOP, stop=Ending.FORCED)
    if departure := move.state.departure:
        move.amend_departure(
            notes=departure.notes or Notes.NONE,
            stopped_at=move.now.wall,
            last_note_at=event.notes.last_note_at,
            ended=event.ended,
        )
        if move.state.arrival and move.state.arrival.receipt is Receipt.PENDING:
            move.amend_arrival(receipt=Receipt.MISSING)
        assert move.state.departure
        _report(move, move.state.departure)
        move.set(arrival=move.state.departure, departure=None)
    arrival.next_shift(move, event.screen)


def take_reading(move: Move, notes: Reading) -> None:
    departure = move.state.departure
    if departure and departure.asked_at is not None and notes.entries > move.state.entries:
        move.amend_departure(notes=Notes.WRITTEN)
    if notes.signature:
        arrival.signed(move, notes.signature)


def _report(move: Move, handover: Handover) -> None:
    if handover.asked_at is None:
        return
    if handover.stop is not Ending.FORCED and handover.notes is Notes.WRITTEN:
        move.clear("The latest handover was clean, with notes.", "forced", "no-notes")
        return
    move.forget("forced", "no-notes")  # each bad handover is an incident of its own
    if handover.notes is Notes.WRITTEN:
        move.alert("forced", "The chat wrote notes but did not come to rest, and was forced to close.")
        return
    why = "" if handover.request_delivered else " The request could not be typed."
    if handover.stop is Ending.FORCED:
        move.alert("forced", f"The chat wrote no notes and was forced to close.{why}")
    else:
        move.alert("no-notes", f"The chat {handover.exit} and left no notes.{why}")
