"""A task's plan, and how the result compares with it. Call these inside `Notebook.writing`."""

from dataclasses import dataclass
from typing import Any

from shiftlog.book.cache import evidence, standing
from shiftlog.book.claims import forms
from shiftlog.book.editing import rules
from shiftlog.book.notebook import Notebook
from shiftlog.book.records.record import Record, as_list, as_table
from shiftlog.errors import ShiftlogError

KEYS = ("objective", "relies_on", "uncertain", "sufficient", "output")


@dataclass(frozen=True)
class ChangedPremise:
    id: str
    how: str


@dataclass(frozen=True)
class Comparison:
    """What a plan intended, and what it relied on that has changed since."""

    objective: str | None
    output: str | None
    changed: list[ChangedPremise]

    def lines(self, result: str) -> list[str]:
        return [
            f"Objective: {self.objective}",
            f"Intended: {self.output}",
            f"Result: {result}",
            *(f"! It relied on {premise.id}, which {premise.how}." for premise in self.changed),
        ]


def plan(book: Notebook, task: Record, form: Any) -> Record:
    """Put a plan on a task, with a link to each record that it relies on and that record's present hash."""
    if task.type != "task" or task.state == "closed":
        raise ShiftlogError(f"a plan goes on an open task, and {task.id} is a {task.state} {task.type}.")
    fields = forms.read(form, KEYS, optional=("relies_on", "uncertain"))
    links = [rules.checked_link(book, task, "relies-on", name) for name in as_list(form.get("relies_on"))]
    premises = evidence.premise_hashes(book.db, [link.target for link in links])

    def alter(current: Record) -> None:
        current.set_links([*current.links(), *links])
        current.set(plan=fields | {"relies_on": premises}, premises=current.get_table("premises") | premises)

    relies_on = ", ".join(f"{premise_id} ({digest[:12]})" for premise_id, digest in premises.items())
    return book.change(task, alter, forms.log_text("Plan", fields | {"relies_on": relies_on}))


def log_result(book: Notebook, task: Record, result: str) -> Comparison | None:
    """Compare a task's result with its plan, and log that. Returns None if it had no plan."""
    fields = task.get_table("plan")
    if not fields:
        return None
    planned_hashes = as_table(fields.get("relies_on"))
    changed = []
    for premise_id, current_hash in evidence.premise_hashes(book.db, planned_hashes).items():
        if how := _how_changed(book, premise_id, planned_hashes[premise_id], current_hash):
            changed.append(ChangedPremise(premise_id, how))
    comparison = Comparison(fields.get("objective"), fields.get("output"), changed)
    book.log(task, "\n".join(["Against the plan", *comparison.lines(result)]))
    return comparison


def _how_changed(book: Notebook, premise_id: str, planned_hash: str, current_hash: str) -> str | None:
    if not current_hash:
        return "is gone"
    row = book.row(premise_id)
    if current_hash != planned_hash:
        return "has changed"
    if successor := standing.successor(book.db, premise_id):
        return f"was superseded by {successor['id']}"
    if not standing.still_holds(row):
        return "was retired"
    if "FLAGGED" in standing.label(book.db, row):
        return "is flagged"
    return None
