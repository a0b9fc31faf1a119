"""What a line's layout shows before any stamp is read: prose, a list, code, a heading or a plan's label."""

import re

from shiftlog.notes.reading import lines, plans
from shiftlog.notes.stamps.stamps import MONTHS, WEEKDAYS

_LABELS = "date|time|when|logged|session|entry|update|shift|last|modified|edited"
_FIRST_WORDS = [*WEEKDAYS, *MONTHS, *_LABELS.split("|")]
_FIRST_LETTERS = frozenset(word[:3] for word in (*_FIRST_WORDS, "the"))  # quicker still than the pattern
# A quick test that saves reading most lines: their first word is no number, [author], day, month or label.
MAY_BE_STAMPED = re.compile(
    rf"[\W_]{{0,40}}+(?:\d|[\w./-]{{1,40}}+\]|(?:{'|'.join(_FIRST_WORDS)})\D{{0,30}}\d|the \d)", re.IGNORECASE
)
# The same for a line that may begin with a weekday in another language.
MAY_BE_FOREIGN_STAMPED = re.compile(r"[\W_]{0,40}+[^\s\d]{1,20}+ (?:\S{1,4} )?\d")
LIST_ITEM = re.compile(r"\s*(?:[-*+•]|\d{1,3}[.)])\s|\s*\|")
_UNDERLINE = re.compile(r"(={3,}|-{3,})\s*$")
TABLE_RULE = re.compile(r"\s*\|?[\s:|-]*-[\s:|-]*$")
PLAN_LABEL_LIMIT = 60  # characters; a longer line is a sentence, and no label such as "Next steps:"
_UNDERLINE_SLACK = 3  # by how many characters an underline may be longer or shorter than its heading
CODE_INDENT = 4  # Markdown takes a line that is indented this far for code


def is_prose(row: str, above: str) -> bool:
    """A quick test that a line goes on with a paragraph, and has no stamp and no label of a plan."""
    if not row[0].isalpha() or row[-1] in ":：*_ \t\r" or not above or above.isspace():
        return False
    if row.count(":") > 1:  # a label and a time
        return False
    return not ((row[:3].casefold() in _FIRST_LETTERS or "]" in row) and MAY_BE_STAMPED.match(row))


def indent(row: str) -> int:
    spaced = row.expandtabs(CODE_INDENT)
    return len(spaced) - len(spaced.lstrip())


def is_underlined(row: str, next_row: str) -> bool:
    """Whether `next_row` makes `row` a heading. Dashes are as often a rule, so they must match its length."""
    fits = next_row[0] == "=" or abs(len(next_row.rstrip()) - len(row.rstrip())) <= _UNDERLINE_SLACK
    return fits and bool(_UNDERLINE.match(next_row)) and not LIST_ITEM.match(row)


def is_plan_label(row: str) -> bool:
    """Whether this line introduces a plan, as "Next steps:" or a bold "Plan" does."""
    is_label = row.rstrip().endswith((":", "：", "**", ":*", "__", ":_"))
    return is_label and plans.is_named_in(lines.without_emphasis(row))
