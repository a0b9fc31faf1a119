"""The real daemon, with shorter deadlines, in which one kind of work raises or hangs for some agents.

usage: faulty_daemon.py WORK raise|hang run

An agent is faulty once $SHIFTLOG_HOME/faults/AGENT names a phase and the agent has been in it. The fault
then stays until that file is removed. AGENT.hit shows that it has struck, and AGENT.phases lists the phases.
"""

import os
import sys
import threading
from operator import attrgetter
from pathlib import Path

from shiftlog.catchup import seed
from shiftlog.cli.main import main
from shiftlog.harness.chat import Chat
from shiftlog.journal.store import Journal
from shiftlog.shift import arrival, departure, due
from shiftlog.supervisor.agents import gate
from shiftlog.supervisor.work import closer, courier, notes_follower, shift_chat, starter
from shiftlog.supervisor.work.notes_tracker import NotesTracker

WORK, HOW = sys.argv[1:3]
FAULTS = Path(os.environ["SHIFTLOG_HOME"], "faults")
of_shift = attrgetter("_shift.name")
# Where each kind of work blocks, and how to tell whose it is.
PLACES = {
    "read the notes": (NotesTracker, "reading", lambda tracker: tracker.agent.name),
    "read the screen": (Chat, "look", lambda chat: chat.holder.agent),
    "deliver": (courier.Courier, "_type", of_shift),
    "check": (closer.Closer, "_could_start", of_shift),
    "name the jobs": (closer.Closer, "_name_jobs", of_shift),
    "signal": (closer.Closer, "_signal_and_wait", of_shift),
    "sweep": (shift_chat.ShiftChat, "end_processes", of_shift),
    "prepare": (starter.Starter, "_prepare", of_shift),
    "compose": (seed, "compose", lambda sources: sources.launcher.agent.name),
    "launch": (starter.Starter, "_launch", of_shift),
}
phases, struck = {}, set()
owner, name, whose = PLACES[WORK]
work, save, admitted = getattr(owner, name), Journal.save, gate.admitted


def faulty_phase(agent):
    return (FAULTS / agent).read_text() if (FAULTS / agent).exists() else None


def faulty_work(first, *arguments):
    agent = whose(first)
    if (phase := faulty_phase(agent)) and (phases.get(agent) == phase or agent in struck):
        struck.add(agent)
        (FAULTS / f"{agent}.hit").touch()
        if HOW == "hang":
            threading.Event().wait()
        raise RuntimeError("an injected fault")
    return work(first, *arguments)


def noting_save(self, agent, state, *rest):
    save(self, agent, state, *rest)
    if phases.get(agent) != state.phase:
        phases[agent] = state.phase
        with open(FAULTS / f"{agent}.phases", "a") as file:
            file.write(f"{state.phase}\n")


setattr(owner, name, faulty_work)
Journal.save = noting_save
gate.admitted = lambda *given: [agent for agent in admitted(*given) if faulty_phase(agent) != "queued"]
due.QUEUE_LIMIT = departure.SWEEP_LIMIT = shift_chat.LOOK_LIMIT = courier.DELIVERY_LIMIT = 8.0
notes_follower.NOTES_LIMIT = seed.COMPOSING_TIME = closer.LAST_READING_PATIENCE = 8.0
due.CHECK_LIMIT = closer.CHECK_LIMIT = 30.0 if WORK != "check" else 10.0
arrival.PREPARE_LIMIT = 10.0 if WORK == "prepare" else 60.0
arrival.LAUNCH_LIMIT = 10.0 if WORK == "launch" else 60.0
sys.exit(main(sys.argv[3:]))
