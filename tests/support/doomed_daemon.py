"""The real daemon, which sends itself SIGKILL at the Nth step after a restart order, or after it starts.

usage: doomed_daemon.py before|after|key|inbox|append N [at-once] run
"""

import os
import signal
import sys
from types import SimpleNamespace

from shiftlog.cli.main import main
from shiftlog.history import appending
from shiftlog.journal.inbox import Inbox
from shiftlog.journal.store import Journal
from shiftlog.messages.typist import Typist

WHEN = sys.argv[1]
fuse = SimpleNamespace(steps=int(sys.argv[2]), lit="at-once" in sys.argv)
save, write = Journal.save, Typist.wrote


def count(moment):
    if fuse.lit and moment == WHEN:
        fuse.steps -= 1
        if fuse.steps == 0:
            os.kill(os.getpid(), signal.SIGKILL)


def doomed_save(self, agent, state, *rest):
    count("before")  # the work is done, and not journalled
    save(self, agent, state, *rest)
    fuse.lit = fuse.lit or state.due.reason is not None
    count("after")  # journalled, and the work not begun


def doomed_write(self, *arguments):
    write(self, *arguments)
    count("key")


def doomed(change, moment="inbox"):
    def doomed_change(self, *arguments, **named):
        count(moment)
        answer = change(self, *arguments, **named)
        count(moment)
        return answer

    return doomed_change


Inbox.add, Inbox.hand_over, Inbox.end = doomed(Inbox.add), doomed(Inbox.hand_over), doomed(Inbox.end)
appending.add = doomed(appending.add, "append")
Journal.save, Typist.wrote = doomed_save, doomed_write
sys.exit(main(["run"]))
