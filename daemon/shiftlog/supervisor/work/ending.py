"""Check, Close and Sweep. The signals go out whatever else fails or hangs."""

import asyncio
import re
import time
from collections.abc import Awaitable
from functools import partial
from pathlib import Path
from typing import TypeVar

import structlog

from shiftlog.errors import ShiftlogError, cause
from shiftlog.harness import box, preflight, wrappers
from shiftlog.harness.launcher import Launcher
from shiftlog.platform import host
from shiftlog.shift.due import CHECK_LIMIT
from shiftlog.shift.events import Checked, Exited, Rechecked, Swept
from shiftlog.shift.state import State
from shiftlog.supervisor.work import looking, recording
from shiftlog.supervisor.work.context import ShiftContext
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


async def check(shift: ShiftContext, state: State) -> Checked:
    problem = version = None
    if state.orders.wanted:
        if await in_thread(shift.services.installation.restart_would_help):
            await asyncio.Future()  # the daemon is about to exit, and the next one carries on from here
        problem, version = await in_thread(partial(_could_start, shift))
    shift.next_version = version
    notes = await shift.read_notes(state, CHECK_LIMIT / 3)
    rested = unused = False
    if notes:
        await recording.follow(shift, state, notes)
        resting = shift.chat_lane.run(partial(_has_rested, shift, state), looking.LOOK_LIMIT)
        rested, unused = await _if_possible(shift, resting) or (False, False)
    return Checked(state.shift, problem, notes, rested, unused, version)


async def recheck(shift: ShiftContext, state: State) -> Rechecked:
    problem, _ = await in_thread(partial(_could_start, shift), CHECK_LIMIT)
    return Rechecked(state.shift, problem)


def _could_start(shift: ShiftContext) -> tuple[str | None, str | None]:
    """Why no new chat could start; or else the version of the harness that it would run."""
    config, agent = shift.config, shift.configured
    problem = shift.services.installation.fault() or preflight.problem(config, agent)
    return problem, None if problem else Launcher(config, agent, 0).version()


def _has_rested(shift: ShiftContext, state: State) -> tuple[bool, bool]:
    """Whether the chat has had no turn since it last wrote, and whether it has had none since it signed."""
    snapshot, chat = looking.snapshot_of(shift), shift.chat()
    if snapshot is None or chat is None:
        return False, False
    signed_at = (state.arrival and state.arrival.receipt_at) or 0.0
    wrote_at = max(shift.tracker().wrote_at or 0.0, signed_at)
    worked_at = (shift.summary.worked_at or 0.0) if shift.summary.understood else None
    return chat.has_rested(snapshot, wrote_at, worked_at), chat.has_rested(snapshot, signed_at, worked_at)


async def close(shift: ShiftContext, state: State, *, kill: bool) -> Exited:
    if not kill:
        screen = shift.chat_lane.run(
            partial(_keep_screen, shift, state), looking.LOOK_LIMIT, patience=PATIENCE
        )
        await asyncio.gather(
            _if_possible(shift, screen), _if_possible(shift, in_thread(partial(_name_jobs, shift), PATIENCE))
        )
    return await in_thread(partial(_signal_and_wait, shift, state, kill))


def _name_jobs(shift: ShiftContext) -> None:
    if (status := shift.holder.status()) and status.shift == shift.number:
        sweeping.record_processes(shift.holder, status, shift.configured.keep_processes, shift.redact)


def _signal_and_wait(shift: ShiftContext, state: State, kill: bool) -> Exited:
    shift.holder.ask("signal", shift=state.shift, kill=kill)
    pause = 0.002
    while (exited := looking.exit_of(shift, state)) is None:
        cancelling.check()
        time.sleep(pause := min(2 * pause, 0.05))
    return exited


def _keep_screen(shift: ShiftContext, state: State) -> str:
    """Journal the chat's last screen.

    It is taken before TERM where possible, as many clear it as they leave.
    """
    handover = state.departure
    if handover and (kept := shift.journal.kept_text(shift.name, handover.number, "screen")):
        looking.snapshot_of(shift)  # the history asks whether a key was pressed at the very end
        return kept
    earlier = shift.snapshot
    snapshot = looking.snapshot_of(shift)
    screen = shift.redact((snapshot and snapshot.screen) or (earlier and earlier.screen) or "")
    if handover:
        shift.journal.keep_text(shift.name, handover.number, "screen", screen)
    return screen


