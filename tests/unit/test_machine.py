"""The pure state machine: every pair of phase and event, then random histories."""

from dataclasses import replace
from types import SimpleNamespace
from typing import get_args

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule

from shiftlog.clock import Now
from shiftlog.journal import codec
from shiftlog.shift import effects as fx
from shiftlog.shift import events as e
from shiftlog.shift.machine import TABLE, advance
from shiftlog.shift.model import WITH_CHAT, Activity, Message, Phase, Reason, State

LIMITS = SimpleNamespace(
    quiet_for=120,
    defer_limit=1800,
    flush_timeout=300,
    flush_ceiling=1200,
    stop_timeout=10,
    receipt_timeout=300,
    skip_idle=False,
    limit_wait=6 * 3600,
    remind_after=3600,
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

    def send(self, event):
        self.state, asked = advance(self.state, event, self.now, LIMITS)
        self.effects += asked
        return asked

    def of_shift(self, kind, *values, **named):
        return self.send(kind(self.state.shift, *values, **named))

    def see(self, activity=Activity.IDLE, notes=NOTHING, **named):
        return self.of_shift(
            e.Seen, activity, notes, **{"turn_begun": True, "can_type": activity == "idle"} | named
        )

    def wait(self, seconds):
        self.now = self.now._replace(wall=self.now.wall + seconds, awake=self.now.awake + seconds)

    def tick(self):
        self.wait(max(0, (self.state.wake or 0) - self.now.awake))
        return self.of_shift(e.Tick)

    def crash(self):
        self.of_shift(e.Exited, "exited with code 1", False, NOTHING)
        self.of_shift(e.Swept, (), NOTHING)

    def alerts(self):
        return [(alert.kind, alert.cleared) for alert in self.effects if isinstance(alert, fx.Alert)]


def bench_in(phase):
    """Reach `phase` by real events."""
    bench = Bench()
    path = [
        lambda: bench.send(e.Resumed()),
        lambda: bench.of_shift(e.Launched, 42, True, False),
        lambda: bench.see(notes=SIGNED),
        lambda: bench.send(e.Due(bench.now.wall + 1)),
        bench.see,
        lambda: bench.of_shift(e.Admitted),
        lambda: bench.of_shift(e.Checked, None, NOTHING, False),
        bench.tick,
        bench.tick,
        lambda: bench.of_shift(e.Exited, "was killed by SIGKILL", True, NOTHING),
        lambda: bench.of_shift(e.Swept, (), NOTHING),
    ]
    path += [lambda: bench.of_shift(e.LaunchFailed, "no"), path[-1], bench.tick] * 6
    while bench.state.phase is not phase:
        path.pop(0)()
    bench.effects.clear()
    return bench


EVENTS = {
    "Start": lambda b: b.send(e.Start()),
    "Restart": lambda b: b.send(e.Restart()),
    "Stop": lambda b: b.send(e.Stop()),
    "Stop now": lambda b: b.send(e.Stop(now=True)),
    "Due": lambda b: b.send(e.Due(b.now.wall + 100)),
    "Resumed": lambda b: b.send(e.Resumed()),
    "Resumed reboot": lambda b: (
        setattr(b, "now", b.now._replace(boot="next", awake=5)),
        b.send(e.Resumed()),
    ),
    "Outgrown": lambda b: b.of_shift(e.Outgrown, Reason.MEMORY),
    "Admitted": lambda b: b.of_shift(e.Admitted),
    "Tick": Bench.tick,
    "Launched": lambda b: b.of_shift(e.Launched, 43, True, False),
    "LaunchFailed": lambda b: b.of_shift(e.LaunchFailed, "no"),
    "Seen": Bench.see,
    "Typed": lambda b: b.of_shift(e.Typed, Message.REQUEST),
    "Checked": lambda b: b.of_shift(e.Checked, None, NOTHING, False),
    "Exited": lambda b: b.of_shift(e.Exited, "exited with code 0", False, NOTHING),
    "Swept": lambda b: b.of_shift(e.Swept, (), NOTHING),
}
# The phase after each event, by its first four letters. A dot is no change.
EXPECTED = """
                stop laun star runn wait queu chec aski clos kill swee back fail
Start           laun .    .    .    .    .    .    .    .    .    .    laun laun
Restart         laun .    .    queu queu .    .    .    .    .    .    laun laun
Stop            .    swee .    queu queu .    .    .    .    .    .    stop stop
Stop now        .    swee clos clos clos clos clos clos .    .    .    stop stop
Due             .    .    .    wait .    .    .    .    .    .    .    .    .
Outgrown        .    .    .    wait .    .    .    .    .    .    .    .    .
Admitted        .    .    .    .    .    chec .    .    .    .    .    .    .
Resumed         laun .    .    .    .    .    .    .    .    .    .    .    .
Resumed reboot  laun swee swee swee swee swee swee swee swee swee .    swee swee
Tick            .    swee .    .    queu chec runn clos kill .    .    laun laun
Launched        .    star .    .    .    .    .    .    .    .    .    .    .
LaunchFailed    .    swee .    .    .    .    .    .    .    .    .    .    .
Seen            .    .    runn .    queu .    .    .    .    .    .    .    .
Typed           .    .    .    .    .    .    .    .    .    .    .    .    .
Checked         .    .    .    .    .    .    aski .    .    .    .    .    .
Exited          .    .    swee swee swee swee swee swee swee swee .    .    .
Swept           .    .    .    .    .    .    .    .    .    .    laun .    .
"""


def test_the_table_has_every_event_and_phase():
    assert set(TABLE) == set(get_args(e.Event))
    assert all(set(row) == set(Phase) for row in TABLE.values())
    assert {name.split()[0] for name in EVENTS} == {kind.__name__ for kind in TABLE}


@pytest.mark.parametrize("phase", Phase)
@pytest.mark.parametrize("event", EVENTS)
def test_every_pair(phase, event):
    heading, *rows = EXPECTED.strip("\n").split("\n")
    expected = {row[:16].strip(): row[16:].split() for row in rows}[event][heading.split().index(phase[:4])]
    bench = bench_in(phase)
    EVENTS[event](bench)
    assert bench.state.phase[:4] == (phase[:4] if expected == "." else expected)


@pytest.mark.parametrize("phase", Phase)
def test_a_deadline_belongs_to_one_shift(phase):
    bench = bench_in(phase)
    before = bench.state
    bench.wait(10**6)
    for stale in (e.Tick(before.shift - 1), e.Exited(before.shift - 1, "died", True, NOTHING)):
        assert bench.send(stale) == []
        assert bench.state == before


def test_sleep_does_not_use_up_the_time_for_notes():
    bench = bench_in(Phase.ASKING)
    bench.now = bench.now._replace(wall=bench.now.wall + 86400)
    bench.of_shift(e.Tick)
    assert bench.state.phase is Phase.ASKING


def test_a_working_chat_gets_until_the_ceiling():
    bench = bench_in(Phase.ASKING)
    began = bench.now.awake
    while bench.state.phase is Phase.ASKING:
        bench.see(Activity.BUSY)
        bench.tick()
    assert bench.now.awake - began == LIMITS.flush_ceiling
    assert bench.state.departure.stop == "forced"


def test_the_idle_instant_before_a_queued_turn_is_not_its_end():
    bench = bench_in(Phase.ASKING)
    bench.of_shift(e.Typed, Message.REQUEST)
    bench.see()
    bench.see(Activity.BUSY)
    bench.wait(60)
    bench.of_shift(e.Tick)
    assert bench.state.outbox is None
    bench.see()
    bench.tick()
    assert bench.see() == [fx.Type(Message.REQUEST_AGAIN)]


@pytest.mark.parametrize("why", [{"typed_ago": 5}, {"background": True}, {"activity": Activity.BUSY}])
def test_a_scheduled_handover_is_deferred_up_to_the_limit(why):
    bench = bench_in(Phase.WAITING)
    began = bench.now.awake
    bench.see(**why)
    assert bench.state.phase is Phase.WAITING
    bench.tick()
    assert (bench.state.phase, bench.now.awake - began) == (Phase.QUEUED, LIMITS.defer_limit)


def test_a_seed_that_never_arrives_is_sent_again_and_then_reported():
    bench = bench_in(Phase.STARTING)
    bench.tick()
    assert bench.see(turn_begun=False) == [fx.Type(Message.SEED_AGAIN)]
    bench.of_shift(e.Typed, Message.SEED_AGAIN)
    for _ in range(3):
        bench.tick()
    assert bench.alerts() == [("no-seed", False)]
    assert bench.state.seed_owed


def test_a_chat_that_signed_and_died_unseen_does_not_sign_for_its_successor():
    bench = bench_in(Phase.STARTING)
    bench.send(e.Stop(now=True))
    bench.of_shift(e.Exited, "was killed by SIGTERM", True, NOTHING)
    bench.of_shift(e.Swept, (), SIGNED)
    assert (bench.state.arrival.number, bench.state.arrival.receipt) == (1, "pending")


def test_a_hold_renewed_for_ever_ends_after_a_day():
    bench = bench_in(Phase.WAITING)
    began = bench.now.awake
    while bench.state.phase is Phase.WAITING:
        bench.see(held_until=bench.now.wall + 4 * 3600)
        bench.tick()
    assert bench.now.awake - began == 24 * 3600


def test_a_queued_handover_gives_way_to_a_person():
    bench = bench_in(Phase.QUEUED)
    bench.see(typed_ago=1)
    assert bench.state.phase is Phase.WAITING


def test_backoff_doubles_to_its_cap_and_a_healthy_run_resets_it():
    bench, pauses = bench_in(Phase.RUNNING), []
    for _ in range(7):
        bench.crash()
        if bench.state.phase is not Phase.LAUNCHING:
            pauses.append((bench.state.phase, bench.state.deadline - bench.now.awake))
            bench.tick()
        bench.of_shift(e.Launched, 1, False, False)
    assert pauses == [("backoff", 1), ("backoff", 2), ("backoff", 3), *[("failed", 900)] * 3]
    bench.see()
    bench.wait(60)
    bench.see()
    assert bench.alerts() == [("failed", False), ("failed", True)]
    bench.crash()
    assert bench.state.phase is Phase.LAUNCHING


def test_a_cap_that_a_new_chat_exceeds_is_no_restart_loop():
    bench = bench_in(Phase.RUNNING)
    bench.state = replace(bench.state, arrival=replace(bench.state.arrival, reason=Reason.MEMORY))
    assert bench.of_shift(e.Outgrown, Reason.MEMORY) == []
    bench.wait(600)
    bench.of_shift(e.Outgrown, Reason.MEMORY)
    assert bench.state.phase is Phase.WAITING


def test_a_usage_limit_defers_the_handover_and_asks_again_up_to_a_cap():
    bench = bench_in(Phase.ASKING)
    began, asked = bench.now.awake, 0
    while bench.state.phase is Phase.ASKING:
        if fx.Type(Message.REQUEST) in bench.see(Activity.LIMITED, can_type=True):
            asked += 1
            bench.of_shift(e.Typed, Message.REQUEST)
        bench.tick()
    assert 10 < asked < 20 and 0 <= bench.now.awake - began - LIMITS.limit_wait <= LIMITS.flush_timeout


def test_a_new_chat_at_a_usage_limit_is_asked_to_sign_until_it_can():
    bench = bench_in(Phase.STARTING)
    bench.see(Activity.LIMITED)
    for _ in range(4):
        bench.tick()
        assert bench.see(Activity.LIMITED, can_type=True) == [fx.Type(Message.SIGN)]
        bench.of_shift(e.Typed, Message.SIGN)
    assert bench.state.arrival.receipt == "pending" and bench.alerts() == []


def test_a_new_chat_that_is_logged_out_is_one_alert_and_no_loop():
    bench = bench_in(Phase.STARTING)
    for activity in (Activity.LOGGED_OUT, Activity.IDLE, Activity.BUSY, Activity.LOGGED_OUT):
        bench.see(activity)
        bench.tick()
    assert (bench.state.shift, bench.state.sent, bench.alerts()) == (1, (), [("logged-out", False)])
    assert fx.Type(Message.SIGN) in bench.see(steady_for=2)
    assert bench.alerts()[1:] == [("logged-out", True)]


class Histories(RuleBasedStateMachine):
    """The machine against a world that does its work late, twice or never, and kills the daemon."""

    def __init__(self):
        super().__init__()
        self.bench = Bench()
        self.chats = set()  # shifts that may have a process
        self.seeded = set()
        self.read = 0
        self.entries = 0

    @property
    def state(self):
        return self.bench.state

    @rule(order=st.sampled_from([e.Start(), e.Restart(), e.Stop(), e.Stop(now=True)]))
    def order(self, order):
        self.bench.send(order)

    @rule()
    def slot(self):
        self.bench.wait(1)
        self.bench.send(e.Due(self.bench.now.wall))

    @rule(reboot=st.booleans())
    def new_daemon(self, reboot):
        self.bench.state = codec.state(codec.dump(self.state))
        if reboot:
            self.bench.now = Now(self.bench.now.wall + 60, 5, self.bench.now.boot + "+")
        self.bench.send(e.Resumed())

    @rule()
    def deadline(self):
        self.bench.tick()
        assert self.state.wake is None or self.state.wake > self.bench.now.awake

    @rule(fails=st.sampled_from([False, False, False, True]), flag=st.booleans())
    def finish_work(self, fails, flag):
        bench, phase = self.bench, self.state.phase
        if phase is Phase.LAUNCHING:
            bench.of_shift(e.LaunchFailed, "no") if fails else bench.of_shift(e.Launched, 7, True, flag)
        elif phase is Phase.QUEUED:
            bench.of_shift(e.Admitted)
        elif phase is Phase.CHECKING:
            bench.of_shift(e.Checked, "no" if fails else None, e.NotesReading(self.entries), flag)
        elif phase is Phase.SWEEPING:
            self.chats.discard(self.state.shift)
            bench.of_shift(e.Swept, (), e.NotesReading(self.entries))
        elif phase in (Phase.CLOSING, Phase.KILLING):
            bench.of_shift(e.Exited, "ended", True, e.NotesReading(self.entries))
        elif self.state.outbox:
            bench.of_shift(e.Typed, self.state.outbox)
        elif phase in WITH_CHAT:
            self.look(Activity.IDLE, True, flag, False)

    @rule(activity=st.sampled_from(Activity), begun=st.booleans(), writes=st.booleans(), signs=st.booleans())
    def look(self, activity, begun, writes, signs):
        self.entries += writes
        if self.state.phase in WITH_CHAT and (signs or (begun and self.state.outbox is not Message.SEED)):
            self.seeded.add(self.state.shift)
        self.bench.see(
            activity, replace(SIGNED if signs else NOTHING, entries=self.entries), turn_begun=begun
        )

    @precondition(lambda self: self.state.phase in WITH_CHAT)
    @rule(killed=st.booleans())
    def chat_dies(self, killed):
        self.bench.of_shift(e.Exited, "ended", killed, e.NotesReading(self.entries))

    @invariant()
    def never_two_chats(self):
        if fx.Launch() in self.bench.effects[self.read :]:
            self.chats.add(self.state.shift)
        self.read = len(self.bench.effects)
        assert len(self.chats) <= 1
        assert not self.chats or self.state.phase not in (Phase.STOPPED, Phase.BACKOFF, Phase.FAILED)

    @invariant()
    def no_wait_without_a_deadline(self):
        state = self.state
        assert (state.deadline is None) == (state.phase in (Phase.STOPPED, Phase.RUNNING))
        if state.phase is Phase.RUNNING and state.arrival.receipt == "pending":
            assert state.receipt_due is not None

    @invariant()
    def a_seed_is_owed_until_delivered(self):
        state = self.state
        if state.shift and state.shift not in self.seeded:
            assert state.seed_owed
        if state.seed_owed:
            assert state.phase not in (
                Phase.RUNNING,
                Phase.WAITING,
                Phase.QUEUED,
                Phase.CHECKING,
                Phase.ASKING,
            )

    @invariant()
    def each_handover_is_one_complete_row(self):
        rows = {
            effect.handover.number: effect.handover
            for effect in self.bench.effects
            if isinstance(effect, fx.SaveHandover)
        }
        assert sorted(rows) == list(range(len(rows)))
        for row in rows.values():
            if row.reason is not Reason.FIRST and row != self.state.departure:
                assert row.stop and row.notes and row.stopped_at
            assert row.receipt != "pending" or row in (self.state.arrival, self.state.departure)


TestHistories = Histories.TestCase
TestHistories.settings = settings(max_examples=200, stateful_step_count=80)
