"""A chat that misbehaves to order.

It takes its habits from FOLDER/habits.json at each use, and logs what it gets to FOLDER/heard.jsonl.
usage: fake_chat.py FOLDER [SEED]
"""

import fcntl
import json
import os
import re
import select
import signal
import subprocess
import sys
import termios
import time
import tty
from pathlib import Path

FOLDER = Path(sys.argv[1])
NOTES = Path(os.environ.get("SHIFTLOG_NOTES", "/nonexistent"))


def habit(name, default=None):
    return json.loads((FOLDER / "habits.json").read_text()).get(name, default)


def log(kind, text=""):
    record = {
        "kind": kind,
        "text": text,
        "pid": os.getpid(),
        "shift": int(os.environ.get("SHIFTLOG_SHIFT", "0")),
    }
    with open(FOLDER / "heard.jsonl", "a") as file:
        file.write(json.dumps(record) + "\n")


def say(text):
    print(text, end="", flush=True)


def shiftlog(*arguments):
    return subprocess.run(["shiftlog", *arguments], stdin=subprocess.DEVNULL).returncode == 0


def work_until(name):
    while not (FOLDER / name).exists():
        say(".")
        time.sleep(0.1)
    say("\n")


def sign():
    codes = re.findall(r"Pick-up code: (\w+)", NOTES.read_text()) if NOTES.exists() else []
    if codes:
        shiftlog("pickup", codes[-1], "read it all")


def pick_up():
    how = habit("signs", True)
    if how == "by-hand":
        NOTES.write_text("picked up, all fine\n" + NOTES.read_text())
    elif how is True:
        sign()


def hand_over(times_asked):
    how = habit("on_request", "write")
    if how == "work-then-write":
        work_until("finished")
    if how in ("write", "exit", "work-then-write", "write-then-work") or (
        how == "second" and times_asked > 1
    ):
        text = f"notes of shift {os.environ['SHIFTLOG_SHIFT']}"
        if shiftlog("note", text):
            log("wrote", text)
    if how == "touch":
        NOTES.touch()
        say("Done! My notes are written.\n")
    if how in ("write-then-work", "work-then-exit"):
        work_until("finished")
    if how in ("exit", "work-then-exit"):
        sys.exit(0)


def read_raw():
    """A line editor with bracketed paste, like the real ones."""
    saved = termios.tcgetattr(0)
    tty.setcbreak(0, termios.TCSANOW)
    say("\x1b[?2004h> ")
    line, dropped = b"", not habit("drops_enter")
    while True:
        key = os.read(0, 1)
        if key == b"\n" and line.count(b"\x1b[200~") == line.count(b"\x1b[201~"):
            if dropped is True:
                break
            log("dropped")
            dropped = habit("drops_enter") != "always"
        elif key == b"\x15":
            line = b""
            say("\r\x1b[K> ")
        elif key != b"\x05":
            line += key
            os.write(1, key)
            if line.endswith(b"\x1b[201~") and habit("asks_after_paste"):
                say("\nDo you want to proceed? [y/N] ")
                log("answer", os.read(0, 100).decode())
    if activity := habit("slow_to_draw"):
        say(f"\x1b]0;{activity}\x07")
        if select.select([0], [], [], 3)[0]:
            log("early keys", os.read(0, 100).decode())
    termios.tcsetattr(0, termios.TCSANOW, saved)
    say("\n")
    return re.sub(r"\x1b\[20[01]~", "", line.decode())


def ask_question():
    log("answer", input("Do you want to run the installer? [y/N] > "))


def is_refused():
    """Show an error, as a chat does whose model's service refuses the turn."""
    why = (
        habit("refuses")
        if habit("refuses_in_shift") in (None, int(os.environ.get("SHIFTLOG_SHIFT", "0")))
        else None
    )
    if habit("wants_key") not in (None, os.environ.get("CHAT_KEY")):
        why = "key"
    if why:
        say(f"Error: {why}\n")
    return bool(why)


def main():
    if habit("ignores_term"):
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
    if habit("ignores_hangup"):
        signal.signal(signal.SIGHUP, signal.SIG_IGN)
    try:
        fcntl.flock(os.open(FOLDER, os.O_RDONLY), fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        log("duplicate")
    log("start")
    (FOLDER / "pid").write_text(str(os.getpid()))
    if habit("leaves_a_job"):
        job = "sleep 600" if habit("leaves_a_job") is True else habit("leaves_a_job")
        subprocess.run(f"{job} > /dev/null 2>&1 &", shell=True, start_new_session=True)
    if habit("exits_at_once") is not None:
        print("cannot find my settings")
        sys.exit(habit("exits_at_once"))
    if habit("opens_with_dialog"):
        ask_question()
    if len(sys.argv) > 2:
        log("message", sys.argv[2])
        if not is_refused():
            pick_up()
    asked, hoard = 0, []
    while True:
        try:
            message = read_raw() if habit("raw") else input("> ")
        except (EOFError, OSError, termios.error):
            while habit("ignores_hangup"):
                time.sleep(1)
            return
        log("message", message)
        if is_refused():
            pass
        elif message.startswith("[shiftlog:pickup]"):
            pick_up()
        elif message.startswith("[shiftlog:handover]"):
            hand_over(asked := asked + 1)
        elif message.startswith("[shiftlog:reminder]") and habit("signs") == "when-reminded":
            sign()
        elif message.startswith("sh "):
            subprocess.run(message[3:], shell=True, stdin=subprocess.DEVNULL)
        elif message.startswith("spawn "):
            hoard.append(
                subprocess.Popen(message.split()[1:], stdin=subprocess.PIPE, stdout=subprocess.DEVNULL)
            )
        elif message.startswith("[shiftlog:post]") and habit("answers_posts_to"):
            shiftlog("post", "--to", habit("answers_posts_to"), "--wake", f"thanks {os.urandom(4).hex()}")
        elif message == "work" or (message.startswith("[shiftlog:job]") and habit("works_on_jobs")):
            work_until("finished")
        elif message == "dialog":
            ask_question()
        elif message.startswith("grow"):
            hoard.append(b"x" * 150_000_000)
            if message.endswith("work"):
                work_until("finished")
        if habit("replies"):
            say(f"{habit('replies')}\n")
        log("done", message)
        if message == habit("deaf_after"):
            say("\r> ")
            while not (FOLDER / "finished").exists():
                time.sleep(0.1)
            say("\r")


main()
