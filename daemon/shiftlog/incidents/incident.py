"""Every kind of incident: how bad it is, and what the owner should do about it."""

import re
from typing import NamedTuple

from shiftlog.incidents.kinds import IncidentKind, Severity
from shiftlog.incidents.request import Request
from shiftlog.masking.masker import mask
from shiftlog.platform import host


class Traits(NamedTuple):
    severity: Severity
    when: str  # for the manual
    advice: str = ""  # {name} is the agent's, and {id} the incident's
    fails_check: bool = True  # `status --check` exits 1 while it is open
    dismissible: bool = False  # it tells of something that is over, so the owner may close it
    is_news: bool = False  # it is only an alert, and is over as soon as it is raised
    all_clear: str | None = None  # for a kind that a check finds, and closes when it no longer does


_URGENT, _NOTICE, _K = Severity.URGENT, Severity.NOTICE, IncidentKind
_SEE_AUDIT = "See `shiftlog audit {name}`; `shiftlog dismiss {id}` closes this."
_DISMISS = "`shiftlog dismiss {id}` closes this."

TRAITS = {
    _K.BLOCKED: Traits(
        _URGENT,
        "The chat is at a dialog. The alert waits until nobody has typed for `quiet_for`.",
        "Answer it with `shiftlog attach {name}`.",
    ),
    _K.LOGGED_OUT: Traits(
        _URGENT,
        "The chat's login or key was refused.",
        "Log in with `shiftlog attach {name}`; or mend the key in its `env_file`, and it is "
        "restarted for you.",
    ),
    _K.OUT_OF_CREDIT: Traits(
        _URGENT,
        "The account has no credit left.",
        "Add credit, or put another key in its `env_file`. It is told to try again every 15 minutes.",
    ),
    _K.FAILING: Traits(
        _URGENT,
        "Its turns end in an error. It is a notice, with no alert, until a new chat or a wait "
        "has not cured it.",
        "Read the error with `shiftlog peek {name}`.",
    ),
    _K.UNRESPONSIVE: Traits(
        _URGENT,
        "It has shown neither a prompt nor a turn for `unresponsive_after`, or is suspended.",
        "Look with `shiftlog attach {name}`, or replace it with `shiftlog restart {name}`.",
    ),
    _K.NO_SEED: Traits(
        _URGENT, "The new chat did not take its first message.", "Look with `shiftlog peek {name}`."
    ),
    _K.NO_CHAT: Traits(
        _URGENT,
        "Its chat is dead and has not been replaced, or it has had none for 8 seconds.",
        "If that lasts, see `shiftlog logs {name}`.",
    ),
    _K.CANNOT_START: Traits(
        _URGENT,
        "A new chat could not start. If there was an old one, it was kept.",
        "`shiftlog doctor` says how to mend it.",
    ),
    _K.CRASHING: Traits(
        _NOTICE, "New chats keep dying, and are being tried again.", "See `shiftlog status {name}`."
    ),
    _K.FAILED: Traits(
        _URGENT, "`max_crashes` in a row.", "Mend the cause, then try now with `shiftlog start {name}`."
    ),
    _K.STUCK: Traits(
        _URGENT, "Processes of the last shift will not end.", "See `shiftlog logs {name}`, and `ps`."
    ),
    _K.CRASHED: Traits(
        _NOTICE,
        "A chat that had run for `healthy_after` died unasked. More deaths are counted in the same incident.",
        _SEE_AUDIT,
        dismissible=True,
    ),
    _K.ENDED_BADLY: Traits(
        _NOTICE, "The last chat ended in a crash or a reboot. It has no alert.", _SEE_AUDIT, dismissible=True
    ),
    _K.FORCED: Traits(
        _NOTICE, "The last chat had to be forced, with or without notes.", _SEE_AUDIT, dismissible=True
    ),
    _K.NO_NOTES: Traits(
        _NOTICE, "The last chat ended after the request, with no entry.", _SEE_AUDIT, dismissible=True
    ),
    _K.MISSING_RECEIPT: Traits(
        _NOTICE, "The new chat did not sign.", "Look with `shiftlog peek {name}`.", dismissible=True
    ),
    _K.CATCH_UP_INCOMPLETE: Traits(
        _NOTICE,
        "Part of the catch-up failed or took too long. The new chat was told which.",
        "`shiftlog seed {name}` tries it again.",
        fails_check=False,
        dismissible=True,
    ),
    _K.HISTORY_INCOMPLETE: Traits(
        _NOTICE,
        "The chat had turns that could not be read from its transcript, as after a harness's update.",
        "Upgrade shiftlog, or go back to the harness's last version. `shiftlog doctor --rehearse {name}` "
        f"checks it, and {_DISMISS}",
        dismissible=True,
    ),
    _K.TIMER_LOST: Traits(
        _NOTICE,
        "A timer or loop ended with the last chat, and the new one has not set it again.",
        f"Tell it to, with `shiftlog send {{name}}`. If that is not needed, {_DISMISS}",
        fails_check=False,
        dismissible=True,
    ),
    _K.QUESTION: Traits(
        _NOTICE,
        "An agent has asked you something, or posted to you.",
        "To answer: `shiftlog answer {id} TEXT`",
        dismissible=True,
    ),
    _K.AGENDA_LONG: Traits(
        _NOTICE,
        "An agenda has over 30 open items, or 8,000 bytes of them.",
        "See `shiftlog agenda {name}`, and end what is over with `shiftlog done ID`.",
        fails_check=False,
    ),
    _K.AGENDA_UNREADABLE: Traits(
        _NOTICE,
        "The notes, or your own entries for an agent, cannot be read.",
        "Mend the file.",
        all_clear="The agenda can be read again.",
    ),
    _K.JOB_MISSED: Traits(
        _NOTICE,
        "A job expired, was cut off or is still refused, or its `only_if` went wrong. "
        "It lasts until that job is next done.",
        _DISMISS,
        dismissible=True,
    ),
    _K.OVER_BUDGET: Traits(
        _NOTICE,
        "The agent has used more than `daily_tokens` today.",
        "Its jobs and wakes wait until tomorrow, or until you raise that. See `shiftlog usage {name}`.",
        all_clear="It is within its `daily_tokens` again.",
    ),
    _K.TOO_MANY_WAKES: Traits(
        _NOTICE,
        "Posts have woken the agent `max_wakes` times in an hour. Later ones wait for its next turn.",
        "See `shiftlog board`.",
        fails_check=False,
        dismissible=True,
    ),
    _K.BOARD_UNREADABLE: Traits(
        _NOTICE,
        "The board cannot be read, so no question or post gets through.",
        "Mend the file, or change `board`.",
        all_clear="The board can be read again.",
    ),
    _K.NEVER_NEW: Traits(
        _NOTICE,
        "Its `command` goes on with an old chat, as with `--continue`.",
        "Take that out of its `command`.",
        fails_check=False,
    ),
    _K.BAD_WRAPPER: Traits(
        _NOTICE,
        "The script or container in its `command` keeps shiftlog's arguments or files from the harness.",
        'A script must end in `exec PROGRAM "$@"`. Try it with `shiftlog doctor --rehearse {name}`.',
    ),
    _K.UNDELIVERED: Traits(
        _NOTICE,
        "A queued message expired, waited in a backup that was restored, or was typed with no sign that the "
        "chat took it.",
        f"Send it again if need be. {_DISMISS}",
        fails_check=False,
        dismissible=True,
    ),
    _K.INBOX_STUCK: Traits(
        _NOTICE,
        "A message has waited for 30 seconds, though the chat is idle and nobody is using it.",
        "Look with `shiftlog attach {name}`.",
    ),
    _K.NOTES_LOST: Traits(
        _URGENT,
        "Entries vanished from the notes.",
        f"`shiftlog notes {{name}} --restore` brings them back. If that was meant, {_DISMISS}",
        dismissible=True,
    ),
    _K.NOTES_UNREADABLE: Traits(_URGENT, "The notes cannot be read.", "Mend the file, or change `notes`."),
    _K.RULE_CHANGED: Traits(
        _NOTICE,
        "A notebook rule that a person pinned was closed, superseded, unpinned, reworded or deleted, and "
        "no person has agreed.",
        "Put it back, or agree with `shiftlog book accept ID` in that project.",
    ),
    _K.STRAY: Traits(
        _NOTICE,
        "An agent has left the config, but its chat still runs.",
        "A daemon that has read the config hands it over and stops it: `shiftlog reload`.",
    ),
    _K.DAEMON_DOWN: Traits(_URGENT, "The daemon is not running.", "Start it: shiftlog run"),
    _K.DAEMON_STUCK: Traits(
        _URGENT,
        "The daemon does not answer, cannot write its journal, or keeps failing at some work.",
        "See `shiftlog logs`. Restarting the daemon disturbs no chat.",
        all_clear="shiftlog is working again.",
    ),
    _K.OUTDATED: Traits(
        _NOTICE,
        "shiftlog was upgraded, and the daemon still runs the old code.",
        "Restart it, which disturbs no chat: `shiftlog service restart`.",
        fails_check=False,
        all_clear="The daemon has been restarted.",
    ),
    _K.BAD_CONFIG: Traits(
        _NOTICE,
        "The config has a mistake, so the old one is in use.",
        "Correct it, then `shiftlog reload`.",
        all_clear="The config is in order again.",
    ),
    _K.BACKUP_FAILED: Traits(
        _NOTICE,
        "The daily backup failed, or has gaps.",
        "Mend that, or change `backup_to`. It is tried every hour.",
        all_clear="Backups work again.",
    ),
    _K.JOURNAL_DAMAGED: Traits(
        _NOTICE, "A damaged journal was replaced.", _DISMISS, fails_check=False, dismissible=True
    ),
    _K.ALERTS_FAILING: Traits(
        _NOTICE,
        "An alert channel keeps failing.",
        "`shiftlog doctor` tests each channel.",
        fails_check=False,
        all_clear="Alerts get through again.",
    ),
    _K.PHONE_FAILING: Traits(
        _NOTICE,
        "The paired phone's service is away or refuses the bot. Only the other channels are told.",
        "Its messages wait. `shiftlog doctor` tests it, and `shiftlog pair --off` unpairs it.",
        all_clear="The phone works again, or has been unpaired.",
    ),
    _K.FYI: Traits(_NOTICE, "An agent's `post --fyi`. It is only an alert.", fails_check=False, is_news=True),
    _K.JOB_DONE: Traits(
        _NOTICE, "The reply to a job with `notify`. It is only an alert.", fails_check=False, is_news=True
    ),
    _K.DIGEST: Traits(_NOTICE, "The daily summary. It is only an alert.", fails_check=False, is_news=True),
    _K.TEST: Traits(_NOTICE, "`doctor`'s test. It is only an alert.", fails_check=False, is_news=True),
}


