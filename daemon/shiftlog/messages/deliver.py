"""The one loop that types a message: for plain `send`, the inbox and shiftlog's own requests alike.

It looks, asks for the verdict, and presses what the typist says. Run again after a crash, it finishes the
same message and never starts a second.
"""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple, Protocol

from shiftlog.errors import ShiftlogError, cause
from shiftlog.messages import sent_log, steps, wording
from shiftlog.messages.drafts import DraftPolicy
from shiftlog.messages.sender import Sender
from shiftlog.messages.typist import Animation, GiveUp, Keys, Typist
from shiftlog.messages.verdict import Verdict, judge
from shiftlog.messages.view import ChatView
from shiftlog.system import cancelling
from shiftlog.terminal.keys import without_sending
from shiftlog.terminal.protocol import Connection
from shiftlog.text.formatting import printable
from shiftlog.times.clock import Clock

_PAUSE = 0.01


class Chat(Protocol):
    @property
    def sent_log(self) -> Path: ...
    def connect(self) -> Connection: ...
    def look(self, connection: Connection) -> ChatView: ...


class Outgoing(NamedTuple):
    """A message that is about to be typed."""

    key: str  # its name at the holder
    sender: Sender
    text: str
    mask: Callable[[str], str]  # gives what the history may keep of it
    draft_policy: DraftPolicy = DraftPolicy.LEAVE
    may_enter: Callable[[], bool] = lambda: True  # asked just before each Enter
    was_tried: bool = False  # an earlier run may have pressed Enter


class Delivery(NamedTuple):
    verdict: Verdict
    why: str = ""  # if it was not delivered, or may not have been


def deliver(chat: Chat, message: Outgoing, clock: Clock, patience: float) -> Delivery:
    """Type a message, and return once the chat has it, or will not take it, or `patience` has run out."""
    attempt = _Attempt(chat, message, clock)
    try:
        with chat.connect() as connection:
            delivery = attempt.run(connection, clock.awake() + patience)
    except (OSError, ShiftlogError) as error:
        why = "the chat was lost while it was being typed." if isinstance(error, OSError) else cause(error)
        may_have_entered = attempt.is_logged or message.was_tried
        delivery = Delivery(judge(message.key, None) if may_have_entered else Verdict.NOT_DELIVERED, why)
    if delivery.verdict is Verdict.NOT_DELIVERED and (attempt.is_logged or message.was_tried):
        sent_log.retract(chat.sent_log, message.key, clock.wall())
    return delivery


class _Attempt:
    def __init__(self, chat: Chat, message: Outgoing, clock: Clock) -> None:
        self.is_logged = False
        self._chat, self._message, self._clock = chat, message, clock
        self._text = printable(message.text).strip()
        self._words = wording.for_the_chat(message.sender, self._text)
        self._typist = Typist(message.key, self._words, message.draft_policy)
        self._animation = Animation()

    def run(self, connection: Connection, deadline: float) -> Delivery:
        wants_lease = False  # it keeps a person's keys waiting, so it is not taken until there is a prompt
        while True:
            cancelling.check()
            has_lease = wants_lease and connection.ask("lease")[0]["granted"]
            view = self._chat.look(connection)
            if (verdict := judge(self._message.key, view)) is Verdict.DELIVERED:
                return Delivery(verdict)
            must_wait_its_turn = (wants_lease or view.can_type) and not has_lease
            move = None if must_wait_its_turn else self._typist.next_move(view, verdict)
            if isinstance(move, GiveUp):
                return Delivery(verdict, move.why)
            if self._clock.awake() > deadline:
                return Delivery(verdict, _why_late(view, must_wait_its_turn=must_wait_its_turn))
            self._animation.note(move, view.output)
            if move:
                self._press(connection, view, move)
            wants_lease |= view.can_type
            self._clock.sleep(_PAUSE)

    def _press(self, connection: Connection, view: ChatView, move: Keys) -> None:
        """Write the keys, unless the screen has changed since `view`."""
        if move.is_enter and not self._message.may_enter():
            self._typist.withdraw()
            return
        if move.is_enter and not self.is_logged:  # first, or the history could meet it with no sender
            key, sender, _, mask, *_ = self._message
            sent_log.add(self._chat.sent_log, key, sender, mask(self._words), mask(self._text), view.at)
            self.is_logged = True
        for name, text in move.keep.items():
            connection.ask("keep", text.encode(), name=name)
        header, output = connection.ask("read", since=view.status.end)
        if output and (header["gap"] or not self._animation.explains(output)):
            return
        guard = {} if output else {"seen": view.status.end}
        if connection.ask("write", move.keys, id=move.step, **guard)[0]["result"] == "written":
            self._typist.wrote(move, self._clock.wall())


def _why_late(view: ChatView, *, must_wait_its_turn: bool) -> str:
    if must_wait_its_turn:
        return "another message is being typed."
    if steps.is_unread(view.status):
        return "the chat is not reading its input."
    return "the chat did not take it in time."


def give_draft_back(chat: Chat) -> None:
    """Put a borrowed draft back in the box, if that is empty, as if the person had pasted it."""
    with chat.connect() as connection:
        if not connection.ask("lease")[0]["granted"]:
            return
        view = chat.look(connection)
        draft, box = view.status.kept.get(steps.DRAFT), view.box
        if draft and view.can_type and box.is_empty and not box.in_shell_mode:
            can_paste = view.status.paste and not view.status.canonical
            connection.send("keys", without_sending(draft, can_paste=can_paste))  # held until the lease ends
            connection.ask("keep", name=steps.DRAFT)
