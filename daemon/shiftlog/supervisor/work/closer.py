"""Carries out the effects Check, Close and Sweep. The signals go out whatever else fails or hangs."""

import asyncio
import re
from collections.abc import Awaitable
from functools import partial
from pathlib import Path
from typing import TypeVar

import structlog

from shiftlog.errors import ShiftlogError, cause
from shiftlog.harness import preflight, wrappers
from shiftlog.harness.launcher import Launcher
from shiftlog.masking.masker import mask
from shiftlog.messages import drafts, steps
from shiftlog.platform import host
from shiftlog.shift.due import CHECK_LIMIT
from shiftlog.shift.events import Checked, Exited, Rechecked, Swept
from shiftlog.shift.state import State
from shiftlog.supervisor.checks.installation import Installation
from shiftlog.supervisor.work import history_follower, shift_chat
from shiftlog.supervisor.work.history_follower import HistoryFollower
from shiftlog.supervisor.work.notes_follower import NotesFollower
from shiftlog.supervisor.work.observer import Observer
from shiftlog.supervisor.work.shift import Shift
from shiftlog.supervisor.work.shift_chat import ShiftChat
from shiftlog.system import cancelling
from shiftlog.system.threads import in_thread
from shiftlog.terminal import processes
from shiftlog.terminal import sweep as sweeping
from shiftlog.text.formatting import one_line

T = TypeVar("T")

PATIENCE = 1.5  # for each thing that is worth having, but not worth keeping a stop waiting
LAST_READING_PATIENCE = 30.0  # for the notes and the transcript, when a new chat will be told of them
SCREEN_LINES_KEPT = 15
LAST_KEYS = 5.0  # keys from this long before a chat's last output may never have been drawn

log = structlog.get_logger("shiftlog")


