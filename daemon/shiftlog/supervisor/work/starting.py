"""Prepare and Launch: from a free notes file to a running chat."""

import os
import time
from dataclasses import replace
from functools import partial
from pathlib import Path

from shiftlog.catchup import seed
from shiftlog.errors import ShiftlogError, cause
from shiftlog.harness import preflight, settings
from shiftlog.harness.launcher import Launcher
from shiftlog.journal.database import JournalError
from shiftlog.platform import host
from shiftlog.shift.arrival import LAUNCH_LIMIT, PREPARE_LIMIT
from shiftlog.shift.events import Launched, LaunchFailed, NotesInUse, Prepared, Reseeded
from shiftlog.shift.model import Ending, Phase, Recovery
from shiftlog.shift.state import State
from shiftlog.supervisor.work import ending, recording, recovering
from shiftlog.supervisor.work.context import ShiftContext
from shiftlog.system import cancelling, files
from shiftlog.terminal.client import HolderStatus


async def prepare(shift: ShiftContext, state: State) -> Prepared | NotesInUse | LaunchFailed:
    return await shift.notes_lane.run(partial(_prepare, shift, state), PREPARE_LIMIT)


async def reseed(shift: ShiftContext, state: State) -> Reseeded:
    arrival = state.arrival
    assert arrival
    await shift.history_lane.run(
        partial(recording.hand_over, shift, arrival.number), recording.RECORDING_LIMIT
    )
    was_recovered = arrival.recovery is Recovery.DUE and (await recovering.recover(shift, state)).has_notes
    return await shift.notes_lane.run(partial(_reseed, shift, state, was_recovered), PREPARE_LIMIT)


def _reseed(shift: ShiftContext, state: State, was_recovered: bool) -> Reseeded:
    assert state.arrival
    frozen = shift.settings()
    launcher = Launcher(shift.config, shift.agent(), state.shift, frozen.profile if frozen else None)
    missing = _write_seed(shift, state, launcher).missing
    owes_receipt = "code" in shift.journal.facts(shift.name, state.arrival.number)
    return Reseeded(
        state.shift, owes_receipt, shift.journal.agent(shift.name).entries_seen, was_recovered, missing
    )


async def launch(shift: ShiftContext, state: State) -> Launched | LaunchFailed:
    return await shift.chat_lane.run(partial(_launch, shift, state), LAUNCH_LIMIT)


def _prepare(shift: ShiftContext, state: State) -> Prepared | NotesInUse | LaunchFailed:
    try:
        if status := _own_holder(shift):  # an earlier daemon has started this very shift
            return _take_over(shift, state, status)
        launcher = Launcher(shift.config, shift.configured, state.shift)
        preflight.check_launch(launcher)
    except JournalError:
        raise
    except (OSError, ShiftlogError) as error:
        return LaunchFailed(state.shift, cause(error), checkable=True)
    try:
        shift.waits_for = _freeze(shift, launcher)
        if shift.waits_for:
            return NotesInUse(state.shift, shift.waits_for)
        # An earlier daemon may have started this shift, and lost the holder but not the chat.
        if (shift.holder.exists() or not shift.follows_a_sweep) and ending.end_processes(shift) is None:
            raise ShiftlogError("processes of an earlier chat will not end.")
        return _write_seed(shift, state, launcher)
    except JournalError:
        raise
    except (OSError, ShiftlogError) as error:
        return LaunchFailed(state.shift, cause(error))


def _own_holder(shift: ShiftContext) -> HolderStatus | None:
    status = shift.holder.status()
    return status if status and status.shift == shift.number else None


def _take_over(shift: ShiftContext, state: State, status: HolderStatus) -> Prepared:
    assert state.arrival
    shift.launcher = Launcher(shift.config, shift.configured, state.shift)
    if shift.settings() is None:
        shift.frozen = settings.work_out(
            shift.config, shift.configured, state.shift, status.pid, status.started_at
        )
        settings.save(shift.journal, shift.name, state.shift, shift.frozen)
    return Prepared(
        state.shift, tuple(shift.journal.facts(shift.name, state.arrival.number).get("missing", ()))
    )


def _freeze(shift: ShiftContext, launcher: Launcher) -> str | None:
    """Journal the shift's settings, which claims its notes file. Returns who has it, if another does."""
    journal, agent = shift.journal, launcher.agent
    frozen = settings.freeze(shift.config, agent, launcher.profile, launcher.env, time.time())
    if earlier := settings.latest(journal, agent.name):
        previous_seed = journal.previous_seed(agent.name)
        no_chat_has_heard = previous_seed is None or previous_seed[0] < earlier.began_at
        if earlier.notes_moved_from and no_chat_has_heard:
            frozen = _moved(frozen, earlier.notes_moved_from, earlier.earlier_began_at)
        elif os.path.realpath(host.true_spelling(str(earlier.notes))) != os.path.realpath(agent.notes):
            frozen = _moved(frozen, earlier.notes, earlier.began_at)
    notes = os.path.realpath(agent.notes)
    with journal.db.transaction():
        cancelling.check()
        if other := journal.shifts.user_of(notes, besides=agent.name):
            return other
        settings.save(journal, agent.name, shift.number, frozen)
    shift.frozen = frozen
    return None


def _moved(frozen: settings.ShiftSetup, notes: Path, began_at: float) -> settings.ShiftSetup:
    return replace(
        frozen, settings=replace(frozen.settings, notes_moved_from=notes, earlier_began_at=began_at)
    )


def _write_seed(shift: ShiftContext, state: State, launcher: Launcher) -> Prepared:
    journal, home, name, arrival = shift.journal, shift.config.home, shift.name, state.arrival
    assert arrival and shift.frozen
    home.private(name).mkdir(parents=True, exist_ok=True, mode=0o700)
    moved_from = shift.frozen.settings.notes_moved_from if state.phase is Phase.PREPARING else None
    if moved_from:
        shift.tracker().bring_over(moved_from, shift.frozen.settings.earlier_began_at)
    dated, now = shift.tracker().make_ready(arrival), time.time()
    composed = seed.compose_or_apologise(
        seed.SeedSources(
            shift.config,
            launcher,
            journal,
            dated,
            arrival,
            now,
            home.catch_up_file(name),
            shift.redactor(),
            moved_from,
        )
    )
    cancelling.check()
    files.write(home.seed_file(name), composed.text)
    with journal.db.transaction():
        journal.add_tips(name, now, "seed", composed.tips)
        journal.keep_text(name, arrival.number, "seed", shift.redact(composed.text))
        journal.add_facts(name, arrival.number, **composed.facts)
        journal.claim_flags(name, arrival.number)
    shift.launcher = launcher
    return Prepared(state.shift, tuple(composed.facts["missing"]))


def _launch(shift: ShiftContext, state: State) -> Launched | LaunchFailed:
    launcher, arrival = shift.launcher, state.arrival
    assert launcher and arrival
    owes_receipt = "code" in shift.journal.facts(shift.name, arrival.number)
    entries = shift.journal.agent(shift.name).entries_seen
    try:
        seed_file = shift.config.home.seed_file(shift.name)
        status = _own_holder(shift) or launcher.start(seed_file.read_text(encoding="utf-8"), shift.holder)
    except (OSError, ShiftlogError) as error:
        return LaunchFailed(state.shift, cause(error))
    birth = host.birth(status.pid)
    version = (shift.known_version if arrival.stop is not Ending.CRASHED else None) or launcher.version()
    return Launched(state.shift, status.pid, owes_receipt, launcher.seed_is_typed, version, birth, entries)
