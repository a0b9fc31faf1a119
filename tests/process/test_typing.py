"""Typing into a real terminal. The rules are in tests/unit/test_delivery.py."""

import pytest

from support.office import until

pytestmark = pytest.mark.slow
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


def test_a_request_that_sits_unsent_is_not_called_delivered(office):
    dray = office.running(habits={"raw": True, "drops_enter": "always"}, flush_timeout="2s")
    dray.restart()
    assert dray.handover()["request_delivered"] is False


def test_a_dialog_that_opens_after_the_paste_gets_no_enter(office):
    dray = office.running(habits={"raw": True, "asks_after_paste": True}, ready="^> $")
    assert "asking a question" in office.run("send", "dray", "hello", code=1).stderr
    assert dray.heard("answer") == []


def test_a_queued_message_that_a_slow_chat_took_is_not_sent_to_the_next(office):
    """The chat tells of its dialog while its box still shows the message that began it."""
    (office.root / "titles.toml").write_text(TITLES)
    dray = office.running(habits={"raw": True}, harness=str(office.root / "titles.toml"))
    dray.habits(raw=True, slow_to_draw="blocked")
    dray.queue("dialog")
    until(lambda: "[y/N]" in dray.screen())
    dray.wait(inbox=[])
    dray.habits(raw=True)
    office.run("stop", "dray", "--now", "--wait")
    office.run("start", "dray")
    dray.settled()
    dray.tell("hello")
    assert dray.heard(start="dialog") == ["dialog"] and dray.heard("early keys") == []
