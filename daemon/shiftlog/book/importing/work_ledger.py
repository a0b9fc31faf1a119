"""Importing a Work Ledger: current/ (pages, claims.jsonl), sources/manifest.jsonl, dossiers/, artifacts/.

Claims become ordinary findings that keep their stance and earlier versions. Source files and artifacts stay
where they are. Placeholders and templates are left out.
"""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from shiftlog.book.importing import incoming, input_files, markdown
from shiftlog.book.importing.incoming import IncomingRecord
from shiftlog.book.records.ids import slug
from shiftlog.book.records.record import Link, as_list
from shiftlog.book.records.reviews import STANCES
from shiftlog.text.formatting import one_line

NAME = "work-ledger"
_TYPE_BY_LIST_PAGE = {"current/decisions.md": "decision", "current/open-loops.md": "question"}
_STATES = {"provisional": "proposed", "current": "active", "superseded": "closed", "legacy": "active"}
# A section with such a title is a list of items, and not one item.
_GROUP_TITLE = re.compile(r"(?i)(open|active|current|waiting|closed|done|resolved|superseded)\b.{0,12}")
_CLOSED_GROUP_TITLE = re.compile(r"(?i)closed|done|resolved|superseded")


def recognises(path: Path) -> bool:
    return any(
        (path / "current" / name).is_file() for name in ("claims.jsonl", "context-pack.md", "open-loops.md")
    )


def read(path: Path, warnings: list[str]) -> list[IncomingRecord]:
    records: list[IncomingRecord] = []
    for file in input_files.under(path):
        relative = file.relative_to(path).as_posix()
        if relative == "current/claims.jsonl":
            versions_by_id: dict[str, list[dict[str, Any]]] = {}
            for number, fields in _json_lines(file, warnings):
                versions_by_id.setdefault(str(fields.get("id") or f"claim-line-{number}"), []).append(fields)
            records += [_claim_record(claim_id, versions) for claim_id, versions in versions_by_id.items()]
        elif relative == "sources/manifest.jsonl":
            records += [_source_record(number, fields) for number, fields in _json_lines(file, warnings)]
        elif _is_page(relative) and not markdown.says_something(input_files.read(file)):
            warnings.append(f"{relative} has only placeholders, and was left out")
        elif relative in _TYPE_BY_LIST_PAGE:
            records += _list_records(_TYPE_BY_LIST_PAGE[relative], input_files.read(file))
        elif _is_page(relative):
            records.append(_page_record(file, relative))
        else:
            warnings.append(
                f"{relative} was left where it is. To take it in: shiftlog book add source TITLE --file"
            )
    return records


def _is_page(relative: str) -> bool:
    """Whether a file is a page of the ledger's content, and not a template for one."""
    is_in_content = relative.startswith(("current/", "dossiers/")) and "/templates/" not in relative
    return is_in_content and relative.endswith(".md")


def _json_lines(file: Path, warnings: list[str]) -> Iterator[tuple[int, dict[str, Any]]]:
    """Each line's number and its JSON object. A line that has something else gets a warning."""
    for number, line in enumerate(input_files.read(file).split("\n"), 1):
        try:
            fields = json.loads(line) if line.strip() else {}
            # JSON can spell half a surrogate pair, which no file can hold.
            fields = json.loads(json.dumps(fields, ensure_ascii=False).encode("utf-8", "replace"))
        except (ValueError, RecursionError):
            fields = None
        if not isinstance(fields, dict):
            warnings.append(f"{file.name}, line {number}, is not a JSON object, and was left out")
        elif fields:
            yield number, fields


def _claim_record(claim_id: str, versions: list[dict[str, Any]]) -> IncomingRecord:
    """A finding from a claim's last version. It is not guarded, since its reviews were not made here."""
    *earlier_versions, latest = versions
    remaining = {key: value for key, value in latest.items() if key != "id"}
    claim = str(remaining.pop("claim", None) or "")
    status = str(remaining.pop("record_status", None) or "").strip()
    stance = str(remaining.pop("stance", None) or "").strip()
    title = one_line(claim, 200) or claim_id
    record = IncomingRecord(
        claim_id, "finding", title, state=_STATES.get(status.lower(), "proposed"), body=claim
    )
    if status.lower() not in _STATES:
        record.warnings.append(f'its status "{status}" is unknown, so it is only proposed')
    for caveat in as_list(remaining.pop("caveat_or_review_when", None)):
        record.body += f"\n\nCaveat: {caveat}"
    stage = None if status.lower() == "current" else status
    record.set(created=remaining.pop("created_at", None), stage=stage)
    if stance.lower() in STANCES:
        record.set(assessment={"stance": stance.lower()})
    else:
        remaining["stance"] = stance
    if record.state == "closed":
        record.set(closed=remaining.get("last_assessed_at"), reason="superseded in the Work Ledger")
    record.set_confidence(remaining.pop("confidence", None))
    # The shape of depends_on varies, so it is kept whole as well.
    record.links = [Link("relies-on", target) for target in _dependency_ids(remaining.get("depends_on"))]
    record.keep_unknown(remaining)
    if earlier_versions:
        record.keep_unknown({"earlier_versions": earlier_versions})
    return record


def _dependency_ids(depends_on: Any) -> Iterator[str]:
    dependencies = depends_on if isinstance(depends_on, list) else [depends_on]
    for dependency in dependencies:
        target = dependency
        if isinstance(dependency, dict):
            target = dependency.get("id") or dependency.get("claim_id")
        if isinstance(target, str):
            yield target


def _source_record(line_number: int, fields: dict[str, Any]) -> IncomingRecord:
    """A source with only what the manifest says. `add source` takes in the file, within the boundaries."""
    source_id = str(fields.get("id") or fields.get("source_id") or f"source-line-{line_number}")
    titles = (str(fields[key]) for key in ("title", "name", "path", "origin") if fields.get(key))
    record = IncomingRecord(source_id, "source", one_line(next(titles, source_id), 200))
    record.keep_unknown({"manifest": fields})
    return record


def _page_record(file: Path, relative: str) -> IncomingRecord:
    content = input_files.read(file)
    heading = re.search(r"(?m)^# +(.+)", content)
    record_id = slug(relative.removeprefix("current/").removesuffix(".md"), 100) or file.stem
    return IncomingRecord(record_id, "finding", heading[1] if heading else file.stem, body=content)


def _list_records(record_type: str, content: str) -> list[IncomingRecord]:
    """A record for each section, or for each bullet where a section is only a list."""
    records = []
    without_heading = re.sub(r"\A\s*# .*\n?", "", content)
    for title, text in markdown.sections(without_heading):
        is_group = not title or _GROUP_TITLE.fullmatch(title)
        is_closed_group = is_group and _CLOSED_GROUP_TITLE.match(title)
        if text.strip() and not markdown.without_placeholders(text).strip():
            continue
        items = markdown.items(text) if is_group else [f"{title}\n{text}"]
        for item in items:
            without_checkbox = re.sub(r"^\[[ xX]\] ", "", item)
            record = incoming.from_text(record_type, without_checkbox, id_prefix=record_type)
            if is_closed_group or item.startswith(("[x]", "[X]")):
                record.state = "closed"
                record.set(reason="closed in the Work Ledger")
            elif not title and not _is_bullet(item, text):
                record.type = "finding"  # the page's introduction
            records.append(record)
    return records


def _is_bullet(item: str, section_text: str) -> bool:
    first_line = item.partition("\n")[0]
    return bool(re.search(markdown.BULLET + re.escape(first_line), section_text))
