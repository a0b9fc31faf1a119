"""Everything that happened in an agent's folders, in the catch-up's two windows."""

import os
import re
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import NamedTuple

from shiftlog.catchup import condition, folders, private, repository
from shiftlog.catchup.parts import Part, PartFailedError
from shiftlog.catchup.repository import Commit, NotARepositoryError, Patch, Repository
from shiftlog.config.schema import Agent
from shiftlog.journal.coverage import Tips
from shiftlog.masking.secret_files import is_secret
from shiftlog.system.git import GitError
from shiftlog.text.formatting import count

DESCRIBED_LIMIT = 10_000  # commits in each window of one repository
DROPPED_LIMIT = 200
REPOSITORY_LIMIT = 200
NEW_FILE_LIMIT = 20_000  # bytes quoted from one untracked file
NEW_FILES_QUOTED = 50
FOLDED_FROM = 6  # untracked files in one new folder


class Window(NamedTuple):
    since: float
    tips: Tips


class Change(NamedTuple):
    worktree: Path
    letters: str
    name: str  # it ends in "/" for an untracked folder with many files
    inside: tuple[str, ...] = ()  # that folder's files


@dataclass
class News:
    """What happened in one repository, or in one folder that has none."""

    folder: Path
    is_nested: bool = False  # it was found below another folder
    key: str | None = None  # of its repository
    tips: list[str] | None = None  # once its commits have been read
    repositories_below: list[Path] = field(default_factory=list)
    failures: list[str] = field(default_factory=list)  # what could not be read
    remarks: list[str] = field(default_factory=list)
    shas: list[str] = field(default_factory=list)
    commits: list[Commit] = field(default_factory=list)
    branches: dict[str, str] = field(default_factory=dict)  # of commits that are not on the checked-out one
    earlier: list[Commit] = field(default_factory=list)  # before the cutoff, since the previous seed
    dropped: list[Commit] = field(default_factory=list)  # on no branch any more
    changes: list[Change] = field(default_factory=list)
    touched: list[tuple[float, Path]] = field(default_factory=list)  # where there is no git
    patch: list[tuple[str, str]] = field(default_factory=list)

    @property
    def is_empty(self) -> bool:
        return not (self.failures or self.remarks or self.commits or self.dropped or self.changes)

    def add_patch(self, patch: Patch) -> None:
        self.patch += patch.pieces
        remark = "The patch is too large to give whole, even in the file. Use `git log -p` and `git diff`."
        if patch.cut and remark not in self.remarks:
            self.remarks.append(remark)


def read_tips(agent: Agent) -> Tips:
    tips = {}
    queue = list(agent.catch_up_folders)
    for folder in queue:
        with suppress(GitError):  # the catch-up will say so
            try:
                repo = Repository(folder)
                if repo.key not in tips:
                    tips[repo.key] = repo.tips()
                    above = (path for path in (folder, *folder.parents) if os.path.lexists(path / ".git"))
                    queue += repository.submodules(next(above, folder))
            except NotARepositoryError:
                queue += folders.survey(folder, None, set()).repositories
    return tips


def gather(agent: Agent, hidden: set[str], cutoff: Window, seed: Window | None) -> tuple[list[News], Tips]:
    """The news, and the tips that it runs up to. The folders are read side by side."""
    gathered: dict[str, News] = {}
    queue, known = list(agent.catch_up_folders), set[Path]()
    while queue:
        wave = [News(folder, is_nested=bool(known)) for folder in queue]
        parts = [Part(partial(_read, news, hidden, cutoff, seed), agent.catch_up_timeout) for news in wave]
        for news, part in zip(wave, parts, strict=True):
            try:
                part.result()
            except PartFailedError as error:
                news.failures.append(f"Git could not be read, so work may be missing here: {error}.")
            gathered.setdefault(news.key or str(news.folder), news)
        known |= set(queue)
        queue = list(
            dict.fromkeys(
                folder for news in wave for folder in news.repositories_below if folder not in known
            )
        )
        if len(known) + len(queue) > REPOSITORY_LIMIT + len(agent.catch_up_folders):
            wave[0].failures.append(
                f"More than {REPOSITORY_LIMIT} repositories lie below. Not all were read."
            )
            queue = queue[: max(0, REPOSITORY_LIMIT - len(known))]
    tips = {news.key: news.tips for news in gathered.values() if news.key and news.tips is not None}
    # A repository that could not be read today is still owed its news tomorrow.
    return list(gathered.values()), (seed.tips if seed else {}) | tips


def _read(news: News, hidden: set[str], cutoff: Window, seed: Window | None) -> None:
    """Fill in `news` bit by bit, so that a failure costs only what comes after it."""
    try:
        repo = Repository(news.folder)
    except NotARepositoryError:
        survey = folders.survey(news.folder, cutoff.since, hidden)
        news.repositories_below, news.touched = survey.repositories, survey.changed
        news.remarks.append("This folder is in no git repository, so only file times can be given.")
        news.failures += survey.problems
        return
    news.key, repo.unread = repo.key, news.failures
    with _alone(news, "Git could not be read for its commits, so work may be missing here"):
        tips = repo.tips()
        _commits(news, repo, tips, cutoff, seed)
        news.tips = tips
        with _alone(news, "Its stashes and dropped commits could not be read"):
            _set_aside(news, repo, tips, cutoff)
    _worktrees(news, repo, hidden, cutoff.since)


@contextmanager
def _alone(news: News, consequence: str) -> Iterator[None]:
    """Run one step. If git fails, note the `consequence` in `news` and go on."""
    try:
        yield
    except GitError as error:
        news.failures.append(f"{consequence}: {error}.")


