"""One step of the machine while it is being worked out: a copy of the state, and the effects so far."""

from copy import deepcopy

from shiftlog.incidents.kinds import IncidentKind, Severity
from shiftlog.incidents.request import Request
from shiftlog.messages.message import DeliveryResult, Message, MessageKind
from shiftlog.messages.sender import SHIFTLOG
from shiftlog.shift import effects
from shiftlog.shift.model import Handover, Limits, Phase, Reason
from shiftlog.shift.state import State
from shiftlog.times.clock import Now

# What entering a phase sets going. A new daemon simply does it again.
WORK: dict[Phase, effects.Work] = {
    Phase.ADOPTING: effects.Adopt(),
    Phase.PREPARING: effects.Prepare(),
    Phase.LAUNCHING: effects.Launch(),
    Phase.STARTING: effects.Look(),
    Phase.WAITING: effects.Look(),
    Phase.CHECKING: effects.Check(),
    Phase.ASKING: effects.Look(),
    Phase.CLOSING: effects.Close(kill=False),
    Phase.KILLING: effects.Close(kill=True),
    Phase.SWEEPING: effects.Sweep(),
    Phase.RECOVERING: effects.Recover(),
    Phase.RESEEDING: effects.Reseed(),
}


class Transition:
    def __init__(self, state: State, now: Now, limits: Limits) -> None:
        self.state = deepcopy(state, {id(message): message for message in state.inbox})  # those never change
        self.now = now
        self.limits = limits
        self._effects: list[effects.Effect] = []
        self._handovers_before = [handover for handover in (state.arrival, state.departure) if handover]
        self._handovers = [handover for handover in (self.state.arrival, self.state.departure) if handover]

    def finish(self) -> tuple[State, list[effects.Effect]]:
        """The new state and its effects, with a write for each handover that was opened or changed."""
        changed = [handover for handover in self._handovers if handover not in self._handovers_before]
        return self.state, [*map(effects.SaveHandover, changed), *self._effects]

    def do(self, effect: effects.Effect) -> None:
        self._effects.append(effect)

    # Time

    def after(self, seconds: float) -> float:
        return self.now.awake + seconds

    def passed(self, deadline: float | None) -> bool:
        return deadline is not None and self.now.awake >= deadline

    @property
    def steady_for(self) -> float:
        """How long the chat has been seen at its present activity."""
        return self.now.awake - self.state.chat.activity_since

    def patience(self, first: float, kind: MessageKind) -> float:
        """How long to wait before sending `kind` again. Each try adds to the context, so they thin out."""
        return first * min(1 + self.state.chat.sent.count(kind), 6)

    # Phases and handovers

    def enter(self, phase: Phase, wait: float | None, detail: str | None = None) -> None:
        """Change the phase, set its deadline, and start its work. Nothing else changes the phase."""
        state = self.state
        state.phase, state.detail = phase, detail
        state.timers.deadline = None if wait is None else self.after(wait)
        state.timers.ceiling = state.timers.ask_again = None
        if phase in WORK:
            self.do(WORK[phase])

    def open_handover(self, number: int, reason: Reason) -> Handover:
        handover = Handover(number, reason, self.now.wall)
        self._handovers.append(handover)
        return handover

    def depart(self, reason: Reason) -> Handover:
        """Open the row for the handover that ends this shift."""
        state = self.state
        state.departure = self.open_handover(state.arrival.number + 1 if state.arrival else 1, reason)
        state.due.reason = None
        return state.departure

    # The inbox

    def send(self, kind: MessageKind) -> None:
        """Put one of our own messages in the inbox, unless it is there already."""
        if not self.state.has_waiting(kind):
            self.state.chat.sent.append(kind)
            self.state.inbox.append(Message(None, kind, SHIFTLOG))
            self.do(effects.AddMessage(kind))
            self.do(effects.Look())

    def end_message(self, message: Message, outcome: DeliveryResult) -> None:
        self.state.inbox.remove(message)
        if message.id is None:
            self._effects.remove(effects.AddMessage(message.kind))
        else:
            self.do(effects.EndMessage(message.id, outcome))

    def withdraw(self, *kinds: MessageKind) -> None:
        for message in [message for message in self.state.inbox if message.kind in kinds]:
            self.end_message(message, DeliveryResult.WITHDRAWN)

    # Incidents

    def alert(self, kind: IncidentKind, text: str, request: Request | None = None) -> None:
        """Open an incident and raise its alert, unless that has been done."""
        if not self.state.incidents.get(kind):
            self.state.incidents[kind] = True
            self.do(effects.OpenIncident(kind, text, request=request))

    def open_quietly(
        self, kind: IncidentKind, text: str, severity: Severity | None = None, request: Request | None = None
    ) -> None:
        """Open an incident that `status` shows, but that is not worth an alert, or not yet."""
        if kind not in self.state.incidents:
            self.state.incidents[kind] = False
            self.do(effects.OpenIncident(kind, text, alert=False, severity=severity, request=request))

    def clear(self, all_clear: str | None, *kinds: IncidentKind) -> None:
        """Close whichever of these incidents are open.

        With no `all_clear`, nobody is told that all is well.
        """
        for kind in kinds:
            if self.state.incidents.pop(kind, None) is not None:
                self.do(effects.CloseIncident(kind, all_clear))
