"""Looking after a chat between handovers: dialogs, silence, refused turns, and reminders to write."""

from shiftlog.incidents.incident import with_screen
from shiftlog.incidents.kinds import IncidentKind, Severity
from shiftlog.messages.message import WAIT_FOR_REST, MessageKind
from shiftlog.shift import arrival
from shiftlog.shift.departure import REFUSAL_TIME
from shiftlog.shift.events import Seen
from shiftlog.shift.model import Phase, Reason, Receipt
from shiftlog.shift.state import Retries
from shiftlog.shift.transition import Transition
from shiftlog.terminal.activity import REFUSED, Activity
from shiftlog.text.formatting import count, one_line
from shiftlog.times import durations

# A chat looks idle for an instant before each turn, and signals a question before it has drawn it.
STEADY = 0.9
WORKING_TIME = 60.0  # a turn that has run for this long was not refused
FAILING_PATIENCE = 600.0  # turns that have failed for this long need a person, whatever has been tried
CURE_LASTS = 3600.0  # a chat that fails sooner than this after a cure was not cured
DIALOG_LINES = 8  # at the foot of the screen, for a dialog that nothing else tells of
_WAITING = "The chat is waiting for a person."
RETRY_PAUSES = (2.0, 30.0, 120.0, 300.0, 900.0)  # before each try after a failed turn; the last repeats


def watch(step: Transition, seen: Seen) -> Reason | None:
    """Open and close incidents by what was seen. Returns the reason for a handover, if one would help."""
    _watch_for_dialog(step, seen)
    _watch_for_silence(step, seen)
    _watch_for_timers(step, seen)
    _watch_for_gap(step, seen)
    if seen.bad_wrapper:
        step.alert(IncidentKind.BAD_WRAPPER, seen.bad_wrapper)
    elif seen.bad_wrapper is not None:
        step.clear("shiftlog's arguments reach the chat now.", IncidentKind.BAD_WRAPPER)
    reason = _watch_for_refusals(step, seen)
    state = step.state
    survived = not state.crashes.count or step.passed(state.chat.began + step.limits.healthy_after)
    if survived and not state.chat.seed_owed:
        state.crashes.count = 0
        is_calm = step.passed(state.chat.began + state.crashes.calm_after)
        arrival.end_crash_incidents(step, "The agent is running again.", is_calm=is_calm)
    return reason or (Reason.CONTEXT if seen.memory.is_full else None)


def _watch_for_dialog(step: Transition, seen: Seen) -> None:
    """Keep an incident open for a dialog. Each request has its own, so that an id names just one."""
    if seen.pid is None:  # a look that failed does not show that the dialog has gone
        return
    chat, hook = step.state.chat, seen.request.id if seen.request else ""
    if seen.activity is not Activity.BLOCKED:
        step.clear("The question has been answered.", IncidentKind.BLOCKED)
    elif hook != chat.request:
        step.clear(None, IncidentKind.BLOCKED)
        chat.activity_since = step.now.awake  # a dialog stays on screen for a moment after its hook's answer
    chat.request, request = hook, seen.request or seen.memory.waiting_call
    if seen.activity is not Activity.BLOCKED:
        return
    text = f"{request.lead}\n{request.shown}" if request else _WAITING
    if (hook or step.steady_for >= STEADY) and not _was_attended(seen, step.limits.quiet_for):
        dialog = "\n".join((seen.foot or "").split("\n")[-DIALOG_LINES:])
        step.alert(IncidentKind.BLOCKED, text if request else with_screen(text, dialog), request)
    else:
        step.open_quietly(IncidentKind.BLOCKED, text, request=request)


def _watch_for_silence(step: Transition, seen: Seen) -> None:
    patience = step.limits.unresponsive_after
    if seen.activity is not Activity.UNKNOWN or patience is None:
        step.clear("The chat is responding again.", IncidentKind.UNRESPONSIVE)
    elif step.steady_for >= patience and not _was_attended(seen, patience):
        what = f"The chat has shown neither its prompt nor a turn for {durations.spell(patience)}."
        step.alert(IncidentKind.UNRESPONSIVE, with_screen(what, seen.foot))


def _watch_for_timers(step: Transition, seen: Seen) -> None:
    """Alert if the new chat has picked up and come to rest without setting the last one's timers again."""
    state, unset = step.state, seen.memory.timers_unset
    has_picked_up = state.arrival is not None and state.arrival.receipt is not Receipt.PENDING
    is_resting = seen.activity is Activity.IDLE and step.steady_for >= STEADY and state.phase is Phase.RUNNING
    if unset and has_picked_up and is_resting and not state.chat.told_of_timers:
        state.chat.told_of_timers = True
        step.clear(None, IncidentKind.TIMER_LOST)
        named = "; ".join(one_line(timer, 200) for timer in unset)
        step.alert(
            IncidentKind.TIMER_LOST,
            f"The new chat has not set the last one's {count(len(unset), 'timer')} again: {named}.",
        )
    elif state.chat.told_of_timers and not unset and seen.memory.has_heard and not state.chat.seed_owed:
        state.chat.told_of_timers = False
        step.clear("The timers have been set again.", IncidentKind.TIMER_LOST)


