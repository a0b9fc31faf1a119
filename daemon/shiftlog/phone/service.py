"""What the phone needs of a messaging service. A service's library is loaded only by `connect`."""

import logging
from dataclasses import dataclass
from enum import Enum, auto
from importlib import import_module
from typing import Protocol

from shiftlog.alerts import network_failures
from shiftlog.config.pairing import Pairing
from shiftlog.errors import ShiftlogError
from shiftlog.masking.masker import mask
from shiftlog.phone.cards import Card
from shiftlog.text.formatting import one_line

PATIENCE = 20.0  # for an answer from the service
CONTESTED = "another program is reading this bot's messages, or it has a webhook. Give each home its own bot"


class Form(Enum):
    TEXT = auto()
    PRESS = auto()
    EDIT = auto()
    OTHER = auto()  # a photo, a voice note or the like


@dataclass(frozen=True)
class Incoming:
    id: str  # the same each time that the service gives it
    form: Form
    sender: str
    chat: str
    at: float | None  # when it was written, if the service says
    text: str = ""  # with "> " before each line that is a quotation. For a press, the button's mark
    is_private: bool = True
    is_forwarded: bool = False
    # The message that it replies to or presses on: by our token, or by the service's id.
    token: str = ""
    ref: str = ""


class Trouble(Enum):
    AWAY = auto()  # it may pass by itself
    LASTING = auto()  # a person has to act
    CONTESTED = auto()
    REFUSED = auto()  # this one message will never be taken


class ServiceError(ShiftlogError):
    def __init__(self, trouble: Trouble, why: str, retry_after: float = 0.0) -> None:
        super().__init__(one_line(mask(why), 300).rstrip(".") + ".")
        self.trouble, self.retry_after = trouble, retry_after


def unreachable(error: BaseException) -> ServiceError:
    """A failure of the network, in words that quote nothing, since a URL can hold the token."""
    why = network_failures.explain(f"{error!r} {error}") or "the server could not be reached"
    return ServiceError(Trouble.AWAY, why)


class Service(Protocol):
    """Each call is tried once, and raises ServiceError."""

    keeps_messages: float  # seconds for which it holds what nobody has fetched
    keeps_presses: float

    async def introduce(self) -> Pairing:
        """Prove the token, and return the pairing with what the service has added to it."""

    async def check(self) -> None: ...

    async def receive(self, cursor: str, wait: int) -> tuple[list[Incoming], str]:
        """What has come after `cursor`, and the next cursor. Passing that lets the service forget these."""

    async def acknowledge(self, press: Incoming) -> None: ...

    async def send(self, chat: str, card: Card, token: str) -> str:
        """Send a card, and return the service's id for it."""

    async def edit(self, chat: str, ref: str, card: Card, token: str) -> None: ...

    async def close(self) -> None: ...


def connect(pairing: Pairing) -> Service:
    """This blocks, while the library loads."""
    for library in ("httpx", "httpcore", "telegram", "nio"):  # they log URLs and messages
        logging.getLogger(library).setLevel(logging.CRITICAL + 1)
    service: Service = import_module(f"shiftlog.phone.{pairing.service}").Adapter(pairing)
    return service
