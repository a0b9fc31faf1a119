"""Which of the queued handovers may begin."""

from collections.abc import Mapping

from shiftlog.incidents.kinds import IncidentKind
from shiftlog.messages.message import MessageKind
from shiftlog.shift.model import ENDING, Phase, Receipt
from shiftlog.shift.state import State
from shiftlog.terminal.activity import Activity

_UNDER_WAY = (Phase.CHECKING, Phase.ASKING, *ENDING, Phase.SWEEPING, Phase.RECOVERING, Phase.LAUNCHING)


def admitted(states: Mapping[str, State], max_parallel: int | None) -> list[str]:
    """The agents whose handovers may begin, longest waiting first.

    With a new harness version, one goes and the rest wait for its receipt.
    """
    queued = sorted(
        (state.timers.deadline or 0.0, name) for name, state in states.items() if state.phase is Phase.QUEUED
    )
    if not queued:
        return []
    room = len(queued) if max_parallel is None else max_parallel - sum(map(_takes_a_place, states.values()))
    proven = {state.chat.version for state in states.values() if _has_signed(state)}
    on_trial = {_version_on_trial(state) for state in states.values()} - proven - {None}
    chosen: list[str] = []
    for _, name in queued:
        version = states[name].due.new_version if states[name].orders.wanted else None
        if len(chosen) < room and version not in on_trial:
            chosen.append(name)
            on_trial |= {version} - proven - {None}
    return chosen


def _takes_a_place(state: State) -> bool:
    """Whether an agent counts towards `max_parallel`.

    Not while it waits for a person, a limit or an agent.
    """
    if state.phase is Phase.STARTING:
        return state.chat.activity is not Activity.BLOCKED and MessageKind.SEED_AGAIN not in state.chat.sent
    if state.phase is Phase.PREPARING:
        return state.detail is None
    is_stuck = IncidentKind.STUCK in state.incidents
    return state.phase in _UNDER_WAY and not is_stuck and not state.chat.must_wait_it_out


def _has_signed(state: State) -> bool:
    settled = (Receipt.VERIFIED, Receipt.UNVERIFIED, Receipt.NOT_NEEDED)
    return not state.chat.seed_owed and state.arrival is not None and state.arrival.receipt in settled


def _version_on_trial(state: State) -> str | None:
    waits_for_another = state.phase is Phase.PREPARING and state.detail is not None
    if not state.orders.wanted or state.phase in (Phase.WAITING, Phase.QUEUED) or waits_for_another:
        return None
    return state.due.new_version or state.chat.version
