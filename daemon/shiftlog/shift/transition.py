"""The scratch pad on which one transition is worked out."""

from dataclasses import replace
from typing import Any

from shiftlog.clock import Now
from shiftlog.shift.effects import Alert, Check, Close, Effect, Launch, Look, SaveHandover, Sweep, Work
from shiftlog.shift.model import Handover, Limits, Message, Phase, Reason, State

# What entering a phase sets going. A new daemon simply does it again.
WORK: dict[Phase, Work] = {
    Phase.LAUNCHING: Launch(),
    Phase.STARTING: Look(),
    Phase.WAITING: Look(),
    Phase.CHECKING: Check(),
    Phase.ASKING: Look(),
    Phase.CLOSING: Close(kill=False),
    Phase.KILLING: Close(kill=True),
    Phase.SWEEPING: Sweep(),
}


class Transition:
    def __init__(self, state: State, now: Now, limits: Limits) -> None:
        self.state = state
        self.now = now
        self.limits = limits
        self.effects: list[Effect] = []

    def set(self, **changes: Any) -> None:
        self.state = replace(self.state, **changes)

    def do(self, effect: Effect) -> None:
        self.effects.append(effect)

    def after(self, seconds: float) -> float:
        return self.now.awake + seconds

    def passed(self, deadline: float | None) -> bool:
        return deadline is not None and self.now.awake >= deadline

    def enter(self, phase: Phase, wait: float | None, detail: str | None = None) -> None:
        """The one place where the phase changes."""
        deadline = None if wait is None else self.after(wait)
        self.set(phase=phase, deadline=deadline, ceiling=None, ask_again=None, detail=detail)
        if phase in WORK:
            self.do(WORK[phase])

    def send(self, message: Message) -> None:
        self.set(outbox=message, sent=(*self.state.sent, message))

    def patience(self, first: float, message: Message) -> float:
        """Each try against a usage limit adds to the chat's context, so they thin out."""
        return first * min(1 + self.state.sent.count(message), 6)

    def depart(self, reason: Reason, **changes: Any) -> None:
        """Open the row for the handover that ends this shift."""
        number = self.state.arrival.number + 1 if self.state.arrival else 1
        self.set(departure=Handover(number, reason, self.now.wall), due=None)
        self.amend_departure(**changes)

    def amend_departure(self, **changes: Any) -> None:
        if self.state.departure:
            self.set(departure=self._amended(self.state.departure, changes))

    def amend_arrival(self, **changes: Any) -> None:
        if self.state.arrival:
            self.set(arrival=self._amended(self.state.arrival, changes))

    def alert(self, kind: str, message: str) -> None:
        """Raise a trouble, unless it is already up."""
        if kind not in self.state.troubles:
            self.set(troubles=(*self.state.troubles, kind))
            self.do(Alert(kind, message))

    def clear(self, message: str, *kinds: str) -> None:
        for kind in kinds:
            if kind in self.state.troubles:
                self.forget(kind)
                self.do(Alert(kind, message, cleared=True))

    def forget(self, *kinds: str) -> None:
        self.set(troubles=tuple(kind for kind in self.state.troubles if kind not in kinds))

    def _amended(self, handover: Handover, changes: dict[str, Any]) -> Handover:
        changed = replace(handover, **changes)
        if changed != handover or not changes:
            self.do(SaveHandover(changed))
        return changed
