"""The brief that a chat starts with: the rules, its task, and what is decided and open, within a budget."""

import sqlite3
from sqlite3 import Row
from typing import NamedTuple

from shiftlog.book import focus
from shiftlog.book.cache import changed_rules, queries, standing
from shiftlog.book.place import Place
from shiftlog.text import budget
from shiftlog.text.budget import Section
from shiftlog.text.formatting import count, one_line, size
from shiftlog.text.quoting import defuse

BUDGET = 4000
_CONSIDERED = 200  # of each kind: far more than any budget shows
_MORE = "See `shiftlog book list`, `book search WORDS` and `book show ID`."


class Brief(NamedTuple):
    text: str
    omitted: dict[str, int]  # how many records of each kind are not shown


class _Group(NamedTuple):
    """The records that belong under one heading."""

    title: str
    noun: str
    rows: list[Row]
    summary_limit: int = 0  # with 0, only titles are shown


def compose(db: sqlite3.Connection, place: Place, chat: str, room: int) -> Brief:
    """The brief for this chat, in `room` bytes. Its last line counts what did not fit."""
    changed = _changed_rules(db)
    sections = [changed]
    totals = {changed.noun: len(changed.items)}  # by noun
    grouped_ids: set[str] = set()
    for group in _groups(db, place, chat):
        rows = [row for row in group.rows if row["id"] not in grouped_ids and not row["rejected"]]
        grouped_ids.update(row["id"] for row in rows)
        totals[group.noun] = len(rows)
        items = [_item(db, row, group.summary_limit) for row in rows[:_CONSIDERED]]
        sections.append(Section(group.title, group.noun, items))
    active = db.execute("SELECT id FROM records WHERE state = 'active'")
    totals["other record"] = sum(row["id"] not in grouped_ids for row in active)

    header = _header(db, place)
    room -= size(header) + size(_footer(_omitted(totals, sections)))  # nothing is kept yet: its longest
    _, rules, *others = sections
    if size(budget.everything([changed, rules])) > room:  # every rule's name matters more than any reasons
        for section in (changed, rules):
            section.items = [item.partition("\n")[0] for item in section.items]
    room -= changed.take(max(room // 2, room - size(budget.everything([rules]))))
    room -= rules.take(room)
    budget.share_out(others, room)
    omitted = _omitted(totals, sections)
    return Brief(header + budget.kept(sections) + _footer(omitted), omitted)


def _changed_rules(db: sqlite3.Connection) -> Section:
    """The rules that wait for a person, in the words in which they were pinned."""
    items = []
    for rule in changed_rules.all_of(db):
        item = f"- {rule.title} ({one_line(rule.id)}; {rule.change})"
        items.append(defuse(item + (f"\n  It said: {rule.summary}" if rule.summary else "")))
    return Section("Rules that were changed, and no person has agreed yet:", "changed rule", items)


def _groups(db: sqlite3.Connection, place: Place, chat: str) -> list[_Group]:
    """The brief's groups, rules first. A record that is in several is shown in the first."""
    own_task = queries.select(db, f"id = ? AND {queries.OPEN}", focus.get(place, chat))
    linked = []
    if own_task:
        task_id = own_task[0]["id"]
        linked = [*queries.linked_to(db, task_id), *queries.linked_from(db, task_id)]
    rules = queries.select(db, queries.RULE, order="created")
    in_conflict = queries.select(
        db, f"conflict = 'body' AND {queries.OPEN} AND (pinned OR type = 'decision')"
    )
    return [
        _Group("Standing rules:", "rule", rules, summary_limit=160),
        _Group("Unsettled until a merge conflict is resolved:", "conflicted record", in_conflict),
        _Group("Your task:", "task of yours", own_task, summary_limit=300),
        _Group("Around it:", "linked record", [row for row in linked if standing.still_holds(row)]),
        _Group("Decided:", "decision", queries.select(db, "type = 'decision' AND state = 'active'")),
        _Group("Open questions:", "question", queries.select(db, "type = 'question' AND state = 'active'")),
        _Group("Tasks:", "task", queries.select(db, "type = 'task' AND state = 'active'")),
        _Group("Proposed, and not agreed:", "proposal", queries.select(db, "state = 'proposed'")),
    ]


def _item(db: sqlite3.Connection, row: Row, summary_limit: int) -> str:
    label = standing.label(db, row)
    relation = f"{row['relation']}: " if "relation" in row.keys() else ""  # noqa: SIM118 - a Row is no dict
    item = defuse(f"- {relation}{one_line(row['title'], 140)} ({one_line(row['id'])}; {one_line(label)})")
    if summary_limit and row["summary"]:
        item += f"\n  {one_line(row['summary'], summary_limit)}"
    return item


def _header(db: sqlite3.Connection, place: Place) -> str:
    header = f"The project notebook ({defuse(place.folder)})\n"
    (broken,) = db.execute("SELECT count(*) FROM records WHERE error IS NOT NULL").fetchone()
    if broken:
        header += f"{count(broken, 'record')} cannot be read. Run `shiftlog book check`.\n"
    (flagged,) = db.execute("SELECT count(DISTINCT id) FROM flags").fetchone()
    if flagged:
        header += f"{count(flagged, 'record')} flagged. Run `shiftlog book check`.\n"
    return header


def _omitted(totals: dict[str, int], sections: list[Section]) -> dict[str, int]:
    left_out = dict(totals)
    for section in sections:
        left_out[section.noun] -= len(section.kept)
    return {noun: number for noun, number in left_out.items() if number}


def _footer(omitted: dict[str, int]) -> str:
    if not omitted:
        return f"\n{_MORE}"
    counts = ", ".join(count(number, noun) for noun, number in omitted.items())
    return f"\nNot shown: {counts}. {_MORE}"
