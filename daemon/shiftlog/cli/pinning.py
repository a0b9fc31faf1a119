"""`note --pin` by the owner, and `note --unpin`, as changes to the agenda."""

from shiftlog.agenda.changes import NewItem
from shiftlog.agenda.items import Kind
from shiftlog.cli import agendas
from shiftlog.cli.arguments import Arguments
from shiftlog.errors import ShiftlogError
from shiftlog.text.formatting import one_line

_NAMED_LIMIT = 10


def give_as_order(args: Arguments, text: str) -> None:
    agendas.editor(agendas.chosen(args.agent), args).add(NewItem(Kind.ORDER, text))


def unpin(args: Arguments, words: str) -> str:
    """End the one pin or order that has `words` in it, and return its first line."""
    agenda = agendas.chosen(args.agent)
    pinned = [item for item in agenda.open_items(args.clock.wall()) if item.kind in (Kind.PIN, Kind.ORDER)]
    found = [item for item in pinned if one_line(words).casefold() in one_line(item.text).casefold()]
    if len({(item.kind, item.text) for item in found}) != 1:
        problem = "several pinned entries have" if found else "no pinned entry has"
        named = "".join(
            f"\n  {item.id}  {one_line(item.text, 70)}" for item in (found or pinned)[:_NAMED_LIMIT]
        )
        raise ShiftlogError(f"{problem} that text, so nothing was changed.{named}")
    for item in found:
        agendas.editor(agenda, args).end(item.id)
    return one_line(found[0].text.partition("\n")[0], 70)
