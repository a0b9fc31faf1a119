"""Reading a record's reviews and assessment. Hand edits can leave anything there, so nothing is assumed."""

from typing import Any

from shiftlog.book.records.record import Record, as_table


def listed(found: Record) -> list[dict[str, Any]]:
    reviews = found.meta.get("reviews")
    return [as_table(review) for review in reviews] if isinstance(reviews, list) else []


def stance(found: Record) -> str:
    return str(as_table(found.meta.get("assessment")).get("stance") or "")


def is_author(found: Record, name: str) -> bool:
    """Whoever added, edited, linked or assessed it. "ann/codex" is ann."""
    return _person(name) in map(_person, [found.word("by"), *found.words("editors")])


def verdicts(found: Record, candidate: str) -> dict[str, str]:
    """Each other person's latest word on exactly this content."""
    valid = (
        one
        for one in listed(found)
        if one.get("hash") == candidate and not is_author(found, str(one.get("by")))
    )
    return {_person(str(review.get("by"))): str(review.get("verdict")) for review in valid}


def obstacle(found: Record, candidate: str) -> str | None:
    """Why a guarded record may not be active."""
    said = verdicts(found, candidate)
    if not stance(found):
        return "it has no assessment"
    if against := [name for name, verdict in said.items() if verdict != "accept"]:
        return f"{against[0]} rejected it as it stands"
    if not said:
        return (
            "it has changed since its review, which is void"
            if listed(found)
            else "nobody else has reviewed it"
        )
    return None


def _person(name: str) -> str:
    return " ".join(name.partition("/")[0].casefold().split())