class Closer:
    def __init__(
        self,
        shift: Shift,
        chat: ShiftChat,
        notes: NotesFollower,
        history: HistoryFollower,
        observer: Observer,
        installation: Installation,
    ) -> None:
        self.version_checked: str | None = None  # of the harness that the next chat will run
        self._shift, self._chat, self._notes, self._history = shift, chat, notes, history
        self._observer, self._installation = observer, installation

    async def check(self, state: State) -> Checked:
        problem = version = None
        if state.orders.wanted:
            if await in_thread(self._installation.restart_would_help):
                await asyncio.Future()  # the daemon is about to exit, and the next one carries on from here
            problem, version = await in_thread(self._could_start)
        self.version_checked = version
        notes = await self._notes.read(state, CHECK_LIMIT / 3)
        rested = unused = False
        if notes:
            await self._history.follow(state, notes)
            resting = self._chat.lane.run(partial(self._has_rested, state), shift_chat.LOOK_LIMIT)
            rested, unused = await self._if_possible(resting) or (False, False)
        return Checked(state.shift, problem, notes, rested, unused, version)

    async def recheck(self, state: State) -> Rechecked:
        problem, _ = await in_thread(self._could_start, CHECK_LIMIT)
        return Rechecked(state.shift, problem)

    def _could_start(self) -> tuple[str | None, str | None]:
        """Why no new chat could start; or else the version of the harness that it would run."""
        config, agent = self._shift.config, self._shift.configured
        problem = self._installation.fault() or preflight.problem(config, agent)
        return problem, None if problem else Launcher(config, agent, 0).version()

    def _has_rested(self, state: State) -> tuple[bool, bool]:
        """Whether the chat has had no turn since it last wrote, and whether none since it signed."""
        snapshot, chat = self._chat.look(), self._chat.get()
        if snapshot is None or chat is None:
            return False, False
        signed_at = (state.arrival and state.arrival.receipt_at) or 0.0
        wrote_at = max(self._notes.tracker().wrote_at or 0.0, signed_at)
        worked_at = (self._history.summary.worked_at or 0.0) if self._history.summary.understood else None
        return chat.has_rested(snapshot, wrote_at, worked_at), chat.has_rested(snapshot, signed_at, worked_at)

    async def close(self, state: State, *, kill: bool) -> Exited:
        if not kill:
            screen = self._chat.lane.run(
                partial(self._keep_screen, state), shift_chat.LOOK_LIMIT, patience=PATIENCE
            )
            await asyncio.gather(
                self._if_possible(screen), self._if_possible(in_thread(self._name_jobs, PATIENCE))
            )
        exited = await in_thread(partial(self._signal_and_wait, state, kill))
        return await self._observer.with_verdicts(state, exited)

    def _name_jobs(self) -> None:
        if (status := self._chat.holder.status()) and status.shift == self._shift.number:
            sweeping.record_processes(self._chat.holder, status, self._shift.configured.keep_processes)

    def _signal_and_wait(self, state: State, kill: bool) -> Exited:
        self._chat.holder.ask("signal", shift=state.shift, kill=kill)
        pause = 0.002
        while (exited := self._observer.exit_of(state)) is None:
            cancelling.check()
            self._shift.clock.sleep(pause := min(2 * pause, 0.05))
        return exited

    def _keep_screen(self, state: State) -> str:
        """Journal the chat's last screen.

        It is taken before TERM where possible, as many clear it as they leave.
        """
        handover = state.departure
        if handover and (kept := self._shift.journal.kept_text(self._shift.name, handover.number, "screen")):
            self._chat.look()  # the history asks whether a key was pressed at the very end
            return kept
        earlier = self._chat.snapshot
        snapshot = self._chat.look()
        screen = mask((snapshot and snapshot.screen) or (earlier and earlier.screen) or "")
        if handover:
            self._shift.journal.keep_text(self._shift.name, handover.number, "screen", screen)
        return screen

    async def sweep(self, state: State) -> Swept | None:
        """End all that is left of the shift. None if something is still there."""
        if state.orders.wanted:
            await self._if_possible(in_thread(self._chat.holder.warm_up, PATIENCE))
        keeping = self._chat.lane.run(
            partial(self._keep_screen, state), shift_chat.LOOK_LIMIT, patience=PATIENCE
        )
        screen = await self._if_possible(keeping) or ""
        typed = await self._if_possible(in_thread(partial(self._last_drafts, state), PATIENCE)) or ""
        if (ended := await in_thread(self._chat.end_processes)) is None:
            return None
        if not host.ADOPTS_ORPHANS:
            await self._if_possible(in_thread(partial(self._name_strays, state), PATIENCE))
        patience = LAST_READING_PATIENCE if state.orders.wanted else PATIENCE
        jobs = tuple(one_line(command, 120) for command in ended if not self._is_the_harness(command))
        notes, worked_at = await asyncio.gather(
            self._notes.read(state, patience), self._finish_history(state, jobs, patience)
        )
        foot = [line for line in screen.split("\n") if line.strip()][-SCREEN_LINES_KEPT:]
        is_recoverable = history_follower.has_unwritten_work(worked_at, notes)
        wrapper = self._shift.frozen.settings.wrapper if self._shift.frozen else None
        cause_of_death = (
            wrappers.why_it_died(wrapper, self._shift.config.home, screen) if state.chat.seed_owed else ""
        )
        return Swept(state.shift, jobs, notes, "\n".join(foot), is_recoverable, typed, cause_of_death)

    def _last_drafts(self, state: State) -> str:
        """The handover's drafts, with the keys that came too late for a look to see them in the box."""
        typed = (state.departure and state.departure.draft) or ""
        if (status := self._chat.holder.status()) and status.shift == self._shift.number:
            last_keys = drafts.just_typed(status, (status.output_at or 0.0) - LAST_KEYS)
            for draft in (status.kept.get(steps.DRAFT), last_keys):
                typed = drafts.joined(typed, draft and mask(draft))
        return typed

    def _name_strays(self, state: State) -> None:
        agent = self._shift.agent()
        if state.departure and state.chat.began_at:
            strays = processes.strays(str(agent.cwd), state.chat.began_at, agent.keep_processes)
            names = [
                f"{one_line(mask(processes.command_of(process)), 120)} (pid {process.pid})"
                for process in strays[: sweeping.NAMED_LIMIT]
            ]
            if names:
                self._shift.journal.add_facts(self._shift.name, state.departure.number, left_running=names)

    def _is_the_harness(self, command: str) -> bool:
        """Whether a process is the harness's own second one, which is no job that was cut short."""
        program = self._shift.frozen and self._shift.frozen.profile.command
        return bool(
            program and re.match(rf"(\S*node (-\S+ )*)?\S*/{re.escape(Path(program[0]).name)}\b", command)
        )

    async def _finish_history(self, state: State, jobs: tuple[str, ...], patience: float) -> float | None:
        """Finish the history, and return when the chat last worked. If that fails, the next seed says so."""
        try:
            work = partial(self._history.finish, state, jobs)
            return await self._history.lane.run(work, history_follower.RECORDING_LIMIT, patience=patience)
        except Exception as error:
            why = f"The end of the last shift's history could not be written: {cause(error).rstrip('.')}."
            log.warning(why, agent=self._shift.name, exc_info=not isinstance(error, OSError | ShiftlogError))
        if handover := state.departure:
            noting = partial(
                self._shift.journal.add_facts, self._shift.name, handover.number, history_missing=why
            )
            await self._if_possible(in_thread(noting, PATIENCE))
        return None

    async def _if_possible(self, work: Awaitable[T]) -> T | None:
        try:
            return await work
        except Exception as error:
            is_a_bug = not isinstance(error, OSError | ShiftlogError)
            log.warning("went on without a look", agent=self._shift.name, why=cause(error), exc_info=is_a_bug)
            return None
