"""Gathers what `status` and `audit` show. Both read the journal, so they work with the daemon down."""

import time
from contextlib import suppress
from typing import Any

from shiftlog import files, locks
from shiftlog.config.schema import Agent, Config
from shiftlog.errors import ShiftlogError, cause
from shiftlog.journal.store import AgentRow, HandoverRow, Journal
from shiftlog.notes import hold
from shiftlog.report import status as views
from shiftlog.report.audit import Missed
from shiftlog.report.status import AgentStatus, Overview
from shiftlog.shift.model import WITH_CHAT, Activity, Reason


def status(config: Config, name: str | None) -> Overview:
    chosen = [config.agent(name)] if name else list(config.agents.values())
    daemon_pid = locks.claimant(config.home.daemon_lock)
    with Journal(config.home.journal) as journal:
        rows = journal.agents()
        agents = [
            _agent(config, agent, rows.get(agent.name, AgentRow()), journal, daemon_pid) for agent in chosen
        ]
    warnings = [
        f'"{stray}" has left the config, but its chat is still running. Put it back, and stop it first.'
        for stray in rows
        if stray not in config.agents
        and not name
        and (rows[stray].state.wanted or daemon_pid is None)
        and locks.claimant(config.home.holder_lock(stray)) is not None
    ]
    return Overview(daemon_pid, agents, time.time(), config.zone, warnings)


def shown(config: Config, name: str | None, *, as_json: bool) -> dict[str, Any]:
    found = status(config, name)
    view = views.as_json(found) if as_json else views.as_text(found, in_full=bool(name))
    return {"shown": view, "needs_a_person": found.needs_a_person}


def audit(config: Config, name: str | None, since: float) -> tuple[list[HandoverRow], Missed]:
    with Journal(config.home.journal) as journal:
        if name and name not in journal.agents():  # an agent that has left keeps its record
            config.agent(name)
        return journal.handovers(name, since), journal.missed(name, since)


def _agent(
    config: Config, agent: Agent, row: AgentRow, journal: Journal, daemon_pid: int | None
) -> AgentStatus:
    state = row.state
    pid, activity = state.pid, state.activity
    if daemon_pid is None:
        pid, activity = _living_pid(config, agent) if state.phase in WITH_CHAT else None, Activity.UNKNOWN
    last_note_at, problem = row.last_note_at, None
    if not row.notes_signature or row.notes_signature != files.fingerprint(agent.notes):
        from shiftlog.catchup import cutoff  # seldom needed, and slow to import

        try:
            last_note_at = cutoff.place(
                agent.notes, config.zone, journal.sightings(agent.name), time.time()
            ).cutoff
        except (OSError, ShiftlogError) as error:
            problem = cause(error)
    latest, last = state.departure or state.arrival, None
    if latest and latest.reason is not Reason.FIRST:
        last = HandoverRow(agent.name, latest, journal.facts(agent.name, latest.number))
    held = hold.current(agent.notes, agent.name, time.time())
    next_slot = row.next_slot if state.wanted else None
    return AgentStatus(
        agent.name,
        state,
        pid,
        activity,
        last_note_at,
        problem,
        next_slot,
        last,
        held,
        row.memory if pid else None,
        (row.context_tokens, row.context_window) if pid else (None, None),
    )


def _living_pid(config: Config, agent: Agent) -> int | None:
    from shiftlog.terminal.client import HolderClient

    with suppress(OSError):
        held = HolderClient(config.home, agent.name).status()
        return held.pid if held and held.exit is None else None
    return None
