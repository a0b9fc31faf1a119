"""A chat and its holder on paper: no process, no terminal, and a clock that only sleeping advances."""

import re
from contextlib import nullcontext

from shiftlog.messages import steps
from shiftlog.messages.view import Box, ChatView, Keyboard
from shiftlog.terminal.activity import Activity
from shiftlog.terminal.client import HolderStatus
from shiftlog.text.formatting import squeezed
from shiftlog.times.clock import Clock, Now

KEYBOARD = Keyboard(True, "\x15", False, False, "\x7f", 0.0, 0.05)


class PaperClock(Clock):
    def __init__(self, wall=1.8e9):
        self._began, self._passed = wall, 0.0

    def wall(self):
        return self._began + self._passed

    def awake(self):
        return 1000 + self._passed

    def sleep(self, seconds):
        self._passed += max(seconds, 0.1)

    def now(self):
        return Now(self.wall(), self.awake(), "boot")


class Killed(BaseException):
    """The daemon's end, which nothing may catch."""


class PaperChat:
    """`taken` is the truth: the messages that its model has had.

    `on_enter` lists what it does with each Enter, and then it takes them all:
    take; drop; complete (the last word); drop-and-die; take-and-die; take-undrawn-and-die; take-slowly.
    """

    def __init__(self, clock, sent_log, *, on_enter=(), after_paste=None, spinner=None, keyboard=KEYBOARD):
        self.clock, self.sent_log, self.keyboard = clock, sent_log, keyboard
        self.on_enter, self.after_paste, self.spinner = list(on_enter), after_paste, spinner
        self.taken, self.answers, self.box = [], [], ""
        self.activity, self.exit, self.is_deaf = Activity.IDLE, None, False
        self.written, self.kept, self.output = {}, {}, b""
        self.input_at = self.output_at = self.typed_at = self.unread_since = self.prompted_at = None
        self.step = lambda: None  # called around each write, for a test to raise Killed
        self._empties_at, self._looked_to = None, 0

    def connect(self):
        return nullcontext(self)

    def look(self, _=None):
        now = self.clock.wall()
        if self._empties_at and now > self._empties_at:
            self.box, self._empties_at = "", None
        status = HolderStatus(
            *(1, 1, 42, False, self.exit, [24, 80], len(self.output), 0.0),
            *(self.output_at, self.input_at, self.typed_at, "", "", "", True, False, False, 0),
            *(dict(self.written), dict(self.kept), self.unread_since, False),
        )
        output, self._looked_to = self.output[self._looked_to :], len(self.output)
        can_type = self.exit is None and self.activity in (Activity.IDLE, Activity.BUSY)
        view = ChatView(
            now, self.keyboard, status, output, self._box(), can_type, self.activity, True, self.prompted_at
        )
        if self.spinner:
            self._print(self.spinner())
        return view

    def ask(self, request, body=b"", **named):
        if request == "keep":
            self.kept[named["name"]] = body.decode()
        if request == "read":
            return {"gap": False}, self.output[named["since"] :]
        return {"granted": True, "result": self._write(body, **named) if request == "write" else None}, b""

    def send(self, _, keys):
        self._read(keys)

    def _box(self):
        if self.activity is Activity.BLOCKED and not self._empties_at:
            return Box(shown=False)
        text, tail, stem = squeezed(self.box), self.kept.get(steps.TAIL), self.kept.get(steps.STEM)
        if tail and text.endswith(tail):
            return Box(shown=True, ours=True)
        if stem and stem in text:
            return Box(shown=True, ours=True, altered=True)
        return Box(shown=True, draft=self.box or None, text=self.box)

    def _write(self, keys, id, seen=None):
        if id in self.written or seen not in (None, len(self.output)):
            return "refused"
        self.step()
        self.written[id], self.input_at = len(self.output), self.clock.wall()
        if self.is_deaf:
            self.unread_since = self.input_at
        else:
            self._read(keys)
        self.step()
        return "written"

    def _read(self, keys):
        self._print(keys)
        if self.activity is Activity.BLOCKED:
            self.answers.append(keys)
        elif keys == b"\r":
            self._enter(self.on_enter.pop(0) if self.on_enter else "take")
        elif keys == b"\x15":
            self.box = ""
        else:
            self.box += re.sub(r"\x1b\[20[01]~", "", keys.decode())
            self.activity = self.after_paste or self.activity

    def _enter(self, habit):
        if re.search(r"@\w+$", self.box) or habit == "complete":
            self.box = self.box.rstrip().rpartition(" ")[0] + " pat-rota.md "
        elif habit.startswith("take"):
            self.taken.append(self.box.strip())
            if habit == "take-slowly":
                self.activity, self._empties_at = Activity.BLOCKED, self.clock.wall() + 5
            elif habit != "take-undrawn-and-die":
                self.box = ""
        if habit.endswith("die"):
            self.exit = 1

    def _print(self, output):
        self.output, self.output_at = self.output + output, self.clock.wall()
