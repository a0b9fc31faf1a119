"""Writes one shift's history as the shift goes.

The file is added to first, and then the journal is told how far the transcripts and the file have got. After
a
crash in between, the file is cut back to the journal's length, so no event is lost or written twice.
"""

import os
import re
import time
from collections.abc import Callable
from contextlib import suppress
from copy import deepcopy
from dataclasses import dataclass, field, replace
from functools import cache
from typing import NamedTuple

import psutil

from shiftlog import cancelling, patterns
from shiftlog.config.schema import Agent, Config
from shiftlog.harness import sent_log
from shiftlog.harness.chat import ChatSnapshot
from shiftlog.harness.settings import Frozen
from shiftlog.harness.transcripts import READERS
from shiftlog.harness.transcripts.facts import LiveChat, Outcome, Role
from shiftlog.history import folder, loose_ends, markdown, screens
from shiftlog.history.account import Account, Accountant, LooseEnd, LooseEndKind
from shiftlog.history.events import Event, Kind, Speaker
from shiftlog.history.following import UNREADABLE, Following
from shiftlog.journal import codec
from shiftlog.journal.store import Journal
from shiftlog.redaction import Redactor
from shiftlog.shift.model import Activity
from shiftlog.text import ends

SEEK_EVERY = 2.0
TRANSCRIPT_WAIT = 60.0  # with none that can be read by then, the screen is recorded instead
QUESTION_KEPT = 7 * 86400
# Past these sizes of a shift's file, in bytes: outputs are cut short, then left out with their actions.
SHORT_OUTPUTS_PAST, MESSAGES_ONLY_PAST, SHIFT_LIMIT = 10_000_000, 20_000_000, 50_000_000
NOT_KEPT = "(not kept)"


@dataclass
class Ended:
    """A conversation that is over. The handover that follows claims this."""

    transcript: str | None
    model: str
    worked_at: float | None
    tokens: dict[str, int] | None
    loose_ends: list[LooseEnd]


@dataclass
class Progress:
    """A recorder's journalled state."""

    version: int = 1
    shift: int = 0
    file: str = ""
    size: int = 0
    skip_before: float = 0.0  # rows this old are an earlier shift's, as after --continue
    following: Following = field(default_factory=Following)
    account: Account = field(default_factory=Account)
    named_by_hook: str | None = None
    sent_offset: int = 0
    sent_key: str = ""
    screen: list[str] = field(default_factory=list)  # as last recorded
    clears: int = 0
    ended: list[Ended] = field(default_factory=list)
    is_finished: bool = False


class Summary(NamedTuple):
    """What the rest of the daemon needs to know."""

    clears: int = 0
    compactions: int = 0
    understood: bool = False
    worked_at: float | None = None
    context: int | None = None
    window: int | None = None
    timers_set: tuple[str, ...] = ()
    is_behind: bool = False
    is_seeking: bool = False  # its transcript has not been found yet


