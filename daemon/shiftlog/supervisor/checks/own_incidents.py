"""Keeps the list of incidents in step with the daemon's own problems.

One of these problems is that the journal cannot be written. So they are held here too, where `status` and
the alerts can have them meanwhile.
"""

from collections.abc import Sequence
from contextlib import nullcontext
from functools import partial

import structlog

from shiftlog.alerts.dispatcher import AlertDispatcher
from shiftlog.incidents.incident import Incident, Problem, unrecorded
from shiftlog.incidents.kinds import IncidentKind
from shiftlog.journal.database import JournalError
from shiftlog.journal.incidents import Alert
from shiftlog.journal.store import Journal
from shiftlog.system.threads import in_thread

KINDS = (
    IncidentKind.DAEMON_STUCK,
    IncidentKind.BAD_CONFIG,
    IncidentKind.ALERTS_FAILING,
    IncidentKind.PHONE_FAILING,
    IncidentKind.OUTDATED,
)

Subject = tuple[str | None, IncidentKind]  # the agent, if it concerns only one

log = structlog.get_logger("shiftlog")


class OwnIncidents:
    def __init__(self, journal: Journal, alerts: AlertDispatcher) -> None:
        self.unrecorded: dict[Subject, Incident] = {}
        self._journal, self._alerts = journal, alerts
        self._recorded: dict[Subject, Problem] | None = None
        self._sent: set[Subject] = set()  # of those unrecorded

    async def update(self, problems: Sequence[Problem], now: float) -> None:
        """Make the incidents match these problems: in the journal if it can be written, or else here."""
        wanted = {(problem.agent, problem.kind): problem for problem in problems}
        if wanted == self._recorded and not self.unrecorded:
            return
        for subject in wanted.keys() - (self._recorded or {}).keys() - self.unrecorded.keys():
            agent, kind, text, *_ = wanted[subject]
            log.warning(text, alert=kind.value, **({"agent": agent} if agent else {}))
            self.unrecorded[subject] = unrecorded(agent, kind, now, text)
        try:
            if failure := self._journal.db.failure:
                raise JournalError(failure)  # trying again could take seconds, and the self-check does that
            await in_thread(partial(self._record, list(wanted.values()), now))
        except JournalError:
            for subject, incident in self.unrecorded.items():
                if subject in wanted and wanted[subject].alert and subject not in self._sent:
                    self._sent.add(subject)
                    turn = await in_thread(self._journal.incidents.last_turn)
                    self._alerts.send_unrecorded(Alert(incident, incident.since, turn=turn))
        else:
            self._recorded, self.unrecorded, self._sent = wanted, {}, set()

    def _record(self, problems: list[Problem], now: float) -> None:
        incidents = self._journal.incidents
        with self._journal.db.transaction() if self._sent else nullcontext():
            for subject in self._sent:
                incidents.add_late(self.unrecorded[subject])
            incidents.reconcile(KINDS, problems, now)
