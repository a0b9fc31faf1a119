"""One agent inside the daemon: events go to the machine, its state to the journal, its work to a thread."""

import asyncio
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial

import structlog

from shiftlog import clock
from shiftlog.config.schema import Agent, Config
from shiftlog.errors import ShiftlogError, cause
from shiftlog.journal.store import Journal
from shiftlog.shift import effects, events, health, machine
from shiftlog.shift.events import Event
from shiftlog.shift.model import WITH_CHAT, Activity, Phase, State
from shiftlog.shift.transition import WORK
from shiftlog.supervisor import narration
from shiftlog.supervisor.output_waiter import OutputWaiter
from shiftlog.supervisor.threads import in_thread
from shiftlog.supervisor.worker import Worker

LOOK = effects.Look()
IDLE_LOOK = 600.0  # a last backstop: the holder and the watcher say when to look
RETRY = 1.0
OVERRUN = 15.0  # how long work in hand may hold up a deadline

log = structlog.get_logger("shiftlog")


class Runner:
    def __init__(self, config: Config, agent: Agent, journal: Journal, changed: Callable[[], None]) -> None:
        self.name = agent.name
        self.journal = journal
        self.state = journal.agent(agent.name).state
        self._alerted = partial(asyncio.get_running_loop().call_soon_threadsafe, changed)
        self.worker = Worker(config, agent, journal, self._alerted)
        self.resumed = False
        self._changed = changed
        self._output_waiter = OutputWaiter(self.worker.holder, self._heard)
        self._todo: dict[effects.Work, float] = {}  # work, and the awake time from which it may be done
        self._woken = asyncio.Event()
        self._next_look = 0.0  # no sooner, for mere output
        self.failure = ""

    def dispatch(self, event: Event) -> None:
        """Raises if the journal cannot take the new state. Then nothing has happened."""
        now = clock.now()
        state, asked = machine.advance(self.state, event, now, self.worker.agent)
        records = [effect for effect in asked if not isinstance(effect, effects.Work)]
        if state != self.state or records:
            self.journal.save(self.name, state, records, now.wall)
            narration.tell(self.name, self.state, state, event, records)
            self._changed()
        if state.phase not in WITH_CHAT:
            self._output_waiter.close()
        self.state = state
        for effect in asked:
            if isinstance(effect, effects.Work):
                self._todo.setdefault(effect, 0.0)
        self.look_in(0 if LOOK in asked else IDLE_LOOK)

    def reconfigure(self, config: Config, agent: Agent) -> None:
        if (agent, config.timezone) == (self.worker.agent, self.worker.config.timezone):
            self.worker.config = config
        else:
            self.worker = Worker(config, agent, self.journal, self._alerted)
            self.look_in(0)

    def look_in(self, seconds: float) -> None:
        self._plan(LOOK, seconds)

    async def run(self) -> None:
        try:
            while True:
                try:
                    await (self._turn() if self.resumed else self._resume())
                except Exception as error:
                    # A full disk or a bug: say so once, leave the chat alone, try again.
                    if self.failure != cause(error):
                        expected = isinstance(error, OSError | ShiftlogError)
                        log.error(
                            "cannot go on for now", agent=self.name, why=cause(error), exc_info=not expected
                        )
                    self.failure, self.resumed = cause(error), False
                    self._changed()
                    await asyncio.sleep(RETRY)
        finally:
            self._output_waiter.close()

    async def _resume(self) -> None:
        status = None
        if self.state.phase is Phase.STOPPED and self.worker.holder.exists():
            status = await in_thread(self.worker.holder.status)
        self.dispatch(events.Resumed(status.shift if status else None))
        self.resumed = True
        self.look_in(0)

    async def _turn(self) -> None:
        self._woken.clear()
        now, wake = time.monotonic(), self.state.wake
        work = next((work for work, at in self._todo.items() if at <= now and work != LOOK), None)
        if wake is not None and wake <= now:
            if work:
                await self._do(work)
            await self._do(LOOK)  # no deadline is judged on old news
            self.dispatch(events.Tick(self.state.shift))
        elif work or self._todo.get(LOOK, now) <= now:
            await self._do(work or LOOK)
        else:
            with suppress(TimeoutError):
                async with asyncio.timeout(min(*self._todo.values(), wake or now + IDLE_LOOK) - now):
                    await self._woken.wait()

    async def _do(self, work: effects.Work) -> None:
        self._todo.pop(work, None)
        state, worker, began = self.state, self.worker, time.monotonic()
        if not _is_wanted(work, state):
            return
        before = worker.snapshot.status.end if worker.snapshot else None
        job = in_thread(lambda: worker.do(work, state))
        while not job.done():
            wake = max(self.state.wake or began + IDLE_LOOK, time.monotonic())
            await asyncio.wait([job], timeout=wake + OVERRUN - time.monotonic())
            if not job.done():
                with suppress(ShiftlogError):
                    self.dispatch(events.Tick(self.state.shift))
        if event := job.result():
            self.dispatch(event)
        elif isinstance(work, effects.Sweep | effects.Type):
            self._plan(work, RETRY)
        if self.failure:
            self.failure = ""
            self._changed()
        self._keep_watching(work, before, time.monotonic() - began)

    def _keep_watching(self, work: effects.Work, seen_before: int | None, took: float) -> None:
        state, snapshot = self.state, self.worker.snapshot
        self.look_in(IDLE_LOOK)
        if state.phase not in WITH_CHAT:
            return
        settled = state.phase is Phase.RUNNING and not state.outbox
        if work == LOOK:  # a flood of output may take a tenth of a core, and no more
            self._next_look = time.monotonic() + max(0.5 if settled else 0.01, min(2.0, took * 9))
        seen = snapshot.status.end if snapshot else 0
        steady = self.worker.busy_timer.steady_for >= health.STEADY
        listening = not (snapshot and snapshot.status.exit is not None) and self._output_waiter.arm(seen)
        if not settled or not listening:
            self.look_in(
                0.25 if state.phase is Phase.STARTING and state.activity is not Activity.BLOCKED else 1.0
            )
        elif seen != seen_before or state.activity is Activity.BUSY or not steady:
            self.look_in(1.0)  # a harness's status and transcript can change just after its last output
        elif state.activity is Activity.BLOCKED and "blocked" not in state.troubles:
            self.look_in(10.0)  # the person who was there may have left
        elif state.crashes:
            self.look_in(max(1.0, state.began + self.worker.agent.healthy_after - time.monotonic()))

    def _heard(self, ended: bool) -> None:
        self.look_in(0 if ended else max(0.0, self._next_look - time.monotonic()))

    def _plan(self, work: effects.Work, seconds: float) -> None:
        at = time.monotonic() + seconds
        self._todo[work] = min(at, self._todo.get(work, at))
        self._woken.set()


def _is_wanted(work: effects.Work, state: State) -> bool:
    """An order may have overtaken it."""
    if isinstance(work, effects.Type):
        return work.message is state.outbox
    return work in (LOOK, WORK.get(state.phase))
