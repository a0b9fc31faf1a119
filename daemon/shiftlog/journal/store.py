"""The journal: agents, handovers and entries here, and its other tables as attributes."""

import json
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple, TypedDict, Unpack, assert_never

from shiftlog import bundled
from shiftlog.incidents.kinds import IncidentKind
from shiftlog.journal import codec
from shiftlog.journal.channels import Channels
from shiftlog.journal.coverage import Coverage
from shiftlog.journal.database import DamagedJournalError, Database
from shiftlog.journal.inbox import Inbox
from shiftlog.journal.incidents import Incidents
from shiftlog.journal.jobs import Jobs
from shiftlog.journal.phone import PhoneRecords
from shiftlog.journal.posts import PostsSeen
from shiftlog.journal.shifts import Shifts
from shiftlog.journal.slots import Slots
from shiftlog.journal.usage import UsageLog
from shiftlog.masking.masker import mask
from shiftlog.messages.message import TurnResult
from shiftlog.messages.sender import SHIFTLOG
from shiftlog.shift import effects
from shiftlog.shift.model import Handover
from shiftlog.shift.state import State


class EndedWithIt(TypedDict):
    kind: str
    text: str
    by: str
    at: float


class EndedConversation(TypedDict):
    transcript: str
    format: str | None
    model: str
    shift: int
    worked_at: float


class HandoverFacts(TypedDict, total=False):
    """What was found out while a handover was carried out. The machine has no use for these."""

    code: str
    earlier_receipts: list[str]
    commits: list[str]
    subjects: list[str]  # of the newest few
    changed_files: int
    posts: int
    archived: int
    transcript: list[str | None]  # path, format
    model: str
    shift: int  # that ended
    other_conversations: list[EndedConversation]  # that also ended at this handover, and had work in them
    tokens: dict[str, int]
    worked_at: float
    ended_with_it: list[EndedWithIt]
    left_running: list[str]  # processes that may have been the chat's, and so were not ended
    timers: list[str]  # that its seed named
    earlier_transcripts: list[str]  # of the same conversation, before a branch or a rewind
    history_missing: str  # what the history lacks, and why
    recovered: str  # the notes that a copy of the chat wrote
    not_recovered: str  # why it wrote none
    missing: list[str]  # a sentence for each part of the catch-up that could not be had
    flags: list[list[str]]  # kind, text


class HandoverRow(NamedTuple):
    agent: str
    handover: Handover
    facts: HandoverFacts


class AgentRow(NamedTuple):
    state: State = State()
    notes_fingerprint: str | None = None
    last_note_at: float | None = None
    memory: int | None = None
    entries_seen: int = 0
    context_tokens: int | None = None
    context_window: int | None = None


