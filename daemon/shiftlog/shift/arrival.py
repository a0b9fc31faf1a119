"""The start of a shift, top to bottom: launch, seed, receipt (steps 6 to 8), and crash loops."""

from shiftlog import durations
from shiftlog.shift.effects import SaveHandover, SeedDelivered
from shiftlog.shift.events import Launched, SignedReceipt, Tick
from shiftlog.shift.model import Activity, Handover, Message, Phase, Reason, Receipt
from shiftlog.shift.transition import Transition

LAUNCH_LIMIT = 600.0
SEED_LIMIT = 60.0


def next_shift(step: Transition, last_screen: str) -> None:
    """With the last shift swept away: stop, pause or launch."""
    state, limits = step.state, step.limits
    step.set(
        seed_owed=True,
        due=None,
        last_screen=last_screen if state.crashes > 1 or limits.max_crashes == 1 else None,
    )
    if not state.wanted:
        stay_stopped(step)
    elif state.crashes >= limits.max_crashes:
        step.enter(Phase.FAILED, limits.retry_failed, state.detail)
        screen = f"\nIts last screen:\n{last_screen}" if last_screen else ""
        step.alert(
            "failed",
            f"Gave up after {state.crashes} tries in a row. {state.detail} "
            f"It will be tried again every {durations.spell(limits.retry_failed)}.{screen}",
        )
    elif state.crashes > 1:
        pause = limits.backoff * 2 ** min(state.crashes - 2, 30)
        step.enter(Phase.BACKOFF, min(pause, limits.backoff_limit), state.detail)
    else:
        launch(step)


def stay_stopped(step: Transition) -> None:
    step.set(crashes=0)
    step.enter(Phase.STOPPED, None)
    step.clear("The agent was stopped.", "failed", "cannot-start", "no-seed", "logged-out", "crashed")


def launch(step: Transition) -> None:
    """Steps 6 and 7."""
    if step.state.arrival is None:
        first = Handover(0, Reason.FIRST, step.now.wall)
        step.set(arrival=first)
        step.do(SaveHandover(first))
    step.set(shift=step.state.shift + 1, boot=step.now.boot, seed_owed=True, sent=(), outbox=None)
    step.set(began_at=step.now.wall, began=step.now.awake, due_since=None, held_until=None, reminded_at=None)
    step.enter(Phase.LAUNCHING, LAUNCH_LIMIT)


def pause_over(step: Transition, _: Tick) -> None:
    launch(step)


def launched(step: Transition, event: Launched) -> None:
    step.set(pid=event.pid, began=step.now.awake, version=event.version, new_version=None)
    receipt = Receipt.PENDING if event.owes_receipt else Receipt.NOT_NEEDED
    step.amend_arrival(started_at=step.now.wall, receipt=receipt)
    step.clear("A new chat has started.", "cannot-start")
    step.enter(Phase.STARTING, _seed_wait(step))
    if event.seed_is_typed:
        step.send(Message.SEED)


def seed_delivered(step: Transition) -> None:
    state = step.state
    step.set(seed_owed=False, outbox=None)
    step.do(SeedDelivered())
    step.clear("The new chat has its first message.", "no-seed")
    if state.arrival and state.arrival.receipt is Receipt.PENDING:
        step.set(receipt_due=step.after(step.limits.receipt_timeout))
    step.enter(Phase.RUNNING, None)


def seed_is_late(step: Transition) -> None:
    state = step.state
    step.set(deadline=step.after(_seed_wait(step)))
    if state.activity in (Activity.BLOCKED, Activity.LOGGED_OUT):
        return  # the seed waits behind the dialog, and that has its own alert
    if Message.SEED_AGAIN not in state.sent:
        waiting = state.outbox
        step.send(Message.SEED_AGAIN)
        step.set(outbox=waiting or Message.SEED_AGAIN)
        return
    if state.arrival and state.arrival.receipt is Receipt.PENDING:
        step.amend_arrival(receipt=Receipt.MISSING)
    why = "it never showed its prompt (check `ready`)" if state.outbox else "it was sent twice"
    step.alert("no-seed", f"The new chat has not taken its first message: {why}.")


def record_receipt(step: Transition, signed: SignedReceipt) -> None:
    """Step 8. A late receipt counts, and so does a better one."""
    arrival = step.state.arrival
    receipt = Receipt.VERIFIED if signed.verified else Receipt.UNVERIFIED
    if not arrival or arrival.receipt in (receipt, Receipt.VERIFIED, Receipt.NOT_NEEDED):
        return
    step.amend_arrival(receipt=receipt, receipt_at=signed.at, found=signed.found)
    step.set(receipt_due=None, outbox=None if step.state.outbox is Message.SIGN else step.state.outbox)
    step.clear("The notes have been signed for.", "missing-receipt")


def receipt_is_late(step: Transition) -> None:
    state = step.state
    logged_out = "logged-out" in state.troubles
    limited = state.activity is Activity.LIMITED and not step.passed(state.began + step.limits.limit_wait)
    if limited or not (logged_out or Message.SIGN in state.sent):
        step.set(receipt_due=step.after(step.patience(step.limits.receipt_timeout, Message.SIGN)))
        if not state.outbox:
            step.send(Message.SIGN)
        elif Message.SIGN not in state.sent:
            step.set(sent=(*state.sent, Message.SIGN))
        return
    step.set(receipt_due=None)
    step.amend_arrival(receipt=Receipt.MISSING)
    if logged_out:  # that has its own alert
        return
    step.forget("missing-receipt")
    step.alert("missing-receipt", "The new chat has not signed for its notes, so it may not have read them.")


def _seed_wait(step: Transition) -> float:
    return min(SEED_LIMIT, step.limits.receipt_timeout)
