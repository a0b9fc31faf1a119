"""One record: YAML front matter, a body, and a log of entries in the notes' format."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import tzinfo
from pathlib import Path
from typing import Any, NamedTuple

from shiftlog.book.records import yaml_text
from shiftlog.notes import file
from shiftlog.notes.reading import reader
from shiftlog.text.formatting import one_line

TYPES = ("task", "question", "finding", "decision", "source")
CLAIM_TYPES = ("finding", "decision")
STATES = ("proposed", "active", "closed")
ACYCLIC_RELATIONS = ("part-of", "blocked-by", "relies-on", "supersedes")
CLOSING_RELATIONS = ("supersedes", "answers")  # an active record closes the target of such a link
RELATIONS = (*ACYCLIC_RELATIONS, "answers", "produces", "related")
CONFIDENCES = ("low", "medium", "high")
LOG_HEADING = "# Log"
# The keys of the front matter that shiftlog acts on. Any other is a person's own, or another tool's.
OWN_KEYS = frozenset(
    """format id type title state created by owner closed reason withdrawn replaces_because links tags hold
    pinned triggers document stage confidence review_by guarded assessment reviews accepted plan editors
    original premises imported""".split()  # noqa: SIM905 - as a list it would take a line for each
)


class Link(NamedTuple):
    relation: str
    target: str


@dataclass
class Record:
    meta: dict[str, Any]  # the front matter's keys and values
    body: str = ""
    log: str = ""
    path: Path = field(default_factory=Path)
    audience: str = "project"
    front_matter: str = ""  # as it was written, so that comments and layout survive a change

    @property
    def id(self) -> str:
        return self.get_text("id")

    @property
    def type(self) -> str:
        return self.get_text("type").lower()

    @property
    def title(self) -> str:
        return one_line(self.get_text("title"))

    @property
    def state(self) -> str:
        return self.get_text("state").lower()

    @property
    def is_guarded(self) -> bool:
        return self.get_bool("guarded")

    @property
    def hold(self) -> str:
        """The reason why the task is on hold, or "" if it is not."""
        reason = as_text(self.meta.get("hold"))
        return "" if reason.lower() in ("false", "no", "off", "0") else reason

    @property
    def cold_log_path(self) -> Path:
        """The file that takes the older entries of a long log."""
        return self.path.with_suffix(".log.md")

    def get_text(self, key: str) -> str:
        """A value of the front matter as text, which is empty if the key is missing."""
        value = self.meta.get(key)
        return "" if value is None else str(value).strip()

    def get_list(self, key: str) -> list[str]:
        """A value of the front matter that is written as a list, or as text with commas."""
        return as_list(self.meta.get(key), split=True)

    def get_bool(self, key: str) -> bool:
        return self.get_text(key).lower() in ("true", "yes", "on", "1")

    def get_table(self, key: str) -> dict[str, Any]:
        return as_table(self.meta.get(key))

    def other_fields(self) -> dict[str, str]:
        """The keys that shiftlog does not act on, with their values as text. Empty ones are left out."""
        texts = {key: as_text(value) for key, value in self.meta.items() if key not in OWN_KEYS}
        return {key: text for key, text in texts.items() if text}

    def links(self, *relations: str) -> Iterator[Link]:
        """The links of these relations, or all links if none is named."""
        for relation, targets in (self.meta.get("links") or {}).items():
            if not relations or relation in relations:
                yield from (Link(relation, target) for target in as_list(targets))

    def targets(self, *relations: str) -> list[str]:
        """The ids that the links of these relations point at."""
        return [link.target for link in self.links(*relations)]

    def set_links(self, links: Iterable[Link]) -> None:
        """Replace all links. One that is given twice is kept once."""
        grouped: dict[str, list[str]] = {}
        for relation, target in dict.fromkeys(links):
            grouped.setdefault(relation, []).append(target)
        self.set(links=grouped)

    def set(self, **changes: Any) -> None:
        """Set keys of the front matter. An empty or false value removes its key."""
        for key, value in changes.items():
            if value:
                self.meta[key] = value
            else:
                self.meta.pop(key, None)

    def entries(self, tz: tzinfo) -> list[reader.Entry]:
        """The entries of the whole log, beginning with those in the cold log."""
        if not self.log.strip():
            return []
        whole_log = f"{file.read(self.cold_log_path).text}\n{self.log}"
        return reader.parse(whole_log, tz, self.path.stat().st_mtime).entries

    def render(self) -> str:
        """The text of the record's file. A line of the body that looks like the log's heading is escaped."""
        body = re.sub(rf"(?m)^(\\*{LOG_HEADING}[ \t]*)$", r"\\\1", self.body.strip("\n"))
        body_part = f"{body}\n\n" if body else ""
        log_part = f"\n{self.log.strip()}\n" if self.log.strip() else ""
        return f"---\n{self._render_front_matter()}---\n\n{body_part}{LOG_HEADING}\n{log_part}"

    def _render_front_matter(self) -> str:
        """Write only the keys that changed afresh, or all of them if that would not read back the same."""
        old_blocks = re.split(r"(?m)^(?=[^\s#-])", self.front_matter) if self.front_matter else []
        blocks, old_keys = [], set()
        with suppress(ValueError, TypeError):
            for block in old_blocks:
                old = yaml_text.load(block) or {}
                new = {key: self.meta[key] for key in old if key in self.meta}
                if new == old:
                    blocks.append(block)
                else:
                    comments = "".join(re.findall(r"(?m)^#.*\n", block))
                    blocks.append((yaml_text.dump(new) if new else "") + comments)
                old_keys |= set(old)
            if added := {key: value for key, value in self.meta.items() if key not in old_keys}:
                blocks.append(yaml_text.dump(added))
            patched = "".join(blocks)
            if not old_blocks or yaml_text.load(patched) == self.meta:
                return patched
        return yaml_text.dump(self.meta)


def as_list(value: Any, *, split: bool = False) -> list[str]:
    """Any value as a list of texts, without the empty ones. With `split`, text is split at its commas."""
    if isinstance(value, str) and split:
        value = value.split(",")
    items = value if isinstance(value, list) else [value]
    return [str(item).strip() for item in items if item is not None and str(item).strip()]


def as_text(value: Any) -> str:
    """Any value as a person would write it in a sentence, with no YAML or Python in it."""
    if isinstance(value, dict):
        return ", ".join(f"{key}: {as_text(item)}" for key, item in value.items())
    if isinstance(value, list):
        return "; ".join(filter(None, map(as_text, value)))
    return "" if value is None else str(value).strip()


def signed_text(entry: reader.Entry, limit: int | None = None) -> tuple[str | None, str]:
    """An entry's author, and its text up to `limit` characters.

    The notes' reader takes an author only after a full stamp. An imported entry has one after a bare date.
    """
    signature = None if entry.author else re.match(r"\[([^\]\n]{2,60})\](?: +|$|(?=\n))", entry.text)
    if signature:
        return signature[1], entry.text[signature.end() :][:limit]
    return entry.author, entry.text[:limit]


def as_table(value: Any) -> dict[str, Any]:
    """The value if it is a table, and otherwise an empty one. A hand edit can leave anything there."""
    return value if isinstance(value, dict) else {}
