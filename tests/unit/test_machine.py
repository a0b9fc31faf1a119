"""The pure state machine: every pair of phase and event, then random histories."""

import random
from dataclasses import replace
from typing import get_args

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule

from shiftlog.journal import codec
from shiftlog.messages.message import MessageKind as Kind
from shiftlog.shift import effects as fx
from shiftlog.shift import events as e
from shiftlog.shift.machine import RULES
from shiftlog.shift.model import WATCHED, WITH_CHAT, Phase, Reason
from shiftlog.shift.state import State
from shiftlog.terminal.activity import Activity
from shiftlog.times.clock import Now
from support.bench import LIMITS, NOTHING, SIGNED, Bench, bench_in


def reboot(bench):
    bench.now = bench.now._replace(boot="next", awake=5)
    bench.send(e.Resumed())


EVENTS = {
    "Start": lambda b: b.send(e.Start()),
    "Restart": lambda b: b.send(e.Restart()),
    "Stop": lambda b: b.send(e.Stop()),
    "Stop now": lambda b: b.send(e.Stop(now=True)),
    "Removed": lambda b: b.send(e.Removed()),
    "PutBack": lambda b: b.send(e.PutBack()),
    "Due": lambda b: b.send(e.Due(b.now.wall + 100)),
    "Resumed": lambda b: b.send(e.Resumed()),
    "Resumed reboot": reboot,
    "Stalled": lambda b: b.send(e.Stalled()),
    "Vanished": lambda b: b.send(e.Vanished()),
    "InboxChanged": lambda b: b.send(e.InboxChanged()),
    "HandoverNeeded": lambda b: b.of_shift(e.HandoverNeeded, Reason.MEMORY),
    "Admitted": lambda b: b.of_shift(e.Admitted),
    "Tick": Bench.tick,
    "NotesInUse": lambda b: b.of_shift(e.NotesInUse, "other"),
    "Prepared": lambda b: b.of_shift(e.Prepared),
    "Launched": lambda b: b.of_shift(e.Launched, 43, True, False),
    "LaunchFailed": lambda b: b.of_shift(e.LaunchFailed, "no", checkable=True),
    "Seen": Bench.see,
    "Delivered": lambda b: b.of_shift(e.Delivered, b.queue()),
    "Checked": lambda b: b.of_shift(e.Checked, None, NOTHING),
    "Rechecked": lambda b: b.of_shift(e.Rechecked, None),
    "Exited": lambda b: b.of_shift(e.Exited, "exited with code 0", False),
    "Swept": lambda b: b.of_shift(e.Swept, (), NOTHING),
    "Seen cleared": Bench.clear,
    "Recovered": lambda b: b.of_shift(e.Recovered, True),
    "Reseeded": lambda b: b.of_shift(e.Reseeded, True),
    "StillAdopting": lambda b: b.of_shift(e.StillAdopting, "it lives"),
    "Adopted": lambda b: b.of_shift(e.Adopted),
}
# The phase after each event, by its first four letters. A dot is no change.
EXPECTED = """
                stop prep laun star runn wait queu chec aski clos kill swee back fail rese reco adop
Start           prep .    .    .    .    .    .    .    .    .    .    .    prep prep .    .    .
Restart         prep .    .    .    queu queu .    .    .    .    .    .    prep prep .    .    .
Stop            .    swee kill .    queu queu .    .    .    .    .    .    stop stop .    .    stop
Stop now        .    swee kill clos clos clos clos clos clos .    .    .    stop stop clos stop stop
Removed         .    swee kill .    queu queu .    .    .    .    .    .    stop stop .    .    stop
PutBack         .    .    .    .    .    .    .    .    .    .    .    .    .    .    .    .    .
Due             .    .    .    .    wait .    .    .    .    .    .    .    .    .    .    .    .
HandoverNeeded  .    .    .    .    wait .    .    .    .    .    .    .    .    .    .    .    .
Admitted        .    .    .    .    .    .    chec .    .    .    .    .    .    .    .    .    .
Resumed         prep .    prep .    .    .    .    .    .    .    .    .    .    .    .    .    .
Resumed reboot  prep swee swee swee swee swee swee swee swee swee swee .    swee swee swee swee .
Stalled         .    .    .    .    .    .    .    .    .    .    .    .    .    .    .    .    .
Vanished        .    .    .    .    .    .    .    .    .    .    .    .    .    .    .    .    .
InboxChanged    .    .    .    .    .    .    .    .    .    .    .    .    .    .    .    .    .
Tick            .    swee swee .    .    queu chec runn clos kill swee .    prep prep clos prep .
NotesInUse      .    .    .    .    .    .    .    .    .    .    .    .    .    .    .    .    .
Prepared        .    laun .    .    .    .    .    .    .    .    .    .    .    .    .    .    .
Launched        .    .    star .    .    .    .    .    .    .    .    .    .    .    .    .    .
LaunchFailed    .    swee swee .    .    .    .    .    .    .    .    .    .    .    .    .    .
Seen            .    .    .    runn .    queu .    .    .    .    .    .    .    .    .    .    .
Delivered       .    .    .    .    .    .    .    .    .    .    .    .    .    .    .    .    .
Checked         .    .    .    .    .    .    .    aski .    .    .    .    .    .    .    .    .
Rechecked       .    .    .    .    .    .    .    .    .    .    .    .    .    .    .    .    .
Exited          .    .    .    swee swee swee swee swee swee swee swee .    .    .    swee .    .
Swept           .    .    .    .    .    .    .    .    .    .    .    prep .    .    .    .    .
Seen cleared    .    .    .    rese rese rese rese rese clos .    .    .    .    .    .    .    .
Recovered       .    .    .    .    .    .    .    .    .    .    .    .    .    .    .    prep .
Reseeded        .    .    .    .    .    .    .    .    .    .    .    .    .    .    star .    .
StillAdopting   .    .    .    .    .    .    .    .    .    .    .    .    .    .    .    .    .
Adopted         .    .    .    .    .    .    .    .    .    .    .    .    .    .    .    .    prep
"""


