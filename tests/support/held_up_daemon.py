"""The real daemon, held up after it sees that a chat has written its notes. The chat dies meanwhile."""

import os
import signal
import sys
import time

from shiftlog.cli.main import main
from shiftlog.shift.events import Seen
from shiftlog.shift.model import Phase
from shiftlog.supervisor.work import observer
from shiftlog.terminal.activity import Activity

look = observer.Observer.look


async def held_up_look(self, state):
    seen = await look(self, state)
    is_at_rest = state.phase is Phase.ASKING and isinstance(seen, Seen) and seen.activity is Activity.IDLE
    if is_at_rest and seen.notes and seen.notes.entries > state.request.entries:
        os.kill(seen.pid, signal.SIGKILL)
        time.sleep(observer.JUST_SEEN + 0.5)  # this blocks the event loop, as a suspension would
    return seen


observer.Observer.look = held_up_look
sys.exit(main(sys.argv[1:]))
