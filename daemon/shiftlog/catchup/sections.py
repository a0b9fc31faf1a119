"""The catch-up in words."""

from collections.abc import Iterable, Sequence
from datetime import datetime, tzinfo
from typing import NamedTuple

from shiftlog.catchup.gather import Change, News
from shiftlog.catchup.own_work import OwnWork
from shiftlog.catchup.repository import Commit
from shiftlog.masking.secret_files import is_secret
from shiftlog.text.budget import Section
from shiftlog.text.formatting import count, one_line
from shiftlog.text.quoting import quote

FILES_NAMED = 8
_VERBS = {"M": "modified", "A": "added", "D": "deleted", "T": "changed in type"}


class GitSections(NamedTuple):
    remarks: Section
    own_commits: Section
    other_commits: Section
    uncommitted: Section
    changed_files: Section
    dropped_commits: Section
    earlier_commits: Section
    patch: Section

    @property
    def news(self) -> tuple[Section, ...]:
        """Every section but the patch."""
        return self[:-1]


def from_git(gathered: Sequence[News], actions: OwnWork, tz: tzinfo) -> GitSections:
    own_folders = sum(not news.is_nested for news in gathered)

    def label(news: News) -> str:
        return f"[{news.folder.name}] " if len(gathered) > 1 and (news.is_nested or own_folders > 1) else ""

    def full(news: News, commit: Commit, most: int | None) -> str:
        branch = f" (on {news.branches[commit.sha]})" if commit.sha in news.branches else ""
        files = _files(commit, FILES_NAMED if most else len(commit.files))
        return quote(label(news) + _line(commit, tz, most) + branch + files)

    def in_full(title: str, noun: str, pairs: list[tuple[News, Commit]]) -> Section:
        return Section(
            title, noun, [full(*pair, 200) for pair in pairs], [full(*pair, None) for pair in pairs]
        )

    def in_brief(title: str, noun: str, pairs: list[tuple[News, Commit]]) -> Section:
        return Section(title, noun, [quote(label(news) + _line(commit, tz, 120)) for news, commit in pairs])

    def newest_first(pairs: Iterable[tuple[News, Commit]]) -> list[tuple[News, Commit]]:
        return sorted(pairs, key=lambda pair: -pair[1].at)

    commits = newest_first((news, commit) for news in gathered for commit in news.commits)
    own = {commit.sha for _, commit in commits if actions.made(commit)}
    changes = [(not actions.edited(c.worktree / c.name), c) for news in gathered for c in news.changes]
    changes += [  # the chat's own files are named, even in a folder that is not listed file by file
        (False, Change(change.worktree, "??", name))
        for _, change in changes
        for name in change.inside
        if actions.edited(f"{change.worktree}/{name}")
    ]
    changes.sort(key=lambda pair: pair[0])
    own_names = [change.name for foreign, change in changes if not foreign]
    in_one_place = bool(gathered) and all(change.worktree == gathered[0].folder for _, change in changes)
    pieces = [(news, source, piece) for news in gathered for source, piece in news.patch]

    def is_own(source: str, piece: str) -> bool:
        uncommitted = len(source) < 40
        return piece.partition("\n")[0].endswith(tuple(own_names)) if uncommitted else source in own

    pieces.sort(key=lambda piece: not is_own(*piece[1:]))
    return GitSections(
        Section(
            "About the repositories:",
            "remark",
            [quote(f"{news.folder}: {remark}") for news in gathered for remark in news.remarks],
        ),
        in_full(
            "Commits of yours since then, newest first:",
            "older own commit",
            [p for p in commits if p[1].sha in own],
        ),
        in_full(
            "Other commits since then, newest first:" if own else "Commits since then, newest first:",
            "older commit",
            [pair for pair in commits if pair[1].sha not in own],
        ),
        Section(
            "Uncommitted work:",
            "uncommitted file",
            [
                quote(_change(change, in_one_place) + ("" if foreign else " - you edited it"))
                for foreign, change in changes
            ],
        ),
        Section(
            "Files changed since then, newest first:",
            "changed file",
            [
                quote(f"{_when(at, tz)} {one_line(str(path), 400)}")
                for news in gathered
                for at, path in news.touched
            ],
        ),
        in_brief(
            "Commits now on no branch (history was rewritten, or a branch deleted):",
            "dropped commit",
            [(news, commit) for news in gathered for commit in news.dropped],
        ),
        in_brief(
            "Earlier commits that the last chat may not have seen:",
            "earlier commit",
            newest_first(
                (news, commit) for news in gathered for commit in news.earlier if not actions.made(commit)
            ),
        ),
        Section(
            "The changes themselves:",
            "file diff",
            [quote(f"{label(news)}({source[:10]}) {piece}") for news, source, piece in pieces],
            filler=True,
        ),
    )


def _when(at: float, tz: tzinfo) -> str:
    try:
        return f"{datetime.fromtimestamp(at, tz):%Y-%m-%d %H:%M:%S}"
    except (ValueError, OverflowError, OSError):
        return "(an impossible date)"


def _line(commit: Commit, tz: tzinfo, most: int | None) -> str:
    author, subject = one_line(commit.author, 60), one_line(commit.subject, most)
    return f"{commit.sha[:10]} {_when(commit.at, tz)} {author}: {subject}"


def _files(commit: Commit, most: int) -> str:
    named = ", ".join(
        one_line(name, 300) + (" (not quoted)" if is_secret(name) else "") for name in commit.files[:most]
    )
    more = len(commit.files) - most
    return f"\n  files: {named}" + (f" and {more:,} more" if more > 0 else "") if named else ""


def _change(change: Change, in_one_place: bool) -> str:
    staged, unstaged = change.letters[0], change.letters[1]
    if change.letters == "??":
        how = f"untracked, {count(len(change.inside), 'file')}" if change.inside else "untracked"
    elif "U" in change.letters or change.letters in ("AA", "DD"):
        how = "in conflict"
    else:
        halves = ((staged, "staged"), (unstaged, "not staged"))
        how = "; ".join(
            f"{_VERBS.get(letter, 'changed')}, {where}" for letter, where in halves if letter != " "
        )
    if is_secret(change.name):
        how += "; may hold secrets, so not quoted"
    return f"{one_line(change.name if in_one_place else str(change.worktree / change.name), 400)} ({how})"
