"""Each harness, against the stand-in."""

import json
import re

import psutil
import pytest

from harnesses.real_agent import AT_WORK
from shiftlog import bundled
from shiftlog.harness import profile
from shiftlog.home import Home
from shiftlog.journal.store import Journal
from shiftlog.messages.message import MessageKind
from shiftlog.messages.sender import SHIFTLOG
from shiftlog.terminal.client import HolderClient
from support.office import until
from support.seat import Seat

pytestmark = pytest.mark.timeout(400)
QUESTIONS = {
    "claude": "Do you want to proceed?",
    "codex": "Would you like to run",
    "gemini": "Allow execution of",
    "opencode": "Permission required",
    "pi": "Run this?",  # by the gate in accounts.py
}


def approve(office, dray):
    """As the person would. A fresh prompt ignores keys for a moment."""
    with Seat(office, "dray") as seat:
        until(lambda: seat.read() and (dray.status()["activity"] != "blocked" or not seat.process.send("\r")))


@pytest.mark.in_ci
def test_a_full_context_starts_a_full_handover(office, model, running):
    dray = running(max_context="80%")
    assert until(lambda: dray.status()["context_tokens"]) == 1010
    dray.repo.commit(f"See @{dray.repo.path}/private.bin", {"plain.txt": "text\n"})
    (dray.repo.path / "private.bin").write_text("PRIVATE-CONTENT" + "x" * 30_000)
    model.tokens = 450_000
    model.answering.clear()
    office.run("send", "dray", "hello")
    dray.wait(activity="busy")
    model.answering.set()
    until(dray.handovers)
    model.tokens = 1000
    row = dray.handover()
    assert (row["reason"], row["notes"], row["stop"]) == ("context", "written", "clean")
    assert row["tokens"]["input"] > 450_000 and "Tokens" in office.run("audit").stdout
    dray.settled()
    assert row["ended_processes"] == []
    assert "Catch-up for dray" in model.heard() and "PRIVATE-CONTENT" not in model.heard()
    assert office.sql("SELECT * FROM incidents WHERE alert_turn") == []


def test_a_permission_prompt_is_never_approved(office, model, running, harness):
    dray = running(flush_timeout="8s")
    model.answering.clear()
    office.run("send", "dray", "RISK<touch approved>")
    dray.wait(activity="busy")
    model.answering.set()
    assert "touch approved" in until(lambda: office.alerts("blocked"))[0]["message"]
    assert QUESTIONS[harness] in dray.wait(activity="blocked")["question"]
    assert "asking a question" in office.run("send", "dray", "yes 1", code=1).stderr
    office.stop()  # put a reminder in its inbox now, while the prompt is up
    with Journal(Home(office.home).journal) as journal:
        journal.inbox.add("dray", MessageKind.SIGN, SHIFTLOG, 0)
    office.start()
    dray.wait(activity="blocked")
    dray.restart()
    row = dray.handover()
    assert (row["stop"], row["request_delivered"]) == ("forced", False)
    assert not (dray.repo.path / "approved").exists()

    dray.settled()  # the control: Enter does approve it
    office.run("send", "dray", "RISK<touch approved>")
    dray.wait(activity="blocked")
    until(lambda: QUESTIONS[harness] in dray.screen())  # Codex holds it back for as long as keys arrive
    approve(office, dray)
    until((dray.repo.path / "approved").exists)


def test_a_start_up_dialog_gets_no_key(office, model, hire, harness):
    if harness == "opencode":
        pytest.skip("OpenCode has no start-up dialog.")
    dray = hire(harness, trusted=False)
    office.start()
    dray.wait(activity="blocked")
    assert "rust" in until(lambda: office.alerts("blocked"))[0]["message"]
    office.run("send", "dray", "hello", code=1)
    results = {check["check"]: check["result"] for check in office.json("doctor")["checks"]}
    assert harness == "pi" or results["trust"] == "warning"  # Pi asks about few folders

    assert HolderClient(Home(office.home), "dray").status().input_at is None
    if harness == "codex":  # its first chat in a folder is started differently
        approve(office, dray)
        dray.wait(receipt="verified")


def test_gemini_is_allowed_our_commands_and_no_more(office, hire):
    dray = hire("gemini")
    office.start()
    dray.wait(receipt="verified", activity="idle")
    office.run("send", "dray", "RUN<shiftlog note $(touch approved)>")
    until(lambda: dray.status()["activity"] == "blocked" or "injection" in dray.screen())
    assert not (dray.repo.path / "approved").exists()


