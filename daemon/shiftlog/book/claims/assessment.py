"""Plans, assessments and reviews. Call these inside `Notebook.writing`."""

from typing import Any

from shiftlog.book.cache import search
from shiftlog.book.editing import changes
from shiftlog.book.notebook import Notebook
from shiftlog.book.records import hashes, reviews
from shiftlog.book.records.record import CONFIDENCES, Record, as_list, as_table
from shiftlog.errors import ShiftlogError, UsageError, did_you_mean
from shiftlog.text import one_line, printable

PLAN_KEYS = ("objective", "relies_on", "uncertain", "sufficient", "output")
TRACER = ("target", "reconstruct", "assess", "challenge", "stance", "confidence", "record")
STANCES = ("accept", "reject", "suspend")
TEXT_LIMIT = 20_000


def plan(book: Notebook, task: Record, given: Any) -> Record:
    if task.type != "task" or task.state == "closed":
        raise ShiftlogError(f"a plan goes on an open task, and {task.id} is a {task.state} {task.type}.")
    made = _read(given, PLAN_KEYS, optional=("relies_on", "uncertain"))
    links = [changes.checked_link(book, task, "relies-on", name) for name in as_list(given.get("relies_on"))]
    relied = hashes.premises(book.db, [target for _, target in links])
    shown = made | {"relies_on": ", ".join(f"{name} ({digest[:12]})" for name, digest in relied.items())}

    def alter(it: Record) -> None:
        it.set_links([*it.links(), *links])
        it.set(plan=made | {"relies_on": relied}, premises=as_table(it.meta.get("premises")) | relied)

    return book.change(task, alter, _entry("Plan", shown))


def against_plan(book: Notebook, task: Record) -> dict[str, Any] | None:
    """The plan, and what it relied on that has changed since."""
    if not (made := as_table(task.meta.get("plan"))):
        return None
    then, changed = as_table(made.get("relies_on")), []
    for name, digest in hashes.premises(book.db, then).items():
        row = book.row(name) if digest else None
        if row is None or digest != then[name]:
            changed.append({"id": name, "how": "has changed" if row else "is gone"})
        elif after := search.successor(book.db, name):
            changed.append({"id": name, "how": f"was superseded by {after['id']}"})
        elif not search.is_offered(row) or "FLAGGED" in search.label(book.db, row):
            changed.append({"id": name, "how": "is flagged" if search.is_offered(row) else "was retired"})
    return {"objective": made.get("objective"), "output": made.get("output"), "changed": changed}


def assess(book: Notebook, found: Record, given: Any) -> Record:
    if found.type not in ("finding", "decision"):
        raise ShiftlogError(f"only a finding or a decision makes a claim, and {found.id} is a {found.type}.")
    made = _read(given, TRACER)
    made["confidence"] = made["confidence"].lower().replace("moderate", "medium")
    made["stance"] = made["stance"].lower()
    for name, choices in (("stance", STANCES), ("confidence", CONFIDENCES)):
        if made[name] not in choices:
            raise UsageError(f'{name} takes {", ".join(choices)}, not "{one_line(made[name], 40)}".')
    return changes.revise(
        book,
        found,
        lambda it: it.set(assessment=made, confidence=made["confidence"]),
        _entry("Assessed", made),
    )


def review(book: Notebook, found: Record, verdict: str, reasons: str, by: str, seen: str | None) -> Record:
    """`seen` is the hash, or its start, of what the reviewer read."""
    if found.state == "closed" or (found.state == "active" and found.flag("guarded")):
        raise ShiftlogError(f"{found.id} is {found.state}. To challenge it, add a successor.")
    if reviews.is_author(found, by):
        raise ShiftlogError(f"{by} is an author of {found.id}. Ask someone else, or use --fresh.")
    now = hashes.candidate(book.db, found)
    if seen is not None and (len(seen) < 8 or not now.startswith(seen)):
        raise ShiftlogError(f"{found.id} has changed since it was read for this review. Read it again.")
    made = {
        "by": by,
        "at": book.today(),
        "verdict": verdict,
        "hash": now,
        "reasons": printable(reasons)[:TEXT_LIMIT],
    }
    said = f"Reviewed by {by}: {verdict} {now[:12]}\n{made['reasons']}"
    return book.change(found, lambda it: it.set(reviews=[*reviews.listed(it), made]), said)


def _read(given: Any, keys: tuple[str, ...], optional: tuple[str, ...] = ()) -> dict[str, str]:
    if not isinstance(given, dict):
        raise UsageError(f"expected a JSON object with the keys {', '.join(keys)}.")
    if unknown := [name for name in given if name not in keys]:
        raise UsageError(
            f'"{unknown[0]}" is not one of {", ".join(keys)}.{did_you_mean(unknown[0], list(keys))}'
        )
    made = {}
    for name in keys:
        value = given.get(name)
        made[name] = printable(
            ("yes" if value else "no") if isinstance(value, bool) else "; ".join(as_list(value))
        )
    if empty := [name for name in keys if not made[name].strip() and name not in optional]:
        raise UsageError(f"{', '.join(empty)} must be given. A line for each is enough.")
    if long := [name for name in keys if len(made[name]) > TEXT_LIMIT]:
        raise UsageError(f"{long[0]} is longer than the limit of {TEXT_LIMIT:,} characters.")
    return made


def _entry(title: str, fields: dict[str, str]) -> str:
    return "\n".join([title, *(f"- {name}: {value}" for name, value in fields.items() if value)])
