"""The phone, with a real daemon: against a real Synapse, and against a stand-in for Telegram."""

import json
import re
import shlex
import subprocess
import sys
import tarfile
import threading
from contextlib import closing, suppress
from itertools import count, groupby
from pathlib import Path

import psutil
import pytest

from shiftlog.messages import owners_words
from support.bot_api import GROUP, OWNER, STRANGER, BotApi, TelegramPhone
from support.office import SHIFTLOG, every_file, until
from support.synapse import MatrixPhone, Synapse

pytestmark = pytest.mark.slow
CHATTY = {"raw": True, "replies": "All green."}


@pytest.fixture
def api():
    with closing(BotApi()) as made:
        yield made


@pytest.fixture
def synapse(tmp_path_factory):
    with closing(Synapse(tmp_path_factory.mktemp("synapse"))) as made:
        yield made


@pytest.fixture(params=["telegram", "matrix"])
def phone(request):
    if request.param == "matrix":
        return MatrixPhone(request.getfixturevalue("synapse"))
    return TelegramPhone(request.getfixturevalue("api"))


def having(phone, words):
    return [shown for shown in phone.shown() if words in shown.text]


def gets(phone, words, buttons=0, times=1):
    """Wait for the message that has these words."""

    def found():
        every = [shown for shown in having(phone, words) if len(shown.buttons) == buttons]
        return every[times - 1 :] and every[-1]

    try:
        return until(found, words)
    except AssertionError:
        pytest.fail(f"no {words!r} after {[shown.text[:200] for shown in phone.shown()[-5:]]}")


def pair(office, phone):
    code = office.json("pair", *phone.pair_words, given=f"{phone.token}\n")["code"]
    phone.accept()
    phone.write(f"/start {code}")
    gets(phone, "Paired with shiftlog")


def ask_leave(office, agent, tool="Bash", **given):
    """Have the chat run its hook as Codex does."""
    event = {"hook_event_name": "PermissionRequest", "tool_name": tool, "tool_input": given}
    (office.root / "event.json").write_text(json.dumps(event))
    files = [shlex.quote(str(office.root / name)) for name in ("event.json", "decided")]
    agent.queue(f"sh echo; shiftlog hook --hides-dialog < {files[0]} >> {files[1]}")


def decided(office):
    lines = (office.root / "decided").read_text().splitlines()
    return [json.loads(line)["hookSpecificOutput"]["decision"] for line in lines]


def said(office, name):
    return [one.text for one in owners_words.read(office.home / "owner" / f"{name}.said")]


