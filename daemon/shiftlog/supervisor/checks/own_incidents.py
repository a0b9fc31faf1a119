"""Keeps the list of incidents in step with the daemon's own troubles.

One of these troubles is that the journal cannot be written. So they are held here too, where `status` and
the alerts can have them meanwhile.
"""

import time
from collections.abc import Mapping
from functools import partial
from typing import NamedTuple

import structlog

from shiftlog.alerts.dispatcher import AlertDispatcher
from shiftlog.incidents.incident import Incident, unrecorded
from shiftlog.incidents.kinds import IncidentKind
from shiftlog.journal.database import JournalError
from shiftlog.journal.incidents import Alert
from shiftlog.journal.store import Journal
from shiftlog.system.threads import in_thread

ALL_CLEARS = {
    IncidentKind.DAEMON_STUCK: "shiftlog is working again.",
    IncidentKind.BAD_CONFIG: "The config is in order again.",
    IncidentKind.ALERTS_FAILING: "Alerts get through again.",
    IncidentKind.OUTDATED: "The daemon has been restarted.",
}

log = structlog.get_logger("shiftlog")


class Trouble(NamedTuple):
    text: str
    alert: bool = True


Subject = tuple[str | None, IncidentKind]  # the agent, if it concerns only one


class OwnIncidents:
    def __init__(self, journal: Journal, alerts: AlertDispatcher) -> None:
        self.unrecorded: dict[Subject, Incident] = {}
        self._journal = journal
        self._alerts = alerts
        self._recorded: dict[Subject, bool] | None = None  # whether each had an alert
        self._sent: set[Subject] = set()  # of those unrecorded

    async def bring_in_step(self, troubles: Mapping[Subject, Trouble]) -> None:
        """Open an incident for each trouble that has none, and close those whose trouble is over."""
        if self._recorded is None:  # the last daemon's
            earlier = await in_thread(self._journal.incidents.all_open)
            self._recorded = {(item.agent, item.kind): True for item in earlier if item.kind in ALL_CLEARS}
        for subject, trouble in troubles.items():
            is_recorded = subject in self._recorded and self._recorded[subject] >= trouble.alert
            if not is_recorded and subject not in self.unrecorded:
                log.warning(
                    trouble.text, alert=subject[1].value, **({"agent": subject[0]} if subject[0] else {})
                )
                self.unrecorded[subject] = unrecorded(*subject, time.time(), trouble.text)
        for subject, incident in list(self.unrecorded.items()):
            wants_alert = subject in troubles and troubles[subject].alert
            await self._record(subject, incident, wants_alert)
        if not self._journal.db.failure:
            for subject in self._recorded.keys() - troubles.keys():
                close = partial(self._journal.incidents.close, *subject, ALL_CLEARS[subject[1]], time.time())
                await in_thread(close)
                del self._recorded[subject]

    async def _record(self, subject: Subject, incident: Incident, wants_alert: bool) -> None:
        assert self._recorded is not None
        incidents = self._journal.incidents
        try:
            if failure := self._journal.db.failure:
                raise JournalError(failure)  # trying again could take seconds, and upkeep does that
            if subject in self._sent:
                await in_thread(partial(incidents.add_late, incident))
            else:
                await in_thread(
                    partial(incidents.open, *subject, incident.text, incident.since, alert=wants_alert)
                )
        except JournalError:
            if wants_alert and subject not in self._sent:
                self._sent.add(subject)
                turn = await in_thread(incidents.last_turn)
                self._alerts.send_unrecorded(Alert(incident, incident.since, turn=turn))
            return
        self._recorded[subject] = wants_alert or subject in self._sent
        self._sent.discard(subject)
        del self.unrecorded[subject]
