"""The end of a shift, top to bottom: check, ask, wait, close, sweep (steps 3 to 5)."""

from collections.abc import Mapping

from shiftlog.incidents.kinds import IncidentKind
from shiftlog.messages.message import MessageKind
from shiftlog.messages.verdict import Verdict
from shiftlog.shift import arrival, due, inbox
from shiftlog.shift.effects import Missed, OpenIncident, SeedRead, ShiftEnded
from shiftlog.shift.events import Checked, Exited, NotesReading, Seen, Swept, Tick, Vanished
from shiftlog.shift.model import ENDING, Ending, Handover, NotesOutcome, Phase, Reason, Receipt, Recovery
from shiftlog.shift.state import NotesRequest
from shiftlog.shift.transition import Transition
from shiftlog.terminal.activity import REFUSED, Activity
from shiftlog.times import durations

KILL_LIMIT = 3.0  # after this the sweep takes over, and it needs no holder
SWEEP_LIMIT = 60.0
FIRST_CALM = 6  # times `healthy_after`
LONGEST_CALM = 86400.0
REFUSAL_TIME = 3.0  # an error that is still there this long after a message is the answer to that message
_OF_A_BAD_ENDING = (IncidentKind.FORCED, IncidentKind.NO_NOTES, IncidentKind.ENDED_BADLY)
OWN_MESSAGES = [kind for kind in MessageKind if kind.is_own]


def checked(step: Transition, event: Checked) -> None:
    state = step.state
    if state.due.reason is Reason.SCHEDULE and step.limits.skip_idle and event.unused:
        _call_off(step, "the chat had had no turn since it signed (skip_idle)", None)
        return
    if event.problem and state.orders.wanted:
        _keep_old_chat(step, event.problem)
        return
    known = (state.chat.version, state.due.new_version)
    if event.version and state.chat.version and event.version not in known:
        state.due.new_version = event.version
        due.queue(step)  # where it either goes first, or waits for the one that does
        return
    state.request = NotesRequest(event.notes.entries if event.notes else None, step.now.awake)
    handover = step.depart(state.due.reason or Reason.MANUAL)
    if handover.reason is Reason.SCHEDULE and event.rested:
        handover.notes = NotesOutcome.NOT_NEEDED
        close(step, Ending.CLEAN)
    else:  # step 3. The clock runs whether or not the request can be typed.
        handover.asked_at = step.now.wall
        step.withdraw(*OWN_MESSAGES)
        _request(step, step.limits.flush_timeout, None)


def check_timed_out(step: Transition, event: Tick) -> None:
    checked(step, Checked(event.shift, f"the checks took more than {durations.spell(due.CHECK_LIMIT)}."))


def _call_off(step: Transition, why: str, detail: str | None) -> None:
    pending = step.state.due
    if pending.reason is Reason.SCHEDULE and pending.last_slot_at is not None:
        step.do(Missed(pending.last_slot_at, why))
    pending.reason = pending.new_version = None
    step.enter(Phase.RUNNING, None, detail)


def _keep_old_chat(step: Transition, problem: str) -> None:
    why = f"a new chat could not start: {problem}"
    _call_off(step, why, f"The old chat was kept, as {why}")
    text = f"A new chat could not start, so the old one was kept: {problem}"
    if IncidentKind.LOGGED_OUT in step.state.incidents:  # one alert for one cause
        step.open_quietly(IncidentKind.CANNOT_START, text)
    else:
        step.alert(IncidentKind.CANNOT_START, text)
    arrival.keep_checking(step)


def _request(step: Transition, wait: float, detail: str | None) -> None:
    step.enter(Phase.ASKING, wait, detail)
    step.state.timers.ceiling = step.after(max(step.limits.flush_ceiling, wait))
    step.send(MessageKind.REQUEST)


def look_for_notes(step: Transition, seen: Seen) -> None:
    """Close the chat once it has written its notes and is at rest, or else plan to ask again (step 4)."""
    state = step.state
    assert state.departure
    unasked = state.has_waiting(MessageKind.REQUEST, MessageKind.REQUEST_AGAIN)
    at_prompt = seen.activity is Activity.IDLE or (seen.can_type and seen.activity is not Activity.BUSY)
    replaced_for_it = state.departure.reason in (Reason.FAILING, Reason.SETTINGS)
    refuses = seen.activity in REFUSED and step.steady_for >= REFUSAL_TIME and not (unasked and seen.can_type)
    if at_prompt and state.departure.notes is NotesOutcome.WRITTEN:
        close(step, Ending.CLEAN)
    elif replaced_for_it and refuses:  # it can write nothing, so there is nothing to wait for
        close(step, Ending.FORCED)
    elif seen.activity is not Activity.IDLE:
        state.timers.ask_again = None
    elif not unasked and state.timers.ask_again is None and MessageKind.REQUEST_AGAIN not in state.chat.sent:
        # A chat looks idle for an instant before a queued message begins its turn.
        state.timers.ask_again = step.after(min(2.0, step.limits.flush_timeout / 4))


