"""The daemon: the agents, the services that they share, and the answers to commands."""

import asyncio
import os
import signal
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import partial
from typing import assert_never

import structlog

from shiftlog import __version__
from shiftlog.alerts.dispatcher import AlertDispatcher
from shiftlog.config.schema import Config
from shiftlog.control import api
from shiftlog.errors import ShiftlogError
from shiftlog.incidents.incident import Problem
from shiftlog.incidents.kinds import IncidentKind
from shiftlog.journal.database import JournalError, LockedJournalError
from shiftlog.journal.store import Journal
from shiftlog.report import schema, status
from shiftlog.service import doctor, system
from shiftlog.shift.events import Event, Restart, Start, Stop
from shiftlog.shift.model import BEFORE_CHAT, ON_DUTY
from shiftlog.supervisor import control_server, renaming
from shiftlog.supervisor.agents import process_monitor
from shiftlog.supervisor.agents.runners import Runners
from shiftlog.supervisor.checks.faults import Faults
from shiftlog.supervisor.checks.inbox_checks import InboxChecks
from shiftlog.supervisor.checks.installation import RESTART_ME, Installation
from shiftlog.supervisor.checks.own_incidents import OwnIncidents
from shiftlog.supervisor.config_file import ConfigFile
from shiftlog.supervisor.phone_keeper import PhoneKeeper
from shiftlog.supervisor.timed import slot_tracker
from shiftlog.supervisor.timed.scheduler import Scheduler
from shiftlog.supervisor.timed.timetables import Timetables
from shiftlog.supervisor.timed.upkeep import Upkeep
from shiftlog.supervisor.work.shift import Services
from shiftlog.system.threads import in_thread
from shiftlog.times.clock import Clock

SELF_CHECK_EVERY = 10.0
ORDER_PATIENCE = 15.0  # with a locked journal. The command that gave the order waits for longer.

log = structlog.get_logger("shiftlog")