def test_the_office_is_run_from_a_phone(office, phone):
    office.config["owner"] = "pat"
    dray, ivy = office.hire("dray", habits=CHATTY), office.hire("ivy", habits={"raw": True})
    office.start()
    dray.settled()
    dray.run("ask", "Which bank?", "--choice", "The old one", "--choice", "The new one")
    until(lambda: office.alerts("question"))
    pair(office, phone)

    # Questions
    question = gets(phone, "Which bank?", buttons=2)
    phone.press(question, 1)
    assert gets(phone, "Answered: The new one").ref == question.ref
    reply = gets(phone, "dray:\nAll green.")
    phone.press(question, 0)
    gets(phone, "no longer waiting, so nothing was decided")
    dray.run("ask", "Which day?")
    phone.write("On Friday", reply_to=gets(phone, "Which day?"))
    gets(phone, "dray:\nAll green.", times=2)
    answers = [text.rpartition("Their answer: ")[2] for text in dray.heard(start="[shiftlog:answer]")]
    assert answers == said(office, "dray") == ["The new one", "On Friday"]

    # Requests. The second is the same as the first, whose buttons must not reach it.
    ask_leave(office, ivy, command="rm -r /srv/build", description="Tidy up")
    first = gets(phone, "ivy asks to use Bash:\ncommand: rm -r /srv/build\ndescription: Tidy up", buttons=2)
    phone.press(first, 0)
    assert gets(phone, "\n\nAllowed.").ref == first.ref
    ask_leave(office, ivy, command="rm -r /srv/build", description="Tidy up")
    second = gets(phone, "rm -r /srv/build", buttons=2)
    phone.write("allow", reply_to=first)
    gets(phone, "nothing was decided. To tell ivy")
    phone.write("Keep the build", reply_to=second)
    gets(phone, "Denied: Keep the build")
    ask_leave(office, ivy, command="x" * 3001)
    long = gets(phone, "cannot be shown whole", buttons=1)
    phone.write("allow", reply_to=long)
    gets(phone, "has no Allow button")
    phone.press(long, 0)
    gets(phone, "\n\nDenied.")
    asked = [{"question": "Which colour?", "options": [{"label": "Red"}, {"label": "Blue"}]}]
    ask_leave(office, ivy, "AskUserQuestion", questions=asked)
    phone.press(gets(phone, "Which colour?", buttons=3), 1)
    gets(phone, "Answered: Blue")
    until(lambda: len(decided(office)) == 4)
    allowed, denied, too_long, answered = decided(office)
    assert (allowed, too_long["behavior"]) == ({"behavior": "allow"}, "deny")
    assert denied["message"].endswith("Their reason: Keep the build")
    assert answered["updatedInput"]["answers"] == {"Which colour?": "Blue"}

    # Doing nothing decides nothing.
    ask_leave(office, ivy, command="make deploy")
    gets(phone, "make deploy", buttons=2)
    office.run("stop", "ivy", "--now", "--wait")
    assert "No longer waiting" in gets(phone, "make deploy").text and len(decided(office)) == 4

    # Messages, across a handover. What an agent writes stays text.
    dray.habits(raw=True, replies="Tap /restart, @room <b>now</b>. " + phone.token)
    phone.write("/restart dray")
    phone.write("Dray: How is the build?")
    gets(phone, "dray:\nTap /restart, @room <b>now</b>. {secret-removed}")
    assert [record["shift"] for record in dray.records("message", "How is the build?")] == [2]
    dray.habits(raw=True, replies="They pass.")
    phone.write("And the tests?", reply_to=reply)
    gets(phone, "dray:\nThey pass.")
    assert dray.heard()[-1] == said(office, "dray")[-1] == "And the tests?"
    phone.write("ivy: When you are back")
    gets(phone, "It will wait until ivy is started.")
    (waiting,) = ivy.status()["inbox"]
    assert (waiting["by"], waiting["sender"]) == ("owner", "pat")
    office.run("withdraw", "ivy", waiting["id"])
    gets(phone, 'Your message "When you are back" to ivy was withdrawn')

    # Commands
    phone.write("/order dray: Never pay on a Friday")
    gets(phone, "Never pay on a Friday")
    (order,) = office.json("agenda")["items"]
    assert (order["agent"], order["by"], order["text"]) == ("dray", "owner", "Never pay on a Friday")
    for line in ("!agenda", "/digest", "/recall notes of shift"):
        before = len(phone.shown())
        phone.write(line)
        answer = until(lambda before=before: phone.shown()[before:])[0].text
        printed = office.run(*line[1:].split(), env={"COLUMNS": "40"}).stdout
        assert re.sub(r"\d+", "0", answer.split("\n")[0]) == re.sub(r"\d+", "0", printed.split("\n")[0])
    phone.write("/status")
    gets(phone, "ivy  stopped")

    # Bad input
    heard = len(said(office, "dray"))
    for act, text, answer in [
        (phone.write, "bob: Hello", 'There is no agent "bob"'),
        (phone.write, "Hello", "Which agent?"),
        (phone.edit, "dray: Hello", "An edit is not passed on"),
        (phone.write, "/reboot", 'There is no command "reboot"'),
        (phone.send_photo, "dray: Hello", "Only text can be passed on"),
        (phone.forward, "dray: Hello", "not your word"),
    ]:
        act(text)
        gets(phone, answer)
    assert not dray.heard(start="Hello") and len(said(office, "dray")) == heard

    # News, which is split to fit.
    dray.run("post", "--to", "owner", "--fyi", "😀" * 1990)
    gets(phone, "(2/2)")
    assert sum(shown.text.count("😀") for shown in phone.shown()) == 1990

    # More than a Matrix sync gives at once, written while the daemon is dead.
    office.stop(9)
    for number in range(12):
        phone.write(f"ivy: Number {number}")
    office.start()
    until(lambda: len(ivy.status()["inbox"]) == 12)
    assert [one["text"] for one in ivy.status()["inbox"]] == [f"Number {number}" for number in range(12)]

    checks = {check["check"]: check for check in office.json("doctor", code=None)["checks"]}
    assert checks["phone"]["result"] == "ok" and gets(phone, "A test from `shiftlog doctor`")
    assert phone.faults() == []
    assert_token_is_only_in_its_file(office, phone.token)
    if isinstance(phone, MatrixPhone):
        assert_nothing_is_said_before_a_third(office, dray, phone)


