"""Whether one line, taken alone, looks like the start of an entry.

There is a function for each shape of line: `read_heading`, `read_text_line` and `read_table_row`. Each
takes off the Markdown, has stamps.py read a stamp where that shape may have one, and turns the line down
if the words beside the stamp make it prose or a plan. outline.py has the last word, since it knows what
surrounds the line.
"""

import re
from typing import Literal, NamedTuple

from shiftlog.notes.reading import plans
from shiftlog.notes.stamps import stamps
from shiftlog.notes.stamps.stamps import Stamp

STAMP_REACH = 200  # characters; a stamp further into its line than this is in prose
_COLUMN_LIMIT = 20  # of a wider table, the other columns are not read
_LAST_WORD_REACH = 8  # characters at the end of a line, enough for the longest of PREPOSITION

# "bare" is a line with no Markdown before it, and "updated" is "Last updated: ...". A "record" is a line of
# JSON, a "clock" is org's note of work, and a "file" is the text of a file that only its name dates.
Kind = Literal["heading", "bullet", "bare", "table row", "updated", "record", "clock", "file"]

HEADING_PREFIX = re.compile(r" {0,3}(#{1,6})(?:[ \t]+|$|(?=\d))")
BULLET = re.compile(r"(?:[-*+•]|\d{1,3}[.)])[ \t]+(?:\[[xX]\] +)?")
# What may stand before a stamp without being words: brackets, rules, arrows and emoji.
_DECORATION = re.compile(r"(?:[\[(<=#─━~ \t]|-{2,}|[\u2190-\u2bff\ufe0f\U0001f000-\U0001faff])*")
_LABEL = re.compile(
    r"(?:date|time|timestamp|when|logged|(?:session|entry|update|shift)(?: #?\d+)?) ?(?::|[-–—]) *\[?", re.I
)
_UPDATED = re.compile(r"(?:last )?(?:updated?|modified|edited)(?: on| at)?:? *", re.I)
_AUTHOR_FIRST = re.compile(r"[A-Za-z][\w./-]{0,39}\] *\[?")
# The start of a word that could be a number, a month, a weekday or "the".
_STAMP_START = re.compile(r"(?<![\w./:+#-])[\dADFJMNOSTWadfjmnostw]")
_WORD_START = re.compile(r"(?<![\w./:+#-])\w")
_EMPHASIS = str.maketrans({"*": None, "`": None, "\xa0": " ", "\u202f": " ", "\u2009": " ", "\u2011": "-"})
_UNDERSCORES = re.compile(r"(?<![^\W_])_+|_+(?![^\W_])")

# The punctuation between a stamp and the text of its entry.
_SEPARATOR = re.compile(r"[*_`\])>]*[\s:：|·–—-]*(?:[*_]+ )?")
# What follows a stamp that is in a plan, and one that is part of a sentence.
PLAN_AFTER = re.compile(
    r"\W{0,6}(?:deadline|due\b|to-?do\b|planned\W*(?::|\)|$)"
    r"|will\b|remind(?:er| me)\b)|.*\(planned\)",
    re.I,
)
_PROSE_AFTER = re.compile(
    r"'s\b|,? (?:is|was|are|were|would|should|could|can|might|seems|works|suits|marks|and|or|but|so|"
    r"which|when|"
    r"because|if|until|onwards?|every|each|tomorrow|next|of|sharp)\b|\.(?:$| [A-Z])"
)
LOG_WORD = (
    r"notes?|log|journal|diary|session|entry|updates?|progress|handover|hand-?off|status|summary|report|shift"
)
# How a label ends when a heading's stamp follows it: "Session 4 (" or "Notes for ".
_LABEL_END = re.compile(
    rf"(?:[-–—:|(\[,·•@/]|\b(?:{LOG_WORD}|day \d+)(?: (?:for|of|on|from|at|as of))?) *$", re.I
)
_HEADING_END = re.compile(r"[ :)\]#]*+(?:[(\[][^()\[\]]*[)\]][ :#]*)*")  # nothing, or remarks in brackets
_WIDE_LABEL_END = re.compile(r"[：（【，｜] *$")  # the same in Chinese and Japanese punctuation
PREPOSITION = re.compile(
    r"\b(?:for|of|on|from|at|by|to|until|till|since|before|after|the|about|and|is|was|in)$", re.I
)


class StampedLine(NamedTuple):
    kind: Kind
    stamp: Stamp
    rest: str  # the text of the entry on this line
    label: str = ""  # the words before the stamp, if they are part of the entry's text


def without_emphasis(text: str) -> str:
    """The start of `text`, as far as a stamp may be, with no emphasis and with plain spaces and hyphens."""
    text = text[:STAMP_REACH]
    if not text.isascii() or "*" in text or "`" in text:
        text = text.translate(_EMPHASIS)
    return _UNDERSCORES.sub("", text) if "_" in text else text


