"""The keys of [prices.MODEL]."""

from dataclasses import dataclass

from shiftlog.config import values
from shiftlog.config.keys import key


@dataclass(frozen=True)
class Price:
    """A model's prices, in dollars per million tokens. Using a kind with no price makes the cost unknown."""

    input: float | None = key(values.amount, None, "Input that did not come from the cache.")
    cache_read: float | None = key(values.amount, None, "Input that did.")
    cache_write: float | None = key(values.amount, None, "Input that was put in the cache.")
    output: float | None = key(values.amount, None, "Output, with reasoning.")
