"""The daemon: one runner for each agent, and the services that they share."""

import asyncio
import os
import signal
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import structlog

from shiftlog import __version__, files
from shiftlog.config.load import load
from shiftlog.config.schema import Config
from shiftlog.errors import ShiftlogError
from shiftlog.harness import environment, profile
from shiftlog.home import Home
from shiftlog.journal.store import Journal
from shiftlog.shift.events import Event, Restart, Start, Stop
from shiftlog.shift.model import Phase
from shiftlog.supervisor import control
from shiftlog.supervisor.alerts import Courier
from shiftlog.supervisor.runner import Runner
from shiftlog.supervisor.scheduler import Timekeeper, new_scheduler
from shiftlog.supervisor.watcher import Watcher

log = structlog.get_logger("shiftlog")


@contextmanager
def sole_daemon(home: Home) -> Iterator[None]:
    home.make()
    lock = files.claim(home.daemon_lock)
    if lock is None:
        raise ShiftlogError(
            f"a daemon is already running for {home.root} (pid {files.claimant(home.daemon_lock)})."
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
        self._scheduler = new_scheduler()
        self._timekeeper = Timekeeper(self._scheduler, self.runners, journal)
        self._courier = Courier(lambda: self.config, journal)
        self._watcher = Watcher(self._notes_changed)

    async def serve(self) -> None:
        """Until TERM or INT. The chats live on, and the next daemon adopts them."""
        home, leaving = self.config.home, asyncio.Event()
        for number in (signal.SIGTERM, signal.SIGINT):
            self._loop.add_signal_handler(number, leaving.set)
        environment.install_command(home)
        log.info("daemon started", version=__version__, pid=os.getpid(), agents=len(self.config.agents))
        self._scheduler.start()
        self._scheduler.add_job(self._housekeeping, "interval", seconds=60)
        self._apply(self.config)
        await asyncio.sleep(
            0
        )  # each runner takes up where the last daemon left off, before any slot or order
        self._timekeeper.check(time.time())
        courier = asyncio.create_task(self._courier.run())
        async with control.serving(home.daemon_socket(), {"order": self._order}):
            await leaving.wait()
        self._scheduler.shutdown(wait=False)
        self._watcher.stop()
        for task in (courier, *self._tasks.values()):
            task.cancel()
        log.info("daemon stopped; the chats keep running")

    def _apply(self, config: Config) -> None:
        self.config = config
        for name, agent in config.agents.items():
            with suppress(OSError):  # reported when the agent starts
                agent.notes.parent.mkdir(parents=True, exist_ok=True)
            if name in self.runners:
                self.runners[name].reconfigure(config, agent)
            else:
                self.runners[name] = Runner(config, agent, self.journal, self._courier.wake)
                self._tasks[name] = asyncio.create_task(self.runners[name].run())
        self._watch_notes()

    def _watch_notes(self) -> None:
        self._watcher.watch({runner.worker.agent.notes: name for name, runner in self.runners.items()})

    def _notes_changed(self, name: str) -> None:
        if runner := self.runners.get(name):
            self._loop.call_soon_threadsafe(runner.look_in, 0.01)

    async def _housekeeping(self) -> None:
        self._watch_notes()

    async def _order(self, request: dict[str, Any]) -> dict[str, Any]:
        """Answers, for each agent, the first shift that would satisfy the order."""
        if not set(request["agents"]) <= self.runners.keys():  # added since we started
            self._apply(checked(load(self.config.home)))
            self._timekeeper.check(time.time())
        shifts = {}
        for name in request["agents"]:
            runner = self.runners[self.config.agent(name).name]
            before = runner.state
            orders: dict[str, Event] = {
                "start": Start(),
                "restart": Restart(),
                "stop": Stop(now=bool(request.get("now"))),
            }
            runner.dispatch(orders[request["order"]])
            on_duty = request["order"] == "start" and runner.state.phase in (Phase.STARTING, Phase.RUNNING)
            shifts[name] = before.shift + (not on_duty and before.phase is not Phase.LAUNCHING)
        return {"shifts": shifts}


async def stop_without_daemon(config: Config, journal: Journal, names: list[str]) -> None:
    """`stop --now` with the daemon down: the same runners, for these agents alone, until they stop."""
    runners = [Runner(config, config.agent(name), journal, lambda: None) for name in names]
    for runner in runners:
        runner.dispatch(Stop(now=True))
    tasks = [asyncio.create_task(runner.run()) for runner in runners]
    try:
        async with asyncio.timeout(60 + 2 * max(runner.worker.agent.stop_timeout for runner in runners)):
            while not all(runner.resumed and runner.state.phase is Phase.STOPPED for runner in runners):
                for runner in runners:
                    if runner.state.wanted:  # a chat that the journal did not know of was adopted
                        runner.dispatch(Stop(now=True))
                await asyncio.sleep(0.02)
    except TimeoutError:
        left = ", ".join(runner.name for runner in runners if runner.state.phase is not Phase.STOPPED)
        raise ShiftlogError(f"could not end every process of {left}. See `shiftlog logs`.") from None
    finally:
        for task in tasks:
            task.cancel()
