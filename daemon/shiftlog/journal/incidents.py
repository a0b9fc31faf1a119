"""The one list of incidents. Alerts are its openings and closings, each numbered with a turn."""

from collections.abc import Callable, Collection, Iterable
from dataclasses import replace
from typing import NamedTuple

from shiftlog.incidents.incident import TRAITS, Incident, Problem
from shiftlog.incidents.kinds import IncidentKind, Severity
from shiftlog.incidents.request import Request
from shiftlog.journal import codec
from shiftlog.journal.database import Database
from shiftlog.masking.masker import mask

_COLUMNS = "id, agent, kind, severity, opened_at, text, request"


class Alert(NamedTuple):
    incident: Incident
    at: float
    all_clear: str | None = None  # if this tells of the incident's end
    turn: int = 0
    opening_turn: int = 0  # below zero if that alert went out while the journal could not be written
    is_over: bool = False


class Incidents:
    def __init__(self, db: Database) -> None:
        self._db = db

    def all_open(self) -> list[Incident]:
        rows = self._db.read(
            f"SELECT {_COLUMNS} FROM incidents INDEXED BY open_incidents WHERE closed_at IS NULL"
        )
        return sorted((_incident(*row) for row in rows), key=lambda incident: incident.id or 0)

    def closed_since(self, start: float) -> list[Incident]:
        """The incidents that had an alert, and are over."""
        rows = self._db.read(
            f"SELECT {_COLUMNS} FROM incidents WHERE closed_at >= ? AND alert_turn IS NOT NULL ORDER BY id",
            start,
        )
        return [_incident(*row) for row in rows]

    def open_kinds(self, agent: str | None) -> dict[IncidentKind, bool]:
        """The kinds that are open for an agent, and whether each has had its alert."""
        rows = self._db.read(
            "SELECT kind, alert_turn FROM incidents WHERE agent IS ? AND closed_at IS NULL", agent
        )
        return {IncidentKind(kind): turn is not None for kind, turn in rows}

    def open_topics(self, agent: str, kind: IncidentKind) -> list[tuple[str | None, Incident]]:
        rows = self._db.read(
            f"SELECT topic, {_COLUMNS} FROM incidents WHERE agent = ? AND kind = ? AND closed_at IS NULL",
            *(agent, kind),
        )
        return [(topic, _incident(*fields)) for topic, *fields in rows]

    def has_had(self, agent: str, kind: IncidentKind, topic: str) -> bool:
        """Whether there is such an incident, open or closed."""
        query = "SELECT 1 FROM incidents WHERE agent = ? AND kind = ? AND topic = ?"
        return bool(self._db.read(query, agent, kind, topic))

    def topic_of(self, number: int) -> str | None:
        rows = self._db.read("SELECT topic FROM incidents WHERE id = ?", number)
        return rows[0][0] if rows else None

    def set_topic(self, number: int, topic: str) -> None:
        self._db.write("UPDATE incidents SET topic = ? WHERE id = ?", topic, number)

    def open(
        self,
        agent: str | None,
        kind: IncidentKind,
        text: str,
        at: float,
        *,
        alert: bool = True,
        severity: Severity | None = None,
        topic: str | None = None,
        request: Request | None = None,
    ) -> None:
        """Open an incident. One of this kind that has had no alert yet is brought up to date instead.

        So is one with the same `topic`, and that has no second alert.
        """
        text, severity = mask(text), severity or TRAITS[kind].severity
        with self._db.transaction():
            rows = self._db.read(
                "SELECT id, alert_turn FROM incidents WHERE agent IS ? AND kind = ? AND topic IS ?"
                " AND closed_at IS NULL AND (alert_turn IS NULL OR topic IS NOT NULL)",
                *(agent, kind, topic),
            )
            number, turn = rows[0] if rows else (None, None)
            if alert and turn is None:
                turn = self._next_turn()
            self._db.write(
                "INSERT INTO incidents (id, agent, kind, topic, opened_at,"
                " severity, text, alert_turn, request)"
                " VALUES (?, ?, ?, ?, ?, ?6, ?7, ?8, ?9)"
                " ON CONFLICT (id) DO UPDATE SET severity = ?6, text = ?7, alert_turn = ?8, request = ?9",
                *(
                    number,
                    agent,
                    kind,
                    topic,
                    at,
                    severity,
                    text,
                    turn,
                    request and codec.dump(_brief(request)),
                ),
            )

    def tell(self, agent: str | None, kind: IncidentKind, text: str, at: float) -> None:
        """Raise an alert about something that needs no answer, and so is over at once."""
        with self._db.transaction():
            self.open(agent, kind, text, at)
            self.close(agent, kind, None, at)

    def reconcile(
        self,
        kinds: Collection[IncidentKind],
        problems: Iterable[Problem],
        at: float,
        all_clear: Callable[[Incident], str | None] = lambda incident: TRAITS[incident.kind].all_clear,
    ) -> set[str | None]:
        """Make the open incidents of these kinds match what is wrong now.

        Returns the agents whose incidents changed, with None for the daemon's own. With no change,
        nothing is written.
        """
        wanted = {(problem.agent, problem.kind, problem.topic): problem for problem in problems}
        changed: set[str | None] = set()
        rows = self._db.read(
            f"SELECT topic, alert_turn, {_COLUMNS} FROM incidents INDEXED BY open_incidents"
            " WHERE closed_at IS NULL"
        )
        for topic, alert_turn, *fields in rows:
            if (incident := _incident(*fields)).kind not in kinds:
                continue
            if (problem := wanted.pop((incident.agent, incident.kind, topic), None)) is None:
                self.close_one(incident.id or 0, all_clear(incident), at)
            elif problem.alert and alert_turn is None:
                self.open(incident.agent, incident.kind, problem.text, at, topic=topic)
            elif (text := mask(problem.text)) != incident.text:
                self._db.write("UPDATE incidents SET text = ? WHERE id = ?", text, incident.id)
            else:
                continue
            changed.add(incident.agent)
        for agent, kind, text, alert, topic in wanted.values():
            self.open(agent, kind, text, at, alert=alert, topic=topic)
            changed.add(agent)
        return changed

    def add_late(self, incident: Incident) -> None:
        """Record an incident whose alert went out while the journal was unwritable.

        It needs only an all-clear.
        """
        with self._db.transaction():
            self._db.write(
                "INSERT INTO incidents (agent, kind, severity, opened_at, text, alert_turn) "
                "VALUES (?, ?, ?, ?, ?, ?)",
                *(*incident[1:6], -self._next_turn()),  # a turn that every channel is past
            )

    def close(
        self,
        agent: str | None,
        kind: IncidentKind,
        all_clear: str | None,
        at: float,
        topic: str | None = None,
    ) -> None:
        with self._db.transaction():
            for (number,) in self._db.read(
                "SELECT id FROM incidents WHERE agent IS ? AND kind = ? AND closed_at IS NULL"
                " AND topic IS coalesce(?, topic)",
                *(agent, kind, topic),
            ):
                self.close_one(number, all_clear, at)

    def close_one(self, number: int, all_clear: str | None, at: float) -> None:
        """Close an incident. Its all-clear goes out only if it had an alert."""
        with self._db.transaction():
            closed = self._db.write(
                "UPDATE incidents SET closed_at = ?, all_clear = ? WHERE id = ? AND closed_at IS NULL"
                " RETURNING alert_turn",
                *(at, all_clear, number),
            )
            if all_clear and closed and closed[0][0] is not None:
                self._db.write(
                    "UPDATE incidents SET all_clear_turn = ? WHERE id = ?", self._next_turn(), number
                )

    # Alerts

    def next_alert(self, after_turn: int) -> Alert | None:
        rest = f"alert_turn, closed_at IS NOT NULL, {_COLUMNS} FROM incidents"
        rows = self._db.read(
            f"SELECT alert_turn, opened_at, NULL, {rest} WHERE alert_turn > ?1 UNION ALL"
            f" SELECT all_clear_turn, closed_at, all_clear, {rest} WHERE all_clear_turn > ?1"
            " ORDER BY 1 LIMIT 1",
            after_turn,
        )
        if not rows:
            return None
        turn, at, all_clear, opening_turn, is_over, *incident = rows[0]
        return Alert(_incident(*incident), at, all_clear, turn, opening_turn or 0, bool(is_over))

    def last_turn(self) -> int:
        return int(self._db.read("SELECT value FROM settings WHERE name = 'last-turn'")[0][0])

    def _next_turn(self) -> int:
        rows = self._db.write(
            "UPDATE settings SET value = value + 1 WHERE name = 'last-turn' RETURNING value"
        )
        return int(rows[0][0])


def _brief(request: Request) -> Request:
    """A request without an input that is too long to show, such as a whole file."""
    return request if request.is_whole or request.questions else replace(request, input=request.shown)


def _incident(
    number: int, agent: str | None, kind: str, severity: str, since: float, text: str, request: str | None
) -> Incident:
    asked = codec.load(Request, request) if request else None
    return Incident(number, agent, IncidentKind(kind), Severity(severity), since, text, asked)
