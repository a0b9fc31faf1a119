"""`metrics`, in Prometheus's text format."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from datetime import datetime

from prometheus_client import CollectorRegistry, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from shiftlog.incidents.kinds import Severity
from shiftlog.journal.store import Journal
from shiftlog.journal.usage import KINDS
from shiftlog.report import schema
from shiftlog.report.jobs import OUTCOMES
from shiftlog.shift.model import Ending, NotesOutcome, Receipt
from shiftlog.terminal.activity import Activity

_STATES = ("stopped", "starting", "running", "handover", "backoff", "failed")
GAUGES: dict[str, tuple[str, Callable[[schema.Agent], float | None]]] = {
    "needs_person": (
        "1 if the agent or its latest handover needs a person.",
        lambda agent: bool(agent["problems"]),
    ),
    "last_note_timestamp_seconds": (
        "When its newest entry was written.",
        lambda agent: _seconds(agent["last_note_at"]),
    ),
    "next_restart_timestamp_seconds": ("Its next slot.", lambda agent: _seconds(agent["next_restart_at"])),
    "last_handover_timestamp_seconds": (
        "When its latest handover began.",
        lambda agent: _seconds(last["begun_at"]) if (last := agent["last_handover"]) else None,
    ),
    "last_gap_seconds": (
        "From the last entry to the end of the last shift.",
        lambda agent: last["gap_seconds"] if (last := agent["last_handover"]) else None,
    ),
    "memory_bytes": ("Resident memory of the chat and its processes.", lambda agent: agent["memory_bytes"]),
    "context_fill_ratio": ("How full its context is, from 0 to 1.", lambda agent: agent["context_fill"]),
    "inbox_messages": ("Messages that wait in its inbox.", lambda agent: len(agent["inbox"])),
    "today_cost_dollars": (
        "What it has cost today, if all of that is known.",
        lambda agent: agent["usage"]["cost"],
    ),
}


def render(status: schema.Status, journal: Journal) -> str:
    registry = CollectorRegistry()
    registry.register(_Metrics(status, journal))
    return generate_latest(registry).decode()


def _seconds(iso: str | None) -> float | None:
    return datetime.fromisoformat(iso).timestamp() if iso else None


class _Metrics(Collector):
    def __init__(self, status: schema.Status, journal: Journal) -> None:
        self._status = status
        self._journal = journal

    def collect(self) -> Iterator[Metric]:
        status, agents = self._status, self._status["agents"]
        now = _seconds(status["at"]) or 0.0
        is_stuck = any(item["kind"] == "daemon-stuck" and not item["agent"] for item in status["incidents"])
        is_up = status["daemon"]["answering"] and not is_stuck
        yield GaugeMetricFamily(
            "shiftlog_daemon_up", "1 if the daemon runs, answers and can work.", int(is_up)
        )
        yield GaugeMetricFamily("shiftlog_collected_timestamp_seconds", "When these figures were read.", now)
        yield GaugeMetricFamily(
            "shiftlog_check_fails", "1 if `status --check` exits 1.", status["needs_a_person"]
        )
        for name, (about, read) in GAUGES.items():
            gauge = GaugeMetricFamily(f"shiftlog_{name}", about, labels=["agent"])
            for agent in agents:
                if (value := read(agent)) is not None:
                    gauge.add_metric([agent["name"]], value)
            yield gauge
        total = CounterMetricFamily(
            "shiftlog_handovers", "Handovers since the journal began.", labels=["agent"]
        )
        for agent in agents:
            total.add_metric(
                [agent["name"]], agent["last_handover"]["number"] if agent["last_handover"] else 0
            )
        yield total
        states = Counter((agent["name"], agent["state"]) for agent in agents)
        yield self._by_label("state", "1 for the state that it is in.", "state", _STATES, states)
        activities = Counter((agent["name"], agent["activity"]) for agent in agents)
        yield self._by_label("activity", "1 for what the chat is doing.", "activity", Activity, activities)
        incidents = Counter((item["agent"] or "", item["severity"]) for item in status["incidents"])
        yield self._by_label("incidents", "Its open incidents.", "severity", Severity, incidents)
        used = {
            (agent["name"], kind): n
            for agent in agents
            for kind, n in agent["usage"].items()
            if isinstance(n, int)
        }
        yield self._by_label("today_tokens", "Tokens that it has used since midnight.", "kind", KINDS, used)
        outcomes = Counter((agent["name"], job["outcome"] or "") for agent in agents for job in agent["jobs"])
        yield self._by_label(
            "jobs", "Its jobs, by the outcome of their last slot.", "outcome", OUTCOMES, outcomes
        )
        rows = self._journal.handovers(None, now - 86400)
        for name, about, label, choices in (
            ("day_stops", "Handovers in the last 24 hours, by how the chat stopped.", "stop", Ending),
            ("day_notes", "The same, by their notes.", "notes", NotesOutcome),
            ("day_receipts", "The same, by their receipts.", "receipt", Receipt),
        ):
            counts = Counter((row.agent, str(getattr(row.handover, label))) for row in rows)
            yield self._by_label(name, about, label, choices, counts)

    def _by_label(
        self, name: str, about: str, label: str, choices: Iterable[str], counts: Mapping[tuple[str, str], int]
    ) -> Metric:
        gauge = GaugeMetricFamily(f"shiftlog_{name}", about, labels=["agent", label])
        for agent in self._status["agents"]:
            for choice in map(str, choices):
                gauge.add_metric([agent["name"], choice], counts.get((agent["name"], choice), 0))
        return gauge
