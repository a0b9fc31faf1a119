"""The ways in which a chat forgets and lives on: /clear, and compaction."""

from shiftlog.messages.message import MessageKind
from shiftlog.shift import arrival, departure, turns
from shiftlog.shift.effects import Missed
from shiftlog.shift.events import Reseeded, Seen, Tick
from shiftlog.shift.model import Ending, NotesOutcome, Phase, Reason
from shiftlog.shift.transition import Transition


def cleared(step: Transition, seen: Seen) -> None:
    """Begin a handover in the same process, after /clear. The blank chat gets a seed, and owes a receipt."""
    state, chat = step.state, step.state.chat
    if state.departure:  # it knows nothing now, so notes from it would be false
        departure.close(step, Ending.CLEAN if state.departure.notes else Ending.FORCED)
        return
    step.withdraw(*departure.OWN_MESSAGES)
    turns.end_with_the_chat(step, "was cleared")
    if not chat.seed_owed:
        called_for, state.crashes.count = state.due.reason, 0
        handover = step.depart(Reason.CLEAR)
        handover.stop = Ending.CLEAN
        handover.notes = NotesOutcome.NONE if seen.memory.unwritten else NotesOutcome.NOT_NEEDED
        departure.end_handover(
            step, seen.notes, is_recoverable=seen.memory.unwritten and seen.memory.can_be_copied
        )
        if called_for and called_for.is_an_order:
            state.due.reason = called_for
        elif called_for is Reason.SCHEDULE and state.due.last_slot_at is not None:
            step.do(Missed(state.due.last_slot_at, "the chat was cleared instead"))
    chat.seed_owed, chat.sent, chat.asked_before_compaction, state.timers.receipt = True, [], None, None
    chat.began_at, chat.told_of_timers = step.now.wall, False
    if state.phase is not Phase.RESEEDING:
        step.enter(Phase.RESEEDING, step.limits.recover_timeout + arrival.PREPARE_LIMIT)


def reseeded(step: Transition, event: Reseeded) -> None:
    arrival.record_recovery(step, was_recovered=event.was_recovered)
    arrival.report_missing(step, event.missing)
    arrival.await_seed(step, owes_receipt=event.owes_receipt, seed_is_typed=True, entries=event.entries)


def reseeding_timed_out(step: Transition, _: Tick) -> None:
    """Close a cleared chat whose seed was not ready in time. A new process gets the seed instead."""
    arrival.record_recovery(step, was_recovered=False)
    departure.close(step, Ending.FORCED)


def watch_for_compaction(step: Transition, seen: Seen) -> None:
    """Ask for an entry before a compaction, and point to the notes after it."""
    chat, memory = step.state.chat, seen.memory
    if memory.compactions > chat.compactions:
        chat.compactions, chat.asked_before_compaction = memory.compactions, None
        step.withdraw(MessageKind.COMPACTING, MessageKind.COMPACT)
        if not memory.is_pointed_by_hook:
            step.send(MessageKind.COMPACTED)
        return
    was_put_off = (memory.put_off_at or 0.0) > chat.put_off_at
    chat.put_off_at = max(chat.put_off_at, memory.put_off_at or 0.0)
    entries = seen.notes.entries if seen.notes else 0
    is_first_call = chat.asked_before_compaction is None and memory.is_nearly_full and not memory.is_full
    if not memory.unwritten:
        step.withdraw(MessageKind.COMPACTING)
    elif is_first_call or (was_put_off and chat.asked_before_compaction != entries):
        chat.asked_before_compaction = entries
        step.send(MessageKind.COMPACTING)
    if was_put_off and memory.was_asked_for:
        step.send(MessageKind.COMPACT)
