"""What a newcomer meets, and an upgrade."""

import shutil
import subprocess
from pathlib import Path

import psutil
import pytest

import shiftlog
from support.office import Repo, alive, until

pytestmark = pytest.mark.slow


def test_add_warns_of_a_harness_that_is_logged_out_and_ends_with_the_next_step(office):
    (office.root / "bin").mkdir()
    (office.root / "bin/claude").write_text("#!/bin/sh\necho '{\"loggedIn\": false}'\n")
    (office.root / "bin/claude").chmod(0o755)
    added = office.run("add", "dray", env={"PATH": f"{office.root}/bin:/usr/bin:/bin"})
    assert "claude is logged out" in added.stderr and added.stdout.splitlines()[-1].startswith("Next: ")
    assert "the daemon is not running" in office.run("attach", "dray", code=1).stderr


def test_an_agent_is_named_in_either_way(office):
    office.hire()
    for command in ("read", "notes", "schedule", "audit", "history", "usage"):
        assert office.run(command, "dray").stdout == office.run(command, "--agent", "dray").stdout != ""
    assert office.run("read", "dray", "notes").stdout == office.run("read", "notes", "--agent=dray").stdout
    assert "is not notes" in office.run("read", "noets", env={"SHIFTLOG_AGENT": "dray"}, code=2).stderr


def test_help_leads_with_the_daily_commands(office):
    short, full = office.run("--help").stdout, office.run("--help", "--all").stdout
    assert short.index("status") < short.index("demo") and "hook" not in short and "hook" in full
    assert max(map(len, short.splitlines())) <= 80 and len(short.splitlines()) < 35


def test_service_restart_replaces_the_released_daemon_and_no_chat(office, release):
    upgrade = release.take_over(office)
    dray = office.running()
    pid, old = dray.wait(receipt="verified")["pid"], office.daemon
    upgrade()
    try:
        assert "The chats ran on" in office.run("service", "restart").stdout
        assert old.wait(60) == 0 and office.json("status")["daemon"]["version"] == shiftlog.__version__
        assert dray.settled()["pid"] == pid and dray.hand_over()["notes"] == "written"
    finally:
        psutil.Process(new := office.json("status")["daemon"]["pid"]).kill()
        until(lambda: not alive(new))


def test_upgrade_installs_what_it_has_pulled_and_does_nothing_if_given_an_argument(office):
    origin, clone = Repo(office.root / "origin", office.env), office.root / "clone"
    origin.commit("Old", {"scripts/install": "#!/bin/sh\necho old\n"})
    (origin.path / "scripts/install").chmod(0o755)
    shutil.copy(Path(__file__).parents[2] / "scripts/upgrade", origin.path / "scripts")
    origin.git("add", "scripts")
    origin.git("commit", "-m", "Add the script under test")
    origin.git("clone", ".", clone)
    origin.commit("New", {"scripts/install": "#!/bin/sh\necho new\n"})

    def upgrade(*arguments):
        command = [clone / "scripts/upgrade", *arguments]
        return subprocess.run(command, env=office.env, cwd=office.root, capture_output=True, text=True)

    refused = upgrade("--help")
    assert (refused.returncode, refused.stdout) == (2, "") and "takes no arguments" in refused.stderr
    assert "old" in (clone / "scripts/install").read_text()
    done = upgrade()
    assert (done.returncode, done.stdout.splitlines()[-1]) == (0, "new")
