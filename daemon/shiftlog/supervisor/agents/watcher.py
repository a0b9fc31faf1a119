"""Looks at one shift's chat whenever there may be news, and delivers what the machine then chooses."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import replace

from shiftlog.errors import ShiftlogError
from shiftlog.history.screen_recorder import TRANSCRIPT_WAIT
from shiftlog.history.tracing import SEEK_EVERY
from shiftlog.messages.message import Route
from shiftlog.shift import effects, pace
from shiftlog.shift.events import Event, Seen
from shiftlog.shift.model import WATCHED
from shiftlog.shift.state import State
from shiftlog.supervisor.agents.output_waiter import OutputWaiter
from shiftlog.supervisor.checks.faults import Faults
from shiftlog.supervisor.work.crew import Crew
from shiftlog.supervisor.work.notes_follower import NOTES_LIMIT
from shiftlog.system.threads import is_set_within

FRESH_LOOK_WAIT = 1.5  # the longest that a deadline waits for a look
_DELIVER = "deliver a message"


class Watcher:
    def __init__(
        self,
        crew: Crew,
        faults: Faults,
        state: Callable[[], State],
        report: Callable[[Event], Awaitable[list[effects.Effect] | None]],
    ) -> None:
        self._crew, self._faults, self._clock = crew, faults, crew.shift.clock
        self._state = state
        self._report = report
        self._output_waiter = OutputWaiter(self._heard)
        self._look_at = 0.0
        self._not_before = 0.0  # for a look that mere output calls for
        self._replanned = asyncio.Event()
        self._next_look_done = asyncio.Event()

    def look_in(self, seconds: float) -> None:
        """Have the next look come within `seconds`."""
        self._look_at = min(self._look_at, self._clock.awake() + seconds)
        self._replanned.set()

    async def look_now(self) -> None:
        """Wait for a look that begins from now on, but not for long."""
        self.look_in(0)
        await is_set_within(self._next_look_done, FRESH_LOOK_WAIT)

    async def run(self) -> None:
        try:
            while True:
                while (wait := self._look_at - self._clock.awake()) > 0:
                    self._replanned.clear()
                    await is_set_within(self._replanned, wait)
                self._look_at = self._clock.awake() + pace.IDLE_PAUSE
                if (state := self._state()).phase in WATCHED:
                    await self._look()
                elif not state.orders.removed and await self._crew.notes.read(state, NOTES_LIMIT) is None:
                    self.look_in(5.0)
        finally:
            self._output_waiter.close()
            self._faults.passed(_DELIVER)

    async def _look(self) -> None:
        crew, began = self._crew, self._clock.awake()
        done, self._next_look_done = self._next_look_done, asyncio.Event()
        output_before = crew.chat.snapshot and crew.chat.snapshot.status.end
        event = await crew.observer.look(self._state())
        if isinstance(event, Seen):
            event = replace(event, obstacle=crew.courier.obstacle)
        took = self._clock.awake() - began
        asked = await self._report(event) if event else None
        done.set()
        if delivery := next((effect for effect in asked or () if isinstance(effect, effects.Deliver)), None):
            await self._deliver(delivery)
        else:
            with suppress(OSError, ShiftlogError):  # the holder still has it, for the next look or the audit
                await crew.courier.give_draft_back(self._state())
        if not self._state().inbox:
            self._faults.passed(_DELIVER)
        state, snapshot = self._state(), crew.chat.snapshot
        # A flood of output may take a tenth of a core, and no more.
        self._not_before = self._clock.awake() + max(
            0.5 if pace.is_settled(state) else 0.01, min(2.0, took * 9)
        )
        self.look_in(pace.next_look(state, self._clock.awake(), crew.shift.configured))
        is_whole = asked is not None and isinstance(event, Seen) and event.notes is not None
        will_hear = (
            is_whole and snapshot and self._output_waiter.wait_past(snapshot.address, snapshot.status.end)
        )
        # A harness's status file and transcript can change just after its last output.
        if crew.history.is_behind:
            self.look_in(0.1)
        elif (
            crew.history.summary.is_seeking
            and self._clock.wall() - (state.chat.began_at or 0.0) < TRANSCRIPT_WAIT + SEEK_EVERY
        ):
            self.look_in(SEEK_EVERY)
        has_output = snapshot and snapshot.status.end != output_before
        if not will_hear or has_output or crew.history.summary.is_checking:
            self.look_in(1.0)

    async def _deliver(self, work: effects.Deliver) -> None:
        try:
            event = await self._crew.courier.deliver(self._state(), work)
        except Exception as error:
            self._faults.failed(_DELIVER, error)
            return
        self._faults.passed(_DELIVER)
        if event:
            await self._report(event)
        elif work.route is Route.HOOK:  # more may wait for the same hook
            self.look_in(0.05)

    def _heard(self, ended: bool) -> None:
        self.look_in(0 if ended else max(0.0, self._not_before - self._clock.awake()))
