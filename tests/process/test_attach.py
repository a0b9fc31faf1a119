"""A person at a chat: attach, and drafts."""

import itertools
import signal
import subprocess
import termios

import pytest

from support.office import SHIFTLOG, until
from support.seat import Seat

pytestmark = pytest.mark.slow
MODES = r"sh printf '\033[?1049h\033[?1002h\033[?1006h\033[>1u\033[6n'"


@pytest.mark.parametrize("leave", ["\x1d", "\x1b[93;5u", "\x1b[27;5;93~", signal.SIGTERM, signal.SIGHUP])
def test_modes_are_replayed_and_the_terminal_is_restored(office, leave):
    dray = office.running(habits={"raw": True})
    dray.tell(MODES)
    office.stop()  # it needs no daemon
    with Seat(office, "dray") as seat:
        until(lambda: seat.read() and b"\x1b[>1u" in seat.output)
        assert not termios.tcgetattr(seat.process.child_fd)[3] & termios.ICANON
        seat.types(leave) if isinstance(leave, str) else seat.process.kill(leave)
        assert seat.exit_code() == (0 if isinstance(leave, str) else 130)
        assert termios.tcgetattr(seat.process.child_fd)[3] & termios.ICANON
    replay, _, after = seat.output.partition(b"\x1b[<1u")
    for mode in (b"1049", b"1002", b"1006", b"2004"):
        assert b"\x1b[?%sh" % mode in replay and b"\x1b[?%sl" % mode in after
    assert b"\x1b[6n" not in replay  # an old question is not asked again


def test_several_viewers_sizes_and_read_only(office):
    dray = office.running()
    with (
        Seat(office, "dray", size=(20, 70)) as first,
        Seat(office, "dray", "--read-only", size=(9, 50)) as watcher,
    ):
        first.sees("Signed for")
        watcher.sees("Signed for")
        watcher.types("from the watcher\r")
        first.types("sh stty size < /dev/tty\r")
        watcher.sees("20 70")
        first.process.setwinsize(25, 90)
        until(lambda: first.types("sh stty size < /dev/tty\r") or "25 90" in first.read())
    until(lambda: dray.tell("sh stty size < /dev/tty") or "40 120" in dray.screen())
    assert "from the watcher" not in dray.heard()


def test_a_viewer_that_reads_nothing_does_not_stall_the_chat(office):
    dray = office.running()
    with Seat(office, "dray") as seat:
        seat.sees("Signed for")
        dray.tell("sh seq 600000")
        seat.sees("600000\n>")
        assert len(seat.output) < 2_000_000  # it skipped ahead


def test_it_stays_attached_across_a_handover_and_ends_with_a_stop(office):
    dray = office.running()
    with Seat(office, "dray") as seat:
        seat.sees("Signed for")
        dray.restart()
        dray.handover()
        dray.settled()
        until(lambda: seat.read() and seat.output.count(b"Signed for") == 2)
        seat.types("sh echo shift=$SHIFTLOG_SHIFT\r")
        seat.sees("shift=2")
        office.run("stop", "dray")
        assert seat.exit_code() == 0 and b"The chat has ended." in seat.output


def test_typing_defers_a_handover_and_mouse_reports_do_not(office):
    dray = office.running(habits={"raw": True}, quiet_for="1h", defer_limit="1h")
    with Seat(office, "dray") as seat:
        seat.sees("Signed for")
        seat.types("\x1b[I\x1b[<35;1;1M")
        until(lambda: seat.read() and b"\x1b[<35;1;1M" in seat.output)
        office.schedule(dray)
        dray.handover()
        dray.settled()
        until(lambda: seat.read() and seat.output.count(b"Signed for") == 2)
        seat.types("hello\r")
        until(lambda: "hello" in dray.heard("done"))
        office.schedule(dray)
        dray.wait(detail="someone is typing")
        assert "deferred: someone is typing" in office.run("status").stdout and len(dray.handovers()) == 1


@pytest.mark.parametrize("raw", [False, True])
def test_a_draft_is_never_sent_and_never_lost(office, raw):
    dray = office.running(habits={"raw": raw})
    draft = "if a > b then " + "think " * 28 + "again"
    with Seat(office, "dray") as seat:
        seat.sees("Signed for")
        seat.types(draft)
        seat.sees("again")
        assert "draft is in the input box" in office.run("send", "dray", "hello", code=1).stderr
        dray.restart()
    row = dray.handover()
    assert (row["draft"], row["notes"]) == (draft, "written")
    assert not any("think" in message for message in dray.heard()) and draft in office.run("audit").stdout


def test_no_key_is_lost_by_someone_who_types_through_a_handover(office):
    dray = office.running(habits={"raw": True}, typed_seed=True)
    letters = (chr(code) for code in itertools.count(0x4E00))  # each one different
    typed = []
    with Seat(office, "dray", size=(50, 200)) as seat:
        seat.sees(">")

        def type_until(condition):
            def type_one():
                typed.append(next(letters))
                seat.types(typed[-1])
                seat.read()
                return condition()

            until(type_one)

        type_until(lambda: len(typed) > 5)
        restart = subprocess.Popen([*SHIFTLOG, "restart", "dray", "--wait"], env=office.env)
        type_until(lambda: restart.poll() is not None)
        seat.sees(typed[-1])
        row = dray.handover()
        kept = row["draft"] + seat.read()
    assert row["notes"] == "written" and [key for key in typed if key not in kept] == []
    assert not set(typed) & set("".join(dray.heard()))


def test_keys_that_no_chat_took_are_given_back(office):
    dray = office.running(backoff="1h")
    dray.habits(exits_at_once=1)
    with Seat(office, "dray") as seat:
        seat.sees(">")
        office.run("restart", "dray")
        dray.wait(state="backoff")
        seat.sees("Waiting for dray's next chat")
        seat.types("a thought\x1d")
        assert seat.exit_code() == 0 and "no chat could take it:\na thought" in seat.read()


def test_every_script_is_sent_and_kept_as_a_draft(office):
    dray = office.running(habits={"raw": True})
    for text in ("नमस्ते दुनिया", "مرحبا بالعالم", "こんにちは", "👩\u200d🔧 ❤\ufe0f", "a\u200eb\u2060c"):
        dray.tell(text)
    with Seat(office, "dray") as seat:
        seat.sees(">")
        seat.types("कृपया बिल भेजें")
        seat.sees("भेजें")
        assert dray.hand_over()["draft"] == "कृपया बिल भेजें"
