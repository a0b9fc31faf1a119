"""Holds each agent to its `daily_tokens`. While the incident is open, its inbox starts no job or wake."""

from shiftlog.config.schema import Config
from shiftlog.incidents.kinds import IncidentKind
from shiftlog.journal.store import Journal
from shiftlog.times import clock

LOOK_EVERY = 5.0


def bring_in_step(config: Config, journal: Journal, now: float) -> set[str]:
    """Blocks. Returns the agents whose incident was opened or closed."""
    kind, limits = (
        IncidentKind.OVER_BUDGET,
        {name: agent.daily_tokens for name, agent in config.agents.items()},
    )
    used = journal.usage.totals(clock.midnight(now, config.zone)) if any(limits.values()) else {}
    over = {name for name, limit in limits.items() if limit and used.get(name, 0) > limit}
    listed = {item.agent for item in journal.incidents.all_open() if item.kind is kind and item.agent}
    for name in over - listed:
        text = f"It has used {used[name]:,} tokens today, and its `daily_tokens` is {limits[name]:,}."
        journal.incidents.open(name, kind, text, now, topic="tokens")
    for name in listed - over:
        journal.incidents.close(name, kind, "It is within its `daily_tokens` again.", now)
    return over ^ listed
