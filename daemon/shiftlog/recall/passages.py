"""The passages of a file: entries, posts, messages, replies and actions."""

import os
import re
from datetime import tzinfo
from enum import StrEnum
from pathlib import Path
from typing import NamedTuple

from shiftlog.agenda import records
from shiftlog.harness.transcripts.facts import ActionOutcome
from shiftlog.history import folder
from shiftlog.history.events import Event, Kind
from shiftlog.masking.masker import mask
from shiftlog.messages.sender import Speaker
from shiftlog.notes import days, file
from shiftlog.notes.reading import reader
from shiftlog.notes.writing import archive
from shiftlog.recall import sources
from shiftlog.recall.sources import Source

NEIGHBOUR_LENGTH = 600  # characters of each that count


class Voice(StrEnum):
    """Whose words a passage holds, as far as its rank goes."""

    OWNER = "owner"
    AGENT = "agent"
    MACHINE = "machine"  # an action, or a message of a job, a harness or shiftlog


_VOICES = {Speaker.OWNER: Voice.OWNER} | dict.fromkeys(
    (Speaker.JOB, Speaker.HARNESS, Speaker.SHIFTLOG), Voice.MACHINE
)


class Passage(NamedTuple):
    line: int
    at: float | None  # None for text in the notes that is in no entry
    by: str
    text: str
    kind: str = "entry"  # or a kind of event, and an action's outcome
    before: int | None = None  # the places of its neighbours in the same list
    after: int | None = None
    outcome: ActionOutcome | None = None  # of an action
    sender: str = ""  # of a message, if it is known
    voice: Voice = Voice.AGENT


def read(source: Source, tz: tzinfo) -> list[Passage]:
    path = Path(source.path)
    if source.kind is sources.Kind.HISTORY:
        return _of_history(folder.in_time_order(folder.ShiftFile(path, 0).events()))
    passages = _of_notes(path, source.agent, tz)
    if source.kind is sources.Kind.BOARD:  # one post has nothing to do with the next, and anyone can sign one
        return [passage._replace(voice=Voice.AGENT) for passage in passages]
    last = len(passages) - 1
    return [
        passage._replace(before=place - 1 if place else None, after=place + 1 if place < last else None)
        for place, passage in enumerate(passages)
    ]


def around(passages: list[Passage], passage: Passage) -> str:
    before = "" if passage.before is None else passages[passage.before].text[-NEIGHBOUR_LENGTH:]
    after = "" if passage.after is None else passages[passage.after].text[:NEIGHBOUR_LENGTH]
    return f"{before}\n{after}"


def _of_history(events: list[Event]) -> list[Passage]:
    """The passages of a chat's history, each linked to its neighbours.

    A message or a reply lies between the ones before and after it. An action follows what called for it.
    """
    passages, last_said = list[Passage](), None
    for event in events:
        is_a_remark = event.by is Speaker.SHIFTLOG and not event.text.startswith("[shiftlog:")
        if event.kind is Kind.ACTION and event.is_work:
            text = f"{event.described}\n{event.output}".strip()
            outcome = event.outcome or ActionOutcome.UNKNOWN
            passage = Passage(event.line, event.at, event.by, text, f"action, {outcome}", last_said)
            passages.append(passage._replace(outcome=outcome, voice=Voice.MACHINE))
        elif event.kind is not Kind.ACTION and (event.by is not Speaker.SHIFTLOG or is_a_remark):
            if last_said is not None:
                passages[last_said] = passages[last_said]._replace(after=len(passages))
            kind = f"{event.kind}, never delivered" if event.outcome else event.kind
            passage = Passage(event.line, event.at, event.by, event.text, kind, last_said)
            passages.append(passage._replace(sender=event.sender, voice=_VOICES.get(event.by, Voice.AGENT)))
            last_said = len(passages) - 1
    return passages


def _of_notes(path: Path, agent: str, tz: tzinfo) -> list[Passage]:
    notes = reader.parse(file.read(path).text, tz, os.stat(path).st_mtime, days.label_of_any(path))
    passages = [
        Passage(
            entry.line,
            entry.at,
            entry.author or agent or "someone",
            mask(_as_read(entry)),
            voice=Voice.OWNER if entry.is_owners else Voice.AGENT,
        )
        for entry in notes.entries
    ]
    rest = list(notes.rows)
    for entry in notes.entries:
        rest[entry.line - 1 : entry.end] = [""] * (entry.end - entry.line + 1)
    for mark in (*notes.receipts, *notes.handovers):
        rest[mark.line - 1] = ""
    line = 1
    for paragraph in re.split(r"(\n\s*\n)", "\n".join(rest)):
        if re.search(r"[^\W\d]", paragraph) and not paragraph.lstrip().startswith(archive.POINTER):
            passages.append(
                Passage(line + paragraph.startswith("\n"), None, agent or "someone", mask(paragraph.strip()))
            )
        line += paragraph.count("\n")
    return sorted(passages, key=lambda passage: passage.line)


def _as_read(entry: reader.Entry) -> str:
    """An entry's text. Of one that changes an agenda, the fields are left out but for its item's id."""
    record = records.of_entry(entry.text, entry.at)
    return f"{record.text}\n({record.kind} {record.id})" if record else entry.text
