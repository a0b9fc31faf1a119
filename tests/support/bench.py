"""The pure machine on a bench, with a clock to turn and a stand-in for the journal's inbox."""

import itertools
from dataclasses import replace
from types import SimpleNamespace

from shiftlog.messages.message import Message, MessageKind
from shiftlog.messages.sender import Sender, Speaker
from shiftlog.shift import effects as fx
from shiftlog.shift import events as e
from shiftlog.shift.machine import advance
from shiftlog.shift.model import Handover, Phase, Reason
from shiftlog.shift.state import State
from shiftlog.terminal.activity import Activity
from shiftlog.times.clock import Now

LIMITS = SimpleNamespace(
    quiet_for=120,
    defer_limit=1800,
    flush_timeout=300,
    flush_ceiling=1200,
    stop_timeout=10,
    receipt_timeout=300,
    skip_idle=False,
    limit_wait=6 * 3600,
    recover_notes=True,
    recover_timeout=120,
    remind_after=3600,
    unresponsive_after=600,
    backoff=1,
    backoff_limit=3,
    max_crashes=5,
    healthy_after=60,
    retry_failed=900,
)
NOTHING = e.NotesReading()
SIGNED = e.NotesReading(signed=e.SignedReceipt(True, 0, "fine"))


class Bench:
    def __init__(self):
        self.state, self.now, self.effects = State(), Now(1e9, 1000, "boot"), []
        self.edges = set()
        self._ids = itertools.count(1)

    def send(self, event):
        before = self.state.phase
        state, asked = advance(self.state, event, self.now, LIMITS)
        inbox = [message._replace(id=message.id or next(self._ids)) for message in state.inbox]
        self.state = replace(state, inbox=inbox)
        self.effects += asked
        self.edges.add((type(event), before, state.phase))
        return asked

    def of_shift(self, kind, *values, **named):
        return self.send(kind(self.state.shift, *values, **named))

    def see(self, activity=Activity.IDLE, notes=NOTHING, **named):
        """Returns the message that the machine then chooses to deliver."""
        idle = activity is Activity.IDLE
        usual = {"turn_begun": True, "can_type": idle, "at_rest": idle, "pid": 42}
        asked = self.of_shift(e.Seen, activity, notes, **usual | named)
        return next((effect.message for effect in asked if isinstance(effect, fx.Deliver)), None)

    def see_and_type(self, *arguments, **named):
        """Returns the kind of message that was typed."""
        if message := self.see(*arguments, **named):
            self.of_shift(e.Delivered, message)
            return message.kind
        return None

    def clear(self, unwritten=True):
        return self.see(
            memory=e.ChatMemory(self.state.chat.clears + 1, unwritten=unwritten, can_be_copied=True)
        )

    def queue(self, kind=MessageKind.SEND, **named):
        message = Message(next(self._ids), kind, Sender(Speaker.OWNER, "pat"), **named)
        self.state = replace(self.state, inbox=[*self.state.inbox, message])
        return message

    def wait(self, seconds):
        self.now = self.now._replace(wall=self.now.wall + seconds, awake=self.now.awake + seconds)

    def tick(self):
        self.wait(max(0, (self.state.next_tick or 0) - self.now.awake))
        return self.of_shift(e.Tick)

    def launch(self, owes_receipt=True):
        self.of_shift(e.Prepared)
        self.of_shift(e.Launched, 42, owes_receipt, False)

    def crash(self, verdicts=None):
        self.of_shift(e.Exited, "exited with code 1", False, verdicts or {})
        self.of_shift(e.Swept, (), NOTHING)

    def alerts(self):
        """The kind of each alert, and whether it was an all-clear."""
        alerts, raised = [], set()
        for effect in self.effects:
            if isinstance(effect, fx.OpenIncident) and effect.alert:
                alerts.append((effect.kind, False))
                raised.add(effect.kind)
            elif isinstance(effect, fx.CloseIncident) and effect.kind in raised:
                alerts += [(effect.kind, True)] if effect.all_clear else []
                raised.remove(effect.kind)
        return alerts


def bench_in(phase):
    """Reach `phase` by real events."""
    if phase in (Phase.RESEEDING, Phase.RECOVERING):
        bench = bench_in(Phase.RUNNING if phase is Phase.RESEEDING else Phase.SWEEPING)
        bench.clear() if phase is Phase.RESEEDING else bench.of_shift(e.Swept, (), NOTHING, "", True)
        bench.effects.clear()
        return bench
    bench = Bench()
    if phase is Phase.ADOPTING:  # as `add --adopt` leaves it
        bench.state = State(departure=Handover(1, Reason.ADOPTED, bench.now.wall))
    path = [
        lambda: bench.send(e.Resumed()),
        lambda: bench.of_shift(e.Prepared),
        lambda: bench.of_shift(e.Launched, 42, True, False, "1.0"),
        lambda: bench.see(notes=SIGNED),
        lambda: bench.send(e.Due(bench.now.wall + 1)),
        bench.see,
        lambda: bench.of_shift(e.Admitted),
        lambda: bench.of_shift(e.Checked, None, NOTHING),
        bench.tick,
        bench.tick,
        lambda: bench.of_shift(e.Exited, "was killed by SIGKILL", True),
        lambda: bench.of_shift(e.Swept, (), NOTHING),
    ]
    path += [lambda: bench.of_shift(e.LaunchFailed, "no"), path[-1], bench.tick] * 6
    while bench.state.phase is not phase:
        path.pop(0)()
    bench.effects.clear()
    return bench
