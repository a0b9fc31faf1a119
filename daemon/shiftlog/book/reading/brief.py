"""A bounded start: the rules, this chat's task, and what is decided and open."""

import sqlite3
from sqlite3 import Row
from typing import NamedTuple

from shiftlog import budget
from shiftlog.book import focus
from shiftlog.book.cache import queries, search
from shiftlog.book.place import Place
from shiftlog.budget import Section
from shiftlog.notes.quoting import defuse
from shiftlog.text import count, one_line, size

BUDGET = 4000
_CONSIDERED = 200  # of each kind: far more than any budget shows
_MORE = "See `shiftlog book list`, `book search WORDS` and `book show ID`."


class Brief(NamedTuple):
    text: str
    omitted: dict[str, int]


def compose(db: sqlite3.Connection, place: Place, chat: str, room: int) -> Brief:
    totals: list[int] = []
    shown: set[str] = set()

    def section(title: str, noun: str, rows: list[Row], detail: int = 0) -> Section:
        rows = [row for row in rows if row["id"] not in shown and not row["rejected"]]
        shown.update(row["id"] for row in rows)
        totals.append(len(rows))
        return Section(title, noun, [_line(db, row, detail) for row in rows[:_CONSIDERED]])

    task = queries.select(db, f"id = ? AND {queries.OPEN}", focus.get(place, chat))
    near = [*queries.linked_to(db, task[0]["id"]), *queries.linked_from(db, task[0]["id"])] if task else []
    rules = section(
        "Standing rules:", "rule", queries.select(db, "pinned AND state = 'active'", order="created"), 160
    )
    sections = [
        rules,
        section("Your task:", "task of yours", task, 300),
        section("Around it:", "linked record", [row for row in near if search.is_offered(row)]),
        section("Decided:", "decision", queries.select(db, "type = 'decision' AND state = 'active'")),
        section("Open questions:", "question", queries.select(db, "type = 'question' AND state = 'active'")),
        section("Tasks:", "task", queries.select(db, "type = 'task' AND state = 'active'")),
        section("Proposed, and not agreed:", "proposal", queries.select(db, "state = 'proposed'")),
    ]
    others = sum(name not in shown for (name,) in db.execute("SELECT id FROM records WHERE state = 'active'"))
    (broken,) = db.execute("SELECT count(*) FROM records WHERE error IS NOT NULL").fetchone()
    head = f"The project notebook ({defuse(place.folder)})\n"
    if broken:
        head += f"{count(broken, 'record')} cannot be read. Run `shiftlog book check`.\n"

    (flagged,) = db.execute("SELECT count(DISTINCT id) FROM flags").fetchone()
    if flagged:
        head += f"{count(flagged, 'record')} flagged. Run `shiftlog book check`.\n"

    def foot(numbers: list[int]) -> tuple[str, dict[str, int]]:
        omitted = {part.noun: number for part, number in zip(sections, numbers, strict=True) if number}
        omitted |= {"other record": others} if others else {}
        listed = ", ".join(count(number, noun) for noun, number in omitted.items())
        return f"\nNot shown: {listed}. {_MORE}" if omitted else f"\n{_MORE}", omitted

    room -= size(head) + size(foot(totals)[0])
    if size(budget.everything([rules])) > room:  # every rule's name matters more than any rule's reasons
        rules.items = [item.partition("\n")[0] for item in rules.items]
    budget.share_out(sections[1:], room - rules.take(room))
    ending, omitted = foot([total - len(part.kept) for total, part in zip(totals, sections, strict=True)])
    return Brief(head + budget.kept(sections) + ending, omitted)


def _line(db: sqlite3.Connection, row: Row, detail: int) -> str:
    label = search.label(db, row)
    relation = f"{row['relation']}: " if "relation" in row.keys() else ""  # noqa: SIM118 - a Row is no dict
    line = defuse(f"- {relation}{one_line(row['title'], 140)} ({one_line(row['id'])}; {one_line(label)})")
    return line + (f"\n  {one_line(row['summary'], detail or None)}" if detail and row["summary"] else "")
