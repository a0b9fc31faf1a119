"""Work Ledger: current/ with its pages and claims.jsonl, sources/manifest.jsonl, dossiers/ and artifacts/."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from shiftlog.book.importing import incoming
from shiftlog.book.importing.incoming import Incoming
from shiftlog.book.records.ids import slug
from shiftlog.book.records.record import as_list
from shiftlog.text import one_line

NAME = "work-ledger"
_LISTS = {"current/decisions.md": "decision", "current/open-loops.md": "question"}
_STATES = {"provisional": "proposed", "current": "active", "superseded": "closed", "legacy": "active"}


def recognises(path: Path) -> bool:
    return any(
        (path / "current" / name).is_file() for name in ("claims.jsonl", "context-pack.md", "open-loops.md")
    )


def read(path: Path, warnings: list[str]) -> list[Incoming]:
    made: list[Incoming] = []
    for file in incoming.files_under(path):
        where = file.relative_to(path).as_posix()
        if where == "current/claims.jsonl":
            versions: dict[str, list[dict[str, Any]]] = {}
            for number, row in _rows(file, warnings):
                versions.setdefault(str(row.get("id") or f"claim-line-{number}"), []).append(row)
            made += [_claim(name, rows) for name, rows in versions.items()]
        elif where == "sources/manifest.jsonl":
            made += [_source(number, row) for number, row in _rows(file, warnings)]
        elif where in _LISTS:
            made += _listed(_LISTS[where], incoming.read(file))
        elif file.suffix == ".md" and where.startswith(("current/", "dossiers/")):
            title = re.search(r"(?m)^# +(.+)", content := incoming.read(file))
            name = slug(where.removeprefix("current/")[:-3], 100) or file.stem
            made.append(Incoming(name, "finding", title[1] if title else file.stem, body=content))
        else:
            warnings.append(
                f"{where} was left where it is. To take it in: shiftlog book add source TITLE --file"
            )
    return made


def _rows(file: Path, warnings: list[str]) -> Iterator[tuple[int, dict[str, Any]]]:
    for number, line in enumerate(incoming.read(file).split("\n"), 1):
        try:
            row = json.loads(line) if line.strip() else {}
        except (ValueError, RecursionError):
            row = None
        if not isinstance(row, dict):
            warnings.append(f"{file.name}, line {number}, is not a JSON object, and was left out")
        elif row:
            yield number, row


def _claim(name: str, versions: list[dict[str, Any]]) -> Incoming:
    """The last line wins. The claim comes in as an ordinary finding: its reviews were not made here."""
    rest = {key: value for key, value in versions[-1].items() if key != "id"}
    claim, status, stance = (str(rest.pop(key, None) or "") for key in ("claim", "record_status", "stance"))
    made = Incoming(name, "finding", one_line(claim, 200) or name, _STATES.get(status, "proposed"), claim)
    if status not in _STATES:
        made.warnings.append(f'its status "{status}" is unknown, so it is only proposed')
    made.body += "".join(
        f"\n\nCaveat: {caveat}" for caveat in as_list(rest.pop("caveat_or_review_when", None))
    )
    made.put(created=rest.pop("created_at", None), stage=None if status == "current" else status)
    made.put(assessment={"stance": stance} if stance in ("accept", "reject", "suspend") else None)
    if made.state == "closed":
        made.put(closed=rest.get("last_assessed_at"), reason="superseded in the Work Ledger")
    made.put_confidence(rest.pop("confidence", None))
    # Their inner shapes vary, so they are kept whole; an id found in depends_on is linked as well.
    needs = rest.get("depends_on")
    for item in needs if isinstance(needs, list) else [needs]:
        target = (item.get("id") or item.get("claim_id")) if isinstance(item, dict) else item
        made.links += [("relies-on", target)] if isinstance(target, str) else []
    made.keep(rest | ({} if "assessment" in made.fields else {"stance": stance}))
    made.keep({"earlier_versions": versions[:-1]} if versions[:-1] else {})
    return made


def _source(number: int, row: dict[str, Any]) -> Incoming:
    """Only what the manifest says. The file itself is taken in, within the boundaries, by `add source`."""
    name = str(row.get("id") or row.get("source_id") or f"source-line-{number}")
    title = next((str(row[key]) for key in ("title", "name", "path", "origin") if row.get(key)), name)
    made = Incoming(name, "source", one_line(title, 200))
    made.keep({"manifest": row})
    return made


def _listed(kind: str, content: str) -> list[Incoming]:
    """A record for each section, or for each bullet where a section is only a list."""
    made = []
    for title, text in incoming.sections(re.sub(r"\A\s*# .*\n?", "", content)):
        a_group = not title or re.fullmatch(
            r"(?i)(open|active|current|waiting|closed|done|resolved|superseded)\b.{0,12}", title
        )
        for item in incoming.items(text) if a_group else [f"{title}\n{text}"]:
            made.append(one := incoming.from_text(kind, re.sub(r"^\[[ xX]\] ", "", item), kind))
            if item.startswith(("[x]", "[X]")) or re.match(
                r"(?i)closed|done|resolved|superseded", title if a_group else ""
            ):
                one.state = "closed"
                one.put(reason="closed in the Work Ledger")
            elif not title and not re.search(
                rf"(?m)^(?:[-*+]|\d+[.)]) +{re.escape(item.partition(chr(10))[0])}", text
            ):
                one.type = "finding"  # the page's introduction
    return made
