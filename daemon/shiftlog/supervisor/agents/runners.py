"""All the agents together: one runner for each, in step with the config, and whose turn it is."""

import asyncio
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from shiftlog.config import load
from shiftlog.config.schema import Agent, Config
from shiftlog.control.api import Changes
from shiftlog.errors import ShiftlogError
from shiftlog.harness import environment, preflight
from shiftlog.notes import hold
from shiftlog.notes.writing import archive
from shiftlog.shift.events import Admitted, HandoverNeeded, InboxChanged, PutBack, Removed
from shiftlog.shift.model import Phase, Reason
from shiftlog.shift.state import State
from shiftlog.supervisor.agents import gate
from shiftlog.supervisor.agents.file_watcher import FileWatcher
from shiftlog.supervisor.agents.runner import Runner
from shiftlog.supervisor.work.shift import Services
from shiftlog.system.threads import Lane, in_thread

FOLDER_PATIENCE = 2.0  # a folder may be on a disk that has hung, and then each launch says so
_BOARD = "the board"  # no agent can have this name


class Runners:
    def __init__(
        self, services: Services, config: Config, file_changed: Callable[[str | None], None]
    ) -> None:
        """`file_changed` is told whose notes may have changed, or None for the board."""
        self.config = config
        self._tell_of_file = file_changed
        self.by_name: dict[str, Runner] = {}
        self._services = services
        self._loop = asyncio.get_running_loop()
        self._file_watcher: FileWatcher | None = None
        self._folder_lane = Lane()
        self._watched: Mapping[str, Path] = {}

    async def take_on(self) -> None:
        """Start a runner for each agent, and for any that has left the config but not stopped."""
        config = self.config
        rows = await in_thread(self._services.journal.agents)
        states = dict.fromkeys(config.agents, State()) | {name: row.state for name, row in rows.items()}
        await self._make_folders()
        for name, state in states.items():
            if name in config.agents:
                self._add(config.agents[name], state, PutBack())
            elif state.phase is not Phase.STOPPED:
                self._add(load.with_defaults_only(name, config.home), state, Removed())
        self._services.changed()

    async def apply(self, config: Config) -> Changes:
        old = self.config.agents
        changes = Changes(
            added=[name for name in config.agents if name not in old],
            changed=[name for name, agent in config.agents.items() if old.get(name, agent) != agent],
            removed=[name for name in old if name not in config.agents],
        )
        rows = await in_thread(self._services.journal.agents)
        self.config = config
        await self._make_folders()
        for name, runner in self.by_name.items():
            runner.reconfigure(config, config.agents.get(name, runner.shift.configured))
        # Told in the order of the reloads, however quickly an agent is removed and put back.
        for name in changes["removed"]:
            self.by_name[name].tell_soon(Removed(), topic="config")
        for name in changes["added"]:
            if name in self.by_name:
                self.by_name[name].tell_soon(PutBack(), topic="config")
            else:
                self._add(config.agents[name], rows[name].state if name in rows else State(), PutBack())
        self._services.changed()
        return changes

    async def let_go(self, name: str) -> None:
        """Leave a stopped agent's files alone. If the next config has it, it is taken on again."""
        if self.by_name[name].state.phase is not Phase.STOPPED:
            raise ShiftlogError(f"{name} is not stopped.")
        self.config = replace(
            self.config, agents={key: agent for key, agent in self.config.agents.items() if key != name}
        )
        runner = self.by_name.pop(name)
        runner.stop()
        for lane in (runner.crew.notes.lane, self._folder_lane):  # wait for work that has begun
            await lane.run(lambda: None, 60)

    def _add(self, agent: Agent, state: State, first: PutBack | Removed) -> None:
        self.by_name[agent.name] = Runner(self._services, self.config, agent, state)
        self.by_name[agent.name].start(first)

    def stop(self) -> None:
        for runner in self.by_name.values():
            runner.stop()
        if self._file_watcher:
            self._file_watcher.stop()

    async def review(self) -> None:
        """Do what follows from the agents' states taken together."""
        states = {name: runner.state for name, runner in self.by_name.items() if runner.has_resumed}
        admitted = gate.admitted(states, self.config.max_parallel)
        await asyncio.gather(*(self.by_name[name].tell(Admitted(states[name].shift)) for name in admitted))
        self._free_wanted_notes()
        if self._watched != self.notes_files():
            await self.watch_files()

    def _free_wanted_notes(self) -> None:
        """Hand over a chat whose notes file the config has given to an agent that is now waiting for it."""
        for waiting in self.by_name.values():
            user = self.by_name.get(waiting.crew.starter.waits_for or "")
            if user and user.state.phase is Phase.RUNNING:
                user.tell_soon(HandoverNeeded(user.state.shift, Reason.SETTINGS))

    def notify(self, agent: str | None) -> None:
        """Pass on that an agent's inbox, or the incidents, have been changed in the journal."""
        if agent in self.by_name:
            self.by_name[agent].tell_soon(InboxChanged())
        self._services.changed()

    async def look_for_mail(self) -> None:
        """Find the messages whose sender could not tell us of them, and those that have expired."""
        for name in await in_thread(self._services.journal.inbox.agents_with_mail):
            if name in self.by_name:
                self.by_name[name].tell_soon(InboxChanged())

    # Files

    def notes_files(self) -> dict[str, Path]:
        return {
            name: runner.shift.frozen.settings.notes if runner.shift.frozen else runner.shift.configured.notes
            for name, runner in self.by_name.items()
        }

    async def watch_files(self) -> None:
        """Watch the board and each agent's notes, and look at any notes whose change went unheard."""
        self._watched = notes = self.notes_files()
        crews = [runner.crew for runner in self.by_name.values()]

        def watch() -> None:
            self._file_watcher = self._file_watcher or FileWatcher(self._file_changed)
            self._file_watcher.watch(
                {
                    file: name
                    for name, path in notes.items()
                    for file in (path, hold.path(path, name), archive.folder(path))
                }
                | {self.config.board: _BOARD}
            )
            for crew in crews:
                if crew.notes.is_behind():
                    self._file_changed(crew.shift.name)

        with suppress(ShiftlogError):
            await self._folder_lane.run(watch, 60, patience=FOLDER_PATIENCE)

    def _file_changed(self, name: str) -> None:
        """Pass on news of a file, from the watcher's thread."""
        self._loop.call_soon_threadsafe(self._tell_of_file, None if name == _BOARD else name)
        if runner := self.by_name.get(name):
            self._loop.call_soon_threadsafe(runner.look_in, 0.01)

    async def _make_folders(self) -> None:
        """Make the folders of the notes and the board. A sandbox or a watch needs one that exists."""
        config = self.config

        def make() -> None:
            with suppress(OSError):  # each launch tries again, and reports it
                environment.install_command(config.home)
            with suppress(OSError):
                config.board.parent.mkdir(parents=True, exist_ok=True)
            for agent in config.agents.values():
                with suppress(OSError):
                    preflight.make_notes_folder(config.home, agent)

        with suppress(ShiftlogError):
            await self._folder_lane.run(make, 60, patience=FOLDER_PATIENCE)
