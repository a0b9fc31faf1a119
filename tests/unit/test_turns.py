"""What becomes of a job's turn, and of chats that die again and again."""

import pytest

from shiftlog.incidents.kinds import IncidentKind
from shiftlog.messages.message import MessageKind
from shiftlog.shift import effects as fx
from shiftlog.shift import events as e
from shiftlog.shift.model import Phase
from shiftlog.terminal.activity import Activity
from support.bench import SIGNED, bench_in

REPLIED = e.ChatMemory(replies={"k": "Green."})


@pytest.fixture
def bench():
    made = bench_in(Phase.RUNNING)
    made.queue(MessageKind.JOB, key="k", topic="build")
    assert made.see_and_type() is MessageKind.JOB
    return made


def results(bench):
    return [(one.result, one.reply) for one in bench.effects if isinstance(one, fx.SetTurn)][1:]


def test_a_job_is_done_when_the_chat_rests_after_its_reply(bench):
    bench.queue()
    assert bench.see() is None  # the instant before the turn
    bench.see(Activity.BUSY, memory=REPLIED)
    assert results(bench) == []
    assert bench.see(memory=REPLIED).kind is MessageKind.SEND
    assert results(bench) == [("done", "Green.")] and bench.alerts() == []


@pytest.mark.parametrize("refusal", [Activity.LIMITED, Activity.FAILING])
def test_a_refused_job_is_not_done_and_is_tried_again(bench, refusal):
    bench.see(refusal, can_type=True)
    assert any(getattr(one, "kind", None) is IncidentKind.JOB_MISSED for one in bench.effects)
    bench.wait(2)
    bench.see(refusal, can_type=True)
    assert bench.see_and_type(refusal, can_type=True) is MessageKind.TRY_AGAIN
    bench.see(memory=REPLIED)
    assert results(bench) == [("refused", None), ("done", "Green.")]
    assert fx.CloseIncident(IncidentKind.JOB_MISSED, None, "build") in bench.effects


def test_a_job_that_is_still_refused_goes_to_the_next_chat(bench):
    bench.see(Activity.LIMITED)
    bench.crash()
    assert any(isinstance(one, fx.RepeatJob) for one in bench.effects)


@pytest.mark.parametrize("how", ["crash", "clear", "escape"])
def test_a_job_that_is_cut_off_is_reported_and_not_repeated(bench, how):
    bench.see(Activity.BUSY)
    if how == "escape":
        for _ in range(2):
            bench.see(memory=e.ChatMemory(was_interrupted=True))
            bench.wait(1)
    else:
        getattr(bench, how)()
    assert results(bench) == [("cut-off", None)] and (IncidentKind.JOB_MISSED, False) in bench.alerts()
    assert not any(isinstance(one, fx.RepeatJob) for one in bench.effects)


@pytest.mark.parametrize("life", [61, 100, 300])
def test_a_chat_that_dies_again_and_again_is_one_incident(life):
    bench = bench_in(Phase.RUNNING)
    for _ in range(5):
        bench.wait(life)
        bench.see(notes=SIGNED)
        bench.crash()
        bench.launch()
        bench.see(notes=SIGNED)
    of_crashes = [one for one in bench.effects if getattr(one, "kind", None) is IncidentKind.CRASHED]
    assert {one.topic for one in of_crashes} == {"deaths"} and "5 times" in of_crashes[-1].text
    bench.wait(3 * life)
    bench.see()
    assert IncidentKind.CRASHED not in bench.state.incidents


def test_a_compaction_that_a_person_asked_for_is_typed_into_a_chat_whose_turns_are_refused():
    bench = bench_in(Phase.RUNNING)
    bench.see(memory=e.ChatMemory(put_off_at=1.0, was_asked_for=True))
    assert bench.see_and_type(Activity.FAILING, can_type=True) is MessageKind.COMPACT