def ask_again(step: Transition) -> None:
    step.state.timers.ask_again = None
    step.send(MessageKind.REQUEST_AGAIN)
    _stretch(step)


def _stretch(step: Transition) -> None:
    """Give the chat a little longer, up to the ceiling."""
    timers = step.state.timers
    assert timers.deadline is not None and timers.ceiling is not None
    more = step.after(min(30.0, step.limits.flush_timeout / 2))
    timers.deadline = max(timers.deadline, min(more, timers.ceiling))


def out_of_time(step: Transition, _: Tick) -> None:
    state, limits = step.state, step.limits
    assert state.departure
    left = state.request.since + limits.limit_wait - step.now.awake
    still_working = state.chat.activity is Activity.BUSY or state.timers.ask_again is not None
    if state.chat.must_wait_it_out and left > 0 and not state.departure.notes:
        wait = min(step.patience(limits.flush_timeout, MessageKind.REQUEST), max(left, limits.flush_timeout))
        why = (
            "it has met a usage limit" if state.chat.activity is Activity.LIMITED else "its turns are refused"
        )
        _request(step, wait, f"{why}, and will be asked again")
    elif still_working and not step.passed(state.timers.ceiling):
        _stretch(step)
    else:
        close(step, Ending.FORCED)


def close(step: Transition, ending: Ending) -> None:
    """Begin to close the chat (step 5)."""
    if step.state.departure:
        step.state.departure.stop = ending
    _go_off_duty(step)
    step.enter(Phase.CLOSING, step.limits.stop_timeout)


def kill(step: Transition, _: Tick | None = None) -> None:
    step.enter(Phase.KILLING, KILL_LIMIT)


def kill_unconfirmed(step: Transition, _: Tick) -> None:
    sweep(step, None)


def vanished(step: Transition, _: Vanished) -> None:
    step.state.has_lost_its_chat = True


def exited(step: Transition, event: Exited) -> None:
    state = step.state
    if state.phase is Phase.ASKING:
        assert state.departure
        state.departure.stop = Ending.CRASHED if event.killed else Ending.CLEAN  # `swept` has the last word
        state.has_lost_its_chat |= event.killed
    elif state.phase not in ENDING:
        state.has_lost_its_chat = True
        crashed(step, Reason.REBOOT if event.by_logout else Reason.CRASH, event.how)
    state.chat.exit = event.how
    if state.departure:
        state.departure.exit = event.how
    sweep(step, f"The chat {event.how}.", event.verdicts)


def crashed(step: Transition, reason: Reason, how: str) -> None:
    state = step.state
    healthy = step.passed(state.chat.began + step.limits.healthy_after)
    state.crashes.count = 0 if reason is Reason.REBOOT else 1 if healthy else state.crashes.count + 1
    state.due.reason = None
    if state.chat.seed_owed:
        return  # the handover that began this shift is not over yet
    handover = step.depart(reason)
    handover.stop, handover.notes, handover.exit = Ending.CRASHED, NotesOutcome.NONE, how
    if healthy and reason is Reason.CRASH:
        _count_death(step, how)


def _count_death(step: Transition, how: str) -> None:
    """Open or update the one incident for chats that die. It lasts until one has well outlived the last."""
    state, crashes = step.state, step.state.crashes
    crashes.deaths += 1
    longest = FIRST_CALM * step.limits.healthy_after if crashes.deaths == 1 else LONGEST_CALM
    crashes.calm_after = min(3 * (step.now.awake - state.chat.began), longest)
    times = f" That makes {crashes.deaths} times in a row." if crashes.deaths > 1 else ""
    state.incidents[IncidentKind.CRASHED] = True
    text = f"The chat {how} without being asked.{times} The next one gets the catch-up."
    step.do(OpenIncident(IncidentKind.CRASHED, text, topic="deaths"))


def sweep(step: Transition, detail: str | None, verdicts: Mapping[int, Verdict] | None = None) -> None:
    inbox.settle(step, verdicts or {})
    _go_off_duty(step)
    chat = step.state.chat
    chat.pid = chat.birth = chat.question = None
    chat.was_refused |= chat.must_wait_it_out or chat.activity is Activity.LOGGED_OUT
    chat.activity, chat.outage = Activity.UNKNOWN, False
    step.enter(Phase.SWEEPING, step.limits.stop_timeout + SWEEP_LIMIT, detail)


def _go_off_duty(step: Transition) -> None:
    state = step.state
    step.withdraw(*OWN_MESSAGES)
    state.timers.receipt = None
    if state.off_duty_since is None:
        state.off_duty_since = step.now.awake


