"""Running someone else's program for a limited time."""

import os
import signal
import subprocess
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path


def run(
    command: Sequence[str],
    cwd: Path,
    timeout: float,
    *,
    given: str = "",
    env: Mapping[str, str] | None = None,
    capture: bool = True,
) -> subprocess.CompletedProcess[bytes]:
    """Like subprocess.run, but on a timeout or Ctrl-C whatever the program started ends with it."""
    output = subprocess.PIPE if capture else subprocess.DEVNULL
    with subprocess.Popen(
        command, cwd=cwd, env=env, stdin=subprocess.PIPE, stdout=output, stderr=output, start_new_session=True
    ) as process:
        try:
            printed, errors = process.communicate(given.encode(), timeout)
        finally:
            if process.returncode is None:  # not reaped, so the group's number cannot have been reused
                with suppress(OSError):
                    os.killpg(process.pid, signal.SIGKILL)
    return subprocess.CompletedProcess(command, process.returncode, printed, errors)
