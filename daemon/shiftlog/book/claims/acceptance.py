"""Accepting a proposal. A guarded one is marked, closes what it replaces, and gets one local commit.

A note of intent is written first. If a step is cut short, `check` says so, and accepting again finishes it.
"""

from collections.abc import Iterator
from pathlib import Path

from shiftlog.book.cache import evidence, standing
from shiftlog.book.claims import checkpoints
from shiftlog.book.claims.checkpoints import Checkpoint, CheckpointState
from shiftlog.book.editing import changes
from shiftlog.book.notebook import Notebook
from shiftlog.book.records import hashes, ids, reviews
from shiftlog.book.records.record import Record
from shiftlog.errors import ShiftlogError
from shiftlog.system import files


def accept(book: Notebook, record: Record) -> Checkpoint | None:
    """Make a proposal active. For a guarded one, returns how its commit went."""
    if record.is_guarded:
        return _accept_guarded(book, record)
    changes.activate(book, record)
    return None


def unfinished(book: Notebook) -> Iterator[str]:
    """The ids of the records whose acceptance was begun and not finished."""
    for intent in _intents_folder(book).glob("[!.]*"):
        yield intent.read_text(encoding="utf-8")


def _intents_folder(book: Notebook) -> Path:
    return Path(book.place.local, "accepting")


def _accept_guarded(book: Notebook, record: Record) -> Checkpoint:
    intent = _intents_folder(book) / ids.slug(record.id, 200)
    if record.state == "proposed":
        intent.unlink(missing_ok=True)  # an earlier try that changed nothing
        record = _mark_accepted(book, record, intent)
    elif record.state != "active" or not intent.exists():
        raise ShiftlogError(f"{record.id} is {record.state}, not proposed.")
    elif record.get_table("accepted").get("content") != hashes.of_content(record):
        raise ShiftlogError(f"{record.id} has changed since it was accepted. Put it back first.")
    if reviews.stance(record) == "accept":
        changes.close_replaced(book, record)
    checkpoint = checkpoints.commit(book, record)
    if checkpoint.state != CheckpointState.PENDING:
        intent.unlink()
    return checkpoint


def _mark_accepted(book: Notebook, record: Record, intent: Path) -> Record:
    """Make the record active, with the hashes by which a later change to it or its log is noticed."""
    for target in record.targets("supersedes"):
        if successor := standing.successor(book.db, target):
            raise ShiftlogError(
                f"{successor['id']} has superseded {target} meanwhile. Supersede that one instead."
            )
    entry_hashes = " ".join(map(hashes.of_entry, record.entries(book.tz)[-200:]))

    def alter(current: Record) -> None:  # the reviews are checked against the very bytes that are rewritten
        review_hash = evidence.review_hash(book.db, current)
        if obstacle := reviews.obstacle(current, review_hash):
            raise ShiftlogError(
                f"{current.id} cannot be accepted: {obstacle}. See `book assess` and `book review`."
            )
        files.write(intent, current.id)
        accepted = {
            "by": book.actor,
            "at": book.timestamp(),
            "hash": review_hash,
            "content": hashes.of_content(current),
            "log": entry_hashes,
        }
        premises = evidence.premise_hashes(book.db, current.targets("relies-on"))
        current.set(state="active", accepted=accepted, premises=premises)

    return book.change(record, alter, "Accepted")
