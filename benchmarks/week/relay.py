"""Stands in for the model service: writes each request to a file, and waits for a reply in another."""

import itertools
import json
import sys
import threading
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import closing, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

from harnesses.model import ASKED_TO_RECOVER, anthropic_events
from shiftlog.system import files
from week import wording
from week.wording import Json, Part

_TOKENS = 1000  # reported for every request, so that no chat is compacted
_PING_EVERY = 20  # looks for the reply


class Relay(ThreadingHTTPServer):
    def __init__(self, folder: Path) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.cwd = ""
        self.notice = ""  # for the player, with the next request and at the start of each later conversation
        self.conversations = self.replies = 0
        self.last_reply = ""
        self.is_in_a_turn = False
        self.cut_off_at: int | None = None  # after this many replies, the chat's requests reach no player
        self.has_cut_off = False
        self._folder, self._lock, self._ids = folder, threading.RLock(), itertools.count(1)
        self._number = self._answered = 0  # of the last file for the player, and of the last reply
        self._session = self._noticed = ""
        self._shown = Counter[Part]()
        self._waiting: set[int] = set()
        for name in ("relay", "scratch/requests"):
            (folder / name).mkdir()
        (folder / "relay/shown").write_text("0")
        source = Path(__file__).with_name("next.py").read_text()
        (folder / "next").write_text(f"#!{sys.executable} -IS\n{source}")
        (folder / "next").chmod(0o755)
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()

    @property
    def awaits_player(self) -> bool:
        return bool(self._waiting)

    def record(self, heading: str, text: str = "") -> None:
        """Add to the transcript."""
        body = "".join(f"    {line}".rstrip() + "\n" for line in text.splitlines())
        with self._lock, (self._folder / "transcript.md").open("a") as transcript:
            transcript.write(f"{heading}\n\n" + f"{body}\n" * bool(body))

    def close(self) -> None:
        self._publish("end", wording.END)
        self.shutdown()

    def stream(self, body: Json) -> Iterator[Json]:
        """The events that answer a request. Pings keep the harness waiting, and show when it has gone."""
        request = next(self._ids)
        (self._folder / f"scratch/requests/{request}.json").write_text(json.dumps(body))
        start, *aside = anthropic_events(body, request, _TOKENS, "A title")
        yield start
        if not body.get("tools"):
            yield from aside
            return
        number = self._show(body)
        path = self._folder / f"relay/{number}.reply"
        self._waiting |= {request} if number else set()
        try:
            for look in itertools.count():
                if path.exists():
                    break
                if look % _PING_EVERY == 0:
                    yield {"type": "ping"}
                time.sleep(0.05)
            reply = self._take(number, json.loads(path.read_text()))
            yield from anthropic_events(body, request, _TOKENS, reply)[1:]
        finally:
            self._waiting.discard(request)

    def _show(self, body: Json) -> int | None:
        """Give the player what is new in a request. Returns its number, or None if it is cut off."""
        parts, session, shown = wording.parts(body), body["metadata"]["user_id"], []
        is_a_copy = any(ASKED_TO_RECOVER in part.text for part in parts if part.label == "user")
        with self._lock:
            if session != self._session and not is_a_copy:
                if self.conversations:
                    self._publish("over", wording.OVER)
                self._session, self._shown, self._noticed = session, Counter(), ""
                self.is_in_a_turn, self.cut_off_at, self.has_cut_off = True, None, False
                self.conversations += 1
                self.record(f"# Shift {self.conversations}")
                shown.append(wording.opening(body, self.cwd))
            elif self.replies == self.cut_off_at and not is_a_copy:
                self.has_cut_off = True
                return None
            if not (new := _beyond(self._shown, parts)) and self._answered < self._number:
                return self._number  # the harness is trying again
            self._shown.update(new)
            if self.notice != self._noticed:
                shown.append(f"--- clock ---\n{self.notice}")
            self._noticed, self.is_in_a_turn = self.notice, True
            text = "\n\n".join([*shown, *map(str, new)]) or "(Nothing is new. Go on.)"
            self.record(f"## Request {self.replies + 1}", text)
            return self._publish("request", text)

    def _take(self, number: int | None, answer: Json) -> Any:
        with self._lock:
            if number and number > self._answered:
                self._answered, self.last_reply = number, answer["as_written"]
                self.replies += 1
                self.is_in_a_turn = not isinstance(answer["reply"], str)
                self.record("**Reply**", self.last_reply)
        return answer["reply"]

    def _publish(self, kind: str, text: str) -> int:
        with self._lock:
            self._number += 1
            files.write(self._folder / f"relay/{self._number}.{kind}", text.encode())
            return self._number


def _beyond(shown: Counter[Part], parts: list[Part]) -> list[Part]:
    """The parts that have not been shown. The same words said twice are shown twice."""
    met, new = Counter[Part](), []
    for part in parts:
        met[part] += 1
        if met[part] > shown[part]:
            new.append(part)
    return new


class _Handler(BaseHTTPRequestHandler):
    server: Relay

    def do_POST(self) -> None:
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        if not body.get("stream"):  # such as a count of tokens, which the harness can do without
            self.send_error(404)
            return
        events: Any = self.server.stream(body)
        with suppress(ConnectionError), closing(events):
            self.send_response(200)
            self.send_header("content-type", "text/event-stream")
            self.end_headers()
            for event in events:
                self.wfile.write(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n".encode())

    def log_message(self, *_: Any) -> None:
        pass
