"""Puts the status together. What the journal says of a chat is checked before it is shown as healthy."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import tzinfo
from pathlib import Path
from typing import NamedTuple

from shiftlog.config.schema import Agent, Config
from shiftlog.errors import ShiftlogError, cause
from shiftlog.harness import profile, settings
from shiftlog.harness.settings import ShiftSettings
from shiftlog.incidents.incident import TRAITS, Incident, unrecorded
from shiftlog.incidents.kinds import IncidentKind, Severity
from shiftlog.journal import slots
from shiftlog.journal.inbox import Waiting
from shiftlog.journal.jobs import LastSlot
from shiftlog.journal.store import AgentRow, HandoverRow, Journal
from shiftlog.messages import wording
from shiftlog.notes import days, hold
from shiftlog.notes.reading import cutoff
from shiftlog.platform import host
from shiftlog.report import audit, jobs, layout, schema, usage
from shiftlog.shift.model import BETWEEN_SHIFTS, ON_DUTY, PAUSED, WATCHED, WITH_CHAT, Phase, Reason
from shiftlog.shift.state import State
from shiftlog.system import locks
from shiftlog.terminal.activity import Activity
from shiftlog.text.formatting import count
from shiftlog.times import durations, local_time
from shiftlog.times.clock import Now
from shiftlog.times.slots import Cursor

NO_CHAT_PATIENCE = 8.0  # a healthy handover is quicker than this from one chat to the next
_EXPLAIN_NO_CHAT = (IncidentKind.CANNOT_START, IncidentKind.CRASHING, IncidentKind.FAILED, IncidentKind.STUCK)
_OWN_MESSAGES = {
    "seed": "Its first message.",
    "seed-again": "A pointer to its first message.",
    "request": "The request for notes.",
    "request-again": "The second request for notes.",
    "try-again": "A word to try its last turn again.",
    "sign": "A reminder to sign for its notes.",
    "compacting": "A request for an entry, before it is compacted.",
    "compact": "Your command to compact it, once it has written an entry.",
    "compacted": "A pointer to its notes, since it was compacted.",
    "note": "A reminder to write an entry.",
}


class DaemonView(NamedTuple):
    """What is known of the daemon. Only the daemon itself can give more than the first field."""

    daemon: schema.Daemon
    config_in_use: Config | None = None
    config_mistake: str | None = None
    unrecorded: Sequence[Incident] = ()


def gather(config: Config, journal: Journal, view: DaemonView, name: str | None, now: Now) -> schema.Status:
    chosen = [config.agent(name)] if name else list(config.agents.values())
    rows, shifts, waiting = journal.agents(), journal.shifts.all_open(), journal.inbox.all_waiting()
    incidents = [*journal.incidents.all_open(), *view.unrecorded]
    incidents += _about_the_daemon(view, {incident.kind for incident in incidents if not incident.agent}, now)
    shown = [incident for incident in incidents if incident.agent is None]
    remarks = _about_the_config(config, view)
    if not name:
        _add_strays(config, rows, view, shown, remarks, now)
    is_watched = view.daemon["answering"] and not any(
        item.kind is IncidentKind.DAEMON_STUCK for item in shown
    )
    warnings = [
        _first_line(item)
        for item in shown
        if _needs_a_person(item) and item.kind is not IncidentKind.DAEMON_DOWN
    ]
    cursors, results = journal.slots.all(), journal.jobs.all()
    agents, spent = [], defaultdict(list)
    for spender, row in journal.usage.since(
        local_time.midnight(now.wall, config.zone), name and chosen[0].name
    ):
        spent[spender].append(row)
    for agent in chosen:
        own = [incident for incident in incidents if incident.agent == agent.name]
        frozen = settings.from_stored(shifts[agent.name].settings) if agent.name in shifts else None
        inspection = _Inspection(
            config, journal, view, agent, rows.get(agent.name, AgentRow()), frozen, own, now
        )
        inbox = [item for item in waiting if item.agent == agent.name]
        own_jobs = [
            jobs.as_json(
                job.name,
                cursors.get(slots.of_job(agent.name, job.name), Cursor()),
                results.get((agent.name, job.name), LastSlot()),
                config.zone,
            )
            for job in agent.jobs
        ]
        restarts = cursors.get(slots.of_restarts(agent.name), Cursor())
        agents.append(
            inspection.describe(
                inbox, own_jobs, restarts, usage.total(spent[agent.name], config.prices), is_watched
            )
        )
        shown += own
    shown.sort(key=lambda incident: (incident.severity is not Severity.URGENT, not _needs_a_person(incident)))
    return schema.Status(
        at=local_time.iso(now.wall, config.zone),
        daemon=view.daemon,
        needs_a_person=any(map(_needs_a_person, shown)),
        incidents=[incident_json(incident, config.zone) for incident in shown],
        warnings=warnings,
        remarks=remarks,
        agents=agents,
    )


def incident_json(incident: Incident, tz: tzinfo) -> schema.Incident:
    return schema.Incident(
        id=incident.id,
        agent=incident.agent,
        kind=incident.kind,
        severity=incident.severity,
        since=local_time.iso(incident.since, tz),
        message=incident.message,
        needs_a_person=_needs_a_person(incident),
        request=incident.request_json,
    )


def _needs_a_person(incident: Incident) -> bool:
    return incident.severity is Severity.URGENT or TRAITS[incident.kind].fails_check


def _first_line(incident: Incident) -> str:
    return (f"{incident.agent}: " if incident.agent else "") + incident.message.partition("\n")[0]


def _about_the_daemon(view: DaemonView, already_open: set[IncidentKind], now: Now) -> list[Incident]:
    daemon, texts = view.daemon, {}
    if not daemon["running"]:
        texts[IncidentKind.DAEMON_DOWN] = "The daemon is not running, so nothing will be restarted."
    elif not daemon["answering"]:
        suspended = daemon["pid"] and host.condition(daemon["pid"]) == "suspended"
        how = f"is suspended (`kill -CONT {daemon['pid']}` wakes it)" if suspended else "does not answer"
        texts[IncidentKind.DAEMON_STUCK] = f"The daemon {how}, so nothing will be restarted."
        already_open = already_open - {IncidentKind.DAEMON_STUCK}
    if view.config_mistake:
        texts[IncidentKind.BAD_CONFIG] = f"{view.config_mistake} The daemon is still using the old config."
    return [
        unrecorded(None, kind, now.wall, text) for kind, text in texts.items() if kind not in already_open
    ]


def _about_the_config(config: Config, view: DaemonView) -> list[str]:
    if view.config_in_use is None or view.config_in_use == config:
        return []
    return ["The config has changed since the daemon read it. It takes effect with `shiftlog reload`."]


def _add_strays(
    config: Config,
    rows: dict[str, AgentRow],
    view: DaemonView,
    incidents: list[Incident],
    remarks: list[str],
    now: Now,
) -> None:
    for name, row in rows.items():
        if name in config.agents or locks.claimant(config.home.holder_lock(name)) is None:
            continue
        if view.daemon["answering"] and not row.state.orders.wanted:
            remarks.append(f"{name} has left the config, and is being handed over and stopped.")
        else:
            text = "It has left the config, but its chat is still running."
            incidents.append(unrecorded(name, IncidentKind.STRAY, now.wall, text))


@dataclass
class _Inspection:
    """Checks one agent, and adds what it finds wrong to `incidents`."""

    config: Config
    journal: Journal
    view: DaemonView
    agent: Agent
    row: AgentRow
    frozen: ShiftSettings | None
    incidents: list[Incident]
    now: Now

    def describe(
        self,
        waiting: list[Waiting],
        own_jobs: list[schema.Job],
        restarts: Cursor,
        today: schema.Usage,
        is_watched: bool,
    ) -> schema.Agent:
        condition = self._check_chat()
        if warning := profile.never_new(self.agent, self.config.home):
            self._add(IncidentKind.NEVER_NEW, warning)
        state, tz, name = self.row.state, self.config.zone, self.agent.name
        notes = (self.frozen or self.agent).notes
        pid = None if condition == "gone" else state.chat.pid
        activity = state.chat.activity if is_watched and condition == "running" else Activity.UNKNOWN
        last_note_at, held = self._last_note_at(notes), hold.current(notes, name, self.now.wall)
        latest, handover = state.departure or state.arrival, None
        if latest and latest.reason is not Reason.FIRST:
            handover = audit.handover_json(
                HandoverRow(name, latest, self.journal.facts(name, latest.number)), tz
            )
        is_at_work = activity in (Activity.BUSY, Activity.BLOCKED)
        tokens, window = (self.row.context_tokens, self.row.context_window) if pid else (None, None)
        return schema.Agent(
            name=name,
            state=state.public,
            activity=activity,
            doing=_doing(state, activity, condition, is_watched, {item.kind for item in self.incidents}),
            working_on=(wording.gist(self.journal.shifts.began_with(name), 300) or None)
            if is_at_work
            else None,
            detail=state.detail,
            pid=pid,
            shift=state.shift,
            last_note_at=local_time.iso(last_note_at, tz),
            next_restart_at=local_time.iso(restarts.next_slot if state.orders.wanted else None, tz),
            receipt=state.arrival.receipt if state.arrival else None,
            receipt_at=local_time.iso(state.arrival.receipt_at if state.arrival else None, tz),
            last_handover=handover,
            started_at=local_time.iso(state.arrival.started_at if state.arrival else None, tz),
            found=state.arrival.found if state.arrival else None,
            hold=schema.Hold(until=local_time.iso(held.until, tz), reason=held.reason) if held else None,
            stopped_until=local_time.iso(state.orders.resume_at, tz),
            context_tokens=tokens,
            context_fill=round(tokens / window, 3) if tokens and window else None,
            question=state.chat.question,
            last_screen=state.crashes.last_screen if state.phase in PAUSED else None,
            memory_bytes=self.row.memory if pid else None,
            inbox=[_message_json(message, tz) for message in waiting],
            jobs=own_jobs,
            usage=today,
            daily_tokens=self.agent.daily_tokens,
            problems=[_first_line(incident) for incident in self.incidents if _needs_a_person(incident)],
            remarks=self._remarks(held, sum(bool(message.text) for message in waiting)),
        )

    def _check_chat(self) -> host.Condition:
        condition = self._condition()
        if (
            condition == "gone" and self.row.state.phase in WATCHED
        ):  # it may have been closed since we read that
            self.row = self.journal.agent(self.agent.name)
            condition = self._condition()
        state, daemon = self.row.state, self.view.daemon
        is_expected = state.phase in (ON_DUTY if daemon["answering"] else WITH_CHAT) and state.chat.pid
        if state.phase is Phase.ASKING and self.now.awake - state.request.since > NO_CHAT_PATIENCE:
            is_expected = True  # it may leave when asked, but the daemon has not seen that it did, or when
        if condition == "suspended" and state.phase in WATCHED:
            self._add(
                IncidentKind.UNRESPONSIVE, "The chat is suspended. A working daemon wakes it within seconds."
            )
        elif condition == "gone" and state.orders.wanted:
            in_use = self.view.config_in_use
            if is_expected:
                self._add(IncidentKind.NO_CHAT, "Its chat has died, and has not been replaced yet.")
            elif in_use and self.agent.name not in in_use.agents:
                self._add(IncidentKind.NO_CHAT, "It has no chat, and will get one with `shiftlog reload`.")
            elif not any(item.kind in _EXPLAIN_NO_CHAT for item in self.incidents):
                self._check_gap(state)
        return condition

    def _condition(self) -> host.Condition:
        state = self.row.state
        if state.chat.pid is None or state.boot != self.now.boot:
            return "gone"
        if (
            self.view.config_in_use is None
            and locks.claimant(self.config.home.holder_lock(self.agent.name)) is None
        ):
            return "gone"  # without its holder it has no terminal
        return host.condition(state.chat.pid, state.chat.birth)

    def _check_gap(self, state: State) -> None:
        """Report a time with no chat. A handover is allowed a moment, but a lost chat may be hours gone."""
        if not self.view.daemon["running"]:
            if state.phase is not Phase.STOPPED:
                self._add(IncidentKind.NO_CHAT, "It has no chat, and will get none until the daemon runs.")
            return
        gap = 0.0 if state.off_duty_since is None else self.now.awake - state.off_duty_since
        if state.phase is Phase.RECOVERING:
            doing = "the last chat's notes are being recovered"
        elif state.phase in (Phase.ADOPTING, Phase.PREPARING) and state.detail:
            doing = state.detail
        else:
            doing = f"it is {state.phase}"
        if state.phase is Phase.STOPPED:
            self._add(IncidentKind.NO_CHAT, "It has not been started yet.")
        elif gap > NO_CHAT_PATIENCE:
            self._add(IncidentKind.NO_CHAT, f"It has had no chat for {durations.spell(gap)}: {doing}.", gap)
        elif state.has_lost_its_chat:
            self._add(
                IncidentKind.NO_CHAT, f"Its chat has died, and has not been replaced yet: {doing}.", gap
            )

    def _add(self, kind: IncidentKind, text: str, age: float = 0.0) -> None:
        if all(incident.kind is not kind for incident in self.incidents):
            self.incidents.append(unrecorded(self.agent.name, kind, self.now.wall - age, text))

    def _last_note_at(self, notes: Path) -> float | None:
        """The time of the newest entry: from the journal if the notes are unchanged, else read afresh."""
        try:
            is_past = (self.row.last_note_at or 0.0) <= self.now.wall
            if (
                is_past
                and self.row.notes_fingerprint
                and self.row.notes_fingerprint == days.fingerprint(notes)
            ):
                return self.row.last_note_at
            sightings = self.journal.sightings(self.agent.name)
            return cutoff.place(notes, self.config.zone, sightings, self.now.wall).cutoff
        except (OSError, ShiftlogError) as error:
            self._add(IncidentKind.NOTES_UNREADABLE, f"Its notes cannot be read. {cause(error).rstrip('.')}.")
            return self.row.last_note_at

    def _remarks(self, held: hold.Hold | None, messages: int) -> list[str]:
        name, state, tz, remarks = self.agent.name, self.row.state, self.config.zone, []
        if state.phase in (Phase.WAITING, Phase.QUEUED, Phase.ASKING) and state.detail:
            remarks.append(f"{name}'s handover is deferred: {state.detail}.")
        if state.phase is Phase.ADOPTING and state.detail:
            remarks.append(f"{name}'s first chat is waiting: {state.detail}.")
        if state.phase is Phase.RECOVERING:
            remarks.append(
                f"A copy of {name}'s last chat is being asked for the notes that it did not write."
            )
        if held:
            remarks.append(f"{name} is on hold until {layout.minute(held.until, tz)}. {held.reason}".rstrip())
        if state.orders.resume_at:
            remarks.append(f"{name} will start again at {layout.minute(state.orders.resume_at, tz)}.")
        if messages:
            remarks.append(f"{name} has {count(messages, 'message')} waiting in its inbox.")
        if (
            self.frozen
            and state.phase in WATCHED
            and (changes := self.frozen.changes(self.config, self.agent))
        ):
            remarks.append(
                f"{name}'s {', '.join(changes)} changed after its chat began. That takes effect at its next "
                f"handover, or now with `shiftlog restart {name}`."
            )
        return remarks


def _message_json(message: Waiting, tz: tzinfo) -> schema.Message:
    return schema.Message(
        id=message.id,
        kind=message.kind,
        sender=message.sender,
        by=message.speaker,
        text=message.text or _OWN_MESSAGES[message.kind],
        since=local_time.iso(message.queued_at, tz),
        expires_at=local_time.iso(message.expires_at, tz),
    )


def _doing(
    state: State,
    activity: Activity,
    condition: host.Condition,
    is_watched: bool,
    incidents: set[IncidentKind],
) -> str:
    """What the agent is doing, in one word for the table."""
    if state.phase in BETWEEN_SHIFTS:
        return state.public
    if condition == "gone" and (state.phase in ON_DUTY or not is_watched):
        return "gone"
    if condition == "suspended":
        return "suspended"
    if not is_watched:
        return "unwatched"
    if IncidentKind.UNRESPONSIVE in incidents:
        return "unresponsive"
    if state.phase is Phase.RUNNING or activity not in (Activity.IDLE, Activity.BUSY, Activity.UNKNOWN):
        return activity.value
    return "deferred" if state.phase in (Phase.WAITING, Phase.QUEUED) else state.public