def _watch_for_gap(step: Transition, seen: Seen) -> None:
    """Alert once for each chat whose history lacks something. A later chat's whole turn is the all-clear."""
    chat = step.state.chat
    if seen.memory.gap and not chat.told_of_gap:
        chat.told_of_gap = True
        step.alert(IncidentKind.HISTORY_INCOMPLETE, seen.memory.gap)
    elif not seen.memory.gap and seen.memory.has_whole_turn:
        chat.told_of_gap = False
        step.clear("The new chat's transcript can be read.", IncidentKind.HISTORY_INCOMPLETE)


def _watch_for_refusals(step: Transition, seen: Seen) -> Reason | None:
    state, chat = step.state, step.state.chat
    proof = {Activity.IDLE: STEADY, Activity.BUSY: WORKING_TIME}.get(seen.activity)
    if proof is not None and step.steady_for >= proof and not chat.seed_owed:
        _turns_go_through(step)
    if seen.activity not in (*REFUSED, Activity.LIMITED):
        return None
    reason = None
    chat.retries = chat.retries or Retries(since=step.now.awake, latest=step.now.awake)
    if seen.activity is Activity.LOGGED_OUT:
        step.alert(IncidentKind.LOGGED_OUT, "The chat is logged out, or its key was refused.")
    elif seen.activity is Activity.OUT_OF_CREDIT:
        step.alert(IncidentKind.OUT_OF_CREDIT, "The account is out of credit, so the chat can do nothing.")
    elif seen.activity is Activity.FAILING:
        reason = _try_to_cure(step, seen, chat.retries)
    if state.phase in (Phase.RUNNING, Phase.WAITING) and step.passed(_next_try(step, chat.retries)):
        step.send(MessageKind.TRY_AGAIN)
    return Reason.SETTINGS if seen.new_credentials and seen.activity in REFUSED else reason


def _turns_go_through(step: Transition) -> None:
    state = step.state
    was_refused = any(kind in state.incidents for kind in arrival.REFUSALS)
    state.chat.has_worked, state.chat.retries = True, None
    step.withdraw(MessageKind.TRY_AGAIN)
    step.clear("The chat is logged in again.", IncidentKind.LOGGED_OUT)
    step.clear("The chat's turns go through again.", IncidentKind.OUT_OF_CREDIT, IncidentKind.FAILING)
    if was_refused and state.arrival and state.arrival.receipt is Receipt.MISSING and not state.departure:
        step.send(MessageKind.SIGN)


def _try_to_cure(step: Transition, seen: Seen, retries: Retries) -> Reason | None:
    """Deal with failed turns. One may be chance. After a second, try one new chat; then call a person."""
    state = step.state
    step.open_quietly(IncidentKind.FAILING, "The chat's last turn ended in an error.", Severity.NOTICE)
    failed_again = retries.count > 0 and step.steady_for >= REFUSAL_TIME and not seen.outage
    is_the_cure = state.arrival is not None and state.arrival.reason is Reason.FAILING
    not_cured = is_the_cure and not (state.chat.has_worked and step.passed(state.chat.began + CURE_LASTS))
    if failed_again and not_cured:
        what = "The chat's turns keep failing, and a new chat did not cure that."
        step.alert(IncidentKind.FAILING, with_screen(what, seen.foot))
    elif step.passed(retries.since + FAILING_PATIENCE):
        what = f"The chat's turns have been failing for {durations.spell(FAILING_PATIENCE)}."
        step.alert(IncidentKind.FAILING, with_screen(what, seen.foot))
    return Reason.FAILING if failed_again and not state.incidents[IncidentKind.FAILING] else None


def _next_try(step: Transition, retries: Retries) -> float | None:
    """When to tell the chat to try again. Only a turn can show that a refusal is over."""
    activity = step.state.chat.activity
    if activity is Activity.FAILING or (activity is Activity.LIMITED and step.state.chat.turns):
        return retries.latest + RETRY_PAUSES[min(retries.count, len(RETRY_PAUSES) - 1)]
    holds_up_mail = activity is Activity.LIMITED and step.state.has_waiting(*WAIT_FOR_REST)
    return retries.latest + RETRY_PAUSES[-1] if holds_up_mail or activity is Activity.OUT_OF_CREDIT else None


def remind(step: Transition, seen: Seen) -> None:
    """Ask a chat that has worked for long to write an entry. Once for each entry, so as not to nag."""
    chat, remind_after = step.state.chat, step.limits.remind_after
    if seen.notes is None or seen.notes.entries == chat.reminded_after:
        return
    step.withdraw(MessageKind.NOTE)
    if remind_after is not None and seen.worked >= remind_after:
        chat.reminded_after = seen.notes.entries
        step.send(MessageKind.NOTE)


def _was_attended(seen: Seen, within: float) -> bool:
    return seen.typed_ago is not None and seen.typed_ago < within
