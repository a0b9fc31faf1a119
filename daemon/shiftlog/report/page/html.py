"""Puts the page together. All that came from a chat, a commit or a person is escaped."""

import re
from datetime import tzinfo
from html import escape
from pathlib import Path

from shiftlog.config.schema import Config
from shiftlog.journal.store import HandoverRow, Journal
from shiftlog.report import audit, layout, overview
from shiftlog.report.page import charts, period
from shiftlog.text import printable

DETAILED = 500  # handovers of each agent


def render(config: Config, since: float) -> str:
    found = overview.status(config, None)
    now, tz = found.now, found.tz
    with Journal(config.home.journal) as journal:
        periods = [period.read(config, journal, agent, since, now) for agent in found.agents]
        rows = {
            one.status.name: [_handover(journal, row, tz) for row in one.handovers[::-1][:DETAILED]]
            for one in periods
        }
    # A new installation would otherwise be a sliver at the right of an empty month.
    since = max(since, min((start for one in periods for start, _ in one.shifts), default=since) - 60)
    needs = (
        [] if found.daemon_pid is not None else ["The daemon is not running, so nothing will be restarted."]
    )
    needs += found.warnings
    needs += [problem for one in periods for problem in (*one.status.problems, *one.unread)]
    totals = audit.summary([row for one in periods for row in one.handovers])
    signs = [
        *(f"{sign} {receipt.replace('-', ' ')}" for receipt, sign in charts.SIGNS.items()),
        "∅ slot missed",
    ]
    body = [
        "<header><h1>shiftlog</h1>",
        f"<p>{layout.minute(since, tz)} to {layout.minute(now, tz)} ({escape(str(tz))})</p></header>",
        f'<section class="attention {"needed" * bool(needs)}">',
        f"<h2>{'Needs a person' if needs else 'Nothing needs a person'}</h2>",
        "<ul>" + "".join(f"<li>{_with_code(need)}</li>" for need in needs) + "</ul>" if needs else "",
        f"</section><p>{' '.join(audit.sentences(totals, sum(len(one.missed) for one in periods)))}</p>",
        f"<h2>Timelines</h2>{charts.legend()}",
        *(
            f"<h3>{one.status.name} <small>{one.status.state.public}</small></h3>"
            f"{charts.timeline(one, since, now, tz)}"
            for one in periods
        ),
        '<h2>Receipts</h2><p class="legend">' + "".join(f"<span>{sign}</span>" for sign in signs) + "</p>",
        '<div class="calendars">'
        + "".join(charts.calendar(one, since, now, tz) for one in periods)
        + "</div>",
        "<h2>Handovers</h2>",
    ]
    for one in periods:
        older = len(one.handovers) - DETAILED
        body += [f"<h3>{one.status.name}</h3>", *(rows[one.status.name] or ["<p>None in this period.</p>"])]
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


def _handover(journal: Journal, row: HandoverRow, tz: tzinfo) -> str:
    handover = row.handover
    request, seed, screen = (
        journal.kept_text(row.agent, handover.number, kind) for kind in period.KEPT_TEXTS
    )
    gone = "Not kept."
    texts = {
        "What happened": "\n".join(line[2:] for line in audit.describe(row, tz)[1:]),
        "The request": request or (gone if handover.request_delivered else "None was typed."),
        "The last screen": screen or gone,
        "The seed": seed or (gone if handover.started_at else "None yet."),
    }
    summary = (
        f"<time>{layout.minute(handover.begun_at, tz)}</time> <b>{audit.outcome(handover)}</b> "
        f"<span>{handover.reason}; receipt {handover.receipt.replace('-', ' ')} "
        f"{charts.SIGNS[handover.receipt]}</span>"
    )
    inside = "".join(f"<h4>{title}</h4><pre>{escape(printable(text))}</pre>" for title, text in texts.items())
    name = charts.anchor(row.agent, handover)
    return f'<details><summary>{summary}</summary><div id="{name}">{inside}</div></details>'


def _with_code(sentence: str) -> str:
    return re.sub(r"`([^`]+)`", r"<code>\1</code>", escape(printable(sentence)))
