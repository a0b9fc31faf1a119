"""Whether a chat has a message. This is pure, and the only place that decides it.

Delivered needs evidence, and so does not delivered, because such a message is typed again. With neither, it
is unknown: a live chat is watched for longer, and if the chat has ended the sender is told.
"""

from enum import StrEnum

from shiftlog.messages import steps
from shiftlog.messages.view import ChatView
from shiftlog.terminal.activity import Activity

TRIES = 3  # of each step
ECHO_WAIT = 0.5  # for a chat to draw anything
REACTION_WAIT = 2.0  # for a chat to act on Enter
DRAW_WAIT = 8.0  # for a chat that has reacted to Enter to draw its empty box
_SHOWS_NO_DIALOG = (Activity.IDLE, Activity.BUSY, Activity.UNKNOWN)


class Verdict(StrEnum):
    DELIVERED = "delivered"
    NOT_DELIVERED = "not-delivered"
    UNKNOWN = "unknown"


def judge(key: str, view: ChatView | None, *, was_carried: bool = False) -> Verdict:
    """The verdict on the message with this key. There is no `view` if the chat cannot be looked at.

    `was_carried` says that a hook has given it to the model.
    """
    if was_carried:
        return Verdict.DELIVERED
    if view is None:
        return Verdict.UNKNOWN
    status, presses = view.status, steps.enters(view.status, key)
    if not presses:
        return Verdict.NOT_DELIVERED
    if steps.last_pasted(status) != key:  # a later message found the box empty, and did not empty it itself
        return Verdict.DELIVERED
    has_ended, is_last_input = status.exit is not None, steps.last_key_was_enter(status)
    if steps.is_unread(status):
        return Verdict.NOT_DELIVERED if has_ended and is_last_input else Verdict.UNKNOWN
    if view.box.ours:  # a chat that has ended may have taken it, and had no time to draw that
        return Verdict.UNKNOWN if has_ended else _while_in_the_box(view, presses[-1])
    if view.box.altered or (len(presses) >= TRIES and not is_last_input):
        return Verdict.UNKNOWN  # the chat changed it; or it lay there until a person sent or deleted it
    return Verdict.DELIVERED if _has_left_the_box(view, presses[-1]) else Verdict.UNKNOWN


def _while_in_the_box(view: ChatView, press: steps.Enter) -> Verdict:
    """Claude Code can tell of a turn, and even of that turn's dialog, before it empties the box.

    To take that for an ignored Enter would repeat the message, or answer the dialog with a second Enter.
    """
    has_reacted = view.activity != press.activity
    if view.since(press.at) < (DRAW_WAIT if has_reacted else REACTION_WAIT):
        return Verdict.UNKNOWN
    return Verdict.UNKNOWN if view.box.altered and _has_begun_a_turn(view, press) else Verdict.NOT_DELIVERED


def _has_left_the_box(view: ChatView, press: steps.Enter) -> bool:
    """A screen that is caught in a redraw shows no box, and nor does that of a chat which has ended."""
    if view.box.shown or press.is_by_line:
        return True
    if view.status.exit is not None:
        return _has_begun_a_turn(view, press)
    if view.activity not in _SHOWS_NO_DIALOG:
        return True
    return view.since(view.status.output_at if view.keyboard.has_box else press.at) > ECHO_WAIT


def _has_begun_a_turn(view: ChatView, press: steps.Enter) -> bool:
    """Whether the harness itself has said so."""
    is_at_work = view.is_signalled and view.activity in (Activity.BUSY, Activity.BLOCKED)
    return (view.prompted_at or 0.0) >= press.at or (is_at_work and view.activity != press.activity)
