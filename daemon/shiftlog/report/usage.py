"""Tokens and money, added up. A cost that is not known is None, and never zero."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime

from shiftlog.config.prices import Price
from shiftlog.config.schema import Config
from shiftlog.control import api
from shiftlog.journal.usage import KINDS, Spent
from shiftlog.report import layout


class Day(api.Usage):
    day: str
    agent: str
    model: str
    handovers: api.Usage  # the part that went on signing for notes, writing them and recovering them


def total(rows: Iterable[Spent], prices: Mapping[str, Price]) -> api.Usage:
    used = [row for row in rows if row.input or row.cache_read or row.cache_write or row.output]
    costs = [_cost(row, prices) for row in used]
    known = [cost for cost in costs if cost is not None]
    known_cost = round(sum(known), 6) if known else None
    return api.Usage(
        input=sum(row.input for row in used),
        cache_read=sum(row.cache_read for row in used),
        cache_write=sum(row.cache_write for row in used),
        output=sum(row.output for row in used),
        cost=known_cost if len(known) == len(costs) else None,
        known_cost=known_cost,
    )


def _cost(row: Spent, prices: Mapping[str, Price]) -> float | None:
    """The owner's prices count first, since a harness knows only list prices."""
    price = prices.get(row.model)
    parts = [(getattr(row, kind), getattr(price, kind, None)) for kind in KINDS if getattr(row, kind)]
    if any(rate is None for _, rate in parts):
        return row.cost
    return float(sum(tokens * rate for tokens, rate in parts if rate) / 1e6)


def by_day(rows: Sequence[tuple[str, Spent]], config: Config) -> list[Day]:
    groups = defaultdict(list)
    for agent, row in rows:
        groups[f"{datetime.fromtimestamp(row.at, config.zone):%Y-%m-%d}", agent, row.model].append(row)
    return [
        Day(
            day=day,
            agent=agent,
            model=model,
            **total(group, config.prices),
            handovers=total((row for row in group if row.for_handover), config.prices),
        )
        for (day, agent, model), group in sorted(groups.items())
    ]


# As text


def tokens(usage: api.Usage) -> int:
    return usage["input"] + usage["cache_read"] + usage["cache_write"] + usage["output"]


def brief(number: int) -> str:
    """ "950", "12.3k" or "4.56M"."""
    for size, letter in ((1e9, "B"), (1e6, "M"), (1e3, "k")):
        if number >= size * 0.9995:
            return f"{number / size:.3g}{letter}"
    return str(number)


def dollars(amount: float) -> str:
    return "<$0.01" if 0 < amount < 0.005 else f"${amount:,.2f}"


def in_words(usage: api.Usage) -> str:
    if not tokens(usage):
        return "no tokens counted"
    cost = "cost unknown" if usage["known_cost"] is None else dollars(usage["known_cost"])
    is_partly_known = usage["cost"] is None and usage["known_cost"] is not None
    return f"{brief(tokens(usage))} tokens, {cost}" + " and some of unknown cost" * is_partly_known


def render(days: Sequence[Day], in_all: api.Usage, handovers: api.Usage) -> list[str]:
    rows = [["DAY", "AGENT", "MODEL", "INPUT", "CACHED", "WRITTEN", "OUTPUT", "COST"]]
    for day in days:
        counts = (day["input"], day["cache_read"], day["cache_write"], day["output"])
        cost = "?" if day["known_cost"] is None else dollars(day["known_cost"]) + "+" * (day["cost"] is None)
        rows.append([day["day"][5:], day["agent"], day["model"] or "?", *map(brief, counts), cost])
    if layout.fits(rows):
        lines = layout.table(rows)
    else:
        said = ((f"{day['day'][5:]} ", f"{day['agent']}, {day['model']}: {in_words(day)}") for day in days)
        lines = [line for first, text in said for line in layout.paragraph(text, first)]
    lines += ["", *layout.paragraph(f"In all: {in_words(in_all)}.")]
    lines += layout.paragraph(f"Of that, handovers: {in_words(handovers)}.")
    if unpriced := next((day["model"] for day in days if day["cost"] is None), None):
        lines += layout.paragraph(
            f'To have every cost, give prices in the config, as in [prices."{unpriced}"].'
        )
    return lines
