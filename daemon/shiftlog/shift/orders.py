"""What the owner's orders do, and how a daemon takes an agent on."""

from shiftlog.messages.message import MessageKind
from shiftlog.shift import arrival, departure, due
from shiftlog.shift.effects import Look
from shiftlog.shift.events import PutBack, Removed, Restart, Resumed, Stalled, Start, Stop
from shiftlog.shift.model import BETWEEN_SHIFTS, WATCHED, WITH_CHAT, Ending, NotesOutcome, Phase, Reason
from shiftlog.shift.state import RESTORED, ChatState, Orders
from shiftlog.shift.transition import WORK, Transition

GRACE = 2.0  # after a pause of our own, every wait gets at least this long, so that we look before we act


def start(step: Transition, _: Start | Restart | PutBack) -> None:
    state = step.state
    state.orders = Orders(wanted=True)
    if state.phase in BETWEEN_SHIFTS:
        state.crashes.count = 0
        arrival.begin_shift(step)
    elif state.due.reason is Reason.STOP:
        state.due.reason = Reason.MANUAL


def restart(step: Transition, _: Restart) -> None:
    step.state.orders = Orders(wanted=True)
    _hand_over(step, Reason.MANUAL)


def stop(step: Transition, order: Stop) -> None:
    state = step.state
    state.orders.wanted, state.orders.resume_at = False, order.until
    if state.phase in (*BETWEEN_SHIFTS, Phase.ADOPTING):
        arrival.stay_stopped(step)
    elif state.phase is Phase.PREPARING:
        departure.sweep(step, None)
    elif state.phase is Phase.RECOVERING and order.now:  # it is tried again at the next start
        arrival.stay_stopped(step)
    elif state.phase is Phase.LAUNCHING:
        departure.kill(step)
    elif state.phase in WATCHED and order.now:
        if not state.departure and not state.chat.seed_owed:
            step.depart(Reason.STOP).notes = NotesOutcome.NONE
        departure.close(step, Ending.FORCED)
    elif state.phase in WATCHED and state.phase is not Phase.ASKING:
        _hand_over(step, Reason.STOP)


def removed(step: Transition, _: Removed) -> None:
    step.state.orders.removed = True
    stop(step, Stop())


def put_back(step: Transition, event: PutBack) -> None:
    if step.state.orders.removed:
        start(step, event)


def _hand_over(step: Transition, reason: Reason) -> None:
    state = step.state
    state.due.reason, state.crashes.count = reason, 0
    if state.phase is Phase.STARTING:
        # It may be about to take its seed, and then it must be asked for notes like any other.
        state.timers.deadline = min(state.timers.deadline or 0, step.after(step.limits.flush_timeout))
        step.do(Look())
    elif state.phase not in (Phase.QUEUED, Phase.CHECKING, Phase.RESEEDING):
        due.queue(step)


def resumed(step: Transition, event: Resumed) -> None:
    state = step.state
    if state.phase is Phase.STOPPED:
        if event.living is not None and not state.is_to_adopt:  # the journal was lost, and the chat was not
            state.shift, state.boot, state.orders.wanted = event.living, step.now.boot, True
            state.chat = ChatState(step.now.wall, step.now.awake, activity_since=step.now.awake)
            step.enter(Phase.RUNNING, None)
        elif state.orders.wanted:
            arrival.begin_shift(step)
    elif state.phase is Phase.ADOPTING:  # it has had no process, so a reboot leaves nothing to sweep
        arrival.begin_shift(step)
    elif state.boot != step.now.boot:
        _after_reboot(step)
    elif state.phase is Phase.LAUNCHING:  # the seed may be stale by now
        step.enter(Phase.PREPARING, arrival.PREPARE_LIMIT)
    else:
        stalled(step, Stalled())
        if state.phase in WORK:
            step.do(WORK[state.phase])


def _after_reboot(step: Transition) -> None:
    state, how = step.state, "was ended by a restart of the machine"
    if state.boot == RESTORED:
        how = "was running when this home was backed up"
    if handover := state.departure:
        handover.stop, handover.exit = handover.stop or Ending.CRASHED, handover.exit or how
    elif state.phase in WITH_CHAT:
        departure.crashed(step, Reason.REBOOT, how)
    state.boot, state.crashes.count = step.now.boot, 0
    state.off_duty_since = state.timers.recheck = None  # awake times of another boot
    state.has_lost_its_chat = True
    departure.sweep(step, None)


def stalled(step: Transition, _: Stalled) -> None:
    """Put off the deadlines after a stall, so that the lost time counts against neither the chat nor us."""
    state, timers = step.state, step.state.timers
    grace = GRACE
    if state.has_waiting(MessageKind.REQUEST):
        grace = step.limits.flush_timeout  # the chat has not been asked yet
    elif state.phase is Phase.RECOVERING:
        grace = step.limits.recover_timeout + arrival.RECOVERY_MARGIN
    elif state.phase in (Phase.PREPARING, Phase.RESEEDING):
        grace = arrival.PREPARE_LIMIT
    elif state.phase in (Phase.LAUNCHING, Phase.CHECKING, Phase.SWEEPING):
        grace = due.CHECK_LIMIT + step.limits.stop_timeout

    def put_off(time: float | None) -> float | None:
        return None if time is None else max(time, step.after(grace))

    timers.deadline, timers.ceiling = put_off(timers.deadline), put_off(timers.ceiling)
    timers.ask_again, timers.receipt = put_off(timers.ask_again), put_off(timers.receipt)
    timers.recheck = put_off(timers.recheck)
