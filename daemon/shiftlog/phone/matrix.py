"""Matrix. The bot makes a room for the two of you, and reactions are the buttons."""

import asyncio
import math
import os
import re
import ssl
from collections.abc import Awaitable
from contextlib import suppress
from dataclasses import replace
from typing import Any

import aiohttp
import certifi
import nio

from shiftlog.config.pairing import Pairing
from shiftlog.phone.cards import ALLOW, DENY, Card
from shiftlog.phone.service import PATIENCE, Form, Incoming, ServiceError, Trouble, unreachable

_SIGNS = {ALLOW: "✅", DENY: "❌", **{str(n): f"{n}\ufe0f\u20e3" for n in range(1, 10)}, "10": "🔟"}
_MARKS = {sign.replace("\ufe0f", ""): mark for mark, sign in _SIGNS.items()}
_TOKEN = "io.shiftlog.token"  # in an event of ours
_FORWARDED = ("m.forwarded", "com.famedly.app.forwarded")  # few apps mark it
_NOT_PRIVATE = "someone else is in the room. Nothing is said or heard there until they leave"
_NOTHING: dict[str, list[str]] = {"types": []}


class Adapter:
    keeps_messages = keeps_presses = math.inf

    def __init__(self, pairing: Pairing) -> None:
        self._pairing, self._room = pairing, pairing.chat
        self._is_private: bool | None = None
        trust = ssl.create_default_context()
        trust.load_verify_locations(certifi.where())
        once = nio.AsyncClientConfig(max_limit_exceeded=0, max_timeouts=0)  # or it would retry for ever
        self._client = nio.AsyncClient(pairing.server, pairing.bot, config=once, ssl=trust)
        self._client.access_token, self._client.user_id = pairing.token, pairing.bot

    async def introduce(self) -> Pairing:
        bot, person = (await _call(self._client.whoami())).user_id, self._pairing.person
        if bot == person:
            raise ServiceError(Trouble.LASTING, "that token is your own. Give that of an account for the bot")
        only_members = {"type": "m.room.history_visibility", "content": {"history_visibility": "joined"}}
        made = self._client.room_create(
            name=f"shiftlog on {os.uname().nodename}",
            is_direct=True,
            preset=nio.RoomPreset.private_chat,
            invite=[person],
            initial_state=[only_members],
        )
        return replace(self._pairing, bot=bot, chat=(await _call(made)).room_id)

    async def check(self) -> None:
        if self._pairing.person not in await self._members():
            raise ServiceError(Trouble.LASTING, "you have left the room. Run `shiftlog pair` again")

    async def receive(self, cursor: str, wait: int) -> tuple[list[Incoming], str]:
        others = {"not_senders": [self._pairing.bot]}
        room = {"rooms": [self._room], "timeline": others, "ephemeral": _NOTHING, "account_data": _NOTHING}
        self._client.next_batch = cursor  # it would go on from its own
        wanted = {"room": room, "presence": _NOTHING, "account_data": _NOTHING}
        synced = await _call(self._client.sync(wait * 1000, wanted, set_presence="offline"), wait)
        events = []
        if joined := synced.rooms.join.get(self._room):
            events, start = joined.timeline.events, joined.timeline.limited and joined.timeline.prev_batch
            while start:  # a sync gives only the last few
                page = await _call(
                    self._client.room_messages(
                        self._room, start, cursor or None, limit=100, message_filter=others
                    )
                )
                events, start = [*reversed(page.chunk), *events], page.end != start and page.end
        if events or not self._is_private:
            await self._members()
        batch = [await self._incoming(event.source) for event in events]
        return list(filter(None, batch)), synced.next_batch

    async def acknowledge(self, press: Incoming) -> None:
        """A reaction needs none."""

    async def send(self, chat: str, card: Card, token: str) -> str:
        await self.check()
        ref = await self._put("m.room.message", _content(card, token), token)
        for mark, _ in card.buttons:
            relation = {"rel_type": "m.annotation", "event_id": ref, "key": _SIGNS[mark]}
            try:
                await self._put("m.reaction", {"m.relates_to": relation}, f"{token}-{mark}")
            except ServiceError as error:
                if error.trouble is not Trouble.REFUSED:  # it is there already
                    raise
        return ref

    async def edit(self, chat: str, ref: str, card: Card, token: str) -> None:
        await self.check()
        new, relation = _content(card, token), {"rel_type": "m.replace", "event_id": ref}
        change = {**new, "body": f"* {new['body']}", "m.new_content": new, "m.relates_to": relation}
        await self._put("m.room.message", change, f"{token}-ended")

    async def close(self) -> None:
        await self._client.close()

    async def _put(self, kind: str, content: dict[str, Any], name: str) -> str:
        """Send an event. The server makes only one for each name."""
        return str((await _call(self._client.room_send(self._room, kind, content, name))).event_id)

    async def _members(self) -> set[str]:
        """Who is in the room. Raises if anyone else is."""
        members = {one.user_id for one in (await _call(self._client.joined_members(self._room))).members}
        was_private, self._is_private = self._is_private, members <= {self._pairing.bot, self._pairing.person}
        if self._is_private:
            return members
        if was_private:
            with suppress(ServiceError):
                notice = _content(Card(body=f"{_NOT_PRIVATE[0].upper()}{_NOT_PRIVATE[1:]}."), "")
                await self._put("m.room.message", notice, os.urandom(12).hex())
        raise ServiceError(Trouble.LASTING, _NOT_PRIVATE)

    async def _incoming(self, event: dict[str, Any]) -> Incoming | None:
        content = _table(event, "content")
        relation, text = _table(content, "m.relates_to"), str(content.get("body", ""))
        earlier = _table(relation, "m.in_reply_to").get("event_id")
        if event.get("sender") == self._pairing.bot or not content:  # or it has been deleted
            return None
        if event.get("type") == "m.reaction":
            form, earlier = Form.PRESS, relation.get("event_id")
            if not (text := _MARKS.get(str(relation.get("key")).replace("\ufe0f", ""), "")):
                return None
        elif event.get("type") not in ("m.room.message", "m.room.encrypted", "m.sticker"):
            return None
        elif relation.get("rel_type") == "m.replace":
            form = Form.EDIT
        else:
            form = Form.TEXT if content.get("msgtype") == "m.text" else Form.OTHER
            if earlier:  # older apps put the earlier message first
                text = re.sub(r"\A> (?:\* )?<@.*\n(?:>.*\n)*", "", text)
            if relation.get("rel_type") == "m.thread" and (relation.get("is_falling_back") or not earlier):
                earlier = relation.get("event_id")
        return Incoming(
            event["event_id"],
            form,
            event["sender"],
            self._room,
            event["origin_server_ts"] / 1000,
            text,
            is_forwarded=any(name in content for name in _FORWARDED),
            token=await self._token_of(str(earlier)) if earlier else "",
        )

    async def _token_of(self, ref: str) -> str:
        """The token of a message of ours, or of a change to one."""
        try:
            event = (await _call(self._client.room_get_event(self._room, ref))).event.source
        except ServiceError as error:
            if error.trouble is not Trouble.REFUSED:
                raise
            return ""
        return str(_table(event, "content").get(_TOKEN, "")) if event["sender"] == self._pairing.bot else ""


