"""The daemon: one runner for each agent, and the services that they share."""

import asyncio
import os
import signal
import time
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial

import structlog

from shiftlog import __version__, locks
from shiftlog.config.load import load
from shiftlog.config.schema import Config
from shiftlog.errors import ShiftlogError
from shiftlog.harness import environment, profile
from shiftlog.home import Home
from shiftlog.journal.store import Journal
from shiftlog.notes import hold
from shiftlog.report import overview
from shiftlog.service import doctor, system
from shiftlog.shift.events import Admitted, Event, Restart, Start, Stop
from shiftlog.shift.model import Phase
from shiftlog.supervisor import control, gate, memory_monitor
from shiftlog.supervisor.alerts import AlertSender
from shiftlog.supervisor.chores import Chores, every
from shiftlog.supervisor.file_watcher import FileWatcher
from shiftlog.supervisor.runner import Runner
from shiftlog.supervisor.scheduler import TICK, SlotScheduler
from shiftlog.supervisor.threads import in_thread
from shiftlog.terminal.protocol import Header

log = structlog.get_logger("shiftlog")


@contextmanager
def sole_daemon(home: Home) -> Iterator[None]:
    home.make()
    lock = locks.claim(home.daemon_lock)
    if lock is None:
        raise ShiftlogError(
            f"a daemon is already running for {home.root} (pid {locks.claimant(home.daemon_lock)})."
        )
    try:
        yield
    finally:
        os.close(lock)


def checked(config: Config) -> Config:
    for agent in config.agents.values():
        profile.for_agent(agent, config.home)
    return config


