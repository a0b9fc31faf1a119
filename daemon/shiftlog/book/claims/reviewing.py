"""Recording someone else's verdict on a record. Call this inside `Notebook.writing`."""

from shiftlog.book.cache import evidence
from shiftlog.book.claims.forms import TEXT_LIMIT
from shiftlog.book.notebook import Notebook
from shiftlog.book.records import reviews
from shiftlog.book.records.record import Record
from shiftlog.errors import ShiftlogError
from shiftlog.text.formatting import printable


def add_review(
    book: Notebook, record: Record, verdict: str, reasons: str, reviewer: str, seen_hash: str | None
) -> Record:
    """Add a review that is bound to the record and its evidence as they are now.

    `seen_hash` is the hash, or its start, of what the reviewer read. If that has changed, the review is
    refused.
    """
    if record.state == "closed" or (record.state == "active" and record.is_guarded):
        raise ShiftlogError(f"{record.id} is {record.state}. To challenge it, add a successor.")
    if reviews.is_author(record, reviewer):
        raise ShiftlogError(f"{reviewer} is an author of {record.id}. Ask someone else, or use --fresh.")
    review_hash = evidence.review_hash(book.db, record)
    if seen_hash is not None and (len(seen_hash) < 8 or not review_hash.startswith(seen_hash)):
        raise ShiftlogError(f"{record.id} has changed since it was read for this review. Read it again.")
    review = {
        "by": reviewer,
        "at": book.timestamp(),
        "verdict": verdict,
        "hash": review_hash,
        "reasons": printable(reasons)[:TEXT_LIMIT],
    }

    def alter(current: Record) -> None:
        current.set(reviews=[*reviews.all_of(current), review])

    log_text = f"Reviewed by {reviewer}: {verdict} {review_hash[:12]}\n{review['reasons']}"
    return book.change(record, alter, log_text)
