"""Telegram, through the Bot API."""

import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from datetime import timedelta
from typing import Any

from telegram import (
    Bot,
    CallbackQuery,
    Chat,
    InlineKeyboardButton,
    InlineKeyboardMarkup,
    LinkPreviewOptions,
    Message,
    MessageEntity,
    Update,
    error,
)
from telegram.request import HTTPXRequest
from telegram.warnings import PTBDeprecationWarning

from shiftlog.config.pairing import Pairing
from shiftlog.phone.cards import Card
from shiftlog.phone.service import CONTESTED, PATIENCE, Form, Incoming, ServiceError, Trouble, unreachable
from shiftlog.text.formatting import one_line
from shiftlog.text.splitting import in_utf16

_TAPPABLE = re.compile(r"[/@]\w")  # the app makes a command or a mention of this, except in a `pre`
_WANTED = (Update.MESSAGE, Update.EDITED_MESSAGE, Update.CALLBACK_QUERY)
_WRONG_TOKEN = "Telegram does not take the token. Get one from BotFather, and run `shiftlog pair` with it"

warnings.filterwarnings("ignore", category=PTBDeprecationWarning)  # `retry_after` is read in both its forms


class Adapter:
    keeps_messages = 24 * 3600.0
    keeps_presses = 150.0

    def __init__(self, pairing: Pairing) -> None:
        if not re.fullmatch(r"[0-9]+:[\w-]+", pairing.token, re.ASCII):
            raise ServiceError(Trouble.LASTING, "that is no bot's token. BotFather's look like 123456:ABC...")
        self._pairing, self._latest_cursor = pairing, ""
        self._http = HTTPXRequest(read_timeout=PATIENCE, write_timeout=PATIENCE, connect_timeout=PATIENCE)
        self._bot = Bot(
            pairing.token, f"{pairing.server}/bot", request=self._http, get_updates_request=self._http
        )

    async def introduce(self) -> Pairing:
        with _translated():
            return replace(self._pairing, bot=(await self._bot.get_me()).username or "")

    async def check(self) -> None:
        await self.introduce()

    async def receive(self, cursor: str, wait: int) -> tuple[list[Incoming], str]:
        # An offset is used once, and at once. After a quiet week ids may start lower, and an old offset
        # would throw those messages away. Without one, the service only repeats what it is not sure we have.
        offset = int(cursor) if cursor and cursor == self._latest_cursor else None
        self._latest_cursor = ""
        with _translated():
            updates = await self._bot.get_updates(offset, timeout=wait, allowed_updates=_WANTED)
        self._latest_cursor = str(updates[-1].update_id + 1) if updates else ""
        return list(filter(None, map(_incoming, updates))), self._latest_cursor

    async def acknowledge(self, press: Incoming) -> None:
        with _translated():
            await self._bot.answer_callback_query(press.id.partition(" ")[2])

    async def send(self, chat: str, card: Card, token: str) -> str:
        with _translated():
            return str((await self._bot.send_message(int(chat), **_content(card, token))).message_id)

    async def edit(self, chat: str, ref: str, card: Card, token: str) -> None:
        with _translated():
            try:
                await self._bot.edit_message_text(
                    chat_id=int(chat), message_id=int(ref), **_content(card, token)
                )
            except error.BadRequest as refusal:
                if "not modified" not in refusal.message:
                    raise

    async def close(self) -> None:
        await self._http.shutdown()


def _content(card: Card, token: str) -> dict[str, Any]:
    text, entities, end = card.text, [], 0
    for section, is_verbatim in ((card.head, False), (card.body, card.is_verbatim), (card.foot, False)):
        start = text.index(section, end)
        end = start + len(section)
        if section and (is_verbatim or _TAPPABLE.search(section)):
            entities.append(MessageEntity(MessageEntity.PRE, in_utf16(text[:start]), in_utf16(section)))
    rows = [
        [InlineKeyboardButton(one_line(label, 200) or mark, callback_data=f"{token}:{mark}")]
        for mark, label in card.buttons
    ]
    return {
        "text": text,
        "entities": entities,
        "link_preview_options": LinkPreviewOptions(is_disabled=True),
        "reply_markup": InlineKeyboardMarkup(rows) if rows else None,
    }


def _incoming(update: Update) -> Incoming | None:
    if update.callback_query:
        return _press(update.update_id, update.callback_query)
    message = update.message or update.edited_message
    if message is None or message.pinned_message or (update.edited_message and message.text is None):
        return None
    earlier, written = message.reply_to_message, message.date.timestamp()
    # A daemon that is killed as it sends may leave a copy whose id it never knew. Its buttons tell.
    rows = earlier.reply_markup.inline_keyboard if earlier and earlier.reply_markup else ()
    return Incoming(
        f"{update.update_id} {written:.0f}",
        Form.EDIT if update.edited_message else Form.OTHER if message.text is None else Form.TEXT,
        str(message.from_user.id) if message.from_user else "",
        str(message.chat.id),
        written + 0.999,  # the date is rounded down, and must not seem to precede what it follows
        _with_quotes_marked(message),
        is_private=message.chat.type == Chat.PRIVATE,
        is_forwarded=bool(message.forward_origin or message.via_bot),
        token=str(rows[0][0].callback_data).partition(":")[0] if rows else "",
        ref=str(earlier.message_id) if earlier else "",
    )


def _press(number: int, query: CallbackQuery) -> Incoming:
    token, _, mark = (query.data or "").partition(":")
    chat = query.message.chat if query.message else None
    return Incoming(
        f"{number} {query.id}",
        Form.PRESS,
        str(query.from_user.id),
        str(chat.id) if chat else "",
        None,
        mark,
        is_private=chat is not None and chat.type == Chat.PRIVATE,
        token=token,
    )


def _with_quotes_marked(message: Message) -> str:
    kinds = (MessageEntity.BLOCKQUOTE, MessageEntity.EXPANDABLE_BLOCKQUOTE)
    quotes = [(one.offset, one.offset + one.length) for one in message.entities if one.type in kinds]
    lines, start = [], 0
    for line in (message.text or "").split("\n"):
        end = start + in_utf16(line)
        lines.append(f"> {line}" if any(first < end and start < last for first, last in quotes) else line)
        start = end + 1
    return "\n".join(lines)


@contextmanager
def _translated() -> Iterator[None]:
    try:
        yield
    except error.InvalidToken:
        raise ServiceError(Trouble.LASTING, _WRONG_TOKEN) from None
    except error.Forbidden:
        raise ServiceError(Trouble.LASTING, "you have blocked the bot. Unblock it in Telegram") from None
    except error.Conflict:
        raise ServiceError(Trouble.CONTESTED, CONTESTED) from None
    except error.RetryAfter as limit:
        wait = limit.retry_after
        seconds = wait.total_seconds() if isinstance(wait, timedelta) else wait
        raise ServiceError(Trouble.AWAY, "Telegram is limiting how much the bot sends", seconds) from None
    except error.BadRequest as refusal:  # which is a kind of NetworkError
        raise ServiceError(Trouble.REFUSED, f"Telegram refuses messages: {refusal.message}") from None
    except error.TelegramError as failure:
        raise unreachable(failure) from None
