"""The pure machine's care of a running chat: refused turns, silence, and its inbox."""

import pytest

from shiftlog.incidents.request import Request
from shiftlog.messages.message import DeliveryResult, Route
from shiftlog.messages.message import MessageKind as Kind
from shiftlog.messages.verdict import Verdict
from shiftlog.shift import effects as fx
from shiftlog.shift import events as e
from shiftlog.shift.model import Phase
from shiftlog.terminal.activity import Activity
from support.bench import LIMITS, NOTHING, SIGNED, bench_in


def live(bench, seconds, activity, step=1, **named):
    """Look and deliver as the daemon would, until the time is up or the chat has gone.

    Returns what was typed.
    """
    typed = []
    for _ in range(int(seconds / step)):
        if bench.state.phase is Phase.QUEUED:
            bench.of_shift(e.Admitted)
            bench.of_shift(e.Checked, None, NOTHING)
        if bench.state.phase is Phase.CLOSING:
            break
        typed.append(bench.see_and_type(activity, **{"can_type": True} | named))
        bench.wait(step)
    return [kind for kind in typed if kind]


def replace_chat(bench):
    bench.of_shift(e.Exited, "was killed by SIGTERM", True)
    bench.of_shift(e.Swept, (), NOTHING)
    bench.launch()


def test_one_failed_turn_is_tried_again_and_raises_no_alert():
    bench = bench_in(Phase.RUNNING)
    assert live(bench, 4, Activity.FAILING) == [Kind.TRY_AGAIN]
    assert bench.state.incidents == {"failing": False}
    live(bench, 3, Activity.IDLE)
    assert (bench.state.phase, bench.state.incidents, bench.alerts()) == ("running", {}, [])


def test_failing_turns_get_one_new_chat_and_then_a_person():
    bench = bench_in(Phase.RUNNING)
    assert live(bench, 30, Activity.FAILING) == [Kind.TRY_AGAIN, Kind.REQUEST]
    assert (bench.state.phase, bench.state.departure.reason) == ("closing", "failing")
    replace_chat(bench)
    tries = live(bench, 7200, Activity.FAILING, step=5)
    assert (bench.state.shift, bench.state.phase) == (2, "running") and 5 < len(tries) < 15
    live(bench, 3, Activity.IDLE)
    assert bench.alerts() == [("forced", False), ("failing", False), ("failing", True)]


def test_an_outage_costs_no_chat():
    bench = bench_in(Phase.RUNNING)
    live(bench, 590, Activity.FAILING, step=5, outage=True)
    assert bench.alerts() == []
    live(bench, 30, Activity.FAILING, step=5, outage=True)
    assert (bench.state.phase, bench.alerts()) == ("running", [("failing", False)])


@pytest.mark.parametrize("activity", [Activity.LOGGED_OUT, Activity.OUT_OF_CREDIT])
def test_mended_credentials_lead_to_one_handover(activity):
    bench = bench_in(Phase.RUNNING)
    live(bench, 60, activity)
    assert bench.state.phase is Phase.RUNNING
    live(bench, 30, activity, new_credentials=True)
    assert (bench.state.phase, bench.state.departure.reason) == ("closing", "settings")
    replace_chat(bench)
    live(bench, 600, activity, step=10)
    assert (bench.state.shift, bench.state.phase) == (2, "running")


def test_silence_is_an_incident_unless_a_person_is_there():
    bench = bench_in(Phase.RUNNING)
    live(bench, 900, Activity.UNKNOWN, step=30, can_type=False, typed_ago=60)
    assert bench.alerts() == []
    bench.see(Activity.UNKNOWN, typed_ago=LIMITS.unresponsive_after, foot="Press any button")
    assert bench.effects[-1].text.endswith("Press any button")
    bench.see()
    assert bench.alerts() == [("unresponsive", False), ("unresponsive", True)]


