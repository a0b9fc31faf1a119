"""What `add --adopt` checks, and what it leaves in the journal for the daemon."""

import os
from typing import NamedTuple

from shiftlog.adoption.finding import Finder, Found, Owner
from shiftlog.config.schema import Agent, Config
from shiftlog.errors import ShiftlogError, UsageError
from shiftlog.harness import outsiders
from shiftlog.harness.launcher import Launcher
from shiftlog.history import folder
from shiftlog.history.store import Progress
from shiftlog.journal import codec
from shiftlog.journal.opening import open_for_command
from shiftlog.journal.store import Journal
from shiftlog.shift.effects import SaveHandover
from shiftlog.shift.model import Handover, Reason
from shiftlog.shift.state import State
from shiftlog.system import locks

SHIFT = 0  # the old chat's number in the history


class Plan(NamedTuple):
    found: Found
    format: str | None
    first_message: str
    asks_a_copy: bool
    waits_for: str | None  # why the daemon cannot read it at once


def plan(config: Config, agent: Agent, wanted: str | None) -> Plan:
    """What the agent would adopt. Raises if it could not, and changes nothing."""
    launcher = Launcher(config, agent, 0)
    with Journal(config.home.journal) as journal:
        _check_name(config, journal, agent.name)
        finder = Finder(launcher, _owners(config, journal, agent.name), set(journal.agents()))
    asks_a_copy = agent.recover_notes and bool(launcher.profile.recover_arguments) and not launcher.is_wrapped
    if not (asks_a_copy or agent.history):
        raise UsageError("nothing could be carried over: `history` is off, and no copy would write notes.")
    found = finder.find(wanted)
    is_unsure = wanted is None or not finder.is_in_place(found)
    running = outsiders.in_conversation(launcher, found.session, or_any_here=is_unsure)
    if running and not running.is_only_served:
        raise ShiftlogError(
            f"{running.account}. Nothing was added, so that no second chat does the same work. Let it "
            "finish its turn, close it and whatever restarts it, and run this again. All that it does "
            "until then is carried over."
        )
    first, waits_for = finder.first_message(found) or "", running.account if running else None
    return Plan(found, launcher.profile.transcript_format, first, asks_a_copy, waits_for)


def record(config: Config, name: str, chosen: Plan, now: float) -> None:
    """Journal the handover from the old chat.

    Do this before the agent joins the config, so that no daemon can start it without.
    """
    handover, transcript = Handover(1, Reason.ADOPTED, now), chosen.found.transcript
    with open_for_command(config) as journal, journal.db.transaction():
        if owner := _owners(config, journal, name).get(os.path.basename(transcript)):
            raise UsageError(f"{owner.agent} has just adopted that conversation.")
        journal.save(name, State(departure=handover), [SaveHandover(handover)], now)
        journal.add_facts(name, handover.number, transcript=[transcript, chosen.format], shift=SHIFT)


def _check_name(config: Config, journal: Journal, name: str) -> None:
    """Refuse the name of a removed agent, unless it has no past for the old chat to be mixed up with."""
    state = next(
        (row.state for known, row in journal.agents().items() if known.lower() == name.lower()), None
    )
    has_past = bool(folder.shift_files(config.home.history(name)) or journal.shifts.progress(name))
    if state and not state.is_to_adopt:  # a daemon may still go by the state that it remembers
        has_past |= state.arrival is not None or locks.claimant(config.home.daemon_lock) is not None
    if has_past or locks.claimant(config.home.holder_lock(name)) is not None:
        raise UsageError(
            f'an earlier agent was called "{name}", and its record is still kept. Only a new agent can '
            "adopt a chat, so choose another name."
        )


def _owners(config: Config, journal: Journal, besides: str) -> dict[str, Owner]:
    """The agent that has each transcript, by the file's name, which stays if the file is moved or copied."""
    owners: dict[str, Owner] = {}
    for name, row in journal.agents().items():
        if name == besides or (row.state.is_to_adopt and name not in config.agents):
            continue
        progress = codec.load(Progress, journal.shifts.progress(name) or "{}")
        for file in progress.following.files:
            owners[os.path.basename(file.path)] = Owner(name, progress.shift == SHIFT)
        for _, handover, facts in journal.handovers(name):
            others = (other["transcript"] for other in facts.get("other_conversations", []))
            for path in (*facts.get("transcript", [])[:1], *facts.get("earlier_transcripts", []), *others):
                owners[os.path.basename(path or "")] = Owner(name, handover.reason is Reason.ADOPTED)
    return owners
