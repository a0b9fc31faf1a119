import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from shiftlog.cli.dispatch import summaries
from support.office import FAKE_CHAT, Agent

pytestmark = pytest.mark.slow
CHECKOUT = Path(__file__).parents[2]


def test_from_nothing_to_a_running_agent(office):
    shutil.rmtree(office.home)
    assert "shiftlog add" in office.run("status", code=2).stderr
    office.run("init")
    assert office.home.stat().st_mode & 0o777 == 0o700
    office.start()
    dray = Agent(office, "dray")
    dray.habits()
    chat = [sys.executable, FAKE_CHAT, dray.folder, "{seed}"]
    office.run("add", "dray", "--harness", "generic", "--cwd", dray.repo.path, "--", *chat)
    assert dray.settled()["next_restart_at"].endswith("T06:00:00+00:00")
    assert "dray: seed delivered" in office.run("logs", "dray").stdout


def test_the_chat_gets_its_environment_and_instructions(office):
    (office.root / "env").write_text('# keys\nexport FROM_FILE="two words" # why\n')
    dray = office.hire(env={"OWN": "yes"}, env_file=str(office.root / "env"))
    dray.notes.with_name("instructions.md").write_text("<!-- hint -->You own the pricing deck.")
    office.env["NOTIFY_SOCKET"] = str(office.root / "nothing")
    office.start()
    dray.settled()
    dray.tell("sh env > env.txt; ls ${PATH%%:*} > bin.txt; (yes | head -1) 2> pipe.txt")
    seen = dict(line.split("=", 1) for line in (dray.repo.path / "env.txt").read_text().splitlines())
    wanted = {
        "OWN": "yes",
        "FROM_FILE": "two words",
        "SHIFTLOG_AGENT": "dray",
        "SHIFTLOG_NOTES": str(dray.notes),
    }
    assert wanted.items() <= seen.items() and "NOTIFY_SOCKET" not in seen
    assert (dray.repo.path / "bin.txt").read_text() == "shiftlog\n"
    assert (dray.repo.path / "pipe.txt").read_text() == ""
    assert "You own the pricing deck." in dray.seeds()[0] and "hint" not in dray.seeds()[0]


def test_an_agent_can_write_notes_with_a_broken_config(office):
    dray = office.running()
    dray.tell('sh echo [broken > "$SHIFTLOG_HOME/shiftlog.toml"; shiftlog note still here')
    assert dray.notes.read_text().endswith("[dray] still here\n")


@pytest.mark.parametrize("name", summaries([]))
def test_every_command_has_help(office, name):
    assert office.run(name, "--help").stdout.startswith(f"usage: shiftlog {name}")


@pytest.mark.parametrize(
    ("arguments", "code", "expected"),
    [
        (["stauts"], 2, 'Did you mean "status"?'),
        (["status", "drey"], 2, 'Did you mean "dray"?'),
        (["restart"], 2, "--all"),
        (["start", "dray"], 3, "shiftlog run"),
        (["note", "hello"], 2, "--agent"),
        (["note", "--agent", "dray", " "], 2, "no text"),
        (["pickup", "--agent", "dray", "ABCDEF", "x"], 1, "no pick-up code"),
        (["audit", "--since", "lately"], 2, "not a time"),
        (["notes", "--file", "nope.md"], 1, "nope.md: No such file"),
        (["notes", "--file", "."], 1, "not a plain file"),
        (["peek", "dray"], 1, "no chat"),
    ],
)
def test_errors_name_their_cause(office, arguments, code, expected):
    office.hire()
    assert expected in office.run(*arguments, code=code).stderr


def test_a_hook_never_fails(office):
    for given in ("", "not json", "[]", "{}"):
        assert office.run("hook", given=given, env={"SHIFTLOG_AGENT": "nobody"}).stdout == ""


def test_status_fits_80_columns_with_a_long_name(office):
    agent = office.running("a-very-long-name-for-the-pricing-agent-2", restart_at="0 0 1 1 *")
    agent.restart()
    assert max(map(len, office.run("status").stdout.splitlines())) <= 80


def test_the_demo_runs_from_a_wheel_outside_the_checkout(office):
    """Built from the sdist, as pip does, and unpacked where only the wheel's own files can be found."""

    def build(kind, source):
        subprocess.run(
            [sys.executable, "-m", "hatchling", "build", "-t", kind, "-d", office.root],
            cwd=source,
            check=True,
        )

    build("sdist", CHECKOUT)
    shutil.unpack_archive(next(office.root.glob("*.tar.gz")), office.root / "sdist")
    build("wheel", next((office.root / "sdist").iterdir()))
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", office.root / "venv"], check=True)
    site = next(office.root.glob("venv/lib/*/site-packages"))
    shutil.unpack_archive(next(office.root.glob("*.whl")), site, "zip")
    (site / "libraries.pth").write_text(os.path.dirname(pytest.__path__[0]))

    done = subprocess.run(
        [office.root / "venv/bin/python", "-m", "shiftlog", "demo"],
        cwd="/",
        env=office.env,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    assert "2 restarts: 1 wrote notes, 1 forced, 2 receipts verified." in done.stdout
    assert 'Not in the notes: "Put the new figures in the pricing deck"' in done.stdout
    scratch = done.stdout.partition("to the very end: ")[2].partition("/agents/")[0]
    assert scratch and not os.path.exists(scratch)
    assert (site / "shiftlog/_data/systemd/shiftlog.service").exists()
