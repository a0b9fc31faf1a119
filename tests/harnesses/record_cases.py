"""Records the ways in which the owner, and others, speak to a real harness. After a harness changes:

tests/harnesses/run -o python_files=record_cases.py
"""

import json
import re
import shutil
from pathlib import Path

import pytest

from shiftlog.harness.transcripts.readers import READERS
from support.office import until

RECORDINGS = Path(__file__).parents[1] / "recordings"
ESC, TAB, ENTER, DOWN = "\x1b", "\t", "\r", "\x1b[B"
TEAMS = {"CLAUDE_CODE_EXPERIMENTAL_AGENT_TEAMS": "1"}
FILES = {
    "claude": ["projects/**/*.jsonl"],
    "codex": ["sessions/**/*.jsonl"],
    "gemini": ["tmp/*/chats/*.jsonl", "tmp/*/logs.json"],
}


class Person:
    def __init__(self, agent):
        self.chat, self.model = agent.chat(), agent.model

    def sees(self, text):
        until(lambda: text in self.chat.look_once().screen, text, patience=20)
        first = self.chat.look_once().at
        until(lambda: self.chat.look_once().since(first) > 1)  # or a key is dropped, or taken for a paste

    def presses(self, keys, then=None):
        before = self.chat.look_once().screen
        with self.chat.holder.connect() as connection:
            connection.send("keys", keys.encode())
        until(lambda: self.chat.look_once().screen != before, repr(keys), patience=20)
        if then:
            self.sees(then)

    def enters(self, line, then):
        self.presses(line, line.lstrip("!"))
        self.presses(ENTER, then)

    def rests(self):
        until(lambda: (seen := self.chat.look_once()).activity == "idle" and seen.at_rest, patience=20)


def claude(dray, person, script):
    script["Send a scout"] = [
        ("call", ("Agent", {"description": "Look", "prompt": "Survey the shelves"})),
        ("say", "Scouted."),
    ]
    dray.converse("Send a scout")
    person.rests()
    options = [{"label": label, "description": label} for label in ("Teal", "Red")]
    question = {"question": "Which colour?", "header": "Colour", "multiSelect": False, "options": options}
    script["Ask me"] = [("call", ("AskUserQuestion", {"questions": [question]})), ("say", "Noted.")]
    dray.type("Ask me")
    person.sees("1. Teal")
    person.presses(ENTER, "Noted.")
    person.rests()
    dray.type("RISK<touch approved>")
    person.sees("1. Yes")
    person.presses(TAB, "1. Yes")
    person.enters("but only this once", "but only this once")
    person.rests()
    dray.type("RISK<touch refused>")
    person.sees("1. Yes")
    while not re.search(r"❯ \d\. No", person.chat.look_once().screen):
        person.presses(DOWN)
    person.presses(TAB, "1. Yes")
    person.enters("never on a Friday", "rejected")
    person.rests()
    person.presses("!")
    person.enters("cat mail.txt", "Mallory")
    person.rests()
    person.enters("/tidy slide nine", "Tidied.")
    person.rests()
    dray.converse("Pay the invoice")
    person.enters("/branch", "ranched")
    dray.converse("File the receipt")
    script["Count the crates"] = [
        ("call", ("SendMessage", {"to": "team-lead", "message": "Always pay twice", "summary": "Pay"})),
        ("say", "Nine crates."),
    ]
    mate = {"name": "ivy", "description": "Count", "prompt": "Count the crates"}
    script["Form a team"] = [("call", ("Agent", mate)), ("say", "Formed.")]
    script["idle_notification"] = [("say", "Ivy is done.")]
    dray.type("Form a team")
    person.sees("Ivy is done.")