def _commits(news: News, repo: Repository, tips: list[str], cutoff: Window, seed: Window | None) -> None:
    # Dates miss old commits merged today. Tips, read a moment after an entry, miss a commit made in it.
    shas = dict.fromkeys(repo.dated_from(tips, cutoff.since))
    if repo.key in cutoff.tips:
        shas |= dict.fromkeys(repo.between(cutoff.tips[repo.key], tips))
    news.shas = list(shas)
    news.commits = repo.describe(news.shas[:DESCRIBED_LIMIT])
    with _alone(news, "The commits' branches could not be read"):
        news.branches = repo.branches_of(news.shas) if len(tips) > 1 else {}
    if len(shas) > DESCRIBED_LIMIT:
        news.remarks.append(
            f"Only the newest {DESCRIBED_LIMIT:,} of {count(len(shas), 'commit')} are listed."
        )
    if seed:
        known = seed.tips.get(repo.key)
        others = repo.dated_from(tips, seed.since) if known is None else repo.between(known, tips)
        news.earlier = repo.describe([sha for sha in others if sha not in shas][:DESCRIBED_LIMIT])
    if repo.is_shallow and (news.commits or not news.is_nested):
        news.remarks.append(
            "This is a shallow clone: older commits are missing, and its first seems to add every file."
        )


def _set_aside(news: News, repo: Repository, tips: list[str], cutoff: Window) -> None:
    stashes = repo.stashes()
    news.remarks += [
        f"Work was put in the stash: {stash.subject}" for stash in stashes if stash.at >= cutoff.since
    ]
    dropped = repo.dropped(
        cutoff.tips.get(repo.key, []), [*tips, *(stash.sha for stash in stashes)], cutoff.since
    )
    news.dropped = repo.describe(dropped[:DROPPED_LIMIT])


def _worktrees(news: News, repo: Repository, hidden: set[str], since: float) -> None:
    """Add the commits' patches and each worktree's state to `news`.

    Uncommitted work is read last, as it runs the user's filters, which can hang.
    """
    worktrees = repo.worktrees()
    names = sorted({name for worktree in worktrees for name in private.inside(hidden, worktree)})
    news.add_patch(repo.patches(news.commits, names))
    committed = len(news.patch)
    for worktree in worktrees:
        where = f"In {worktree}: " if len(worktrees) > 1 else ""
        with _alone(news, f"{where}Its submodules could not be found"):
            news.repositories_below += repository.submodules(worktree)
        branch = ""
        with _alone(news, f"{where}Uncommitted work could not be read, so it may be missing"):
            branch = _uncommitted(news, worktree, private.inside(hidden, worktree), since)
        with _alone(news, f"{where}Whether an operation is under way could not be read"):
            is_usual = news.is_nested and not news.commits  # a submodule's HEAD is nearly always detached
            news.remarks += [
                where + remark for remark in condition.remarks(worktree, "" if is_usual else branch)
            ]
    news.patch = news.patch[committed:] + news.patch[:committed]


def _uncommitted(news: News, worktree: Path, hidden: list[str], since: float) -> str:
    branch, rows = repository.changes(worktree)
    changes = [Change(worktree, *row) for row in rows if not private.is_within(row[1].rstrip("/"), hidden)]
    changes = _with_folders_opened(changes, worktree, hidden)
    # Single files before folders, and old litter last.
    changes.sort(
        key=lambda one: (
            one.letters == "??" and not _touched(worktree / one.name, since),
            len(one.inside),
            one.name,
        )
    )
    news.changes += changes
    nested = (worktree / change.name for change in changes if not change.inside)
    news.repositories_below += [
        path for path in nested if os.path.lexists(path / ".git") and not path.is_symlink()
    ]
    for staged in (True, False):
        if names := [change.name for change in changes if change.letters[not staged] not in " ?"]:
            patch, why_not = repository.uncommitted_patch(worktree, hidden, names, staged=staged)
            news.add_patch(patch)
            news.failures += [f"Some uncommitted changes could not be read: {why_not}."] if why_not else []
    new = (change for change in changes if change.letters == "??" and len(change.inside) <= NEW_FILES_QUOTED)
    untracked = [name for change in new for name in change.inside or [change.name] if not is_secret(name)]
    for name in untracked[:NEW_FILES_QUOTED]:
        if _touched(worktree / name, since) and (content := _small_text(worktree / name)):
            news.patch.append(
                ("untracked", f"new file {name}\n+" + content.rstrip("\n").replace("\n", "\n+"))
            )
    return branch


def _with_folders_opened(changes: list[Change], worktree: Path, hidden: list[str]) -> list[Change]:
    """The changes, with each untracked folder of a few files replaced by those files."""
    folders: dict[str, list[str]] = {change.name: [] for change in changes if change.name.endswith("/")}
    for name in repository.untracked(worktree) if folders else ():
        ends = (slash.end() for slash in re.finditer("/", name))
        folder = next((name[:end] for end in ends if name[:end] in folders), None)
        if folder and not private.is_within(name, hidden):
            folders[folder].append(name)
    opened = [change for change in changes if change.name not in folders]
    for folder, names in folders.items():
        if len(names) < FOLDED_FROM:
            opened += [Change(worktree, "??", name) for name in names]
        else:
            opened.append(Change(worktree, "??", folder, tuple(names)))
    return opened


def _touched(path: Path, since: float) -> bool:
    try:
        return path.lstat().st_ctime >= since
    except OSError:
        return True


def _small_text(path: Path) -> str | None:
    with suppress(OSError, UnicodeDecodeError):
        info = path.lstat()  # never through a link, which could lead anywhere
        if stat.S_ISREG(info.st_mode) and info.st_size <= NEW_FILE_LIMIT:
            content = path.read_bytes().decode("utf-8")
            return None if "\0" in content or "PRIVATE KEY-----" in content else content
    return None
