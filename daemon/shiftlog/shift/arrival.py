"""The start of a shift, top to bottom: prepare, launch, seed, receipt (steps 6 to 8), and crash loops."""

from shiftlog.incidents.incident import with_screen
from shiftlog.incidents.kinds import IncidentKind
from shiftlog.messages.message import MessageKind
from shiftlog.shift.effects import SeedRead
from shiftlog.shift.events import Launched, NotesInUse, Prepared, Rechecked, Recovered, SignedReceipt, Tick
from shiftlog.shift.model import PAUSED, Ending, Handover, NotesOutcome, Phase, Reason, Receipt, Recovery
from shiftlog.shift.state import ChatState
from shiftlog.shift.transition import Transition
from shiftlog.terminal.activity import Activity
from shiftlog.times import durations

PREPARE_LIMIT = 600.0
LAUNCH_LIMIT = 150.0
ADOPTION_PATIENCE = 300.0  # then the owner is told, and the wait goes on
SEED_LIMIT = 60.0
RECOVERY_MARGIN = 0.5  # so that the work can say why it failed
RECHECK_PAUSES = (2.0, 60.0)  # the first, and the longest
REFUSALS = (IncidentKind.LOGGED_OUT, IncidentKind.OUT_OF_CREDIT, IncidentKind.FAILING)


def next_shift(step: Transition) -> None:
    """Stop, pause or begin the next shift, now that the last one is swept away."""
    state, limits, crashes = step.state, step.limits, step.state.crashes
    state.chat.seed_owed, state.due.reason = True, None
    last_screen = crashes.last_screen
    crashes.last_screen = last_screen if crashes.count > 1 or limits.max_crashes == 1 else None
    step.clear(None, IncidentKind.CRASHING)
    was_asked = state.arrival is not None and state.arrival.asked_at is not None
    if not state.orders.wanted and _recovery_is_due(step) and was_asked:
        _recover(step)
    elif not state.orders.wanted:  # after `stop --now`, its notes are recovered at its next start
        stay_stopped(step)
    elif crashes.count >= limits.max_crashes:
        step.enter(Phase.FAILED, limits.retry_failed, state.detail)
        what = (
            f"Gave up after {crashes.count} tries in a row. {state.detail} "
            f"It will be tried again every {durations.spell(limits.retry_failed)}."
        )
        step.alert(IncidentKind.FAILED, with_screen(what, last_screen))
    elif crashes.count > 1:
        pause = limits.backoff * 2 ** min(crashes.count - 2, 30)
        step.enter(Phase.BACKOFF, min(pause, limits.backoff_limit), state.detail)
        step.open_quietly(
            IncidentKind.CRASHING, f"{crashes.count} tries in a row have failed. {state.detail}"
        )
    else:
        begin_shift(step)


def _recovery_is_due(step: Transition) -> bool:
    return step.state.arrival is not None and step.state.arrival.recovery is Recovery.DUE


def _recover(step: Transition) -> None:
    step.state.boot = step.now.boot
    if step.state.off_duty_since is None:
        step.state.off_duty_since = step.now.awake
    step.enter(Phase.RECOVERING, step.limits.recover_timeout + RECOVERY_MARGIN, step.state.detail)


def recovered(step: Transition, event: Recovered | Tick) -> None:
    record_recovery(step, was_recovered=isinstance(event, Recovered) and event.has_notes)
    if step.state.orders.wanted:
        begin_shift(step)
    else:
        stay_stopped(step)


def record_recovery(step: Transition, *, was_recovered: bool) -> None:
    if step.state.arrival and _recovery_is_due(step):
        step.state.arrival.recovery = Recovery.RECOVERED if was_recovered else Recovery.FAILED


def stay_stopped(step: Transition) -> None:
    state = step.state
    state.crashes.count, state.timers.recheck = 0, None
    state.off_duty_since, state.has_lost_its_chat = None, False
    step.enter(Phase.STOPPED, None)
    step.clear(None, IncidentKind.MISSING_RECEIPT, IncidentKind.BAD_WRAPPER)
    step.clear("The agent was stopped.", IncidentKind.CANNOT_START, IncidentKind.NO_SEED, *REFUSALS)
    end_crash_incidents(step, "The agent was stopped.")
    if state.orders.removed:
        step.clear(None, *state.incidents)