def test_a_failed_look_does_not_clear_a_dialog():
    bench = bench_in(Phase.RUNNING)
    live(bench, 3, Activity.BLOCKED, can_type=False)
    bench.of_shift(e.Seen)
    assert bench.alerts() == [("blocked", False)]


@pytest.mark.parametrize("phase", Phase)
def test_a_queued_message_goes_only_to_a_chat_that_is_staying(phase):
    bench = bench_in(phase)
    message = bench.queue()
    chosen = bench.see(turn_begun=False, typed_ago=30)
    assert (chosen == message) == (phase is Phase.RUNNING)


def test_a_hold_does_not_hold_up_the_inbox():
    bench = bench_in(Phase.WAITING)
    message = bench.queue()
    assert bench.see(held_until=bench.now.wall + 3600) == message


def test_a_reminder_that_waits_for_a_hook_holds_up_nothing():
    bench = bench_in(Phase.RUNNING)
    bench.queue(Kind.NOTE, handed_over=Route.HOOK)
    message = bench.queue()
    assert bench.see(hooked=True, notes=None) == message


def test_a_limit_is_tried_again_for_the_sake_of_waiting_mail():
    bench = bench_in(Phase.RUNNING)
    assert live(bench, 3600, Activity.LIMITED, step=60) == []
    bench.queue()
    assert live(bench, 600, Activity.LIMITED, step=60) == [Kind.TRY_AGAIN]
    assert live(bench, 2, Activity.IDLE) == [Kind.SEND]


@pytest.mark.parametrize(
    ("verdict", "outcome"),
    [
        (Verdict.DELIVERED, DeliveryResult.DELIVERED),
        (Verdict.NOT_DELIVERED, None),
        (Verdict.UNKNOWN, DeliveryResult.UNCONFIRMED),
    ],
)
def test_a_chat_that_dies_at_the_moment_of_delivery(verdict, outcome):
    bench = bench_in(Phase.RUNNING)
    message = bench.queue(handed_over=Route.TYPED, excerpt="Pay the invoice")
    bench.crash({message.id: verdict})
    ended = [effect.outcome for effect in bench.effects if isinstance(effect, fx.EndMessage)]
    assert ended == ([outcome] if outcome else [])
    assert (("undelivered", False) in bench.alerts()) == (verdict is Verdict.UNKNOWN)
    bench.launch()
    assert live(bench, 2, Activity.IDLE, notes=SIGNED) == ([] if outcome else [Kind.SEND])


def test_a_pause_of_our_own_does_not_use_up_the_time_for_notes():
    bench = bench_in(Phase.ASKING)
    bench.wait(2 * LIMITS.flush_timeout)
    bench.send(e.Stalled())
    assert bench.state.next_tick == bench.now.awake + LIMITS.flush_timeout


def test_an_inbox_that_is_stuck_behind_an_idle_chat_is_an_incident():
    bench = bench_in(Phase.RUNNING)
    message = bench.queue()
    for _ in range(3):
        bench.see(can_type=False, is_attached=True, typed_ago=5)
        bench.wait(60)
    assert bench.alerts() == []  # a person is at it
    for _ in range(2):
        bench.see(can_type=False, obstacle="the input box could not be emptied.")
        bench.wait(60)
    bench.see(verdicts={message.id: Verdict.DELIVERED})
    assert bench.alerts() == [("inbox-stuck", False), ("inbox-stuck", True)]


def test_a_dialog_that_lingers_after_its_answer_is_not_alerted_again():
    bench = bench_in(Phase.RUNNING)
    asked = Request.of("Bash", {"command": "make"}, "hook")

    def alerts(request):
        seen = bench.of_shift(e.Seen, Activity.BLOCKED, SIGNED, pid=42, turn_begun=True, request=request)
        return [one for one in seen if isinstance(one, fx.OpenIncident) and one.alert]

    assert len(alerts(asked)) == 1
    bench.wait(60)
    assert alerts(None) == []
    bench.wait(2)
    assert len(alerts(None)) == 1  # it has stayed, so it is another dialog
