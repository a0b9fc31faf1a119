"""Keeps a shift's history up to date, and hands what a conversation left to the handover that follows it."""

from contextlib import suppress
from functools import partial
from math import inf
from pathlib import Path

from shiftlog.history import folder, loose_ends
from shiftlog.history.recorder import Summary
from shiftlog.history.store import Ended
from shiftlog.journal.store import HandoverFacts
from shiftlog.messages import hook_mail
from shiftlog.shift.events import ChatMemory, NotesReading
from shiftlog.shift.state import State
from shiftlog.supervisor.work.context import ShiftContext
from shiftlog.system import files
from shiftlog.system.threads import StillBusyError

RECORDING_LIMIT = 120.0
SLICE = 1.0  # of a long transcript at each look
NEARLY_FULL = 0.8  # of the tokens at which a harness compacts
REFUSALS = 3  # of a compaction that the harness wants: enough to carry the request, and to write the entry
_RECORD = "record the history"


async def follow(shift: ShiftContext, state: State, notes: NotesReading | None) -> ChatMemory:
    """While this fails or is slow, the last answer stands, and the look goes on without it."""
    try:
        shift.memory = await shift.history_lane.run(
            partial(_follow, shift, state, notes), RECORDING_LIMIT, patience=2 * SLICE
        )
    except StillBusyError:
        shift.history_is_behind = True
    except Exception as error:
        shift.faults.failed(_RECORD, error)
    else:
        shift.faults.passed(_RECORD)
    return shift.memory


def _follow(shift: ShiftContext, state: State, notes: NotesReading | None) -> ChatMemory:
    recorder, chat = shift.recorder(), shift.chat()
    if recorder is None or chat is None:
        return ChatMemory()
    hooks, profile = chat.events, chat.profile
    summary = shift.summary = recorder.follow(shift.snapshot, hooks.transcript, SLICE)
    shift.history_is_behind = summary.is_behind
    window = min(filter(None, (summary.window or hooks.window, profile.context_limit)), default=None)
    gauge = (summary.context, window if summary.context is not None else None)
    if shift.context_gauge != gauge:
        shift.journal.set_context(shift.name, *gauge)
        shift.context_gauge = gauge
    unwritten, most = has_unwritten_work(summary.worked_at, notes), shift.configured.max_context
    if notes:
        _object_to_compaction(shift, (summary.compactions, notes.entries) if unwritten else None)
    return ChatMemory(
        clears=summary.clears,
        compactions=summary.compactions,
        has_heard=summary.understood,
        unwritten=unwritten,
        can_be_copied=bool(profile.recover_arguments) and summary.understood,
        is_full=most is not None and (summary.context or 0) >= (most if most > 1 else most * (window or inf)),
        is_nearly_full=(summary.context or 0) >= NEARLY_FULL * (window or inf),
        put_off_at=hooks.compaction_put_off_at,
        was_asked_for=hooks.compaction_command is not None,
        is_pointed_by_hook=bool(profile.events.after_compaction) and hooks.prompted_at is not None,
        timers_unset=_timers_unset(shift, state, summary),
    )


def has_unwritten_work(worked_at: float | None, notes: NotesReading | None) -> bool:
    return worked_at is not None and worked_at > ((notes and (notes.wrote_at or notes.last_note_at)) or 0.0)


def _object_to_compaction(shift: ShiftContext, occasion: tuple[int, int] | None) -> None:
    """Leave an objection for the hook while there is unwritten work: a new one for each `occasion`."""
    assert shift.frozen
    profile = shift.frozen.profile
    events = (*profile.events.before_compaction * REFUSALS, *profile.events.before_compaction_by_hand)
    if events and shift.objected_for != [occasion]:
        path = hook_mail.objection_file(shift.config.home.hook_mail(shift.name), "compaction")
        if occasion:
            files.write(Path(path), hook_mail.content(events, profile.message("compaction-put-off")))
        else:
            hook_mail.remove(path)
        shift.objected_for = [occasion]


def _timers_unset(shift: ShiftContext, state: State, summary: Summary) -> tuple[str, ...]:
    """Of the timers that this chat's seed named."""
    if state.arrival is None or state.chat.seed_owed:
        return ()
    if state.arrival.number not in shift.timers_named:
        shift.timers_named[state.arrival.number] = shift.journal.facts(shift.name, state.arrival.number).get(
            "timers", []
        )
    return loose_ends.unset(shift.timers_named[state.arrival.number], summary.timers_set)


def finish(shift: ShiftContext, state: State, processes: tuple[str, ...]) -> float | None:
    """The chat has ended. Returns when it last worked, if a copy of it could be asked about that."""
    recorder, chat, handover = shift.recorder(), shift.chat(), state.departure or state.arrival
    if recorder is None or chat is None or handover is None:
        return None
    chat.events.catch_up()
    recorder.finish(shift.snapshot, chat.events.transcript)
    hand_over(shift, handover.number, processes)
    worked_at = shift.journal.facts(shift.name, handover.number).get("worked_at")
    return worked_at if chat.profile.recover_arguments else None


def hand_over(shift: ShiftContext, number: int, processes: tuple[str, ...] = ()) -> None:
    """Add the conversations that have ended to the facts of a handover."""
    recorder, journal = shift.recorder(), shift.journal
    assert recorder and shift.frozen
    events, transcript_format = [], shift.frozen.profile.transcript_format
    if processes:
        with suppress(OSError, IndexError):
            written = folder.shift_files(shift.config.home.history(shift.name))[-1]
            events = written.events() if written.mentions(processes) else []

    def keep(conversations: list[Ended]) -> None:
        known = journal.facts(shift.name, number)
        left = [item for ended in conversations for item in ended.loose_ends]
        left += loose_ends.jobs_among(processes, left, events)
        facts = HandoverFacts(ended_with_it=[*known.get("ended_with_it", []), *map(loose_ends.as_fact, left)])
        main = max(conversations, key=lambda ended: (ended.worked_at or 0.0, ended.transcript is not None))
        if main.transcript and "transcript" not in known:  # a chat that never took its seed replaces nothing
            facts |= HandoverFacts(
                transcript=[main.transcript, transcript_format], model=main.model, shift=shift.number
            )
            if main.worked_at:
                facts["worked_at"] = main.worked_at
            if main.tokens:
                facts["tokens"] = main.tokens
        journal.add_facts(shift.name, number, **facts)

    recorder.claim(keep)