def end_crash_incidents(step: Transition, all_clear: str, *, is_calm: bool = True) -> None:
    """Close the incidents of a crash loop, and with `is_calm` that of the chats which have died.

    One that says the last chat left no notes stays until a handover.
    """
    arrival = step.state.arrival
    step.clear(all_clear, IncidentKind.FAILED, IncidentKind.CRASHING)
    if is_calm and IncidentKind.CRASHED in step.state.incidents:
        if arrival and arrival.stop is Ending.CRASHED:
            note_crash(step, arrival)
        step.clear(all_clear, IncidentKind.CRASHED)


def note_crash(step: Transition, handover: Handover) -> None:
    notes = "after writing notes" if handover.notes is NotesOutcome.WRITTEN else "and left no notes"
    step.open_quietly(IncidentKind.ENDED_BADLY, f"The last chat {handover.exit or 'crashed'}, {notes}.")


def begin_shift(step: Transition, _: Tick | None = None) -> None:
    """Begin to prepare a new shift (step 6), unless the last chat must be adopted or recovered first."""
    state = step.state
    if state.is_to_adopt:
        state.boot, state.off_duty_since = step.now.boot, step.now.awake
        step.enter(Phase.ADOPTING, ADOPTION_PATIENCE)
        return
    if _recovery_is_due(step):
        _recover(step)
        return
    state.arrival = state.arrival or step.open_handover(0, Reason.FIRST)
    state.shift, state.boot = state.shift + 1, step.now.boot
    state.chat = ChatState(step.now.wall, step.now.awake, version=state.chat.version, seed_owed=True)
    state.due.since = state.due.held_until = state.timers.recheck = None
    if state.off_duty_since is None:
        state.off_duty_since = step.now.awake
    step.enter(Phase.PREPARING, PREPARE_LIMIT)


def wait_for_notes_file(step: Transition, event: NotesInUse) -> None:
    """Wait on for a notes file that another agent's chat has. That is no failure, so the deadline moves."""
    state = step.state
    state.detail = f"it is waiting for {event.by}'s chat, which has its notes file, to close"
    if step.passed((state.timers.deadline or 0.0) - PREPARE_LIMIT / 2):
        state.timers.deadline = step.after(PREPARE_LIMIT)
        step.alert(IncidentKind.CANNOT_START, f"A new chat could not start: {state.detail}.")


def prepared(step: Transition, event: Prepared) -> None:
    """Launch the chat, now that its seed is ready (step 7)."""
    report_missing(step, event.missing)
    step.enter(Phase.LAUNCHING, LAUNCH_LIMIT)


def report_missing(step: Transition, missing: tuple[str, ...]) -> None:
    step.clear(None if missing else "The latest catch-up was whole.", IncidentKind.CATCH_UP_INCOMPLETE)
    text = f"The new chat's catch-up is incomplete. {' '.join(missing)}"
    if missing and step.state.crashes.count > 1:  # the same would be said at each try
        step.open_quietly(IncidentKind.CATCH_UP_INCOMPLETE, text)
    elif missing:
        step.alert(IncidentKind.CATCH_UP_INCOMPLETE, text)


def launched(step: Transition, event: Launched) -> None:
    state, chat = step.state, step.state.chat
    chat.pid, chat.birth, chat.version = event.pid, event.birth, event.version
    chat.began = chat.activity_since = step.now.awake
    state.due.new_version = None
    state.off_duty_since, state.has_lost_its_chat = None, False
    step.clear("A new chat has started.", IncidentKind.CANNOT_START)
    await_seed(
        step, owes_receipt=event.owes_receipt, seed_is_typed=event.seed_is_typed, entries=event.entries
    )


def await_seed(step: Transition, *, owes_receipt: bool, seed_is_typed: bool, entries: int) -> None:
    """Wait for the chat to take its seed. `entries` is how many had been seen when the seed was composed."""
    state = step.state
    assert state.arrival
    state.arrival.started_at = step.now.wall
    state.arrival.receipt = Receipt.PENDING if owes_receipt else Receipt.NOT_NEEDED
    if not owes_receipt:  # so its first entry is the proof that it has read the seed
        state.chat.entries_at_seed = entries
        step.clear(None, IncidentKind.MISSING_RECEIPT)
    step.enter(Phase.STARTING, _seed_wait(step))
    if seed_is_typed:
        step.send(MessageKind.SEED)


