"""The holder's protocol, on real terminals."""

import os
import signal

import pytest

from shiftlog.errors import ShiftlogError
from shiftlog.home import Home
from shiftlog.terminal import recording
from shiftlog.terminal.client import HolderClient
from shiftlog.terminal.sweep import marker
from support.office import until


@pytest.fixture
def hold(office):
    def start(script, name="dray", shift=1, cwd=office.root):
        home = Home(office.home)
        home.private(name).mkdir(parents=True, exist_ok=True)
        holder = HolderClient(home, name)
        holder.start(shift, ["/bin/sh", "-c", script], cwd, office.env | marker(home, name, shift))
        return holder

    return start


def output(holder, since=0):
    with holder.connect() as connection:
        return connection.ask("read", since=since)[1]


def test_it_keeps_the_last_words_and_the_exit_status(hold):
    holder = hold("echo goodbye; exit 7")
    until(lambda: holder.status().exit == 7)
    assert output(holder) == b"goodbye\r\n" and output(holder, 4) == b"bye\r\n"
    assert holder.release() and holder.status() is None


def test_a_second_copy_is_impossible(hold):
    first = hold("cat").status()
    with pytest.raises(ShiftlogError, match="earlier chat"):
        hold("cat", shift=2)
    assert hold("cat").status().pid == first.pid


def test_a_living_chat_is_not_released(hold):
    holder = hold("cat")
    assert not holder.release()
    assert holder.status().exit is None


def test_a_missing_folder_is_an_error_and_leaves_nothing(hold, office):
    with pytest.raises(ShiftlogError, match="gone: No such file"):
        hold("cat", cwd=office.root / "gone")
    until(lambda: not office.processes())


def test_it_drains_with_nobody_reading_and_replays_the_modes(hold):
    holder = hold(r"printf '\033[?1049h\033[?2004h\033[>1u\033]0;title\007'; seq 300000; cat")
    until(lambda: output(holder).endswith(b"300000\r\n"))
    replay = output(holder)
    assert replay.startswith(b"\x1b[?1049h\x1b[?2004h\x1b[>1u\x1b]0;title\x07")
    assert len(replay) < recording.CAPACITY + 100 < holder.status().end


def test_exit_is_not_end_of_output(hold):
    holder = hold("exec 0<&- 1>&- 2>&-; sleep 600")
    assert holder.status().exit is None
    os.kill(holder.status().pid, signal.SIGKILL)
    until(lambda: holder.status().exit == -9)


def test_keys_wait_for_a_lease_and_a_repeated_id_is_ignored(hold):
    holder = hold("cat")
    with holder.connect() as viewer, holder.connect() as rival:
        with holder.connect() as writer:
            assert writer.ask("write", b"x", id="0")[0]["result"] == "no-lease"
            assert writer.ask("lease")[0]["granted"] and not rival.ask("lease")[0]["granted"]
            viewer.send("keys", b"person")
            viewer.ask("status")
            assert [writer.ask("write", b"ours ", id="1")[0]["result"] for _ in "ab"] == ["written", "repeat"]
            until(lambda: output(holder) == b"ours ")
            assert writer.ask("write", b"\r", id="2", seen=0)[0]["result"] == "changed"
        until(lambda: output(holder) == b"ours person")
    assert holder.status().unsent == "person"


def test_a_chat_that_reads_nothing_does_not_block_it(hold):
    holder = hold("stty raw -echo; echo ready; sleep 600")
    until(lambda: output(holder))
    with holder.connect() as writer:
        writer.ask("lease")
        writer.ask("write", b"x" * 200_000, id="1")
    assert holder.status().backlog > 0


@pytest.mark.parametrize("nonsense", [b"\xff\n", b"[]\n", b'{"op": "read"}\n', b'{"bytes": -1}\n'])
def test_a_confused_client_costs_the_chat_nothing(hold, nonsense):
    holder = hold("cat")
    with holder.connect() as connection:
        connection.socket.sendall(nonsense)
        assert connection.socket.recv(1) == b""
    assert holder.ask("from-the-future")["error"] == "unknown request"
    assert holder.status().exit is None


def test_a_long_home_gets_a_short_private_socket(hold):
    holder = hold("exit 0", name="n" * 90)
    assert len(str(holder.address)) <= 103
    assert holder.address.stat().st_mode & 0o077 == holder.address.parent.stat().st_mode & 0o077 == 0
    until(holder.release)


def test_a_repaint_narrows_the_terminal_and_restores_it(hold):
    holder = hold("trap 'stty size' WINCH; echo ready; while :; do sleep 0.02; done")
    until(lambda: output(holder))
    with holder.connect() as connection:
        connection.send("repaint")
    until(lambda: output(holder) == b"ready\r\n40 119\r\n40 120\r\n")
