"""Turns a transcript's facts into events, and tracks what is still open. It does no input or output."""

import json
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, assert_never

from shiftlog.harness import hooks
from shiftlog.harness.profile import Tool
from shiftlog.harness.transcripts import facts as f
from shiftlog.harness.transcripts.facts import ActionOutcome, Role, Usage
from shiftlog.history import prompts, tokens
from shiftlog.history.conversation import ConversationState, LooseEnd, LooseEndKind, OpenCall
from shiftlog.history.events import WITHDRAWN, WITHDRAWN_LENGTH, Event, Kind
from shiftlog.history.following import TimedFact
from shiftlog.history.questions import question_in
from shiftlog.history.screens import letters
from shiftlog.journal.usage import ConversationCost, Spent
from shiftlog.messages.message import MessageKind
from shiftlog.messages.sender import Speaker
from shiftlog.messages.wording import NOT_KEPT
from shiftlog.text.formatting import ends, printable

MESSAGE_LIMIT = 100_000  # characters of a message or a reply. Of a longer one, the start and the end stay
ACTION_LIMIT = 4_000  # likewise for what a tool is given, and again for its output
LOOK_OUTPUT_LIMIT = 600
REPLY_LIMIT = 20_000  # of one that is passed on to whoever sent the message
OPEN_LIMIT = 100  # of each list of things that are open
TYPED_BEFORE = 5.0  # seconds by which a harness's log of typed lines may be ahead of its transcript
_NAMED = (Speaker.AGENT, Speaker.JOB, Speaker.BOARD)
_REMEMBERED = 50  # calls, which a harness may write more than once


