"""Everything that happened in an agent's folders, in the catch-up's two windows."""

import stat
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import NamedTuple

from shiftlog.catchup import condition, folders, private, repository
from shiftlog.catchup.parts import Part, PartFailedError
from shiftlog.catchup.repository import Commit, NotARepositoryError, Patch, Repository
from shiftlog.config.schema import Agent
from shiftlog.git import GitError
from shiftlog.journal.store import Tips
from shiftlog.secret_files import is_secret
from shiftlog.text import count

DESCRIBED_LIMIT = 10_000  # commits in each window of one repository
DROPPED_LIMIT = 200
NEW_FILE_LIMIT = 20_000  # bytes quoted from one untracked file
NEW_FILES_QUOTED = 50


class Window(NamedTuple):
    since: float
    tips: Tips


class Change(NamedTuple):
    worktree: Path
    letters: str
    name: str


@dataclass
class News:
    """From one repository, or one folder with none."""

    folder: Path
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
                tips[repo.key] = repo.tips()
            except NotARepositoryError:
                queue += folders.survey(folder, None, set()).repositories
    return tips


def gather(agent: Agent, hidden: set[Path], cutoff: Window, seed: Window | None) -> tuple[list[News], Tips]:
    """The news, and the tips that it runs up to. The folders are read side by side."""
    gathered: dict[str, News] = {}
    queue = list(agent.catch_up_folders)
    while queue:
        wave = [News(folder) for folder in queue]
        parts = [Part(partial(_read, news, hidden, cutoff, seed), agent.catch_up_timeout) for news in wave]
        for news, part in zip(wave, parts, strict=True):
            try:
                part.result()
            except PartFailedError as error:
                news.failures.append(f"Git could not be read, so work may be missing here: {error}.")
            gathered.setdefault(news.key or str(news.folder), news)
        queue = [folder for news in wave for folder in news.repositories_below]
    tips = {news.key: news.tips for news in gathered.values() if news.key and news.tips is not None}
    # A repository that could not be read today is still owed its news tomorrow.
    return list(gathered.values()), (seed.tips if seed else {}) | tips


def _read(news: News, hidden: set[Path], cutoff: Window, seed: Window | None) -> None:
    """Fill in `news` bit by bit, so that a failure costs only what comes after it."""
    try:
        repo = Repository(news.folder)
    except NotARepositoryError:
        survey = folders.survey(news.folder, cutoff.since, hidden)
        news.repositories_below, news.touched = survey.repositories, survey.changed
        news.remarks += [
            "This folder is in no git repository, so only file times can be given.",
            *survey.problems,
        ]
        return
    news.key, tips = repo.key, repo.tips()
    _commits(news, repo, tips, cutoff, seed)
    news.tips = tips
    _worktrees(news, repo, hidden, cutoff.since)


def _commits(news: News, repo: Repository, tips: list[str], cutoff: Window, seed: Window | None) -> None:
    # Dates miss old commits merged today. Tips, read a moment after an entry, miss a commit made in it.
    shas = dict.fromkeys(repo.dated_from(tips, cutoff.since))
    if repo.key in cutoff.tips:
        shas |= dict.fromkeys(repo.between(cutoff.tips[repo.key], tips))
    news.shas = list(shas)
    news.commits = repo.describe(news.shas[:DESCRIBED_LIMIT])
    news.branches = repo.branches_of(news.shas) if len(tips) > 1 else {}
    if len(shas) > DESCRIBED_LIMIT:
        news.remarks.append(
            f"Only the newest {DESCRIBED_LIMIT:,} of {count(len(shas), 'commit')} are listed."
        )
    if seed:
        known = seed.tips.get(repo.key)
        others = repo.dated_from(tips, seed.since) if known is None else repo.between(known, tips)
        news.earlier = repo.describe([sha for sha in others if sha not in shas][:DESCRIBED_LIMIT])
    stashes = repo.stashes()
    news.remarks += [
        f"Work was put in the stash: {stash.subject}" for stash in stashes if stash.at >= cutoff.since
    ]
    dropped = repo.dropped(
        cutoff.tips.get(repo.key, []), [*tips, *(stash.sha for stash in stashes)], cutoff.since
    )
    news.dropped = repo.describe(dropped[:DROPPED_LIMIT])
    if repo.is_shallow:
        news.remarks.append(
            "This is a shallow clone: older commits are missing, and its first seems to add every file."
        )


def _worktrees(news: News, repo: Repository, hidden: set[Path], since: float) -> None:
    """Uncommitted work is read last, as it runs the user's filters, which can hang."""
    worktrees = repo.worktrees()
    names = sorted({name for worktree in worktrees for name in private.inside(hidden, worktree)})
    try:
        news.add_patch(repo.patches(news.commits, names))
    except GitError as error:
        news.failures.append(f"The commits' changes could not be read: {error}.")
    committed = len(news.patch)
    for worktree in worktrees:
        where = f"In {worktree}: " if len(worktrees) > 1 else ""
        try:
            branch = _uncommitted(news, worktree, private.inside(hidden, worktree), since)
            news.remarks += [where + remark for remark in condition.remarks(worktree, branch)]
        except GitError as error:
            news.failures.append(f"{where}Uncommitted work could not be read, so it may be missing: {error}.")
    news.patch = news.patch[committed:] + news.patch[:committed]


def _uncommitted(news: News, worktree: Path, hidden: list[str], since: float) -> str:
    branch, rows = repository.changes(worktree)
    rows = [row for row in rows if not private.is_within(row[1], hidden)]
    rows.sort(key=lambda row: row[0] == "??" and not _touched(worktree / row[1], since))  # old litter last
    news.changes += [Change(worktree, letters, name) for letters, name in rows]
    for staged in (True, False):
        if any(letters[not staged] not in " ?" for letters, _ in rows):
            news.add_patch(repository.uncommitted_patch(worktree, hidden, staged=staged))
    untracked = [name for letters, name in rows if letters == "??" and not is_secret(name)]
    for name in untracked[:NEW_FILES_QUOTED]:
        if _touched(worktree / name, since) and (content := _small_text(worktree / name)):
            news.patch.append(
                ("untracked", f"new file {name}\n+" + content.rstrip("\n").replace("\n", "\n+"))
            )
    return branch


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
