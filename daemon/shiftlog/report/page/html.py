"""Puts the page together. All that came from a chat, a commit or a person is escaped."""

import re
from collections.abc import Sequence
from datetime import tzinfo
from html import escape
from pathlib import Path

from shiftlog.config.schema import Config
from shiftlog.journal.store import HandoverRow, Journal
from shiftlog.report import audit, audit_text, digest, digest_text, layout, schema
from shiftlog.report.page import charts, period
from shiftlog.text.formatting import count, printable

DETAILED = 500  # handovers of each agent
_LEAD_IN = 300  # seconds drawn before the first shift: enough that no two labels show the same minute


def render(config: Config, status: schema.Status, since: float, until: float, now: float) -> str:
    tz, end = config.zone, min(until, now)
    with Journal(config.home.journal) as journal:
        periods = [
            period.read(config, journal, agent, since, until, now)
            for agent in status["agents"]
            if agent["name"] in config.agents
        ]
        day = digest.gather(config, journal, status, now - 86400, now)
        rows = {
            span.name: [_handover(journal, row, tz) for row in span.handovers[::-1][:DETAILED]]
            for span in periods
        }
    # A new installation would otherwise be a sliver at the right of an empty month.
    first_start = min((start for span in periods for start, _ in span.shifts), default=since)
    drawn_since = max(since, first_start - _LEAD_IN)
    totals = audit.summary([row for span in periods for row in span.handovers])
    missed = sum(len(span.missed) for span in periods)
    signs = [
        *(f"{sign} {receipt.replace('-', ' ')}" for receipt, sign in charts.SIGNS.items()),
        "∅ slot missed",
    ]
    body = [
        "<header><h1>shiftlog</h1>",
        f"<p>{layout.minute(since, tz)} to {layout.minute(end, tz)} ({escape(str(tz))})</p></header>",
        _digest(day) if end == now else "",  # it tells of the present
        f"<h2>Timelines</h2><p>{' '.join(audit_text.sentences(totals, missed))}</p>{charts.legend()}",
        *(
            f"<h3>{span.name} <small>{span.state}</small></h3>"
            + "".join(f'<p class="unread">{escape(printable(problem))}</p>' for problem in span.unread)
            + charts.timeline(span, drawn_since, end, tz)
            for span in periods
        ),
        '<h2>Receipts</h2><p class="legend">' + "".join(f"<span>{sign}</span>" for sign in signs) + "</p>",
        '<div class="calendars">'
        + "".join(charts.calendar(span, drawn_since, end, tz) for span in periods)
        + "</div>",
        "<h2>Entries</h2>",
        *(_entries(span, tz) for span in periods),
        "<h2>Handovers</h2>",
    ]
    for span in periods:
        older = len(span.handovers) - DETAILED
        body += [f"<h3>{span.name}</h3>", *(rows[span.name] or ["<p>None in this period.</p>"])]
        if older > 0:
            body.append(f"<p>{older:,} older ones are in <code>shiftlog audit</code>.</p>")
    style = Path(__file__).with_name("style.css").read_text(encoding="utf-8")
    return (
        '<!doctype html>\n<html lang="en"><head><meta charset="utf-8">'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        '<meta http-equiv="Content-Security-Policy" '
        "content=\"default-src 'none'; style-src 'unsafe-inline'\">"
        f"<title>shiftlog report</title><style>\n{style}</style></head><body>\n"
        + "\n".join(body)
        + "\n</body></html>\n"
    )


def _digest(day: digest.Digest) -> str:
    (title, waiting), *agents, (restarts, _) = digest_text.parts(day)
    needs = "".join(f"<li>{_with_code(text)}</li>" for _, text in waiting)
    html = [
        f'<section class="attention {"needed" * any(label == "!" for label, _ in waiting)}">',
        f"<h2>{title.rstrip('.')}</h2>{f'<ul>{needs}</ul>' if needs else ''}</section>",
        "<h2>The last 24 hours</h2>",
        *(f"<h3>{escape(name)}</h3>{_labelled(items)}" for name, items in agents),
        f"<p>{escape(restarts)}</p>",
    ]
    return "\n".join(html)


def _entries(span: period.Period, tz: tzinfo) -> str:
    newest_first = [(layout.minute(entry.at, tz), entry.text) for entry in reversed(span.entries)]
    summary = f"<b>{span.name}</b> <span>{count(len(newest_first), 'entry', 'entries')}</span>"
    return f"<details><summary>{summary}</summary>{_labelled(newest_first)}</details>"


def _labelled(items: Sequence[tuple[str, str]]) -> str:
    rows = (
        f"<dt>{escape(label.rstrip(':'))}</dt><dd>{escape(printable(text))}</dd>" for label, text in items
    )
    return f"<dl>{''.join(rows)}</dl>"


def _handover(journal: Journal, row: HandoverRow, tz: tzinfo) -> str:
    handover, fields = row.handover, audit.handover_json(row, tz)
    request, seed, screen = (
        journal.kept_text(row.agent, handover.number, kind) for kind in period.KEPT_TEXTS
    )
    gone = "Not kept."
    texts = {
        "What happened": "\n".join(line[2:] for line in audit_text.describe(fields)[1:]),
        "The request": request or (gone if handover.request_delivered else "None was typed."),
        **({"The recovered notes": fields["recovered_notes"]} if fields["recovered_notes"] else {}),
        "The last screen": screen or gone,
        "The seed": seed or (gone if handover.started_at else "None yet."),
    }
    summary = (
        f"<time>{layout.minute(handover.begun_at, tz)}</time> <b>{audit_text.outcome(fields)}</b> "
        f"<span>{handover.reason}; receipt {handover.receipt.replace('-', ' ')} "
        f"{charts.SIGNS[handover.receipt]}</span>"
    )
    inside = "".join(f"<h4>{title}</h4><pre>{escape(printable(text))}</pre>" for title, text in texts.items())
    name = charts.anchor(row.agent, handover)
    return f'<details><summary>{summary}</summary><div id="{name}">{inside}</div></details>'


def _with_code(sentence: str) -> str:
    return re.sub(r"`([^`]+)`", r"<code>\1</code>", escape(printable(sentence)))
