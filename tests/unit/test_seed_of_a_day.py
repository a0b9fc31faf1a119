"""The size of the seed of each made-up working day, and the facts in it, with no harness and no daemon."""

import json
import random
from datetime import UTC
from pathlib import Path

import pytest

from harnesses import working_day
from shiftlog.catchup import unfinished
from shiftlog.catchup.exchanges import Exchanges
from shiftlog.catchup.fitting import CatchUp
from shiftlog.harness.transcripts.facts import ActionOutcome, Role
from shiftlog.history.event_builder import ACTION_LIMIT
from shiftlog.history.events import CLEARED, Event, Kind
from shiftlog.messages.sender import Speaker
from shiftlog.text.formatting import ends, size

BUDGET = 16_000
ROOM = 14_500  # about what the seed's opening, its advice and the news from git leave
ENDINGS = ["thin note", "forced", "killed", "cleared"]
ONLY_IN_A_REPLY = ("finding", "promise")


def play(name, ending):
    """Returns the day's events, its loose ends and its facts."""
    day, dice, events, left = working_day.load(name), random.Random(1), [], []
    last = day["ending"]

    def add(kind, by, *fields):
        events.append(Event(60.0 * len(events), kind, by, *fields))

    def act(text, output, role=Role.RUN, tool="Bash", outcome=ActionOutcome.DONE):
        add(Kind.ACTION, Speaker.AGENT, text, outcome, ends(output, ACTION_LIMIT), role, tool)

    def leave(kind, event):
        left.append({"kind": kind, "text": event.described, "by": event.by, "at": event.at})

    in_hand = {"run": last["in_hand_run"], "prints": last["in_hand_prints"]}
    for turn in (
        *day["turns"],
        {"say": last["timer_say"], "actions": [{"timer": last["timer"]}], "reply": "Set."},
        {"say": last["in_hand_say"], "actions": [in_hand], "reply": "That is the first step."},
    ):
        add(Kind.MESSAGE, Speaker.OWNER, turn["say"])
        for action in turn.get("actions", []):
            if "write" in action:
                act(f"/work/{action['write']}", "File created", Role.EDIT, "Write")
            elif "mail" in action:
                act(
                    json.dumps(action["mail"], ensure_ascii=False),
                    "Sent as MSG-4471",
                    Role.USE,
                    "mcp__mail__send",
                )
            elif "timer" in action:
                act(json.dumps(action["timer"], ensure_ascii=False), "Scheduled", Role.TIMER, "CronCreate")
                leave("timer", events[-1])
            else:
                outcome = ActionOutcome.FAILED if action.get("code") else ActionOutcome.DONE
                act(action["run"], working_day.output(action, dice), outcome=outcome)
        add(Kind.REPLY, Speaker.AGENT, turn["reply"])
    facts = [
        *day["facts"],
        {"kind": "in hand", "marks": [last["in_hand_mark"]]},
        {"kind": "timer", "marks": [last["timer"]["cron"], last["timer"]["prompt"][:30]]},
    ]
    if ending == "forced":
        add(Kind.MESSAGE, Speaker.OWNER, last["prompt_say"])
        leave("request", events[-1])
        act(last["prompt_run"], "", outcome=ActionOutcome.NOT_RUN)
        leave("prompt", events[-1])
        facts.append({"kind": "unapproved", "marks": [last["prompt_run"]]})
    elif ending == "thin note":
        add(Kind.MESSAGE, Speaker.SHIFTLOG, "[shiftlog:handover] Write your notes.")
        act("shiftlog note 'Nothing new'", "", Role.OWN)
        add(Kind.REPLY, Speaker.AGENT, "Written.")
    elif ending == "cleared":
        add(Kind.MESSAGE, Speaker.SHIFTLOG, CLEARED)
    return events, unfinished.merged([left]), facts


def measure(name, ending, room=ROOM):
    events, left, facts = play(name, ending)
    text = CatchUp(
        unfinished=[unfinished.section(left, UTC, BUDGET)],
        exchanges=Exchanges(events, left, None, UTC, Path("/work")),
    ).fit(room, "catch-up.md")
    missed = [fact for fact in facts if not all(mark in text.replace("\\@", "@") for mark in fact["marks"])]
    return text, facts, missed


@pytest.mark.parametrize("ending", ENDINGS)
@pytest.mark.parametrize("name, in_replies", [("bookkeeping", 1), ("research", 2), ("webshop", 2)])
def test_a_day_fits_and_keeps_its_facts(name, in_replies, ending):
    text, facts, missed = measure(name, ending)
    assert size(text) <= ROOM
    assert [fact for fact in missed if fact["kind"] not in ONLY_IN_A_REPLY] == []
    assert sum(fact["kind"] in ONLY_IN_A_REPLY for fact in facts if fact not in missed) >= in_replies
