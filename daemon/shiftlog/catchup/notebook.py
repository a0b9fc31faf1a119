"""The notebook's part of the seed: its brief, and what was logged in it."""

import sqlite3
from contextlib import closing
from datetime import tzinfo

from shiftlog import clock
from shiftlog.book import place
from shiftlog.book.cache import database as cache
from shiftlog.book.cache import queries, search
from shiftlog.book.reading import brief
from shiftlog.budget import Section
from shiftlog.config.schema import Agent
from shiftlog.errors import ShiftlogError, cause
from shiftlog.home import Home
from shiftlog.notes.quoting import quote
from shiftlog.text import one_line

_SMALLEST_BRIEF = 600


def news(home: Home, agent: Agent, since: float, tz: tzinfo) -> tuple[str, Section]:
    entries = Section("Notebook entries, newest first:", "notebook line", [])
    if (found := place.find(str(agent.cwd), str(home.root))) is None:
        return "", entries
    try:
        with closing(cache.open_fresh(found)) as db:
            for row in queries.entries_since(db, since // 1):
                about = f"{one_line(row['title'], 80)} ({row['id']}; {search.label(db, row)})"
                said = (
                    f"{clock.stamp(row['at'], tz)[:16]} {row['author'] or 'someone'}: {about}: {row['text']}"
                )
                entries.items.append(quote(one_line(said, 400)))
            if (room := min(brief.BUDGET, agent.seed_budget // 3)) < _SMALLEST_BRIEF:
                return "Run `shiftlog book brief` for the project's rules.\n", entries
            return f"\n{brief.compose(db, found, f'agent {agent.name}', room).text}\n", entries
    except (OSError, sqlite3.Error, ShiftlogError) as error:
        return f"\nThe project notebook could not be read: {one_line(cause(error), 200)}\n", entries