def test_each_event_has_at_most_one_rule_in_each_phase():
    pairs = [(rule.event, phase) for rule in RULES for phase in rule.phases]
    assert len(pairs) == len(set(pairs))
    assert {event for event, _ in pairs} == set(get_args(e.Event))
    assert {name.split()[0] for name in EVENTS} == {event.__name__ for event, _ in pairs}


def edges_of(move, phase):
    bench = bench_in(phase)
    move(bench)
    return bench.edges


@pytest.mark.slow
def test_every_declared_transition_can_happen():
    """`advance` refuses any that is not declared.

    So the manual's diagram has neither too few nor too many.
    """
    dice, bench = random.Random(1), Bench()
    moves = [
        *EVENTS.values(),
        *[Bench.tick, EVENTS["Prepared"], EVENTS["Admitted"], EVENTS["Swept"], EVENTS["Seen"]] * 2,
        *[lambda b: b.of_shift(e.Launched, 43, True, False, "1.0")] * 3,
        lambda b: b.send(e.Resumed(b.state.shift + 1)),
        lambda b: b.see(Activity.BLOCKED, turn_begun=False),
        lambda b: b.see(Activity.BUSY, memory=e.ChatMemory(is_full=True)),
        lambda b: b.of_shift(e.Swept, (), NOTHING, "", True),
        lambda b: b.see(notes=e.NotesReading(dice.randrange(3))),
        lambda b: b.of_shift(e.Checked, dice.choice([None, "no"]), NOTHING, True, False, dice.choice("12")),
    ]
    declared = {
        (rule.event, a, b) for rule in RULES for a in rule.phases for b in rule.leads_to if a is not b
    }
    starts, edges = {phase: bench_in(phase) for phase in Phase}, set()
    bench.send(e.Resumed())
    for order in (e.Start(), e.Restart(), e.PutBack()):  # after `stop --now` with notes still to recover
        stopped = bench_in(Phase.RECOVERING)
        for event in (e.Removed(), e.Stop(now=True), order):
            stopped.send(event)
        adopting = bench_in(Phase.ADOPTING)
        for event in (e.Stop(), e.Start(), e.Removed(), order, e.Adopted(0, None, True)):
            adopting.send(event)
        bench.edges |= stopped.edges | adopting.edges
    bench.edges |= {edge for move in moves for edge in edges_of(move, Phase.ADOPTING)}
    for phase in list(Phase) * 2000:
        bench.state, bench.now = starts[phase].state, starts[phase].now
        for move in dice.choices(moves, k=dice.randint(1, 4)):
            move(bench)
        starts[bench.state.phase].state, starts[bench.state.phase].now = bench.state, bench.now
        if declared <= (edges := bench.edges):
            break
    assert declared - edges == set()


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
    for stale in (e.Tick(before.shift - 1), e.Exited(before.shift - 1, "died", True)):
        assert bench.send(stale) == []
        assert bench.state == before