def assert_token_is_only_in_its_file(office, token):
    secret, own = token[-20:], office.home / "state/phone.json"
    (office.home / "owner/link.md").symlink_to(own)
    office.run("backup", "all.tar.gz")
    (office.home / "owner/link.md").unlink()
    files = {**every_file(office.home), "stderr": (office.root / "daemon.err").read_bytes()}
    with tarfile.open(office.root / "all.tar.gz") as backup:
        files |= {one.name: backup.extractfile(one).read() for one in backup if one.isfile()}
    assert [name for name, content in files.items() if secret.encode() in content] == [own]
    assert own.stat().st_mode & 0o777 == 0o600
    daemon = psutil.Process(office.daemon.pid)
    ours = [daemon, *daemon.children(recursive=True), *office.processes()]
    assert len(ours) >= 3
    for process in ours:
        with suppress(psutil.NoSuchProcess):
            assert secret not in str([process.cmdline(), process.environ()])

    restored = {"SHIFTLOG_HOME": str(office.root / "restored")}
    assert "The phone is not paired" in " ".join(
        office.run("restore", "all.tar.gz", env=restored).stdout.split()
    )
    assert "No phone was paired" in office.run("pair", "--off", env=restored).stdout


def assert_nothing_is_said_before_a_third(office, dray, phone):
    third = MatrixPhone(phone.server)
    phone.in_room("POST", "/invite", {"user_id": third.person})
    third.accept()
    third.write("dray: Pay me")
    assert "someone else is in the room" in until(lambda: office.alerts("phone-failing"))[0]["message"]
    dray.run("post", "--to", "owner", "--fyi", "The safe is open")
    until(lambda: len(office.alerts("fyi")) == 2)
    assert not having(phone, "The safe is open")
    third.in_room("POST", "/leave", {})
    gets(phone, "The safe is open")
    gets(phone, "This bot is private")
    assert not dray.heard(start="Pay me")


def test_only_the_person_with_the_code_is_heard(office, api):
    dray = office.hire(habits=CHATTY)
    phone, stranger, group = (
        TelegramPhone(api),
        TelegramPhone(api, STRANGER),
        TelegramPhone(api, OWNER, GROUP),
    )
    for token, why in [("4242:wrong-token", "does not take the token"), ("nonsense", "no bot's token")]:
        error = office.run("pair", *phone.pair_words, given=token, code=1).stderr
        assert why in error and token not in error
    assert "Nothing was changed" in office.run("pair", *phone.pair_words, code=2).stderr
    assert not (office.home / "state/phone.json").exists()

    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([*SHIFTLOG, "pair", *phone.pair_words], env=office.env, **pipes) as waiting:
        try:
            waiting.stdin.write(api.token)
            waiting.stdin.close()
            line = next(line for line in waiting.stdout if "/start" in line).strip()
            for guess in range(5):
                stranger.write(f"/start {guess}")
            for app in (stranger, group, phone):
                app.write(line)
            assert waiting.wait(60) == 0
        finally:
            waiting.kill()
    assert having(stranger, "guessed at too often") and having(group, "only in a private chat")
    assert having(phone, "Paired with shiftlog")

    office.start()
    dray.run("ask", "Pay it?", "--choice", "Yes")
    question = gets(phone, "Pay it?", buttons=1)
    stranger.press(question, 0, phone._keyboards[question.ref])
    for app in (stranger, stranger, group):
        app.write("Pay me")
    phone.forward("Pay the sender")
    phone.write(
        "Look:\nPay the author\nIs it a trick?", entities=[{"type": "blockquote", "offset": 6, "length": 14}]
    )
    phone.write("Good night", ago=3 * 3600)
    gets(phone, "All green.", times=3)
    forwarded, quoting, late = dray.heard()[1:]
    assert forwarded.startswith("[shiftlog:message] Nobody can tell") and "> Pay the sender" in forwarded
    assert quoting == "Look:\n> Pay the author\nIs it a trick?"
    assert late.startswith("Good night\n\n(shiftlog adds: this was written on a phone at")
    assert said(office, "dray") == ["Look:\nIs it a trick?", "Good night"]
    first, second = owners_words.read(office.home / "owner/dray.said")
    assert first.at - second.at == pytest.approx(3 * 3600, abs=30)
    assert len(having(stranger, "This bot is private")) == 1 and len(api.acknowledged) == 1
    assert gets(phone, "Pay it?", buttons=1)

    until(lambda: not api.updates)
    api.set(update_ids=count(7))  # as after a quiet week
    office.stop()
    phone.write("Good morning")
    office.start()
    until(lambda: dray.heard(start="Good morning"))

    office.run("pair", "--off")
    assert not (office.home / "state/phone.json").exists()
    assert office.sql("SELECT * FROM phone_cards") == [] and len(office.sql("SELECT * FROM channels")) == 1


