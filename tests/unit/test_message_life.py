"""Messages through the real journal, machine and courier, whatever befalls their agents, chats and daemon."""

import asyncio
import tempfile
from contextlib import suppress
from pathlib import Path
from types import SimpleNamespace

from hypothesis import example, given, settings
from hypothesis import strategies as st

from shiftlog.home import Home
from shiftlog.journal.store import Journal
from shiftlog.messages import sent_log
from shiftlog.messages.message import MessageKind
from shiftlog.messages.sender import Sender, Speaker
from shiftlog.messages.verdict import judge
from shiftlog.shift import effects as fx
from shiftlog.shift import events as e
from shiftlog.shift.machine import advance
from shiftlog.shift.model import Phase
from shiftlog.supervisor.work.courier import Courier
from support.bench import LIMITS, NOTHING, SIGNED
from support.paper_chat import Killed, PaperChat, PaperClock

HABITS = ["drop", "complete", "drop-and-die", "take-and-die", "take-undrawn-and-die", "take"]
ACTS = st.one_of(
    st.tuples(st.just("queue"), st.sampled_from(["owner", "colleague", "unknown"])),
    st.tuples(st.just("misbehave"), st.lists(st.sampled_from(HABITS), min_size=1, max_size=4)),
    st.tuples(st.just("doom_the_daemon"), st.integers(1, 9)),
    st.tuples(st.just("work"), st.integers(1, 4)),
    st.tuples(
        st.sampled_from(["rename", "replace_colleague", "hand_over", "kill_chat", "lose_holder", "withdraw"])
    ),
)


class World:
    """One agent, with a stand-in for the runner that gives each piece of work its plainest outcome."""

    def __init__(self, folder, journal):
        self.home, self.journal, self.clock = Home(folder), journal, PaperClock()
        self.name, self.colleague, self.fuse = "dray", "ivy", 0
        self.chats, self.queued, self.is_lost = [], {}, False
        self.tell(e.Resumed())

    @property
    def state(self):
        return self.journal.with_tables(self.name, self.journal.agent(self.name).state)

    def burn(self):
        self.fuse -= 1
        if self.fuse == 0:
            raise Killed

    def tell(self, event):
        state, asked = advance(self.state, event, self.clock.now(), LIMITS)
        self.burn()
        self.journal.save(
            self.name, state, [one for one in asked if isinstance(one, fx.Write)], self.clock.wall()
        )
        self.burn()
        return asked

    def queue(self, who):
        by = {"owner": (Speaker.OWNER, "pat"), "colleague": (Speaker.AGENT, self.colleague)}
        sender, text = Sender(*by.get(who, (Speaker.UNKNOWN, ""))), f"Pay invoice {len(self.queued)} today"
        self.queued[self.journal.inbox.add(self.name, MessageKind.SEND, sender, 0, text=text)] = sender, text

    def misbehave(self, habits):
        self.chats[-1].on_enter += habits

    def doom_the_daemon(self, steps):
        self.fuse = steps

    def rename(self):
        self.journal.rename_agent(self.name, new := self.name + "x")
        self.name = new

    def replace_colleague(self):
        """It is renamed, or removed so that another can come."""
        self.journal.rename_agent(self.colleague, new := self.colleague + "x")
        self.colleague = new

    def hand_over(self):
        self.tell(e.Restart())

    def kill_chat(self):
        self.chats[-1].exit = -9

    def lose_holder(self):
        self.chats[-1].exit, self.is_lost = -9, True

    def withdraw(self):
        self.journal.inbox.withdraw(max(self.queued, default=0), self.state.shift, self.clock.wall())

    def work(self, steps):
        for _ in range(steps):
            self.clock.sleep(1)
            self._step(self.state)

    def _step(self, state):
        shift, phase = state.shift, state.phase
        if phase is Phase.PREPARING:
            self.tell(e.Prepared(shift))
        elif phase is Phase.LAUNCHING:
            self.chats.append(PaperChat(self.clock, self.home.root / "sent.jsonl"))
            self.chats[-1].step, self.is_lost = self.burn, False
            self.tell(e.Launched(shift, 42, True, False))
        elif phase is Phase.SWEEPING:
            self.tell(e.Swept(shift, (), NOTHING))
        elif phase in (Phase.BACKOFF, Phase.FAILED):
            self.clock.sleep(LIMITS.retry_failed)
            self.tell(e.Tick(shift))
        elif self.chats[-1].exit is not None:
            self.tell(e.Exited(shift, "ended", True, {} if self.is_lost else self._verdicts(state)))
        elif phase is Phase.QUEUED:
            self.tell(e.Admitted(shift))
        elif phase is Phase.CHECKING:
            self.tell(e.Checked(shift, None, NOTHING))
        elif phase is Phase.ASKING and state.departure.request_delivered:
            self.chats[-1].exit = 0
        else:
            ready = {"turn_begun": True, "can_type": True, "at_rest": True, "pid": 42}
            seen = e.Seen(shift, self.chats[-1].activity, SIGNED, verdicts=self._verdicts(state), **ready)
            for work in self.tell(seen):
                if isinstance(work, fx.Deliver) and (
                    done := asyncio.run(self._courier().deliver(state, work))
                ):
                    self.tell(done)

    def _verdicts(self, state):
        return {message.id: judge(message.key, self.chats[-1].look()) for message in state.inbox}

    def _courier(self):
        async def run(work, _):
            return work()

        chat = self.chats[-1]
        chat.settings = SimpleNamespace(notes=Path("notes.md"))
        chat.profile = SimpleNamespace(
            message=lambda kind, **_: f"[shiftlog:{kind.name}]", reads_by_command=False, plain_addresses=False
        )
        shift = SimpleNamespace(
            name=self.name, journal=self.journal, clock=self.clock, config=self, for_history=str
        )
        shift.agenda = lambda: SimpleNamespace(open_items=lambda now: [])
        return Courier(shift, SimpleNamespace(get=lambda: chat, lane=SimpleNamespace(run=run)), None)


