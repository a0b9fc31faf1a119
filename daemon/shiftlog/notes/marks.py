"""The lines that shiftlog itself writes in a notes file, and how to know them again."""

import re

CODE_LETTERS = "23456789ABCDEFGHJKMNPQRSTVWXYZ"  # none that look like another
CODE_LENGTH = 6

STAMP = r"\d{4}-\d\d-\d\d \d\d:\d\d:\d\d [+-]\d\d:\d\d"
HEADING = re.compile(rf"## ({STAMP}) \[([^\]\n]{{1,80}})\](?: |$)")
HANDOVER = re.compile(
    rf"^## ({STAMP}) \[shiftlog\] .*Pick-up code: (\w{{{CODE_LENGTH}}})[ \t]*$", re.MULTILINE
)
RECEIPT = re.compile(r"[ \t>*_#+-]{0,12}picked up\b", re.IGNORECASE)
FENCE = re.compile(r"[ \t]{0,8}(`{3,}(?!.*`)|~{3,})")


def front_matter_end(text: str) -> int:
    """Where the notes proper begin. A leading rule with prose under it is not front matter."""
    found = re.match(
        r"(---|\+\+\+)[ \t]*\r?\n(?:#[^\n]*\n)*[\w\"'-][\w\"' -]*[:=].*?\n(?:\1|\.\.\.)[ \t]*(?:\r?\n|\Z)",
        text[:65536],
        re.DOTALL,
    )
    return found.end() if found else 0


def latest_code(text: str) -> str | None:
    found = HANDOVER.findall(text)
    return found[-1][1] if found else None


def could_mislead(row: str) -> bool:
    """Might this line of an entry's body be read as something more? It errs on the side of yes.

    The writer puts a backslash before such a line, and the reader takes it off again.
    """
    row = row.lstrip("\\").replace("\xa0", " ")
    if (
        re.match(r" {0,3}#{1,2}(?!#)|\s*(?:<!--|={3,}\s*$|-{3,}\s*$)", row)
        or FENCE.match(row)
        or RECEIPT.match(row)
    ):
        return True
    if not re.search(r"\d", row):
        return False
    from shiftlog.notes import lines  # compiling its patterns would double the time that `note` takes

    if found := lines.HEADING.match(row):
        return lines.heading(row[found.end() :]) is not None
    if row.lstrip().startswith("|"):
        return any(lines.row(cell, "") for cell in row.split("|"))
    return lines.other(row) is not None
