"""What becomes of the messages in the inbox. Each is delivered once, or its sender is told why not."""

from collections.abc import Mapping

from shiftlog.incidents.kinds import IncidentKind
from shiftlog.messages import queue
from shiftlog.messages.message import FOLLOWED, POSTS, DeliveryResult, Message, MessageKind
from shiftlog.messages.verdict import Verdict
from shiftlog.shift import turns
from shiftlog.shift.effects import Deliver, Look, OpenIncident, ReturnMessage
from shiftlog.shift.events import Delivered, InboxChanged, Seen
from shiftlog.shift.model import Phase
from shiftlog.shift.state import State
from shiftlog.shift.transition import Transition
from shiftlog.terminal.activity import REFUSED, Activity

STUCK_AFTER = 30.0  # for a message that an idle chat should be taking


def deliver_next(step: Transition, seen: Seen) -> None:
    """Ask for the next message to be delivered, if one can go now."""
    state = step.state
    is_put_off = (state.due.held_until or 0.0) > step.now.wall or state.due.new_version is not None
    is_staying = not state.is_changing_chats and (state.phase is Phase.RUNNING or is_put_off)
    holds = limits_on(state)._replace(is_changing_chats=not is_staying)
    chat = queue.Readiness(
        can_type=seen.can_type,
        at_rest=seen.at_rest and not state.chat.turns,
        is_busy=seen.activity is Activity.BUSY,
        is_refused=seen.activity in REFUSED,
        has_hooks=seen.hooked,
        typed_ago=float("inf") if seen.typed_ago is None else seen.typed_ago,
        quiet_for=step.limits.quiet_for,
        is_attached=seen.is_attached,
        has_draft=seen.draft_in_box,
        draft_comes_back=seen.draft_comes_back,
    )
    _watch_for_a_jam(step, seen, queue.next_turn(state.inbox, holds), is_attended=chat.is_attended)
    if choice := queue.choose(state.inbox, chat, holds):
        step.do(Deliver(*choice))


def limits_on(state: State) -> queue.Holds:
    return queue.Holds(
        is_changing_chats=state.is_changing_chats,
        is_over_budget=IncidentKind.OVER_BUDGET in state.incidents,
        has_woken_too_often=IncidentKind.TOO_MANY_WAKES in state.incidents,
    )


def _watch_for_a_jam(step: Transition, seen: Seen, due: Message | None, *, is_attended: bool) -> None:
    """Open an incident for a message stuck behind an idle chat, since `idle` would pass for healthy."""
    chat = step.state.chat
    if due is None:
        step.clear("No message is waiting for it now.", IncidentKind.INBOX_STUCK)
    if due is None or is_attended or seen.activity is not Activity.IDLE:
        chat.mail_waits_since = None
    elif chat.mail_waits_since is None:
        chat.mail_waits_since = step.now.awake
    elif step.passed(chat.mail_waits_since + STUCK_AFTER):
        if due.handed_over and seen.verdicts.get(due.id or 0) is Verdict.UNKNOWN:
            chat.mail_waits_since = None
            _give_up(step, due, DeliveryResult.UNCONFIRMED, "was typed, and the chat may not have taken it")
        else:
            why = seen.obstacle or "nothing can be typed into it."
            step.alert(
                IncidentKind.INBOX_STUCK, f"The chat is idle, but its messages are not delivered: {why}"
            )


def inbox_changed(step: Transition, _: InboxChanged) -> None:
    expire(step)
    step.do(Look())


def expire(step: Transition) -> None:
    for message in list(step.state.inbox):
        if message.handed_over is None and (message.expires_at or float("inf")) <= step.now.wall:
            _give_up(step, message, DeliveryResult.EXPIRED, "expired before a chat could take it")


def delivered(step: Transition, event: Delivered) -> None:
    if event.message.id is not None:
        confirm(step, {event.message.id: Verdict.DELIVERED})
    step.do(Look())


def confirm(step: Transition, verdicts: Mapping[int, Verdict]) -> None:
    """Take the messages that have been delivered out of the inbox."""
    state, chat = step.state, step.state.chat
    for message in [message for message in state.inbox if verdicts.get(message.id or 0) is Verdict.DELIVERED]:
        if message.kind in FOLLOWED:
            turns.begin(step, message)
        step.end_message(message, DeliveryResult.DELIVERED)
        chat.mail_waits_since = None
        step.clear("Its messages are delivered again.", IncidentKind.INBOX_STUCK)
        if state.departure and message.kind in (MessageKind.REQUEST, MessageKind.REQUEST_AGAIN):
            state.departure.request_delivered = True
        if chat.activity in REFUSED:  # the error on screen is the last turn's, and says nothing of this one
            chat.activity_since = step.now.awake
        if chat.retries and message.kind is MessageKind.TRY_AGAIN:
            chat.retries.count += 1
            chat.retries.latest = step.now.awake


def settle(step: Transition, verdicts: Mapping[int, Verdict]) -> None:
    """Decide about each message that was handed to a chat which has now ended.

    Where nobody can tell, the message is not sent again, since an order that is carried out twice can do
    harm. The owner is told instead.
    """
    confirm(step, verdicts)
    turns.end_with_the_chat(step, "ended")
    inbox = step.state.inbox
    for message in [message for message in inbox if message.handed_over and not message.kind.is_own]:
        never_had_it = verdicts.get(message.id or 0) is Verdict.NOT_DELIVERED
        if message.id is not None and (never_had_it or message.kind in POSTS):  # the seed has every post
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
