"""Whether the Python and the code that the daemon started from are still there."""

import os
import sys
from pathlib import Path

import structlog

import shiftlog
from shiftlog.home import PYTHON
from shiftlog.system import files, programs

RESTART_ME = 75  # the exit code, EX_TEMPFAIL. Both service files restart the daemon after any exit.


class Installation:
    """The Python and the code that the daemon started from. Every method blocks."""

    def __init__(self) -> None:
        self._python = os.path.realpath(sys.executable)
        self._libraries = [Path(module.__file__ or "") for module in (os, structlog, shiftlog)]
        self._own_code = files.fingerprint(self._libraries[-1])

    def fault(self) -> str | None:
        """Why this process cannot be trusted to start a chat: what it has not loaded yet, it never can."""
        gone = [path for path in (Path(sys.executable), *self._libraries) if not path.exists()]
        if gone:
            return f"shiftlog's Python was upgraded or removed from under the daemon: {gone[0]} is gone."
        if os.path.realpath(sys.executable) != self._python:
            return f"shiftlog's Python was upgraded from under the daemon: it was {self._python}."
        return None

    def was_upgraded(self) -> bool:
        return files.fingerprint(self._libraries[-1]) != self._own_code

    def restart_would_help(self) -> bool:
        """Whether there is a fault, a service would start us again, and the new process would work."""
        has_service = "NOTIFY_SOCKET" in os.environ or os.environ.get("XPC_SERVICE_NAME", "").startswith(
            "io.shiftlog"
        )
        if not has_service or not self.fault():
            return False
        try:
            return programs.run([*PYTHON, "-c", "import shiftlog.supervisor.main"], 60).code == 0
        except OSError:
            return False
