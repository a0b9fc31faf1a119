"""An author's own weighing of a claim, in the steps of TRACER. Call this inside `Notebook.writing`."""

from typing import Any

from shiftlog.book.claims import forms
from shiftlog.book.editing import changes
from shiftlog.book.notebook import Notebook
from shiftlog.book.records.record import CLAIM_TYPES, CONFIDENCES, Record
from shiftlog.book.records.reviews import STANCES
from shiftlog.errors import ShiftlogError, UsageError
from shiftlog.text.formatting import one_line

KEYS = ("target", "reconstruct", "assess", "challenge", "stance", "confidence", "record")


def assess(book: Notebook, record: Record, form: Any) -> Record:
    """Put an assessment on a claim. It replaces any earlier one, which stays in the log."""
    if record.type not in CLAIM_TYPES:
        raise ShiftlogError(
            f"only a finding or a decision makes a claim, and {record.id} is a {record.type}."
        )
    fields = forms.read(form, KEYS)
    fields["confidence"] = fields["confidence"].lower().replace("moderate", "medium")
    fields["stance"] = fields["stance"].lower()
    for key, choices in (("stance", STANCES), ("confidence", CONFIDENCES)):
        if fields[key] not in choices:
            raise UsageError(f'{key} takes {", ".join(choices)}, not "{one_line(fields[key], 40)}".')

    def alter(current: Record) -> None:
        current.set(assessment=fields, confidence=fields["confidence"])

    return changes.revise(book, record, alter, forms.log_text("Assessed", fields))
