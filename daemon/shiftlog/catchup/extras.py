"""`catch_up`: the user's own files and commands."""

import os
import signal
import subprocess
import tempfile
import time
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from shiftlog import data, durations, text
from shiftlog.budget import Section
from shiftlog.config.extras import Extra
from shiftlog.errors import ShiftlogError, cause
from shiftlog.harness.environment import without_secrets
from shiftlog.harness.launcher import Launcher
from shiftlog.notes import file
from shiftlog.notes.quoting import defuse, quote
from shiftlog.secret_files import is_secret

OUTPUT_LIMIT = 200_000


def section(extra: Extra, launcher: Launcher, times: Mapping[str, str]) -> Section:
    """One that fails says so, and costs nothing else."""
    name = extra.title or (extra.file.name if extra.file else Path((extra.command or ("",))[0]).name)
    try:
        raw, remark = _read(extra.file) if extra.file else _run(extra, launcher, times)
    except (OSError, ShiftlogError) as error:
        raw, remark = b"", f"It could not be had. {cause(error)}"
    if len(raw) > OUTPUT_LIMIT:
        remark = f"Only the first {OUTPUT_LIMIT:,} bytes are given. {remark or ''}"
    content = without_secrets(text.decode(raw[:OUTPUT_LIMIT]), launcher.agent)
    whole = [f"({remark})"] if remark else []
    whole += [quote(line) for line in content.split("\n") if line.strip()]
    whole[0:1] = [defuse(whole[0]) if whole else "(It is empty.)"]
    short = [line if len(line) < 400 else line[:400] + "…" for line in whole]
    return Section(f"From {defuse(text.one_line(name, 80))}:", "line", short, whole)


def _read(path: Path) -> tuple[bytes, str | None]:
    if is_secret(path.name):
        return b"", f"{path} may hold secrets, so it is not quoted."
    path.stat()
    return file.read(path).raw, None


def _run(extra: Extra, launcher: Launcher, times: Mapping[str, str]) -> tuple[bytes, str | None]:
    assert extra.command
    env = launcher.side_env | {f"SHIFTLOG_{name.upper()}": value for name, value in times.items()}
    command = [data.fill(word, times) for word in extra.command]
    # Files, not pipes: something that it leaves running cannot keep us waiting.
    with tempfile.TemporaryFile() as output, tempfile.TemporaryFile() as errors:
        process = subprocess.Popen(
            command,
            cwd=launcher.agent.cwd,
            env=env,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=errors,
            start_new_session=True,
        )
        deadline, remark = time.monotonic() + extra.timeout, None
        while process.poll() is None:
            flood = max(os.fstat(stream.fileno()).st_size for stream in (output, errors)) > OUTPUT_LIMIT
            if flood or time.monotonic() > deadline:
                with suppress(OSError):
                    os.killpg(process.pid, signal.SIGKILL)
                process.wait()
                remark = (
                    "It was stopped." if flood else f"It timed out after {durations.spell(extra.timeout)}."
                )
            time.sleep(0.01)
        if process.returncode and not remark:
            said = without_secrets(
                os.pread(errors.fileno(), 2000, 0).decode("utf-8", "replace"), launcher.agent
            )
            remark = f"It failed with code {process.returncode}. {text.one_line(said, 200)}".strip()
        return os.pread(output.fileno(), OUTPUT_LIMIT + 1, 0), remark
