"""Where there is no git: the repositories further down, and the files changed since the cutoff."""

import os
from collections import deque
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from shiftlog.errors import cause

VISIT_LIMIT = 100_000  # files and folders
REPOSITORY_LIMIT = 50
_SKIPPED = {"node_modules", "__pycache__", "venv", "Library"}


@dataclass
class Survey:
    repositories: list[Path] = field(default_factory=list)
    changed: list[tuple[float, Path]] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)


def survey(top: Path, since: float | None, hidden: set[Path]) -> Survey:
    """With no `since`, only looks for repositories, and only two folders down."""
    found, queue, visits = Survey(), deque([(Path(os.path.realpath(top)), 0)]), 0
    while queue and visits < VISIT_LIMIT:
        folder, depth = queue.popleft()
        try:
            children = list(os.scandir(folder))
        except OSError as error:
            if len(found.problems) < 3:
                found.problems.append(f"A folder could not be read: {cause(error)}.")
            continue
        visits += len(children)
        for child in children:
            path = Path(child.path)
            with suppress(OSError):  # gone since it was listed
                if path in hidden or child.name == ".DS_Store" or child.name.endswith(".hold"):
                    continue
                if not child.is_dir(follow_symlinks=False):
                    changed_at = child.stat(follow_symlinks=False).st_mtime
                    if since is not None and changed_at >= since:
                        found.changed.append((changed_at, path))
                elif child.name.startswith(".") or child.name in _SKIPPED:
                    continue
                elif depth < 2 and len(found.repositories) < REPOSITORY_LIMIT and (path / ".git").exists():
                    found.repositories.append(path)
                elif since is not None or depth < 1:
                    queue.append((path, depth + 1))
    if queue:
        found.problems.append(f"Only the first {VISIT_LIMIT:,} files were looked at.")
    found.repositories.sort()
    found.changed.sort(reverse=True)
    return found