@dataclass
class EventBuilder:
    """Brings a ConversationState up to date, and collects the events and the usage that are new."""

    conversation: ConversationState
    tools: Mapping[str, Tool]
    own_files: tuple[str, ...]  # reading or editing these is not work
    to_keep: Callable[[str], str]  # what the history may have of a text
    was_typed: Callable[[str, float], bool]  # a text, from a time on, by the harness's own log
    events: list[Event] = field(default_factory=list)
    usage: list[Spent] = field(default_factory=list)
    costs: list[ConversationCost] = field(default_factory=list)

    def take(self, timed: TimedFact) -> None:
        at, fact, in_subagent, transcript = timed
        name = tokens.conversation_of(transcript)
        if not in_subagent:
            self._note_time(at, fact)
        match fact:
            case f.Unread():
                self.conversation.unread_at = self.conversation.unread_at or at
            case f.Remarked(text, by):
                for part in self._parts(at, text, by):
                    self._add(Event(at, Kind.MESSAGE, part.by, part.text))
            case f.Ran(command, outcome, output):
                command, output = self.clean(command, ACTION_LIMIT), self.clean(output, ACTION_LIMIT)
                self._add(Event(at, Kind.ACTION, Speaker.HARNESS, command, outcome, output, Role.RUN))
            case f.Called():
                self._open(at, fact, in_subagent)
            case f.Returned():
                self._close(at, fact)
            case f.Detached(call, handle, output):
                if opened := self._call(call):
                    opened.handle, opened.event.output = handle, self.clean(output, ACTION_LIMIT)
            case f.Finished(handle, outcome, output):
                self._end_in_background(handle, outcome, output)
            case Usage():
                self.conversation.tokens.turn_to(name)
                self._count(at, fact, in_subagent)
            case f.Totals():
                self.conversation.tokens.turn_to(name)
                missing = self.conversation.tokens.make_up(fact)
                self.usage += [tokens.spent(at, more, name, for_handover=False) for more in missing]
                self.costs += tokens.costs(fact, name)
            case f.Replied(text):
                self.reply(Event(at, Kind.REPLY, Speaker.AGENT, self.clean(text), in_subagent=in_subagent))
            case (
                f.Prompted() | f.Goal() | f.Queued() | f.Dequeued() | f.Compacted() | f.Window() | f.Rewound()
            ):
                if not in_subagent:
                    self._take_of_the_chat(at, fact)
            case f.Aside() | f.Companion():
                pass
            case _:
                assert_never(fact)

    def _note_time(self, at: float, fact: f.Fact) -> None:
        """Keep what gaps.py holds against the turns that the chat shows."""
        if isinstance(fact, f.Prompted | f.Dequeued | f.Finished):
            self.conversation.heard_at = at
        elif isinstance(fact, f.Replied | f.Called):
            self.conversation.spoke_at = at
        elif isinstance(fact, f.Aside | f.Compacted | f.Ran):
            self.conversation.aside_at = at

    def _take_of_the_chat(self, at: float, fact: f.Fact) -> None:
        conversation = self.conversation
        match fact:
            case f.Prompted():
                self._prompted(at, fact)
            case f.Rewound(place):
                self._withdraw(at, place)
            case f.Goal(text):
                conversation.standing = [
                    item for item in conversation.standing if item.kind is not LooseEndKind.GOAL
                ]
                conversation.standing += (
                    [LooseEnd(LooseEndKind.GOAL, self.clean(text, ACTION_LIMIT))] if text else []
                )
            case f.Queued(text, left=False) if text:
                conversation.queued_at = conversation.queued_at if conversation.queue else at
                conversation.queue = [*conversation.queue, self.clean(text)][-OPEN_LIMIT:]
            case f.Queued(None, left=True):
                del conversation.queue[:1]
            case f.Queued(str(text), left=True) if self.clean(text) in conversation.queue:
                conversation.queue.remove(self.clean(text))
            case f.Dequeued(place) if conversation.queue:
                text = conversation.queue.pop(0)
                self._prompted(at, f.Prompted(text, self.author_of_queued(text), place=place))
            case f.Compacted():
                conversation.compactions += 1
                self.remark(at, "The harness compacted the chat.")
            case f.Window(tokens):
                conversation.window = tokens

    def clean(self, text: str, limit: int = MESSAGE_LIMIT) -> str:
        """The text as it is kept. Secrets go before the last cut, which could otherwise leave half of one."""
        return ends(self.to_keep(printable(ends(text, limit + 2000))).strip("\n").rstrip(), limit)

    def remark(self, at: float, text: str) -> None:
        self.events.append(Event(at, Kind.MESSAGE, Speaker.SHIFTLOG, text))

    # Messages and replies

    def _prompted(self, at: float, prompt: f.Prompted) -> None:
        conversation = self.conversation
        if prompt.by is not Speaker.OWNER:
            conversation.standing = [
                item for item in conversation.standing if not _fires_once_with(item, self.clean(prompt.text))
            ]
        conversation.queue_on_screen = [  # there may be no later look to show that it has left
            text
            for text in conversation.queue_on_screen
            if letters(text) not in letters(self.clean(prompt.text))
        ]
        for part in self._parts(at, prompt.text, prompt.by):
            self.message(at, part.text, part.by, part.sent, self.clean(prompt.sender))
            if prompt.place and part.by is not Speaker.SHIFTLOG:
                said = (prompt.place, part.text[:WITHDRAWN_LENGTH].strip())
                conversation.said = [*conversation.said, said][-OPEN_LIMIT:]

    def author_of_queued(self, text: str) -> Speaker:
        """The owner only if the harness logged it as typed: another session's message looks the same."""
        was_typed = self.was_typed(text, self.conversation.queued_at - TYPED_BEFORE)
        return Speaker.OWNER if was_typed else Speaker.UNKNOWN

    def _parts(self, at: float, text: str, by: Speaker) -> list[prompts.Part]:
        """The messages in a text, each with its true sender. Those that shiftlog typed have now arrived."""
        conversation = self.conversation
        if by not in (Speaker.OWNER, Speaker.UNKNOWN):
            return [prompts.Part(self.clean(text), by)]
        if by is Speaker.UNKNOWN and self.was_typed(text, at - TYPED_BEFORE):
            by = Speaker.OWNER
        commands = conversation.commands_sent if text.startswith(("/", "!")) else []
        parts = prompts.split(self.clean(text), [*commands, *conversation.sent], by)
        for waiting in (conversation.sent, conversation.commands_sent):
            waiting[:] = [item for item in waiting if all(item is not part.sent for part in parts)]
        return parts

    def _withdraw(self, at: float, place: int) -> None:
        conversation = self.conversation
        for text in [text for said_at, text in conversation.said if said_at >= place]:
            self._add(Event(at, Kind.MESSAGE, Speaker.HARNESS, WITHDRAWN + text))
            conversation.request = conversation.question = None
        conversation.said = [said for said in conversation.said if said[0] < place]

    def message(
        self, at: float, text: str, by: Speaker, sent: LooseEnd | None = None, sender: str = ""
    ) -> None:
        conversation, sender = self.conversation, sent.sender if sent else sender
        if not text:
            return
        if sent and sent.handle.startswith(MessageKind.TRY_AGAIN):
            self._go_on_with_the_turn()
        if by is not Speaker.SHIFTLOG or text.startswith(("[shiftlog:pickup]", "[shiftlog:handover]")):
            conversation.began_with = text[:1000]
        unanswered = [key for key in conversation.turn_keys if key not in conversation.replies]
        is_followed = sent is not None and by is not Speaker.SHIFTLOG
        conversation.turn_keys = [*unanswered, *([sent.handle] if sent and is_followed else [])][
            -_REMEMBERED:
        ]
        is_seed = by is Speaker.UNKNOWN and text.startswith("[shiftlog:pickup]")
        if by is Speaker.SHIFTLOG or is_seed:  # a seed quotes the history, and must not be quoted in it
            text = text.partition("\n")[0]
        elif by is not Speaker.JOB or conversation.request is None or conversation.request_is_answered:
            conversation.request = LooseEnd(LooseEndKind.REQUEST, text, by, at=at)
            conversation.request_is_answered = False
        conversation.is_on_request = by is not Speaker.SHIFTLOG
        conversation.tokens.for_handover = text.startswith(("[shiftlog:pickup]", "[shiftlog:handover]"))
        if by is Speaker.OWNER:
            conversation.question, conversation.unanswered = None, []
        self._add(Event(at, Kind.MESSAGE, by, text, sender=sender if by in _NAMED else ""))
        self.events[-1].is_typed_by_owner = by is Speaker.OWNER and sent is None

    def reply(self, event: Event) -> None:
        conversation = self.conversation
        if event.text:
            self._add(event)
            if not event.in_subagent and event.text != NOT_KEPT:
                self._keep_reply(event)
            if not event.in_subagent and event.role is not Role.SCREEN:
                conversation.request_is_answered |= conversation.is_on_request
                if question := question_in(event.text):
                    conversation.question = LooseEnd(LooseEndKind.QUESTION, question, at=event.at)

    def _keep_reply(self, event: Event) -> None:
        replies = self.conversation.replies
        for key in self.conversation.turn_keys:
            so_far = replies.get(key, "") if event.role is Role.SCREEN else ""
            replies[key] = ends(f"{so_far}\n{event.text}".strip(), REPLY_LIMIT)
        for key in list(replies)[: -max(5, len(self.conversation.turn_keys))]:
            del replies[key]

    def _go_on_with_the_turn(self) -> None:
        """Forget what the chat has said in this turn, since that was not its last word."""
        for key in self.conversation.turn_keys:
            self.conversation.replies.pop(key, None)

    def _add(self, event: Event) -> None:
        if event.kind is not Kind.ACTION and not event.in_subagent:
            self._end_interrupted_calls()
        self.conversation.refused = event if event.outcome is ActionOutcome.NOT_RUN else None
        self.events.append(event)
        if event.is_work:
            self.conversation.worked_at = max(self.conversation.worked_at or 0.0, event.at)

    # Actions

    def _call(self, call: str) -> OpenCall | None:
        return next((opened for opened in self.conversation.calls if opened.id == call), None)

    def _open(self, at: float, call: f.Called, in_subagent: bool) -> None:
        conversation = self.conversation
        if call.id in conversation.ended_calls:
            return
        tool = self.tools.get(call.tool, Tool(Role.USE, ""))
        text, role = _shown(call.arguments, tool.shows), Role(tool.role)
        is_own_file = role in (Role.LOOK, Role.EDIT) and any(
            f"{text}/".startswith(f"{own}/") for own in self.own_files
        )
        if is_own_file or (role is Role.RUN and (hooks.is_own(text) or _only_prints(text, self.own_files))):
            role = Role.OWN
        event = Event(
            at,
            Kind.ACTION,
            Speaker.AGENT,
            self.clean(text, ACTION_LIMIT),
            None,
            "",
            role,
            call.tool,
            in_subagent,
        )
        if opened := self._call(call.id):  # a later row may say better what it was
            opened.event = replace(event, at=opened.event.at, output=opened.event.output)
            return
        conversation.calls.append(OpenCall(call.id, event))
        if not in_subagent:
            self._go_on_with_the_turn()
        conversation.tokens.for_handover &= role in (Role.OWN, Role.SCRIPT)
        if role is not Role.OWN and not in_subagent and conversation.is_on_request:
            conversation.request_is_answered = False
        if len(conversation.calls) > OPEN_LIMIT:
            self.end_call(conversation.calls[0], ActionOutcome.UNKNOWN, "")

    def _close(self, at: float, result: f.Returned) -> None:
        opened = self._call(result.id)
        if opened is None:
            return
        if opened.event.role is Role.SUBAGENT and opened.handle:  # this only says that it has begun
            return
        if result.outcome is ActionOutcome.UNKNOWN:  # a later row, or the end of the chat, may tell more
            opened.event.outcome, opened.event.output = (
                result.outcome,
                self.clean(result.output, ACTION_LIMIT),
            )
            return
        self.end_call(opened, result.outcome, result.output)
        if result.outcome is ActionOutcome.DONE:
            self._take_effect(opened.event, result.handle)
        if result.is_unanswered and opened.event.role is Role.ASK:
            question = LooseEnd(LooseEndKind.QUESTION, opened.event.described, at=opened.event.at)
            self.conversation.unanswered = [*self.conversation.unanswered, question][-OPEN_LIMIT:]
        if result.answer and opened.event.role is Role.ASK:
            self.message(at, self.clean(result.answer), Speaker.OWNER)

    def _end_interrupted_calls(self) -> None:
        for opened in [opened for opened in self.conversation.calls if opened.event.outcome]:
            self.end_call(opened, ActionOutcome.UNKNOWN, "")

    def end_call(self, opened: OpenCall, outcome: ActionOutcome, output: str) -> None:
        conversation, event = self.conversation, opened.event
        conversation.calls.remove(opened)
        conversation.ended_calls = [*conversation.ended_calls, opened.id][-_REMEMBERED:]
        event.outcome = outcome
        if event.role in (Role.OWN, Role.SCRIPT) and outcome is ActionOutcome.DONE:
            event.output = ""  # notes, old history, or what the script's own calls have said
        elif output:
            event.output = self.clean(
                output, LOOK_OUTPUT_LIMIT if event.role in (Role.LOOK, Role.EDIT) else ACTION_LIMIT
            )
        self._add(event)

    def _end_in_background(self, handle: str, outcome: ActionOutcome, output: str) -> None:
        for opened in [opened for opened in self.conversation.calls if opened.handle == handle]:
            self.end_call(opened, outcome, output)

    def _take_effect(self, event: Event, handle: str) -> None:
        conversation = self.conversation
        if event.role is Role.CANCEL:
            conversation.standing = [item for item in conversation.standing if item.handle != event.text]
            self._end_in_background(event.text, ActionOutcome.UNKNOWN, "The chat stopped it.")
        elif event.role in (Role.TIMER, Role.LOOP):
            kind, given = LooseEndKind(event.role), arguments_of(event.text)
            timer = LooseEnd(kind, f"{event.tool} {event.text}", handle=handle, at=event.at)
            conversation.timers_set = list(dict.fromkeys([*conversation.timers_set, timer.text]))[:OPEN_LIMIT]
            if kind is LooseEndKind.LOOP:  # there is one at a time
                conversation.standing = [item for item in conversation.standing if item.kind is not kind]
            if not given.get("durable") and not given.get("stop"):  # a durable one outlives the chat
                conversation.standing = [*conversation.standing, timer][-OPEN_LIMIT:]

    # Tokens

    def _count(self, at: float, usage: Usage, in_subagent: bool) -> None:
        conversation = self.conversation
        more = conversation.tokens.add(usage)
        conversation.tokens_read += more.prompt
        conversation.tokens_written += more.output
        for_handover = conversation.tokens.for_handover and not in_subagent
        self.usage.append(tokens.spent(at, more, conversation.tokens.transcript, for_handover=for_handover))
        if not in_subagent:
            conversation.context, conversation.model = (
                usage.context or usage.prompt + usage.output,
                usage.model,
            )


def _shown(arguments: Any, name: str) -> str:
    """The one argument that the profile names, or else all of them."""
    value = arguments.get(name, arguments) if isinstance(arguments, dict) else arguments
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _only_prints(command: str, paths: tuple[str, ...]) -> bool:
    match = re.fullmatch(r"(?:cat|tail(?: -n ?\+?\d+)?|sed -n '[\d,$]+p') (['\"]?)(.+)\1", command)
    return bool(match and match[2] in paths)


def arguments_of(text: str) -> dict[str, Any]:
    try:
        return dict(json.loads(text[text.index("{") :]))
    except ValueError:
        return {}


def _fires_once_with(timer: LooseEnd, prompt: str) -> bool:
    given = arguments_of(timer.text)
    is_once = timer.kind is LooseEndKind.LOOP or given.get("recurring") is False
    return is_once and str(given.get("prompt")) in prompt
