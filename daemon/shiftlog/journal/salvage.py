"""Beginning a new journal with what waited in a damaged one, as far as that can be read.

Shifts and the audit are not carried over: their tables depend on each other, so a part would mislead.
"""

import json
import sqlite3
from contextlib import closing, suppress
from pathlib import Path

from shiftlog.config.schema import Config
from shiftlog.incidents.kinds import IncidentKind
from shiftlog.journal import codec, undelivered
from shiftlog.journal.migrations import MIGRATIONS, VERSION
from shiftlog.journal.store import Journal
from shiftlog.messages.message import MessageKind
from shiftlog.messages.sender import Speaker
from shiftlog.shift.state import State
from shiftlog.text.formatting import count

# The tables that are carried over, and what the owner is told if one cannot be read to its end.
_IF_LOST = {
    "inbox": "Queued messages and answers may have been lost: send again what `shiftlog status NAME` lacks.",
    "incidents": "Open questions may have been lost: see `shiftlog board`.",
    "posts_seen": "Posts so far are on the board, and wake nobody. The last day's questions come again.",
    "slots": "A job or restart that was due may be skipped.",
    "agents": "Agents that were stopped may start.",
    "jobs": "",
    "phone_line": "",  # the phone tells of this itself
    "phone_taken": "",
    "phone_cards": "",
}
_WAIT_FOR_THE_OWNER = (IncidentKind.QUESTION, IncidentKind.UNDELIVERED, IncidentKind.JOB_MISSED)
_FIRST_WITH_AN_INBOX = 2  # of the journal's versions
_UNREADABLE = (sqlite3.Error, ValueError, MemoryError)  # a damaged length can ask for any amount
_ONE_OF = "IN (SELECT value FROM json_each(?))"


def rebuild(config: Config, damaged: Path, new: Path, now: float) -> str:
    """Make the journal `new`, and say what was kept and what may be lost. `damaged` need not exist."""
    lost = _copy_tables(damaged, new, config.owner_name)
    with Journal(new, owner=config.owner_name) as journal, journal.db.transaction():
        if not _keep_orders_to_stop(journal, now):
            lost.add("agents")
        _keep_incidents(journal)
        _keep_messages(config, journal, now)
        if "inbox" in lost:  # or a job would be shown as waiting
            journal.db.write("DELETE FROM jobs")
        if lost & {"phone_taken", "phone_cards"}:
            journal.db.write("DELETE FROM phone_line")
        if lost & {"posts_seen", "incidents"}:
            lost.add("posts_seen")
            journal.db.write("DELETE FROM posts_seen")
            journal.posts_seen.doubt_until(now)
        messages = len(journal.inbox.all_waiting())
        questions = sum(one.kind is IncidentKind.QUESTION for one in journal.incidents.all_open())
    kept = (
        f"It has {count(messages, 'waiting message')} and {count(questions, 'open question')} of the old one."
    )
    return " ".join([kept, *(text for table, text in _IF_LOST.items() if table in lost and text)])


def _copy_tables(damaged: Path, new: Path, owner: str) -> set[str]:
    """Copy the readable rows to a journal of the same version. Returns the tables that may lack some."""
    with (
        suppress(*_UNREADABLE),
        closing(sqlite3.connect(f"{damaged.as_uri()}?mode=rw", uri=True)) as old,
    ):
        old.execute("PRAGMA writable_schema = ON")  # which lets SQLite read a file that is cut short
        version = old.execute("PRAGMA user_version").fetchone()[0]
        if _FIRST_WITH_AN_INBOX <= version <= VERSION:
            with closing(sqlite3.connect(":memory:")) as copy:
                for migrate in MIGRATIONS[:version]:
                    migrate(copy, owner)
                tables = {name for (name,) in copy.execute("SELECT name FROM sqlite_master")}
                lost = {table for table in tables & _IF_LOST.keys() if not _copy_rows(old, copy, table)}
                copy.commit()
                copy.execute(f"PRAGMA user_version = {version}")
                with closing(sqlite3.connect(new)) as file:
                    copy.backup(file)
                    file.execute("PRAGMA journal_mode = WAL")
            return lost
    return set(_IF_LOST)


def _copy_rows(old: sqlite3.Connection, new: sqlite3.Connection, table: str) -> bool:
    """Copy a table from each end, up to any damage. Returns whether it was whole."""
    for order in ("", "ORDER BY rowid DESC"):
        with suppress(*_UNREADABLE):
            for row in old.execute(f"SELECT * FROM {table} NOT INDEXED {order}"):
                new.execute(f"INSERT OR IGNORE INTO {table} VALUES ({', '.join('?' * len(row))})", row)
            return not order and old.execute(f"PRAGMA quick_check({table})").fetchall() == [("ok",)]
    return False


def _keep_orders_to_stop(journal: Journal, now: float) -> bool:
    """Forget all of each agent but an order to stop. Returns whether every agent's state could be read."""
    rows, is_whole = journal.db.write("DELETE FROM agents RETURNING name, state"), True
    for name, stored in rows:
        try:
            orders = codec.load(State, stored or "{}").orders
        except (ValueError, TypeError):
            is_whole = False
        else:
            if not orders.wanted:
                journal.save(name, State(orders=orders), [], now)
    return is_whole


def _keep_incidents(journal: Journal) -> None:
    """Keep those that no check would find again, with their ids. None has a second alert."""
    journal.db.write(f"DELETE FROM incidents WHERE kind NOT {_ONE_OF}", json.dumps(_WAIT_FOR_THE_OWNER))
    journal.db.write("UPDATE incidents SET alert_turn = NULL, all_clear_turn = NULL")
    journal.db.write("UPDATE incidents SET alert_turn = -id")
    journal.set_setting("last-turn", str(journal.db.read("SELECT coalesce(max(id), 0) FROM incidents")[0][0]))


def _keep_messages(config: Config, journal: Journal, now: float) -> None:
    """Let the messages wait on, except those that a chat was being given."""
    journal.db.write(
        f"DELETE FROM inbox WHERE outcome IS NOT NULL OR kind NOT {_ONE_OF} OR speaker NOT {_ONE_OF}",
        json.dumps([kind for kind in MessageKind if not kind.is_own]),
        json.dumps(list(Speaker)),
    )
    handed_over = journal.db.read("SELECT id FROM inbox WHERE handed_to IS NOT NULL")
    for message in journal.inbox.all_waiting():
        if (message.id,) in handed_over:
            why = "may have reached the chat before the journal was damaged"
            undelivered.hand_back(config.home, journal, message, why, now)