class Recorder:
    def __init__(
        self,
        config: Config,
        agent: Agent,
        frozen: Frozen,
        shift: int,
        journal: Journal,
        redactor: Callable[[], Redactor],
    ) -> None:
        self.agent, self.tz = agent, config.zone
        self._home, self._frozen, self._journal, self._redactor = config.home, frozen, journal, redactor
        self._reader = READERS.get(frozen.profile.transcript_format or "")
        self._shift = shift
        self._saved = ""
        self._progress = self._load()
        self._sought_at = float("-inf")
        self._lines_scrolled = 0
        self._echoes: list[str] = []
        self._at_dialog: ChatSnapshot | None = None

    def follow(self, snapshot: ChatSnapshot | None, named_by_hook: str | None, seconds: float) -> Summary:
        """Record what is new, or as much as `seconds` allow."""
        deadline = time.monotonic() + seconds
        if snapshot and snapshot.status.exit is None:
            self._at_dialog = snapshot if snapshot.activity is Activity.BLOCKED else None
        while (
            is_behind := self._record(lambda books: self._read(books, snapshot, named_by_hook))
        ) and time.monotonic() < deadline:
            cancelling.check()
        progress, account = self._progress, self._progress.account
        worked = filter(None, (account.worked_at, *(ended.worked_at for ended in progress.ended)))
        return Summary(
            clears=progress.clears,
            compactions=account.compactions,
            understood=progress.following.understood,
            worked_at=max(worked, default=None),
            context=account.context,
            window=account.window,
            timers_set=tuple(account.timers_set),
            is_behind=is_behind,
            is_seeking=bool(self._frozen.settings.transcripts) and progress.following.current is None,
        )

    def finish(self, last: ChatSnapshot | None, named_by_hook: str | None) -> None:
        """The chat has ended. `last` is the latest look at it, dead or alive."""
        self._sought_at = float("-inf")
        while not self._progress.is_finished and self.follow(None, named_by_hook, 1.0).is_behind:
            cancelling.check()

        def end(books: Accountant) -> bool:
            if not self._progress.following.understood:
                self._read_screen(books, last)
            self._end_conversation(books, self._dialog_at_the_end(last), keeps_background=False)
            self._progress.is_finished = True
            return False

        if not self._progress.is_finished:
            self._record(end)

    def claim(self, keep: Callable[[list[Ended]], None]) -> None:
        """Give the conversations that have ended to `keep`, once, in the same transaction."""
        if ended := self._progress.ended:
            claimed = replace(self._progress, ended=[])
            with self._journal.db.transaction():
                keep(ended)
                self._journal.shifts.save_progress(self.agent.name, codec.dump(claimed))
            self._progress = claimed

    def preview(
        self, snapshot: ChatSnapshot | None, named_by_hook: str | None
    ) -> tuple[list[Event], list[LooseEnd]]:
        """For a command: what would be added if the chat ended now. Nothing is written."""
        books = self._books()
        if self._progress.is_finished or not self.agent.history:
            return [], []
        while self._read(books, snapshot, named_by_hook):
            pass
        dialog = books.clean(snapshot.foot) if snapshot and snapshot.activity is Activity.BLOCKED else None
        unfinished = loose_ends.tie_up(books, time.time(), dialog, keeps_background=False, is_preview=True)
        return [replace(event, shift=self._shift) for event in books.events], unfinished

    # Reading

    def _read(self, books: Accountant, snapshot: ChatSnapshot | None, named_by_hook: str | None) -> bool:
        """Returns whether there is more to read."""
        progress, following = self._progress, self._progress.following
        is_new_name = named_by_hook is not None and named_by_hook != progress.named_by_hook
        if is_new_name and self._continues_in(named_by_hook or ""):
            following.turn_to(named_by_hook or "")
            progress.named_by_hook, is_new_name = named_by_hook, False
        self._seek()
        has_left = is_new_name or self._has_left(
            snapshot
        )  # asked first, so that its last rows are not missed
        told, has_more = following.read(self._reader) if self._reader else ([], False)
        self._read_sent(books)  # after the rows, since a message is logged before it is typed
        for item in told:
            if item.at >= progress.skip_before:
                books.take(item)
        if has_left and not has_more:
            books.remark(time.time(), "The chat was cleared.")
            on_their_way, books.account.sent = books.account.sent, []  # to the next conversation
            self._end_conversation(books, None, keeps_background=self._frozen.profile.clear_keeps_background)
            books.account.sent = on_their_way
            progress.clears += 1
            following.spent_mark = self._seed().partition("\n")[0]
            return is_new_name
        if snapshot and snapshot.status.exit is None:
            self._read_live_chat(books, snapshot)
        return has_more

    def _continues_in(self, transcript: str) -> bool:
        current = self._progress.following.current
        return current is None or os.path.basename(current) == os.path.basename(transcript)

    def _seek(self) -> None:
        following, settings = self._progress.following, self._frozen.settings
        is_lost = following.current is None or not os.path.exists(following.current)
        if is_lost and settings.transcripts and time.monotonic() - self._sought_at > SEEK_EVERY:
            mark = self._seed().partition("\n")[0]
            if mark not in ("", following.spent_mark) and (
                path := following.find(settings.transcripts, settings.began_at, mark)
            ):
                following.turn_to(path)
            self._sought_at = time.monotonic()

    def _seed(self) -> str:
        with suppress(OSError):
            return self._home.seed_file(self.agent.name).read_text(encoding="utf-8")
        return ""

    def _has_left(self, snapshot: ChatSnapshot | None) -> bool:
        following = self._progress.following
        if not (self._reader and following.current and snapshot and snapshot.status.exit is None):
            return False
        if self._progress.named_by_hook == following.current and self._frozen.profile.hooks_tell_of_clear:
            return False
        last_row_at = next(file.at for file in following.files if file.path == following.current)
        chat = LiveChat(
            snapshot.status.pid,
            snapshot.own_status,
            snapshot.screen,
            snapshot.status.input_at or 0.0,
            last_row_at,
        )
        with suppress(OSError, *UNREADABLE):
            return last_row_at > 0 and self._reader.has_left(following.current, chat)
        return False

    def _read_sent(self, books: Accountant) -> None:
        progress, account = self._progress, books.account
        sent, progress.sent_offset = sent_log.read(self._home.sent_log(self.agent.name), progress.sent_offset)
        for at, key, by, text in sent:
            if text is None:
                account.sent = [item for item in account.sent if item.handle != key]
            elif key != progress.sent_key and not (self._reader and text.startswith(("/", "!"))):
                account.sent.append(LooseEnd(LooseEndKind.QUEUED, books.clean(text), Speaker(by), key, at))
                self._echoes = [*self._echoes[-5:], text]
            progress.sent_key = key if text else ""

    def _read_live_chat(self, books: Accountant, snapshot: ChatSnapshot) -> None:
        account, profile = books.account, self._frozen.profile
        for opened in list(account.calls):
            process = re.fullmatch(r"pid (\d+)", opened.handle or "")
            if process and not psutil.pid_exists(int(process[1])):
                books.end_call(opened, Outcome.UNKNOWN, "It has ended, and the harness did not say how.")
        if profile.queued and snapshot.box.shown:
            queued = patterns.search(profile.queued, snapshot.screen)
            account.queue_on_screen = (
                [books.clean(" ".join(text.split())) for text in queued.captures(1)] if queued else []
            )
        has_waited = time.time() - self._frozen.settings.began_at > TRANSCRIPT_WAIT
        has_none = self._reader is None or (has_waited and not self._progress.following.understood)
        if has_none and snapshot.turn_begun:
            self._read_screen(books, snapshot if snapshot.activity is not Activity.BUSY else None)

    def _read_screen(self, books: Accountant, snapshot: ChatSnapshot | None) -> None:
        """With no transcript, all that there is to go by is what was sent and what was shown."""
        for item in books.account.sent:
            books.message(item.at, item.text, item.by)
        books.account.sent, books.account.request = [], None
        if snapshot is None:
            return
        scrolled = snapshot.scrolled[
            max(0, len(snapshot.scrolled) - (snapshot.lines_scrolled - self._lines_scrolled)) :
        ]
        shown = books.clean("\n".join(filter(str.strip, [*scrolled, *snapshot.screen.split("\n")]))).split(
            "\n"
        )
        if new := screens.news(self._progress.screen, shown, [self._seed(), *self._echoes]):
            books.reply(Event(time.time(), Kind.REPLY, Speaker.AGENT, new, role=Role.SCREEN))
        rows = sum(bool(line.strip()) for line in snapshot.screen.split("\n"))
        self._progress.screen, self._lines_scrolled = shown[-rows:], snapshot.lines_scrolled

    # The end of a conversation

    def _dialog_at_the_end(self, last: ChatSnapshot | None) -> str | None:
        """The dialog that the chat was at, if it is certain that nobody answered it."""
        seen = self._at_dialog or (last if last and last.activity is Activity.BLOCKED else None)
        if seen and last and last.status.input_at == seen.status.input_at:
            return seen.foot
        return None

    def _end_conversation(self, books: Accountant, dialog: str | None, *, keeps_background: bool) -> None:
        progress, account = self._progress, books.account
        unfinished = loose_ends.tie_up(
            books, time.time(), dialog and books.clean(dialog), keeps_background=keeps_background
        )
        tokens = None
        if account.context is not None:
            tokens = {
                "input": account.tokens_read,
                "output": account.tokens_written,
                "context": account.context,
            }
        unfinished = unfinished if self.agent.history else []
        progress.ended.append(
            Ended(progress.following.current, account.model, account.worked_at, tokens, unfinished)
        )
        account.worked_at = account.context = progress.following.current = None
        account.tokens_read = account.tokens_written = 0

    # Writing

    def _books(self) -> Accountant:
        notes, name = self._frozen.settings.notes, self.agent.name
        own_files = (
            notes,
            os.path.realpath(notes),
            self._home.seed_file(name),
            self._home.catch_up_file(name),
        )
        redact = self._redact_lazily() if self.agent.history else _nothing_but_the_tag
        return Accountant(
            self._progress.account, self._frozen.profile.tools, tuple(map(str, own_files)), redact
        )

    def _redact_lazily(self) -> Callable[[str], str]:
        """Most looks find nothing new, and need not ask whether a secret has changed."""
        current = cache(self._redactor)

        def redact(text: str) -> str:
            return current()(text)

        return redact

    def _record(self, read: Callable[[Accountant], bool]) -> bool:
        books = self._books()
        try:
            has_more = read(books)
            if books.events and self.agent.history:
                self._append(books.events)
            if (stored := codec.dump(self._progress)) != self._saved:
                with self._journal.db.transaction():
                    cancelling.check()
                    self._journal.shifts.save_progress(self.agent.name, stored)
                    self._journal.usage.add(self.agent.name, books.usage)
                self._saved = stored
        except BaseException:
            self._progress = self._load()
            raise
        return has_more

    def _append(self, events: list[Event]) -> None:
        progress = self._progress
        path = self._home.history(self.agent.name) / progress.file
        path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
        with open(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o600), "ab") as file:
            size = min(
                os.fstat(file.fileno()).st_size, progress.size
            )  # less if a person has taken something out
            file.truncate(size)
            if size == 0:
                size += file.write(markdown.title(self.agent.name, self._shift).encode())
            for event in events:
                if kept := _within_limits(event, size):
                    size += file.write(markdown.render(kept, self.tz).encode())
        progress.size = size

    def _load(self) -> Progress:
        stored = self._journal.shifts.progress(self.agent.name)
        earlier = deepcopy(codec.load(Progress, stored)) if stored else Progress()
        if earlier.shift == self._shift and stored:
            self._saved = stored
            return earlier
        began_at = self._frozen.settings.began_at
        progress = Progress(
            shift=self._shift, file=folder.file_name(self._shift, began_at), skip_before=began_at - 2
        )
        if (question := earlier.account.question) and time.time() - question.at < QUESTION_KEPT:
            progress.account.question = question
        written = folder.shift_files(self._home.history(self.agent.name))[-1:]
        if (
            written
            and written[0].shift == self._shift
            and (stat := written[0].path.stat()).st_mtime >= began_at
        ):
            # The journal was replaced under a live chat.
            progress.file, progress.size, progress.skip_before = (
                written[0].path.name,
                stat.st_size,
                stat.st_mtime,
            )
            progress.sent_offset = sent_log.read(self._home.sent_log(self.agent.name), 0)[1]
        return progress


def _within_limits(event: Event, size: int) -> Event | None:
    is_routine = event.kind is Kind.ACTION and event.outcome is Outcome.DONE
    is_owners = event.by is Speaker.OWNER
    if (size > SHIFT_LIMIT and not is_owners) or (
        size > MESSAGES_ONLY_PAST and is_routine and event.role is not Role.USE
    ):
        return None
    return replace(event, output=ends(event.output, 300)) if size > SHORT_OUTPUTS_PAST else event


def _nothing_but_the_tag(text: str) -> str:
    """With `history = false`. The tag tells a message of ours from work."""
    tag = re.match(r"\[shiftlog:\w+\]", text)
    return tag[0] if tag else NOT_KEPT
