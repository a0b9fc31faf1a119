"""Runbook: index.md with its Global Rules, streams/, references/, archive/YYYY/ and templates.sh."""

import re
from pathlib import Path

from shiftlog.book.importing import incoming
from shiftlog.book.importing.incoming import Incoming
from shiftlog.book.records.ids import slug

NAME = "runbook"
_GENERATED = ("active streams", "references", "recently completed")
_ENTRY = re.compile(r"(\d{4}-\d\d-\d\d)\b[ :–—-]*(?:\[([^\]]*)\] *)?(.*)")
_FIELD = re.compile(r"(?m)^[-*] \*\*([\w ]+?):?\*\*:? *(.*)\n?")
_ENDED = ("complete", "done", "closed", "abandoned", "archived", "merged", "cancel", "superseded")


def recognises(path: Path) -> bool:
    index = path / "index.md"
    return index.is_file() and ((path / "streams").is_dir() or "global rules" in incoming.read(index).lower())


def read(path: Path, warnings: list[str]) -> list[Incoming]:
    made = []
    for file in incoming.files_under(path):
        where = file.relative_to(path)
        if where == Path("index.md"):
            made += _index(incoming.read(file))
        elif where == Path("templates.sh"):
            made.append(
                Incoming(
                    "command-templates",
                    "finding",
                    "Command templates",
                    body=f"````sh\n{incoming.read(file)}\n````",
                )
            )
        elif (
            file.suffix == ".md"
            and where.parts[0] in ("streams", "references", "archive")
            and file.stem != "index"
        ):
            made.append(_page(where, incoming.read(file)))
        else:
            warnings.append(f"{where} is no stream or reference, and was left out")
    return made


def _index(content: str) -> list[Incoming]:
    """Its rules, and anything on it that is not a link to a page."""
    made, others = [], []
    for title, text in incoming.sections(content):
        if title.lower() == "global rules":
            for rule in incoming.items(text):
                made.append(incoming.from_text("decision", rule, "rule"))
                made[-1].put(pinned=True)
        elif text.strip() and (title or len(text.strip().split("\n")) > 1):
            listed = title.lower() in _GENERATED and not re.sub(r"(?m)^\W*\[.*\]\(.*\)\s*$", "", text).strip()
            if not listed:
                others.append(f"## {title}\n{text}".removeprefix("## \n"))
    if others:
        made.append(Incoming("runbook-index", "finding", "The runbook's index page", body="\n".join(others)))
    return made


def _page(where: Path, content: str) -> Incoming:
    (_, head), *rest = incoming.sections(content)
    title = re.search(r"(?m)^# +(.+)\n?", head)
    is_stream = where.parts[0] != "references"
    made = Incoming(
        slug(where.stem, 100) or where.stem,
        "task" if is_stream else "finding",
        title[1] if title else where.stem,
    )
    head = head.replace(title[0], "", 1) if title else head
    fields: dict[str, str] = {}
    for name, value in _FIELD.findall(head) if is_stream else ():
        fields[name.lower()] = f"{fields.get(name.lower(), '')} {value}".strip()
    status, body = (
        fields.pop("status", ""),
        [fields.pop("description", ""), _FIELD.sub("", head) if is_stream else head],
    )
    made.put(created=fields.pop("started", None), stage=None if status.lower() == "active" else status)
    if where.parts[0] == "archive" or status.lower().startswith(_ENDED):
        year = (
            f"{where.parts[1]}-12-31" if where.parts[0] == "archive" and where.parts[1].isdecimal() else None
        )
        made.state = "closed"
        made.put(closed=fields.get("updated") or year, reason=status or "archived")
    made.keep(dict(fields))
    entries = []
    for heading, text in rest:
        if dated := _ENTRY.fullmatch(heading):
            entries.append(incoming.entry(dated[1], dated[2] or "unknown", f"{dated[3]}\n{text}"))
        else:
            body.append(f"## {heading}\n{text}")
    made.body, made.log = "\n\n".join(part.strip("\n") for part in body if part.strip()), "\n".join(entries)
    return made
