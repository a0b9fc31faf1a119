"""`recall`."""

import argparse
import sys
from datetime import tzinfo

from shiftlog.cli import arguments, output, own_files, times
from shiftlog.cli.arguments import Arguments
from shiftlog.errors import UsageError
from shiftlog.home import Home
from shiftlog.recall import endings, search, sources
from shiftlog.recall.passages import Passage
from shiftlog.recall.search import BESIDE
from shiftlog.report import layout
from shiftlog.text.formatting import CUT, one_line
from shiftlog.text.quoting import defuse, owners_words, quote
from shiftlog.times import local_time

MORE_HELP = "In a chat it covers that agent's own files and the board. It needs no daemon."
SHOWN, IN_JSON, ENDS = 300, 10_000, 100  # characters of a hit, and of each end of a longer text
parse = arguments.parse_with_text


def add_arguments(parser: argparse.ArgumentParser) -> None:
    arguments.add_json(parser)
    parser.add_argument("words", nargs="+", help="in any order; a hit need not have them all")
    parser.add_argument("--agent", metavar="NAME", help="default: this chat's agent, or else every agent")
    times.add_period(parser)
    parser.add_argument(
        "--limit", type=int, default=search.DEFAULT_LIMIT, metavar="N", help="default: %(default)s"
    )


def run(args: Arguments) -> None:
    if not 1 <= args.limit <= search.LIMIT:
        raise UsageError(f"--limit must be from 1 to {search.LIMIT:,}.")
    scope = _scope(args)
    period = times.read_period(args, scope.zone)
    between = (period.since, period.until) if period.is_given else None
    results = search.search(scope, search.Query(" ".join(args.words), args.limit, between))
    if not results.terms:
        raise UsageError("there is no word to search for.")
    for problem in results.unread:
        print(f"Warning: not searched: {problem}", file=sys.stderr)
    hits = endings.marked(results.hits, scope, args.clock.wall())
    if args.json:
        output.print_json({"hits": [_as_json(hit, results.terms, scope.zone) for hit in hits]})
        return
    lines = [line for hit in hits for line in _as_text(hit, results.terms, scope.zone)]
    output.print_lines([*period.heading, *(lines[:-1] or ["Nothing matches."])])


def _scope(args: Arguments) -> sources.Scope:
    args.caller.require_self(args.agent, "look only at its own files and the board")
    if args.caller.agent:
        notes = own_files.notes_of(None)
        return sources.Scope(Home.find(), {notes.agent: notes.path}, own_files.board()[0], notes.zone)
    return sources.of_config(own_files.config(), args.agent)


def _as_json(hit: search.Hit, terms: list[str], tz: tzinfo) -> dict[str, object]:
    return {
        "agent": hit.agent or hit.passage.by,
        "at": local_time.iso(hit.passage.at, tz),
        "source": hit.source,
        "by": hit.passage.by,
        "kind": hit.passage.kind,
        "outcome": hit.passage.outcome,
        "count": hit.count,
        "ended": hit.ended,
        "text": _excerpt(hit.passage.text, terms, IN_JSON),
        "before": hit.before and hit.before.text[-BESIDE:],
        "after": hit.after and hit.after.text[:BESIDE],
        "path": hit.path,
        "line": hit.passage.line,
    }


def _as_text(hit: search.Hit, terms: list[str], tz: tzinfo) -> list[str]:
    def marked(passage: Passage, text: str) -> str:
        return (
            owners_words(text)
            if hit.source is sources.Kind.HISTORY and passage.by == "owner"
            else quote(text)
        )

    passage = hit.passage
    when = "undated" if passage.at is None else layout.minute(passage.at, tz)
    where = f"{hit.agent}'s {hit.source}" if hit.agent else "the board"
    repeated = f"  ({hit.count:,} times; this is the newest)" if hit.count > 1 else ""
    lines = [
        f"{when}  {where}  {one_line(passage.by)}: {passage.kind}{repeated}",
        f"({hit.path}:{passage.line})",
    ]
    if hit.ended:
        lines.append(f"Ended: {defuse(one_line(hit.ended))}")
    if hit.before:
        text = one_line(hit.before.text[-2 * BESIDE :])
        lines.append(
            marked(
                hit.before,
                f"(before, {hit.before.by}) " + (f"…{text[-BESIDE:]}" if len(text) > BESIDE else text),
            )
        )
    lines.append(marked(passage, _excerpt(passage.text, terms, SHOWN)))
    if hit.after:
        lines.append(
            marked(hit.after, f"(after, {hit.after.by}) {one_line(hit.after.text[: 2 * BESIDE], BESIDE)}")
        )
    return [*lines, ""]


def _excerpt(text: str, terms: list[str], length: int) -> str:
    """The stretch that has the most of the terms, or of their stems, and the two ends of the text.

    A command is at the start and its result at the end, whichever of them was searched for.
    """
    if len(text) <= length + 2 * ENDS:
        return text
    lower, stems = text.lower(), [term.replace(" ", "")[: max(4, len(term) - 3)] for term in terms]

    def worth(start: int) -> tuple[int, int]:
        places = [lower.find(stem, start, start + length) for stem in stems]
        present = [place for place in places if place >= 0]
        return len(present), -abs(sum(present) // max(1, len(present)) - start - length // 2)

    start = max([*range(0, len(text) - length, length // 8), len(text) - length], key=worth)
    end = start + length
    before = text[:start] if start <= ENDS else f"{text[:ENDS]} {CUT} "
    after = text[end:] if len(text) - end <= ENDS else f" {CUT} {text[-ENDS:]}"
    return before + text[start:end] + after
