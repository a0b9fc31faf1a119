"""The start of a shift, top to bottom: launch, seed, receipt (steps 6 to 8), and crash loops."""

from shiftlog import durations
from shiftlog.shift.effects import Record, SeedDelivered
from shiftlog.shift.events import Launched, Signature, Tick
from shiftlog.shift.model import Activity, Handover, Message, Phase, Reason, Receipt
from shiftlog.shift.move import Move

LAUNCH_LIMIT = 600.0
SEED_LIMIT = 60.0


def next_shift(move: Move, last_screen: str) -> None:
    """With the last shift swept away: stop, pause or launch."""
    state, limits = move.state, move.limits
    move.set(
        seed_owed=True,
        due=None,
        last_screen=last_screen if state.crashes > 1 or limits.max_crashes == 1 else None,
    )
    if not state.wanted:
        stay_stopped(move)
    elif state.crashes >= limits.max_crashes:
        move.enter(Phase.FAILED, limits.retry_failed, state.detail)
        screen = f"\nIts last screen:\n{last_screen}" if last_screen else ""
        move.alert(
            "failed",
            f"Gave up after {state.crashes} tries in a row. {state.detail} "
            f"It will be tried again every {durations.spell(limits.retry_failed)}.{screen}",
        )
    elif state.crashes > 1:
        pause = limits.backoff * 2 ** min(state.crashes - 2, 30)
        move.enter(Phase.BACKOFF, min(pause, limits.backoff_limit), state.detail)
    else:
        launch(move)


def stay_stopped(move: Move) -> None:
    move.set(crashes=0)
    move.enter(Phase.STOPPED, None)
    move.clear("The agent was stopped.", "failed", "cannot-start", "no-seed", "logged-out", "crashed")


def launch(move: Move) -> None:
    """Steps 6 and 7."""
    if move.state.arrival is None:
        first = Handover(0, Reason.FIRST, move.now.wall)
        move.set(arrival=first)
        move.do(Record(first))
    move.set(shift=move.state.shift + 1, boot=move.now.boot, seed_owed=True, sent=(), outbox=None)
    move.set(began_at=move.now.wall, began=move.now.awake, due_since=None, held_until=None, reminded_at=None)
    move.enter(Phase.LAUNCHING, LAUNCH_LIMIT)


def pause_over(move: Move, _: Tick) -> None:
    launch(move)


def launched(move: Move, event: Launched) -> None:
    move.set(pid=event.pid, began=move.now.awake, version=event.version, new_version=None)
    receipt = Receipt.PENDING if event.owes_receipt else Receipt.NOT_NEEDED
    move.amend_arrival(started_at=move.now.wall, receipt=receipt)
    move.clear("A new chat has started.", "cannot-start")
    move.enter(Phase.STARTING, _seed_wait(move))
    if event.seed_is_typed:
        move.send(Message.SEED)


def seed_delivered(move: Move) -> None:
    state = move.state
    move.set(seed_owed=False, outbox=None)
    move.do(SeedDelivered())
    move.clear("The new chat has its first message.", "no-seed")
    if state.arrival and state.arrival.receipt is Receipt.PENDING:
        move.set(receipt_due=move.after(move.limits.receipt_timeout))
    move.enter(Phase.RUNNING, None)


def seed_is_late(move: Move) -> None:
    state = move.state
    move.set(deadline=move.after(_seed_wait(move)))
    if state.activity in (Activity.BLOCKED, Activity.LOGGED_OUT):
        return  # the seed waits behind the dialog, and that has its own alert
    if Message.SEED_AGAIN not in state.sent:
        waiting = state.outbox
        move.send(Message.SEED_AGAIN)
        move.set(outbox=waiting or Message.SEED_AGAIN)
        return
    if state.arrival and state.arrival.receipt is Receipt.PENDING:
        move.amend_arrival(receipt=Receipt.MISSING)
    why = "it never showed its prompt (check `ready`)" if state.outbox else "it was sent twice"
    move.alert("no-seed", f"The new chat has not taken its first message: {why}.")


def signed(move: Move, signature: Signature) -> None:
    """Step 8. A late receipt counts, and so does a better one."""
    arrival = move.state.arrival
    receipt = Receipt.VERIFIED if signature.verified else Receipt.UNVERIFIED
    if not arrival or arrival.receipt in (receipt, Receipt.VERIFIED, Receipt.NOT_NEEDED):
        return
    move.amend_arrival(receipt=receipt, receipt_at=signature.at, found=signature.found)
    move.set(receipt_due=None, outbox=None if move.state.outbox is Message.SIGN else move.state.outbox)
    move.clear("The notes have been signed for.", "missing-receipt")


def receipt_is_late(move: Move) -> None:
    state = move.state
    logged_out = "logged-out" in state.troubles
    limited = state.activity is Activity.LIMITED and not move.passed(state.began + move.limits.limit_wait)
    if limited or not (logged_out or Message.SIGN in state.sent):
        move.set(receipt_due=move.after(move.patience(move.limits.receipt_timeout, Message.SIGN)))
        if not state.outbox:
            move.send(Message.SIGN)
        elif Message.SIGN not in state.sent:
            move.set(sent=(*state.sent, Message.SIGN))
        return
    move.set(receipt_due=None)
    move.amend_arrival(receipt=Receipt.MISSING)
    if logged_out:  # that has its own alert
        return
    move.forget("missing-receipt")
    move.alert("missing-receipt", "The new chat has not signed for its notes, so it may not have read them.")


def _seed_wait(move: Move) -> float:
    return min(SEED_LIMIT, move.limits.receipt_timeout)
