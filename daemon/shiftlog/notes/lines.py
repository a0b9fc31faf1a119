"""Does one line begin an entry? A time in prose or in a plan does not."""

import re
from typing import NamedTuple

from shiftlog.notes import stamps
from shiftlog.notes.stamps import Stamp

REACH = 200  # a stamp further into its line than this is in prose

HEADING = re.compile(r" {0,3}(#{1,6})(?:[ \t]+|$|(?=\d))")
_BULLET = re.compile(r"(?:[-*+•]|\d{1,3}[.)])[ \t]+(?:\[[xX]\] +)?")
_OPENERS = re.compile(r"(?:[\[(<=#─━~ \t]|-{2,}|[\u2190-\u2bff\ufe0f\U0001f000-\U0001faff])*")
_LABEL = re.compile(
    r"(?:date|time|timestamp|when|logged|(?:session|entry|update|shift)(?: #?\d+)?) ?(?::|[-–—]) *\[?", re.I
)
_UPDATED = re.compile(r"(?:last )?(?:updated?|modified|edited)(?: on| at)?:? *", re.I)
_AUTHOR_FIRST = re.compile(r"[A-Za-z][\w./-]{0,39}\] *\[?")
_WORD = re.compile(r"(?<![\w./:+#-])[\dADFJMNOSTWadfjmnostw]")
_EMPHASIS = str.maketrans({"*": None, "`": None, "\xa0": " ", "\u202f": " ", "\u2009": " ", "\u2011": "-"})
_UNDERSCORES = re.compile(r"(?<![^\W_])_+|_+(?![^\W_])")

_AFTER_STAMP = re.compile(r"[*_`\])>]*[\s:|·–—-]*(?:[*_]+ )?")
_PLAN_WORDS = (
    r"plans?|planned|planning|to-?dos?|to do|next|upcoming|schedule[ds]?|deadlines?|due|eta|roadmap|tomorrow"
    r"|agenda|milestones?|calendar|reminders?|later|backlog|targets?|goals?|coming up|follow-?ups?|expires?"
)
PLAN = re.compile(rf"\b(?:{_PLAN_WORDS})\b", re.I)
_PLAN_AFTER = re.compile(
    r"\W{0,6}(?:deadline|due\b|to-?do\b|planned\W*(?::|\)|$)"
    r"|will\b|remind(?:er| me)\b)|.*\(planned\)",
    re.I,
)
_PROSE_AFTER = re.compile(
    r"'s\b|,? (?:is|was|are|were|would|should|could|can|might|seems|works|suits|marks|and|or|but|so|"
    r"which|when|"
    r"because|if|until|onwards?|every|each|tomorrow|next|of|sharp)\b|\.(?:$| [A-Z])"
)
_LOG_WORD = (
    r"notes?|log|journal|diary|session|entry|updates?|progress|handover|hand-?off|status|summary|report|shift"
)
_HEADING_LEAD = re.compile(
    rf"(?:[-–—:|(\[,·•@/]|\b(?:{_LOG_WORD}|day \d+)(?: (?:for|of|on|from|at|as of))?) *$", re.I
)
_PREPOSITION = re.compile(
    r"\b(?:for|of|on|from|at|by|to|until|till|since|before|after|the|about|and|is|was|in)$", re.I
)


class Line(NamedTuple):
    kind: str  # heading, bullet, bare, row, or updated ("Last updated: ...")
    stamp: Stamp
    rest: str
    leads: bool = True  # the stamp is the first thing on the line


def plain(text: str) -> str:
    text = text[:REACH]
    if not text.isascii() or "*" in text or "`" in text:
        text = text.translate(_EMPHASIS)
    return _UNDERSCORES.sub("", text) if "_" in text else text


def heading(title: str) -> Line | None:
    """`title` is the heading without its #s. Its stamp may follow a label, but not a sentence."""
    text = plain(title)
    for word in _WORD.finditer(text):
        if not (stamp := stamps.read(text, word.start())):
            continue
        before, rest = text[: word.start()], text[stamp.end :]
        leads = _OPENERS.fullmatch(before) is not None
        if not leads and not _is_label(before, rest):
            return None
        if stamp.seconds is None and _PLAN_AFTER.match(rest):
            return None
        return Line("heading", stamp, _rest(title, text, stamp) if leads else title.strip(), leads)
    return None


def _is_label(before: str, after: str) -> bool:
    """Is what stands before a heading's stamp a label, and no sentence or plan?"""
    ends_heading = not after.strip(" :)]#") and not _PREPOSITION.search(before.rstrip())
    return bool(ends_heading or _HEADING_LEAD.search(before)) and not PLAN.search(before)


def other(line: str, previous: str = "") -> Line | None:
    """A bullet or a bare line. `previous` is the line above, if it was prose."""
    line = line.lstrip()
    bullet = _BULLET.match(line)
    if (
        bullet
        and line[0].isdecimal()
        and stamps.read(plain(line))
        and not stamps.read(plain(line), bullet.end())
    ):
        bullet = None  # "5. Oct 2026"
    source = line[bullet.end() :] if bullet else line
    text = plain(source)
    opened = _OPENERS.match(text)
    assert opened
    start, kind = opened.end(), "bullet" if bullet else "bare"
    stamp = stamps.read(text, start)
    if not stamp:
        lead = _LABEL.match(text, start) or (_AUTHOR_FIRST.match(text, start) if start else None)
        if not lead and (lead := _UPDATED.match(text, start)):
            kind = "updated"
        if not lead or not (stamp := stamps.read(text, lead.end())):
            return None
    rest = text[stamp.end :]
    marked = start > 0 or source[0] in "*_`"
    wrapped = not bullet and not marked and _PREPOSITION.search(previous[-8:].rstrip())
    if wrapped or _PLAN_AFTER.match(rest) or (not marked and _PROSE_AFTER.match(rest)) or rest[:1].isalnum():
        return None
    return Line(kind, stamp, _rest(source, text, stamp))


def row(line: str, header: str) -> Line | None:
    """A table row, by its column of dates or times, or else by its first cell."""
    cells = [plain(cell).strip() for cell in line.strip().strip("|").split("|")[:20]]
    titles = [plain(cell).strip() for cell in header.strip().strip("|").split("|")[:20]]
    timed = [
        n
        for n, title in enumerate(titles)
        if re.match(r"(?i)(date|day|time(stamp)?|when)\b(?! (spent|taken))", title)
    ]
    columns = [n for n in timed or [0] if n < len(cells)]
    if not columns or any(PLAN.search(title) for n, title in enumerate(titles) if n in (0, *columns)):
        return None
    if any(re.fullmatch(r"(?i)planned|to-?do|upcoming|scheduled", cell) for cell in cells):
        return None
    text = " ".join(cells[n] for n in columns)
    if zone := re.search(r"\(([A-Z][\w/+:-]+)\)", titles[columns[-1]] if columns[-1] < len(titles) else ""):
        text += f" {zone[1]}"
    stamp = stamps.read(text)
    rest = " | ".join(cell for n, cell in enumerate(cells) if n not in columns)
    return Line("row", stamp, rest) if stamp else None


def _rest(source: str, text: str, stamp: Stamp) -> str:
    """What follows the stamp, with its own emphasis kept."""
    stamped = text[: stamp.end].rstrip()
    at = len(stamped) - 1
    if not source.startswith(stamped):  # emphasis was taken out, so find its last character again
        at = -1
        for _ in range(stamped.count(stamped[-1])):
            at = source.find(stamped[-1], at + 1)
    gap = _AFTER_STAMP.match(source, at + 1)
    assert gap
    return source[gap.end() :].rstrip()
