"""The questions that the catch-up asks of one git repository."""

import os
import re
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple, TypeVar

from shiftlog.catchup import private
from shiftlog.masking.secret_files import is_secret
from shiftlog.system import cancelling, git
from shiftlog.text.formatting import count

T = TypeVar("T")

PATCH_LIMIT = 1_000_000
_BRANCH_LOOKUP_LIMIT = 200  # commits whose branch is looked up; each is an argument to git
_SINCE_AS_FILTER = (2, 37)  # the first git that has --since-as-filter
_PASSED_OVER = ("refs/stash", "refs/notes/", "refs/prefetch/")
_SALVAGE_TRIES, _COMMITS_SALVAGED = 40, 5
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
    cut: bool  # git printed more than PATCH_LIMIT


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
        self.unread: list[str] = []  # a sentence for each part that had to be passed over
        self.key = os.path.realpath(folder / os.fsdecode(common))  # the same from each of its worktrees

    def tips(self) -> list[str]:
        """Where every branch, tag and worktree stands."""
        try:
            return self._run("rev-list", "--no-walk", *_EVERY_REF).split()
        except git.GitError as error:  # one broken ref is enough for that
            self.unread.append(
                f"Git could not be read whole. A ref is broken, so its commits may be missing: {error}."
            )
        refs = (
            line.split()
            for line in self._run("for-each-ref", "--format=%(objectname) %(refname)").splitlines()
        )
        named = [sha for sha, name in refs if not name.startswith(_PASSED_OVER)]
        heads = re.findall(r"(?m)^HEAD (\w+)", self._run("worktree", "list", "--porcelain"))
        given = "\n".join([*named, *heads, ""])
        return self._run("rev-list", "--no-walk", "--ignore-missing", "--stdin", stdin=given).split()

    def between(self, old: Iterable[str], new: Iterable[str]) -> list[str]:
        """Commits that `new` reaches and `old` does not, whatever their dates."""
        old, new = set(old), list(new)
        if old.issuperset(new):
            return []
        revisions = "\n".join([*new, *(f"^{sha}" for sha in old), ""])
        return self._run("rev-list", "--ignore-missing", "--stdin", stdin=revisions).split()

    def dated_from(self, tips: Sequence[str], since: float) -> list[str]:
        """Commits that `tips` reach and that are dated from `since` on.

        Plain --since would stop at the first old commit, and lose any recent ones behind it.
        """
        if not tips:
            return []
        command = ["rev-list", "--timestamp"]
        if git.version() >= _SINCE_AS_FILTER:
            command.append(f"--since-as-filter=@{max(0, int(since))} +0000")
        words = self._run(*command, "--stdin", stdin="\n".join(tips) + "\n").split()
        return [sha for at, sha in zip(words[::2], words[1::2], strict=False) if int(at) >= int(since)]

    def dropped(self, old: Sequence[str], current: Sequence[str], since: float) -> list[str]:
        """The commits that no ref reaches now, of those that `old` had or that were made from `since` on."""
        exclusions = "".join(f"^{sha}\n" for sha in current)
        recent = self._run(
            "rev-list",
            "--reflog",
            "--ignore-missing",
            f"--max-age={max(0, int(since))}",
            "--stdin",
            stdin=exclusions or "\n",
        )
        return list(dict.fromkeys([*recent.split(), *self.between(current, old)]))

    def stashes(self) -> list[Commit]:
        if not os.path.exists(f"{self.key}/logs/refs/stash") and not os.path.exists(f"{self.key}/reftable"):
            return []
        output = self._run(
            "log", "--walk-reflogs", "--ignore-missing", "--format=%H %ct %s", "refs/stash", "--"
        )
        rows = (line.split(" ", 2) for line in output.split("\n") if line.count(" ") >= 2)
        return [Commit(sha, float(at), "", subject, []) for sha, at, subject in rows]

    def branches_of(self, shas: Sequence[str]) -> dict[str, str]:
        """The branch of each of the first few of `shas` that HEAD does not reach."""
        elsewhere = set(self.between(["HEAD"], shas))
        chosen = [sha for sha in shas if sha in elsewhere][:_BRANCH_LOOKUP_LIMIT]
        if not chosen:
            return {}
        names = self._run("name-rev", "--name-only", "--exclude=refs/tags/*", *chosen).split()
        branches = (re.split("[~^]", name)[0].removeprefix("remotes/") for name in names)
        return {
            sha: "no branch" if branch == "undefined" else branch
            for sha, branch in zip(chosen, branches, strict=False)
        }

    @property
    def is_shallow(self) -> bool:
        return os.path.exists(f"{self.key}/shallow")

    def describe(self, shas: Sequence[str]) -> list[Commit]:
        if not shas:
            return []
        try:
            return self._describe(shas, "--name-only", "--no-renames")
        except git.GitError as error:
            self.unread.append(f"The commits' files could not be listed: {error}.")
        return self._describe(shas, "--no-patch")

    def _describe(self, shas: Sequence[str], *options: str) -> list[Commit]:
        separator = os.urandom(8).hex()  # no subject or file name can imitate it
        output = self._log(shas, "-z", *options, f"--format={separator}%H%x00%ct%x00%an%x00%s").text
        commits = []
        for record in output.split(separator)[1:]:
            sha, at, author, subject, *names = [*record.split("\0"), "", "", ""]  # the last may be cut short
            files = [name.removeprefix("\n") for name in names if name.strip("\n")]
            commits.append(Commit(sha, float(at or 0), author, subject, files))
        return commits

    def patches(self, commits: Sequence[Commit], hidden: list[str]) -> Patch:
        """The commits' message bodies and diffs, without `hidden` paths and secret files."""
        touched = {name for commit in commits for name in commit.files}
        everything = private.pathspec(hidden, touched or None)
        patch, failed, why = _salvage(commits, lambda some: self._patches(some, everything))
        for commit in failed[:_COMMITS_SALVAGED]:
            names = [
                name for name in commit.files if not (is_secret(name) or private.is_within(name, hidden))
            ]
            more, _, _ = _salvage(names, partial(self._patches_of_files, commit))
            patch = Patch([*patch.pieces, *dict.fromkeys(more.pieces)], patch.cut or more.cut)
        if failed:
            named = ", ".join(commit.sha[:10] for commit in failed[:_COMMITS_SALVAGED])
            self.unread.append(
                f"Some changes of {count(len(failed), 'commit')} ({named}) could not be read: {why}."
            )
        return patch

    def _patches_of_files(self, commit: Commit, names: Sequence[str]) -> Patch:
        return self._patches([commit], _only(names))

    def _patches(self, commits: Sequence[Commit], pathspec: list[str]) -> Patch:
        shas = [commit.sha for commit in commits]
        separator = os.urandom(8).hex()
        output = self._log(
            shas,
            "-p",
            *_PLAIN_DIFF,
            f"--format={separator}%H%n%w(0,4,4)%b",
            *pathspec,
            limit=PATCH_LIMIT,
        )
        records = (record.partition("\n") for record in output.text.split(separator)[1:])
        return Patch([(sha, piece) for sha, _, diff in records for piece in _by_file(diff)], output.cut)

    def worktrees(self) -> list[Path]:
        """The folder of each worktree that still exists, the main one first."""
        blocks = git.run(self.folder, "worktree", "list", "--porcelain").raw.split(b"\n\n")
        paths = [
            Path(os.path.realpath(os.fsdecode(block.partition(b"\n")[0].removeprefix(b"worktree "))))
            for block in blocks
            if block.startswith(b"worktree ") and not re.search(rb"\n(bare|prunable)\b", block)
        ]
        if paths and str(paths[0]) == self.key:  # a submodule, or a separate git folder
            paths[0] = Path(self._run("rev-parse", "--show-toplevel").removesuffix("\n"))
        return paths

    def _log(self, shas: Sequence[str], *options: str, limit: int = git.OUTPUT_LIMIT) -> git.Output:
        """`git log` of just these commits, in this order."""
        command = ("log", "--no-walk=unsorted", "--stdin", "--cc", "--no-notes", "--no-relative")
        return git.run(self.folder, *command, *options, given="\n".join(shas) + "\n", limit=limit)

    def _run(self, *arguments: str, stdin: str = "") -> str:
        return git.run(self.folder, *arguments, given=stdin).text