def test_no_chat_starts_before_the_old_one_is_adopted_however_long_that_takes():
    bench = bench_in(Phase.ADOPTING)
    for move in ("StillAdopting", "Tick", "Resumed reboot", "Stop", "Start", "Restart", "Tick", "Tick"):
        EVENTS[move](bench)
    assert (bench.state.phase, bench.state.shift) == (Phase.ADOPTING, 0)
    assert bench.alerts() == [("cannot-start", False), ("cannot-start", True), ("cannot-start", False)]
    bench.of_shift(e.Adopted, NOTHING, True)
    bench.of_shift(e.Recovered, True)
    bench.launch()
    assert (bench.state.shift, bench.state.arrival.recovery, bench.state.incidents) == (1, "recovered", {})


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
    bench.see_and_type()
    bench.see()
    bench.see(Activity.BUSY)
    bench.wait(60)
    bench.of_shift(e.Tick)
    assert bench.state.inbox == []
    bench.see()
    bench.tick()
    assert bench.see().kind is Kind.REQUEST_AGAIN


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
    assert bench.see_and_type(turn_begun=False) is Kind.SEED_AGAIN
    for _ in range(3):
        bench.tick()
    assert bench.alerts() == [("no-seed", False)]
    assert bench.state.chat.seed_owed


def test_a_chat_that_signed_and_died_unseen_does_not_sign_for_its_successor():
    bench = bench_in(Phase.STARTING)
    bench.send(e.Stop(now=True))
    bench.of_shift(e.Exited, "was killed by SIGTERM", True)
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
        if bench.state.phase is not Phase.PREPARING:
            pauses.append((bench.state.phase, bench.state.timers.deadline - bench.now.awake))
            bench.tick()
        bench.launch(owes_receipt=False)
    assert pauses == [("backoff", 1), ("backoff", 2), ("backoff", 3), *[("failed", 900)] * 3]
    bench.see()
    bench.wait(60)
    bench.see()
    assert bench.alerts() == [("failed", False), ("failed", True)]
    bench.crash()
    assert bench.state.phase is Phase.PREPARING


def test_a_cap_that_a_new_chat_exceeds_is_no_restart_loop():
    bench = bench_in(Phase.RUNNING)
    bench.state = replace(bench.state, arrival=replace(bench.state.arrival, reason=Reason.MEMORY))
    assert bench.of_shift(e.HandoverNeeded, Reason.MEMORY) == []
    bench.wait(600)
    bench.of_shift(e.HandoverNeeded, Reason.MEMORY)
    assert bench.state.phase is Phase.WAITING


def test_a_usage_limit_defers_the_handover_and_asks_again_up_to_a_cap():
    bench = bench_in(Phase.ASKING)
    began, asked = bench.now.awake, 0
    while bench.state.phase is Phase.ASKING:
        if bench.see_and_type(Activity.LIMITED, can_type=True) is Kind.REQUEST:
            asked += 1
        bench.tick()
    assert 10 < asked < 20 and 0 <= bench.now.awake - began - LIMITS.limit_wait <= LIMITS.flush_timeout


def test_a_new_chat_at_a_usage_limit_is_asked_to_sign_until_it_can():
    bench = bench_in(Phase.STARTING)
    bench.see(Activity.LIMITED)
    for _ in range(4):
        bench.tick()
        assert bench.see_and_type(Activity.LIMITED, can_type=True) is Kind.SIGN
    assert bench.state.arrival.receipt == "pending" and bench.alerts() == []


