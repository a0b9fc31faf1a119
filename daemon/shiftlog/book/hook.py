"""What the notebook adds to a chat unasked. The path for a prompt imports as little as it can."""

import os
import re
import sqlite3

from shiftlog.book.cache import database, search, standing
from shiftlog.book.place import Place, find_place
from shiftlog.home import Home
from shiftlog.text.formatting import printable

RECORD_LIMIT = 5
BUDGET = 2500  # characters
FORGET_AFTER = 30 * 86400
_FOLDER_LIMIT = 5000  # after so many, the search for a document goes no deeper
_SKIPPED_FOLDERS = ("node_modules", "venv", "target", "__pycache__")
_INTRO = "From the project notebook, in case it bears on this (`shiftlog book show ID` has more):"


def context(event: dict[str, object], agent: str | None, now: float) -> str | None:
    """The text to add for a hook event: matching records at a prompt, or the brief as a chat starts."""
    prompt = str(event.get("prompt") or "")
    if prompt.startswith(("[shiftlog:", "<task-notification")):
        return None
    place = find_place(str(event.get("cwd") or os.getcwd()), str(Home.find().root))
    if place is None:
        return None
    session = str(event.get("session_id") or "")
    db = database.open_fresh(place, now)
    if event.get("hook_event_name") == "UserPromptSubmit":
        return _for_prompt(db, place, prompt, session, now)
    return _for_start(db, place, event.get("source"), session, agent, now)


def _for_start(
    db: sqlite3.Connection, place: Place, source: object, session: str, agent: str | None, now: float
) -> str | None:
    if source in ("compact", "clear"):  # what it was shown is gone from its context
        db.execute("DELETE FROM shown WHERE chat = ?", (session,))
    elif agent:  # its seed has the brief
        return None
    # Imported here because a prompt needs neither, and should not wait for them.
    from shiftlog.book import focus
    from shiftlog.book.reading import brief

    db.execute("DELETE FROM shown WHERE at < ?", (now - FORGET_AFTER,))
    return brief.compose(db, place, focus.chat_name(session), brief.BUDGET).text


def _for_prompt(db: sqlite3.Connection, place: Place, prompt: str, session: str, now: float) -> str | None:
    matches = _triggered(db, prompt)
    matches += [(row, "") for row in search.for_prompt(db, prompt)[:RECORD_LIMIT]]
    lines: list[str] = []
    for row, document in matches:
        line = f"- {row['id']} ({standing.label(db, row)}): {row['title'][:200]}. {row['summary']}".rstrip()
        line += "".join(f" Source: {path}" for path in standing.original_paths(db, row)[:2])
        if len(lines) == RECORD_LIMIT or sum(map(len, lines)) + len(line) > BUDGET:
            break
        if _mark_shown(db, session, row["id"], now):
            lines.append(f"{line} Read {_locate(place, document)}" if document else line)
    return printable("\n".join([_INTRO, *lines])) if lines else None


def _mark_shown(db: sqlite3.Connection, session: str, record_id: str, now: float) -> bool:
    """Remember that this chat was shown the record. Returns whether that is the first time."""
    cursor = db.execute("INSERT OR IGNORE INTO shown VALUES (?, ?, ?)", (session, record_id, now))
    return bool(cursor.rowcount)


def _triggered(db: sqlite3.Connection, prompt: str) -> list[tuple[sqlite3.Row, str]]:
    """Each record with a trigger that is a word of the prompt, and the document that it points to."""
    lowered = prompt.lower()
    rows = db.execute(
        "SELECT records.*, keyword, document FROM triggers CROSS JOIN records ON records.rowid = record"
        " WHERE instr(?, keyword)",
        (lowered.encode("utf-8", "replace").decode(),),
    )
    return [
        (row, row["document"])
        for row in rows
        if _has_word(lowered, row["keyword"]) and standing.still_holds(row)
    ]


def _has_word(text: str, word: str) -> bool:
    return bool(re.search(rf"(?<!\w){re.escape(word)}(?:s|es|ed|ing)?(?!\w)", text))


def _locate(place: Place, document: str) -> str:
    """The path of a document. It is sought by its file name, so that moving it does not break its trigger."""
    name, top = os.path.basename(document), place.project or place.folder
    if os.path.isfile(direct := os.path.join(top, document)):
        return direct
    for visited, (folder, subfolders, files) in enumerate(os.walk(top)):
        if name in files:
            return os.path.join(folder, name)
        if visited < _FOLDER_LIMIT:
            subfolders[:] = [sub for sub in subfolders if sub[0] != "." and sub not in _SKIPPED_FOLDERS]
        else:
            subfolders.clear()
    return f"{name}, if you can find it: it is not in the project"
