"""Keeps an agent's questions and their incidents in step, and answers one.

The agenda says what is open. The incident, whose topic is the question's id, is how the owner is told.
"""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from hashlib import sha256

from shiftlog import bundled
from shiftlog.agenda import of_config
from shiftlog.agenda.agenda import Agenda, make_id, same_words
from shiftlog.agenda.changes import TEXT_LIMIT, Editor
from shiftlog.agenda.items import Item, Kind
from shiftlog.agenda.records import Record
from shiftlog.config.schema import Config
from shiftlog.errors import ShiftlogError
from shiftlog.incidents.kinds import IncidentKind
from shiftlog.incidents.request import questions_in
from shiftlog.journal.store import EndedWithIt, Journal
from shiftlog.messages.message import MessageKind
from shiftlog.messages.sender import Sender, Speaker
from shiftlog.text.formatting import ends, one_line
from shiftlog.text.quoting import quote
from shiftlog.times import when


def adopt(agenda: Agenda, journal: Journal, now: float) -> None:
    """Put on the agenda each question that is only an incident, such as a post that was written by hand."""
    told = journal.incidents.open_topics(agenda.agent, IncidentKind.QUESTION)  # first: its item precedes it
    items = agenda.items(now) if told else []
    for topic, incident in told:
        if any(item.id == topic for item in items) or not agenda.notes.parent.is_dir():
            continue
        if any(
            item.id in dict(told) and item.is_open and same_words(item.text, incident.text) for item in items
        ):
            journal.incidents.close_one(incident.id or 0, None, now)
        else:
            name = _add(agenda, items, incident.text, (), incident.since, f"{incident.id} {topic}")
            journal.incidents.set_topic(incident.id or 0, name)


def keep_in_step(agenda: Agenda, journal: Journal, now: float) -> tuple[list[Item], bool]:
    """Open and close the incidents. Returns the agenda's items, and whether any incident changed."""
    adopt(agenda, journal, now)
    incidents, items, has_changed = journal.incidents, agenda.items(now), False
    told = dict(incidents.open_topics(agenda.agent, IncidentKind.QUESTION))
    for item in items:
        if item.id in told and not item.is_open:
            incidents.close_one(told[item.id].id or 0, None, now)
            has_changed = True
        is_asked = item.is_open and item.kind is Kind.QUESTION
        if is_asked and not incidents.has_had(agenda.agent, IncidentKind.QUESTION, item.id):
            choices = "; ".join(f"{number}) {choice}" for number, choice in enumerate(item.choices, 1))
            text = one_line(f"{item.text} {choices.rstrip('.')}." if choices else item.text)
            incidents.open(agenda.agent, IncidentKind.QUESTION, text, min(item.since, now), topic=item.id)
            has_changed = True
    return items, has_changed


def find(config: Config, journal: Journal, name: str, now: float) -> tuple[Agenda, Item]:
    """The open question that has this id, or whose incident has."""
    item_id = name
    if number := re.fullmatch("#?([0-9]{1,15})", name):
        incident = next((one for one in journal.incidents.all_open() if one.id == int(number[1])), None)
        if incident and (incident.kind is not IncidentKind.QUESTION or incident.agent is None):
            raise ShiftlogError(f"incident {name} ({incident.kind}) is not a question.")
        if incident and incident.agent:
            adopt(of_config.of(config, incident.agent), journal, now)
        item_id = (incident and journal.incidents.topic_of(int(number[1]))) or ""
    agenda, item = of_config.with_item(config, item_id, now) if item_id else (None, None)
    if item and item.kind is not Kind.QUESTION:
        raise ShiftlogError(f"{name} is not a question. To end it: `shiftlog done {name}`.")
    if not (agenda and item and item.is_open):
        raise ShiftlogError(
            f"there is no open question {name}. See `shiftlog agenda`; or to add to an answer, use "
            "`shiftlog send --queue`."
        )
    return agenda, item


def chosen(question: Item, text: str) -> str:
    """An answer in words: a number picks that choice."""
    numbered = {str(number): choice for number, choice in enumerate(question.choices, 1)}
    return text if text in question.choices else numbered.get(text, text)


def answer(
    config: Config,
    journal: Journal,
    question: Item,
    text: str,
    now: float,
    *,
    written_at: float | None = None,
    topic: str = "",
) -> int:
    """Answer a question. Returns the id of the message that tells its agent.

    For one that has ended, this finishes an answer that was cut short.
    """
    agenda, owner = of_config.of(config, question.agent or ""), config.owner_name
    text, written_at = chosen(question, text), written_at or now
    asked_at = when.in_words(question.since, agenda.zone)
    message = bundled.message("answer", asked_at=asked_at, question=quote(question.text), answer=text)
    with journal.db.transaction():
        number = journal.inbox.add(
            agenda.agent,
            MessageKind.ANSWER,
            Sender(Speaker.OWNER, owner),
            written_at,
            text=message,
            topic=topic,
        )
        journal.incidents.close(agenda.agent, IncidentKind.QUESTION, None, written_at, question.id)
        if question.is_open:
            Editor(agenda, now, owner).end(question.id, text, is_answer=True)
    of_config.record_owners_words(config, agenda.agent, text, written_at)
    return number


def add_open_dialogs(agenda: Agenda, left: Sequence[EndedWithIt], now: float) -> None:
    """Put on the agenda what a chat was asking in a dialog of its own as it ended. Safe to repeat."""
    for end in left:
        for text, choices in in_dialog(end):
            _add(agenda, agenda.items(now), text, choices, end["at"] or now, "")


def in_dialog(end: EndedWithIt) -> Iterator[tuple[str, list[str]]]:
    """The questions and choices of a loose end that is a dialog."""
    text = end["text"]
    if end["kind"] == "question" and "[" in text:
        with suppress(ValueError):
            yield from questions_in(json.JSONDecoder().raw_decode(text, text.index("["))[0])


def _add(agenda: Agenda, items: list[Item], text: str, choices: Sequence[str], at: float, salt: str) -> str:
    name = make_id(Kind.QUESTION, sha256(f"{at} {salt} {text}".encode(errors="replace")).digest())
    if all(item.id != name for item in items):
        record = Record(Kind.QUESTION, name, ends(text, 5 * TEXT_LIMIT).strip() or "(no text)", at)
        for choice in choices:
            record.put("choice", choice, agenda.zone)
        agenda.add_own(record)
    return name
