"""Typing a message: when Enter is pressed, and when the message counts as delivered."""

import pytest

from support.office import until

TITLES = """
ready = '^> $'
types_when_busy = true
[[signs]]
activity = "busy"
title = '^busy'
[[signs]]
activity = "blocked"
title = '^blocked'
"""


def test_a_dropped_enter_is_pressed_again(office):
    dray = office.running(habits={"raw": True, "drops_enter": True})
    dray.tell("hello")
    assert dray.heard()[1:] == ["hello"] and len(dray.heard("dropped")) == 1


def test_a_message_that_sits_unsent_is_not_called_delivered(office):
    dray = office.running(habits={"raw": True, "drops_enter": "always"}, flush_timeout="2s")
    assert "did not act on Enter" in office.run("send", "dray", "hello", code=1).stderr
    dray.restart()
    assert dray.handover()["request_delivered"] is False


def test_a_dialog_that_opens_after_the_paste_gets_no_enter(office):
    dray = office.running(habits={"raw": True, "asks_after_paste": True}, ready="^> $")
    assert "asking a question" in office.run("send", "dray", "hello", code=1).stderr
    assert dray.heard("answer") == []


@pytest.fixture
def slow_to_draw(office):
    """A chat that tells of its turn or its dialog while its box still shows the message that began it."""

    def start(activity):
        (office.root / "titles.toml").write_text(TITLES)
        dray = office.running(habits={"raw": True}, harness=str(office.root / "titles.toml"))
        dray.habits(raw=True, slow_to_draw=activity)
        return dray

    return start


@pytest.mark.parametrize("activity", ["busy", "blocked"])
def test_a_chat_that_is_slow_to_draw_has_the_message_and_gets_no_second_enter(office, slow_to_draw, activity):
    dray = slow_to_draw(activity)
    assert office.json("send", "dray", "dialog")["delivered"]
    until(lambda: "[y/N]" in dray.screen())
    assert dray.heard()[1:] == ["dialog"] and dray.heard("early keys") == []


def test_a_queued_message_that_a_slow_chat_took_is_not_sent_to_the_next(office, slow_to_draw):
    dray = slow_to_draw("blocked")
    dray.queue("dialog")
    until(lambda: "[y/N]" in dray.screen())
    dray.wait(inbox=[])
    dray.habits(raw=True)
    office.run("stop", "dray", "--now", "--wait")
    office.run("start", "dray")
    dray.settled()
    dray.tell("hello")
    assert dray.heard(start="dialog") == ["dialog"]


def test_an_unsent_message_that_another_takes_out_of_the_box_is_typed_again(office):
    dray = office.running(habits={"raw": True, "drops_enter": "always"})
    dray.queue("mail")
    until(lambda: "did not act on Enter" in (office.root / "daemon.err").read_text())
    dray.habits(raw=True)
    dray.tell("hello")
    dray.wait(inbox=[])
    dray.tell("that is all")
    assert dray.heard()[1:] == ["hello", "mail", "that is all"]
