"""An agent whose chat is a real harness."""

import os
from contextlib import suppress
from pathlib import Path

from shiftlog.config.load import load
from shiftlog.harness.chat import live_chat
from shiftlog.harness.transcripts.readers import READERS
from shiftlog.home import Home
from shiftlog.messages.deliver import Outgoing, deliver
from shiftlog.messages.sender import Sender, Speaker
from shiftlog.messages.verdict import Verdict
from shiftlog.times.clock import Clock
from support.office import Agent, until

# Words that a harness shows all through a turn.
AT_WORK = {
    "claude": "esc to",
    "codex": "esc to",
    "gemini": "esc to",
    "opencode": "esc interrupt",
    "pi": "Working",
}


def rows_of(harness, transcript):
    return [stored.row for stored in READERS[harness].SOURCE.rows(str(transcript), 0)]


class RealAgent(Agent):
    def __init__(self, agent, model):
        vars(self).update(vars(agent))
        self.model = model

    def chat(self):
        return live_chat(load(Home(self.office.home)), self.name, Clock())

    def type(self, text, chat=None):
        """As a person at the keyboard does: `send` does not know of it."""
        chat = chat or self.chat()
        chat.sent_log = Path(os.devnull)
        message = Outgoing(f"test-{os.urandom(6).hex()}", Sender(Speaker.OWNER, ""), text, str)
        assert deliver(chat, message, Clock(), 60) == (Verdict.DELIVERED, "")

    def converse(self, text, chat=None):
        """Type a message, and wait until its turn is over."""
        chat, script = chat or self.chat(), self.model.script
        moves = script.setdefault(text, [("say", "So be it.")])
        before = sum(answered is moves for answered in script.answered)
        until(lambda: (seen := chat.look_once()).can_type and seen.activity == "idle")
        self.type(text, chat)
        until(lambda: sum(answered is moves for answered in script.answered) > before, text)
        until(lambda: chat.look_once().activity == "idle", f"the end of the turn for {text}")

    def refuse(self):
        """Press Esc at a permission prompt. A fresh one ignores keys, and a quick second Esc opens a menu."""
        chat = self.chat()

        def has_gone():
            with chat.holder.connect() as connection:
                connection.send("keys", b"\x1b")
            with suppress(AssertionError):
                return until(lambda: chat.look_once().activity != "blocked", patience=3)

        until(has_gone, "the prompt to go")

    def clear(self, harness):
        self.office.run("send", self.name, "/clear" if harness in ("claude", "gemini") else "/new")
        if harness != "codex":
            return
        until(lambda: "Where should the new conversation run?" in self.screen())
        with self.chat().holder.connect() as connection:
            connection.send("keys", b"\r")
