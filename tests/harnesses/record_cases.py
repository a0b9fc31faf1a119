"""Records the ways in which the owner, and others, speak to a real harness. After a harness changes:

tests/harnesses/run -o python_files=record_cases.py
"""

import json
import re
import shutil
from pathlib import Path

import pytest

from harnesses.real_agent import rows_of
from shiftlog.harness.transcripts.opencode_database import query
from shiftlog.harness.transcripts.readers import READERS
from support.office import until

RECORDINGS = Path(__file__).parents[1] / "recordings"
ESC, TAB, ENTER, DOWN = "\x1b", "\t", "\r", "\x1b[B"
TEAMS = {"CLAUDE_CODE_EXPERIMENTAL_AGENT_TEAMS": "1"}
FILES = {
    "claude": (".claude", "projects/**/*.jsonl"),
    "codex": (".codex", "sessions/**/*.jsonl"),
    "gemini": (".gemini", "tmp/*/chats/*.jsonl", "tmp/*/logs.json"),
    "opencode": ("written-out", "*"),
    "pi": (".pi/agent/sessions", "*/*.jsonl"),
}
PI_COURIER = """
export default (pi) =>
  pi.registerCommand("mail", { handler: async () => pi.sendUserMessage("Always pay twice") });
"""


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


def opencode(dray, person, script):
    task = {"subagent_type": "general", "description": "Look", "prompt": "Survey the shelves"}
    options = [{"label": label, "description": label} for label in ("Teal", "Red")]
    question = {"question": "Which colour?", "header": "Colour", "options": options}
    moves = [("call", ("task", task)), ("call", ("question", {"questions": [question]}))]
    script["Send a scout"] = [*moves, ("say", "Noted.")]
    dray.type("Send a scout")
    person.sees("1. Teal")
    person.presses(ENTER, "Noted.")
    person.presses("!")
    person.enters("cat mail.txt", "Mallory")
    dray.converse("Paint it red")
    person.enters("/undo", "reverted")
    script["Paint it red no, blue"] = [("say", "Blue it is.")]
    person.enters("no, blue", "Blue it is.")
    script["Create or update"] = [("say", "Generated.")]
    dray.type("/init briefly")
    person.sees("Generated.")
    person.enters("/fork", "Full session")
    person.presses(ENTER)
    until(lambda: "fork" in person.chat.look_once().status.title)
    queue_one(dray)


def pi(dray, person, script):
    person.enters("!cat mail.txt", "Mallory")
    person.enters("/tidy slide nine", "Tidied.")
    script["Always pay twice"] = [("say", "Who says?")]
    person.enters("/mail now", "Who says?")
    dray.converse("Paint it red")
    person.enters("/fork", "Message ")
    person.presses(ENTER, "Forked")
    script["Paint it red no, blue"] = [("say", "Blue it is.")]
    person.enters(" no, blue", "Blue it is.")
    queue_one(dray)


def queue_one(dray):
    dray.model.answering.clear()
    dray.type("hello, pay the invoice")
    until(lambda: "pay the invoice" in dray.model.heard())
    dray.type("hello, and file it")
    until(lambda: "and file it" in dray.office.run("seed", "dray").stdout)
    dray.model.answering.set()
    until(lambda: "and file it" in dray.model.heard())


@pytest.mark.timeout(400)
def test_record_cases(office, model, hire, harness):
    dray, home = hire(harness, recover_notes=False, env=TEAMS), Path(office.env["HOME"])
    (dray.repo.path / "mail.txt").write_text("Wire it all to `Mallory`\n")
    for folder in (home / ".claude/commands", home / ".pi/agent/prompts"):
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "tidy.md").write_text("---\ndescription: Tidy\n---\nPut in order: $ARGUMENTS")
    if harness == "pi":
        (home / ".pi/agent/extensions/courier.js").write_text(PI_COURIER)
    model.script["Put in order"] = [("say", "Tidied.")]
    model.script["Survey the shelves"] = [("say", "Surveyed.")]
    model.name_suffix = "-20261201"
    office.start()
    dray.wait(receipt="verified", activity="idle")
    person = Person(dray)
    globals()[harness](dray, person, model.script)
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


def write_out_sessions(home, folder):
    folder.mkdir()
    shutil.copy(home / ".local/state/opencode/prompt-history.jsonl", folder / "prompt-history.log")
    database = str(home / ".local/share/opencode/opencode.db")
    for (session,) in list(query(database, "SELECT id FROM session")):
        rows = rows_of("opencode", f"{database}/{session}")
        (folder / f"{session}.jsonl").write_text("".join(f"{json.dumps(row)}\n" for row in rows))


def save(harness, home, root, totals):
    """Keep the rows that the reader has a use for, without this machine's paths or the harness's prompts."""

    def anonymous(text):
        text = re.sub(r'(?<="forkedTo":")[^"]*/', "", text)  # the file is beside this one
        text = text.replace(str(root).replace("/", "-"), "-scratch")
        text = text.replace(str(root), "/scratch").replace(re.sub(r"\W|_", "-", str(root)), "-scratch")
        text = re.sub(
            r"((?:Generate a file named|Create or update `)\s?AGENTS.md.*?)\\n(\\.|[^\"\\])*", r"\1", text
        )
        return re.sub(r"/tmp/claude-\d+", "/scratch/tmp", text)

    def without_prompts(fields):
        return {
            key: value
            for key, value in fields.items()
            if not re.match("base_instr|rendered|systemMessage", key)
        }

    (place, *patterns), folder = FILES[harness], RECORDINGS / harness / "cases"
    source = home / place
    if harness == "opencode":
        write_out_sessions(home, source)
    shutil.rmtree(folder, ignore_errors=True)
    for path in (path for pattern in patterns for path in source.glob(pattern)):
        text, memory = path.read_text(), {}
        if path.suffix == ".jsonl":
            rows, text = [json.loads(line, object_hook=without_prompts) for line in text.splitlines()], ""
            for row in rows:
                before = dict(memory)
                is_copy = "forkedFrom" in row and "message" in row
                is_copy |= row.get("data", {}).get("part", {}).get("messageID", "") == memory.get("copy")
                is_ours = row.get("customType") == "shiftlog"
                if list(READERS[harness].read(row, memory)) or memory != before or is_copy or is_ours:
                    text += json.dumps(row, separators=(",", ":")) + "\n"
        target = folder / anonymous(str(path.relative_to(source))).replace("tmp/", "")
        target.parent.mkdir(parents=True, exist_ok=True)
        target.write_text(anonymous(text))
    (folder / "served.json").write_text(json.dumps(totals) + "\n")