class Journal:
    def __init__(self, path: Path, *, owner: str | None = None) -> None:
        self.db = Database(path, owner=owner)
        self.coverage = Coverage(self.db)
        self.slots = Slots(self.db)
        self.incidents = Incidents(self.db)
        self.channels = Channels(self.db)
        self.inbox = Inbox(self.db)
        self.jobs = Jobs(self.db)
        self.phone = PhoneRecords(self.db)
        self.posts_seen = PostsSeen(self.db)
        self.shifts = Shifts(self.db)
        self.usage = UsageLog(self.db)

    def __enter__(self) -> "Journal":
        return self

    def __exit__(self, *_: object) -> None:
        self.db.close()

    # Agents

    def agents(self) -> dict[str, AgentRow]:
        return self._agents("")

    def agent(self, name: str) -> AgentRow:
        return self._agents("WHERE name = ?", name).get(name, AgentRow())

    def _agents(self, where: str, *values: str) -> dict[str, AgentRow]:
        rows = self.db.read(f"SELECT name, {', '.join(AgentRow._fields)} FROM agents {where}", *values)
        try:
            return {name: AgentRow(codec.load(State, state or "{}"), *rest) for name, state, *rest in rows}
        except (ValueError, TypeError):
            raise DamagedJournalError(self.db.path, "an agent's state cannot be read") from None

    def rename_agent(self, old: str, new: str) -> None:
        tables = self.db.read(
            "SELECT t.name FROM sqlite_master AS t, pragma_table_info(t.name) AS c"
            " WHERE t.type = 'table' AND c.name = 'agent'"
        )
        with self.db.transaction():
            self.db.write("UPDATE agents SET name = ? WHERE name = ?", new, old)
            for (table,) in tables:
                self.db.write(f"UPDATE {table} SET agent = ? WHERE agent = ?", new, old)

    def with_tables(self, agent: str, state: State) -> State:
        """`state` with the inbox and the open incidents as they are now."""
        return replace(
            state, inbox=self.inbox.messages(agent, state.shift), incidents=self.incidents.open_kinds(agent)
        )

    def save(self, agent: str, state: State, writes: Iterable[effects.Write], at: float) -> None:
        """Save one step of the machine, its state and its writes, in one transaction."""
        with self.db.transaction():
            self._set(agent, state=codec.dump(replace(state, inbox=[], incidents={})))
            for write in writes:
                self._apply(agent, write, at)

    def _apply(self, agent: str, write: effects.Write, at: float) -> None:
        match write:
            case effects.SaveHandover(handover):
                self.db.write(
                    "INSERT INTO handovers (agent, number, begun_at, record) VALUES (?, ?, ?, ?)"
                    " ON CONFLICT (agent, number) DO UPDATE SET record = excluded.record",
                    *(agent, handover.number, handover.begun_at, codec.dump(handover)),
                )
            case effects.Missed(slot, why):
                self.db.write("INSERT OR IGNORE INTO missed VALUES (?, ?, ?)", agent, slot, why)
            case effects.SeedRead():
                self.coverage.mark_seed_read(agent)
                self.inbox.end_posts(agent, self.coverage.posts_in_previous_seed(agent), at)
            case effects.ShiftEnded():
                self.shifts.end(agent)
            case effects.OpenIncident(kind, text, alert, severity, topic, request):
                self.incidents.open(
                    agent, kind, text, at, alert=alert, severity=severity, topic=topic, request=request
                )
            case effects.CloseIncident(kind, all_clear, topic):
                self.incidents.close(agent, kind, all_clear, at, topic)
            case effects.AddMessage(message_kind):
                self.inbox.add(agent, message_kind, SHIFTLOG, at)
            case effects.EndMessage(number, outcome):
                self.inbox.end(number, outcome, at)
            case effects.ReturnMessage(number):
                self.inbox.take_back(number)
            case effects.SetTurn(number, result, reply):
                self.inbox.set_turn(number, result, reply)
                if result is TurnResult.DONE and (job := self.jobs.to_notify(number)):
                    text = f'The job "{job}" is done' + (f":\n{reply}" if reply else ", with no reply.")
                    self.incidents.tell(agent, IncidentKind.JOB_DONE, text, at)
            case effects.RepeatJob(number):
                self.inbox.repeat(number, f"\n\n{bundled.message('tried-before')}")
            case _:
                assert_never(write)

    def set_last_note(self, agent: str, fingerprint: str, at: float | None) -> None:
        self._set(agent, notes_fingerprint=fingerprint, last_note_at=at)

    def set_memory(self, agent: str, used: int) -> None:
        self._set(agent, memory=used)

    def set_context(self, agent: str, tokens: int | None, window: int | None) -> None:
        self._set(agent, context_tokens=tokens, context_window=window)

    def _set(self, agent: str, **columns: str | float | None) -> None:
        self.db.write(
            f"INSERT INTO agents (name, {', '.join(columns)}) VALUES (?{', ?' * len(columns)})"
            f" ON CONFLICT (name) DO UPDATE SET {', '.join(f'{name} = excluded.{name}' for name in columns)}",
            *(agent, *columns.values()),
        )

    # Handovers

    def handovers(self, agent: str | None = None, since: float = 0.0) -> list[HandoverRow]:
        rows = self.db.read(
            "SELECT agent, record, facts FROM handovers"
            " WHERE number > 0 AND begun_at >= ? AND agent = coalesce(?, agent) ORDER BY begun_at, number",
            *(since, agent),
        )
        return [
            HandoverRow(name, codec.load(Handover, record), json.loads(facts)) for name, record, facts in rows
        ]

    def latest_handovers(self, agent: str, most: int) -> list[HandoverRow]:
        rows = self.db.read(
            "SELECT record, facts FROM handovers WHERE agent = ? ORDER BY number DESC LIMIT ?", agent, most
        )
        return [
            HandoverRow(agent, codec.load(Handover, record), json.loads(facts))
            for record, facts in reversed(rows)
        ]

    def facts(self, agent: str, number: int) -> HandoverFacts:
        rows = self.db.read("SELECT facts FROM handovers WHERE agent = ? AND number = ?", agent, number)
        facts: HandoverFacts = json.loads(rows[0][0]) if rows else {}
        return facts

    def add_facts(self, agent: str, number: int, **facts: Unpack[HandoverFacts]) -> None:
        with self.db.transaction():
            merged = json.dumps({**self.facts(agent, number), **facts})
            self.db.write(
                "UPDATE handovers SET facts = ? WHERE agent = ? AND number = ?", merged, agent, number
            )

    def keep_text(self, agent: str, number: int, kind: str, text: str) -> None:
        self.db.write(
            "INSERT OR REPLACE INTO kept_texts VALUES (?, ?, ?, ?)", agent, number, kind, mask(text)
        )

    def kept_text(self, agent: str, number: int, kind: str) -> str | None:
        rows = self.db.read(
            "SELECT text FROM kept_texts WHERE agent = ? AND number = ? AND kind = ?", agent, number, kind
        )
        return str(rows[0][0]) if rows else None

    def missed(self, agent: str | None = None, since: float = 0.0) -> list[tuple[str, float, str]]:
        return self.db.read(
            "SELECT * FROM missed WHERE slot >= ? AND agent = coalesce(?, agent) ORDER BY slot",
            *(since, agent),
        )

    # Entries

    def sightings(self, agent: str) -> dict[str, float]:
        return dict(self.db.read("SELECT key, seen_at FROM entries WHERE agent = ?", agent))

    def add_sightings(self, agent: str, seen: dict[str, float]) -> None:
        with self.db.transaction():
            self.db.write_many(
                "INSERT OR IGNORE INTO entries VALUES (?, ?, ?)", [(agent, *row) for row in seen.items()]
            )
            self._set(agent, entries_seen=self.agent(agent).entries_seen + len(seen))

    def correct_sightings(self, agent: str, seen: dict[str, float]) -> None:
        if rows := [(at, agent, key) for key, at in seen.items()]:
            self.db.write_many("UPDATE entries SET seen_at = ? WHERE agent = ? AND key = ?", rows)

    def forget_sightings(self, agent: str, keys: Iterable[str]) -> None:
        if rows := [(agent, key) for key in keys]:
            self.db.write_many("DELETE FROM entries WHERE agent = ? AND key = ?", rows)

    def add_flag(self, agent: str, kind: str, text: str) -> None:
        self.db.write("INSERT INTO flags VALUES (?, ?, ?)", agent, kind, mask(text))

    def flags(self, agent: str) -> list[list[str]]:
        return [
            list(row) for row in self.db.read("SELECT kind, text FROM flags WHERE agent = ?", agent)[-20:]
        ]

    def claim_flags(self, agent: str, number: int) -> None:
        with self.db.transaction():
            if flags := self.flags(agent):
                self.add_facts(agent, number, flags=[*self.facts(agent, number).get("flags", []), *flags])
                self.db.write("DELETE FROM flags WHERE agent = ?", agent)

    # Settings

    def setting(self, name: str) -> str | None:
        rows = self.db.read("SELECT value FROM settings WHERE name = ?", name)
        return str(rows[0][0]) if rows else None

    def set_setting(self, name: str, value: str) -> None:
        self.db.write("INSERT OR REPLACE INTO settings VALUES (?, ?)", name, value)
