"""`doctor --rehearse`, and wrappers, with a scripted chat."""

import shutil
import sys

import pytest

from shiftlog import bundled
from support import transcripts
from support.office import alive, until

pytestmark = pytest.mark.slow


def steps(office, code):
    return {
        check["check"]: check for check in office.json("doctor", "--rehearse", "dray", code=code)["checks"]
    }


def test_it_disturbs_neither_the_live_chat_nor_its_files(office):
    dray = office.running()
    dray.wait(receipt="verified")
    pid, notes = dray.status()["pid"], dray.notes.read_bytes()
    said = office.run("doctor", "--rehearse", "dray")
    assert "spends a few tokens" in " ".join(said.stderr.split())
    assert [line.split()[:2] for line in said.stdout.split("\n") if line.startswith("  ok")] == [
        ["ok", step] for step in ("start", "receipt", "message", "note")
    ]
    assert (dray.status()["pid"], dray.notes.read_bytes(), dray.handovers()) == (pid, notes, [])
    assert not list(office.root.rglob("shiftlog-rehearsal-*")) and dray.is_green()
    rehearsers = {record["pid"] for record in dray.records("start")} - {pid}
    assert len(rehearsers) == 1 and not any(map(alive, rehearsers))


def test_it_fails_if_the_transcript_cannot_be_read(office):
    transcripts.hire(office)
    *passed, failed = steps(office, 1).values()
    assert len(passed) == 4 and failed["check"] == "history" and "transcript" in failed["message"]


@pytest.mark.exhaustive
@pytest.mark.parametrize(
    ("habits", "step", "why"),
    [
        ({"exits_at_once": 3}, "start", "cannot find my settings"),
        ({"opens_with_dialog": True}, "start", "run the installer?"),
        ({"signs": False}, "receipt", "has not signed"),
        ({"raw": True, "drops_enter": "always"}, "message", "did not act on Enter"),
        ({"on_request": "touch"}, "note", "wrote no notes"),
    ],
)
def test_it_says_which_step_failed_and_why(office, habits, step, why):
    timeouts = {"receipt": {"receipt_timeout": "2s"}, "note": {"flush_timeout": "2s"}}
    office.hire(habits=habits, **timeouts.get(step, {}))
    *passed, failed = steps(office, 1).values()
    assert (failed["check"], failed["result"]) == (step, "failed") and why in failed["message"]
    assert all(check["result"] == "ok" for check in passed) and failed["fix"]


def test_it_will_not_join_the_live_conversation(office):
    office.hire(harness="claude", command=["claude", "--continue"])
    assert "live chat's conversation" in steps(office, 1)["set-up"]["message"]


@pytest.fixture
def wrapped(office):
    """An agent whose harness, `my-chat`, is started by a script."""

    def hire(script, **keys):
        dray = office.hire(typed_seed=True, **keys)
        table = office.config["agents"]["dray"]
        (office.root / "my-chat").symlink_to(sys.executable)
        (office.root / "wrap").write_text(
            script.format(chat=f"{office.root}/my-chat {' '.join(table['command'][1:])}")
        )
        generic = (bundled.folder("agents") / "profiles/generic.toml").read_text()
        (office.root / "mine.toml").write_text(
            f'command = ["my-chat"]\narguments = ["--told", "{{instructions_file}}"]\n{generic}'
        )
        table |= {
            "harness": str(office.root / "mine.toml"),
            "command": [shutil.which("sh"), str(office.root / "wrap")],
        }
        office.save()
        office.start()
        return dray

    return hire


def test_a_wrapper_that_drops_its_arguments_is_named_until_it_is_mended(office, wrapped):
    dray = wrapped("{chat}\n")
    alert = until(lambda: office.alerts("bad-wrapper"))[0]
    assert "did not pass shiftlog's arguments on to my-chat" in alert["message"] and not dray.is_green()
    (office.root / "wrap").write_text((office.root / "wrap").read_text().strip() + ' "$@"\n')
    dray.hand_over()
    until(dray.is_green)


def test_a_wrapper_that_hides_the_home_is_named(office, wrapped):
    dray = wrapped('echo "Error: no such file: $2"; exit 1\n', max_crashes=1)
    dray.wait(state="failed")
    assert f"seems not to see {office.home}" in dray.incidents()["failed"]["message"]
