"""What becomes of the messages in the inbox. Each is delivered once, or its sender is told why not."""

from collections.abc import Collection, Mapping

from shiftlog.incidents.kinds import IncidentKind
from shiftlog.messages.message import POSTS, DeliveryResult, Message, MessageKind
from shiftlog.shift.effects import CloseIncident, Look, OpenIncident, ReturnMessage
from shiftlog.shift.events import Delivered, InboxChanged
from shiftlog.shift.model import REFUSED
from shiftlog.shift.transition import Transition


def inbox_changed(step: Transition, _: InboxChanged) -> None:
    expire(step)
    step.do(Look())


def expire(step: Transition) -> None:
    for message in list(step.state.inbox):
        if message.handed_over is None and (message.expires_at or float("inf")) <= step.now.wall:
            _give_up(step, message, DeliveryResult.EXPIRED, "expired before a chat could take it")


def delivered(step: Transition, event: Delivered) -> None:
    if event.message.id is not None:
        confirm(step, [event.message.id])
    step.do(Look())


def confirm(step: Transition, taken: Collection[int]) -> None:
    """Record that the chat has taken these messages."""
    state, chat = step.state, step.state.chat
    for message in [message for message in state.inbox if message.id in taken]:
        step.end_message(message, DeliveryResult.DELIVERED)
        if message.kind is MessageKind.JOB and IncidentKind.JOB_MISSED in state.incidents:
            step.do(CloseIncident(IncidentKind.JOB_MISSED, None, message.topic))
        if state.departure and message.kind in (MessageKind.REQUEST, MessageKind.REQUEST_AGAIN):
            state.departure.request_delivered = True
        if chat.activity in REFUSED:  # the error on screen is the last turn's, and says nothing of this one
            chat.activity_since = step.now.awake
        if chat.retries and message.kind is MessageKind.TRY_AGAIN:
            chat.retries.count += 1
            chat.retries.latest = step.now.awake


def settle(step: Transition, taken: Mapping[int, bool]) -> None:
    """The chat has ended. Decide about each message that it had been handed.

    Where nobody can tell, the message is not sent again, since an order that is carried out twice can do
    harm. The owner is told instead.
    """
    confirm(step, [number for number, was_taken in taken.items() if was_taken])
    inbox = step.state.inbox
    for message in [message for message in inbox if message.handed_over and not message.kind.is_own]:
        if message.id is not None and (message.id in taken or message.kind in POSTS):  # the seed has those
            inbox[inbox.index(message)] = message._replace(handed_over=None)
            step.do(ReturnMessage(message.id))
        else:
            why = "was typed just as its chat was lost, which may or may not have read it"
            _give_up(step, message, DeliveryResult.UNCONFIRMED, why)


def _give_up(step: Transition, message: Message, outcome: DeliveryResult, why: str) -> None:
    step.end_message(message, outcome)
    if message.kind is MessageKind.JOB:
        text = f'The job "{message.topic}" {why}.'
        step.do(OpenIncident(IncidentKind.JOB_MISSED, text, topic=message.topic))
    elif message.kind is not MessageKind.SEND_NOW:  # whose sender sees the outcome
        step.do(OpenIncident(IncidentKind.UNDELIVERED, f'A queued message {why}: "{message.excerpt}".'))
