"""Carries out Prepare and Launch: from a free notes file to a running chat."""

import os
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
from shiftlog.supervisor.work import history_follower, recovery
from shiftlog.supervisor.work.history_follower import HistoryFollower
from shiftlog.supervisor.work.notes_follower import NotesFollower
from shiftlog.supervisor.work.shift import Shift
from shiftlog.supervisor.work.shift_chat import ShiftChat
from shiftlog.system import cancelling, files
from shiftlog.terminal.client import HolderStatus


class Starter:
    def __init__(self, shift: Shift, chat: ShiftChat, notes: NotesFollower, history: HistoryFollower) -> None:
        self.waits_for: str | None = None  # the agent whose chat has the notes file that this shift needs
        self.known_version: str | None = None  # of the harness, from the Check that ended the shift before
        self.follows_a_sweep = False  # this daemon saw the last shift's processes gone
        self._shift, self._chat, self._notes, self._history = shift, chat, notes, history
        self._launcher: Launcher | None = None  # from Prepare, for Launch

    async def prepare(self, state: State) -> Prepared | NotesInUse | LaunchFailed:
        return await self._notes.lane.run(partial(self._prepare, state), PREPARE_LIMIT)

    async def reseed(self, state: State) -> Reseeded:
        arrival = state.arrival
        assert arrival
        await self._history.lane.run(
            partial(self._history.hand_over, arrival.number), history_follower.RECORDING_LIMIT
        )
        was_recovered = (
            arrival.recovery is Recovery.DUE and (await recovery.recover(self._shift, state)).has_notes
        )
        return await self._notes.lane.run(partial(self._reseed, state, was_recovered), PREPARE_LIMIT)

    def _reseed(self, state: State, was_recovered: bool) -> Reseeded:
        assert state.arrival
        frozen = self._shift.setup()
        launcher = Launcher(
            self._shift.config, self._shift.agent(), state.shift, frozen.profile if frozen else None
        )
        missing = self._write_seed(state, launcher).missing
        owes_receipt = "code" in self._shift.journal.facts(self._shift.name, state.arrival.number)
        return Reseeded(
            state.shift,
            owes_receipt,
            self._shift.journal.agent(self._shift.name).entries_seen,
            was_recovered,
            missing,
        )

    async def launch(self, state: State) -> Launched | LaunchFailed:
        return await self._chat.lane.run(partial(self._launch, state), LAUNCH_LIMIT)

    def _prepare(self, state: State) -> Prepared | NotesInUse | LaunchFailed:
        try:
            if status := self._own_holder():  # an earlier daemon has started this very shift
                return self._take_over(state, status)
            launcher = Launcher(self._shift.config, self._shift.configured, state.shift)
            preflight.check_launch(launcher)
        except JournalError:
            raise
        except (OSError, ShiftlogError) as error:
            return LaunchFailed(state.shift, cause(error), checkable=True)
        try:
            self.waits_for = self._freeze(launcher)
            if self.waits_for:
                return NotesInUse(state.shift, self.waits_for)
            # An earlier daemon may have started this shift, and lost the holder but not the chat.
            if (
                self._chat.holder.exists() or not self.follows_a_sweep
            ) and self._chat.end_processes() is None:
                raise ShiftlogError("processes of an earlier chat will not end.")
            return self._write_seed(state, launcher)
        except JournalError:
            raise
        except (OSError, ShiftlogError) as error:
            return LaunchFailed(state.shift, cause(error))

    def _own_holder(self) -> HolderStatus | None:
        status = self._chat.holder.status()
        return status if status and status.shift == self._shift.number else None

    def _take_over(self, state: State, status: HolderStatus) -> Prepared:
        assert state.arrival
        self._launcher = Launcher(self._shift.config, self._shift.configured, state.shift)
        if self._shift.setup() is None:
            self._shift.adopt(status.pid, status.started_at)
        return Prepared(
            state.shift,
            tuple(self._shift.journal.facts(self._shift.name, state.arrival.number).get("missing", ())),
        )

    def _freeze(self, launcher: Launcher) -> str | None:
        """Journal the shift's settings, which claims its notes file. Returns who has it, if another does."""
        journal, agent = self._shift.journal, launcher.agent
        frozen = settings.freeze(
            self._shift.config, agent, launcher.profile, launcher.env, self._shift.clock.wall()
        )
        if earlier := settings.latest(journal, agent.name):
            previous_seed = journal.coverage.previous_seed(agent.name)
            no_chat_has_heard = previous_seed is None or previous_seed.at < earlier.began_at
            if earlier.notes_moved_from and no_chat_has_heard:
                frozen = _moved(frozen, earlier.notes_moved_from, earlier.earlier_began_at)
            elif os.path.realpath(host.true_spelling(str(earlier.notes))) != os.path.realpath(agent.notes):
                frozen = _moved(frozen, earlier.notes, earlier.began_at)
        notes = os.path.realpath(agent.notes)
        with journal.db.transaction():
            cancelling.check()
            if other := journal.shifts.user_of(notes, besides=agent.name):
                return other
            settings.save(journal, agent.name, self._shift.number, frozen)
        self._shift.frozen = frozen
        return None

    def _write_seed(self, state: State, launcher: Launcher) -> Prepared:
        journal, home, name, arrival = (
            self._shift.journal,
            self._shift.config.home,
            self._shift.name,
            state.arrival,
        )
        assert arrival and self._shift.frozen
        home.private(name).mkdir(parents=True, exist_ok=True, mode=0o700)
        moved_from = self._shift.frozen.settings.notes_moved_from if state.phase is Phase.PREPARING else None
        if moved_from:
            self._notes.tracker().bring_over(moved_from, self._shift.frozen.settings.earlier_began_at)
            self._shift.agenda().bring_over(moved_from, self._shift.clock.wall())
        dated, now = self._notes.tracker().make_ready(arrival), self._shift.clock.wall()
        composed = seed.compose_or_apologise(
            seed.SeedSources(
                self._shift.config,
                launcher,
                journal,
                dated,
                arrival,
                now,
                home.catch_up_file(name),
                moved_from,
            )
        )
        cancelling.check()
        files.write(home.seed_file(name), composed.text)
        with journal.db.transaction():
            journal.coverage.add_seed(name, now, composed.covered)
            journal.keep_text(name, arrival.number, "seed", composed.text)
            journal.add_facts(name, arrival.number, **composed.facts)
            journal.claim_flags(name, arrival.number)
        self._launcher = launcher
        return Prepared(state.shift, tuple(composed.facts["missing"]))

    def _launch(self, state: State) -> Launched | LaunchFailed:
        launcher, arrival = self._launcher, state.arrival
        assert launcher and arrival
        owes_receipt = "code" in self._shift.journal.facts(self._shift.name, arrival.number)
        entries = self._shift.journal.agent(self._shift.name).entries_seen
        try:
            seed_file = self._shift.config.home.seed_file(self._shift.name)
            status = self._own_holder() or launcher.start(
                seed_file.read_text(encoding="utf-8"),
                self._chat.holder,
                self._shift.for_history,
                self._shift.clock.wall(),
            )
        except (OSError, ShiftlogError) as error:
            return LaunchFailed(state.shift, cause(error))
        birth = host.birth(status.pid)
        version = (self.known_version if arrival.stop is not Ending.CRASHED else None) or launcher.version()
        return Launched(
            state.shift, status.pid, owes_receipt, launcher.seed_is_typed, version, birth, entries
        )


def _moved(frozen: settings.ShiftSetup, notes: Path, began_at: float) -> settings.ShiftSetup:
    return replace(
        frozen, settings=replace(frozen.settings, notes_moved_from=notes, earlier_began_at=began_at)
    )
