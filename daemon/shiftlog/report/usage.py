"""Tokens and money, added up. A cost that is not known is None, and never zero."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime

from shiftlog.config.prices import Price
from shiftlog.config.schema import Config
from shiftlog.journal.usage import KINDS, Spent
from shiftlog.report import schema


def total(rows: Iterable[Spent], prices: Mapping[str, Price]) -> schema.Usage:
    used = [row for row in rows if row.input or row.cache_read or row.cache_write or row.output]
    costs = [_cost(row, prices) for row in used]
    known = [cost for cost in costs if cost is not None]
    known_cost = round(sum(known), 6) if known else None
    return schema.Usage(
        input=sum(row.input for row in used),
        cache_read=sum(row.cache_read for row in used),
        cache_write=sum(row.cache_write for row in used),
        output=sum(row.output for row in used),
        cost=known_cost if len(known) == len(costs) else None,
        known_cost=known_cost,
    )


def _cost(row: Spent, prices: Mapping[str, Price]) -> float | None:
    """A row's cost in dollars, if known. The owner's prices come first: a harness knows only list prices."""
    price = prices.get(row.model)
    parts = [(getattr(row, kind), getattr(price, kind, None)) for kind in KINDS if getattr(row, kind)]
    if any(rate is None for _, rate in parts):
        return row.cost
    return float(sum(tokens * rate for tokens, rate in parts if rate) / 1e6)


def by_day(rows: Sequence[tuple[str, Spent]], config: Config) -> list[schema.UsageOfADay]:
    groups = defaultdict(list)
    for agent, row in rows:
        groups[f"{datetime.fromtimestamp(row.at, config.zone):%Y-%m-%d}", agent, row.model].append(row)
    return [
        schema.UsageOfADay(
            day=day,
            agent=agent,
            model=model,
            **total(group, config.prices),
            handovers=total((row for row in group if row.for_handover), config.prices),
        )
        for (day, agent, model), group in sorted(groups.items())
    ]
