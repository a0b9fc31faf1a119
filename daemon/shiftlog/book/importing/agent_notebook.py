"""Importing agent-notebook: tasks/, decisions/, notes/ and questions/, and the same under archive/.

Notes become findings, `from` is `part-of`, and a decision of `kind: rule` is pinned. A task with `hold` or
`routed-to`, or in review, is on hold. A routed question is closed, and linked to where it went.
"""

import re
from contextlib import suppress
from pathlib import Path
from typing import Any

from shiftlog.book.importing import incoming, input_files
from shiftlog.book.importing.incoming import IncomingRecord
from shiftlog.book.place import MARKER
from shiftlog.book.records import yaml_text
from shiftlog.book.records.parsing import split_front_matter
from shiftlog.book.records.record import Link, as_list, as_text

NAME = "agent-notebook"
_TYPES = {"tasks": "task", "decisions": "decision", "notes": "finding", "questions": "question"}
_CLOSED_STATES = (
    "closed",
    "done",
    "superseded",
    "retired",
    "cancelled",
    "canceled",
    "dropped",
    "answered",
    "resolved",
    "routed",
)
_LINKS = {"from": "part-of", "blocked-by": "blocked-by", "supersedes": "supersedes"}
# These keys are on the target of the link, and name the record that it comes from.
_BACK_LINKS = {"superseded-by": "supersedes", "resolved-by": "answers", "routed-to": "answers"}
_LOG_LINE = re.compile(r"(?m)^- (\d{4}-\d\d-\d\d) ([^:\n]{1,60}): ?(.*(?:\n+[ \t]+\S.*)*)\n?")


def recognises(path: Path) -> bool:
    root = _root(path)
    if (root / MARKER).exists():  # our own notebook has folders of the same names
        return False
    files = [*root.glob("*/*.md"), *root.glob("archive/*/*.md")]
    return any(split_front_matter(input_files.read(file)) for file in files if _is_record(file))


def read(path: Path, warnings: list[str]) -> list[IncomingRecord]:
    root = _root(path)
    records, back_links = [], []
    for file in input_files.under(root):
        if not _is_record(file):
            warnings.append(f"{file.relative_to(root)} is not a record, and was left out")
            continue
        content = input_files.read(file)
        front_matter, body = split_front_matter(content) or ("", content)
        fields = _parse_fields(front_matter)
        record = _record(file, fields, body)
        records.append(record)
        for key, relation in _BACK_LINKS.items():
            is_possible = relation != "answers" or record.type == "question"
            link = Link(relation if is_possible else "related", record.id)
            back_links += [(from_id, link) for from_id in as_list(fields.get(key))]
    record_by_id = {record.id: record for record in records}
    for from_id, link in back_links:
        if from_id in record_by_id:
            record_by_id[from_id].links.append(link)
    return records


def _root(path: Path) -> Path:
    return path / ".agent-notebook" if (path / ".agent-notebook").is_dir() else path


def _is_record(file: Path) -> bool:
    return file.suffix == ".md" and file.parent.name in _TYPES


def _parse_fields(front_matter: str) -> dict[str, Any]:
    """Parse front matter one key at a time. A key that repeats gets a list of all its values.

    Older files are not YAML: colons and # go unquoted, and keys repeat.
    """
    values_by_key: dict[str, list[Any]] = {}
    for block in filter(str.strip, re.split(r"(?m)^(?=[\w-]+:)", front_matter)):
        if re.match(r"[\w-]+:", block):
            key, _, raw = block.partition(":")
        else:
            key, raw = "unparsed", block
        values_by_key.setdefault(key, []).append(_parse_value(key, raw))
    return {
        key: values[0] if len(values) == 1 else [item for value in values for item in as_list(value)]
        for key, values in values_by_key.items()
    }


def _parse_value(key: str, raw: str) -> Any:
    """Parse a value as YAML if it is quoted, in brackets or a block. Any other is text on one line."""
    text = " ".join(raw.split())
    if re.fullmatch(r"\".*\"|'.*'|\[.*\]", text) or re.match(r"[ \t]*([>|][+-]?)?\n", raw):
        with suppress(ValueError, TypeError, KeyError):
            parsed = yaml_text.load(f"value:{raw}")["value"]
            if key != "title" or isinstance(parsed, str):  # a title in brackets is no list
                return parsed
    return text


def _ending(state: str, fields: dict[str, Any]) -> str:
    """The reason for closing, for a record that gives none: where it was routed, or else its state."""
    return f"routed to {as_text(fields['routed-to'])}" if fields.get("routed-to") else state


def _mark_waiting(record: IncomingRecord, state: str) -> None:
    """Put a task on hold if it waits for a date, has been passed on, or is in a state of waiting."""
    if until := as_text(record.fields.get("hold-until")):
        record.fields.setdefault("hold", f"until {until}")
        record.fields.setdefault("review_by", until)
    if record.type == "task" and (destination := as_text(record.fields.get("routed-to"))):
        record.fields.setdefault("hold", f"routed to {destination}")
    record.hold_if_waiting(state)


def _record(file: Path, fields: dict[str, Any], body: str) -> IncomingRecord:
    remaining = dict(fields)

    def pop_text(key: str) -> str:
        return "; ".join(dict.fromkeys(as_list(remaining.pop(key, None))))

    def pop_list(key: str) -> list[str]:
        return [item for value in as_list(remaining.pop(key, None)) for item in as_list(value, split=True)]

    record_type = _TYPES[file.parent.name]
    record = IncomingRecord(pop_text("id") or file.stem, record_type, pop_text("title") or file.stem)
    states = as_list(remaining.pop("state", None)) or ["open"]
    if pop_text("type") not in ("", record_type, "note") or len(set(states)) > 1:
        remaining |= {key: fields[key] for key in ("type", "state") if key in fields}
        record.warnings.append("its type or state is unclear; its folder and its last state were used")
    state = states[-1]
    is_closed = state.lower() in _CLOSED_STATES or file.parent.parent.name == "archive"
    if is_closed:
        record.state = "closed"
    elif state.lower() in ("proposed", "draft"):
        record.state = "proposed"
    record.set(
        created=pop_text("created"),
        by=pop_text("by"),
        owner=pop_text("taken-by"),
        review_by=pop_text("review-by"),
        tags=pop_list("tags"),
        closed=pop_text("closed"),
        reason=pop_text("reason") or (_ending(state, fields) if is_closed else None),
        stage=None if state in ("open", "active", "closed") else state,
    )
    for key, relation in _LINKS.items():
        record.links += [Link(relation, target) for target in pop_list(key)]
    record.keep_unknown(remaining)
    if not is_closed:
        _mark_waiting(record, state)
    if record_type == "decision" and remaining.get("kind") == "rule":
        record.set(pinned=True)
    record.log = "\n".join(incoming.log_entry(*groups) for groups in _LOG_LINE.findall(body))
    record.body = re.sub(r"(?im)^#+ log\s*\Z", "", _LOG_LINE.sub("", body))
    return record
