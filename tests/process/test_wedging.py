"""Nothing outside can wedge the daemon: not a pattern, a git filter, a command or an upgrade."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

from support.office import alive, until

pytestmark = pytest.mark.slow
SUPPORT = Path(__file__).parents[1] / "support"


def sleepers(number):
    return [one for one in psutil.process_iter(["cmdline"]) if one.info["cmdline"] == ["sleep", number]]


def test_a_verbose_pattern_with_a_comment_works(office):
    dray = office.running(ready=r"(?x) >\ $  # prompt")
    dray.restart()
    assert dray.handover()["notes"] == "written"


def test_a_pattern_that_never_finishes_costs_only_its_own_agent(office):
    other = office.hire("other")
    dray = office.running(ready=r"(?:(?:@|@@|@@@)+[!?]|> )$")
    pid = dray.status()["pid"]
    office.run(
        "send", "dray", "sh printf '@%.0s' $(seq 100); echo '!?'", code=None
    )  # it may meet the pattern too
    assert "takes too long" in until(lambda: office.alerts("daemon-stuck"))[0]["message"]
    other.restart()
    assert other.handover()["notes"] == "written" and other.is_green() and not dray.is_green()
    office.run("stop", "dray", "--now", "--wait")
    assert not alive(pid)


def hang_filter(agent, number):
    agent.repo.commit("Tracked", {"data.bin": "one\n", ".gitattributes": "*.bin filter=slow\n"})
    agent.repo.git("config", "filter.slow.clean", f"sleep {number}; cat")
    (agent.repo.path / "data.bin").write_text("two\n")


def test_a_git_filter_that_hangs_costs_only_the_uncommitted_work(office):
    dray = office.running(catch_up_timeout="5s", habits={"on_request": "ignore"}, flush_timeout="1s")
    hang_filter(dray, "721")
    dray.restart()
    row = dray.handover()
    assert "Tester: Tracked" in dray.seeds()[1] and "Uncommitted work could not be read" in dray.seeds()[1]
    assert "took too long" in row["missing"][0] and "Missing" in office.run("audit").stdout
    assert dray.incidents()["catch-up-incomplete"]["severity"] == "notice"
    until(lambda: not sleepers("721"))
    dray.repo.git("config", "--unset", "filter.slow.clean")
    dray.configure(catch_up_timeout="1m")
    dray.restart()
    assert "catch-up-incomplete" not in dray.incidents()


@pytest.mark.parametrize(("slow", "number"), [("filter", "722"), ("command", "723")])
def test_stop_now_calls_off_a_slow_catch_up(office, slow, number):
    dray = office.running(catch_up_timeout="5m")
    if slow == "filter":
        hang_filter(dray, number)
    else:
        dray.configure(catch_up=[{"command": f"sh -c 'sleep {number}; :'", "timeout": "2m"}])
    office.run("restart", "dray")
    until(lambda: sleepers(number))
    office.run("stop", "dray", "--now")
    dray.wait(state="stopped")
    until(lambda: not sleepers(number))
    assert len(dray.heard("start")) == 1 and office.processes() == []


@pytest.fixture
def own_python(office):
    """A Python whose standard library can be taken away, as an upgrade would."""
    place, library = office.root / "python", Path(os.__file__).parent
    for version in ("old", "new"):
        (place / version / "bin").mkdir(parents=True)
        shutil.copy(os.path.realpath(sys.executable), place / version / "bin/python")
        (place / version / "lib" / library.name / "site-packages").mkdir(parents=True)
        for item in (*library.iterdir(), *library.parent.glob("libpython*")):
            link = place / version / item.relative_to(library.parents[1])
            if not link.exists():
                link.symlink_to(item)
        paths = f"{Path(__file__).parents[2] / 'daemon'}\n{os.path.dirname(pytest.__path__[0])}\n"
        (place / version / "lib" / library.name / "site-packages/ours.pth").write_text(paths)
    (place / "python").symlink_to(place / "old/bin/python")
    prefix = subprocess.run(
        [place / "python", "-c", "import sys; print(sys.prefix)"], capture_output=True, text=True
    )
    if prefix.stdout.strip() != str(place / "old"):
        pytest.skip("this build of Python cannot be moved")
    return place


@pytest.mark.exhaustive
@pytest.mark.parametrize(
    "what", ["library removed", "python removed", "upgraded", "upgraded under a service"]
)
def test_python_goes_from_under_the_daemon(office, own_python, what):
    if what.endswith("service"):
        office.env["NOTIFY_SOCKET"] = str(office.root / "nobody-listens")
    command, dray = [str(own_python / "python"), "-m", "shiftlog"], office.hire()
    office.start(command)
    pid = dray.wait(receipt="verified", activity="idle")["pid"]
    shutil.rmtree(own_python / ("old/lib" if what == "library removed" else "old"))
    if what.startswith("upgraded"):
        (own_python / "python").unlink()
        (own_python / "python").symlink_to(own_python / "new/bin/python")
    if what.endswith("service"):
        office.run("restart", "dray", code=None)
        assert office.daemon.wait(60) == 75 and alive(pid) and dray.requests() == []
        office.start(command)
        office.run("restart", "dray")
        assert dray.handover()["notes"] == "written"
    else:
        assert "Python" in office.run("restart", "dray", "--wait", code=1).stderr
        assert dray.status()["pid"] == pid and dray.requests() == [] and not dray.is_green()
        assert office.daemon.poll() is None


def test_the_old_chat_is_kept_when_nothing_can_be_made_in_the_home(office):
    dray = office.hire()
    office.start([sys.executable, str(SUPPORT / "full_disk.py")])
    pid = dray.wait(receipt="verified", activity="idle")["pid"]
    (office.home / "no-inodes").touch()
    assert "no file can be made" in office.run("restart", "dray", "--wait", code=1).stderr
    assert dray.status()["pid"] == pid and dray.requests() == []


def test_the_event_loop_touches_no_file_or_database(office):
    office.config["alerts"] |= {"digest_at": "07:00", "heartbeat_url": "http://127.0.0.1:9/"}
    office.config["metrics_file"] = "shiftlog.prom"
    dray = office.hire(habits={"on_request": "ignore"}, flush_timeout="1s", restart_at="06:00")
    office.start([sys.executable, str(SUPPORT / "watched_daemon.py")])
    dray.settled()
    dray.queue("hello")
    office.hire("new", restart_at="07:00")
    office.run("reload")
    dray.restart()
    office.run("doctor", code=None)
    office.run("stop", "--all", "--now", "--wait", "--until", "1h")
    until(lambda: office.alerts("forced"))
    seen = (office.home / "blocking-calls").read_text().splitlines()
    assert [call for call in seen if call.startswith("loop") and "'__init__', 'serve'" not in call] == []
    assert {"thread open", "thread sqlite", "thread stat"} <= {" ".join(call.split()[:2]) for call in seen}
