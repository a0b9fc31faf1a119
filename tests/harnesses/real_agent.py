"""An agent whose chat is a real harness."""

import os

from shiftlog.config.load import load
from shiftlog.harness import delivery
from shiftlog.harness.chat import live_chat
from shiftlog.home import Home
from support.office import Agent, until


class RealAgent(Agent):
    def __init__(self, agent, model):
        vars(self).update(vars(agent))
        self.model = model

    def chat(self):
        return live_chat(load(Home(self.office.home)), self.name)

    def type(self, text, chat=None):
        """As a person at the keyboard does: `send` does not know of it."""
        delivery.deliver(chat or self.chat(), f"test-{os.urandom(6).hex()}", text)

    def converse(self, text, chat=None):
        """Type a message, and wait until its turn is over."""
        chat, script = chat or self.chat(), self.model.script
        moves = script.setdefault(text, [("say", "So be it.")])
        before = sum(answered is moves for answered in script.answered)
        until(lambda: (seen := chat.look_once()).can_type and seen.activity == "idle")
        self.type(text, chat)
        until(lambda: sum(answered is moves for answered in script.answered) > before, text)
        until(lambda: chat.look_once().activity == "idle", f"the end of the turn for {text}")

    def clear(self, harness):
        if harness != "codex":
            self.office.run("send", self.name, "/clear")
            return
        self.office.run("send", self.name, "/new")
        until(lambda: "Where should the new conversation run?" in self.screen())
        with self.chat().holder.connect() as connection:
            connection.send("keys", b"\r")
