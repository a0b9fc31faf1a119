"""Takes one hook event from standard input. It never fails, since that would block the person's prompt."""

import json
import os
import sys


def handle(*, notebook_only: bool) -> None:
    try:
        event = json.loads(sys.stdin.buffer.read())
        name = event["hook_event_name"]
    except Exception:
        return
    added = []
    for part in (_from_the_notebook,) if notebook_only else (_for_the_daemon, _from_the_notebook):
        try:
            added.append(part(event))
        except Exception:
            continue
    if context := "\n\n".join(filter(None, added)):
        print(json.dumps({"hookSpecificOutput": {"hookEventName": name, "additionalContext": context}}))


def _for_the_daemon(event: dict[str, object]) -> str | None:
    if not (agent := os.environ.get("SHIFTLOG_AGENT")):
        return None
    from shiftlog.harness import hook_mail, hooks
    from shiftlog.home import Home

    home = Home.find()
    hooks.record(home.events_file(agent), event)
    return "\n\n".join(hook_mail.collect(home.hook_mail(agent))) if hooks.can_carry_text(event) else None


def _from_the_notebook(event: dict[str, object]) -> str | None:
    if event["hook_event_name"] not in ("SessionStart", "UserPromptSubmit"):
        return None
    from shiftlog.book.hook import context

    return context(event)
