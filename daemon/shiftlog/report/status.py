"""`status`: every agent at a glance."""

from dataclasses import dataclass
from datetime import tzinfo
from typing import Any

from shiftlog import clock, durations
from shiftlog.journal.store import HandoverRow
from shiftlog.notes.hold import Hold
from shiftlog.report import audit, layout
from shiftlog.shift.model import PAUSED, Activity, Ending, NotesOutcome, Phase, Reason, Receipt, State

_TROUBLES = {
    "blocked": "is waiting for a person. Answer it with `shiftlog attach {name}`.",
    "logged-out": "is logged out. Log in with `shiftlog attach {name}`.",
    "no-seed": "has not taken its first message. Look with `shiftlog peek {name}`.",
    "stuck": "has processes that will not end. See `shiftlog logs {name}`.",
}


@dataclass(frozen=True)
class AgentStatus:
    name: str
    state: State
    pid: int | None
    activity: Activity
    last_note_at: float | None
    notes_problem: str | None
    next_slot: float | None
    last: HandoverRow | None
    hold: Hold | None
    memory: int | None
    context: tuple[int | None, int | None]  # tokens, and how many fit

    @property
    def context_fill(self) -> float | None:
        tokens, window = self.context
        return round(tokens / window, 3) if tokens and window else None

    @property
    def problems(self) -> list[str]:
        """What needs a person, as sentences."""
        state, name = self.state, self.name
        troubles = {*state.troubles, *(["blocked"] if self.activity is Activity.BLOCKED else [])}
        found = [f"{name} {text.format(name=name)}" for kind, text in _TROUBLES.items() if kind in troubles]
        if state.phase in PAUSED:
            how = "has failed" if state.phase is Phase.FAILED else "is pausing before another try"
            found.append(f"{name} {how}. {state.detail} See `shiftlog status {name}`.")
        elif "cannot-start" in troubles and state.detail:
            found.append(f"{name}: {state.detail}")
        if self.notes_problem:
            found.append(f"{name}'s notes cannot be read. {self.notes_problem}")
        return found + self._handover_problems()

    def _handover_problems(self) -> list[str]:
        last = self.state.arrival
        if last is None:
            return []
        faults = []
        ordered = last.reason is Reason.STOP and last.asked_at is None  # stop --now
        if last.stop is Ending.CRASHED:
            faults.append("the old chat " + (last.exit or "crashed"))
        elif last.stop is Ending.FORCED and not ordered:
            faults.append(
                "the old chat was forced" + (" and wrote no notes" if last.notes is NotesOutcome.NONE else "")
            )
        elif last.notes is NotesOutcome.NONE and not ordered:
            faults.append("the old chat wrote no notes")
        if last.receipt is Receipt.MISSING:
            faults.append("the new chat has not signed")
        return [f"{self.name}: {'; '.join(faults)}. See `shiftlog audit {self.name}`."] if faults else []


@dataclass(frozen=True)
class Overview:
    daemon_pid: int | None
    agents: list[AgentStatus]
    now: float
    tz: tzinfo
    warnings: list[str]

    @property
    def needs_a_person(self) -> bool:
        return self.daemon_pid is None or bool(self.warnings) or any(agent.problems for agent in self.agents)


def as_json(overview: Overview) -> dict[str, Any]:
    tz = overview.tz
    return {
        "daemon": {"running": overview.daemon_pid is not None, "pid": overview.daemon_pid or None},
        "warnings": overview.warnings,
        "agents": [
            {
                "name": agent.name,
                "state": agent.state.public,
                "activity": agent.activity,
                "detail": agent.state.detail,
                "pid": agent.pid,
                "shift": agent.state.shift,
                "last_note_at": clock.iso(agent.last_note_at, tz),
                "next_restart_at": clock.iso(agent.next_slot, tz),
                "receipt": agent.state.arrival and agent.state.arrival.receipt,
                "receipt_at": clock.iso(agent.state.arrival.receipt_at if agent.state.arrival else None, tz),
                "last_handover": agent.last and audit.handover_json(agent.last, tz),
                "hold": agent.hold
                and {"until": clock.iso(agent.hold.until, tz), "reason": agent.hold.reason},
                "stopped_until": clock.iso(agent.state.resume_at, tz),
                "context_tokens": agent.context[0],
                "context_fill": agent.context_fill,
                "question": agent.state.question,
                "memory_bytes": agent.memory,
                "problems": agent.problems,
            }
            for agent in overview.agents
        ],
    }


