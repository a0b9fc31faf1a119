"""Carries out Deliver: takes one message from the inbox to the chat, and journals how far it has got."""

from functools import partial
from pathlib import Path

import structlog

from shiftlog import bundled
from shiftlog.agenda import wording
from shiftlog.harness.chat import Chat
from shiftlog.messages import deliver, hook_mail, steps
from shiftlog.messages.message import FROM_PHONE, Message, MessageKind, Route
from shiftlog.messages.sender import Speaker
from shiftlog.messages.verdict import Verdict
from shiftlog.messages.wording import with_its_age
from shiftlog.notes import days
from shiftlog.shift.effects import Deliver
from shiftlog.shift.events import Delivered
from shiftlog.shift.model import Phase
from shiftlog.shift.state import State
from shiftlog.supervisor.work.busy_timer import BusyTimer
from shiftlog.supervisor.work.shift import Shift
from shiftlog.supervisor.work.shift_chat import ShiftChat
from shiftlog.system import files
from shiftlog.text.quoting import with_plain_addresses

PATIENCE = 12.0  # for one try. The next look tries again
DELIVERY_LIMIT = 3 * PATIENCE
_POINT_TO_FILES = (MessageKind.SIGN, MessageKind.SEED_AGAIN, MessageKind.COMPACTED)

_WITH_THE_AGENDA = {MessageKind.REQUEST: "agenda-request", MessageKind.COMPACTED: "agenda"}
log = structlog.get_logger("shiftlog")


class Courier:
    def __init__(self, shift: Shift, chat: ShiftChat, busy_timer: BusyTimer) -> None:
        self.obstacle = ""  # why the latest message that was tried has not been delivered
        self._shift, self._chat, self._busy_timer = shift, chat, busy_timer

    async def deliver(self, state: State, work: Deliver) -> Delivered | None:
        by_route = self._leave_for_hook if work.route is Route.HOOK else self._type
        is_delivered = await self._chat.lane.run(partial(by_route, state, work), DELIVERY_LIMIT)
        return Delivered(state.shift, work.message) if is_delivered else None

    async def give_draft_back(self, state: State) -> None:
        """Return a draft that was taken out of a message's way, once the chat is at rest again."""
        snapshot = self._chat.snapshot
        is_staying = state.phase in (Phase.RUNNING, Phase.WAITING)
        if is_staying and snapshot and snapshot.at_rest and snapshot.status.kept.get(steps.DRAFT):
            await self._chat.lane.run(lambda: deliver.give_draft_back(self._live_chat()), DELIVERY_LIMIT)

    def _live_chat(self) -> Chat:
        chat = self._chat.get()
        assert chat
        return chat

    def _leave_for_hook(self, state: State, work: Deliver) -> bool:
        """Write the message where a hook will find it. A later look finds that one has carried it."""
        shift, message = self._shift, work.message
        folder = shift.config.home.hook_mail(shift.name)
        if not (text := self._text(state, message)):
            return False
        # In this order, a daemon that is killed in between leaves a file that the next one writes again.
        if not hook_mail.was_carried(folder, message.key):
            content = hook_mail.content(self._live_chat().profile.events.carry, text)
            files.write(Path(hook_mail.message_file(folder, message.key)), content)
        shift.journal.inbox.hand_over(message.id or 0, state.shift, Route.HOOK)
        return False

    def _type(self, state: State, work: Deliver) -> bool:
        shift, message, inbox = self._shift, work.message, self._shift.journal.inbox
        assert message.id
        if not hook_mail.take_back(shift.config.home.hook_mail(shift.name), message.key):
            return False  # a hook has carried it, as the next look will find
        if not (text := self._text(state, message)):
            return False
        if message.kind is MessageKind.REQUEST and state.departure:
            shift.journal.keep_text(shift.name, state.departure.number, "request", text)
        hand_over = partial(inbox.hand_over, message.id, state.shift, Route.TYPED)
        outgoing = deliver.Outgoing(
            message.key,
            message.sender,
            text,
            shift.for_history,
            work.draft_policy,
            may_enter=hand_over,
            was_tried=message.handed_over is Route.TYPED,
        )
        verdict, why = deliver.deliver(self._live_chat(), outgoing, shift.clock, PATIENCE)
        if why and why != self.obstacle:
            log.info("not typed yet", agent=shift.name, message=message.kind.value, why=why)
        self.obstacle = why
        if verdict is Verdict.NOT_DELIVERED:
            inbox.take_back(message.id)
        elif verdict is Verdict.UNKNOWN:  # so that no later chat is given it too
            hand_over()
        elif message.kind is MessageKind.NOTE:
            self._busy_timer.reminded(self._live_chat().look_once(), shift.clock.awake())
        return verdict is Verdict.DELIVERED

    def _text(self, state: State, message: Message) -> str:
        """The message's text. It is empty if the message has been withdrawn since it was chosen."""
        text = self._as_stored(state, message)
        is_quoted_by_us = message.sender.by is not Speaker.OWNER
        return (
            with_plain_addresses(text)
            if is_quoted_by_us and self._live_chat().profile.plain_addresses
            else text
        )

    def _as_stored(self, state: State, message: Message) -> str:
        shift, chat = self._shift, self._live_chat()
        seed_file = shift.config.home.seed_file(shift.name)
        if not message.kind.is_own or message.kind is MessageKind.AGENDA:
            text = shift.journal.inbox.text(message.id or 0)
            if text and message.topic == FROM_PHONE and message.kind is not MessageKind.JOB:
                written_at = shift.journal.inbox.queued_at(message.id or 0)
                return with_its_age(text, written_at, shift.clock.wall(), shift.config.zone)
            return text
        if message.kind is MessageKind.SEED:
            return seed_file.read_text(encoding="utf-8")
        if message.kind is MessageKind.COMPACT:
            return chat.events.compaction_command or ""
        notes = days.in_words(chat.settings.notes)
        text = chat.profile.message(message.kind, notes=notes, seed_file=str(seed_file))
        if message.kind is MessageKind.TRY_AGAIN:  # Gemini CLI forgets a message that was refused
            jobs = {turn.job: shift.journal.inbox.text(turn.id) for turn in state.chat.turns if turn.job}
            text = "\n\n".join([text, *jobs.values(), *[bundled.message("tried-before")] * bool(jobs)])
        if chat.profile.reads_by_command and message.kind in _POINT_TO_FILES:
            text += f" {bundled.message('read-by-command')} {bundled.message('read-seed-by-command')}"
        if template := _WITH_THE_AGENDA.get(message.kind):
            text = f"{text}\n\n{wording.for_a_chat(shift.agenda(), template, shift.clock.wall())}".strip()
        return text
