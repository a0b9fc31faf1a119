"""hook. It always exits 0: a failing hook would block the person's prompt."""

import json
import os
import sys

from shiftlog.harness import hooks
from shiftlog.home import Home


def hook(words: list[str]) -> None:
    if words or sys.stdin.isatty():
        print(
            "usage: shiftlog hook < EVENT.json\n\nA harness runs this at each hook event. It always exits 0."
        )
        return
    try:
        event = json.loads(sys.stdin.buffer.read())
        if agent := os.environ.get("SHIFTLOG_AGENT"):
            home = Home.find()
            hooks.record(home.events_file(agent), event)
            if reminder := hooks.take_reminder(home.reminder_file(agent), event):
                answer = {"hookEventName": event["hook_event_name"], "additionalContext": reminder}
                print(json.dumps({"hookSpecificOutput": answer}))
    except Exception:
        return
