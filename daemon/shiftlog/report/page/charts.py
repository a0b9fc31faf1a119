"""The timeline and the calendar. Every outcome has a shape of its own, so neither depends on colour."""

from datetime import date, datetime, timedelta, tzinfo
from html import escape

from shiftlog.report import audit, audit_text, layout
from shiftlog.report.page.period import Period
from shiftlog.shift.model import Ending, Handover, NotesOutcome, Receipt
from shiftlog.text.formatting import one_line, printable

SHAPES = {
    "clean": '<circle r="4.5" class="good"/>',
    "nothing new": '<circle r="3.5" class="hollow"/>',
    "no notes": '<rect x="-4.5" y="-4.5" width="9" height="9" class="bad"/>',
    "forced": '<path d="M0-6 6 5H-6Z" class="warn"/>',
    "crashed": '<path d="M-5-5 5 5M5-5-5 5" class="cross"/>',
    "under way": '<path d="M0-5 5 0 0 5-5 0Z" class="hollow"/>',
}
# Worst first: a day shows the worst of its receipts.
SIGNS = {
    Receipt.MISSING: "✗",
    Receipt.UNVERIFIED: "?",
    Receipt.PENDING: "…",
    Receipt.VERIFIED: "✓",
    Receipt.NOT_NEEDED: "–",
}
CALENDAR_DAYS = 53 * 7  # a year, in whole weeks
# The height of each lane's middle, in pixels from the top.
_LANES = {"Handovers": 10, "Shifts": 32, "Entries": 54, "Commits": 74}
# How the label of each grid line is aligned, so that those at the edges stay inside the chart.
_GRID_ALIGNMENTS = ("start", "middle", "middle", "middle", "end")
_HOURS_SHOWN_UP_TO = 3 * 86400  # a longer timeline is labelled with dates


def anchor(agent: str, handover: Handover) -> str:
    """The id of a handover's part of the page, to which its mark on the timeline links."""
    return f"{agent}-{handover.number}"


def legend() -> str:
    """The key to the timeline's shapes. It also defines the hatching that fills each gap."""
    samples = {**SHAPES, "shift": '<rect x="-7" y="-5" width="14" height="10" class="shift"/>'}
    samples["gap with no notes"] = '<rect x="-7" y="-5" width="14" height="10" class="gap"/>'
    items = (
        f'<span><svg viewBox="-8 -8 16 16" aria-hidden="true">{shape}</svg>{name}</span>'
        for name, shape in samples.items()
    )
    hatch = '<pattern id="hatch" width="4" height="4" patternUnits="userSpaceOnUse">'
    hatch += '<path d="M0 4 4 0"/></pattern>'
    return f'<p class="legend">{"".join(items)}<svg class="defs" aria-hidden="true">{hatch}</svg></p>'


