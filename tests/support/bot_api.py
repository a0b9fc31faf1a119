"""A stand-in for Telegram's Bot API on loopback, with its documented limits and errors; and a phone on it."""

import json
import math
import re
import threading
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count
from typing import NamedTuple
from urllib.parse import parse_qsl

BOT = {"id": 4242, "is_bot": True, "first_name": "Office", "username": "office_bot"}
OWNER, STRANGER, GROUP = 1001, 2002, -3003
BURST = 20  # messages to a chat, after which it takes one a second


class Shown(NamedTuple):
    """A message of the bot's, as the app shows it now."""

    ref: object
    text: str
    buttons: list[str]


class Refusal(Exception):
    def __init__(self, code, description, **parameters):
        self.body = {"ok": False, "error_code": code, "description": description}
        self.body |= {"parameters": parameters} if parameters else {}


def units(text):
    return len(text.encode("utf-16-le")) // 2


class BotApi:
    def __init__(self):
        self.token = "4242:made-up-Zq7xK2pV9mW4tR8yB3nC6dF1gH5jL0s"  # of no shape that the masker knows
        self.is_away = self.has_webhook = False
        self.blocked_by, self.refuses = set(), None
        self.sent, self.updates, self.acknowledged, self.faults = [], [], [], []
        self.update_ids, self._message_ids = count(500), count(1)
        self.changed = threading.Condition()
        self._polls, self._allowance, self.sent_at = 0, {}, {}
        api = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                given = dict(parse_qsl(self.rfile.read(int(self.headers["Content-Length"] or 0)).decode()))
                try:
                    with api.changed:
                        code, body = 200, {"ok": True, "result": api._answer(self.path, given)}
                        api.changed.notify_all()
                        payload = json.dumps(body).encode()
                except Refusal as refusal:
                    code, payload = refusal.body["error_code"], json.dumps(refusal.body).encode()
                with suppress(OSError):
                    self.send_response(code)
                    self.send_header("Content-Length", str(len(payload)))
                    self.end_headers()
                    self.wfile.write(payload)

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=[0.05], daemon=True).start()

    def set(self, **conditions):
        with self.changed:
            vars(self).update(conditions)
            self.changed.notify_all()

    def close(self):
        self.set(is_away=True)
        self._server.shutdown()
        self._server.server_close()

    def _answer(self, path, given):
        self._admit(path)
        match path.rpartition("/")[2]:
            case "getMe":
                return BOT
            case "getUpdates":
                return self._get_updates(path, given)
            case "sendMessage":
                chat = self._count_message(int(given["chat_id"]))
                self.sent.append(self._message(chat, BOT, **self._content(given)))
                self.sent_at[self.sent[-1]["message_id"]] = time.time()
                return self.sent[-1]
            case "editMessageText":
                return self._edit(given)
            case "answerCallbackQuery":
                self.acknowledged.append(given["callback_query_id"])
                return True
        raise Refusal(404, "Not Found")

    def _admit(self, path):
        if self.is_away:
            raise Refusal(502, "Bad Gateway")
        if path.rpartition("/")[0] != f"/bot{self.token}":
            raise Refusal(401, "Unauthorized")

    def _get_updates(self, path, given):
        self._polls += 1
        poll, deadline = self._polls, time.monotonic() + float(given.get("timeout", 0))
        self.changed.notify_all()
        self.updates = [one for one in self.updates if one[1]["update_id"] >= int(given.get("offset", 0))]
        while True:
            self._admit(path)
            if self.has_webhook:
                raise Refusal(409, "Conflict: can't use getUpdates method while webhook is active")
            if poll != self._polls:
                raise Refusal(409, "Conflict: terminated by other getUpdates request")
            kept = [update for until, update in self.updates if until > time.time()]
            if kept or not self.changed.wait(deadline - time.monotonic()):
                return kept[:100]

    def _count_message(self, chat):
        if chat in self.blocked_by:
            raise Refusal(403, "Forbidden: bot was blocked by the user")
        left, then = self._allowance.get(chat, (BURST, 0))
        left = min(BURST, left + time.time() - then)
        if left < 1:
            raise Refusal(429, "Too Many Requests: retry after 1", retry_after=math.ceil(1 - left))
        self._allowance[chat] = left - 1, time.time()
        return chat

    def _content(self, given):
        text, entities = given.get("text", "").strip(), json.loads(given.get("entities", "[]"))
        markup = json.loads(given.get("reply_markup", "{}"))
        data = [button["callback_data"] for row in markup.get("inline_keyboard", ()) for button in row]
        broken = {
            "message text is empty": not text,
            "message is too long": units(text) > 4096,
            "BUTTON_DATA_INVALID": any(len(one.encode()) > 64 for one in data),
            "can't parse entities": any(one["offset"] + one["length"] > units(text) for one in entities),
        }
        for why in filter(broken.get, broken):
            self.faults.append(why)
            raise Refusal(400, f"Bad Request: {why}")
        if self.refuses and self.refuses in text:
            raise Refusal(400, "Bad Request: not this one")
        # What the service would take, and the owner would suffer from.
        plain = [
            range(one["offset"], one["offset"] + one["length"]) for one in entities if one["type"] == "pre"
        ]
        for tappable in re.finditer(r"(?<!\w)[/@]\w+", text):
            if not any(units(text[: tappable.start()]) in span for span in plain):
                self.faults.append(f"{tappable[0]} can be tapped")
        if "parse_mode" in given or not json.loads(given.get("link_preview_options", "{}")).get(
            "is_disabled"
        ):
            self.faults.append("markup or previews are on")
        return {"text": text, "entities": entities, **({"reply_markup": markup} if data else {})}

    def _edit(self, given):
        chat, content = self._count_message(int(given["chat_id"])), self._content(given)
        for message in self.sent:
            if (message["chat"]["id"], message["message_id"]) == (chat, int(given["message_id"])):
                if all(message.get(name) == content.get(name) for name in ("text", "reply_markup")):
                    raise Refusal(400, "Bad Request: message is not modified")
                message.pop("reply_markup", None)
                message.update(content)
                return message
        raise Refusal(400, "Bad Request: message to edit not found")

    def _message(self, chat, sender, ago=0, **content):
        place = {"id": chat, "type": "private" if chat > 0 else "group"}
        number, date = next(self._message_ids), int(time.time() - ago)
        return {"message_id": number, "date": date, "chat": place, "from": sender, **content}

    def add_update(self, lasts, **update):
        with self.changed:
            copy = json.loads(json.dumps({"update_id": next(self.update_ids), **update}))
            self.updates.append((time.time() + lasts, copy))
            self.changed.notify_all()