def _content(card: Card, token: str) -> dict[str, Any]:
    """Plain text. With `m.mentions` there and empty, no word in it is a mention."""
    legend = "   ".join(f"{_SIGNS[mark]} {label}" for mark, label in card.buttons if mark in (ALLOW, DENY))
    return {"msgtype": "m.text", "body": f"{card.text}\n{legend}".rstrip(), "m.mentions": {}, _TOKEN: token}


def _table(parent: dict[str, Any], name: str) -> dict[str, Any]:
    """A part of an event. Its sender may have put anything there."""
    value = parent.get(name)
    return value if isinstance(value, dict) else {}


async def _call(request: Awaitable[Any], wait: float = 0.0) -> Any:
    """A request's response. The library returns the server's errors, and raises only the network's."""
    try:
        async with asyncio.timeout(wait + PATIENCE):
            response = await request
    except (aiohttp.ClientError, OSError) as error:
        raise unreachable(error) from None
    if not isinstance(response, nio.ErrorResponse):
        return response
    status, why = response.transport_response.status, f"the server says: {response.message}"
    if status == 401:
        why = "the server does not take the token. Log the bot in again, and run `shiftlog pair` with the new"
        raise ServiceError(Trouble.LASTING, f"{why} one")
    if status == 403:
        raise ServiceError(Trouble.LASTING, why)
    if not response.status_code:
        raise ServiceError(Trouble.AWAY, f"the answer was not a Matrix server's (HTTP {status})")
    if status in (400, 404, 413):
        raise ServiceError(Trouble.REFUSED, why)
    raise ServiceError(Trouble.AWAY, why, (response.retry_after_ms or 0) / 1000)
