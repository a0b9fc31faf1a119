"""Deliver: one message from the inbox, typed or left for a hook."""

from functools import partial
from pathlib import Path

import structlog

from shiftlog import bundled
from shiftlog.errors import cause
from shiftlog.harness import delivery
from shiftlog.harness.chat import Chat
from shiftlog.history.events import speaker_of
from shiftlog.messages import hook_mail
from shiftlog.messages.message import SENT, Message, MessageKind, Route
from shiftlog.messages.sender import Speaker
from shiftlog.notes import days
from shiftlog.shift.effects import Deliver
from shiftlog.shift.events import Delivered
from shiftlog.shift.state import State
from shiftlog.supervisor.work.context import ShiftContext
from shiftlog.system import files

DELIVERY_LIMIT = 3 * delivery.TIME_LIMIT

log = structlog.get_logger("shiftlog")


async def deliver(shift: ShiftContext, state: State, work: Deliver) -> Delivered | None:
    by_route = _leave_for_hook if work.route is Route.HOOK else _type
    taken = await shift.chat_lane.run(partial(by_route, shift, state, work.message), DELIVERY_LIMIT)
    return Delivered(state.shift, work.message) if taken else None


def _leave_for_hook(shift: ShiftContext, state: State, message: Message) -> bool:
    """A later look finds that a hook has carried it."""
    chat, folder = shift.chat(), shift.config.home.hook_mail(shift.name)
    assert chat and message.id
    if not (text := _text(shift, chat, message)):  # withdrawn since it was chosen
        return False
    # In this order, a daemon that is killed in between leaves a file that the next one writes again.
    if not hook_mail.was_carried(folder, message.key):
        files.write(
            Path(hook_mail.message_file(folder, message.key)),
            hook_mail.content(chat.profile.events.carry, text),
        )
    shift.journal.inbox.hand_over(message.id, state.shift, Route.HOOK)
    return False


def _type(shift: ShiftContext, state: State, message: Message) -> bool:
    chat, inbox = shift.chat(), shift.journal.inbox
    assert chat and message.id
    if not hook_mail.take_back(shift.config.home.hook_mail(shift.name), message.key):
        return True
    text = _text(shift, chat, message)
    if message.kind is MessageKind.REQUEST and state.departure:
        shift.journal.keep_text(shift.name, state.departure.number, "request", text)
    if not text:  # withdrawn since it was chosen
        return False
    may_enter = partial(inbox.hand_over, message.id, state.shift, Route.TYPED)
    try:
        delivery.deliver(
            chat,
            message.key,
            text,
            take_draft=state.departure is not None,
            may_enter=may_enter,
            logged_as=_logged_as(shift, message, text),
        )
    except (OSError, delivery.NotDeliveredError) as error:
        if shift.refusal != (refusal := f"{message.key} {cause(error)}"):
            log.info("not typed yet", agent=shift.name, message=message.kind.value, why=cause(error))
        shift.refusal = refusal
        if isinstance(error, delivery.NotDeliveredError) and _surely_lacks_it(chat, message):
            inbox.take_back(message.id)
        return False
    if message.kind is MessageKind.NOTE:
        shift.busy_timer.reminded(chat.look_once())
    return True


def _logged_as(shift: ShiftContext, message: Message, text: str) -> tuple[str, str] | None:
    if not shift.configured.history:
        return None
    is_a_colleagues = (
        message.kind in SENT and shift.journal.inbox.sender(message.id or 0) in shift.config.agents
    )
    return Speaker.AGENT if is_a_colleagues else speaker_of(text), shift.redact(text)


def _surely_lacks_it(chat: Chat, message: Message) -> bool:
    """Whether Enter was never pressed, or was read and ignored. An unread one may yet take effect."""
    snapshot = chat.look_once()
    ignored = delivery.was_read(snapshot.status, message.key) and delivery.is_in_box(snapshot, message.key)
    return ignored or not delivery.was_entered(snapshot.status, message.key)


def _text(shift: ShiftContext, chat: Chat, message: Message) -> str:
    seed_file = shift.config.home.seed_file(shift.name)
    if not message.kind.is_own:
        return shift.journal.inbox.text(message.id or 0)
    if message.kind is MessageKind.SEED:
        return seed_file.read_text(encoding="utf-8")
    if message.kind is MessageKind.COMPACT:
        return chat.events.compaction_command or ""
    text = chat.profile.message(
        message.kind, notes=days.in_words(chat.settings.notes), seed_file=str(seed_file)
    )
    if chat.profile.reads_by_command and message.kind in (
        MessageKind.SIGN,
        MessageKind.SEED_AGAIN,
        MessageKind.COMPACTED,
    ):
        text += f" {bundled.message('read-by-command')} {bundled.message('read-seed-by-command')}"
    return text
