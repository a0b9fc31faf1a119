"""Takes one hook event from standard input. No fault here may block the person's prompt."""

import json
import sys
from contextlib import suppress

from shiftlog.harness import hooks
from shiftlog.home import Home
from shiftlog.messages import hook_mail
from shiftlog.times.clock import Clock

REFUSED = 2  # the exit code that tells a harness not to go ahead


def handle(agent: str | None, now: float, flags: list[str]) -> int:
    """Deal with the event, and return the exit code. `agent` is the one whose chat this is, if any."""
    try:
        event = json.loads(sys.stdin.buffer.read())
        name = event["hook_event_name"]
    except Exception:
        return 0
    if name == "PermissionRequest":
        with suppress(Exception):
            _wait_for_the_owner(agent, event, hides_dialog="--hides-dialog" in flags)
        return 0
    added: list[str | None] = []
    try:
        objection = _for_the_daemon(agent, event, now, added) if agent and "--book" not in flags else None
    except Exception:
        objection = None
    if objection:
        print(objection, file=sys.stderr)
        return REFUSED
    with suppress(Exception):
        added.append(_from_the_notebook(event, agent, now))
    if context := "\n\n".join(filter(None, added)):
        print(json.dumps({"hookSpecificOutput": {"hookEventName": name, "additionalContext": context}}))
    return 0


def _for_the_daemon(agent: str, event: hooks.Event, now: float, added: list[str | None]) -> str | None:
    """Record the event, and put waiting messages in `added`. Returns the daemon's objection, if any."""
    home, label, objection = Home.find(), hooks.label(event), None
    try:
        if hooks.is_the_chats_own(event):
            objection = hook_mail.objection(home.hook_mail(agent), label)
            added += [_with_agenda(text, now) for text in hook_mail.collect(home.hook_mail(agent), label)]
    finally:
        hooks.record(str(home.events_file(agent)), event, now, put_off=objection is not None)
    return objection


def _wait_for_the_owner(agent: str | None, event: hooks.Event, *, hides_dialog: bool) -> None:
    from shiftlog.harness import requests
    from shiftlog.terminal.client import HolderClient

    home = Home.find()
    hides_dialog |= "agent_id" in event  # as Claude Code does for a subagent in the background
    holder = HolderClient(home, agent or "")
    if agent and (
        decision := requests.wait(home.requests(agent), event, holder, Clock(), hides_dialog=hides_dialog)
    ):
        print(
            json.dumps({"hookSpecificOutput": {"hookEventName": "PermissionRequest", "decision": decision}})
        )


def _with_agenda(text: str, now: float) -> str:
    if not text.endswith(hook_mail.AGENDA):
        return text
    from shiftlog.agenda import wording
    from shiftlog.cli.agendas import chosen
    from shiftlog.text.quoting import with_plain_addresses

    agenda = with_plain_addresses(wording.for_a_chat(chosen(None), "agenda", now))
    return (text.removesuffix(hook_mail.AGENDA) + agenda).strip()


def _from_the_notebook(event: hooks.Event, agent: str | None, now: float) -> str | None:
    if event["hook_event_name"] not in ("SessionStart", "UserPromptSubmit"):  # as `book init` installs it
        return None
    from shiftlog.book.hook import context

    return context(event, agent, now)