def as_text(overview: Overview, *, in_full: bool) -> list[str]:
    if overview.daemon_pid is None:
        lines = ["The daemon is not running, so nothing will be restarted. Start it: shiftlog run", ""]
    else:
        lines = [f"The daemon is running (pid {overview.daemon_pid}).", ""]
    if not overview.agents:
        lines.append("There are no agents yet. Add one: shiftlog add NAME --cwd FOLDER")
    else:
        heading = ["AGENT", "DOING", "ENTRY", "LAST RESTART", "RECEIPT", "NEXT", "CTX", "MEM"]
        lines += layout.table([heading, *(_row(agent, overview) for agent in overview.agents)])
    below = [line for warning in overview.warnings for line in layout.paragraph(warning, "! ")]
    for agent in overview.agents:
        below += [line for problem in agent.problems for line in layout.paragraph(problem, "! ")]
        below += [line for remark in _remarks(agent, overview.tz) for line in layout.paragraph(remark, "- ")]
    lines += ["", *below] if below else []
    for agent in overview.agents if in_full else ():
        if agent.state.question:
            lines += ["", "It is asking:", *(f"  {line}" for line in agent.state.question.split("\n"))]
        if agent.state.phase in PAUSED and agent.state.last_screen:
            lines += ["", "Its last screen:", *(f"  {line}" for line in agent.state.last_screen.split("\n"))]
        if agent.last:
            lines += ["", *audit.describe(agent.last, overview.tz)]
        elif agent.state.arrival:
            lines += ["", *layout.paragraph(f"First start. Receipt {audit.receipt(agent.state.arrival)}")]
    return lines


def _remarks(agent: AgentStatus, tz: tzinfo) -> list[str]:
    name, state, remarks = agent.name, agent.state, []
    if state.phase in (Phase.WAITING, Phase.QUEUED, Phase.ASKING) and state.detail:
        remarks.append(f"{name}'s handover is deferred: {state.detail}.")
    if agent.hold:
        remarks.append(f"{name} is on hold until {layout.minute(agent.hold.until, tz)}. {agent.hold.reason}")
    if state.resume_at:
        remarks.append(f"{name} will start again at {layout.minute(state.resume_at, tz)}.")
    return remarks


def _row(agent: AgentStatus, overview: Overview) -> list[str]:
    state, now = agent.state, overview.now
    restart = "-"
    if agent.last:
        handover = agent.last.handover
        age = f"{durations.brief(now - handover.stopped_at)} " if handover.stopped_at else ""
        restart = age + audit.outcome(handover)
    latest = state.departure or state.arrival
    entry = "none" if agent.last_note_at is None else durations.brief(now - agent.last_note_at)
    return [
        agent.name,
        _doing(agent, overview.daemon_pid is not None),
        "error" if agent.notes_problem else entry,
        restart,
        "-" if latest is None or latest.receipt is Receipt.NOT_NEEDED else latest.receipt.value,
        "-" if agent.next_slot is None else layout.coming(agent.next_slot, now, overview.tz),
        "-" if agent.context_fill is None else f"{agent.context_fill:.0%}",
        _size(agent.memory) if agent.memory else "-",
    ]


def _size(memory: int) -> str:
    return f"{memory / 1e6:.0f}M" if memory < 9.99e8 else f"{memory / 1e9:.1f}G"


def _doing(agent: AgentStatus, watched: bool) -> str:
    state = agent.state
    if not watched and state.phase not in (Phase.STOPPED, *PAUSED):
        return "unwatched" if agent.pid else "gone"
    if (
        agent.activity in (Activity.BLOCKED, Activity.LIMITED, Activity.LOGGED_OUT)
        or state.phase is Phase.RUNNING
    ):
        return "running" if agent.activity is Activity.UNKNOWN else agent.activity.value
    return "deferred" if state.phase in (Phase.WAITING, Phase.QUEUED) else state.public
