"""Single calls to the service, for those who have no line or no journal. Each blocks."""

import asyncio
import os
from collections.abc import Awaitable, Callable
from typing import TypeVar

from shiftlog.config.pairing import Pairing
from shiftlog.errors import ShiftlogError
from shiftlog.journal.incidents import Alert
from shiftlog.phone import cards
from shiftlog.phone.service import Service, ServiceError, connect

T = TypeVar("T")
THROTTLED_TRIES, LONGEST_WAIT = 30, 10.0  # a service that asks for a short pause has not failed


def call(pairing: Pairing, work: Callable[[Service], Awaitable[T]]) -> T:
    async def with_service() -> T:
        service = connect(pairing)
        try:
            return await work(service)
        finally:
            await service.close()

    return asyncio.run(with_service())


def send_alert(pairing: Pairing | None, alert: Alert) -> None:
    """Send an alert as plain text. With no record of it, it can have no buttons."""
    if pairing is None or not pairing.is_complete:
        raise ShiftlogError("the phone is not paired")
    plain = cards.Card(f"{alert.incident.agent or 'shiftlog'}:", alert.all_clear or alert.incident.message)

    async def send(service: Service) -> None:
        for part in cards.parts(plain):
            for tries_left in reversed(range(THROTTLED_TRIES)):
                try:
                    await service.send(pairing.chat, part, os.urandom(12).hex())
                    break
                except ServiceError as error:
                    if not (tries_left and 0 < error.retry_after <= LONGEST_WAIT):
                        raise
                    await asyncio.sleep(error.retry_after)

    call(pairing, send)
