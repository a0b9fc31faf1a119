"""The one door to git.

Only GitPython's command wrapper is used: its object layer keeps helper processes alive and cannot
read SHA-256 or reftable repositories. Reading never takes the index lock.
"""

import os
import re
import shutil
import tempfile
import threading
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from shiftlog.errors import ShiftlogError, cause
from shiftlog.text import one_line

TIMEOUT = 60.0
OUTPUT_LIMIT = 50_000_000

_SETTINGS = (
    "diff.autoRefreshIndex=false",  # `git diff` ignores GIT_OPTIONAL_LOCKS
    "core.fsmonitor=false",
    "core.quotePath=false",
    "color.ui=false",
    "log.showSignature=false",
    "log.follow=false",
    "log.showRoot=true",
    "diff.noprefix=false",
    "diff.mnemonicPrefix=false",
    "diff.submodule=short",
    "i18n.logOutputEncoding=UTF-8",
)
_ENVIRONMENT: dict[str, str | None] = {
    "GIT_OPTIONAL_LOCKS": "0",
    "LC_ALL": "C",
    "GIT_TERMINAL_PROMPT": "0",
    "GIT_NO_LAZY_FETCH": "1",
}
# Set inside git hooks, these would point every command at the wrong repository.
_REDIRECTS = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_LITERAL_PATHSPECS")


class GitError(ShiftlogError):
    pass


class Output(NamedTuple):
    raw: bytes
    cut: bool

    @property
    def text(self) -> str:
        return self.raw.decode("utf-8", "replace")


def run(folder: Path, *arguments: str, given: str = "", limit: int = OUTPUT_LIMIT) -> Output:
    """At most `limit` bytes of what git prints, with `given` as its input."""
    command = [
        "git",
        *(word for setting in _SETTINGS for word in ("-c", setting)),
        "-C",
        str(folder),
        *arguments,
    ]
    try:
        with tempfile.TemporaryFile() if given else open(os.devnull, "rb") as stdin:
            if given:
                stdin.write(given.encode())
                stdin.seek(0)
            running = _wrapper().execute(
                command,
                as_process=True,
                istream=stdin,
                env=_ENVIRONMENT,
            )
    except OSError as error:
        raise GitError(f"git could not be run: {cause(error)}") from None
    return _collect(running.proc, limit)


@cache
def version() -> tuple[int, ...]:
    return tuple(map(int, re.findall(r"\d+", run(Path("/"), "--version").text)[:2]))


def _collect(process: Any, limit: int) -> Output:
    complaints: list[bytes] = []
    timed_out = threading.Event()

    def stop() -> None:
        timed_out.set()
        process.kill()

    timer = threading.Timer(TIMEOUT, stop)
    listener = threading.Thread(target=lambda: complaints.append(process.stderr.read()))
    timer.daemon = listener.daemon = True
    with process:
        timer.start()
        listener.start()
        raw = bytearray()
        while len(raw) <= limit and (chunk := process.stdout.read(65536)):
            raw += chunk
        if cut := len(raw) > limit:
            process.kill()
        process.wait()
        listener.join()
        timer.cancel()
    if timed_out.is_set():
        raise GitError(f"git took more than {TIMEOUT:.0f}s")
    if process.returncode and not cut:
        said = b"".join(complaints).decode("utf-8", "replace")
        fatal = re.search(r"^fatal: (.*)", said, re.MULTILINE)
        raise GitError(one_line(fatal[1] if fatal else said, 300) or f"git exited with {process.returncode}")
    return Output(bytes(raw[:limit]), cut)


def _wrapper() -> Any:
    if not shutil.which("git"):
        raise GitError("git is not on the PATH")
    for name in _REDIRECTS:
        os.environ.pop(name, None)
    from git.cmd import Git  # slow, and raises where there is no git

    return Git("/")
