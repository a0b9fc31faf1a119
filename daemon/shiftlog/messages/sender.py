"""Who a message is from."""

from enum import StrEnum


class Speaker(StrEnum):
    OWNER = "owner"
    AGENT = "agent"  # of a message: another agent
    JOB = "job"  # one of shiftlog's, or a timer of the harness's own
    BOARD = "board"
    SHIFTLOG = "shiftlog"
