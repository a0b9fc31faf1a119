"""Keeps a shift's history up to date, and hands what a conversation left to the handover that follows it."""

import json
from contextlib import suppress
from functools import partial
from math import inf
from pathlib import Path

from shiftlog.agenda import questions
from shiftlog.harness.transcripts.facts import Role
from shiftlog.history import folder, loose_ends
from shiftlog.history.events import Event
from shiftlog.history.recorder import Recorder, Summary
from shiftlog.history.store import Ended
from shiftlog.incidents.request import Request
from shiftlog.journal.store import EndedConversation, HandoverFacts
from shiftlog.messages import hook_mail
from shiftlog.shift.events import ChatMemory, NotesReading
from shiftlog.shift.state import State
from shiftlog.supervisor.checks.faults import Faults
from shiftlog.supervisor.work.shift import Shift
from shiftlog.supervisor.work.shift_chat import ShiftChat
from shiftlog.system import files
from shiftlog.system.threads import Lane, StillBusyError
from shiftlog.terminal.activity import REFUSED, Activity

RECORDING_LIMIT = 120.0
SLICE = 1.0  # of a long transcript at each look
NEARLY_FULL = 0.8  # of the tokens at which a harness compacts
_RECORD = "record the history"


class HistoryFollower:
    """Runs a shift's recorder.

    That has state of its own, so methods that block are called on `lane` alone.
    """

    def __init__(self, shift: Shift, chat: ShiftChat, faults: Faults) -> None:
        self.lane = Lane()
        self.summary, self.memory, self.is_behind = Summary(), ChatMemory(), False  # as last recorded
        self._shift, self._chat, self._faults = shift, chat, faults
        self._recorder: Recorder | None = None
        self._gauge: tuple[int | None, int | None] | None = None  # of the context, as last journalled
        self._objected_for: list[tuple[int, int] | None] = []  # what the hook's objection is for, once known
        self._timers_named: dict[int, list[str]] = {}  # by the seed of each handover

    def _get_recorder(self) -> Recorder | None:
        shift = self._shift
        if self._recorder is None and (setup := shift.setup()):
            self._recorder = Recorder(
                shift.config,
                shift.configured,
                setup,
                shift.number,
                shift.journal,
                shift.clock,
            )
        if self._recorder:
            self._recorder.agent = shift.configured
        return self._recorder

    async def follow(self, state: State, notes: NotesReading | None) -> ChatMemory:
        """Record what is new. While that fails or is slow, the last answer stands, and the look goes on."""
        try:
            self.memory = await self.lane.run(
                partial(self._follow, state, notes), RECORDING_LIMIT, patience=2 * SLICE
            )
        except StillBusyError:
            self.is_behind = True
        except Exception as error:
            self._faults.failed(_RECORD, error)
        else:
            self._faults.passed(_RECORD)
        return self.memory

    def _follow(self, state: State, notes: NotesReading | None) -> ChatMemory:
        recorder, chat = self._get_recorder(), self._chat.get()
        if recorder is None or chat is None:
            return ChatMemory()
        hooks, profile = chat.events, chat.profile
        summary = self.summary = recorder.follow(self._chat.snapshot, hooks.transcript, SLICE)
        self.is_behind = summary.is_behind
        snapshot = self._chat.snapshot
        reported = summary.window or hooks.window or (snapshot.window if snapshot else None)
        window = min(filter(None, (reported, profile.context_limit)), default=None)
        gauge = (summary.context, window if summary.context is not None else None)
        if self._gauge != gauge:
            self._shift.journal.set_context(self._shift.name, *gauge)
            self._gauge = gauge
        unwritten, most = has_unwritten_work(summary.worked_at, notes), self._shift.configured.max_context
        is_nearly_full = (summary.context or 0) >= NEARLY_FULL * (window or inf)
        if notes:
            can_wait = not is_nearly_full and state.chat.activity not in (*REFUSED, Activity.LIMITED)
            self._object_to_compaction(
                (summary.compactions, notes.entries) if unwritten and can_wait else None
            )
        return ChatMemory(
            clears=summary.clears,
            compactions=summary.compactions,
            has_heard=summary.understood,
            unwritten=unwritten,
            can_be_copied=bool(profile.recover_arguments) and summary.understood,
            is_full=most is not None
            and (summary.context or 0) >= (most if most > 1 else most * (window or inf)),
            is_nearly_full=is_nearly_full,
            put_off_at=hooks.compaction_put_off_at,
            was_asked_for=hooks.compaction_command is not None,
            is_pointed_by_hook=bool(profile.events.after_compaction) and hooks.prompted_at is not None,
            timers_unset=self._timers_unset(state, summary),
            replies=summary.replies,
            waiting_call=_as_request(summary.waiting_call) if summary.waiting_call else None,
            is_from_screen=not summary.understood,
            was_interrupted=summary.was_interrupted,
            gap=summary.gap,
            has_whole_turn=summary.has_whole_turn,
        )

    def _object_to_compaction(self, occasion: tuple[int, int] | None) -> None:
        """Leave an objection for the hook while there is unwritten work: a new one for each `occasion`.

        A chat that is nearly full, or whose turns are refused, may need the compaction to write at all.
        """
        assert self._shift.frozen
        profile = self._shift.frozen.profile
        events = (*profile.events.before_compaction, *profile.events.before_compaction_by_hand)
        if events and self._objected_for != [occasion]:
            path = hook_mail.objection_file(self._shift.config.home.hook_mail(self._shift.name), "compaction")
            if occasion:
                files.write(Path(path), hook_mail.content(events, profile.message("compaction-put-off")))
            else:
                hook_mail.remove(path)
            self._objected_for = [occasion]

    def _timers_unset(self, state: State, summary: Summary) -> tuple[str, ...]:
        """The timers that this chat's seed named, and that it has not set again."""
        if state.arrival is None or state.chat.seed_owed:
            return ()
        if state.arrival.number not in self._timers_named:
            self._timers_named[state.arrival.number] = self._shift.journal.facts(
                self._shift.name, state.arrival.number
            ).get("timers", [])
        return loose_ends.unset(self._timers_named[state.arrival.number], summary.timers_set)

    def finish(self, state: State, processes: tuple[str, ...]) -> float | None:
        """Record the end of the chat.

        Returns when it last worked, if a copy of it could be asked about that.
        """
        recorder, chat, handover = self._get_recorder(), self._chat.get(), state.departure or state.arrival
        if recorder is None or chat is None or handover is None:
            return None
        chat.events.catch_up()
        recorder.finish(self._chat.snapshot, chat.events.transcript)
        self.hand_over(handover.number, processes)
        worked_at = self._shift.journal.facts(self._shift.name, handover.number).get("worked_at")
        return worked_at if chat.profile.recover_arguments else None

    def hand_over(self, number: int, processes: tuple[str, ...] = ()) -> None:
        """Add the conversations that have ended to the facts of a handover."""
        recorder, journal = self._get_recorder(), self._shift.journal
        assert recorder and self._shift.frozen
        events, transcript_format = [], self._shift.frozen.profile.transcript_format
        if processes:
            with suppress(OSError, IndexError):
                written = folder.shift_files(self._shift.config.home.history(self._shift.name))[-1]
                events = written.events()

        def keep(conversations: list[Ended]) -> None:
            known = journal.facts(self._shift.name, number)
            left = [item for ended in conversations for item in ended.loose_ends]
            left += loose_ends.jobs_among(processes, left, events)
            facts = HandoverFacts(
                ended_with_it=[*known.get("ended_with_it", []), *map(loose_ends.as_fact, left)]
            )
            if gap := next((ended.gap for ended in conversations if ended.gap), None):
                facts["history_missing"] = gap
            main = max(
                conversations, key=lambda ended: (ended.worked_at or 0.0, ended.transcript is not None)
            )
            if (
                main.transcript and "transcript" not in known
            ):  # a chat that never took its seed replaces nothing
                facts |= HandoverFacts(
                    transcript=[main.transcript, transcript_format],
                    model=main.model,
                    shift=self._shift.number,
                )
                if main.worked_at:
                    facts["worked_at"] = main.worked_at
                if main.earlier_transcripts:
                    facts["earlier_transcripts"] = main.earlier_transcripts
                if main.tokens:
                    facts["tokens"] = main.tokens
            if others := [
                EndedConversation(
                    transcript=ended.transcript,
                    format=transcript_format,
                    model=ended.model,
                    shift=self._shift.number,
                    worked_at=ended.worked_at,
                )
                for ended in conversations
                if ended.transcript and ended.worked_at and (ended is not main or "transcript" in known)
            ]:
                facts["other_conversations"] = [*known.get("other_conversations", []), *others]
            journal.add_facts(self._shift.name, number, **facts)

        recorder.claim(keep)
        with suppress(OSError):  # the seed then has the dialog as it was
            left = journal.facts(self._shift.name, number).get("ended_with_it", [])
            questions.add_open_dialogs(self._shift.agenda(), left, self._shift.clock.wall())


def _as_request(call: Event) -> Request:
    with suppress(ValueError):
        if call.role is Role.ASK:
            return Request.of(call.tool, json.loads(call.text))
    return Request.of(call.tool, call.text)


def has_unwritten_work(worked_at: float | None, notes: NotesReading | None) -> bool:
    return worked_at is not None and worked_at > ((notes and (notes.wrote_at or notes.last_note_at)) or 0.0)