def test_a_new_chat_that_is_logged_out_is_one_alert_and_no_loop():
    bench = bench_in(Phase.STARTING)
    for activity in (Activity.LOGGED_OUT, Activity.IDLE, Activity.BUSY, Activity.LOGGED_OUT):
        bench.see(activity)
        bench.tick()
    assert (bench.state.shift, bench.state.chat.sent, bench.alerts()) == (1, [], [("logged-out", False)])
    bench.see()
    bench.wait(2)
    bench.see()
    assert bench.see().kind is Kind.SIGN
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
        self.queued, self.delivered = [], []

    @property
    def state(self):
        return self.bench.state

    @rule(
        order=st.sampled_from([e.Start(), e.Restart(), e.Stop(), e.Stop(now=True), e.Removed(), e.PutBack()])
    )
    def order(self, order):
        self.bench.send(order)

    @rule()
    def slot(self):
        self.bench.wait(1)
        self.bench.send(e.Due(self.bench.now.wall))

    @rule(reboot=st.booleans())
    def new_daemon(self, reboot):
        tables = {"inbox": self.state.inbox, "incidents": self.state.incidents}
        stored = replace(codec.load(State, codec.dump(replace(self.state, inbox=[], incidents={}))), **tables)
        assert stored == self.state
        if reboot:
            self.bench.now = Now(self.bench.now.wall + 60, 5, self.bench.now.boot + "+")
        self.bench.send(e.Resumed())

    @rule()
    def deadline(self):
        self.bench.tick()
        assert self.state.next_tick is None or self.state.next_tick > self.bench.now.awake

    @rule(fails=st.sampled_from([False, False, False, True]), flag=st.booleans())
    def finish_work(self, fails, flag):
        bench, phase = self.bench, self.state.phase
        if phase is Phase.PREPARING:
            bench.of_shift(e.LaunchFailed, "no", flag) if fails else bench.of_shift(e.Prepared)
        elif phase is Phase.LAUNCHING:
            bench.of_shift(e.LaunchFailed, "no") if fails else bench.of_shift(e.Launched, 7, True, flag)
        elif phase is Phase.QUEUED:
            bench.of_shift(e.Admitted)
        elif phase is Phase.CHECKING:
            bench.of_shift(e.Checked, "no" if fails else None, e.NotesReading(self.entries), flag)
        elif phase is Phase.SWEEPING:
            self.chats.discard(self.state.shift)
            bench.of_shift(e.Swept, (), e.NotesReading(self.entries))
        elif phase in (Phase.CLOSING, Phase.KILLING):
            bench.of_shift(e.Exited, "ended", True)
        elif phase in WITH_CHAT:
            self.look(Activity.IDLE, True, flag, False)

    @rule(activity=st.sampled_from(Activity), begun=st.booleans(), writes=st.booleans(), signs=st.booleans())
    def look(self, activity, begun, writes, signs):
        self.entries += writes
        if self.state.phase in WATCHED and (signs or (begun and not self.state.has_waiting(Kind.SEED))):
            self.seeded.add(self.state.shift)
        notes = replace(SIGNED if signs else NOTHING, entries=self.entries)
        if message := self.bench.see(activity, notes, turn_begun=begun):
            assert message.kind.is_own or not self.state.is_changing_chats
            self.bench.of_shift(e.Delivered, message)
            self.delivered += [] if message.kind.is_own else [message.id]

    @rule()
    def queue(self):
        self.queued.append(self.bench.queue().id)

    @invariant()
    def each_message_waits_or_was_delivered_once_and_in_order(self):
        waiting = [message.id for message in self.state.inbox if not message.kind.is_own]
        assert self.delivered + waiting == self.queued

    @invariant()
    def no_gap_goes_untimed(self):
        has_no_chat = self.state.phase not in (*WATCHED, Phase.STOPPED)
        assert (self.state.off_duty_since is not None) == has_no_chat
        assert has_no_chat or not self.state.has_lost_its_chat

    @precondition(lambda self: self.state.phase in WITH_CHAT)
    @rule(killed=st.booleans())
    def chat_dies(self, killed):
        self.bench.of_shift(e.Exited, "ended", killed)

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
        assert (state.timers.deadline is None) == (state.phase in (Phase.STOPPED, Phase.RUNNING))
        if state.phase is Phase.RUNNING and state.arrival.receipt == "pending":
            assert state.timers.receipt is not None

    @invariant()
    def a_seed_is_owed_until_delivered(self):
        state = self.state
        if state.shift and state.shift not in self.seeded:
            assert state.chat.seed_owed
        if state.chat.seed_owed:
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
TestHistories.settings = settings(max_examples=60, stateful_step_count=80)