class Daemon:
    def __init__(
        self,
        config_file: ConfigFile,
        config: Config,
        journal: Journal,
        installation: Installation,
        clock: Clock,
    ) -> None:
        self._clock = clock
        self._loop = asyncio.get_running_loop()
        self._config_file, self._journal, self._installation = config_file, journal, installation
        self._exit_code: asyncio.Future[int] = self._loop.create_future()
        self._news = (asyncio.Event(), asyncio.Event())  # for each of the two reviews
        self._faults = Faults(None, clock, self._changed)
        self._found: list[Problem] = []  # by the latest self-check
        self._bad_config: Problem | None = None  # from a reload that nobody was waiting on
        self._reloading = asyncio.Lock()
        self._tasks: set[asyncio.Task[None]] = set()
        self._agents = Runners(
            Services(journal, clock, installation, self._changed), config, self._file_changed
        )
        self._alerts = AlertDispatcher(lambda: self._agents.config, journal, clock, self._changed)
        self._phone = PhoneKeeper(lambda: self._agents.config, journal, clock, self._notify, self._changed)
        self._own_incidents = OwnIncidents(journal, self._alerts)
        self._scheduler = Scheduler(self._faults)
        self._inbox_checks = InboxChecks(
            lambda: self._agents.config,
            self._agents.notes_files,
            journal,
            self._scheduler,
            clock,
            self._agents.notify,
        )
        self._timetables = Timetables(
            self._agents, journal, self._scheduler, clock, self._status, self._inbox_checks.check_budgets
        )
        self._upkeep = Upkeep(self._scheduler, journal, clock, self._status, self._changed)

    async def serve(self) -> int:
        """Run until TERM or INT, and return the exit code.

        The chats live on, for the next daemon to adopt.
        """
        config = self._agents.config
        for number in (signal.SIGTERM, signal.SIGINT):
            self._loop.add_signal_handler(number, self._exit, 0)
        log.info("daemon started", version=__version__, pid=os.getpid(), agents=len(config.agents))
        async with self._reloading:
            self._loop.add_signal_handler(signal.SIGHUP, lambda: self._spawn(self._reload_on_signal))
            await self._phone.follow()
            await self._alerts.set_channels(self._phone.channel)
            await self._agents.take_on()
        self._spawn(partial(self._on_news, self._news[0], "let a handover begin", self._agents.review))
        self._spawn(partial(self._on_news, self._news[1], "list its own problems", self._review_problems))
        async with control_server.serving(await in_thread(config.home.daemon_socket), self._answer):
            self._plan_timed_work()
            system.notify("READY=1")
            code = await self._exit_code
        system.notify("STOPPING=1")
        self._scheduler.stop()
        self._agents.stop()
        for task in self._tasks:  # or they would act on the stopped agents while we wait for the alerts
            task.cancel()
        await asyncio.gather(self._alerts.stop(), self._phone.stop())
        log.info("daemon stopped; the chats keep running")
        return code

    def _exit(self, code: int) -> None:
        if not self._exit_code.done():
            self._exit_code.set_result(code)

    def _spawn(self, work: Callable[[], Awaitable[None]]) -> None:
        task = asyncio.ensure_future(work())
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)

    def _plan_timed_work(self) -> None:
        every = self._scheduler.every
        monitor = process_monitor.ProcessMonitor(self._agents.by_name, self._journal, self._clock)
        every(slot_tracker.REVIEW_EVERY, "follow the timetables", self._follow_timetables)
        every(process_monitor.ROUND_EVERY, "check the chats' processes", monitor.go_round)
        every(SELF_CHECK_EVERY, "check itself", self._check_self)
        every(60, "watch the notes", self._agents.watch_files)
        self._inbox_checks.start()
        self._upkeep.plan(self._agents.config)

    # News

    def _changed(self) -> None:
        """Note that there may be news. Any thread may call this."""
        with suppress(RuntimeError):  # the daemon has stopped
            for news in self._news:
                self._loop.call_soon_threadsafe(news.set)

    def _notify(self, agent: str | None) -> None:
        self._agents.notify(agent)
        self._inbox_checks.look_at([agent] if agent else self._agents.config.agents)

    def _file_changed(self, agent: str | None) -> None:
        self._inbox_checks.look_at([agent] if agent else [])

    async def _on_news(self, news: asyncio.Event, doing: str, review: Callable[[], Awaitable[None]]) -> None:
        while await news.wait():
            news.clear()
            try:
                await review()
            except Exception as error:
                self._faults.failed(doing, error)
                await asyncio.sleep(1)
            else:
                self._faults.passed(doing)

    async def _review_problems(self) -> None:
        problems = [*self._found, *filter(None, [self._bad_config])]
        by_agent = {name: runner.faults for name, runner in self._agents.by_name.items()}
        for name, faults in (*by_agent.items(), (None, self._faults)):
            if text := faults.lasting():
                problems.append(Problem(name, IncidentKind.DAEMON_STUCK, text))
        if journal_failure := self._journal.db.failure:
            text = f"shiftlog cannot do its work; the chats live on: {journal_failure}"
            problems.append(Problem(None, IncidentKind.DAEMON_STUCK, text))
        if failures := self._alerts.failures():
            problems.append(Problem(None, IncidentKind.ALERTS_FAILING, " ".join(failures), alert=False))
        if failure := self._phone.failure():
            problems.append(Problem(None, IncidentKind.PHONE_FAILING, failure))
        self._phone.look_for_news()
        try:
            await self._own_incidents.update(problems, self._clock.wall())
        finally:
            self._alerts.look_for_news()

    async def _follow_pairing(self) -> None:
        if await self._phone.follow():
            async with self._reloading:
                await self._alerts.set_channels(self._phone.channel)
            self._changed()

    async def _check_self(self) -> None:
        problems = await in_thread(self._examine_self)
        if problems is None:
            log.error("exiting, so that the service starts the daemon again on the new Python")
            self._exit(RESTART_ME)
            return
        self._found = problems
        if self._bad_config and not await in_thread(self._config_file.mistake):
            self._bad_config = None
        self._changed()
        await self._follow_pairing()
        await self._agents.look_for_mail()

    def _examine_self(self) -> list[Problem] | None:
        """What is wrong with the daemon's own installation. None if it should exit."""
        if self._journal.db.failure:
            with suppress(JournalError):  # only a write can show that it is over
                self._journal.set_setting("last-written", str(self._clock.wall()))
        else:
            self._journal.inbox.drop_unmasked()
        if self._installation.restart_would_help():
            return None
        if fault := self._installation.fault():
            return [Problem(None, IncidentKind.DAEMON_STUCK, f"{fault} Chats are kept, and none can start.")]
        if self._installation.was_upgraded():
            text = "shiftlog has been installed again since the daemon started."
            return [Problem(None, IncidentKind.OUTDATED, text, alert=False)]
        return []

    # Requests

    async def _answer(self, request: api.Request) -> object:
        match request:
            case api.GetStatus(name):
                return await in_thread(partial(self._status, name))
            case api.Order():
                return await self._order(request)
            case api.Reload():
                return await self._reload()
            case api.Notify(agent):
                self._notify(agent)
                return {}
            case api.FollowPairing():
                await self._follow_pairing()
                return {}
            case api.Rename(old, new):
                return await self._rename(old, new)
            case api.Doctor(test_alert):
                config = self._agents.config
                examine = partial(
                    doctor.examine,
                    config,
                    system.System(),
                    self._clock.wall(),
                    in_daemon=True,
                    test_alert=test_alert,
                )
                comparison = await in_thread(partial(doctor.compare_config, config))
                return {"findings": [comparison, *await in_thread(examine)]}
            case _:
                assert_never(request)

    def _status(self, name: str | None = None) -> schema.Status:
        """The status, by the config file as it is now, so that it can say what has not taken effect.

        It blocks.
        """
        in_use, mistake = self._agents.config, self._config_file.mistake()
        view = status.DaemonView(
            schema.Daemon(running=True, pid=os.getpid(), answering=True, version=__version__),
            config_in_use=in_use,
            config_mistake=mistake,
            unrecorded=list(self._own_incidents.unrecorded.copy().values()),
        )
        return status.gather(
            in_use if mistake else self._config_file.read(), self._journal, view, name, self._clock.now()
        )

    async def _reload(self) -> api.Changes:
        async with self._reloading:
            changes = await self._agents.apply(await in_thread(partial(self._config_file.read, afresh=True)))
            await self._alerts.set_channels(self._phone.channel)
        self._upkeep.plan(self._agents.config)
        self._bad_config = None
        self._changed()
        log.info("config reloaded", **{kind: names for kind, names in changes.items() if names})
        await self._review_slots()
        return changes

    async def _rename(self, old: str, new: str) -> api.Changes:
        await self._reload()
        try:
            async with self._reloading, self._inbox_checks.reading:
                config = self._agents.config
                await in_thread(partial(renaming.check, config, self._journal, old, new))
                await self._agents.let_go(old)
                await in_thread(partial(renaming.carry_out, config, self._journal, old, new))
                await self._agents.apply(await in_thread(self._config_file.read))
        finally:
            changes = await self._reload()
        return changes

    async def _reload_on_signal(self) -> None:
        try:
            await self._reload()
        except ShiftlogError as error:
            text = f"The config was not reloaded; the old config stays. {error}"
            self._bad_config = Problem(None, IncidentKind.BAD_CONFIG, text)
            self._changed()

    async def _follow_timetables(self) -> None:
        async with (
            self._reloading
        ):  # in a rename, an agent's slots must not be taken for those of one that left
            await self._timetables.review()

    async def _review_slots(self) -> None:
        with suppress(ShiftlogError):  # their regular runs try again, and report it
            await self._inbox_checks.check_budgets()
            await self._follow_timetables()

    async def _order(self, order: api.Order) -> api.OrderTaken:
        if not set(order.agents) <= self._agents.config.agents.keys():  # added since we last read it
            await self._reload()
        names = [self._agents.config.agent(name).name for name in order.agents]
        events: dict[api.Verb, Event] = {
            "start": Start(),
            "restart": Restart(),
            "stop": Stop(order.now, order.until),
        }
        shifts = await asyncio.gather(*(self._give(name, events[order.order]) for name in names))
        if order.until:
            await self._review_slots()
        return api.OrderTaken(shifts=dict(zip(names, shifts, strict=True)))

    async def _give(self, name: str, order: Event) -> int:
        """Journal an order, and return the first shift that would satisfy it."""
        give_up_at = self._clock.awake() + ORDER_PATIENCE
        while True:
            try:
                before, _ = await self._agents.by_name[name].tell(order)
                break
            except LockedJournalError:
                if self._clock.awake() > give_up_at:
                    raise
        stays = isinstance(order, Start) and before.orders.wanted and before.phase in ON_DUTY
        return before.shift if stays or before.phase in BEFORE_CHAT else before.shift + 1
