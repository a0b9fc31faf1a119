"""The questions that the catch-up asks of one git repository."""

import os
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from shiftlog import git
from shiftlog.catchup import private

PATCH_LIMIT = 1_000_000
_EVERY_REF = ("--exclude=refs/stash", "--exclude=refs/notes/*", "--exclude=refs/prefetch/*", "--all")
_PLAIN_DIFF = ("--no-ext-diff", "--no-textconv", "--no-color", "--no-renames", "--unified=2")


class NotARepositoryError(git.GitError):
    pass


class Commit(NamedTuple):
    sha: str
    at: float
    author: str
    subject: str
    files: list[str]


class Patch(NamedTuple):
    pieces: list[tuple[str, str]]  # the commit (or what else it is), and one file's diff
    cut: bool


class Repository:
    def __init__(self, folder: Path) -> None:
        try:
            common = git.run(folder, "rev-parse", "--git-common-dir").raw.removesuffix(b"\n")
        except git.GitError as error:
            # Git says the same of a repository that it cannot read.
            damaged = any(os.path.lexists(parent / ".git") for parent in (folder, *folder.parents))
            if "not a git repository" in str(error) and not damaged:
                raise NotARepositoryError(str(error)) from None
            raise
        self.folder = folder
        self.key = os.path.realpath(folder / os.fsdecode(common))

    def tips(self) -> list[str]:
        """Where every branch, tag and worktree stands."""
        return self._run("rev-list", "--no-walk", *_EVERY_REF).split()

    def between(self, old: Iterable[str], new: Iterable[str]) -> list[str]:
        """Commits that `new` reaches and `old` does not, whatever their dates."""
        old, new = set(old), list(new)
        if old.issuperset(new):
            return []
        revisions = "\n".join([*new, *(f"^{sha}" for sha in old), ""])
        return self._run("rev-list", "--ignore-missing", "--stdin", given=revisions).split()

    def dated_from(self, tips: Sequence[str], since: float) -> list[str]:
        """Plain --since stops at the first old commit, and loses any recent ones behind it."""
        if not tips:
            return []
        only = [f"--since-as-filter=@{max(0, int(since))} +0000"] if git.version() >= (2, 37) else []
        words = self._run("rev-list", "--timestamp", *only, "--stdin", given="\n".join(tips) + "\n").split()
        return [sha for at, sha in zip(words[::2], words[1::2], strict=False) if int(at) >= int(since)]

    def dropped(self, old: Sequence[str], current: Sequence[str], since: float) -> list[str]:
        """What `old` had, or was committed from `since` on, and no ref reaches now."""
        unreached = "".join(f"^{sha}\n" for sha in current)
        recent = self._run(
            "rev-list",
            "--reflog",
            "--ignore-missing",
            f"--max-age={max(0, int(since))}",
            "--stdin",
            given=unreached or "\n",
        )
        return list(dict.fromkeys([*recent.split(), *self.between(current, old)]))

    def stashes(self) -> list[Commit]:
        if not os.path.exists(f"{self.key}/logs/refs/stash") and not os.path.exists(f"{self.key}/reftable"):
            return []
        listed = self._run(
            "log", "--walk-reflogs", "--ignore-missing", "--format=%H %ct %s", "refs/stash", "--"
        )
        rows = (line.split(" ", 2) for line in listed.split("\n") if line.count(" ") >= 2)
        return [Commit(sha, float(at), "", subject, []) for sha, at, subject in rows]

    def branches_of(self, shas: Sequence[str]) -> dict[str, str]:
        """For the newest few commits that HEAD does not reach."""
        elsewhere = set(self.between(["HEAD"], shas))
        chosen = [sha for sha in shas if sha in elsewhere][:200]
        names = (
            self._run("name-rev", "--name-only", "--exclude=refs/tags/*", *chosen).split() if chosen else []
        )
        named = (re.split("[~^]", name)[0].removeprefix("remotes/") for name in names)
        return {
            sha: "no branch" if name == "undefined" else name
            for sha, name in zip(chosen, named, strict=False)
        }

    @property
    def is_shallow(self) -> bool:
        return os.path.exists(f"{self.key}/shallow")

    def describe(self, shas: Sequence[str]) -> list[Commit]:
        if not shas:
            return []
        mark = os.urandom(8).hex()  # no subject or file name can imitate it
        listed = self._log(
            shas, "-z", "--name-only", "--no-renames", f"--format={mark}%H%x00%ct%x00%an%x00%s"
        ).text
        commits = []
        for record in listed.split(mark)[1:]:
            sha, at, author, subject, *names = [*record.split("\0"), "", "", ""]
            files = [name.removeprefix("\n") for name in names if name.strip("\n")]
            commits.append(Commit(sha, float(at or 0), author, subject, files))
        return commits

    def patches(self, commits: Sequence[Commit], hidden: list[str]) -> Patch:
        shas = [commit.sha for commit in commits]
        touched = {name for commit in commits for name in commit.files}
        if not shas:
            return Patch([], False)
        mark = os.urandom(8).hex()
        shown = self._log(
            shas,
            "-p",
            *_PLAIN_DIFF,
            f"--format={mark}%H%n%w(0,4,4)%b",
            *private.pathspec(hidden, touched),
            limit=PATCH_LIMIT,
        )
        records = (record.partition("\n") for record in shown.text.split(mark)[1:])
        return Patch([(sha, piece) for sha, _, diff in records for piece in _by_file(diff)], shown.cut)

    def worktrees(self) -> list[Path]:
        blocks = git.run(self.folder, "worktree", "list", "--porcelain").raw.split(b"\n\n")
        found = [
            Path(os.path.realpath(os.fsdecode(block.partition(b"\n")[0].removeprefix(b"worktree "))))
            for block in blocks
            if block.startswith(b"worktree ") and not re.search(rb"\n(bare|prunable)\b", block)
        ]
        if found and str(found[0]) == self.key:  # a submodule, or a separate git folder
            found[0] = Path(self._run("rev-parse", "--show-toplevel").removesuffix("\n"))
        return found

    def _log(self, shas: Sequence[str], *options: str, limit: int = git.OUTPUT_LIMIT) -> git.Output:
        fixed = ("log", "--no-walk=unsorted", "--stdin", "--cc", "--no-notes", "--no-relative")
        return git.run(self.folder, *fixed, *options, given="\n".join(shas) + "\n", limit=limit)

    def _run(self, *arguments: str, given: str = "") -> str:
        return git.run(self.folder, *arguments, given=given).text


