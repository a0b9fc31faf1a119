"""The real daemon, with shorter deadlines, in which one kind of work raises or hangs for some agents.

usage: faulty_daemon.py WORK raise|hang run

An agent is faulty once $SHIFTLOG_HOME/faults/AGENT names a phase and the agent has been in it. The fault
then stays until that file is removed. AGENT.hit shows that it has struck, and AGENT.phases lists the phases.
"""

import os
import sys
import threading
from pathlib import Path

from shiftlog.catchup import seed
from shiftlog.cli.main import main
from shiftlog.harness.chat import Chat
from shiftlog.journal.store import Journal
from shiftlog.shift import arrival, departure, due
from shiftlog.supervisor.agents import gate
from shiftlog.supervisor.work import context, delivering, ending, looking, starting
from shiftlog.supervisor.work.notes_tracker import NotesTracker

WORK, HOW = sys.argv[1:3]
FAULTS = Path(os.environ["SHIFTLOG_HOME"], "faults")
# Where each kind of work blocks, and how to tell whose it is.
PLACES = {
    "read the notes": (NotesTracker, "reading", lambda tracker: tracker.agent.name),
    "read the screen": (Chat, "look", lambda chat: chat.holder.agent),
    "deliver": (delivering, "_type", lambda shift: shift.name),
    "check": (ending, "_could_start", lambda shift: shift.name),
    "name the jobs": (ending, "_name_jobs", lambda shift: shift.name),
    "signal": (ending, "_signal_and_wait", lambda shift: shift.name),
    "sweep": (ending, "end_processes", lambda shift: shift.name),
    "prepare": (starting, "_prepare", lambda shift: shift.name),
    "compose": (seed, "compose", lambda sources: sources.launcher.agent.name),
    "launch": (starting, "_launch", lambda shift: shift.name),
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
due.QUEUE_LIMIT = departure.SWEEP_LIMIT = looking.LOOK_LIMIT = delivering.DELIVERY_LIMIT = 8.0
context.NOTES_LIMIT = seed.COMPOSING_TIME = ending.LAST_READING_PATIENCE = 8.0
due.CHECK_LIMIT = ending.CHECK_LIMIT = 30.0 if WORK != "check" else 10.0
arrival.PREPARE_LIMIT = 10.0 if WORK == "prepare" else 60.0
arrival.LAUNCH_LIMIT = 10.0 if WORK == "launch" else 60.0
sys.exit(main(sys.argv[3:]))