def _salvage(items: Sequence[T], read: Callable[[Sequence[T]], Patch]) -> tuple[Patch, list[T], str]:
    """All that can be read, the items that cannot, and why. One missing object fails a whole command."""
    pieces, is_cut, failed, why = list[tuple[str, str]](), False, list[T](), ""
    waiting, tries = [items] if items else [], 0
    while waiting:
        some, tries = waiting.pop(), tries + 1
        try:
            patch = read(some)
        except git.GitError as error:
            why, half = why or str(error), len(some) // 2
            if half and tries < _SALVAGE_TRIES:
                waiting += [some[half:], some[:half]]
            else:
                failed += some
        else:
            pieces, is_cut = pieces + patch.pieces, is_cut or patch.cut
    return Patch(pieces, is_cut), failed, why


def _only(names: Sequence[str]) -> list[str]:
    return ["--", *(f":(top,literal){name}" for name in names)]


def changes(worktree: Path) -> tuple[str, list[tuple[str, str]]]:
    """The branch line of `git status`, and each changed file with its two status letters.

    A folder with no tracked file is one row, whose name ends in "/". A submodule's own edits are none.
    """
    options = ("--porcelain", "-z", "--branch", "--no-renames", "--untracked-files=normal")
    output = git.run(worktree, "status", *options, "--ignore-submodules=dirty")
    branch, *rows = os.fsdecode(output.raw).split("\0")[:-1]
    return branch.removeprefix("## "), [(row[:2], row[3:]) for row in rows]


