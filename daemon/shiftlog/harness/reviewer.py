"""One headless chat with no tools, in an empty folder."""

import os
import signal
import subprocess
import tempfile
from contextlib import suppress

from shiftlog import durations
from shiftlog.errors import ShiftlogError
from shiftlog.harness.launch import Plan
from shiftlog.text import one_line


def ask(plan: Plan, prompt: str, timeout: float) -> str:
    """The agent lends its program and login. Its own arguments could bring in its chat, so they stay out."""
    env = {name: value for name, value in plan.env.items() if not name.startswith("SHIFTLOG_")}
    command, pipe = [plan.program(), *plan.profile.review_arguments], subprocess.PIPE
    with (
        tempfile.TemporaryDirectory() as empty,
        subprocess.Popen(
            command,
            cwd=empty,
            env=env | {"PWD": empty},
            stdin=pipe,
            stdout=pipe,
            stderr=pipe,
            start_new_session=True,
        ) as chat,
    ):
        try:
            answer, errors = chat.communicate(prompt.encode(), timeout)
        except subprocess.TimeoutExpired:
            raise ShiftlogError(f"the reviewer gave no answer in {durations.spell(timeout)}.") from None
        finally:
            if chat.poll() is None:
                with suppress(OSError):
                    os.killpg(chat.pid, signal.SIGKILL)
    if chat.returncode:
        said = one_line((errors + answer).decode("utf-8", "replace"), 300)
        raise ShiftlogError(f"the reviewer exited with code {chat.returncode}: {said}")
    return answer.decode("utf-8", "replace")
