"""Acts on the agendas: tells the owner of a question and a chat of a new order, and wakes it for a todo.

A chat may change its agenda from a sandbox with no way to the daemon, so the daemon reads the files. What has
been done is journalled with the message that did it, so nothing comes twice.
"""

from collections.abc import Iterable, Mapping
from math import inf
from pathlib import Path
from typing import NamedTuple

from shiftlog import bundled
from shiftlog.agenda import questions, wording
from shiftlog.agenda.agenda import Agenda
from shiftlog.agenda.items import OWNER, Item, Kind, State
from shiftlog.config.schema import Config
from shiftlog.errors import ShiftlogError, cause
from shiftlog.incidents.incident import Problem
from shiftlog.incidents.kinds import IncidentKind
from shiftlog.journal.database import JournalError
from shiftlog.journal.store import Journal
from shiftlog.messages.message import MessageKind
from shiftlog.messages.sender import SHIFTLOG, Sender, Speaker
from shiftlog.shift.model import BETWEEN_SHIFTS
from shiftlog.supervisor.checks.board_watch import WAKES_COUNT_FOR
from shiftlog.text.formatting import count

LOOK_EVERY = 60.0  # at every agenda, for a change that no command and no file watcher told of
_WAKES_RECHECK = 60.0  # while `max_wakes` holds a todo back


class _Read(NamedTuple):
    fingerprint: str
    good_until: float  # when a todo falls due or an order expires
    problem: Problem | None


class AgendaWatch:
    def __init__(self, journal: Journal) -> None:
        self._journal = journal
        self._read: dict[str, _Read] = {}
        self._reported: list[Problem] | None = None
        self._suspects: set[str] = set()

    def suspect(self, agents: Iterable[str]) -> None:
        """Have the next look see whether these agendas have changed. Any thread may call this."""
        self._suspects.update(agents)

    @property
    def next_moment(self) -> float:
        return min((read.good_until for read in self._read.values()), default=inf)

    def look(
        self, config: Config, notes: Mapping[str, Path], asked: set[str | None], now: float
    ) -> set[str | None]:
        """Act on each agenda that has changed or is in `asked`. Returns whom that concerned. This blocks."""
        changed, before, self._read = set[str | None](), self._read, {}
        for name, agent in config.agents.items():
            last = before.get(name)
            if last and (not last.fingerprint or now >= last.good_until or name in asked):
                last = None
            if last and name not in self._suspects:
                self._read[name] = last
                continue
            self._suspects.discard(name)
            agenda = Agenda(config.home, name, notes.get(name, agent.notes), config.zone)
            try:
                fingerprint = agenda.fingerprint()
                if last and last.fingerprint == fingerprint:
                    self._read[name] = last
                    continue
                items, has_news = questions.keep_in_step(agenda, self._journal, now)
                has_news |= self._tell_the_chat(agenda, items, now)
                has_news |= self._wake(agenda, items, agent.max_wakes, now)
                self._read[name] = _Read(fingerprint, self._next_moment(items, now), _too_long(name, items))
                changed |= {name} if has_news else set()
                agenda.mark_ended(items)
            except JournalError:
                raise
            except (OSError, ShiftlogError) as error:
                text = f"Its agenda cannot be read, so no todo wakes it. {cause(error).rstrip('.')}."
                self._read.setdefault(
                    name, _Read("", inf, Problem(name, IncidentKind.AGENDA_UNREADABLE, text))
                )
        if (problems := [read.problem for read in self._read.values() if read.problem]) != self._reported:
            kinds = [IncidentKind.AGENDA_LONG, IncidentKind.AGENDA_UNREADABLE]
            changed |= self._journal.incidents.reconcile(kinds, problems, now)
            self._reported = problems
        return changed

    def _tell_the_chat(self, agenda: Agenda, items: list[Item], now: float) -> bool:
        """Tell a live chat what the owner or the clock has changed since it began. A seed has all before."""
        journal, name = self._journal, agenda.agent
        changes = [item for item in items if _is_news(item)]
        if not changes or (state := journal.agent(name).state).phase in BETWEEN_SHIFTS:
            return False
        news = {
            f"told {name} {item.id} {item.state}": item
            for item in changes
            if (item.ended_at or item.since) >= (state.chat.began_at or now)
        }
        told = journal.posts_seen.among(news)
        if untold := [item for key, item in news.items() if key not in told]:
            text = bundled.message("agenda-news", items=wording.listed(untold, agenda.zone, now))
            with journal.db.transaction():
                journal.inbox.add(name, MessageKind.AGENDA, SHIFTLOG, now, text=text)
                journal.posts_seen.add(news)
        return bool(untold)

    def _wake(self, agenda: Agenda, items: list[Item], max_wakes: int, now: float) -> bool:
        """Queue each todo that is due, once; and take out one that has ended while it waited."""
        journal, name, has_queued = self._journal, agenda.agent, False
        ended = {item.id for item in items if item.kind is Kind.TODO and not item.is_open}
        for message in journal.inbox.messages(name, 0) if ended else ():
            if message.kind is MessageKind.TODO and message.topic in ended:
                journal.inbox.withdraw(message.id or 0, journal.agent(name).state.shift, now)
        for item in self._unfired(items):
            is_allowed = (
                item.by == OWNER or journal.inbox.wakes_since(name, now - WAKES_COUNT_FOR) < max_wakes
            )
            if (item.due or 0.0) <= now and is_allowed:
                text = bundled.message("todo", id=item.id, item=wording.describe(item, agenda.zone, 0.0))
                with journal.db.transaction():
                    journal.inbox.add(
                        name, MessageKind.TODO, Sender(Speaker.JOB, item.by), now, text=text, topic=item.id
                    )
                    journal.posts_seen.add([_fired(item)])
                has_queued = True
        return has_queued

    def _unfired(self, items: list[Item]) -> list[Item]:
        timed = [item for item in items if item.is_open and item.due is not None]
        fired = self._journal.posts_seen.among(list(map(_fired, timed))) if timed else set()
        return sorted((item for item in timed if _fired(item) not in fired), key=lambda item: item.due or 0.0)

    def _next_moment(self, items: list[Item], now: float) -> float:
        dues = (
            item.due if item.due and item.due > now else now + _WAKES_RECHECK for item in self._unfired(items)
        )
        return min([*dues, *(item.until for item in items if item.is_open and item.until)], default=inf)


def _fired(todo: Item) -> str:
    return f"todo {todo.id} {todo.since:.0f}"


def _is_news(item: Item) -> bool:
    if item.is_open:
        return item.by == OWNER and item.due is None
    return item.state is State.EXPIRED or (item.ended_by == OWNER and item.state is not State.ANSWERED)


def _too_long(name: str, items: list[Item]) -> Problem | None:
    open_items = [item for item in items if item.is_open]
    text = (
        f"Its agenda has grown long, with {count(len(open_items), 'open item')}, and every seed has it whole."
    )
    return Problem(name, IncidentKind.AGENDA_LONG, text) if wording.is_too_long(open_items) else None