def test_a_phone_that_has_stopped_working_is_an_incident(office, api):
    dray, phone = office.running(), TelegramPhone(api)
    assert not has_loaded_a_library(office)
    pair(office, phone)

    def failure(number):
        return until(lambda: office.alerts("phone-failing")[number:])[0]["message"]

    def all_clears():
        return [alert for alert in office.alerts("cleared") if alert["clears"] == "phone-failing"]

    api.set(refuses="poison", blocked_by={OWNER})
    for text in ("poison", "after"):
        dray.run("post", "--to", "owner", "--fyi", text)
    assert "you have blocked the bot" in failure(0)
    assert office.json("status")["needs_a_person"]
    office.stop()
    office.start()
    assert "blocked the bot" in office.run("doctor", "--no-test-alert", "--json", code=1).stdout
    assert all_clears() == []
    api.set(blocked_by=set())
    until(all_clears)
    gets(phone, "after")
    assert [shown.text[:33] for shown in phone.shown()[1:]] == [
        "dray fyi:\nThe service refused thi",
        "dray fyi:\nafter",
    ]

    api.set(token="4242:another-made-up-token-Hx82kQ")
    assert "does not take the token" in failure(1)
    dray.run("post", "--to", "owner", "--fyi", "meanwhile")
    until(lambda: len(office.alerts("fyi")) == 3)
    pair(office, TelegramPhone(api))
    gets(phone, "meanwhile")
    until(lambda: len(all_clears()) == 2)

    api.set(has_webhook=True)
    assert "another program" in failure(2)
    gets(phone, "What you write here may not arrive")
    assert not having(phone, "phone-failing")


def has_loaded_a_library(office):
    """Whether the daemon's modules, or `doctor`'s, bring in a service's library."""
    code = (
        "import sys, shiftlog.supervisor.main, shiftlog.cli.commands.pair, shiftlog.cli.commands.doctor;"
        "sys.exit(bool({'telegram', 'nio', 'httpx', 'aiohttp'} & sys.modules.keys()))"
    )
    return bool(subprocess.run([sys.executable, "-c", code], env=office.env).returncode)


@pytest.mark.exhaustive
@pytest.mark.timeout(900)
def test_a_daemon_killed_at_each_step_takes_and_sends_each_message_once(office, phone):
    dray = office.running(habits=CHATTY)
    pair(office, phone)
    office.stop()
    (steps := office.root / "steps").touch()
    doomed = [sys.executable, Path(__file__).parents[1] / "support/doomed_phone.py", steps]
    is_over = threading.Event()

    def keep_starting():
        while not is_over.wait(0.05):
            if not office.daemon or office.daemon.poll() is not None:
                office.spawn(doomed)

    def wait_for(words, buttons=0):
        return until(
            lambda: [one for one in having(phone, words) if len(one.buttons) == buttons], words, 300
        )[-1]

    (keeper := threading.Thread(target=keep_starting)).start()
    try:
        dray.run("ask", "Which bank?", "--choice", "The old one")
        phone.press(wait_for("Which bank?", 1), 0)
        wait_for("All green.")
        dray.habits(raw=True, replies="Noted.")
        phone.write("First")
        wait_for("Noted.")
        ask_leave(office, dray, command="make deploy")
        phone.press(wait_for("make deploy", 2), 0)
        wait_for("Allowed.")
        phone.write("/restart")
        wait_for("handing over")
        dray.handover()
        until(lambda: office.sql("SELECT count(*) FROM phone_cards WHERE is_due") == [(0,)], patience=120)
    finally:
        is_over.set()
        keeper.join()

    assert len(dray.heard(start="[shiftlog:answer]")) == len(dray.heard(start="First")) == 1
    assert decided(office) == [{"behavior": "allow"}] and len(dray.seeds()) == 2
    assert not office.sql("SELECT 1 FROM phone_taken WHERE NOT is_done")
    deaths = len(steps.read_text().splitlines())
    wanted = ["Which bank?", "All green.", "Noted.", "make deploy", "has been answered", "handing over"]
    arrived = [next((words for words in wanted if words in one.text), one.text) for one in phone.shown()[1:]]
    if isinstance(phone, TelegramPhone):  # it cannot tell a repeat, and any death may come in mid-send
        assert len(arrived) <= len(wanted) + deaths
        arrived = [words for words, _ in groupby(arrived)]
    assert arrived == wanted
    assert deaths >= 30