def keep_checking(step: Transition) -> None:
    """Check again later, and less often each time, so that a fault that is mended is soon dropped."""
    timers, (first, longest) = step.state.timers, RECHECK_PAUSES
    timers.recheck_pause = first if timers.recheck is None else min(2 * timers.recheck_pause, longest)
    timers.recheck = step.after(timers.recheck_pause)


def rechecked(step: Transition, event: Rechecked) -> None:
    state = step.state
    if event.problem or state.timers.recheck is None:
        return
    state.timers.recheck = None
    if state.phase in PAUSED:
        state.crashes.count = 0
        begin_shift(step)
    else:
        state.detail = None if state.phase is Phase.RUNNING else state.detail
        step.clear("A new chat could start now.", IncidentKind.CANNOT_START)


def seed_delivered(step: Transition) -> None:
    state = step.state
    state.chat.seed_owed = False
    step.withdraw(MessageKind.SEED, MessageKind.SEED_AGAIN)
    step.clear("The new chat has its first message.", IncidentKind.NO_SEED)
    if state.arrival and state.arrival.receipt is Receipt.PENDING:
        state.timers.receipt = step.after(step.limits.receipt_timeout)
    step.enter(Phase.RUNNING, None)


def seed_is_late(step: Transition) -> None:
    state = step.state
    state.timers.deadline = step.after(_seed_wait(step))
    if state.chat.activity in (Activity.BLOCKED, Activity.LOGGED_OUT):
        return  # the seed waits behind the dialog, and that has its own incident
    untyped = state.has_waiting(MessageKind.SEED, MessageKind.SEED_AGAIN)
    if MessageKind.SEED_AGAIN not in state.chat.sent:
        if untyped:
            state.chat.sent.append(MessageKind.SEED_AGAIN)
        else:
            step.send(MessageKind.SEED_AGAIN)
        return
    if state.arrival and state.arrival.receipt is Receipt.PENDING:
        state.arrival.receipt = Receipt.MISSING
    why = "it never showed its prompt (check `ready`)" if untyped else "it was sent twice"
    step.alert(IncidentKind.NO_SEED, f"The new chat has not taken its first message: {why}.")


def record_receipt(step: Transition, signed: SignedReceipt) -> None:
    """Record that the chat has signed for the notes (step 8). A late receipt counts, as does a better one."""
    arrival = step.state.arrival
    receipt = Receipt.VERIFIED if signed.verified else Receipt.UNVERIFIED
    if not arrival or arrival.receipt in (receipt, Receipt.VERIFIED, Receipt.NOT_NEEDED):
        return
    arrival.receipt, arrival.receipt_at, arrival.found = receipt, signed.at, signed.found
    step.state.timers.receipt = None
    step.withdraw(MessageKind.SIGN)
    step.do(SeedRead())
    step.clear("The notes have been signed for.", IncidentKind.MISSING_RECEIPT)


def receipt_is_late(step: Transition) -> None:
    state, chat = step.state, step.state.chat
    assert state.arrival
    refused = any(state.incidents.get(kind) for kind in REFUSALS)
    must_wait = chat.must_wait_it_out and not step.passed(chat.began + step.limits.limit_wait)
    if must_wait or not (refused or MessageKind.SIGN in chat.sent):
        state.timers.receipt = step.after(step.patience(step.limits.receipt_timeout, MessageKind.SIGN))
        if state.departure:  # it is being asked for notes, which matter more
            chat.sent.append(MessageKind.SIGN)
        else:
            step.send(MessageKind.SIGN)
        return
    state.timers.receipt, state.arrival.receipt = None, Receipt.MISSING
    step.clear(None, IncidentKind.MISSING_RECEIPT)
    text = "The new chat has not signed for its notes, so it may not have read them."
    if refused:  # one alert for one cause
        step.open_quietly(IncidentKind.MISSING_RECEIPT, text)
    else:
        step.alert(IncidentKind.MISSING_RECEIPT, text)


def _seed_wait(step: Transition) -> float:
    return min(SEED_LIMIT, step.limits.receipt_timeout)
