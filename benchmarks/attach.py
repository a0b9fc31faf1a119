"""The time from a key to its echo: straight to a program, through `shiftlog attach`, and through tmux.

usage: .venv/bin/python benchmarks/attach.py
"""

import os
import select
import shlex
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from statistics import median, quantiles

import pexpect

KEY_PRESSES = 1000
ECHO = ["sh", "-c", "stty raw -echo; printf 'ready > '; exec cat"]


def measure(name: str, command: list[str], env: dict[str, str]) -> None:
    """Run `command` in a terminal, press a key many times, and print how long its echo takes."""
    with pexpect.spawn(command[0], command[1:], env=env, dimensions=(40, 120), timeout=30) as terminal:
        terminal.expect("ready")
        milliseconds = []
        for _ in range(KEY_PRESSES):
            while select.select([terminal.child_fd], [], [], 0.005)[0]:  # until the screen is quiet
                os.read(terminal.child_fd, 65536)
            began = time.perf_counter()
            os.write(terminal.child_fd, b"Z")
            while b"Z" not in os.read(terminal.child_fd, 65536):
                pass
            milliseconds.append((time.perf_counter() - began) * 1000)
    p99 = quantiles(milliseconds, n=100)[-1]
    print(f"{name:<16} median {median(milliseconds):.2f} ms, 99th percentile {p99:.2f} ms")


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        env = {"PATH": os.environ["PATH"], "HOME": scratch, "TERM": "xterm-256color", "LANG": "C.UTF-8"}
        shiftlog, tmux = [sys.executable, "-m", "shiftlog"], ["tmux", "-S", str(Path(scratch, "tmux"))]
        measure("direct", ECHO, env)
        add = ["add", "echo", "--harness", "generic", "--cwd", scratch, "--", *ECHO, "{seed}"]
        subprocess.run([*shiftlog, *add], env=env, check=True, capture_output=True)
        with subprocess.Popen([*shiftlog, "run", "--quiet"], env=env) as daemon:
            try:
                while subprocess.run([*shiftlog, "peek", "echo"], env=env, capture_output=True).returncode:
                    time.sleep(0.1)
                measure("shiftlog attach", [*shiftlog, "attach", "echo"], env)
            finally:
                subprocess.run([*shiftlog, "stop", "echo", "--now", "--wait"], env=env, capture_output=True)
                daemon.terminate()
        with suppress(FileNotFoundError, pexpect.ExceptionPexpect):  # no tmux here
            try:
                measure("tmux", [*tmux, "new", shlex.join(ECHO)], env)
            finally:
                subprocess.run([*tmux, "kill-server"], capture_output=True)


if __name__ == "__main__":
    main()
