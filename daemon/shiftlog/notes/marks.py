"""The lines that shiftlog itself writes in a notes file, and how to know them again."""

import re
from datetime import datetime

CODE_LETTERS = "23456789ABCDEFGHJKMNPQRSTVWXYZ"  # none that look like another
CODE_LENGTH = 6

_FRONT_MATTER_LIMIT = 65536  # characters; this bounds the search when an opening rule is never closed
_STAMP_REACH = 60  # characters; a stamp further into a receipt is part of its text

STAMP = r"\d{4}-\d\d-\d\d \d\d:\d\d:\d\d [+-]\d\d:\d\d"
# The start of an entry or a handover line: "## 2026-10-05 15:40:12 +01:00 [dray] ".
OWN_HEADING = re.compile(rf"## {STAMP} \[(?P<author>[^\]\n]{{1,80}})\](?: |$)")
HANDOVER = re.compile(rf"^## {STAMP} \[shiftlog\] .*Pick-up code: (\w{{{CODE_LENGTH}}})[ \t]*$", re.MULTILINE)
RECEIPT = re.compile(r"[ \t>*_#+-]{0,12}picked up\b", re.IGNORECASE)
RECOVERED = " (recovered)"  # ends the author of an entry that a copy of a chat wrote
RECOVERED_TITLE = "Written afterwards by a copy of the chat, which could check nothing"
OWNER = " (owner)"  # ends the author of an entry or a receipt that the owner added
AGENDA = " (agenda)"  # ends the author of an entry that only changes the agenda
PIN = "(pinned)"  # a line of an entry that is never archived
FENCE = re.compile(r"[ \t]{0,8}(`{3,}(?!.*`)|~{3,})")
# Lines that mean something only in org: a drawer, a block, a record of work, a headline with a stamp.
ORG_ONLY = re.compile(
    r"\s*(?::(?:PROPERTIES|LOGBOOK|END):|(?i:#\+(?:begin|end)_)|(?:CLOCK|CLOSED|SCHEDULED|DEADLINE): *[\[<]"
    r'|- State "|- Note taken on )|\*+ .*[\[<]\d{4}-\d\d-\d\d'
)
# The top of an org file: a line for the editor, a property drawer, and keywords that are about the file.
_ORG_TOP = (
    r"(?i)(?:#[^\n]*-\*-[^\n]*\borg\b[^\n]*\n)?"
    r"(?:(?:#(?: [^\n]*)?\r?\n)*[ \t]*:PROPERTIES:[ \t\r]*\n"
    r"(?:[ \t]*:[^\n]*\n)*?[ \t]*:END:[ \t\r]*(?:\n|\Z))?"
    r"(?:(?:[ \t\r]*\n)*#\+(?!name:|caption:|attr_|results:)\w+:[^\n]*(?:\n|\Z))*"
)


def front_matter_end(text: str) -> int:
    """The index just past the front matter, or 0. A leading rule with prose under it is none.

    The drawer and keywords at the top of an org file count, since nothing may come before them either.
    """
    if text.startswith(("#", ":")) and (top := re.match(_ORG_TOP, text[:_FRONT_MATTER_LIMIT])):
        return top.end()
    match = re.match(
        r"(---|\+\+\+)[ \t]*\r?\n(?:#[^\n]*\n)*[\w\"'-][\w\"' -]*[:=].*?\n(?:\1|\.\.\.)[ \t]*(?:\r?\n|\Z)",
        text[:_FRONT_MATTER_LIMIT],
        re.DOTALL,
    )
    return match.end() if match else 0


def latest_code(text: str) -> str | None:
    """The pick-up code of the last handover line."""
    codes = HANDOVER.findall(text)
    return codes[-1] if codes else None


def time_in(row: str) -> float | None:
    """The time of a heading, a receipt or a handover line, if it is stamped as shiftlog stamps them."""
    match = re.search(STAMP, row[:_STAMP_REACH])
    if not match:
        return None
    local_time, _, offset = match[0].rpartition(" ")
    try:
        return datetime.fromisoformat(local_time + offset).timestamp()
    except (ValueError, OverflowError):
        return None


def unescaped(body: list[str]) -> list[str]:
    """The lines without the backslashes that `writer.escaped` added."""
    return [row[1:] if row.startswith("\\") and could_mislead(row[1:]) else row for row in body]


def could_mislead(row: str) -> bool:
    """Whether this line of an entry's body might be read as more than text. It errs on the side of yes.

    The writer puts a backslash before such a line, and the reader takes it off again.
    """
    row = row.lstrip("\\").replace("\xa0", " ")
    if (
        re.match(r" {0,3}#{1,2}(?!#)|\s*(?:<!--|={3,}\s*$|-{3,}\s*$)", row)
        or FENCE.match(row)
        or RECEIPT.match(row)
        or ORG_ONLY.match(row)
    ):
        return True
    if not re.search(r"\d", row):
        return False
    from shiftlog.notes.reading import lines  # compiling its patterns would double the time that `note` takes

    if row.startswith("{"):
        from shiftlog.notes.reading import json_lines

        return json_lines.read_record(row) is not None
    if prefix := lines.HEADING_PREFIX.match(row):
        return lines.read_heading(row[prefix.end() :]) is not None
    if row.lstrip().startswith("|"):
        return any(lines.read_table_row(cell, "") for cell in row.split("|"))
    return lines.read_text_line(row) is not None
