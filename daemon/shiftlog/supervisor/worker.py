"""Carries out one agent's effects. Each blocks, is safe to repeat, and answers with an event or nothing."""

import re
import time
from collections.abc import Callable
from contextlib import suppress
from math import inf
from pathlib import Path

import structlog

from shiftlog import data, files
from shiftlog.catchup import seed
from shiftlog.config.schema import Agent, Config
from shiftlog.errors import ShiftlogError, cause
from shiftlog.harness import delivery, preflight, profile
from shiftlog.harness.chat import Chat, ChatSnapshot
from shiftlog.harness.environment import without_secrets
from shiftlog.harness.launcher import Launcher
from shiftlog.journal.store import Journal
from shiftlog.notes import hold
from shiftlog.service.system import System
from shiftlog.shift import effects, events
from shiftlog.shift.events import Event
from shiftlog.shift.model import ENDING, WITH_CHAT, Activity, Ending, Message, State
from shiftlog.supervisor.busy_timer import BusyTimer
from shiftlog.supervisor.notes_tracker import NotesTracker
from shiftlog.terminal import sweep
from shiftlog.terminal.client import HolderClient, how_it_ended

SHUTDOWN_GRACE = 2.0
_BY_TERM = (-15, 128 + 15)

log = structlog.get_logger("shiftlog")


