"""One headless chat with no tools, in an empty folder."""

import tempfile
from pathlib import Path

from shiftlog.errors import ShiftlogError
from shiftlog.harness.launcher import Launcher
from shiftlog.system import programs
from shiftlog.text.formatting import one_line
from shiftlog.times import durations


def ask(launcher: Launcher, prompt: str, timeout: float) -> str:
    """The reviewer's answer to `prompt`, by the agent's program and login.

    The agent's own arguments are left out, since they could bring in its chat.
    """
    env = {name: value for name, value in launcher.env.items() if not name.startswith("SHIFTLOG_")}
    command = [launcher.program(), *launcher.profile.review_arguments]
    with tempfile.TemporaryDirectory() as empty:
        chat = programs.run(command, timeout, cwd=Path(empty), given=prompt, env=env | {"PWD": empty})
    if chat.timed_out:
        raise ShiftlogError(f"the reviewer gave no answer in {durations.spell(timeout)}.")
    if chat.code:
        complaint = one_line((chat.stderr + chat.stdout).decode("utf-8", "replace"), 300)
        raise ShiftlogError(f"the reviewer exited with code {chat.code}: {complaint}")
    return chat.stdout.decode("utf-8", "replace")
