"""The real daemon, which lists its blocking calls in $SHIFTLOG_HOME/blocking-calls, and who made them."""

import asyncio
import os
import sqlite3
import sys
import traceback

from shiftlog.cli.main import main

RECORD = os.open(f"{os.environ['SHIFTLOG_HOME']}/blocking-calls", os.O_WRONLY | os.O_CREAT | os.O_APPEND)
EVENTS = ("open", "os.mkdir", "os.remove", "os.scandir", "os.utime", "subprocess.Popen", "socket.getaddrinfo")
seen = set()


def note(call):
    on_loop = asyncio._get_running_loop() is not None
    frames = [frame for frame, _ in traceback.walk_stack(None) if "/shiftlog/" in frame.f_code.co_filename]
    line = f"{'loop' if on_loop else 'thread'} {call} {[frame.f_code.co_name for frame in frames[:3]]}\n"
    if line not in seen:
        seen.add(line)
        os.write(RECORD, line.encode())


def noting(call, function):
    def noted(*arguments, **named):
        note(call)
        return function(*arguments, **named)

    return noted


class Connection(sqlite3.Connection):
    execute = noting("sqlite", sqlite3.Connection.execute)


connect = sqlite3.connect
sqlite3.connect = lambda *arguments, **named: connect(*arguments, factory=Connection, **named)
os.stat, os.lstat = noting("stat", os.stat), noting("stat", os.lstat)
sys.addaudithook(lambda event, _: note(event) if event in EVENTS else None)
sys.exit(main(sys.argv[1:]))