def untracked(worktree: Path) -> list[str]:
    """Every untracked file that is not ignored. A repository among them ends in "/"."""
    return os.fsdecode(git.run(worktree, "ls-files", "-z", "--others", "--exclude-standard").raw).split("\0")[
        :-1
    ]


def submodules(worktree: Path) -> list[Path]:
    """The folders of the submodules that are checked out."""
    paths = (Path(os.path.realpath(worktree / name)) for name in git.submodule_paths(worktree))
    top = Path(os.path.realpath(worktree))
    return [path for path in paths if top in path.parents and os.path.lexists(path / ".git")]


def uncommitted_patch(
    worktree: Path, hidden: list[str], names: list[str], *, staged: bool
) -> tuple[Patch, str]:
    """The patch of the changed files `names`, and why part of it could not be read, if that is so."""
    command, label = (("diff", "--cached"), "staged") if staged else (("diff",), "not staged")

    def read(pathspec: list[str]) -> Patch:
        output = git.run(
            worktree, *command, *_PLAIN_DIFF, "--ignore-submodules=dirty", *pathspec, limit=PATCH_LIMIT
        )
        return Patch([(label, piece) for piece in _by_file(output.text)], output.cut)

    try:
        return read(private.pathspec(hidden)), ""
    except git.GitError as error:
        cancelling.check()
        patch, _, _ = _salvage(
            [name for name in names if not is_secret(name)], lambda some: read(_only(some))
        )
        return patch, str(error)


def _by_file(diff: str) -> list[str]:
    """Each file's part, without the header lines that only a program needs."""
    pieces = []
    for piece in re.split(r"\n(?=diff --(?:git|cc) )", diff):
        head, hunk, body = piece.partition("\n@@")
        head = re.sub(r"\n(?:index |--- |\+\+\+ )[^\n]*", "", head)
        body = re.sub(r"(?m)^@@+ (.*?) @@+", r"lines \1:", hunk + body)
        if "PRIVATE KEY-----" in body:
            body = "\n(It holds a private key, so it is not quoted.)"
        if text := (head + body).strip("\n"):
            pieces.append(text)
    return pieces
