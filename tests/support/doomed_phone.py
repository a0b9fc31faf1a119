"""The real daemon, which sends itself SIGKILL at the first of the phone's steps that FILE does not list yet.

Started again and again, it dies once at every step of every message.
usage: doomed_phone.py FILE run
"""

import os
import signal
import sys
from pathlib import Path

from shiftlog.agenda.changes import Editor
from shiftlog.cli.main import main
from shiftlog.control import decisions
from shiftlog.journal.phone import PhoneRecords
from shiftlog.phone.desk import Desk

FILE = Path(sys.argv[1])


def doom(owner, name, moments, subject=lambda *arguments: ""):
    original = getattr(owner, name)

    def reach(moment, arguments):
        step = f"{moment} {name} {subject(*arguments)}\n"
        if moment in moments and step not in FILE.read_text():
            with FILE.open("a") as file:
                file.write(step)
            os.kill(os.getpid(), signal.SIGKILL)

    def doomed(*arguments, **named):
        reach("before", arguments)
        result = original(*arguments, **named)
        reach("after", arguments)
        return result

    setattr(owner, name, doomed)


doom(Desk, "take", ["before", "after"], lambda desk, incoming, pairing: incoming.id)
doom(Desk, "_act", ["before"], lambda desk, action, errand: errand.incoming.id)
doom(PhoneRecords, "sent", ["before", "after"], lambda records, row, ref: f"{row.key} {row.ending}")
doom(PhoneRecords, "stop_awaiting", ["after"], lambda records, number: number)  # and not committed
doom(Editor, "end", ["after"])
doom(decisions, "decide", ["after"])
doom(Desk, "_run", ["after"], lambda desk, run, errand: run.words[0])
doom(sys.modules["shiftlog.agenda.of_config"], "record_owners_words", ["after"], lambda *given: given[2])
sys.exit(main(["run"]))
