"""Importing a Runbook: index.md (Global Rules), streams/, references/, archive/YYYY/ and templates.sh.

Streams become tasks with logs, references findings, and rules pinned decisions. A paused or blocked stream
is on hold.
"""

import re
from pathlib import Path

from shiftlog.book.importing import incoming, input_files, markdown
from shiftlog.book.importing.incoming import IncomingRecord
from shiftlog.book.place import MARKER
from shiftlog.book.records.ids import slug

NAME = "runbook"
_LINK_LISTS = ("active streams", "references", "recently completed")
_RULES_HEADING = re.compile(
    r"(?i)[\W\d]*(?:(?:global|general|standing|ground|house|golden|hard|project|team|our|the) )*rules"
    r"(?:\W*| *[(:–—-].*| (?:and|&) \w+| for (?:all|every)\b.*)"
)
_DATED_HEADING = re.compile(r"(\d{4}-\d\d-\d\d)\b[ :–—-]*(?:\[([^\]]*)\] *)?(.*)")
_FIELD = re.compile(r"(?m)^[-*] \*\*([\w ]+?):?\*\*:? *(.*)\n?")
_CLOSED_STATUSES = ("complete", "done", "closed", "abandoned", "archived", "merged", "cancel", "superseded")


def recognises(path: Path) -> bool:
    index = path / "index.md"
    if not index.is_file() or (path / MARKER).exists():  # our own index has a list of rules too
        return False
    if (path / "streams").is_dir():
        return True
    rule_sections, _ = markdown.cut_out(input_files.read(index), _is_about_rules)
    return bool(rule_sections) and not (path / ".agent-notebook").is_dir()


def read(path: Path, warnings: list[str]) -> list[IncomingRecord]:
    records = []
    for file in input_files.under(path):
        relative = file.relative_to(path)
        is_in_page_folder = file.suffix == ".md" and relative.parts[0] in ("streams", "references", "archive")
        if relative == Path("index.md"):
            records += _index_records(input_files.read(file), warnings)
        elif relative == Path("templates.sh"):
            body = f"````sh\n{input_files.read(file)}\n````"
            records.append(IncomingRecord("command-templates", "finding", "Command templates", body=body))
        elif is_in_page_folder and file.stem != "index":
            records.append(_page_record(relative, input_files.read(file)))
        else:
            warnings.append(f"{relative} is no stream or reference, and was left out")
    return records


def _is_about_rules(heading: str) -> bool:
    return bool(_RULES_HEADING.fullmatch(heading))


def _index_records(content: str, warnings: list[str]) -> list[IncomingRecord]:
    """A pinned decision for each of the index's rules, and one finding for whatever else it says."""
    records, other_sections = [], []
    rule_sections, rest = markdown.cut_out(content, _is_about_rules)
    if not rule_sections:
        warnings.append('index.md has no heading such as "Rules" or "Global Rules", so nothing was pinned')
    for title, text in rule_sections:
        is_one_rule = title and not re.search(markdown.BULLET, text)  # its heading states it
        for item in [f"{title}\n{text}".strip()] if is_one_rule else markdown.items(text):
            rule = incoming.from_text("decision", item, "rule")
            rule.set(pinned=True, topic=None if is_one_rule else title)
            records.append(rule)
    for title, text in markdown.sections(rest):
        if _is_worth_keeping(title, text):
            other_sections.append(f"## {title}\n{text}" if title else text)
    if other_sections:
        body = "\n".join(other_sections)
        records.append(IncomingRecord("runbook-index", "finding", "The runbook's index page", body=body))
    return records


def _is_worth_keeping(title: str, text: str) -> bool:
    """Whether a section of the index has more than the page's heading, or than links to other pages."""
    if not title:
        return "\n" in text.strip()
    if title.lower() in _LINK_LISTS:
        text = re.sub(r"(?m)^\W*\[.*\]\(.*\)\s*$", "", text)
    return bool(markdown.without_placeholders(text).strip())


def _page_record(relative: Path, content: str) -> IncomingRecord:
    """A task for a stream, or a finding for a reference. Its dated sections become the log."""
    first_section, *sections = markdown.sections(content)
    head, title = first_section.text, relative.stem
    if heading := re.search(r"(?m)^# +(.+)\n?", head):
        head, title = head.replace(heading[0], "", 1), heading[1]
    is_stream = relative.parts[0] != "references"
    record_id = slug(relative.stem, 100) or relative.stem
    record = IncomingRecord(record_id, "task" if is_stream else "finding", title)
    fields: dict[str, str] = {}
    if is_stream:
        for name, value in _FIELD.findall(head):
            key = name.lower()
            fields[key] = f"{fields.get(key, '')} {value}".strip()
        head = _FIELD.sub("", head)
    body_parts = [fields.pop("description", ""), head]
    status = fields.pop("status", "")
    record.set(created=fields.pop("started", None), stage=None if status.lower() == "active" else status)
    if relative.parts[0] == "archive" or status.lower().startswith(_CLOSED_STATUSES):
        record.state = "closed"
        record.set(
            closed=fields.get("updated") or _end_of_archive_year(relative), reason=status or "archived"
        )
    record.keep_unknown(fields)
    record.hold_if_waiting(status)
    entries = []
    for section in sections:
        if match := _DATED_HEADING.fullmatch(section.title):
            day, author, subject = match.groups()
            entries.append(incoming.log_entry(day, author or "unknown", f"{subject}\n{section.text}"))
        else:
            body_parts.append(f"## {section.title}\n{section.text}")
    record.body = "\n\n".join(part.strip("\n") for part in body_parts if part.strip())
    record.log = "\n".join(entries)
    return record


def _end_of_archive_year(relative: Path) -> str | None:
    if relative.parts[0] == "archive" and relative.parts[1].isdecimal():
        return f"{relative.parts[1]}-12-31"
    return None
