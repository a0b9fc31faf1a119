"""book brief, search, list, show, check."""

from typing import Any

from shiftlog.actions import book as actions
from shiftlog.book import brief, check, place, queries, search
from shiftlog.book.record import STATES, TYPES
from shiftlog.cli.book import shared
from shiftlog.report import layout
from shiftlog.text import count

LISTED = 30
LOG_SHOWN = 10


def run_brief(words: list[str]) -> None:
    parser = shared.parser("brief")
    parser.add_argument("--budget", type=int, default=brief.BUDGET, metavar="BYTES", help="default: 4000")
    given = parser.parse_args(words)
    if given.budget < 500:
        parser.error("--budget takes 500 or more")
    book = actions.open_book(given.by, needs_actor=False)
    made = brief.compose(book.db, book.place, place.chat_name(by=given.by), given.budget - 1)
    shared.emit(given, made._asdict(), [made.text])


def run_search(words: list[str]) -> None:
    parser = shared.parser("search")
    parser.add_argument("query", nargs="+")
    parser.add_argument("--limit", type=int, default=5, metavar="N", help="default: 5")
    parser.add_argument(
        "--notes", action="store_true", help="also search the agents' notes and their archives"
    )
    given = parser.parse_intermixed_args(words)
    book = actions.open_book(given.by, needs_actor=False)
    query, most = " ".join(given.query), min(max(given.limit, 1), 1000)
    hits = [actions.summary(book, row) for row in search.search(book.db, query, most)]
    hits += actions.search_notes(query, most) if given.notes else []
    shared.emit(given, {"hits": hits}, shared.listed(hits) or ["Nothing matches."])


def run_list(words: list[str]) -> None:
    parser = shared.parser("list")
    parser.add_argument("--all", action="store_true", help="every state, and no limit")
    parser.add_argument("--mine", action="store_true", help="your own tasks")
    parser.add_argument("--owner", metavar="NAME", help="a colleague's")
    parser.add_argument("--ready", action="store_true", help="tasks with no open prerequisite or part")
    parser.add_argument("--type", choices=TYPES)
    parser.add_argument("--state", choices=STATES)
    parser.add_argument("--tag")
    given = parser.parse_args(words)
    book = actions.open_book(given.by, needs_actor=given.mine)
    filters = {
        "owner = ? COLLATE NOCASE": book.actor if given.mine else given.owner,
        "type = ?": given.type,
        "state = ?": given.state,
        "? IN (SELECT value FROM json_each(meta, '$.tags'))": given.tag,
    }
    chosen = {where: value for where, value in filters.items() if value}
    conditions = [
        *chosen,
        "1" if given.all or given.state else queries.OPEN,
        *([queries.READY] if given.ready else []),
    ]
    rows = queries.select(book.db, " AND ".join(conditions), *chosen.values())
    records = [actions.summary(book, row) for row in rows[: None if given.all else LISTED]]
    omitted = len(rows) - len(records)
    lines = shared.listed(records) + ([f"And {omitted:,} more; see --all."] if omitted else [])
    shared.emit(given, {"records": records, "omitted": omitted}, lines or ["No records."])


def run_show(words: list[str]) -> None:
    parser = shared.parser("show", "id")
    parser.add_argument(
        "--history", action="store_true", help="the whole log, with every assessment, and every successor"
    )
    given = parser.parse_args(words)
    book = actions.open_book(given.by, needs_actor=False)
    found = actions.whole(book, book.get(given.id))
    shared.emit(given, found, describe(found, whole_log=given.history))


def describe(found: dict[str, Any], *, whole_log: bool) -> list[str]:
    lines = [*layout.paragraph(found["title"]), f"{found['id']}  ({found['label']})", found["path"]]
    facts = {name: found.get(name) for name in ("reason", "confidence", "review_by", "document")}
    facts["original"], facts["hash"] = ", ".join(found["originals"]), found.get("guarded") and found["hash"]
    facts["flagged"] = "; ".join(found["flags"])
    facts["tags"] = ", ".join(found["tags"])
    lines += [f"{name}: {value}" for name, value in facts.items() if value]
    lines += [f"this {link['relation']} {link['id']}" for link in found["links"]]
    lines += [f"{link['id']} {link['relation']} this" for link in found["linked_from"]]
    if found["body"]:
        lines += ["", found["body"]]
    if whole_log and found["successors"]:
        lines += ["", "Successors", *shared.listed(found["successors"])]
    log = found["log"] if whole_log else found["log"][-LOG_SHOWN:]
    if log:
        older = len(found["log"]) - len(log)
        lines += ["", f"Log ({older:,} older entries: --history)" if older else "Log"]
    for entry in log:
        lines.append(
            f"  {entry['at'][:16].replace('T', ' ')} {entry['by'] or ''}: "
            + entry["text"].replace("\n", "\n    ")
        )
    return lines


def run_check(words: list[str]) -> int:
    given = shared.parser("check").parse_args(words)
    problems = check.problems(actions.open_book(given.by, needs_actor=False))
    lines = [
        line for one in problems for line in (f"{one.id}: {one.kind}", *layout.paragraph(one.message, "  "))
    ]
    lines.append(f"{count(len(problems), 'problem')}." if problems else "No problems.")
    shared.emit(given, {"problems": [problem._asdict() for problem in problems]}, lines)
    return int(bool(problems))
