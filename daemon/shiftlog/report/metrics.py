"""`metrics`, in Prometheus's text format."""

from collections import Counter
from collections.abc import Callable, Iterator

from prometheus_client import CollectorRegistry, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from shiftlog.config.schema import Config
from shiftlog.report import audit, overview
from shiftlog.report.status import AgentStatus
from shiftlog.shift.model import Activity, Ending, NotesOutcome, Receipt

_STATES = ("stopped", "starting", "running", "handover", "backoff", "failed")
GAUGES: dict[str, tuple[str, Callable[[AgentStatus], float | None]]] = {
    "needs_person": (
        "1 if the agent or its latest handover needs a person.",
        lambda agent: bool(agent.problems),
    ),
    "last_note_timestamp_seconds": ("When its newest entry was written.", lambda agent: agent.last_note_at),
    "next_restart_timestamp_seconds": ("Its next slot.", lambda agent: agent.next_slot),
    "last_handover_timestamp_seconds": (
        "When its latest handover began.",
        lambda agent: agent.last.handover.begun_at if agent.last else None,
    ),
    "last_gap_seconds": (
        "From the last entry to the end of the last shift.",
        lambda agent: audit.gap(agent.last.handover) if agent.last else None,
    ),
    "memory_bytes": ("Resident memory of the chat and its processes.", lambda agent: agent.memory),
    "context_fill_ratio": ("How full its context is, from 0 to 1.", lambda agent: agent.context_fill),
}


def render(config: Config) -> str:
    registry = CollectorRegistry()
    registry.register(_Metrics(config))
    return generate_latest(registry).decode()


class _Metrics(Collector):
    def __init__(self, config: Config) -> None:
        self._config = config

    def collect(self) -> Iterator[Metric]:
        found = overview.status(self._config, None)
        agents = found.agents
        yield GaugeMetricFamily(
            "shiftlog_daemon_up", "1 if the daemon is running.", int(found.daemon_pid is not None)
        )
        yield GaugeMetricFamily(
            "shiftlog_collected_timestamp_seconds", "When these figures were read.", found.now
        )
        for name, (about, read) in GAUGES.items():
            gauge = GaugeMetricFamily(f"shiftlog_{name}", about, labels=["agent"])
            for agent in agents:
                if (value := read(agent)) is not None:
                    gauge.add_metric([agent.name], value)
            yield gauge
        total = CounterMetricFamily(
            "shiftlog_handovers", "Handovers since the journal began.", labels=["agent"]
        )
        for agent in agents:
            total.add_metric([agent.name], agent.last.handover.number if agent.last else 0)
        yield total
        now = Counter(
            key
            for a in agents
            for key in ((a.name, "state", a.state.public), (a.name, "activity", a.activity.value))
        )
        rows = overview.audit(self._config, None, found.now - 86400)[0]
        recent = Counter(
            (row.agent, key, str(getattr(row.handover, key)))
            for row in rows
            for key in ("stop", "notes", "receipt")
        )
        for name, about, label, choices, counts in (
            ("state", "1 for the state that it is in.", "state", _STATES, now),
            ("activity", "1 for what the chat is doing.", "activity", tuple(Activity), now),
            (
                "day_stops",
                "Handovers in the last 24 hours, by how the chat stopped.",
                "stop",
                tuple(Ending),
                recent,
            ),
            ("day_notes", "The same, by their notes.", "notes", tuple(NotesOutcome), recent),
            ("day_receipts", "The same, by their receipts.", "receipt", tuple(Receipt), recent),
        ):
            gauge = GaugeMetricFamily(f"shiftlog_{name}", about, labels=["agent", label])
            for agent_name, choice in ((agent.name, str(choice)) for agent in agents for choice in choices):
                gauge.add_metric([agent_name, choice], counts[agent_name, label, choice])
            yield gauge
