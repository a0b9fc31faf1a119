"""Reading a record's reviews and assessment. Hand edits can leave anything there, so nothing is assumed."""

from typing import Any

from shiftlog.book.records.record import Record, as_table

STANCES = ("accept", "reject", "suspend")


def all_of(record: Record) -> list[dict[str, Any]]:
    """Every review of the record, oldest first, whether or not it still counts."""
    reviews = record.meta.get("reviews")
    return [as_table(review) for review in reviews] if isinstance(reviews, list) else []


def stance(record: Record) -> str:
    """The stance of the record's assessment, which is empty if it has none."""
    return str(record.get_table("assessment").get("stance") or "")


def is_author(record: Record, name: str) -> bool:
    """Whether this person added, edited, linked or assessed the record. "ann/codex" counts as ann."""
    return _person(name) in map(_person, [record.get_text("by"), *record.get_list("editors")])


def verdicts(record: Record, review_hash: str) -> dict[str, str]:
    """The latest verdict of each reviewer who is no author, on exactly the content that has this hash."""
    return {
        _person(str(review.get("by"))): str(review.get("verdict"))
        for review in all_of(record)
        if review.get("hash") == review_hash and not is_author(record, str(review.get("by")))
    }


def obstacle(record: Record, review_hash: str) -> str | None:
    """Why a guarded record may not be active, or None if it may."""
    if not stance(record):
        return "it has no assessment"
    verdict_by_reviewer = verdicts(record, review_hash)
    for reviewer, verdict in verdict_by_reviewer.items():
        if verdict != "accept":
            return f"{reviewer} rejected it as it stands"
    if verdict_by_reviewer:
        return None
    if all_of(record):
        return "it has changed since its review, which is void"
    return "nobody else has reviewed it"


def _person(name: str) -> str:
    return " ".join(name.partition("/")[0].casefold().split())
