"""Which of the queued handovers may begin."""

from collections.abc import Mapping

from shiftlog.shift.model import ENDING, Activity, Message, Phase, State

_UNDER_WAY = (Phase.CHECKING, Phase.ASKING, *ENDING, Phase.SWEEPING, Phase.LAUNCHING)


def admitted(states: Mapping[str, State], max_parallel: int | None) -> list[str]:
    """Longest waiting first."""
    queued = sorted(
        (state.deadline or 0.0, name) for name, state in states.items() if state.phase is Phase.QUEUED
    )
    room = len(queued) if max_parallel is None else max_parallel - sum(map(_takes_a_place, states.values()))
    return [name for _, name in queued[: max(0, room)]]


def _takes_a_place(state: State) -> bool:
    """An agent that is waiting for a person gives its place up."""
    if state.phase is Phase.STARTING:
        return state.activity is not Activity.BLOCKED and Message.SEED_AGAIN not in state.sent
    return state.phase in _UNDER_WAY and "stuck" not in state.troubles