def read_heading(title: str, *, foreign: bool = False) -> StampedLine | None:
    """Read a heading, given without its #s. Its stamp may follow a label, but not a sentence."""
    text = without_emphasis(title)
    for word in (_STAMP_START if text.isascii() and not foreign else _WORD_START).finditer(text):
        if not (stamp := stamps.read(text, word.start(), foreign=foreign)):
            continue
        before, after = text[: word.start()], text[stamp.end :]
        stamp_first = not before or _DECORATION.fullmatch(before) is not None
        if not stamp_first and not _is_label(before, after):
            if not _WIDE_LABEL_END.search(before) or plans.ENGLISH.search(before):
                return None
            stamp.is_foreign = True
        if stamp.seconds is None and PLAN_AFTER.match(after):
            return None
        rest = _text_after(title, text, stamp) if stamp_first else title.strip()
        return StampedLine("heading", stamp, rest, "" if stamp_first else before)
    return None


def _is_label(before: str, after: str) -> bool:
    """Whether what stands before a heading's stamp is a label, and no sentence or plan."""
    is_last = _HEADING_END.fullmatch(after) and not plans.is_named_in(after)
    ends_heading = is_last and not PREPOSITION.search(before.rstrip())
    return bool(ends_heading or _LABEL_END.search(before)) and not plans.ENGLISH.search(before)


def read_text_line(line: str, previous: str = "", *, foreign: bool = False) -> StampedLine | None:
    """Read a bullet or a bare line. `previous` is the line above, whose sentence this one may continue."""
    line = line.lstrip()
    bullet = BULLET.match(line)
    if bullet and line[0].isdecimal() and _number_is_in_stamp(line, bullet.end(), foreign):
        bullet = None
    source = line[bullet.end() :] if bullet else line
    text = without_emphasis(source)
    decoration = _DECORATION.match(text)
    assert decoration  # the pattern matches the empty string
    start = decoration.end()
    kind: Kind = "bullet" if bullet else "bare"
    stamp = stamps.read(text, start, foreign=foreign)
    if not stamp:
        label = _LABEL.match(text, start)
        if not label and start > 0:  # the "[" of "[author]" was taken as decoration
            label = _AUTHOR_FIRST.match(text, start)
        if not label and (label := _UPDATED.match(text, start)):
            kind = "updated"
        if not label or not (stamp := stamps.read(text, label.end(), foreign=foreign)):
            return None

    after = text[stamp.end :]
    if after[:1].isalnum() or PLAN_AFTER.match(after):
        return None
    is_set_off = start > 0 or source[0] in "*_`"  # by decoration or emphasis, which prose would not have
    if not is_set_off:
        continues_sentence = not bullet and PREPOSITION.search(previous[-_LAST_WORD_REACH:].rstrip())
        if continues_sentence or _PROSE_AFTER.match(after):
            return None
    return StampedLine(kind, stamp, _text_after(source, text, stamp))


def _number_is_in_stamp(line: str, number_end: int, foreign: bool) -> bool:
    """Whether what looks like the number of a list item is the start of a stamp, as in "5. Oct 2026"."""
    text = without_emphasis(line)
    return stamps.read(text, foreign=foreign) is not None and stamps.read(text, number_end) is None


def read_table_row(line: str, header: str, *, foreign: bool = False) -> StampedLine | None:
    """Read a table row. Its stamp is in the columns titled as dates or times, or else in its first cell."""
    cells, titles = _cells(line), _cells(header)
    time_columns = [
        n
        for n, title in enumerate(titles)
        if re.match(r"(?i)(date|day|time(stamp)?|when)\b(?! (spent|taken))", title)
    ]
    columns = [n for n in time_columns or [0] if n < len(cells)]
    if not columns or any(
        plans.ENGLISH.search(title) for n, title in enumerate(titles) if n in (0, *columns)
    ):
        return None
    if any(re.fullmatch(r"(?i)planned|to-?do|upcoming|scheduled", cell) for cell in cells):
        return None
    text = " ".join(cells[n] for n in columns)
    if zone := re.search(r"\(([A-Z][\w/+:-]+)\)", titles[columns[-1]]):  # a title such as "Time (UTC)"
        text += f" {zone[1]}"
    stamp = stamps.read(text, foreign=foreign)
    rest = " | ".join(cell for n, cell in enumerate(cells) if n not in columns)
    return StampedLine("table row", stamp, rest) if stamp else None


def _cells(line: str) -> list[str]:
    """The cells of a table row. There is always at least one."""
    return [without_emphasis(cell).strip() for cell in line.strip().strip("|").split("|")[:_COLUMN_LIMIT]]


def _text_after(source: str, text: str, stamp: Stamp) -> str:
    """What follows the stamp in `source`. The stamp was read from `text`, which is that without emphasis."""
    through_stamp = text[: stamp.end].rstrip()
    last_index = len(through_stamp) - 1
    if not source.startswith(through_stamp):
        # Taking out emphasis moved the stamp. Find its last character again by counting occurrences.
        last_character, last_index = through_stamp[-1], -1
        for _ in range(through_stamp.count(last_character)):
            last_index = source.find(last_character, last_index + 1)
    separator = _SEPARATOR.match(source, last_index + 1)
    assert separator  # the pattern matches the empty string
    return source[separator.end() :].rstrip()