@settings(max_examples=60)
@given(st.lists(ACTS, min_size=4, max_size=25))
@example([("queue", "colleague"), ("replace_colleague",), ("rename",), ("hand_over",)])
@example([("queue", "owner"), ("misbehave", ["drop-and-die"]), ("work", 4)])
@example([("queue", "owner"), ("doom_the_daemon", 6), ("work", 1), ("lose_holder",)])
def test_a_message_keeps_its_sender_and_arrives_at_most_once_and_delivered_is_true(acts):
    with tempfile.TemporaryDirectory() as folder, Journal(Path(folder, "journal.db"), owner="pat") as journal:
        journal.db.read("PRAGMA synchronous = OFF")
        world = World(Path(folder), journal)
        world.work(3)
        for act, *values in acts:
            with suppress(Killed):
                getattr(world, act)(*values)
        world.fuse, world.chats[-1].on_enter = 0, []
        for _ in range(200):
            world.work(1 if world.state.inbox else 0)

        logged = sent_log.read(Path(folder, "sent.jsonl"), 0)[0]
        told = journal.db.read("SELECT text FROM incidents WHERE kind = 'undelivered'")
        for number, (sender, text) in world.queued.items():
            taken = [heard for chat in world.chats for heard in chat.taken if text in heard]
            outcome = journal.inbox.outcome(world.name, number)
            assert len(taken) in {"delivered": [1], "withdrawn": [0], "unconfirmed": [0, 1]}[outcome]
            assert outcome != "unconfirmed" or any(text in message for (message,) in told)
            assert journal.db.read("SELECT speaker, sender FROM inbox WHERE id = ?", number) == [sender]
            senders = {(one.by, one.name) for one in logged if text in (one.typed or "")}
            assert senders == {sender} if taken else senders <= {sender}
            assert all(
                (heard == text) == (sender.by is Speaker.OWNER) and sender.name in f"pat {heard}"
                for heard in taken
            )
