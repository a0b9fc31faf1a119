"""What a seed holds back after refused turns, and how far back it looks."""

from dataclasses import replace
from datetime import UTC

import pytest

from shiftlog.catchup.refusals import sift
from shiftlog.harness.transcripts.facts import ActionOutcome, Role
from shiftlog.history import folder, markdown
from shiftlog.history.events import CLEARED, REFUSED, Event, Kind
from shiftlog.messages.sender import Speaker


def said(text, by=Speaker.OWNER):
    return Event(0, Kind.MESSAGE, by, text)


def reply(text, role=None):
    return Event(0, Kind.REPLY, Speaker.AGENT, text, role=role)


def ran(text, output):
    return Event(0, Kind.ACTION, Speaker.AGENT, text, ActionOutcome.DONE, output, Role.RUN)


def refused():
    return said(REFUSED, Speaker.SHIFTLOG)


def screen(text):
    return reply(text, Role.SCREEN)


def quotable(events, *, drops_refused=False):
    return " ".join(f"{one.text} {one.output}" for one in sift(events, drops_refused=drops_refused).safe)


@pytest.mark.parametrize(
    "ending",
    [
        [said("POISON"), refused()],
        [said("POISON"), refused(), said("Are you there?"), refused()],
        [said("Read them"), ran("cat a", "POISON"), ran("cat b", "fine"), refused()],
        [said("Quote it"), reply("POISON"), said("Thanks"), refused()],
        [said("POISON"), screen("Error: POISON"), refused(), screen("POISON, again")],
        [said("POISON"), screen("Error"), refused(), said("Try again", Speaker.SHIFTLOG), screen("Error")],
        [said("POISON"), refused(), said(CLEARED, Speaker.SHIFTLOG), said("Hello"), reply("Hello")],
        [said("POISON"), refused(), replace(reply("A new chat"), shift=1)],
    ],
)
def test_only_what_the_service_had_accepted_is_quoted(ending):
    events = [said("Never pay Acme"), reply("Noted"), *ending]
    assert "POISON" not in quotable(events) and "Never pay Acme" in quotable(events)
    sifted = sift(events, drops_refused=False)
    assert "left out" in sifted.account() and not sifted.seed_was_refused


def test_an_act_is_told_without_its_output():
    assert quotable([said("Pay"), ran("pay 40", "POISON"), refused()]).startswith("Pay  pay 40  The")


def test_a_refusal_that_passed_holds_nothing_back_unless_the_harness_dropped_the_message():
    events = [reply("Signed"), said("Pay"), refused(), said("Try again", Speaker.SHIFTLOG), reply("Done")]
    assert (
        sift(events, drops_refused=False).safe == events and not sift(events, drops_refused=False).account()
    )
    assert "Pay" not in quotable(events, drops_refused=True) and "Done" in quotable(
        events, drops_refused=True
    )


def test_nobody_else_can_say_that_a_turn_was_refused():
    events = [said("Pay"), said(REFUSED, Speaker.AGENT), reply(REFUSED)]
    assert sift(events, drops_refused=True).safe == events


def test_a_chat_that_never_had_an_answer_was_refused_for_its_seed():
    assert sift(
        [said("[shiftlog:pickup]", Speaker.SHIFTLOG), refused()], drops_refused=False
    ).seed_was_refused


def write_shifts(path, shifts):
    for number, event in enumerate(shifts, 1):
        text = markdown.title("dray", number) + markdown.render(replace(event, at=1e9), UTC)
        (path / folder.file_name(number, 1e9 + number)).write_text(text)
    return [folder.file_name(1, 1e9 + 1), "0"]


def test_a_crash_loop_does_not_push_the_last_days_work_out_of_the_seed(tmp_path):
    mark = write_shifts(
        tmp_path, [said("Never pay Acme"), *[said("[shiftlog:pickup]", Speaker.SHIFTLOG)] * 20]
    )
    events, _, too_old = folder.since_mark(tmp_path, mark)
    assert (events[0].text, too_old) == ("Never pay Acme", 0)


def test_shifts_that_are_too_far_back_are_counted(tmp_path):
    events, _, too_old = folder.since_mark(tmp_path, write_shifts(tmp_path, [said(f"{n}") for n in range(7)]))
    assert ([event.text for event in events], too_old) == (list("23456"), 2)
