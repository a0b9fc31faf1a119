"""`catch_up`: the user's own files and commands."""

from collections.abc import Mapping
from pathlib import Path

from shiftlog import bundled
from shiftlog.config.extras import Extra
from shiftlog.harness.launcher import Launcher
from shiftlog.masking.masker import mask
from shiftlog.masking.secret_files import is_secret
from shiftlog.notes import file
from shiftlog.system import programs
from shiftlog.text.budget import Section
from shiftlog.text.decoding import decode
from shiftlog.text.formatting import one_line
from shiftlog.text.quoting import defuse, quote
from shiftlog.times import durations

OUTPUT_LIMIT = 200_000


def name_of(extra: Extra) -> str:
    name = extra.title or (extra.file.name if extra.file else Path((extra.command or ("",))[0]).name)
    return defuse(one_line(name, 80))


def section(extra: Extra, launcher: Launcher, times: Mapping[str, str]) -> tuple[Section, str | None]:
    """The section for one file or command, and how it failed if it did. What a failure printed is kept."""
    remark = failure = None
    if extra.file and is_secret(extra.file.name):
        raw, remark = b"", f"{extra.file} may hold secrets, so it is not quoted."
    elif extra.file:
        extra.file.stat()  # a missing file is an error here, not empty text
        raw = file.read(extra.file).raw
    else:
        raw, failure = _run(extra, launcher, times)
    if len(raw) > OUTPUT_LIMIT:
        remark = f"Only the first {OUTPUT_LIMIT:,} bytes are given."
    content = mask(decode(raw[:OUTPUT_LIMIT]))
    whole = [f"({defuse(note)})" for note in (remark, failure) if note]
    whole += [quote(line) for line in content.split("\n") if line.strip()]
    whole = whole or ["(It is empty.)"]
    short = [line if len(line) < 400 else line[:400] + "…" for line in whole]
    return Section(f"From {name_of(extra)}:", "line", short, whole), failure


def _run(extra: Extra, launcher: Launcher, times: Mapping[str, str]) -> tuple[bytes, str | None]:
    assert extra.command
    env = launcher.side_env | {f"SHIFTLOG_{name.upper()}": value for name, value in times.items()}
    command = [bundled.fill(word, times) for word in extra.command]
    finished = programs.run(command, extra.timeout, cwd=launcher.agent.cwd, env=env, limit=OUTPUT_LIMIT + 1)
    failure = None
    if finished.timed_out:
        failure = f"It timed out after {durations.spell(extra.timeout)}."
    elif finished.code and len(finished.stdout) <= OUTPUT_LIMIT:
        complaint = mask(finished.stderr[:2000].decode("utf-8", "replace"))
        failure = f"It failed with code {finished.code}. {one_line(complaint, 200)}".strip()
    return finished.stdout, failure
