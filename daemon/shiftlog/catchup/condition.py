"""The states of a worktree in which a bare list of commits would mislead."""

import os
from pathlib import Path

from shiftlog.system import git

_UNFINISHED = {
    "rebase-merge": "A rebase",
    "rebase-apply": "A rebase or `git am`",
    "MERGE_HEAD": "A merge",
    "CHERRY_PICK_HEAD": "A cherry-pick",
    "REVERT_HEAD": "A revert",
    "BISECT_LOG": "A bisect",
}
_LOCKS = ("index.lock", "HEAD.lock", "packed-refs.lock", "config.lock")


def remarks(worktree: Path, branch: str) -> list[str]:
    """A sentence for each misleading state of a worktree. `branch` is line 1 of `git status --branch`."""
    folder = worktree / ".git"
    if not folder.is_dir():
        folder = Path(
            os.fsdecode(git.run(worktree, "rev-parse", "--absolute-git-dir").raw.removesuffix(b"\n"))
        )
    sentences = [
        f"{operation} is under way, and is not finished."
        for name, operation in _UNFINISHED.items()
        if (folder / name).exists()
    ]
    sentences += [
        f"{folder / name} is there. If no git is running, one was killed and left it, and git will refuse to "
        "work until it is removed."
        for name in _LOCKS
        if (folder / name).exists()
    ]
    if branch.startswith("No commits yet on "):
        sentences.append(f"The branch {branch.removeprefix('No commits yet on ')} has no commits yet.")
    elif branch.startswith("HEAD (no branch)"):
        sentences.append("HEAD is detached, so new commits here are on no branch.")
    return sentences
