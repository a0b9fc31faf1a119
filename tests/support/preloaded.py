"""Runs shiftlog's commands in forks of a Python that has already imported them.

Each is a real process, with its own variables, folder and descriptors. Only the imports are saved, which
are most of what a command costs.
"""

import json
import os
import pkgutil
import select
import signal
import socket
import subprocess
import sys
import tempfile
import time
import traceback
from importlib import import_module
from pathlib import Path


class Preloaded:
    def __init__(self, launch=None):
        """`launch` starts the server's command somewhere else, such as in a chat, and sees to its end."""
        self._folder = tempfile.TemporaryDirectory(dir="/tmp")  # a socket's path must be short
        self._address = f"{self._folder.name}/commands"
        command = [sys.executable, "-P", __file__, self._address]
        self._server = launch(command) if launch else subprocess.Popen(command, stdin=subprocess.PIPE)
        deadline = time.monotonic() + 60
        while not os.path.exists(self._address):
            assert time.monotonic() < deadline, "the server did not start"
            time.sleep(0.02)

    def close(self):
        if self._server:
            self._server.communicate()
        self._folder.cleanup()

    def run(self, words, env, cwd, given, timeout):
        """Like `subprocess.run`, with text captured."""
        with tempfile.TemporaryDirectory() as folder, socket.socket(socket.AF_UNIX) as connection:
            Path(folder, "0").write_text(given)
            connection.settimeout(timeout)
            connection.connect(self._address)
            connection.sendall(json.dumps([words, env, str(cwd), folder]).encode() + b"\n")
            with connection.makefile() as answers:
                pid = int(answers.readline())
                try:
                    code = int(answers.readline())
                except BaseException:
                    os.kill(pid, signal.SIGKILL)
                    raise
            printed = (Path(folder, name).read_text() for name in "12")
            return subprocess.CompletedProcess(words, code, *printed)


def _serve(address):
    from shiftlog.cli import commands

    for module in pkgutil.walk_packages(commands.__path__, f"{commands.__name__}."):
        import_module(module.name)
    listener = socket.socket(socket.AF_UNIX)
    listener.bind(address + ".new")
    listener.listen(64)
    os.rename(address + ".new", address)
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    while listener in select.select([listener, 0], [], [])[0]:  # until the tests close our input
        connection, _ = listener.accept()
        if os.fork() == 0:
            _see_through(connection)
        connection.close()


def _see_through(connection):
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    request = json.loads(connection.makefile().readline())
    if (pid := os.fork()) == 0:
        _become(*request)
    connection.sendall(b"%d\n" % pid)
    connection.sendall(b"%d\n" % os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]))
    os._exit(0)


def _become(words, env, cwd, folder):
    from shiftlog.cli.main import main

    for number in range(3):
        os.dup2(os.open(f"{folder}/{number}", os.O_RDWR | os.O_CREAT), number)
    os.closerange(3, 64)
    os.environ.clear()
    os.environ.update(env)
    time.tzset()
    os.chdir(cwd)
    try:
        code = main(words)
    except SystemExit as exit:
        code = exit.code
    except BaseException:
        traceback.print_exc()
        code = 1
    sys.stdout.flush()
    sys.stderr.flush()
    os._exit(code or 0)


if __name__ == "__main__":
    _serve(sys.argv[1])
