"""What a chat's last screen adds to its history."""

from datetime import UTC
from types import SimpleNamespace

import pytest

from shiftlog.harness.transcripts.facts import Prompted
from shiftlog.history import loose_ends
from shiftlog.history.conversation import ConversationState, LooseEnd, LooseEndKind
from shiftlog.history.event_builder import EventBuilder
from shiftlog.history.following import TimedFact
from shiftlog.history.screen_recorder import ScreenRecorder
from shiftlog.history.store import Progress
from shiftlog.messages.sender import Speaker
from shiftlog.terminal.activity import Activity
from support.paper_chat import PaperClock

MESSAGE = "Also ring the bank"


def end_at_the_prompt(**known):
    """End a chat that looks idle, and whose transcript lacks the message that was sent to it last."""
    progress = Progress()
    progress.following.current = "chat.jsonl"
    conversation = progress.conversation
    vars(conversation).update(known, heard_at=100.0, spoke_at=104.0)
    conversation.sent = [LooseEnd(LooseEndKind.QUEUED, MESSAGE, Speaker.OWNER, "message-1", 102.0)]
    frozen = SimpleNamespace(
        profile=SimpleNamespace(transcript_format="gemini", shows_turns=True),
        settings=SimpleNamespace(wrapper=None, began_at=90.0),
    )
    last = SimpleNamespace(
        at=105.0,
        activity=Activity.IDLE,
        at_rest=True,
        prompted_at=None,
        status=SimpleNamespace(input_at=102.0, written=[]),
        screen="Done.",
        scrolled=(),
        lines_scrolled=0,
    )
    builder = EventBuilder(conversation, {}, (), str, lambda text, since: False)
    recorder = ScreenRecorder(SimpleNamespace(progress=progress), frozen, str, UTC, PaperClock())
    recorder.check_turns(builder, last, is_last=True)
    heard = [event.text for event in builder.events if event.by is Speaker.OWNER]
    left = loose_ends.tie_up(builder, 105.0, None, keeps_background=False)
    return heard, [(item.kind, item.by, item.text) for item in left], recorder.gap()


@pytest.mark.parametrize("queue", ["queue", "queue_on_screen"])
@pytest.mark.parametrize("unread_at", [None, 101.0])
def test_a_chat_that_dies_before_it_takes_its_queue_has_not_heard_it(queue, unread_at):
    heard, left, gap = end_at_the_prompt(**{queue: [MESSAGE]}, unread_at=unread_at)
    assert (heard, left) == ([], [(LooseEndKind.QUEUED, Speaker.OWNER, MESSAGE)])
    assert bool(gap) is bool(unread_at)


def test_a_message_that_is_in_neither_queue_nor_transcript_is_a_gap():
    heard, left, gap = end_at_the_prompt()
    assert (heard, left) == ([MESSAGE], [])
    assert "could not all be read" in gap


def test_what_a_chat_took_from_its_queue_after_the_last_look_is_no_longer_queued():
    conversation = ConversationState(queue_on_screen=["Also ring the…", "And water the fern", "Then lock up"])
    builder = EventBuilder(conversation, {}, (), str, lambda text, since: False)
    prompt = Prompted(f"{MESSAGE}\n\nAnd water the fern", Speaker.OWNER)
    builder.take(TimedFact(104.0, prompt, False, "chat.jsonl"))
    left = loose_ends.tie_up(builder, 105.0, None, keeps_background=False)
    assert [item.text for item in left if item.kind is LooseEndKind.QUEUED] == ["Then lock up"]
