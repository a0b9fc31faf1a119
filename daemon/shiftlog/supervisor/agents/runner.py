"""One agent inside the daemon. Three tasks share it, and none waits on another's work.

- The stepper feeds events to the machine one at a time, and journals each step before it counts.
- The timekeeper sends a Tick at each deadline.
- The watcher (watcher.py) looks at the chat and delivers its messages.

A phase's own work is a fourth task, which is cancelled when the phase ends.
"""

import asyncio
from collections.abc import Awaitable, Callable, Coroutine
from functools import partial

from shiftlog.config.schema import Agent, Config
from shiftlog.shift import effects, events, machine
from shiftlog.shift.events import Event
from shiftlog.shift.model import BETWEEN_SHIFTS, WATCHED, Phase
from shiftlog.shift.state import State
from shiftlog.supervisor.agents import narration
from shiftlog.supervisor.agents.watcher import Watcher
from shiftlog.supervisor.checks.faults import Faults
from shiftlog.supervisor.work import adopter, recovery
from shiftlog.supervisor.work.crew import Crew
from shiftlog.supervisor.work.shift import Services, Shift
from shiftlog.system.threads import in_thread, is_set_within
from shiftlog.terminal.client import HolderClient

RETRY_PAUSE = 1.0
LATE = 2.0  # a timer that fires later than this shows that the daemon itself was held up

Effects = list[effects.Effect]
Work = Callable[[State], Awaitable[Event | None]]


def _work_for(effect: effects.PhaseWork, crew: Crew) -> tuple[str, Work]:
    """What a piece of work is called when it fails, and what does it."""
    starter, closer = crew.starter, crew.closer
    work: dict[effects.PhaseWork, tuple[str, Work]] = {
        effects.Adopt(): ("adopt the old chat", partial(adopter.adopt, crew.shift, crew.notes)),
        effects.Prepare(): ("prepare a new chat", starter.prepare),
        effects.Launch(): ("start a new chat", starter.launch),
        effects.Check(): ("check that a new chat could start", closer.check),
        effects.Close(kill=False): ("close the chat", partial(closer.close, kill=False)),
        effects.Close(kill=True): ("kill the chat", partial(closer.close, kill=True)),
        effects.Sweep(): ("end the last shift's processes", closer.sweep),
        effects.Recover(): ("recover the last chat's notes", partial(recovery.recover, crew.shift)),
        effects.Reseed(): ("prepare a seed for the cleared chat", starter.reseed),
    }
    return work[effect]


def _dealing_with(event: Event) -> str:
    return f"deal with the event {type(event).__name__}"


