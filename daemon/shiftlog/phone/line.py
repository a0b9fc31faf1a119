"""Carries messages between a service and the desk. `listen` and `speak` each take one step.

The cursor moves only when all before it has been dealt with, and a card is due until the service has taken
it. So a failure at any point repeats work, and the journal's keys make the repeat harmless.
"""

import asyncio
import math
import os
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import partial

import structlog

from shiftlog.config import pairing as pairings
from shiftlog.config.pairing import Pairing
from shiftlog.config.schema import Config
from shiftlog.errors import ShiftlogError, cause
from shiftlog.journal.phone import CardRow, Listening
from shiftlog.journal.store import Journal
from shiftlog.phone.cards import Card
from shiftlog.phone.desk import Desk
from shiftlog.phone.health import Health
from shiftlog.phone.outbox import Outbox, card_of
from shiftlog.phone.service import CONTESTED, Form, Incoming, Service, ServiceError, Trouble
from shiftlog.system.threads import in_thread
from shiftlog.times import when
from shiftlog.times.clock import Clock

POLL = 25  # seconds for which the service holds a call open
NOTE_EVERY = 60.0  # how often an idle line records that it was listening
TURNED_AWAY_LIMIT = 30  # answers in an hour, so that strangers cannot get the bot throttled

log = structlog.get_logger("shiftlog")