class TelegramPhone:
    """A person's app. Every person has the same display name."""

    def __init__(self, api, person=OWNER, chat=None):
        self.api, self.chat = api, chat or person
        self.token, self.pair_words = api.token, ["telegram", "--server", api.url]
        self._person = {"id": person, "is_bot": False, "first_name": "Pat"}
        self._keyboards = {}  # an app that is out of date still shows them

    def accept(self):
        pass

    def shown(self):
        with self.api.changed:
            found = []
            for message in (one for one in self.api.sent if one["chat"]["id"] == self.chat):
                rows = message.get("reply_markup", {}).get("inline_keyboard", ())
                self._keyboards.setdefault(message["message_id"], rows)
                found.append(Shown(message["message_id"], message["text"], [row[0]["text"] for row in rows]))
            return found

    def arrived_at(self, shown):
        return self.api.sent_at[shown.ref]

    def _original(self, shown):
        return next(message for message in self.api.sent if message["message_id"] == shown.ref)

    def _post(self, kind="message", **content):
        self.api.add_update(86400, **{kind: self.api._message(self.chat, self._person, **content)})

    def write(self, text, reply_to=None, **more):
        self._post(text=text, **more, **({"reply_to_message": self._original(reply_to)} if reply_to else {}))

    def press(self, shown, place, rows=None):
        data = (rows or self._keyboards[shown.ref])[place][0]["callback_data"]
        query = {"id": f"q{time.time_ns()}", "from": self._person, "chat_instance": "1", "data": data}
        self.api.add_update(150, callback_query=query | {"message": self._original(shown)})

    def forward(self, text):
        self._post(text=text, forward_origin={"type": "hidden_user", "date": 1, "sender_user_name": "Pat"})

    def edit(self, text):
        self._post("edited_message", text=text)

    def send_photo(self, caption):
        self._post(photo=[{"file_id": "a", "file_unique_id": "a", "width": 1, "height": 1}], caption=caption)

    def faults(self):
        return self.api.faults
