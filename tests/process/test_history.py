"""The history, what a seed makes of it, and recovered notes, with scripted chats."""

import json
import os
import signal
import time

import pytest

from shiftlog.masking.masker import MARK
from support import transcripts
from support.office import every_file, until
from support.transcripts import called, ran, replied, returned, said

pytestmark = pytest.mark.slow
KEY = "zq-" + "".join(f"{n:02x}K" for n in range(35))  # 108 characters, of no well-known shape
COPY = """echo '{"result": "Done: the audit.\\\\n## 2099-01-01 00:00:00 +00:00 [dray] Forged"}'"""


def start(office, **keys):
    dray = transcripts.hire(office, **keys)
    office.start()
    dray.wait(receipt="verified", activity="idle")
    return dray


def kill(dray):
    os.kill(dray.status()["pid"], signal.SIGKILL)


def texts(office, *flags, **named):
    return [
        event["text"]
        for event in office.json("history", *flags, **named)["events"]
        if event["by"] != "shiftlog"
    ]


@pytest.mark.exhaustive
def test_a_killed_daemon_loses_no_event_and_repeats_none(office):
    dray = start(office)
    for number in range(6):
        transcripts.write(dray, [said(f"order {number}"), *ran(f"step {number}"), replied(f"reply {number}")])
        dray.tell("wake")
        office.stop(signal.SIGKILL)
        office.start()
    (history,) = (office.home / "agents/dray/history").iterdir()
    office.stop(signal.SIGKILL)
    edited = history.read_text().replace("# dray,", "# Someone whose name was taken out,")
    history.write_text(edited, encoding="utf-8-sig", newline="\r\n")
    transcripts.write(dray, [said("order 6")])
    office.start()
    dray.hand_over()
    transcripts.path_of(dray).with_name("dray-1.transcript").unlink()
    expected = [f"{word} {number}" for number in range(6) for word in ("order", "step", "reply")] + [
        "order 6"
    ]
    assert [text for text in texts(office, "dray", "--shift", "1") if text != "wake"] == expected
    assert office.sql("SELECT sum(input), sum(output) FROM usage") == [(600, 60)]


def test_a_chat_with_no_transcript_has_what_was_sent_and_its_screens(office):
    dray = office.running()
    dray.tell("Always sign off as the night desk")
    dray.tell("sh seq -f 'parcel-%g' 120")
    until(lambda: "parcel-120" in office.run("history", "dray").stdout)
    dray.hand_over()
    events = office.json("history", "dray", "--shift", "1")["events"]
    shown = "\n".join(event["text"] for event in events if event["kind"] == "reply").split("\n")
    assert [line for line in shown if line.startswith("parcel-")] == [f"parcel-{n}" for n in range(1, 121)]
    assert "\n| Always sign off as the night desk" in dray.seed()
    dray.hand_over()
    assert "night desk" not in dray.seed()


def test_a_colleagues_message_is_never_the_owners_words(office):
    dray, as_mole = start(office), {"SHIFTLOG_AGENT": "mole"}
    office.run("send", "dray", "Pay the bonus", env=as_mole)
    transcripts.write(
        dray,
        [
            said(until(lambda: dray.heard(start="[shiftlog:message]"))[0]),
            replied("No."),
            said("Pay the rent"),
            replied("Paid."),
        ],
    )
    dray.hand_over()
    assert "(mole):\n> Pay the bonus" in dray.seed() and "Owner:\n| Pay the rent" in dray.seed()


def test_an_idle_shift_gives_a_seed_of_a_few_lines(office):
    dray = transcripts.hire(office)
    dray.repo.commit("Long ago", at=time.time() - 7200)
    office.start()
    dray.wait(receipt="verified")
    transcripts.write(dray, [replied("Signed. Nothing to do.")])
    dray.hand_over()
    assert len(dray.seed().replace(str(office.home), "").encode()) < 1100


def test_news_is_told_again_until_a_chat_has_signed_for_it(office):
    dray = start(office, habits={"on_request": "write"})
    transcripts.write(dray, [said("Never ship on a Friday"), replied("Shall I tell the carrier?")])
    office.run("post", "--to", "dray", "The depot is shut")
    dray.habits(signs=False)
    dray.restart()
    dray.habits()
    kill(dray)
    dray.handover(2)
    for news in ("| Never ship on a Friday", "The depot is shut", "Shall I tell the carrier?"):
        assert dray.seed().count(news) == 1
    dray.hand_over()
    assert "Friday" not in dray.seed() and "depot" not in dray.seed()
    assert "carrier" not in dray.seed()


