"""The real daemon, on a disk that is full while $SHIFTLOG_HOME has a file `full`, or `no-inodes`."""

import errno
import os
import sqlite3
import sys

from shiftlog.cli.main import main

HOME = os.environ["SHIFTLOG_HOME"]
connect, fsync, open_file = sqlite3.connect, os.fsync, os.open


def refuse_if(flag):
    if os.path.exists(f"{HOME}/{flag}"):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))


class Connection(sqlite3.Connection):
    def execute(self, sql, *values):
        if os.path.exists(f"{HOME}/full") and sql.startswith(("INSERT", "UPDATE", "DELETE")):
            raise sqlite3.OperationalError("database or disk is full")
        return super().execute(sql, *values)


def open_unless_new(path, flags, *more, **named):
    if flags & os.O_CREAT and not os.path.exists(path):
        refuse_if("no-inodes")
    return open_file(path, flags, *more, **named)


sqlite3.connect = lambda *arguments, **named: connect(*arguments, factory=Connection, **named)
os.fsync = lambda descriptor: refuse_if("full")
os.open = open_unless_new
sys.exit(main(sys.argv[1:]))
