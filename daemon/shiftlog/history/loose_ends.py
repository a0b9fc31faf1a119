"""What a conversation leaves unfinished when it ends."""

from collections.abc import Sequence

from shiftlog.harness.transcripts.facts import ActionOutcome, Role
from shiftlog.history import prompts
from shiftlog.history.conversation import LooseEnd, LooseEndKind, OpenCall
from shiftlog.history.event_builder import EventBuilder, arguments_of
from shiftlog.history.events import Event, Kind
from shiftlog.history.screens import letters
from shiftlog.journal.store import EndedWithIt
from shiftlog.messages.sender import Speaker

_SURVIVE_A_CLEAR = (LooseEndKind.TIMER, LooseEndKind.LOOP)


def tie_up(
    builder: EventBuilder, at: float, dialog: str | None, *, keeps_background: bool, is_preview: bool = False
) -> list[LooseEnd]:
    """End every open action truly, and return all that is unfinished.

    `dialog` is the one that the chat was certainly still at, if any. With `keeps_background`, timers and
    background jobs live on in the same process.
    """
    conversation = builder.conversation
    ends = _end_calls(builder, at, dialog, keeps_background=keeps_background, is_preview=is_preview)
    ends += filter(None, [*conversation.unanswered, conversation.question])
    conversation.question, conversation.unanswered, conversation.said = None, [], []
    if conversation.request and not conversation.request_is_answered:
        ends.append(conversation.request)
    for message in _queued(builder):
        builder.events.append(
            Event(at, Kind.MESSAGE, message.by, message.text, ActionOutcome.NOT_RUN, sender=message.sender)
        )
        ends.append(message)
    kept = [item for item in conversation.standing if keeps_background and item.kind in _SURVIVE_A_CLEAR]
    for item in [item for item in conversation.standing if item not in kept]:
        ends.append(item)
        if not is_preview:
            builder.remark(at, f"This {item.kind} ended with the chat: {item.text}")
    conversation.standing, conversation.request, conversation.sent, conversation.queue = kept, None, [], []
    conversation.queue_on_screen = []
    return sorted(ends, key=lambda item: list(LooseEndKind).index(item.kind))


def _end_calls(
    builder: EventBuilder, at: float, dialog: str | None, *, keeps_background: bool, is_preview: bool
) -> list[LooseEnd]:
    conversation, ends = builder.conversation, []
    waiting = _waiting_call(conversation.calls, dialog) if dialog else None
    if dialog and not waiting and conversation.refused:  # the harness refused it as it closed
        ends.append(LooseEnd(LooseEndKind.PROMPT, conversation.refused.described, at=conversation.refused.at))
    elif dialog and not waiting:
        builder.events.append(
            Event(at, Kind.ACTION, Speaker.AGENT, dialog, ActionOutcome.NOT_RUN, role=Role.ASK)
        )
        ends.append(LooseEnd(LooseEndKind.PROMPT, dialog, at=at))
    for opened in [opened for opened in conversation.calls if not (opened.handle and keeps_background)]:
        (kind, outcome, why), action = _fate(opened, is_waiting=opened is waiting), opened.event
        where = action.output if opened.handle else ""  # of a background job's output
        if action.role is not Role.OWN and (action.role is not Role.LOOK or opened is waiting):
            ends.append(LooseEnd(kind, f"{action.described}\n{where}".strip(), at=action.at))
        if is_preview:
            why = "It is waiting for a person." if opened is waiting else "It has not finished yet."
        builder.end_call(opened, outcome, f"{why}\n{where}".strip())
    return ends


def jobs_among(processes: Sequence[str], ends: Sequence[LooseEnd], events: Sequence[Event]) -> list[LooseEnd]:
    """The processes that an action began and no transcript named, as after `nohup job &`."""
    commands = [event.text for event in events if event.role in (Role.RUN, Role.SCRIPT)]
    named = [letters(item.text) for item in ends]
    return [
        LooseEnd(LooseEndKind.JOB, process)
        for process in processes
        if any(process in command for command in commands)
        and not any(letters(process) in text for text in named)
    ]


def unset(named: Sequence[str], set_since: Sequence[str]) -> tuple[str, ...]:
    """The timers that have not been set again.

    A chat may word one anew, or move its time, but seldom both.
    """

    def is_the_same(old: str, new: str) -> bool:
        first, second = arguments_of(old), arguments_of(new)
        is_same_loop = "cron" not in first and old.partition(" ")[0] == new.partition(" ")[0]
        return is_same_loop or any(
            first.get(name) and first[name] == second.get(name) for name in ("prompt", "cron")
        )

    return tuple(old for old in named if not any(is_the_same(old, new) for new in set_since))


def as_fact(item: LooseEnd) -> EndedWithIt:
    return EndedWithIt(kind=item.kind, text=item.text, by=item.by, at=item.at)


def _fate(opened: OpenCall, *, is_waiting: bool) -> tuple[LooseEndKind, ActionOutcome, str]:
    role = opened.event.role
    if is_waiting and role is Role.ASK:
        return LooseEndKind.QUESTION, ActionOutcome.NOT_RUN, "Nobody answered."
    if is_waiting:
        partly = " Any calls that it finished first are actions of their own." if role is Role.SCRIPT else ""
        return LooseEndKind.PROMPT, ActionOutcome.NOT_RUN, f"It was still waiting for approval.{partly}"
    if role is Role.SUBAGENT:
        return LooseEndKind.SUBAGENT, ActionOutcome.UNKNOWN, "It had not finished when the chat ended."
    if opened.handle:
        return (
            LooseEndKind.JOB,
            ActionOutcome.UNKNOWN,
            "It was running in the background when the chat ended.",
        )
    return LooseEndKind.ACTION, ActionOutcome.UNKNOWN, "The chat ended before it did."


def waiting_at(calls: list[OpenCall], dialog: str | None) -> Event | None:
    opened = None if dialog is None else _waiting_call(calls, dialog)
    return opened.event if opened else None


def _waiting_call(calls: list[OpenCall], dialog: str) -> OpenCall | None:
    """The call that waits at `dialog`, and so has not run.

    Of several, it is the one that the dialog shows.
    """
    candidates = [opened for opened in calls if not opened.handle and opened.event.role is not Role.SUBAGENT]
    if len(candidates) > 1:
        candidates = [opened for opened in candidates if letters(opened.event.text)[:60] in letters(dialog)]
    return candidates[0] if len(candidates) == 1 else None


def _queued(builder: EventBuilder) -> list[LooseEnd]:
    """The messages that the chat never got to.

    What was only seen on the screen is not taken for the owner's words, since a model can draw it too.
    """
    conversation = builder.conversation
    typed = [
        LooseEnd(LooseEndKind.QUEUED, part.text, part.by)
        for text in conversation.queue
        if not text.startswith("<")
        for part in prompts.split(text, conversation.sent, builder.author_of_queued(text))
        if not part.sent
    ]
    shown = [
        LooseEnd(LooseEndKind.QUEUED, text, Speaker.UNKNOWN)
        for text in conversation.queue_on_screen
        if not any(item.is_shown_as(text) for item in conversation.sent)
    ]
    return [item for item in (*conversation.sent, *typed, *shown) if item.by is not Speaker.SHIFTLOG]
