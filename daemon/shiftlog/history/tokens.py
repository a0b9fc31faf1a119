"""Counts a conversation's tokens, and tells those of a handover from those of the work."""

from dataclasses import dataclass, field, replace
from pathlib import Path

from shiftlog.harness.transcripts.facts import Totals, Usage
from shiftlog.journal.usage import KINDS, ConversationCost, Spent

_REMEMBERED = 50  # requests, which a harness may write more than once


@dataclass
class TokenCount:
    """The tokens of one conversation so far. It is journalled with the conversation's state."""

    requests: list[Usage] = field(default_factory=list)  # the latest few
    by_model: list[Usage] = field(
        default_factory=list
    )  # of `transcript`, since a harness keeps totals for each
    transcript: str = ""
    of_others: dict[str, list[Usage]] = field(default_factory=dict)  # the same for the shift's other ones
    for_handover: bool = False  # the chat is signing for its notes or writing them, and doing no work
    is_continued: bool = False  # the conversation began before this shift, so its totals are not ours

    def turn_to(self, transcript: str) -> None:
        if self.transcript and transcript != self.transcript:
            self.of_others[self.transcript], self.by_model = self.by_model, self.of_others.pop(transcript, [])
        self.transcript = transcript

    def add(self, usage: Usage) -> Usage:
        """Count a request's usage, and return the part that had not been counted before."""
        counted = next((old for old in self.requests if old.request == usage.request), Usage())
        self.requests = [*(old for old in self.requests if old is not counted), usage][-_REMEMBERED:]
        return self._add_to_model(usage.less(counted))

    def make_up(self, totals: Totals) -> list[Usage]:
        """What the harness has counted and no row showed, as for a title or a compaction."""
        if self.is_continued:
            return []
        missing = [replace(total.less(self._of_model(total.model)), dollars=None) for total in totals.models]
        return [self._add_to_model(more) for more in missing if min(more.counts) >= 0 < sum(more.counts)]

    def _of_model(self, model: str) -> Usage:
        return next((total for total in self.by_model if total.model == model), Usage(model=model))

    def _add_to_model(self, more: Usage) -> Usage:
        old = self._of_model(more.model)
        new = replace(old, **{kind: getattr(old, kind) + getattr(more, kind) for kind in KINDS})
        self.by_model = [*(total for total in self.by_model if total is not old), new]
        return more


def conversation_of(transcript: str | None) -> str:
    return Path(transcript).stem if transcript else ""


def spent(at: float, usage: Usage, conversation: str, *, for_handover: bool) -> Spent:
    return Spent(at, usage.model, conversation, for_handover, *usage.counts, usage.dollars)


def costs(totals: Totals, conversation: str) -> list[ConversationCost]:
    return [
        ConversationCost(conversation, total.model, *total.counts, total.dollars)
        for total in totals.models
        if total.dollars
    ]
