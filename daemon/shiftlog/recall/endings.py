"""Marks the hits that tell of something on an agenda which no longer holds."""

import re
from contextlib import suppress
from dataclasses import replace
from functools import cache

from shiftlog.agenda import records, wording
from shiftlog.agenda.agenda import Agenda
from shiftlog.agenda.items import Item
from shiftlog.errors import ShiftlogError
from shiftlog.messages.sender import Speaker
from shiftlog.recall.passages import Passage
from shiftlog.recall.search import Hit
from shiftlog.recall.sources import Kind, Scope
from shiftlog.text.formatting import one_line


def marked(hits: list[Hit], scope: Scope, now: float) -> list[Hit]:
    """The hits, each with its `ended`. A neighbour that has ended has no room for a mark, and is left out."""

    @cache
    def ended_items(agent: str) -> list[Item]:
        with suppress(OSError, ShiftlogError, KeyError):  # `search` has said what cannot be read
            items = Agenda(scope.home, agent, scope.notes[agent], scope.zone).items(now)
            return [item for item in items if not item.is_open]
        return []

    def ending(hit: Hit, passage: Passage | None) -> str | None:
        if passage is None:
            return None
        items = ended_items(hit.agent or passage.by)
        if hit.source is Kind.HISTORY:
            return (
                passage.by == Speaker.OWNER and wording.remark_on(items, scope.zone, passage.text)
            ) or None
        named = re.search(rf"\((?:order|todo|question) ({records.ID})\)\Z", passage.text)
        unpinned = one_line(passage.text.partition("\n(ended) ")[0]) if "\n(ended) " in passage.text else None
        found = (item for item in items if item.id == (named and named[1]) or one_line(item.text) == unpinned)
        return next((wording.ending(item, scope.zone) for item in found), None)

    return [
        replace(
            hit,
            ended=ending(hit, hit.passage),
            before=None if ending(hit, hit.before) else hit.before,
            after=None if ending(hit, hit.after) else hit.after,
        )
        for hit in hits
    ]