class Daemon:
    def __init__(self, config: Config, journal: Journal) -> None:
        self.config = config
        self.journal = journal
        self.runners: dict[str, Runner] = {}
        self._tasks: dict[str, asyncio.Task[None]] = {}
        self._loop = asyncio.get_running_loop()
        self._slots = SlotScheduler(self.runners, journal)
        self._alert_sender = AlertSender(lambda: self.config, journal)
        self._watcher = FileWatcher(self._notes_changed)
        self._review_due = False

    async def serve(self) -> None:
        """Until TERM or INT. The chats live on, and the next daemon adopts them."""
        home, leaving = self.config.home, asyncio.Event()
        for number in (signal.SIGTERM, signal.SIGINT):
            self._loop.add_signal_handler(number, leaving.set)
        self._loop.add_signal_handler(signal.SIGHUP, self._hung_up)
        with suppress(OSError):  # tried again, and reported, at each launch
            environment.install_command(home)
        log.info("daemon started", version=__version__, pid=os.getpid(), agents=len(self.config.agents))
        self._apply(self.config)
        # Each runner takes up where the last daemon left off, before any slot or order.
        await asyncio.sleep(0)
        chores = [asyncio.create_task(every(pause, chore)) for pause, chore in self._chores()]
        handlers = {
            "order": self._order,
            "reload": self._reload,
            "doctor": self._doctor,
            "status": self._status,
        }
        async with control.serving(home.daemon_socket(), handlers):
            system.notify("READY=1")
            await leaving.wait()
        system.notify("STOPPING=1")
        for task in (*chores, *self._tasks.values()):
            task.cancel()
        self._slots.stop()
        self._watcher.stop()
        log.info("daemon stopped; the chats keep running")

    def _chores(self) -> list[tuple[Callable[[], float], Callable[[], Awaitable[None]]]]:
        async def watchdog() -> None:
            system.notify("WATCHDOG=1")

        async def housekeeping() -> None:
            self._watch_notes()
            for runner in self.runners.values():
                if runner.worker.tracker.is_behind():  # a file event was lost
                    runner.look_in(0)
            self._review()

        chores = Chores(lambda: self.config, self.journal, self._alert_sender)
        return [
            (lambda: TICK, self._slots.tick),
            (lambda: 60, housekeeping),
            (lambda: TICK, chores.digest),
            (lambda: memory_monitor.PAUSE, memory_monitor.MemoryMonitor(self.runners, self.journal).measure),
            (lambda: self.config.alerts.heartbeat_every, chores.heartbeat),
            (lambda: 60 if self.config.metrics_file else TICK, chores.metrics),
            (lambda: 6 * 3600, chores.pruning),
            (lambda: system.watchdog_interval() or 86400, watchdog),
        ]

    def _apply(self, config: Config) -> Header:
        old, self.config = self.config.agents, config
        changes = {
            "added": [name for name in config.agents if name not in self.runners],
            "changed": [name for name, agent in config.agents.items() if old.get(name, agent) != agent],
            "removed": [name for name in old if name not in config.agents],
        }
        with suppress(OSError):  # a sandbox can only be given a folder that exists
            config.board.parent.mkdir(parents=True, exist_ok=True)
        for name, agent in config.agents.items():
            with suppress(OSError):  # reported when the agent starts
                agent.notes.parent.mkdir(parents=True, exist_ok=True)
            if name in self.runners:
                self.runners[name].reconfigure(config, agent)
            else:
                self.runners[name] = Runner(config, agent, self.journal, self._changed)
                self._tasks[name] = asyncio.create_task(self.runners[name].run())
        for name in changes["removed"]:
            self.runners[name].dispatch(Stop())
        self._watch_notes()
        self._changed()
        return changes

    def _changed(self) -> None:
        if not self._review_due:
            self._review_due = True
            self._loop.call_soon(self._review)

    def _review(self) -> None:
        """What follows from the agents' states taken together."""
        self._review_due = False
        self._alert_sender.collect()
        if failures := [runner.failure for runner in self.runners.values() if runner.failure]:
            self._alert_sender.trouble(
                "daemon-stuck", f"shiftlog cannot do its work; the chats live on. {failures[0]}"
            )
        else:
            self._alert_sender.clear("daemon-stuck", "shiftlog is working again.")
        with suppress(ShiftlogError):  # tried again at the next review
            states = {name: runner.state for name, runner in self.runners.items() if runner.resumed}
            for name in gate.admitted(states, self.config.max_parallel):
                self.runners[name].dispatch(Admitted(states[name].shift))
            for name, state in states.items():
                if name not in self.config.agents and state.phase is Phase.STOPPED:
                    # Wanted again, should it come back to the config.
                    self.journal.save(name, replace(state, wanted=True), [], time.time())
                    self._tasks.pop(name).cancel()
                    del self.runners[name]

    def _watch_notes(self) -> None:
        notes = {name: runner.worker.agent.notes for name, runner in self.runners.items()}
        self._watcher.watch(
            {file: name for name, path in notes.items() for file in (path, hold.path(path, name))}
        )

    def _notes_changed(self, name: str) -> None:
        if runner := self.runners.get(name):
            self._loop.call_soon_threadsafe(runner.look_in, 0.01)

    def _read_config(self) -> Header:
        changes = self._apply(checked(load(self.config.home)))
        self._slots.check(time.time())
        log.info("config reloaded", **{kind: names for kind, names in changes.items() if names})
        self._alert_sender.clear("bad-config", "The config has been reloaded.")
        return changes

    def _hung_up(self) -> None:
        try:
            self._read_config()
        except ShiftlogError as error:
            log.error("the config was not reloaded; the old one stays", why=str(error))
            self._alert_sender.trouble(
                "bad-config", f"The config was not reloaded; the old one stays. {error}"
            )

    # Requests

    async def _reload(self, _: Header) -> Header:
        return self._read_config()

    async def _doctor(self, request: Header) -> Header:
        examine = partial(
            doctor.examine, self.config, system.System(), in_daemon=True, test_alert=request["test_alert"]
        )
        return {
            "findings": [
                await in_thread(partial(doctor.compare_config, self.config)),
                *await in_thread(examine),
            ]
        }

    async def _status(self, request: Header) -> Header:
        """With the config's signature, so that the asker can tell if the file has changed since."""
        config = self.config
        answer = await in_thread(partial(overview.shown, config, request["name"], as_json=request["json"]))
        return answer | {"config": config.fingerprint}

    async def _order(self, request: Header) -> Header:
        """Answers, for each agent, the first shift that would satisfy the order."""
        if not set(request["agents"]) <= self.config.agents.keys():  # added since we started
            self._read_config()
        stop = Stop(now=bool(request.get("now")), until=request.get("until"))
        orders: dict[str, Event] = {"start": Start(), "restart": Restart(), "stop": stop}
        shifts = {}
        for name in request["agents"]:
            runner = self.runners[self.config.agent(name).name]
            before = runner.state
            runner.dispatch(orders[request["order"]])
            stays = request["order"] == "start" and before.wanted and before.has_chat_on_duty
            shifts[name] = before.shift + (not stays and before.phase is not Phase.LAUNCHING)
        if stop.until:
            self._slots.check(time.time())
        return {"shifts": shifts}
