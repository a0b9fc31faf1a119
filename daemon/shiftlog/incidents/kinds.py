"""The names of incidents, which the config uses too. incident.py says what each means."""

from enum import StrEnum


class Severity(StrEnum):
    URGENT = "urgent"  # it needs a person now
    NOTICE = "notice"  # it can wait for the morning


class IncidentKind(StrEnum):
    BLOCKED = "blocked"
    LOGGED_OUT = "logged-out"
    OUT_OF_CREDIT = "out-of-credit"
    FAILING = "failing"
    UNRESPONSIVE = "unresponsive"
    NO_SEED = "no-seed"
    NO_CHAT = "no-chat"
    CANNOT_START = "cannot-start"
    CRASHING = "crashing"
    FAILED = "failed"
    STUCK = "stuck"
    CRASHED = "crashed"
    ENDED_BADLY = "ended-badly"
    FORCED = "forced"
    NO_NOTES = "no-notes"
    MISSING_RECEIPT = "missing-receipt"
    CATCH_UP_INCOMPLETE = "catch-up-incomplete"
    HISTORY_INCOMPLETE = "history-incomplete"
    TIMER_LOST = "timer-lost"
    QUESTION = "question"
    AGENDA_LONG = "agenda-long"
    AGENDA_UNREADABLE = "agenda-unreadable"
    JOB_MISSED = "job-missed"
    OVER_BUDGET = "over-budget"
    TOO_MANY_WAKES = "too-many-wakes"
    BOARD_UNREADABLE = "board-unreadable"
    NEVER_NEW = "never-new"
    BAD_WRAPPER = "bad-wrapper"
    UNDELIVERED = "undelivered"
    INBOX_STUCK = "inbox-stuck"
    NOTES_LOST = "notes-lost"
    NOTES_UNREADABLE = "notes-unreadable"
    RULE_CHANGED = "rule-changed"
    STRAY = "stray"
    DAEMON_DOWN = "daemon-down"
    DAEMON_STUCK = "daemon-stuck"
    OUTDATED = "outdated"
    BAD_CONFIG = "bad-config"
    BACKUP_FAILED = "backup-failed"
    JOURNAL_DAMAGED = "journal-damaged"
    ALERTS_FAILING = "alerts-failing"
    DIGEST = "digest"
    TEST = "test"