class Incident(NamedTuple):
    """Something that is wrong or waiting."""

    id: int | None  # None for one that `status` has found for itself, which is in no journal
    agent: str | None
    kind: IncidentKind
    severity: Severity
    since: float
    text: str  # one line on what happened, and perhaps a screen below it
    request: Request | None = None

    @property
    def request_json(self) -> dict[str, object] | None:
        return {"tool": self.request.tool, "input": self.request.input} if self.request else None

    @property
    def message(self) -> str:
        """What happened and what to do, on one line, then any screen."""
        what, newline, below = self.text.partition("\n")
        advice = TRAITS[self.kind].advice.format(name=self.agent, id=self.id)
        if self.request:  # all that is asked comes before how to answer it
            return f"{self.text}\n{self.request.advice(self.agent, self.id)}"
        return f"{what} {advice}".rstrip() + newline + below


class Problem(NamedTuple):
    """Something that a check has found wrong just now. It is an incident for as long as it is found."""

    agent: str | None
    kind: IncidentKind
    text: str
    alert: bool = True
    topic: str | None = None  # tells apart several of one kind


def unrecorded(agent: str | None, kind: IncidentKind, since: float, text: str) -> Incident:
    return Incident(None, agent, kind, TRAITS[kind].severity, since, mask(text))


def with_screen(what: str, screen: str | None) -> str:
    if screen and re.search("No route to host|EHOSTUNREACH|os error 65", screen):
        what = f"{what} {host.NO_ROUTE_ADVICE}".strip()
    return f"{what}\nIts screen:\n{screen}" if screen else what
