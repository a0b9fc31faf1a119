"""A job's outcome, as `status`, the digest and the metrics all give it."""

from datetime import datetime, tzinfo
from typing import TYPE_CHECKING

from shiftlog.report import schema
from shiftlog.text.formatting import one_line
from shiftlog.times import local_time

if TYPE_CHECKING:  # `status` starts more quickly without them
    from shiftlog.journal.jobs import LastSlot
    from shiftlog.times.slots import Cursor

# For each result that the journal has: its outcome, and the words for it.
_RESULTS = {
    "waiting": ("waiting", "waits in the inbox"),
    "running": ("running", "is under way"),
    "done": ("done", "is done"),
    "refused": ("refused", "is not done: it was refused, and will be tried again"),
    "cut-off": ("cut-off", "was cut off"),
    "skipped": ("not-needed", "was not needed"),
    "withdrawn": ("not-needed", "was withdrawn"),
    "failed": ("missed", "was missed, as its `only_if` went wrong"),
    "expired": ("missed", "was missed: it expired"),
    "unconfirmed": ("missed", "may not have been read"),
}
OUTCOMES = tuple(dict.fromkeys(outcome for outcome, _ in _RESULTS.values()))


def as_json(name: str, cursor: "Cursor", last: "LastSlot", tz: tzinfo) -> schema.Job:
    is_done = last.result == "done"
    return schema.Job(
        name=name,
        next_at=local_time.iso(cursor.next_slot, tz),
        last_at=local_time.iso(cursor.last_slot, tz),
        last_result="delivered" if is_done or last.result == "running" else last.result,
        outcome=_RESULTS[last.result][0] if last.result else None,
        reply=last.detail if is_done else None,
        why=None if is_done else last.detail,
    )


def in_words(job: schema.Job, reply_limit: int = 300) -> str:
    coming = (
        f"next at {datetime.fromisoformat(job['next_at']):%a %d %b %H:%M}"
        if job["next_at"]
        else "not planned"
    )
    if not job["outcome"]:
        return f"{job['name']}: {coming}."
    at = f", at {datetime.fromisoformat(job['last_at']):%a %H:%M}," if job["last_at"] else ""
    return f"{job['name']}: {coming}. The last{at} {ending(job, reply_limit)}"


def ending(job: schema.Job, reply_limit: int) -> str:
    """How its last slot went, to follow its name: "is done: the build is green."."""
    words = _RESULTS.get(job["last_result"] or "") or _RESULTS[job["outcome"] or ""]
    detail = job["reply"] or job["why"]
    return f"{words[1]}: {one_line(detail, reply_limit)}" if detail else f"{words[1]}."