class Worker:
    def __init__(self, config: Config, agent: Agent, journal: Journal, alerted: Callable[[], object]) -> None:
        self.config = config
        self.agent = agent
        self.journal = journal
        self.holder = HolderClient(config.home, agent.name)
        self.tracker = NotesTracker(
            agent, journal, config.zone, config.home.snapshots(agent.name, agent.notes), alerted
        )
        self.busy_timer = BusyTimer()
        self.snapshot: ChatSnapshot | None = None
        self._chat: tuple[int, Chat] | None = None
        self._swept: int | None = None
        self._refusal = ""
        self._context: tuple[int | None, int | None] = (-1, None)
        self._version: str | None = None  # from the check before this launch
        self._terminated = (0, 0.0)

    def do(self, work: effects.Work, state: State) -> Event | None:
        if isinstance(work, effects.Type):
            return self._type(state, work.message)
        if isinstance(work, effects.Close):
            self._close(state, work.kill)
            return None
        plain: dict[type, Callable[[State], Event | None]] = {
            effects.Launch: self._launch,
            effects.Look: self._look,
            effects.Check: self._check,
            effects.Sweep: self._sweep,
        }
        return plain[type(work)](state)

    def _redact(self, text: str) -> str:
        return without_secrets(text, self.agent)

    def _chat_of(self, state: State) -> Chat:
        if self._chat is None or self._chat[0] != state.shift:
            self._chat, self.snapshot = (state.shift, Chat(self.config.home, self.agent)), None
        return self._chat[1]

    def _see(self, state: State) -> ChatSnapshot | None:
        """None if this shift has no holder. Raises OSError if it has one that does not answer."""
        chat = self._chat_of(state)
        try:
            with self.holder.connect() as connection:
                snapshot = chat.look(connection)
        except OSError:
            if self.holder.status() is None:
                return None
            raise
        self.snapshot = snapshot
        return snapshot if snapshot.status.shift == state.shift else None

    def _look(self, state: State) -> Event | None:
        # Notes first: a new entry is then never paired with an "idle" from before it was written.
        notes = self.tracker.reading(state.arrival)
        if state.phase not in WITH_CHAT:
            return None
        try:
            snapshot = self._see(state)
        except OSError:
            return events.Seen(state.shift, Activity.UNKNOWN, notes)
        if snapshot is None:
            if state.phase not in ENDING and System().is_shutting_down():
                return None
            return events.Exited(
                state.shift, "was lost with its holder", True, self.tracker.reading(state.arrival)
            )
        status = snapshot.status
        if status.exit is not None:
            if status.exit in _BY_TERM and state.phase not in ENDING and self._may_be_shutdown(state):
                return None
            last_words = self.tracker.reading(state.arrival)
            return events.Exited(state.shift, how_it_ended(status.exit), status.exit < 0, last_words)
        chat = self._chat_of(state)
        held = hold.current(self.agent.notes, self.agent.name, time.time())
        drafts = status.kept.get("draft", "")
        if snapshot.box.draft and snapshot.box.draft not in drafts:
            drafts = f"{drafts}\n{snapshot.box.draft}".strip()
        return events.Seen(
            state.shift,
            snapshot.activity,
            notes,
            pid=status.pid,
            can_type=snapshot.can_type,
            turn_begun=snapshot.turn_begun,
            background=snapshot.background,
            typed_ago=None if status.typed_at is None else abs(time.time() - status.typed_at),
            question=self._redact(snapshot.question) if snapshot.activity is Activity.BLOCKED else None,
            draft=self._redact(drafts) if drafts else None,
            worked=self.busy_timer.measure(snapshot, notes.entries),
            steady_for=self.busy_timer.steady_for,
            hooked=chat.events.prompted_at is not None,
            context_full=self._gauge_context(chat),
            held_until=held.until if held else None,
        )

    def _gauge_context(self, chat: Chat) -> bool:
        """Journal how full the context is, and say whether that is past `max_context`."""
        chat.follow_transcript()
        tokens, window = chat.context() or (None, None)
        if self._context != (tokens, window):
            self.journal.set_context(self.agent.name, tokens, window)
            self._context = (tokens, window)
        most = self.agent.max_context
        if most is None or tokens is None:
            return False
        return tokens >= (most if most > 1 else most * (window or inf))

    def _may_be_shutdown(self, state: State) -> bool:
        """At a shutdown the chats' TERM can come just before ours. The next daemon then records a reboot."""
        if self._terminated[0] != state.shift:
            self._terminated = (state.shift, time.monotonic())
        return time.monotonic() - self._terminated[1] < SHUTDOWN_GRACE or System().is_shutting_down()

    def _check(self, state: State) -> Event:
        problem = preflight.problem(self.config, self.agent) if state.wanted else None
        self._version = (
            Launcher(self.config, self.agent, 0).version() if state.wanted and not problem else None
        )
        notes = self.tracker.reading(state.arrival)
        signed_at = (state.arrival and state.arrival.receipt_at) or 0.0
        rested = unused = False
        with suppress(OSError):
            if snapshot := self._see(state):
                chat = self._chat_of(state)
                rested = chat.has_rested(snapshot, max(self.tracker.wrote_at or 0.0, signed_at))
                unused = chat.has_rested(snapshot, signed_at)
        return events.Checked(state.shift, problem, notes, rested, unused, self._version)

    def _type(self, state: State, message: Message) -> Event | None:
        chat, seed_file = self._chat_of(state), self.config.home.seed_file(self.agent.name)
        if message is Message.SEED:
            text = seed_file.read_text(encoding="utf-8")
        else:
            text = chat.profile.message(message, notes=str(self.agent.notes), seed_file=str(seed_file))
        if chat.profile.reads_by_command and message in (Message.SIGN, Message.SEED_AGAIN):
            text += f" {data.message('read-by-command')}"
        at_work = message is Message.SIGN and state.activity is Activity.BUSY
        if chat.events.prompted_at is not None and (message is Message.NOTE or at_work):
            files.write(self.config.home.reminder_file(self.agent.name), text)
            return events.Typed(state.shift, message)
        name = f"{message}-{state.reminders if message is Message.NOTE else state.sent.count(message)}"
        try:
            delivery.deliver(chat, name, text, take_draft=state.departure is not None)
        except (OSError, delivery.NotDeliveredError) as error:
            if self._refusal != (refusal := f"{state.shift} {name} {cause(error)}"):
                log.info("not typed yet", agent=self.agent.name, message=message.value, why=cause(error))
            self._refusal = refusal
            return None
        if message is Message.REQUEST and state.departure:
            self.journal.keep_text(self.agent.name, state.departure.number, "request", text)
        if message is Message.NOTE and self.snapshot:
            with suppress(OSError):
                self.busy_timer.reminded(self._see(state) or self.snapshot)
        return events.Typed(state.shift, message)

    def _close(self, state: State, kill: bool) -> None:
        if not kill:
            with suppress(OSError, ShiftlogError):
                self._keep_screen(state)
            if self.snapshot and self.snapshot.status.shift == state.shift:
                sweep.record_processes(
                    self.holder, self.snapshot.status, self.agent.keep_processes, self._redact
                )
        try:
            self.holder.ask("signal", shift=state.shift, kill=kill)
        except OSError:
            if kill:
                sweep.kill_holder(self.holder)

    def _keep_screen(self, state: State) -> str:
        """Taken before TERM where possible, since many programs clear the screen as they leave."""
        if state.departure and (
            kept := self.journal.kept_text(self.agent.name, state.departure.number, "screen")
        ):
            return kept
        earlier = self.snapshot
        snapshot = self._see(state) or earlier
        screen = self._redact((snapshot and snapshot.screen) or (earlier and earlier.screen) or "")
        if state.departure:
            self.journal.keep_text(self.agent.name, state.departure.number, "screen", screen)
        return screen

    def _sweep(self, state: State) -> Event | None:
        screen = ""
        with suppress(OSError, ShiftlogError):
            self._chat_of(state)
            screen = self._keep_screen(state)
        ended = self._end_processes(state)
        if ended is None:
            return None
        if state.departure and self._chat:
            self._keep_transcript(self._chat[1], state.departure.number)
        self._swept, self._chat, self.snapshot = state.shift, None, None
        ended = tuple(command for command in ended if not self._is_the_harness(command))
        foot = "\n".join([line for line in screen.split("\n") if line.strip()][-15:])
        return events.Swept(state.shift, ended, self.tracker.reading(state.arrival), foot)

    def _is_the_harness(self, command: str) -> bool:
        """Some harnesses run as two processes, and the second is no job that was cut short."""
        with suppress(ShiftlogError):
            if program := profile.for_agent(self.agent, self.config.home).command:
                return bool(
                    re.match(rf"(\S*node (-\S+ )*)?\S*/{re.escape(Path(program[0]).name)}\b", command)
                )
        return False

    def _keep_transcript(self, chat: Chat, number: int) -> None:
        chat.events.catch_up()
        if found := chat.follow_transcript(now=True):
            self.journal.add_facts(
                self.agent.name, number, transcript=[found.path, chat.record.transcript_format]
            )
            if context := chat.context():
                tokens = {"input": found.tokens_read, "output": found.tokens_written, "context": context[0]}
                self.journal.add_facts(self.agent.name, number, tokens=tokens)

    def _end_processes(self, state: State) -> tuple[str, ...] | None:
        return sweep.sweep(
            self.holder, state.shift, self.agent.keep_processes, self.agent.stop_timeout, self._redact
        )

    def _launch(self, state: State) -> Event:
        try:
            return self._start_chat(state)
        except (OSError, ShiftlogError) as error:
            return events.LaunchFailed(state.shift, cause(error))

    def _start_chat(self, state: State) -> Event:
        agent, journal, arrival = self.agent, self.journal, state.arrival
        assert arrival
        self.config.home.private(agent.name).mkdir(parents=True, exist_ok=True, mode=0o700)
        launcher = Launcher(self.config, agent, state.shift)
        status = self.holder.status()
        if status is None or status.shift != state.shift:
            # An earlier daemon may have started this very shift, and lost the holder but not the chat.
            unsure = status or self._swept != state.shift - 1
            if unsure and self._end_processes(state) is None:
                raise ShiftlogError("processes of an earlier chat will not end.")
            launcher.check_interpreter()
            preflight.check_notes(agent.notes)
            dated = self.tracker.make_ready(arrival)
            now, overflow = time.time(), self.config.home.catch_up_file(agent.name)
            made = seed.compose(self.config, launcher, journal, dated, arrival, now, overflow)
            with journal.db.transaction():
                journal.add_tips(agent.name, now, "seed", made.tips)
                journal.keep_text(agent.name, arrival.number, "seed", self._redact(made.text))
                journal.add_facts(agent.name, arrival.number, **made.facts)
                journal.claim_flags(agent.name, arrival.number)
            status = launcher.start(made.text)
        owes_receipt = "code" in journal.facts(agent.name, arrival.number)
        version = (self._version if arrival.stop is not Ending.CRASHED else None) or launcher.version()
        self._version = None
        return events.Launched(state.shift, status.pid, owes_receipt, launcher.seed_is_typed, version)
