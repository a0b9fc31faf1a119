"""What a chat is doing."""

from enum import StrEnum


class Activity(StrEnum):
    IDLE = "idle"
    BUSY = "busy"
    BLOCKED = "blocked"
    LIMITED = "limited"
    LOGGED_OUT = "logged-out"
    OUT_OF_CREDIT = "out-of-credit"
    FAILING = "failing"  # its last turn ended in some other error
    UNKNOWN = "unknown"


REFUSED = (Activity.LOGGED_OUT, Activity.OUT_OF_CREDIT, Activity.FAILING)
