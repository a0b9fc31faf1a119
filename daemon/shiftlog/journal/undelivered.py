"""Messages that a chat may have had already. They are not delivered, and the owner is given their text."""

from urllib.parse import quote

from shiftlog.home import Home
from shiftlog.incidents.kinds import IncidentKind
from shiftlog.journal.inbox import Waiting
from shiftlog.journal.store import Journal
from shiftlog.messages.message import POSTS, DeliveryResult, MessageKind
from shiftlog.system import files
from shiftlog.text.formatting import one_line


def hand_back(home: Home, journal: Journal, message: Waiting, why: str, now: float) -> str | None:
    """Take a message out of the inbox, keep its text in a file, and open an incident that says where.

    Returns the incident's text. A post needs neither, since it is on the board.
    """
    if message.kind in POSTS:
        journal.inbox.end(message.id, DeliveryResult.UNCONFIRMED, now)
        return None
    path = home.undelivered / f"{quote(message.agent, safe='')}-{message.queued_at:.0f}-{message.id}.txt"
    files.write(path, message.text)
    journal.inbox.end(message.id, DeliveryResult.UNCONFIRMED, now)
    what = (
        f'A message from {message.sender or "nobody"} ({message.speaker}), "{one_line(message.text, 200)}",'
    )
    if message.kind == MessageKind.JOB:
        what = f'The job "{message.sender}"'
    elif message.kind == MessageKind.ANSWER:
        number = _reopen_question(journal, message)
        what = f"Your answer to question {number}, which is open again," if number else "An answer of yours"
    text = f"{what} {why}, so it is not delivered. Its text is in {path}."
    journal.incidents.open(message.agent, IncidentKind.UNDELIVERED, text, now)
    return text


def _reopen_question(journal: Journal, answer: Waiting) -> int | None:
    """Open the question that an answer closed, and return its id. `answer` gives both the same time."""
    rows = journal.db.write(
        "UPDATE incidents SET closed_at = NULL, topic = NULL"  # so it joins the agenda anew
        " WHERE agent = ? AND kind = ? AND closed_at = ? RETURNING id",
        *(answer.agent, IncidentKind.QUESTION, answer.queued_at),
    )
    return int(rows[0][0]) if rows else None