def sweep_again(step: Transition, _: Tick) -> None:
    step.alert(
        IncidentKind.STUCK, "Processes of the last shift will not end. No new chat will start until they do."
    )
    sweep(step, step.state.detail)


def swept(step: Transition, event: Swept) -> None:
    state = step.state
    take_reading(step, event.notes)
    step.do(ShiftEnded())
    step.clear("The last shift's processes are gone.", IncidentKind.STUCK)
    step.clear(
        "That chat has ended.", IncidentKind.BLOCKED, IncidentKind.UNRESPONSIVE, IncidentKind.INBOX_STUCK
    )
    if state.chat.seed_owed and event.notes and event.notes.signed:
        _end_unseen_shift(step)
    if handover := state.departure:
        never_asked = handover.asked_at is not None and not (handover.request_delivered or handover.notes)
        if handover.stop is Ending.CLEAN and never_asked:
            handover.stop = Ending.CRASHED
        handover.notes = handover.notes or NotesOutcome.NONE
        handover.ended, handover.draft = event.ended, event.drafts or handover.draft
        _report(step, handover)
        end_handover(step, event.notes, is_recoverable=event.is_recoverable)
    state.crashes.last_screen = event.screen
    if event.likely_cause and state.detail:
        state.detail = f"{state.detail} {event.likely_cause}"
    arrival.next_shift(step)


def end_handover(step: Transition, notes: NotesReading | None, *, is_recoverable: bool) -> None:
    """Record that the old chat is gone. Its handover becomes the one that starts the next chat."""
    state, handover = step.state, step.state.departure
    assert handover
    handover.stopped_at, handover.last_note_at = step.now.wall, notes.last_note_at if notes else None
    if handover.reason is not Reason.CRASH:
        state.crashes.deaths, state.crashes.calm_after = 0, 0.0
    if is_recoverable and step.limits.recover_notes:
        is_futile = (
            state.crashes.count >= min(2, step.limits.max_crashes)
            or state.chat.was_refused
            or state.chat.must_wait_it_out
        )
        handover.recovery = Recovery.SKIPPED if is_futile else Recovery.DUE
    if state.arrival and state.arrival.receipt is Receipt.PENDING:
        state.arrival.receipt = Receipt.MISSING
    state.arrival, state.departure, state.chat.entries_at_seed = handover, None, None


def _end_unseen_shift(step: Transition) -> None:
    """End a shift whose chat signed before any look saw it start.

    It had its seed, so the next owes a receipt.
    """
    state = step.state
    handover = step.depart(Reason.CRASH if state.orders.wanted else Reason.STOP)
    handover.stop = Ending.CRASHED if state.orders.wanted else Ending.FORCED
    handover.exit = state.chat.exit


def take_reading(step: Transition, notes: NotesReading | None) -> None:
    """Count a new entry after the request, and a receipt."""
    state = step.state
    if notes is None:
        return
    if state.departure and state.departure.asked_at is not None:
        if state.request.entries is None:
            state.request.entries = notes.entries
        elif notes.entries > state.request.entries:
            state.departure.notes = NotesOutcome.WRITTEN
    if state.chat.entries_at_seed is not None and notes.entries > state.chat.entries_at_seed:
        state.chat.entries_at_seed = None
        step.do(SeedRead())
    if notes.signed:
        arrival.record_receipt(step, notes.signed)


def _report(step: Transition, handover: Handover) -> None:
    """Open or close incidents by how a handover ended.

    Each bad ending has its own, until the next handover.
    """
    if handover.stop is Ending.CLEAN and handover.notes is not NotesOutcome.NONE:
        how = "with notes" if handover.notes is NotesOutcome.WRITTEN else "with nothing new to write"
        step.clear(f"The latest handover was clean, {how}.", *_OF_A_BAD_ENDING)
        return
    step.clear(None, *_OF_A_BAD_ENDING)
    untyped = "" if handover.request_delivered else " It could not be asked for them."
    if handover.asked_at is None:  # a crash, or `stop --now`
        if handover.stop is Ending.CRASHED and IncidentKind.CRASHED not in step.state.incidents:
            arrival.note_crash(step, handover)
    elif handover.notes is NotesOutcome.WRITTEN and handover.stop is Ending.FORCED:
        step.alert(
            IncidentKind.FORCED, "The chat wrote notes but did not come to rest, and was forced to close."
        )
    elif handover.notes is NotesOutcome.WRITTEN:
        arrival.note_crash(step, handover)
    elif handover.stop is Ending.FORCED:
        step.alert(IncidentKind.FORCED, f"The chat wrote no notes and was forced to close.{untyped}")
    else:
        step.alert(IncidentKind.NO_NOTES, f"The chat {handover.exit} and left no notes.{untyped}")
