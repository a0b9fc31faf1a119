"""Holds each agent to its `daily_tokens`. While the incident is open, its inbox starts no job or wake."""

from shiftlog.config.schema import Config
from shiftlog.incidents.incident import Problem
from shiftlog.incidents.kinds import IncidentKind
from shiftlog.journal.store import Journal
from shiftlog.times import local_time

LOOK_EVERY = 15.0  # and before a post or a todo wakes a chat


def check(config: Config, journal: Journal, now: float) -> set[str | None]:
    """Open and close the budget incidents, and return the agents whose incidents changed. This blocks."""
    limits = {name: agent.daily_tokens for name, agent in config.agents.items() if agent.daily_tokens}
    used = journal.usage.totals(local_time.midnight(now, config.zone)) if limits else {}
    text = "It has used {:,} tokens today, and its `daily_tokens` is {:,}."
    problems = [
        Problem(name, IncidentKind.OVER_BUDGET, text.format(used[name], limit))
        for name, limit in limits.items()
        if used.get(name, 0) > limit
    ]
    return journal.incidents.reconcile([IncidentKind.OVER_BUDGET], problems, now)
