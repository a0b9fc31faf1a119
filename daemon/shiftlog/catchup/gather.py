"""Everything that happened in an agent's repositories, in the catch-up's two windows."""

import stat
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from shiftlog.catchup import private, repository
from shiftlog.catchup.repository import Commit, NotARepositoryError, Patch, Repository
from shiftlog.config.schema import Agent
from shiftlog.git import GitError
from shiftlog.journal.store import Tips
from shiftlog.text import count

DESCRIBED_LIMIT = 10_000  # commits in each window of one repository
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
    """From one repository."""

    folder: Path
    remarks: list[str] = field(default_factory=list)
    complete: bool = True
    shas: list[str] = field(default_factory=list)
    commits: list[Commit] = field(default_factory=list)
    earlier: list[Commit] = field(default_factory=list)  # before the cutoff, since the previous seed
    changes: list[Change] = field(default_factory=list)
    patch: list[tuple[str, str]] = field(default_factory=list)

    def add_patch(self, patch: Patch) -> None:
        self.patch += patch.pieces
        remark = "The patch is too large to give whole, even in the file. Use `git log -p` and `git diff`."
        if patch.cut and remark not in self.remarks:
            self.remarks.append(remark)


def read_tips(agent: Agent) -> Tips:
    tips = {}
    for folder in agent.catch_up_folders:
        with suppress(GitError):  # the catch-up will say so
            found = Repository(folder)
            tips[found.key] = found.tips()
    return tips


def gather(agent: Agent, hidden: set[Path], cutoff: Window, seed: Window | None) -> tuple[list[News], Tips]:
    """The news, and the tips that it runs up to."""
    gathered, tips = [], {}
    for folder in agent.catch_up_folders:
        news = News(folder)
        try:
            found = Repository(folder)
            if found.key in tips:
                continue
            tips[found.key] = found.tips()
            _commits(news, found, tips[found.key], cutoff, seed)
            worktrees = found.worktrees()
            for worktree in worktrees:
                _uncommitted(news, worktree, private.inside(hidden, worktree))
            names = sorted({name for worktree in worktrees for name in private.inside(hidden, worktree)})
            news.add_patch(found.patches([commit.sha for commit in news.commits], names))
        except NotARepositoryError:
            news.complete = False
            news.remarks.append("This folder is not in a git repository, so there is no git log.")
        except GitError as error:
            news.complete = False
            news.remarks.append(f"Git could not be read, so work may be missing here: {error}")
        gathered.append(news)
    return gathered, tips


def _commits(news: News, found: Repository, tips: list[str], cutoff: Window, seed: Window | None) -> None:
    # Dates miss old commits merged today. Tips, read a moment after an entry, miss a commit made in it.
    shas = dict.fromkeys(found.dated_from(tips, cutoff.since))
    if found.key in cutoff.tips:
        shas |= dict.fromkeys(found.between(cutoff.tips[found.key], tips))
    news.shas = list(shas)
    news.commits = found.describe(news.shas[:DESCRIBED_LIMIT])
    if len(shas) > DESCRIBED_LIMIT:
        news.remarks.append(
            f"Only the newest {DESCRIBED_LIMIT:,} of {count(len(shas), 'commit')} are listed."
        )
    if seed:
        known = seed.tips.get(found.key)
        others = found.dated_from(tips, seed.since) if known is None else found.between(known, tips)
        news.earlier = found.describe([sha for sha in others if sha not in shas][:DESCRIBED_LIMIT])


def _uncommitted(news: News, worktree: Path, hidden: list[str]) -> None:
    _, rows = repository.changes(worktree)
    rows = [row for row in rows if not any(f"{row[1]}/".startswith(f"{name}/") for name in hidden)]
    news.changes += [Change(worktree, letters, name) for letters, name in rows]
    for staged in (True, False):
        if any(letters[not staged] not in " ?" for letters, _ in rows):
            news.add_patch(repository.uncommitted_patch(worktree, hidden, staged=staged))
    untracked = [name for letters, name in rows if letters == "??" and not private.is_secret(name)]
    for name in untracked[:NEW_FILES_QUOTED]:
        if content := _small_text(worktree / name):
            news.patch.append(
                ("untracked", f"new file {name}\n+" + content.rstrip("\n").replace("\n", "\n+"))
            )


def _small_text(path: Path) -> str | None:
    with suppress(OSError, UnicodeDecodeError):
        found = path.lstat()  # never through a link, which could lead anywhere
        if stat.S_ISREG(found.st_mode) and found.st_size <= NEW_FILE_LIMIT:
            content = path.read_bytes().decode("utf-8")
            return None if "\0" in content or "PRIVATE KEY-----" in content else content
    return None
