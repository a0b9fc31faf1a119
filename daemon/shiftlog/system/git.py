"""The one door to git.

GitPython runs the commands and reads .gitmodules. Its object layer is not used: it keeps helper processes
alive, and cannot read SHA-256 or reftable repositories. Reading never takes the index lock.
"""

import configparser
import os
import re
import shutil
import subprocess
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from shiftlog.errors import ShiftlogError, cause
from shiftlog.system import cancelling, programs
from shiftlog.text.formatting import one_line

TIMEOUT = 300.0  # for one command. A catch-up has a nearer deadline of its own.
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
    settings = [word for setting in _SETTINGS for word in ("-c", setting)]
    cancelling.check()
    try:
        started = _wrapper().execute(
            ["git", *settings, "-C", str(folder), *arguments],
            as_process=True,
            istream=subprocess.PIPE,
            env=_ENVIRONMENT,
            start_new_session=True,  # so that a filter which hangs can be ended with it
        )
    except OSError as error:
        raise GitError(f"git could not be run: {cause(error)}") from None
    finished = programs.finish(started.proc, TIMEOUT, given, limit)
    if finished.timed_out:
        raise GitError(f"`git {arguments[0]}` took too long, and was stopped")
    if finished.code and not finished.cut:
        complaint = finished.stderr.decode("utf-8", "replace")
        fatal = re.search(r"^fatal: (.*)", complaint, re.MULTILINE)
        raise GitError(one_line(fatal[1] if fatal else complaint, 300) or f"git exited with {finished.code}")
    return Output(finished.stdout, finished.cut)


def submodule_paths(worktree: Path) -> list[str]:
    if not (file := worktree / ".gitmodules").is_file():
        return []
    _wrapper()
    from git.config import GitConfigParser

    try:
        with GitConfigParser(str(file), read_only=True, merge_includes=False) as modules:
            sections = [section for section in modules.sections() if modules.has_option(section, "path")]
            return [str(modules.get(section, "path")).strip('"') for section in sections]
    except (configparser.Error, OSError, ValueError) as error:
        raise GitError(f".gitmodules cannot be read: {one_line(str(error), 200)}") from None


@cache
def version() -> tuple[int, ...]:
    return tuple(map(int, re.findall(r"\d+", run(Path("/"), "--version").text)[:2]))


def preload() -> None:
    """Import GitPython now. A daemon that waited might find it gone, after an upgrade."""
    _wrapper()


def _wrapper() -> Any:
    if not shutil.which("git"):
        raise GitError("git is not on the PATH")
    for name in _REDIRECTS:
        os.environ.pop(name, None)
    from git.cmd import Git  # slow, and raises where there is no git

    return Git("/")
