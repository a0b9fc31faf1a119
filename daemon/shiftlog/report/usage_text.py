"""Tokens and money in words."""

from collections.abc import Sequence

from shiftlog.report import layout, schema


def tokens(usage: schema.Usage) -> int:
    return usage["input"] + usage["cache_read"] + usage["cache_write"] + usage["output"]


def brief(number: int) -> str:
    """A number in short form, such as 950, 12.3k or 4.56M."""
    for size, letter in ((1e9, "B"), (1e6, "M"), (1e3, "k")):
        if number >= size * 0.9995:
            return f"{number / size:.3g}{letter}"
    return str(number)


def dollars(amount: float) -> str:
    return "<$0.01" if 0 < amount < 0.005 else f"${amount:,.2f}"


def in_words(usage: schema.Usage) -> str:
    if not tokens(usage):
        return "no tokens counted"
    cost = "cost unknown" if usage["known_cost"] is None else dollars(usage["known_cost"])
    is_partly_known = usage["cost"] is None and usage["known_cost"] is not None
    return f"{brief(tokens(usage))} tokens, {cost}" + " for those that have a price" * is_partly_known


def render(days: Sequence[schema.UsageOfADay], in_all: schema.Usage, handovers: schema.Usage) -> list[str]:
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