class Runner:
    def __init__(self, services: Services, config: Config, agent: Agent, state: State) -> None:
        self.name = agent.name
        self.state = state
        self.faults = Faults(agent.name, services.clock, services.changed)
        self.holder = HolderClient(config.home, agent.name)  # which may be warm, so it outlasts a shift
        self.crew = Crew(services, self.faults, self.holder, config, agent, state)
        self.has_resumed = False
        self._services, self._clock = services, services.clock
        self._events: asyncio.Queue[tuple[Event, asyncio.Future[tuple[State, Effects]]]] = asyncio.Queue()
        self._stepped = asyncio.Event()
        self._watcher = Watcher(self.crew, self.faults, lambda: self.state, self._report)
        self._tasks: dict[str, asyncio.Task[None]] = {}

    @property
    def shift(self) -> Shift:
        return self.crew.shift

    def start(self, first: Event | None = None) -> None:
        """Take up where the last daemon left off. `first` is told before that, and before any order."""
        self._spawn("stepper", self._take_steps(first))
        self._spawn("timekeeper", self._keep_time())

    def stop(self) -> None:
        for task in self._tasks.values():
            task.cancel()

    def reconfigure(self, config: Config, agent: Agent) -> None:
        """Take a new config. A live chat keeps its frozen settings, and all else holds from now."""
        self.shift.config, self.shift.configured = config, agent
        self.look_in(0)

    def look_in(self, seconds: float) -> None:
        self._watcher.look_in(seconds)

    async def tell(self, event: Event) -> tuple[State, Effects]:
        """Take one step, and return the state before it and its effects.

        If this raises, nothing has happened.
        """
        stepped: asyncio.Future[tuple[State, Effects]] = asyncio.get_running_loop().create_future()
        self._events.put_nowait((event, stepped))
        return await stepped

    def tell_soon(self, event: Event, topic: str | None = None) -> None:
        """Tell an event in the background, however many tries it takes.

        A later one on its `topic` replaces it.
        """
        self._spawn(topic or type(event).__name__, self._insist(event))

    async def _report(self, event: Event) -> Effects | None:
        """Like `tell`, for our own tasks: a failure has been noted as a fault, and gives None."""
        try:
            return (await self.tell(event))[1]
        except Exception:
            return None

    async def _insist(self, event: Event) -> None:
        while await self._report(event) is None:
            await asyncio.sleep(RETRY_PAUSE)

    def _spawn(self, name: str, work: Coroutine[None, None, None]) -> None:
        self._cancel(name)
        self._tasks[name] = asyncio.create_task(work)

    def _cancel(self, name: str) -> None:
        if task := self._tasks.pop(name, None):
            task.cancel()

    # The stepper

    async def _take_steps(self, first: Event | None) -> None:
        await self._resume(first)
        while True:
            event, stepped = await self._events.get()
            if stepped.cancelled() and not isinstance(event, events.Delivered):
                continue  # whoever told us has been overtaken
            before = self.state
            try:
                asked = await self._step(event)
            except Exception as error:
                self.faults.failed(_dealing_with(event), error)
                if not stepped.done():
                    stepped.set_exception(error)
            else:
                if not stepped.done():
                    stepped.set_result((before, asked))

    async def _resume(self, first: Event | None) -> None:
        while not self.has_resumed:
            try:
                if first:
                    await self._step(first)
                status = await in_thread(self.holder.status) if self.state.phase is Phase.STOPPED else None
                await self._step(events.Resumed(status.shift if status else None))
            except Exception as error:
                self.faults.failed(_dealing_with(events.Resumed()), error)
                await asyncio.sleep(RETRY_PAUSE)
            else:
                self.has_resumed = True
        self._watch()
        self._services.changed()

    async def _step(self, event: Event) -> Effects:
        before = self.state
        self.state, asked, is_news = await in_thread(partial(self._advance_and_save, before, event))
        self._stepped.set()
        self.faults.passed(_dealing_with(event))
        if is_news:
            self._services.changed()
        self._set_going(before, asked)
        return asked

    def _advance_and_save(self, before: State, event: Event) -> tuple[State, Effects, bool]:
        journal, now = self._services.journal, self._clock.now()
        before = journal.with_tables(self.name, before)
        state = before
        # If the daemon was held up, the event may be old news of a chat that has died since.
        if self.crew.observer.has_vanished(state):
            state, _ = machine.advance(state, events.Vanished(), now, self.shift.configured)
        state, asked = machine.advance(state, event, now, self.shift.configured)
        writes = [effect for effect in asked if isinstance(effect, effects.Write)]
        if state == before and not writes:
            return state, asked, False
        journal.save(self.name, state, writes, now.wall)
        narration.tell(self.name, before, state, event, writes)
        return journal.with_tables(self.name, state), asked, True

    def _set_going(self, before: State, asked: Effects) -> None:
        state = self.state
        is_new_shift = state.shift != before.shift
        if is_new_shift or (state.phase in BETWEEN_SHIFTS) != (before.phase in BETWEEN_SHIFTS):
            was_swept = self.crew.starter.follows_a_sweep and before.phase in BETWEEN_SHIFTS
            self._renew_crew(follows_a_sweep=was_swept or before.phase is Phase.SWEEPING)
        if self.holder.is_warm and state.phase not in (
            Phase.SWEEPING,
            Phase.PREPARING,
            Phase.LAUNCHING,
        ):
            self._spawn("cooling", in_thread(self.holder.cool_down))
        if is_new_shift or state.phase is not before.phase:
            self._cancel("phase")
            self._watch()
        for effect in asked:
            if isinstance(effect, effects.PhaseWork):
                self._spawn("phase", self._do_phase_work(*_work_for(effect, self.crew)))
            elif isinstance(effect, effects.Look):
                self.look_in(0)
            elif isinstance(effect, effects.Recheck) and (
                "recheck" not in self._tasks or self._tasks["recheck"].done()
            ):
                self._spawn("recheck", self._recheck())

    def _renew_crew(self, *, follows_a_sweep: bool) -> None:
        last = self.crew
        self._cancel("watcher")
        self.faults.forget_all()
        config, agent = last.shift.config, last.shift.configured
        self.crew = Crew(self._services, self.faults, self.holder, config, agent, self.state)
        self.crew.starter.known_version = last.closer.version_checked
        self.crew.starter.follows_a_sweep = follows_a_sweep
        self._watcher = Watcher(self.crew, self.faults, lambda: self.state, self._report)

    def _watch(self) -> None:
        """Run the watcher in the phases that need it.

        Leaving them calls off a message that is being typed.
        """
        if self.state.phase not in (*WATCHED, *BETWEEN_SHIFTS):
            self._cancel("watcher")
        elif "watcher" not in self._tasks:
            self._spawn("watcher", self._watcher.run())

    # Work

    async def _do_phase_work(self, doing: str, work: Work) -> None:
        """Try a phase's work until the phase ends, by the work's answer or by its deadline."""
        try:
            while True:
                try:
                    event = await work(self.state)
                except Exception as error:
                    self.faults.failed(doing, error)
                else:
                    self.faults.passed(doing)
                    if event:
                        await self._insist(event)
                await asyncio.sleep(RETRY_PAUSE)
        finally:
            self.faults.passed(doing)

    async def _recheck(self) -> None:
        doing = "check again that a new chat could start"
        try:
            event = await self.crew.closer.recheck(self.state)
        except Exception as error:
            self.faults.failed(doing, error)
        else:
            self.faults.passed(doing)
            await self._report(event)

    # The timekeeper

    async def _keep_time(self) -> None:
        while True:
            self._stepped.clear()
            due = self.state.next_tick if self.has_resumed else None
            if due is None or due > self._clock.awake():
                await is_set_within(self._stepped, None if due is None else due - self._clock.awake())
                continue
            shift, is_late = self.state.shift, self._clock.awake() - due > LATE
            if self.state.phase in WATCHED and not is_late:
                await self._watcher.look_now()  # no deadline is judged on old news
            if await self._report(events.Stalled() if is_late else events.Tick(shift)) is None:
                await asyncio.sleep(RETRY_PAUSE)