async def sweep(shift: ShiftContext, state: State) -> Swept | None:
    """None if something is still there."""
    if state.orders.wanted:
        await _if_possible(shift, in_thread(shift.holder.warm_up, PATIENCE))
    keeping = shift.chat_lane.run(partial(_keep_screen, shift, state), looking.LOOK_LIMIT, patience=PATIENCE)
    screen = await _if_possible(shift, keeping) or ""
    drafts = await _if_possible(shift, in_thread(partial(_last_drafts, shift, state), PATIENCE)) or ""
    if (ended := await in_thread(partial(end_processes, shift))) is None:
        return None
    if not host.ADOPTS_ORPHANS:
        await _if_possible(shift, in_thread(partial(_name_strays, shift, state), PATIENCE))
    patience = LAST_READING_PATIENCE if state.orders.wanted else PATIENCE
    jobs = tuple(command for command in ended if not _is_the_harness(shift, command))
    notes, worked_at = await asyncio.gather(
        shift.read_notes(state, patience), _finish_history(shift, state, jobs, patience)
    )
    foot = [line for line in screen.split("\n") if line.strip()][-SCREEN_LINES_KEPT:]
    is_recoverable = recording.has_unwritten_work(worked_at, notes)
    wrapper = shift.frozen.settings.wrapper if shift.frozen else None
    cause_of_death = wrappers.why_it_died(wrapper, shift.config.home, screen) if state.chat.seed_owed else ""
    return Swept(state.shift, jobs, notes, "\n".join(foot), is_recoverable, drafts, cause_of_death)


def _last_drafts(shift: ShiftContext, state: State) -> str:
    """The handover's drafts, with the keys that came too late for a look to see them in the box."""
    drafts = (state.departure and state.departure.draft) or ""
    if (status := shift.holder.status()) and status.shift == shift.number:
        last_keys = box.just_typed(status, (status.output_at or 0.0) - LAST_KEYS)
        for draft in (status.kept.get("draft"), last_keys):
            drafts = box.with_draft(drafts, draft and shift.redact(draft))
    return drafts


def end_processes(shift: ShiftContext) -> tuple[str, ...] | None:
    agent = shift.configured
    return sweeping.sweep(shift.holder, shift.number, agent.keep_processes, agent.stop_timeout, shift.redact)


def _name_strays(shift: ShiftContext, state: State) -> None:
    agent = shift.agent()
    if state.departure and state.chat.began_at:
        strays = processes.strays(str(agent.cwd), state.chat.began_at, agent.keep_processes)
        names = [
            f"{one_line(shift.redact(processes.command_of(process)), 120)} (pid {process.pid})"
            for process in strays[: sweeping.NAMED_LIMIT]
        ]
        if names:
            shift.journal.add_facts(shift.name, state.departure.number, left_running=names)


def _is_the_harness(shift: ShiftContext, command: str) -> bool:
    """Some harnesses run as two processes, and the second is no job that was cut short."""
    program = shift.frozen and shift.frozen.profile.command
    return bool(
        program and re.match(rf"(\S*node (-\S+ )*)?\S*/{re.escape(Path(program[0]).name)}\b", command)
    )


async def _finish_history(
    shift: ShiftContext, state: State, jobs: tuple[str, ...], patience: float
) -> float | None:
    """If this fails, the next seed says so. Returns what `recording.finish` does."""
    try:
        work = partial(recording.finish, shift, state, jobs)
        return await shift.history_lane.run(work, recording.RECORDING_LIMIT, patience=patience)
    except Exception as error:
        why = f"The end of the last shift's history could not be written: {cause(error).rstrip('.')}."
        log.warning(why, agent=shift.name, exc_info=not isinstance(error, OSError | ShiftlogError))
    if handover := state.departure:
        noting = partial(shift.journal.add_facts, shift.name, handover.number, history_missing=why)
        await _if_possible(shift, in_thread(noting, PATIENCE))
    return None


async def _if_possible(shift: ShiftContext, work: Awaitable[T]) -> T | None:
    try:
        return await work
    except Exception as error:
        is_a_bug = not isinstance(error, OSError | ShiftlogError)
        log.warning("went on without a look", agent=shift.name, why=cause(error), exc_info=is_a_bug)
        return None
