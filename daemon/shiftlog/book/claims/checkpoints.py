"""The one local git commit that an accepted record gets. The person's other work is left as it is."""

from contextlib import suppress
from enum import StrEnum
from pathlib import Path
from typing import NamedTuple

from shiftlog.book.notebook import Notebook
from shiftlog.book.records import pins
from shiftlog.book.records.record import CLOSING_RELATIONS, Record
from shiftlog.system import git


class CheckpointState(StrEnum):
    COMMITTED = "committed"
    PENDING = "pending"  # git could not commit, and accepting again will try again
    NONE = "none"  # the record is not kept in git


class Checkpoint(NamedTuple):
    state: CheckpointState
    message: str
    commit: str | None = None

    def as_json(self) -> dict[str, str]:
        if self.commit is None:
            return {"state": self.state.value, "message": self.message}
        return {"state": self.state.value, "commit": self.commit, "message": self.message}


def commit(book: Notebook, record: Record) -> Checkpoint:
    """Commit the record, what it closes, their pins and its sources. It is safe to repeat."""
    top = Path(book.place.project or book.place.folder)
    if record.audience != "project" or not any((folder / ".git").exists() for folder in (top, *top.parents)):
        return Checkpoint(CheckpointState.NONE, "It is in no git repository, so no commit was made.")
    paths = [str(path.relative_to(top)) for path in _files_to_commit(book, record)]
    pin_files = [
        pins.path_of(book.place, "project", name) for name in (record.id, *record.targets("supersedes"))
    ]
    pin_paths = [str(path.relative_to(top)) for path in pin_files]
    paths += [path for path in pin_paths if (top / path).exists()]

    def run_git(*arguments: str, only: list[str]) -> str:
        output = git.run(top, *arguments, "--", *(f":(literal){path}" for path in only))
        return output.raw.decode("utf-8", "surrogateescape")

    untracked: list[str] = []
    try:
        paths += run_git("ls-files", "-z", "--deleted", only=pin_paths).split("\0")[:-1]
        listing = run_git("ls-files", "-z", "--others", "--ignored", "--exclude-standard", only=paths)
        ignored = listing.split("\0")
        if paths[0] in ignored:
            return Checkpoint(CheckpointState.NONE, "Git ignores the notebook, so no commit was made.")
        paths = [path for path in paths if path not in ignored]
        if run_git("status", "--porcelain", only=paths):
            untracked = run_git("ls-files", "-z", "--others", only=paths).split("\0")[:-1]
            if untracked:
                run_git("add", only=untracked)
            subject = f"Accept {record.type}: {record.title}"
            run_git("commit", "--only", "--quiet", "--message", subject, only=paths)
        sha = run_git("log", "-1", "--format=%H", only=paths[:1]).strip()
    except git.GitError as error:
        if untracked:
            with suppress(git.GitError):  # leave the index as the person had it
                run_git("rm", "--cached", "--quiet", "--ignore-unmatch", only=untracked)
        advice = f"Run `shiftlog book accept {record.id}` again where git can commit."
        return Checkpoint(CheckpointState.PENDING, f"Its commit is pending, as git said: {error}. {advice}")
    return Checkpoint(CheckpointState.COMMITTED, f"Committed as {sha[:10]}. Nothing was pushed.", sha)


def _files_to_commit(book: Notebook, record: Record) -> list[Path]:
    """The notebook's files that go into the commit, with the record's own file first."""
    closed_ids = set(record.targets(*CLOSING_RELATIONS))
    linked = [book.row(target) for target in record.targets(*CLOSING_RELATIONS, "relies-on")]
    rows = [row for row in linked if row["id"] in closed_ids or row["type"] == "source"]
    paths = []
    for path in (record.path, *(Path(row["path"]) for row in rows)):
        paths += [path, path.with_suffix(".log.md")]
    paths += [Path(row["original"]) for row in rows if row["original"]]
    return [path for path in paths if path.exists() and path.is_relative_to(book.place.folder)]