def changes(worktree: Path) -> tuple[str, list[tuple[str, str]]]:
    """The branch line of `git status`, and each changed file with its two status letters."""
    listed = git.run(
        worktree, "status", "--porcelain", "-z", "--branch", "--no-renames", "--untracked-files=all"
    )
    branch, *rows = os.fsdecode(listed.raw).split("\0")[:-1]
    return branch.removeprefix("## "), [(row[:2], row[3:]) for row in rows]


def uncommitted_patch(worktree: Path, hidden: list[str], *, staged: bool) -> Patch:
    options = (*(["--cached"] if staged else []), *_PLAIN_DIFF, *private.pathspec(hidden))
    shown = git.run(worktree, "diff", *options, limit=PATCH_LIMIT)
    return Patch([("staged" if staged else "not staged", piece) for piece in _by_file(shown.text)], shown.cut)


def _by_file(diff: str) -> list[str]:
    """Each file's part, without the header lines that only a program needs."""
    pieces = []
    for piece in re.split(r"\n(?=diff --(?:git|cc) )", diff):
        head, hunk, body = piece.partition("\n@@")
        head = re.sub(r"\n(?:index |--- |\+\+\+ )[^\n]*", "", head)
        body = re.sub(r"(?m)^@@+ (.*?) @@+", r"lines \1:", hunk + body)
        if "PRIVATE KEY-----" in body:
            body = "\n(It holds a private key, so it is not quoted.)"
        if whole := (head + body).strip("\n"):
            pieces.append(whole)
    return pieces
