"""Which of the queued handovers may begin."""

from collections.abc import Mapping

from shiftlog.shift.model import ENDING, Activity, Message, Phase, Receipt, State

_UNDER_WAY = (Phase.CHECKING, Phase.ASKING, *ENDING, Phase.SWEEPING, Phase.LAUNCHING)


def admitted(states: Mapping[str, State], max_parallel: int | None) -> list[str]:
    """Longest waiting first. With a new harness version, one goes and the rest wait for its receipt."""
    queued = sorted(
        (state.deadline or 0.0, name) for name, state in states.items() if state.phase is Phase.QUEUED
    )
    if not queued:
        return []
    room = len(queued) if max_parallel is None else max_parallel - sum(map(_takes_a_place, states.values()))
    proven = {state.version for state in states.values() if _has_signed(state)}
    on_trial = {_trying(state) for state in states.values()} - proven - {None}
    chosen: list[str] = []
    for _, name in queued:
        version = states[name].new_version if states[name].wanted else None
        if len(chosen) < room and version not in on_trial:
            chosen.append(name)
            on_trial |= {version} - proven - {None}
    return chosen


def _takes_a_place(state: State) -> bool:
    """An agent that is waiting for a person, or for a usage limit to lift, gives its place up."""
    if state.phase is Phase.STARTING:
        return state.activity is not Activity.BLOCKED and Message.SEED_AGAIN not in state.sent
    return (
        state.phase in _UNDER_WAY and "stuck" not in state.troubles and state.activity is not Activity.LIMITED
    )


def _has_signed(state: State) -> bool:
    settled = (Receipt.VERIFIED, Receipt.UNVERIFIED, Receipt.NOT_NEEDED)
    return not state.seed_owed and state.arrival is not None and state.arrival.receipt in settled


def _trying(state: State) -> str | None:
    if not state.wanted or state.phase in (Phase.WAITING, Phase.QUEUED):
        return None
    return state.new_version or state.version
