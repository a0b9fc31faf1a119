"""Searches a folder outside git for repositories further down, and for files changed since the cutoff."""

import os
from collections import deque
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from shiftlog.errors import cause

VISIT_LIMIT = 100_000  # files and folders
REPOSITORY_LIMIT = 50
_REPOSITORY_DEPTH = 2  # how many folders down a repository is looked for
_PROBLEM_LIMIT = 3  # unreadable folders that are named
_SKIPPED = {"node_modules", "__pycache__", "venv", "Library"}


@dataclass
class Survey:
    repositories: list[Path] = field(default_factory=list)
    changed: list[tuple[float, Path]] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)


def survey(top: Path, since: float | None, hidden: set[str]) -> Survey:
    """Walk `top` for repositories, and for files outside them that changed from `since` on.

    With no `since`, it looks only for repositories. Paths in `hidden` are passed over.
    """
    result, visits = Survey(), 0
    queue = deque([(Path(os.path.realpath(top)), 1)])  # each folder, and how far down its children are
    while queue and visits < VISIT_LIMIT:
        folder, depth = queue.popleft()
        try:
            children = list(os.scandir(folder))
        except OSError as error:
            if len(result.problems) < _PROBLEM_LIMIT:
                result.problems.append(f"A folder could not be read: {cause(error)}.")
            continue
        visits += len(children)
        for child in children:
            path = Path(child.path)
            with suppress(OSError):  # gone since it was listed
                if str(path) in hidden or child.name == ".DS_Store" or child.name.endswith(".hold"):
                    continue
                if not child.is_dir(follow_symlinks=False):
                    changed_at = child.stat(follow_symlinks=False).st_mtime
                    if since is not None and changed_at >= since:
                        result.changed.append((changed_at, path))
                elif child.name.startswith(".") or child.name in _SKIPPED:
                    continue
                elif (
                    depth <= _REPOSITORY_DEPTH
                    and len(result.repositories) < REPOSITORY_LIMIT
                    and (path / ".git").exists()
                ):
                    result.repositories.append(path)
                elif since is not None or depth < _REPOSITORY_DEPTH:
                    queue.append((path, depth + 1))
    if queue and since is not None:
        result.problems.append(f"Only the first {VISIT_LIMIT:,} files were looked at.")
    result.repositories.sort()
    result.changed.sort(reverse=True)
    return result