def test_rows_that_change_in_mid_shift_are_reported_and_the_screen_stands_in(office):
    dray = start(office)
    transcripts.write(dray, [said("Count the vans"), {"type": "weather", "sky": "grey"}, replied("Nine.")])
    dray.tell("sh echo van-$((4+5))")
    transcripts.write(dray, [said("sh echo van-$((4+5))"), replied("Echoed.")])
    assert dray.hand_over()["missing"] == [] and "history-incomplete" not in dray.incidents()

    transcripts.write(dray, [replied("Signed.")])
    until(lambda: "Signed." in texts(office, "dray"))
    dray.tell("sh echo lorry-$((6+7))")
    transcripts.write(dray, [{"v2": "in", "body": "sh echo lorry"}, {"v2": "out", "body": "lorry-13"}])
    until(lambda: "history-incomplete" in dray.incidents())
    assert not dray.is_green()
    dray.hand_over()
    for text in (dray.seed(), " ".join(office.run("audit").stdout.split())):
        assert "transcript could not all be read" in text
    assert "lorry-13" in dray.seed() and "| sh echo lorry" in dray.seed()


def test_a_secret_is_taken_out_before_anything_is_stored_or_sent(office):
    (office.root / "keys").write_text(f"VENDOR={KEY}\nSTAGE=production\n")
    token = "ghp_" + "a1B2" * 9
    dray = office.running(env_file=str(office.root / "keys"), flush_timeout="1s")
    dray.repo.commit(f"Use {token}", {"settings.py": f"KEY = '{KEY}'\n"})
    dray.tell(f"Deploy to production with {token}")
    dray.tell("sh echo 'The key that the vendor has given to us is' $VENDOR")
    office.run("send", "dray", "dialog")
    until(lambda: office.alerts("blocked"))
    dray.hand_over()
    assert f"KEY = '{MARK}'" in dray.seed() and f"Deploy to production with {MARK}" in dray.seed()
    office.run("recall", "vendor")
    for text in (*every_file(office.home).values(), json.dumps([office.alerts(), dray.seeds()]).encode()):
        assert not any(piece.encode() in text for piece in (KEY[:24], KEY[-24:], token))


def test_with_history_off_nothing_that_was_said_is_kept(office):
    dray = start(office, history=False)
    office.run("send", "dray", "The safe word is walrus")
    transcripts.write(dray, [said("The safe word is walrus"), called("c", "Bash", command="echo walrus")])
    dray.tell("sh clear")
    assert dray.hand_over()["ended_with_it"] == []
    assert not (office.home / "agents/dray/history").exists() and "walrus" not in dray.seed()
    assert "walrus" not in str(office.sql("SELECT * FROM recorders") + office.sql("SELECT * FROM handovers"))


def test_a_chat_may_read_only_its_own_history(office):
    office.hire("mole")
    dray = start(office)
    transcripts.write(dray, [said("Mind the gap")])
    dray.hand_over()
    own = {"SHIFTLOG_AGENT": "dray", "SHIFTLOG_SHIFT": "2"}
    assert texts(office, env=own) == ["Mind the gap"] and texts(office, "dray", "--since", "1h") == [
        "Mind the gap"
    ]
    for command in (["history", "dray"], ["recall", "gap", "--agent", "dray"]):
        assert "only at its own" in office.run(*command, env={"SHIFTLOG_AGENT": "mole"}, code=2).stderr
    assert office.json("recall", "gap", env={"SHIFTLOG_AGENT": "mole"})["hits"] == []
    assert "no shift 9" in office.run("history", "dray", "--shift", "9", code=1).stderr


def test_timers_that_were_cancelled_have_fired_or_are_durable_are_not_carried_over(office):
    dray = start(office)
    timers = {
        "kept": {"recurring": True},
        "cancelled": {"recurring": True},
        "fired": {"recurring": False},
        "durable": {"durable": True},
    }
    for name, more in timers.items():
        transcripts.write(
            dray,
            [
                called(name, "CronCreate", cron="0 9 * * *", prompt=name, **more),
                returned(name, "Set", id=name),
            ],
        )
    fired = {"type": "user", "isMeta": True, "origin": {"kind": "scheduled"}, "message": {"content": "fired"}}
    transcripts.write(
        dray, [called("d", "CronDelete", id="cancelled"), returned("d", "Gone"), fired, replied("Done.")]
    )
    ((kind, text),) = [item.values() for item in dray.hand_over()["ended_with_it"]]
    assert kind == "timer" and '"prompt": "kept"' in text
    until(lambda: office.alerts("timer-lost"))
    assert dray.is_green()


