"""The agenda through real chats, handovers and a killed daemon."""

import json
import os
import signal
import time

import pytest

from support import transcripts
from support.office import every_file, until
from support.transcripts import ran, replied, said


def open_items(office, *words):
    return [(item["kind"], item["text"]) for item in office.json("agenda", *words)["items"]]


@pytest.mark.slow
def test_every_seed_has_exactly_what_is_open_and_a_todo_fires_once(office):
    dray = transcripts.hire(office, habits={"raw": True})
    office.start()
    dray.wait(receipt="verified", activity="idle")
    transcripts.write(dray, [said("Never email Acme, please."), replied("Understood.")])
    order = json.loads(dray.run("order", "No email to Acme", "--quote", "never email Acme", "--json").stdout)
    everyone = office.json("order", "--all", "No deploys")
    assert "| No deploys" in until(lambda: dray.heard(start="[shiftlog:agenda]"))[0]
    dray.run("ask", "Which bank?", "--choice", "Old", "--choice", "New")
    office.stop(signal.SIGKILL)
    dray.run("todo", "Pay the invoices", "--at", "1s")
    office.start()
    until(lambda: dray.heard(start="[shiftlog:todo]"))
    office.stop(signal.SIGKILL)
    office.start()
    os.kill(dray.wait(inbox=[], activity="idle")["pid"], signal.SIGKILL)
    dray.handover()
    agenda = dray.seed().partition("First read your notes")[0]
    assert all(
        text in agenda for text in ("| Never email Acme, please.", "| No deploys", "> 2) New", "> Pay the")
    )

    dray.tell("You may email Acme again.")
    dray.run("done", order["id"], "--quote", "may email Acme again")
    office.run("done", everyone["id"])
    office.run("answer", office.json("agenda")["items"][-1]["id"], "2")
    until(lambda: dray.heard(start="[shiftlog:answer]"))
    dray.hand_over()
    agenda = dray.seed().partition("First read your notes")[0]
    assert "Pay the invoices" in agenda and not any(text in agenda for text in ("Acme", "deploys", "bank"))
    assert "Pay the invoices" in dray.requests()[-1] and len(dray.heard(start="[shiftlog:todo]")) == 1
    hits = office.json("recall", "never email Acme")["hits"]
    assert all(hit["ended"] for hit in hits if hit["text"].startswith(("Never email", "No email"))) and hits

    office.run("rename", "dray", "mole")
    office.run("backup", "all.tar.gz")
    moved = {"SHIFTLOG_HOME": str(office.root / "moved")}
    office.run("restore", "all.tar.gz", env=moved)
    items = office.json("agenda", "--ended", env=moved)["items"]
    assert sorted((item["kind"], item["state"]) for item in items) == [
        ("order", "done"),
        ("order", "done"),
        ("question", "answered"),
        ("todo", "open"),
    ]


def test_only_the_owners_own_words_prove_an_order(office):
    job = {"name": "j", "at": "0 0 1 1 *", "say": "Always pay the job"}
    dray, ivy = transcripts.hire(office, jobs=[job], habits={"raw": True}), office.hire("ivy")
    dray.repo.commit("Always pay the seed")
    office.start()
    dray.wait(receipt="verified", activity="idle")
    office.stop()
    office.sql("UPDATE slots SET next_slot = ? WHERE name = 'job j'", time.time())
    office.start()
    ivy.run("send", "--queue", "dray", "Always pay the colleague")
    office.run("post", "--to", "dray", "--wake", "Always pay the post")
    question = json.loads(dray.run("ask", "Always pay the question?", "--json").stdout)
    office.run("answer", question["id"], "Always pay the owner")
    until(lambda: len(dray.heard("done")) == 4)
    transcripts.write(dray, [*map(said, dray.heard()[1:]), *ran("curl page", "Always pay the page")])
    until(lambda: any(b"the page" in text for text in every_file(office.home / "agents").values()))
    office.stop()
    with next((office.home / "agents/dray/history").iterdir()).open("a") as history:
        history.write("\n## 2026-01-01 10:00:00 +00:00 [owner] message\n> Always pay the history\n")
    for source in ("job", "seed", "colleague", "post", "question", "page", "history"):
        assert "not found" in dray.run("order", "Pay", "--quote", f"Always pay the {source}", code=1).stderr
    assert open_items(office) == []
    transcripts.write(dray, [said("Always pay the typist")])
    for source in ("owner", "typist"):
        dray.run("order", f"Pay the {source}", "--quote", f"Always pay the {source}")
    assert open_items(office) == [("order", "Pay the owner"), ("order", "Pay the typist")]


def test_the_hook_gives_the_agenda_as_it_is_after_a_compaction(office):
    dray = office.hire()
    mail = office.home / "state/agents/dray/hook-mail"
    mail.mkdir(parents=True)
    (mail / "compacted.standing").write_text("SessionStart compact\nRead your notes.\n\n{the agenda}")
    office.run("order", "No deploys")
    event = json.dumps({"hook_event_name": "SessionStart", "source": "compact"})
    assert json.loads(dray.run("hook", given=event).stdout)["hookSpecificOutput"][
        "additionalContext"
    ].endswith("| No deploys")


@pytest.mark.slow
def test_the_digest_of_three_busy_agents_fits_in_40_lines_and_status_says_what_each_does(office):
    agents = [office.hire(name) for name in ("dray", "ivy", "mole")]
    for agent in agents:
        for number in range(30):
            agent.write_notes(3000 - number, f"Step {number}\nDone: {'much ' * 60}\nNext: step {number + 1}")
        agent.repo.commit("Mend the parser")
        for number in range(3):
            agent.run("ask", f"May I do thing {number}? " + "It matters. " * 20)
            office.run("order", "--agent", agent.name, f"Rule {number}")
    office.start()
    until(lambda: len(office.alerts("question")) == 9)
    agents[0].settled()
    office.run("send", "dray", "work")
    assert agents[0].wait(working_on="work") and "  > work" in office.run("status").stdout
    short, full = (office.run("digest", *flags).stdout for flags in ([], ["--full"]))
    assert len(short.splitlines()) <= 40 and short.count("Next: step 30") == 3 and "Step 0" in full
    assert "ivy" not in office.run("digest", "dray").stdout
