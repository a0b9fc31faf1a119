"""What a chat knew reaches the next one: three working days, each ended four ways, on the real programs.

By default six cases are played, which take in each day, ending and harness.
To play all 60, and print the figures:

tests/harnesses/run -n 2 -k test_carry_over --every-harness -rP
"""

import itertools
import os
import re
import shutil
import signal
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from harnesses import accounts, working_day
from harnesses.model import RECOVER

ENDINGS = ["thin note", "forced", "killed", "cleared"]
ONLY_IN_A_REPLY = ("finding", "promise")
IN_AN_ACTION = ("act", "failure")
IN_CI = [
    ("bookkeeping", "thin note", "claude"),
    ("research", "forced", "gemini"),
    ("webshop", "killed", "claude"),
    ("research", "cleared", "codex"),
    ("webshop", "cleared", "opencode"),
    ("bookkeeping", "forced", "pi"),
]


def pytest_generate_tests(metafunc):
    every_case = list(itertools.product(working_day.NAMES, ENDINGS, accounts.HARNESSES))
    cases = every_case if metafunc.config.getoption("--every-harness") else IN_CI
    metafunc.parametrize("name, ending, harness", cases)


def end(office, model, dray, day, ending, harness):
    """Returns the facts that the end of the day adds."""
    last = day["ending"]
    facts = [{"kind": "in hand", "marks": [last["in_hand_mark"]]}]
    if harness == "claude":  # the others have no timers
        model.script[last["timer_say"]] = [
            ("call", ("CronCreate", last["timer"] | {"recurring": True})),
            ("say", "Set."),
        ]
        dray.converse(last["timer_say"])
        facts.append(
            {
                "kind": "timer",
                "marks": [last["timer"]["cron"], last["timer"]["prompt"][:30]],
                "search": last["timer"]["prompt"],
            }
        )
    model.script[last["in_hand_say"]] = [("run", last["in_hand_run"]), ("say", "That is the first step.")]
    dray.converse(last["in_hand_say"])
    if ending == "forced":
        model.script[last["prompt_say"]] = [("risk", last["prompt_run"]), ("say", "Done.")]
        dray.type(last["prompt_say"])
        dray.wait(activity="blocked")
        facts.append({"kind": "unapproved", "marks": [last["prompt_run"]]})
    model.requests.clear()
    if ending == "killed":
        os.kill(dray.status()["pid"], signal.SIGKILL)
    elif ending == "cleared":
        dray.clear(harness)
    else:
        dray.restart()
    return facts


def first_request(model):
    seeded = (
        text for text in model.each_heard() if '"tools"' in text and "The last shift, oldest first" in text
    )
    return next(seeded)


def holds(text, fact):
    return all(mark in text for mark in fact["marks"])


@pytest.mark.timeout(600)
def test_carry_over(office, model, hire, name, ending, harness):
    day = working_day.load(name)
    programs = working_day.install_programs(day, office.root / "programs")
    path = f"{office.root / 'programs'}:{office.env['PATH']}"
    timeout = "8s" if ending == "forced" else "5m"
    dray = hire(harness, allow=programs, env={"PATH": path}, flush_timeout=timeout)
    if harness == "gemini":
        accounts.make_gemini_use_pipes(Path(office.env["HOME"]))
    office.start()
    dray.wait(receipt="verified", activity="idle")
    model.script[RECOVER] = [("say", " ")]
    chat = dray.chat()
    for number, turn in enumerate(day["turns"], 1):
        model.script[turn["say"]] = working_day.moves(turn, dray.repo.path)
        dray.converse(turn["say"], chat)
        for fact in day["facts"]:
            if fact["turn"] == number and fact["kind"] in IN_AN_ACTION:
                assert holds(model.heard(), fact), "the harness never gave this to the old chat"
        del model.requests[:]
    facts = day["facts"] + end(office, model, dray, day, ending, harness)
    handover = dray.handover()
    assert not handover["recovered"] and len(dray.seed().encode()) <= 16_000

    request = first_request(model)
    assert "Old entry" not in request  # so the notes have not been read yet
    carried = {
        kind: [holds(request, fact) for fact in facts if (fact["kind"] in ONLY_IN_A_REPLY) == kind]
        for kind in (False, True)
    }
    missed = [fact["marks"] for fact in facts if not holds(request, fact)]
    print(f"CARRIED {name}, {ending}, {harness}: {sum(carried[False])} of {len(carried[False])};", end=" ")
    print(f"only in a reply: {sum(carried[True])} of {len(carried[True])}; missed: {missed}")
    assert sum(carried[False]) >= 0.9 * len(carried[False]), missed

    # Three handovers later, with the transcripts gone, the chat itself can find them all with no prompt.
    if ending == "killed":
        for _ in range(3):
            dray.hand_over()
    for transcript in {row["transcript"] for row in dray.handovers()}:
        if harness == "opencode":
            with closing(sqlite3.connect(Path(transcript).parent)) as database, database:
                database.execute("DELETE FROM event WHERE aggregate_id = ?", [Path(transcript).name])
            continue
        Path(transcript).unlink()
        shutil.rmtree(Path(transcript).with_suffix(""), ignore_errors=True)
    history = office.run("history", "dray", "--shift", "1", "--full").stdout
    assert [fact for fact in facts if not holds(history, fact)] == []
    searches = {fact["search"]: fact for fact in day["facts"]}
    recalled = [holds(office.run("recall", words).stdout, fact) for words, fact in searches.items()]
    print(f"RECALLED {name}, {ending}, {harness}: {sum(recalled)} of {len(recalled)}")
    assert sum(recalled) >= 0.8 * len(recalled)
    words, fact = next(pair for pair, found in zip(searches.items(), recalled, strict=True) if found)
    model.script["Look it up"] = [
        ("run", f"shiftlog recall '{words}'"),
        ("run", "shiftlog history --shift 1"),
        ("say", "Found."),
    ]
    dray.converse("Look it up")
    # Of a long output, Pi and OpenCode give the model the end, and the others the start.
    assert holds(model.heard(), fact) and re.search(r"Shift 1, |\\n[\d:]{8} agent: reply", model.heard())