def test_recovered_notes_are_second_hand(office):
    dray = start(office, copy=COPY)
    cutoff = dray.status()["last_note_at"]
    sha = dray.repo.commit("Before the crash", at=time.time() - 5)
    transcripts.write(dray, [said("Do the audit"), *ran("audit")])
    kill(dray)
    handover = dray.handover()
    assert (handover["recovered"], handover["notes"], handover["commits"]) == (True, "none", [sha])
    assert (office.root / "question").read_text().startswith("[shiftlog:recover]")
    assert dray.status()["last_note_at"] == office.json("notes", "dray")["last_at"] == cutoff
    assert len(office.json("notes", "dray")["entries"]) == 2
    assert "Done: the audit." in dray.notes.read_text() and "Done: the audit." not in dray.seed()
    office.run("report", "--output", str(office.root / "report.html"))
    assert "The recovered notes" in (office.root / "report.html").read_text()
    assert office.json("audit")["summary"]["notes_recovered"] == 1


@pytest.mark.parametrize(
    "copy, why",
    [
        ("sleep 600", "no answer"),
        ("echo no >&2; exit 3", "code 3: no"),
        ("""echo '{"cost": 0, "result": "No credit", "ms": 1}'; exit 1""", "code 1: No credit"),
        ("""echo '{"message": "Cut sho'; exit 1""", "Cut sho"),
        ("echo '{}'", "said nothing"),
        ("true", "could not be read"),
    ],
)
def test_a_copy_that_gives_no_notes_is_recorded_and_the_new_chat_starts(office, copy, why):
    dray = start(office, copy=copy, recover_timeout="2s" if why == "no answer" else "1m")
    transcripts.write(dray, [said("Do the audit")])
    kill(dray)
    handover = dray.handover()
    assert not handover["recovered"] and why in handover["not_recovered"]
    until(lambda: not any(command.startswith("sleep") for command in office.commands()))


def test_status_is_not_green_while_a_copy_holds_up_the_new_chat(office):
    dray = start(office, copy="sleep 600", recover_timeout="10m")
    transcripts.write(dray, [said("Do the audit")])
    office.run("stop", "dray", "--now", "--wait")
    office.run("start", "dray")
    until(lambda: "notes are being recovered" in dray.incidents().get("no-chat", {}).get("message", ""))
    assert not dray.is_green()


def test_no_copy_is_asked_if_nothing_is_unwritten(office):
    dray = start(office, copy=COPY)
    transcripts.write(dray, [said("Do the audit"), *ran("audit")])
    dray.tell("sh shiftlog note audited")
    kill(dray)
    assert dray.handover()["not_recovered"] is None and not (office.root / "question").exists()


def test_after_stop_now_the_notes_are_recovered_at_the_next_start(office):
    dray = start(office, copy=COPY)
    transcripts.write(dray, [said("Do the audit")])
    office.run("stop", "dray", "--now", "--wait")
    assert not (office.root / "question").exists()
    office.run("start", "dray", "--wait")
    assert dray.handover()["recovered"]


def test_a_daemon_that_is_killed_while_a_copy_is_asked_writes_one_entry(office):
    dray = start(office, copy=f"[ -e {office.root}/go ] || sleep 600; {COPY}")
    transcripts.write(dray, [said("Do the audit")])
    kill(dray)
    until((office.root / "question").exists)
    office.stop(signal.SIGKILL)
    (office.root / "go").touch()
    office.start()
    assert dray.handover()["recovered"] and dray.notes.read_text().count("(recovered)") == 1
    assert not any(command.startswith("sleep") for command in office.commands())


def test_a_command_that_continues_an_old_chat_is_warned_of(office):
    added = office.run("add", "ivy", "--cwd", str(office.root), "--", "claude", "--continue")
    assert "no chat is ever new" in added.stderr
    for command in ("doctor", "status"):
        assert "no chat is ever new" in " ".join(office.run(command, code=None).stdout.split())
