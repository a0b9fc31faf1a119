"""agent-notebook: files in tasks/, decisions/, notes/ and questions/, and the same under archive/."""

import re
from contextlib import suppress
from pathlib import Path
from typing import Any

from shiftlog.book.importing import incoming
from shiftlog.book.importing.incoming import Incoming
from shiftlog.book.place import MARKER
from shiftlog.book.records import yaml_text
from shiftlog.book.records.parsing import split_front_matter
from shiftlog.book.records.record import as_list

NAME = "agent-notebook"
_TYPES = {"tasks": "task", "decisions": "decision", "notes": "finding", "questions": "question"}
_ENDED = (
    "closed",
    "done",
    "superseded",
    "retired",
    "cancelled",
    "canceled",
    "dropped",
    "answered",
    "resolved",
)
_LINKS = {"from": "part-of", "blocked-by": "blocked-by", "supersedes": "supersedes"}
_BACK_LINKS = {"superseded-by": "supersedes", "resolved-by": "answers"}
_LOG_LINE = re.compile(r"(?m)^- (\d{4}-\d\d-\d\d) ([^:\n]{1,60}): ?(.*(?:\n+[ \t]+\S.*)*)\n?")


def recognises(path: Path) -> bool:
    records = filter(_is_record, _root(path).glob("*/*.md"))
    archived = filter(_is_record, _root(path).glob("archive/*/*.md"))
    ours = (_root(path) / MARKER).exists()
    return not ours and any(split_front_matter(incoming.read(file)) for file in (*records, *archived))


def read(path: Path, warnings: list[str]) -> list[Incoming]:
    root, made, backwards = _root(path), [], []
    for file in incoming.files_under(root):
        if not _is_record(file):
            warnings.append(f"{file.relative_to(root)} is not a record, and was left out")
            continue
        front, body = split_front_matter(content := incoming.read(file)) or ("", content)
        fields = _fields(front)
        made.append(_record(file, fields, body))
        backwards += [
            (made[-1], relation, name)
            for key, relation in _BACK_LINKS.items()
            for name in as_list(fields.get(key))
        ]
    by_id = {one.id: one for one in made}
    for old, relation, name in backwards:
        if name in by_id:
            by_id[name].links.append(
                (relation if old.type == "question" or relation != "answers" else "related", old.id)
            )
    return made


def _root(path: Path) -> Path:
    return path / ".agent-notebook" if (path / ".agent-notebook").is_dir() else path


def _is_record(file: Path) -> bool:
    return file.suffix == ".md" and file.parent.name in _TYPES


def _fields(front: str) -> dict[str, Any]:
    """Line by line, since older files are not YAML: colons and # go unquoted, and keys repeat."""
    values: dict[str, list[Any]] = {}
    for block in filter(str.strip, re.split(r"(?m)^(?=[\w-]+:)", front)):
        name, _, raw = block.partition(":") if re.match(r"[\w-]+:", block) else ("unparsed", "", block)
        value: Any = " ".join(raw.split())
        if re.fullmatch(r"\".*\"|'.*'|\[.*\]", value) or re.match(r"[ \t]*([>|][+-]?)?\n", raw):
            with suppress(ValueError, TypeError, KeyError):
                parsed = yaml_text.load(f"value:{raw}")["value"]
                value = value if name == "title" and not isinstance(parsed, str) else parsed
        values.setdefault(name, []).append(value)
    return {
        name: found[0] if len(found) == 1 else [item for one in found for item in as_list(one)]
        for name, found in values.items()
    }


def _record(file: Path, fields: dict[str, Any], body: str) -> Incoming:
    rest = dict(fields)

    def take(name: str) -> str:
        return "; ".join(dict.fromkeys(as_list(rest.pop(name, None))))

    made = Incoming(take("id") or file.stem, _TYPES[file.parent.name], take("title") or file.stem)
    states = as_list(rest.pop("state", None)) or ["open"]
    if take("type") not in ("", made.type, "note") or len(set(states)) > 1:
        rest |= {name: fields[name] for name in ("type", "state") if name in fields}
        made.warnings.append("its type or state is unclear; its folder and its last state were used")
    ended = states[-1].lower() in _ENDED or file.parent.parent.name == "archive"
    made.state = (
        "closed" if ended else "proposed" if states[-1].lower() in ("proposed", "draft") else "active"
    )
    made.put(created=take("created"), by=take("by"), owner=take("taken-by"), review_by=take("review-by"))
    made.put(tags=[tag for one in as_list(rest.pop("tags", None)) for tag in as_list(one, split=True)])
    made.put(closed=take("closed"), reason=take("reason") or (states[-1] if ended else None))
    made.put(stage=None if states[-1] in ("open", "active", "closed") else states[-1])
    for key, relation in _LINKS.items():
        made.links += [
            (relation, name) for one in as_list(rest.pop(key, None)) for name in as_list(one, split=True)
        ]
    made.keep(rest)
    made.log = "\n".join(incoming.entry(*found) for found in _LOG_LINE.findall(body))
    made.body = re.sub(r"(?im)^#+ log\s*\Z", "", _LOG_LINE.sub("", body))
    return made
