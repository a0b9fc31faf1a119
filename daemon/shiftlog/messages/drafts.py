"""A person's half-typed text. It is never sent, and never lost."""

from enum import Enum, auto

from shiftlog.terminal import keys
from shiftlog.terminal.client import HolderStatus
from shiftlog.text.formatting import printable

_SHORTEST_OVERLAP, _LONGEST_OVERLAP = 4, 600  # characters. Less could be chance


class DraftPolicy(Enum):
    """What a message may do to a draft that is in its way. Any may use a harness's own way to stash one."""

    LEAVE = auto()
    BORROW = auto()  # the holder keeps it, and it is put back when the chat is next at rest
    TAKE = auto()  # the chat is about to close, so the holder keeps it for the audit


def joined(drafts: str, draft: str | None) -> str:
    """The drafts, with one more. One that goes on from the last is joined to it."""
    if not draft or draft in drafts:
        return drafts
    overlaps = range(min(len(drafts), len(draft), _LONGEST_OVERLAP), _SHORTEST_OVERLAP - 1, -1)
    if overlap := next((length for length in overlaps if drafts.endswith(draft[:length])), 0):
        return drafts + draft[overlap:]
    return f"{drafts}\n{draft}".strip()


def just_typed(status: HolderStatus, since: float) -> str:
    """A person's unsent keys, if the last is from `since` or later, and so may not have been drawn."""
    return typed_text(status.unsent) if (status.typed_at or 0.0) >= since else ""


def typed_text(pressed: str) -> str:
    return printable(keys.as_text(pressed)).strip()
