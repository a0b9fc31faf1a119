"""Takes one hook event from standard input. No fault here may block the person's prompt."""

import json
import os
import sys

from shiftlog.harness import hooks
from shiftlog.messages import hook_mail

REFUSED = 2  # the exit code that tells a harness not to go ahead


def handle(*, notebook_only: bool) -> int:
    try:
        event = json.loads(sys.stdin.buffer.read())
        name = event["hook_event_name"]
    except Exception:
        return 0
    added: list[str | None] = []
    try:
        objection = None if notebook_only else _for_the_daemon(event, added)
    except Exception:
        objection = None
    if objection:
        print(objection, file=sys.stderr)
        return REFUSED
    try:  # noqa: SIM105 - contextlib is slow to import
        added.append(_from_the_notebook(event))
    except Exception:
        pass
    if context := "\n\n".join(filter(None, added)):
        print(json.dumps({"hookSpecificOutput": {"hookEventName": name, "additionalContext": context}}))
    return 0


def _for_the_daemon(event: hooks.Event, added: list[str | None]) -> str | None:
    """Record the event, and add what waits for the model. Returns the daemon's objection, if it has one."""
    if not (agent := os.environ.get("SHIFTLOG_AGENT")):
        return None
    from shiftlog.home import Home

    home, label, objection = Home.find(), hooks.label(event), None
    try:
        if hooks.is_the_chats_own(event):
            objection = hook_mail.objection(home.hook_mail(agent), label)
            added += hook_mail.collect(home.hook_mail(agent), label)
    finally:
        hooks.record(str(home.events_file(agent)), event, put_off=objection is not None)
    return objection


def _from_the_notebook(event: hooks.Event) -> str | None:
    if event["hook_event_name"] not in ("SessionStart", "UserPromptSubmit"):  # as `book init` installs it
        return None
    from shiftlog.book.hook import context

    return context(event)
