"""What the notebook adds to a chat unasked. The path for a prompt imports as little as it can."""

import os
import re
import sqlite3
import time

from shiftlog.book import place
from shiftlog.book.cache import database as cache
from shiftlog.book.cache import search
from shiftlog.book.place import Place

MOST = 5
BUDGET = 2500  # characters
FORGET_AFTER = 30 * 86400
_SKIPPED = ("node_modules", "venv", "target", "__pycache__")
_INTRO = "From the project notebook, in case it bears on this (`shiftlog book show ID` has more):"


def context(event: dict[str, object]) -> str | None:
    name, prompt = event.get("hook_event_name"), str(event.get("prompt") or "")
    if prompt.startswith(("[shiftlog:", "<task-notification")):
        return None
    found = place.find(str(event.get("cwd") or os.getcwd()), place.home_folder())
    if found is None:
        return None
    session = str(event.get("session_id") or "")
    db = cache.open_fresh(found)
    if name == "UserPromptSubmit":
        return _for_prompt(db, found, prompt, session)
    source = event.get("source")
    if source in ("compact", "clear"):  # what it was shown is gone from its context
        db.execute("DELETE FROM shown WHERE chat = ?", (session,))
    elif os.environ.get("SHIFTLOG_AGENT"):  # its seed has the brief
        return None
    from shiftlog.book.reading import brief

    db.execute("DELETE FROM shown WHERE at < ?", (time.time() - FORGET_AFTER,))
    return brief.compose(db, found, place.chat_name(session), brief.BUDGET).text


def _for_prompt(db: sqlite3.Connection, found: Place, prompt: str, chat: str) -> str | None:
    lines: list[str] = []
    for row, document in [*_triggered(db, prompt), *((row, "") for row in search.recall(db, prompt)[:MOST])]:
        line = f"- {row['id']} ({search.label(db, row)}): {row['title'][:200]}. {row['summary']}".rstrip()
        line += "".join(f" Source: {path}" for path in search.originals(db, row)[:2])
        if len(lines) == MOST or sum(map(len, lines)) + len(line) > BUDGET:
            break
        if db.execute(
            "INSERT OR IGNORE INTO shown VALUES (?, ?, ?)", (chat, row["id"], time.time())
        ).rowcount:
            lines.append(line + (f" Read {_locate(found, document)}" if document else ""))
    return "\n".join([_INTRO, *lines]) if lines else None


def _triggered(db: sqlite3.Connection, prompt: str) -> list[tuple[sqlite3.Row, str]]:
    lowered = prompt.lower()
    rows = db.execute(
        "SELECT records.*, keyword, document FROM triggers CROSS JOIN records ON records.rowid = record"
        " WHERE instr(?, keyword)",
        (lowered.encode("utf-8", "replace").decode(),),
    )
    whole = (
        row
        for row in rows
        if re.search(rf"(?<!\w){re.escape(row['keyword'])}(?:s|es|ed|ing)?(?!\w)", lowered)
    )
    return [(row, row["document"]) for row in whole if search.is_offered(row)]


def _locate(found: Place, document: str) -> str:
    """By file name, so that moving a document does not break its trigger."""
    name, top = os.path.basename(document), found.project or found.folder
    if os.path.isfile(direct := os.path.join(top, document)):
        return direct
    for visited, (folder, folders, files) in enumerate(os.walk(top)):
        if name in files:
            return os.path.join(folder, name)
        folders[:] = [sub for sub in folders if sub[0] != "." and sub not in _SKIPPED and visited < 5000]
    return f"{name}, if you can find it: it is not in the project"