def test_opencode_is_allowed_our_commands_and_no_more(office, model, hire):
    """Its own rules take a redirection for part of the command."""
    dray = hire("opencode")
    office.start()
    dray.wait(receipt="verified", activity="idle")
    commands = [
        "shiftlog note 'Refunds > 200 wait'",
        "shiftlog note - <<'E'\nIt's a -> b\nE",
        "shiftlog note x > made",
        "cd . && shiftlog note 'x' >> 'made'",
        "shiftlog note - <<'E' > made\nx\nE",
        "shiftlog note - <<'E'\nx\nE\n> made\nE",
        "shiftlog note - <<'E'\nE shiftlog note '\nE\ntouch made\n'",
        "shiftlog note $(touch made)",
    ]
    model.script["Try these"] = [*(("run", command) for command in commands), ("say", "Tried.")]
    office.run("send", "dray", "Try these")
    dray.wait(activity="blocked")
    until(lambda: "$(touch made)" in dray.screen())
    assert "Refunds > 200" in dray.notes.read_text() and "a -> b" in dray.notes.read_text()
    assert not (dray.repo.path / "made").exists()


def test_it_is_added_examined_and_rehearsed(office, hire, harness):
    dray = hire(harness)
    account = office.config["agents"].pop("dray")
    office.save()
    office.env |= account["env"]
    added = office.run(
        "add", "dray", "--harness", harness, "--cwd", dray.repo.path, "--", *account["command"]
    )
    assert "Warning" not in added.stderr
    checks = [check for check in office.json("doctor", code=None)["checks"] if check["agent"] == "dray"]
    assert checks and [check for check in checks if check["result"] == "failed"] == []
    checks = office.json("doctor", "--rehearse", "dray")["checks"]
    assert [check["result"] for check in checks] == ["ok"] * 5


def test_a_draft_is_kept_and_a_request_to_a_busy_chat_arrives_once(office, model, running, harness):
    dray = running()
    pasted = "\n".join(f"pasted line {n}" for n in range(90))
    model.answering.clear()
    office.run("send", "dray", "hello")
    dray.wait(activity="busy")
    with Seat(office, "dray") as seat:
        seat.sees(AT_WORK[harness])
        seat.types("my half thought ")
        seat.sees("my half thought")
        seat.types(f"\x1b[200~{pasted}\x1b[201~")
        seat.sees("[paste #" if harness == "pi" else "[Pasted")
        office.run("restart", "dray")
        until(lambda: seat.read() and any(row["request_delivered"] for row in dray.handovers()))
        model.answering.set()
        row = dray.handover()
    assert (row["notes"], row["draft"]) == ("written", f"my half thought {pasted}")
    assert "half thought" not in model.heard() and "my half thought" in office.run("audit").stdout
    assert max(json.dumps(request).count("about to be closed") for request in model.requests) == 1


def test_a_message_that_ends_in_a_mention_arrives_past_a_stray_key(office, model, running):
    dray = running()
    dray.repo.commit("Add the rota", {"pat-rota.md": "Monday\n"})
    with Seat(office, "dray") as seat:
        seat.sees("all for now")
        seat.types("q")
        until(lambda: seat.read() and dray.chat().look_once().box.draft == "q")
    dray.queue("hello, ask @pat")
    dray.wait(inbox=[], activity="idle")
    until(lambda: "hello, ask @pat" in model.heard())
    assert "@pat-rota" not in office.run("history", "dray").stdout
    until(lambda: dray.chat().look_once().box.draft == "q")


def test_a_short_message_for_the_shell_is_taken(office, model, running, harness):
    if harness == "opencode":
        pytest.skip("To OpenCode, a pasted ! is text.")
    dray = running()
    office.run("send", "dray", "!>ran")
    until(lambda: "!>ran" in model.heard() if harness == "gemini" else (dray.repo.path / "ran").exists())
    assert dray.chat().look_once().box.draft is None


def test_no_message_is_run_by_a_box_left_in_shell_mode(office, model, running, harness):
    if harness == "pi":
        pytest.skip("Pi has no shell mode. A ! in its box is a draft like any other.")
    dray = running(flush_timeout="40s")

    def leave_in_box(keys, draft):
        until(lambda: seat.read() and dray.chat().look_once().at_rest)
        seat.types("!")
        until(lambda: seat.read() and dray.chat().look_once().box.in_shell_mode)
        seat.types(keys)
        until(lambda: seat.read() and dray.chat().look_once().box.draft == draft)

    with Seat(office, "dray") as seat:
        seat.sees("all for now")
        leave_in_box("", None)
        office.run("send", "dray", "touch sent")
        until(lambda: seat.read() and "touch sent" in model.heard())
        leave_in_box("touch drafted", "!touch drafted")
    office.run("restart", "dray")
    row = dray.handover()
    assert (row["stop"], row["notes"], row["draft"]) == ("clean", "written", "!touch drafted")
    assert not any((dray.repo.path / name).exists() for name in ("sent", "drafted"))


