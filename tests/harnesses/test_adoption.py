"""`add --adopt` of a chat that a person started, with none of shiftlog's flags."""

import time
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

from harnesses import accounts
from harnesses.model import ASKED_TO_RECOVER, RECOVER
from shiftlog.harness.transcripts.readers import READERS
from support.office import Agent, alive, until
from support.seat import Seat


def end_what_it_started(office):
    for process in psutil.process_iter():
        with suppress(psutil.Error):
            if process.environ().get("OLD_CHAT_OF") == office.env["HOME"]:
                process.kill()


@pytest.fixture
def old_chat(office, model, harness):
    """The agent to be, the harness's command, and a person at that harness."""
    dray, home = Agent(office, "dray"), office.env["HOME"]
    command, account = getattr(accounts, harness)(Path(home), dray.repo.path, model.url, True)
    accounts.allow(harness, Path(home), "echo")
    office.config["defaults"]["env"] = account
    office.save()
    with Seat(office, program=command, env=account | {"OLD_CHAT_OF": home}, cwd=dray.repo.path) as seat:
        yield dray, command, seat
        print(seat.read())
    end_what_it_started(office)


def say(seat, model, text, *moves):
    model.script[text] = list(moves)
    seat.types(f"\x1b[200~{text}\x1b[201~")
    seat.sees(text)
    until(lambda: moves[-1][1][:12] in seat.read() or seat.types("\r") or time.sleep(0.5), text)


def test_a_persons_chat_is_refused_while_it_lives_and_adopted_once_it_has_ended(
    office, model, harness, old_chat
):
    dray, command, seat = old_chat
    add = ["add", "dray", "--harness", harness, "--cwd", dray.repo.path, "--adopt", "--", *command]
    prompts = {"claude": "❯", "codex": "›", "gemini": "Type your message"}
    seat.sees((prompts | {"opencode": "Ask anything", "pi": "for-pi"})[harness])
    until(lambda: harness != "gemini" or "Ready" in seat.output.decode(errors="replace"))
    say(
        seat,
        model,
        "Never ship on a Friday",
        ("run", "echo crate-$((4000+471))"),
        ("say", "The gate code is 8812."),
    )
    office.start()
    config = (office.home / "shiftlog.toml").read_bytes()
    assert "is still running" in office.run(*add, code=1).stderr
    assert (office.home / "shiftlog.toml").read_bytes() == config and alive(seat.process.pid)

    say(seat, model, "Now bill the harbour office", ("say", "Shall I bill them in euros?"))
    seat.types("/quit" if harness != "claude" else "/exit")
    until(lambda: (seat.read(), not seat.process.isalive() or seat.types("\r") or time.sleep(0.5))[1])
    model.script[RECOVER] = [("say", "Done: counted the crates. Next: bill the harbour office.")]
    added = office.run(*add).stdout
    if harness == "codex":  # its server would let go by itself, a minute later
        assert "No chat starts while the harness's shared server" in added
        until(lambda: "shared server" in (dray.status()["detail"] or ""))
        assert dray.status()["shift"] == 0
        end_what_it_started(office)
    transcript = Path(added.partition("  transcript    ")[2].partition("\n")[0])

    def rows():
        return [stored.row for stored in READERS[harness].SOURCE.rows(str(transcript), 0)]

    original = rows()

    handover = dray.handover()
    assert (handover["reason"], handover["recovered"], handover["missing"]) == ("adopted", True, [])
    assert "8812" in next(text for text in model.each_heard() if ASKED_TO_RECOVER in text)
    assert "Done: counted the crates." in dray.notes.read_text()
    seed = dray.seed()
    mark = ">" if harness == "pi" else "|"  # without our extension, Pi keeps no proof of what was typed
    assert f"\n{mark} Never ship on a Friday" in seed and f"\n{mark} Now bill the harbour office" in seed
    assert "has had no answer:\n> Shall I bill them in euros?" in seed
    for fact in ("8812", "crate-4471"):
        assert fact in dray.run("recall", fact).stdout.partition("\n")[2]
    dray.run("order", "No shipping on Fridays", "--quote", "Never ship on a Friday", code=None)
    assert ("| Never ship on a Friday" in office.run("agenda", "dray").stdout) == (harness != "pi")
    assert office.sql("SELECT count(*) FROM usage WHERE conversation = ?", transcript.stem) == [(0,)]
    assert original and rows()[: len(original)] == original
    # Any new Gemini chat adds a summary to the one before it.
    assert [row for row in rows()[len(original) :] if "$set" not in row] == []
    assert dray.is_green()
    assert "adopted by dray" in office.run("add", "mole", *add[2:], code=2).stderr