class Line:
    def __init__(
        self,
        pairing: Pairing,
        service: Service,
        config: Callable[[], Config],
        journal: Journal,
        clock: Clock,
        notify: Callable[[str | None], None],
        failure: str | None = None,
    ) -> None:
        """`notify` is told of each change in the journal or the line's health, with any agent concerned."""
        self.sending = asyncio.Lock()  # held until the journal knows what was sent
        self._pairing_id, self._service = pairing.id, service
        self._config, self._journal, self._clock, self._notify = config, journal, clock, notify
        self._desk, self._outbox = Desk(config, journal, clock), Outbox(config, journal, clock)
        self._in, self._out = Health(failure), Health(failure)
        self._listening: Listening | None = None
        self._unrecorded: tuple[CardRow, str] | None = None
        self._turned_away: dict[tuple[str, str], float] = {}

    @property
    def failure(self) -> str | None:
        return self._in.failure or self._out.failure

    async def listen(self, wait: int = POLL) -> float:
        """Take what has come, and return the pause before the next step."""
        return await self._step(self._in, partial(self._listen, wait if self._in.is_proved else 0)) or 0.0

    async def speak(self) -> float | None:
        """Send or change one card. Returns the pause before the next step, or None if nothing is due."""
        return await self._step(self._out, self._speak)

    async def _step(self, health: Health, work: Callable[[], Awaitable[float | None]]) -> float | None:
        before = health.failure
        try:
            pause = await work()
        except Exception as error:
            if health.is_proved or not isinstance(error, OSError | ShiftlogError):
                is_a_bug = not isinstance(error, OSError | ShiftlogError)
                log.warning("the phone failed", why=cause(error), exc_info=is_a_bug)
            failure = error if isinstance(error, ServiceError) else ServiceError(Trouble.AWAY, cause(error))
            pause = health.failed(failure, self._clock.awake())
            if failure.trouble is Trouble.CONTESTED and health.failure:  # sending still works
                warning = Card(body=f"What you write here may not arrive: {CONTESTED}.")
                with suppress(ShiftlogError):
                    key = f"contested {self._clock.wall() // 86400}"
                    await in_thread(partial(self._outbox.post, key, warning, can_wait=True))
        if health.failure != before:
            self._notify(None)
        return pause

    def _pairing(self) -> Pairing:
        pairing = pairings.read(self._config().home)
        if pairing is None or pairing.id != self._pairing_id:
            raise ShiftlogError("the pairing has been changed.")
        return pairing

    # Listening

    async def _listen(self, wait: int) -> None:
        known = self._listening = self._listening or await in_thread(self._resume)
        batch, cursor = await self._service.receive(known.cursor, wait)
        now = self._clock.wall()
        if now - known.heard_at > self._service.keeps_presses:
            await in_thread(partial(self._tell_of_gap, known.heard_at, now))
            self._notify(None)
        for incoming in batch:
            if (incoming.at or math.inf) >= known.since:
                await self._take(incoming)
        if batch or abs(now - known.heard_at) >= NOTE_EVERY:
            await in_thread(partial(self._journal.phone.heard, cursor, now))
            known = known._replace(heard_at=now)
        self._listening = known._replace(cursor=cursor)
        self._in.passed(self._clock.awake())

    def _resume(self) -> Listening:
        pairing, records, now = self._pairing(), self._journal.phone, self._clock.wall()
        with self._journal.db.transaction():
            if (known := records.listening()) and known.pairing == pairing.id:
                return known
            # With the journal lost, a service that keeps all would give every old message again.
            is_lost = pairing.is_complete and self._service.keeps_messages == math.inf
            records.start(known := Listening(pairing.id, "", now, now if is_lost else 0.0))
            if is_lost:
                text = "shiftlog's journal was replaced. Send again whatever has had no answer."
                self._outbox.post(f"lost {now}", Card(body=text))
        return known

    def _tell_of_gap(self, start: float, now: float) -> None:
        """Tell the owner if the service may have dropped something while nobody fetched it."""
        if now - start > self._service.keeps_messages:
            lost = "Messages may be missing: send again whatever has had no answer."
        elif any(row.ref and card_of(row).buttons for row in self._journal.phone.open_cards()):
            lost = "If you pressed a button in that time and it is still there, press it again."
        else:
            return
        text = f"shiftlog has not been listening since {when.in_words(start, self._config().zone)}. {lost}"
        self._outbox.post(f"gap {start}", Card(body=text), can_wait=True)

    async def _take(self, incoming: Incoming) -> None:
        if incoming.ref and not incoming.token:
            async with self.sending:  # it may reply to a card whose id is on its way to the journal
                await self._record()
        result = await in_thread(lambda: self._desk.take(incoming, self._pairing()))
        if not result.turned_away:
            self._notify(result.agent)
        with suppress(ServiceError):  # neither is worth holding up the owner's messages for
            if incoming.form is Form.PRESS:
                await self._service.acknowledge(incoming)
            elif result.turned_away and self._may_answer(incoming.chat, result.turned_away):
                await self._service.send(incoming.chat, Card(body=result.turned_away), os.urandom(12).hex())

    def _may_answer(self, chat: str, text: str) -> bool:
        """Whether someone who is not heard may be given this answer: once in an hour."""
        now = self._clock.awake()
        self._turned_away = {key: at for key, at in self._turned_away.items() if now - at < 3600}
        if (chat, text) in self._turned_away or len(self._turned_away) >= TURNED_AWAY_LIMIT:
            return False
        self._turned_away[chat, text] = now
        log.info("someone who is not paired wrote to the bot", chat=chat)
        return True

    # Sending

    async def _speak(self) -> float | None:
        await self._record()
        row, chat, is_empty = await in_thread(self._next)
        if row is None:
            if is_empty:
                self._out.passed(self._clock.awake())
            return None
        card = card_of(row).ended(row.ending)
        async with self.sending:
            try:
                if ref := row.ref:
                    await self._service.edit(chat, ref, card, row.token)
                else:
                    ref = await self._service.send(chat, card, row.token)
            except ServiceError as error:
                if error.trouble is not Trouble.REFUSED:
                    raise
                log.warning("the phone's service refused a message", why=str(error))
                if not (ref := row.ref):  # a change can be done without: the owner may have deleted the card
                    if await in_thread(partial(self._outbox.replace_refused, row)):
                        return 0.0
                    raise ServiceError(Trouble.LASTING, str(error)) from None
            self._unrecorded = row, ref
            await self._record()
        self._out.passed(self._clock.awake())
        return 0.0

    def _next(self) -> tuple[CardRow | None, str, bool]:
        """The card that is due, its chat, and whether nothing at all is waiting."""
        if row := self._outbox.next_due():
            pairing, known = self._pairing(), self._journal.phone.listening()
            is_ready = pairing.is_complete and known is not None and known.pairing == pairing.id
            return row if is_ready else None, pairing.chat, False
        return None, "", self._journal.phone.next_due(is_quiet=False) is None

    async def _record(self) -> None:
        """Record what was sent. While the journal cannot be written, this keeps it from being sent again."""
        if sent := self._unrecorded:
            await in_thread(partial(self._journal.phone.sent, *sent))
            self._unrecorded = None if self._unrecorded is sent else self._unrecorded