def test_a_refused_key_and_a_usage_limit(office, model, running):
    dray = running(env={"CLAUDE_CODE_MAX_RETRIES": "2"}, flush_timeout="6s")
    pid = dray.status()["pid"]
    model.refuses = "key"
    office.run("send", "dray", "hello")
    dray.wait(activity="logged-out")
    until(lambda: office.alerts("logged-out"))
    model.refuses = None
    until(lambda: office.run("send", "dray", "hello again", code=None).returncode == 0)
    until(lambda: office.alerts("cleared"))

    model.refuses = "limit"
    office.run("restart", "dray")
    dray.wait(activity="limited", detail="it has met a usage limit, and will be asked again", pid=pid)
    model.refuses = None
    assert dray.handover()["notes"] == "written"
    assert [alert["kind"] for alert in office.alerts()] == ["logged-out", "cleared"]


def test_after_sigkill_the_seed_names_the_file_being_edited(office, model, running, harness):
    dray = running()
    target = dray.repo.path / "pricing.txt"
    (dray.repo.path / ".git/info/exclude").write_text("pricing.txt\n")  # so that git cannot be the source
    office.run("send", "dray", f"WRITE<{target}> please")
    if harness not in ("codex", "pi"):
        dray.wait(activity="blocked")
        approve(office, dray)
    until(target.exists)
    until(lambda: "Edited: " in office.run("seed", "dray").stdout)
    psutil.Process(dray.status()["pid"]).kill()
    dray.handover()
    assert f"Edited: {target.name}" in dray.seed() and "\n| WRITE<" in dray.seed()


def test_each_form_in_the_standing_instructions_runs_with_no_prompt(office, model, running, harness):
    dray = running()
    office.run("book", "init", cwd=dray.repo.path)

    def is_prompted(*commands, saying="Go on"):
        """Have the chat run these in one turn. A prompt is refused."""
        prompt = f"{saying} ({len(model.script)})"
        moves = model.script[prompt] = [*(("run", command) for command in commands), ("say", "Tried.")]
        chat = dray.chat()
        until(lambda: (seen := chat.look_once()).can_type and seen.activity == "idle")
        dray.type(prompt)
        until(lambda: moves in model.script.answered or chat.look_once().activity == "blocked", patience=300)
        if moves not in model.script.answered:
            print(dray.screen())
            dray.refuse()
        return moves not in model.script.answered

    def open_items():
        return {item["kind"]: item["id"] for item in office.json("agenda")["items"]}

    standing = profile.load(bundled.folder("agents") / f"profiles/{harness}.toml").message(
        "standing", agent="dray", owner="Tester", notes=str(dray.notes)
    )
    forms = re.findall(r"`(shiftlog [^`]+)`", standing) + re.findall(
        r"(?ms)^shiftlog note .*?(?=\n\n)", standing
    )
    forms = [form.replace("COMMAND", "order").replace("NAME", "kim") for form in forms]
    forms.remove("shiftlog pickup")  # which it has run, with its code
    replace_order, end_order, end_todo = (form for form in forms if " ID " in form)
    forms = [form for form in forms if " ID " not in form]
    forms += ["shiftlog --help", "shiftlog book --help", "shiftlog book add --help"]
    assert not is_prompted(*forms, saying="Please ask me before any refund over 200")
    first = open_items()
    assert first.keys() == {"order", "pin", "todo", "question"}
    assert "where things stand\nDone: ..." in dray.notes.read_text()
    assert "kim" in office.run("board").stdout
    assert "Title" in office.run("book", "list", cwd=dray.repo.path).stdout
    assert all(f"usage: shiftlog {words}" in model.heard() for words in ("COMMAND", "order", "book add"))

    changes = replace_order.replace("ID", first["order"]), end_todo.replace("ID", first["todo"])
    assert not is_prompted(*changes, saying="Change it, in their words")
    order = open_items()["order"]
    assert order != first["order"]
    # The same words as before, so the proof must wait for the newer message to be recorded.
    assert not is_prompted(end_order.replace("ID", order), saying="End it, in their words")
    left = open_items()
    assert left.keys() == {"pin", "question"}

    if harness == "pi":  # which runs any command
        return
    pid = dray.status()["pid"]
    for command in (f"answer {left['question']} yes", "stop dray", "stop dray --now", "pair --off"):
        # Codex asks nothing, but its sandbox has no way to the daemon or the home.
        assert is_prompted(f"shiftlog {command}") == (harness != "codex"), command
    # Codex goes on with its turn while a slow command still runs.
    until(lambda: not any("shiftlog stop dray" in command for command in office.commands()))
    status = dray.settled()
    assert (status["pid"], status["inbox"], dray.handovers(), open_items()) == (pid, [], [], left)
    if harness == "codex":
        assert "only the owner can answer" in model.heard()
