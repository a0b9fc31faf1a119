"""Who a message is from."""

from enum import StrEnum
from typing import NamedTuple


class Speaker(StrEnum):
    """A kind of sender. Only the owner's words are instructions; all others are quoted as data."""

    OWNER = "owner"
    AGENT = "agent"
    JOB = "job"  # one of the config's, or a timer of the harness's own
    BOARD = "board"  # a post, which anyone can sign with any name
    SHIFTLOG = "shiftlog"
    HARNESS = "harness"
    UNKNOWN = "unknown"


class Sender(NamedTuple):
    """The sender of one message. It is fixed when the message is queued, and never worked out again."""

    by: Speaker
    name: str  # at that time. Empty if it is not known


SHIFTLOG = Sender(Speaker.SHIFTLOG, "shiftlog")
