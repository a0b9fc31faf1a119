"""One record: YAML front matter, a body, and a log of entries in the notes' format."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import tzinfo
from pathlib import Path
from typing import Any

from shiftlog import text
from shiftlog.book.place import FORMAT
from shiftlog.book.records import yaml_text
from shiftlog.errors import ShiftlogError, did_you_mean
from shiftlog.notes import file, reader

TYPES = ("task", "question", "finding", "decision", "source")
STATES = ("proposed", "active", "closed")
ACYCLIC = ("part-of", "blocked-by", "relies-on", "supersedes")
RELATIONS = (*ACYCLIC, "answers", "produces", "related")
CONFIDENCES = ("low", "medium", "high")
SIZE_LIMIT = 10_000_000
LOG_HEADING = "# Log"

_FRONT = re.compile(r"\s*---[ \t]*\n(.*?)^(?:---|\.\.\.)[ \t]*(?:\n|\Z)", re.DOTALL | re.MULTILINE)
_LOG = re.compile(rf"^{LOG_HEADING}[ \t]*$\n?", re.MULTILINE)


class NotARecordError(ShiftlogError):
    pass


@dataclass
class Record:
    meta: dict[str, Any]
    body: str = ""
    log: str = ""
    path: Path = field(default_factory=Path)
    audience: str = "project"
    front: str = ""  # as it was written, so that comments and layout survive a change

    @property
    def id(self) -> str:
        return self.word("id")

    @property
    def type(self) -> str:
        return self.word("type").lower()

    @property
    def title(self) -> str:
        return text.one_line(self.word("title"))

    @property
    def state(self) -> str:
        return self.word("state").lower()

    @property
    def cold_path(self) -> Path:
        return self.path.with_suffix(".log.md")

    def word(self, name: str) -> str:
        value = self.meta.get(name)
        return "" if value is None else str(value).strip()

    def words(self, name: str) -> list[str]:
        return as_list(self.meta.get(name), split=True)

    def flag(self, name: str) -> bool:
        return self.word(name).lower() in ("true", "yes", "on", "1")

    def links(self, *only: str) -> Iterator[tuple[str, str]]:
        for relation, targets in (self.meta.get("links") or {}).items():
            if not only or relation in only:
                yield from ((relation, target) for target in as_list(targets))

    def set_links(self, links: list[tuple[str, str]]) -> None:
        grouped: dict[str, list[str]] = {}
        for relation, target in dict.fromkeys(links):
            grouped.setdefault(relation, []).append(target)
        self.set(links=grouped)

    def set(self, **changes: Any) -> None:
        """An empty value removes its key."""
        for name, value in changes.items():
            if value:
                self.meta[name] = value
            else:
                self.meta.pop(name, None)

    def entries(self, tz: tzinfo) -> list[reader.Entry]:
        """The whole log, its cold part first."""
        if not self.log.strip():
            return []
        whole = f"{file.read(self.cold_path).text}\n{self.log}"
        return reader.parse(whole, tz, self.path.stat().st_mtime).entries

    def render(self) -> str:
        body = re.sub(rf"(?m)^(\\*{LOG_HEADING}[ \t]*)$", r"\\\1", self.body.strip("\n"))
        log = f"\n{self.log.strip()}\n" if self.log.strip() else ""
        return f"---\n{self._front()}---\n\n" + (f"{body}\n\n" if body else "") + f"{LOG_HEADING}\n{log}"

    def _front(self) -> str:
        """Only the keys that changed are written afresh."""
        blocks, done = [], set()
        with suppress(ValueError, TypeError):
            for block in re.split(r"(?m)^(?=[^\s#-])", self.front) if self.front else ():
                old = yaml_text.load(block) or {}
                new = {name: self.meta[name] for name in old if name in self.meta}
                comments = "".join(re.findall(r"(?m)^#.*\n", block))
                blocks.append(block if new == old else (yaml_text.dump(new) if new else "") + comments)
                done |= set(old)
            added = {name: value for name, value in self.meta.items() if name not in done}
            kept = "".join(blocks) + (yaml_text.dump(added) if added else "")
            if not blocks or yaml_text.load(kept) == self.meta:
                return kept
        return yaml_text.dump(self.meta)


def as_list(value: Any, *, split: bool = False) -> list[str]:
    if isinstance(value, str) and split:
        value = value.split(",")
    items = value if isinstance(value, list) else [value]
    return [str(item).strip() for item in items if item is not None and str(item).strip()]


def as_table(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def split_front(content: str) -> tuple[str, str] | None:
    found = _FRONT.match(content)
    return (found[1], content[found.end() :]) if found else None


def parse(content: str, path: Path, audience: str) -> Record:
    """Raises ShiftlogError, saying what is wrong with it."""
    parts = split_front(content)
    if not parts or not re.search(r"(?m)^[\"']?(id|type)\W*:", parts[0]):
        if re.match(r"(<{7}.*\n)?---\s*\n(.*\n){0,3}id:", content):
            raise ShiftlogError("its front matter does not begin and end with ---")
        raise NotARecordError("it has no front matter with an id")
    front, rest = parts
    if re.search(r"(?m)^<{7} ", front):
        raise ShiftlogError("it has git's conflict markers in its front matter")
    try:
        meta = yaml_text.load(front.replace("\xa0", " ") if ":\xa0" in front else front, first_line=2)
    except ValueError as error:
        raise ShiftlogError(f"its front matter is {error}") from None
    if not isinstance(meta, dict) or not isinstance(meta.get("links") or {}, dict):
        raise ShiftlogError("its front matter, and `links` in it, must be keys with values")
    body, *log = _LOG.split(rest, maxsplit=1)
    body = re.sub(rf"(?m)^\\(\\*{LOG_HEADING}[ \t]*)$", r"\1", body.strip("\n"))
    record = Record(meta, body, "".join(log), path, audience, front)
    if record.word("format") not in ("", str(FORMAT)):
        raise ShiftlogError(f"it is in format {record.word('format')}, from a newer shiftlog")
    for name in ("id", "title"):
        if not record.word(name):
            raise ShiftlogError(f"it has no {name}")
    for name, value, choices in (("type", record.type, TYPES), ("state", record.state, STATES)):
        if value not in choices:
            raise ShiftlogError(
                f'its {name} is "{value}", not one of {", ".join(choices)}.'
                f"{did_you_mean(value, list(choices))}"
            )
    return record


def load(path: Path, audience: str) -> Record:
    if path.stat().st_size > SIZE_LIMIT:
        raise ShiftlogError(f"it is larger than the limit of {SIZE_LIMIT // 10**6} MB")
    return parse(file.read(path).text, path, audience)
