"""The notebook's part of the seed: its brief, and what was logged in it."""

import sqlite3
from contextlib import closing
from datetime import tzinfo
from pathlib import Path
from typing import NamedTuple

from shiftlog.book.cache import database, queries, standing
from shiftlog.book.place import find_place
from shiftlog.book.reading import brief
from shiftlog.config.schema import Agent
from shiftlog.home import Home
from shiftlog.text.budget import Section
from shiftlog.text.formatting import one_line
from shiftlog.text.quoting import quote
from shiftlog.times import local_time

_SMALLEST_BRIEF = 600


class NotebookNews(NamedTuple):
    brief: str
    entries: Section


def news(home: Home, agent: Agent, since: float, now: float, tz: tzinfo) -> NotebookNews:
    """The agent's brief, and the log entries since a time."""
    entries = Section("Notebook entries, newest first:", "notebook line", [])
    place = find_place(str(agent.cwd), str(home.root))
    if place is None:
        return NotebookNews("", entries)
    with closing(database.open_fresh(place, now)) as db:
        for row in queries.entries_since(db, since // 1):  # entries are stamped in whole seconds
            entries.items.append(_entry_line(db, row, tz))
        room = min(brief.BUDGET, agent.seed_budget // 3)
        if room < _SMALLEST_BRIEF:
            text = "Run `shiftlog book brief` for the project's rules.\n"
        else:
            text = f"\n{brief.compose(db, place, f'agent {agent.name}', room).text}\n"
    return NotebookNews(text, entries)


def open_tasks_of(owner: str, home: Home, folder: Path, now: float) -> list[str]:
    """The ids of `owner`'s open tasks in this folder's notebook, if it has one."""
    place = find_place(str(folder), str(home.root))
    if place is None:
        return []
    with closing(database.open_fresh(place, now)) as db:
        rows = queries.filtered(
            db, owner=owner, record_type="task", state=None, tag=None, only_open=True, only_ready=False
        )
    return [row["id"] for row in rows]


def _entry_line(db: sqlite3.Connection, row: sqlite3.Row, tz: tzinfo) -> str:
    when = local_time.stamp(row["at"], tz)[: 10 if row["precision"] == "day" else 16]
    record = f"{one_line(row['title'], 80)} ({row['id']}; {standing.label(db, row)})"
    return quote(one_line(f"{when} {row['author'] or 'someone'}: {record}: {row['text']}", 400))
