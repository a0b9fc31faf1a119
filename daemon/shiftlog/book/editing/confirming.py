"""A person's agreement to what was done to a pinned rule. Call this inside `Notebook.writing`."""

from shiftlog.book.cache import changed_rules, queries
from shiftlog.book.cache.changed_rules import ChangedRule
from shiftlog.book.notebook import Notebook
from shiftlog.book.records import pins
from shiftlog.book.upkeep import pinning
from shiftlog.errors import ShiftlogError


def changed_rule(book: Notebook, name: str) -> ChangedRule | None:
    """The changed rule with this name, or None. A rule whose record is gone needs its whole id."""
    rule_by_id = {rule.id: rule for rule in changed_rules.all_of(book.db)}
    return rule_by_id.get(name) or rule_by_id.get(book.row(name)["id"])


def has_record(book: Notebook, rule: ChangedRule) -> bool:
    return bool(queries.select(book.db, "id = ? AND audience = ?", rule.id, rule.audience))


def confirm(book: Notebook, rule: ChangedRule) -> None:
    """Let the change stand, which ends its flag and the owner's incident."""
    if book.is_agent:
        raise ShiftlogError(f"only a person can accept the change to {rule.id}: {rule.change}.")
    if has_record(book, rule):
        record = book.get(rule.id)
        book.log(record, f"Accepted the change: {rule.change}")
        pinning.vouch(book.place, book.actor, record)
    else:
        pins.path_of(book.place, rule.audience, rule.id).unlink()