def timeline(period: Period, since: float, now: float, tz: tzinfo) -> str:
    """One agent's handovers, shifts, entries and commits from `since` to `now`, as SVG.

    Positions are percentages, so that it fits any width while its marks and text keep their size.
    """

    def x(at: float) -> float:
        return round(100 * (min(max(at, since), now) - since) / (now - since), 3)

    def bar(kind: str, start: float, end: float) -> str:
        span = f"{kind}: {layout.minute(start, tz)} to {layout.minute(end, tz)}"
        position = f'x="{x(start)}%" width="{x(end) - x(start):.3f}%" y="25" height="14"'
        return f'<rect class="{kind}" {position}><title>{span}</title></rect>'

    def tick(lane: str, at: float, text: str) -> str:
        position = f'x1="{x(at)}%" x2="{x(at)}%" y1="{_LANES[lane] - 6}" y2="{_LANES[lane] + 6}"'
        title = f"<title>{layout.minute(at, tz)} {escape(printable(text))}</title>"
        return f'<line class="{lane.lower()}" {position}>{title}</line>'

    name, parts = period.name, []
    label_format = "%d %b" if now - since > _HOURS_SHOWN_UP_TO else "%H:%M"
    for step, alignment in enumerate(_GRID_ALIGNMENTS):
        at = since + (now - since) * step / (len(_GRID_ALIGNMENTS) - 1)
        label = datetime.fromtimestamp(at, tz).strftime(label_format)
        parts.append(f'<line class="grid" x1="{x(at)}%" x2="{x(at)}%" y1="0" y2="86"/>')
        parts.append(f'<text x="{x(at)}%" y="99" text-anchor="{alignment}">{label}</text>')
    parts += [bar("shift", start, end) for start, end in period.shifts if end > since]
    parts += [tick("Entries", at, one_line(text, 100)) for at, text, _ in period.entries if at >= since]
    parts += [
        tick("Commits", commit.at, commit.subject) for commit in period.commits if since <= commit.at <= now
    ]
    for row in period.handovers:
        handover = row.handover
        if handover.notes is NotesOutcome.NONE and handover.last_note_at and handover.stopped_at:
            parts.append(bar("gap", min(handover.last_note_at, handover.stopped_at), handover.stopped_at))
        outcome = audit_text.outcome(audit.handover_json(row, tz))
        title = f"<title>{layout.minute(handover.begun_at, tz)} {outcome}</title>"
        mark = f'<svg x="{x(handover.begun_at)}%" y="10">{SHAPES[_shape_name(handover)]}</svg>'
        parts.append(f'<a href="#{anchor(name, handover)}">{title}{mark}</a>')
    lanes = "".join(f"<span>{lane}</span>" for lane in _LANES)
    chart = (
        f'<svg width="100%" height="104" role="group" aria-label="Timeline of {name}">{"".join(parts)}</svg>'
    )
    return f'<div class="timeline"><div>{lanes}</div>{chart}</div>'


def calendar(period: Period, since: float, now: float, tz: tzinfo) -> str:
    """A table of weeks, in which each day shows its worst receipt, or that a slot was missed."""

    def day_of(at: float) -> date:
        return datetime.fromtimestamp(at, tz).date()

    receipts: dict[date, set[Receipt]] = {}
    for _, handover, _ in period.handovers:
        receipts.setdefault(day_of(handover.begun_at), set()).add(handover.receipt)
    missed, last = set(map(day_of, period.missed)), day_of(now)
    first = max(day_of(since), last - timedelta(CALENDAR_DAYS))

    def cell(day: date) -> str:
        if not first <= day <= last:
            return "<td></td>"
        worst = next((receipt for receipt in SIGNS if receipt in receipts.get(day, ())), None)
        if worst:
            sign, outcome = SIGNS[worst], worst.value
        elif day in missed:
            sign, outcome = "∅", "missed"
        else:
            sign, outcome = "&nbsp;", "none"
        return f'<td class="{outcome}" title="{day}: {outcome}"><small>{day.day}</small>{sign}</td>'

    monday, rows = first - timedelta(first.weekday()), []
    while monday <= last:
        rows.append(f"<tr>{''.join(cell(monday + timedelta(offset)) for offset in range(7))}</tr>")
        monday += timedelta(7)
    heading = "".join(f"<th>{day}</th>" for day in ("Mo", "Tu", "We", "Th", "Fr", "Sa", "Su"))
    caption = f"<caption>{period.name}</caption>"
    return f'<table class="calendar">{caption}<tr>{heading}</tr>{"".join(rows)}</table>'


def _shape_name(handover: Handover) -> str:
    """The key in SHAPES for how this handover went."""
    if handover.stop is None or handover.notes is None:
        return "under way"
    if handover.stop is not Ending.CLEAN:
        return handover.stop.value
    return {
        NotesOutcome.WRITTEN: "clean",
        NotesOutcome.NONE: "no notes",
        NotesOutcome.NOT_NEEDED: "nothing new",
    }[handover.notes]
