"""Accepting a guarded record: mark it, close what it replaces, and make one local commit.

A note of intent is written first. If a step is cut short, `check` says so, and accepting again finishes it.
"""

from contextlib import suppress
from pathlib import Path

from shiftlog import files, git
from shiftlog.book.cache import search
from shiftlog.book.editing import changes
from shiftlog.book.notebook import Notebook, slug
from shiftlog.book.records import hashes, reviews
from shiftlog.book.records.record import Record, as_table
from shiftlog.errors import ShiftlogError


def intents(book: Notebook) -> Path:
    return Path(book.place.local, "accepting")


def accept(book: Notebook, found: Record) -> dict[str, str]:
    """Returns how the checkpoint stands: `state` is committed, pending or none."""
    intent = intents(book) / slug(found.id, 200)
    if found.state == "proposed":
        intent.unlink(missing_ok=True)  # an earlier try that changed nothing
        found = _mark(book, found, intent)
    elif found.state != "active" or not intent.exists():
        raise ShiftlogError(f"{found.id} is {found.state}, not proposed.")
    elif as_table(found.meta.get("accepted")).get("content") != hashes.content(found):
        raise ShiftlogError(f"{found.id} has changed since it was accepted. Put it back first.")
    if reviews.stance(found) == "accept":
        changes.take_effect(book, found)
    checkpoint = _commit(book, found)
    if checkpoint["state"] != "pending":
        intent.unlink()
    return checkpoint


def _mark(book: Notebook, found: Record, intent: Path) -> Record:
    for _, target in found.links("supersedes"):
        if after := search.successor(book.db, target):
            raise ShiftlogError(
                f"{after['id']} has superseded {target} meanwhile. Supersede that one instead."
            )
    log = " ".join(map(hashes.entry, found.entries(book.tz)[-200:]))

    def alter(it: Record) -> None:  # judged on the very bytes that are rewritten
        candidate = hashes.candidate(book.db, it)
        if why := reviews.obstacle(it, candidate):
            raise ShiftlogError(f"{it.id} cannot be accepted: {why}. See `book assess` and `book review`.")
        files.write(intent, it.id)
        seal = {
            "by": book.actor,
            "at": book.today(),
            "hash": candidate,
            "content": hashes.content(it),
            "log": log,
        }
        relied = hashes.premises(book.db, [target for _, target in it.links("relies-on")])
        it.set(state="active", accepted=seal, premises=relied)

    return book.change(found, alter, "Accepted")


def _commit(book: Notebook, found: Record) -> dict[str, str]:
    top = Path(book.place.project or book.place.folder)
    if found.audience != "project" or not any((folder / ".git").exists() for folder in (top, *top.parents)):
        return {"state": "none", "message": "It is in no git repository, so no commit was made."}
    rows = [book.row(target) for _, target in found.links("supersedes", "answers", "relies-on")]
    closed = {target for _, target in found.links("supersedes", "answers")}
    rows = [row for row in rows if row["id"] in closed or row["type"] == "source"]
    paths = [
        path
        for one in (found.path, *(Path(row["path"]) for row in rows))
        for path in (one, one.with_suffix(".log.md"))
    ]
    paths += [Path(row["original"]) for row in rows if row["original"]]
    names = [
        str(path.relative_to(top))
        for path in paths
        if path.exists() and path.is_relative_to(book.place.folder)
    ]

    def run(*words: str, only: list[str]) -> str:
        return git.run(top, *words, "--", *(f":(literal){name}" for name in only)).raw.decode(
            "utf-8", "surrogateescape"
        )

    new: list[str] = []
    try:
        ignored = run("ls-files", "-z", "--others", "--ignored", "--exclude-standard", only=names).split("\0")
        if names[0] in ignored:
            return {"state": "none", "message": "Git ignores the notebook, so no commit was made."}
        names = [name for name in names if name not in ignored]
        if run("status", "--porcelain", only=names):
            if new := run("ls-files", "-z", "--others", only=names).split("\0")[:-1]:
                run("add", only=new)
            run("commit", "--only", "--quiet", "--message", f"Accept {found.type}: {found.title}", only=names)
        sha = run("log", "-1", "--format=%H", only=names[:1]).strip()
    except git.GitError as error:
        with suppress(git.GitError):  # leave the index as the person had it
            if new:
                run("rm", "--cached", "--quiet", "--ignore-unmatch", only=new)
        finish = f"Run `shiftlog book accept {found.id}` again where git can commit."
        return {"state": "pending", "message": f"Its commit is pending, as git said: {error}. {finish}"}
    return {"state": "committed", "commit": sha, "message": f"Committed as {sha[:10]}. Nothing was pushed."}