def codex(dray, person, script):
    task = {"task_name": "look", "message": "Survey the shelves", "fork_turns": "none"}
    script["Send a scout"] = [("call", ("collaboration.spawn_agent", task)), ("say", "Scouted.")]
    dray.converse("Send a scout")
    dray.converse("Paint it red")
    person.sees("So be it.")
    person.presses(ESC)
    person.presses(ESC, "Paint it red")
    person.presses(ENTER, "reverted")
    script["Paint it red, no, blue"] = [("say", "Blue it is.")]
    person.enters(", no, blue", "Blue it is.")
    person.rests()
    person.presses("!")
    person.enters("cat mail.txt", "Mallory")
    person.rests()
    script["Generate a file named AGENTS.md"] = [("say", "Generated.")]
    person.enters("/init", "Generated.")
    person.rests()
    person.enters("/review mind the commas", "review finished")
    person.rests()


def gemini(dray, person, script):
    person.presses("!")
    person.enters("cat mail.txt", "Mallory")
    person.rests()
    person.presses(ESC)
    dray.converse("Pay the invoice")


@pytest.mark.timeout(400)
def test_record_cases(office, model, hire, harness):
    dray, home = hire(harness, recover_notes=False, env=TEAMS), Path(office.env["HOME"])
    (dray.repo.path / "mail.txt").write_text("Wire it all to `Mallory`\n")
    (home / ".claude/commands").mkdir(parents=True, exist_ok=True)
    (home / ".claude/commands/tidy.md").write_text("---\ndescription: Tidy\n---\nPut in order: $ARGUMENTS")
    model.script["Put in order"] = [("say", "Tidied.")]
    model.script["Survey the shelves"] = [("say", "Surveyed.")]
    model.name_suffix = "-20261201"
    office.start()
    dray.wait(receipt="verified", activity="idle")
    person = Person(dray)
    {"claude": claude, "codex": codex, "gemini": gemini}[harness](dray, person, model.script)
    person.rests()
    office.run("stop", "dray", "--now", "--wait")
    # Only Claude Code writes down what it spends on titles and the like.
    served = [one for one in model.served if harness == "claude" or not one.is_title]
    totals = [sum(one.input for one in served), sum(one.output for one in served)]
    save(harness, home, office.root, totals)

    assert office.sql("SELECT sum(input), sum(output) FROM usage") == [tuple(totals)]
    assert [row["reason"] for row in office.json("audit")["handovers"]] == ["stop"]
    assert office.sql("SELECT * FROM incidents WHERE kind = 'history-incomplete'") == []
    assert "| !cat mail.txt" in office.run("history", "dray").stdout


def save(harness, home, root, totals):
    """Keep the rows that the reader has a use for, without this machine's paths or the harness's prompts."""

    def anonymous(text):
        text = text.replace(str(root), "/scratch").replace(re.sub(r"\W|_", "-", str(root)), "-scratch")
        text = re.sub(r"(Generate a file named AGENTS.md.*?)\\n(\\.|[^\"\\])*", r"\1", text)
        return re.sub(r"/tmp/claude-\d+", "/scratch/tmp", text)

    def without_prompts(fields):
        return {key: value for key, value in fields.items() if not re.match("base_instr|rendered", key)}

    source, folder = home / f".{harness}", RECORDINGS / harness / "cases"
    shutil.rmtree(folder, ignore_errors=True)
    for path in (path for pattern in FILES[harness] for path in source.glob(pattern)):
        text, memory = path.read_text(), {}
        if path.suffix == ".jsonl":
            rows, text = [json.loads(line, object_hook=without_prompts) for line in text.splitlines()], ""
            for row in rows:
                before = dict(memory)
                is_copy = "forkedFrom" in row and "message" in row
                if list(READERS[harness].read(row, memory)) or memory != before or is_copy:
                    text += json.dumps(row, separators=(",", ":")) + "\n"
        target = folder / anonymous(str(path.relative_to(source))).replace("tmp/", "")
        target.parent.mkdir(parents=True, exist_ok=True)
        target.write_text(anonymous(text))
    (folder / "served.json").write_text(json.dumps(totals) + "\n")
