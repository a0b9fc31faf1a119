"""shiftlog beside supervisord and pm2, each keeping the same scripted agents alive. scripts/bench runs it."""

import json
import os
import signal
import sqlite3
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path
from statistics import median
from typing import NamedTuple

import psutil

SHIFTLOG = str(Path(sys.executable).with_name("shiftlog"))
IDLE = int(os.environ.get("IDLE", "600"))  # seconds; shiftlog looks at a silent chat every ten minutes
RUNS = 41
CHAT = """echo $$ >> "$1"
[ -n "$2" ] || exec sleep 100000
code=$(sed -n 's/.*Pick-up code: //p' "$SHIFTLOG_NOTES" | tail -n 1)
[ -z "$code" ] || shiftlog pickup "$code" read
while printf '> '; read -r message; do shiftlog note "done"; done
"""
Figures = dict[str, float]


def until(condition: Callable[[], object], pause: float = 0.002) -> float:
    deadline = time.perf_counter() + 300
    while not condition():
        assert time.perf_counter() < deadline, "the benchmark has stalled"
        time.sleep(pause)
    return time.perf_counter()


def pss(process: psutil.Process) -> int:
    """Its share of memory in bytes, which only Linux can tell."""
    return int(process.memory_full_info()._asdict()["pss"])


def cpu_seconds(processes: list[psutil.Process]) -> float:
    """Theirs, and that of the helpers that they ran."""
    return sum(sum(process.cpu_times()[:4]) for process in processes)


def time_in_turn(commands: dict[str, Callable[[], object]]) -> Figures:
    """The median of each, in ms. They take turns, since a shared machine's speed drifts within a minute."""
    times: dict[str, list[float]] = {name: [] for name in commands}
    for _ in range(RUNS):
        for name, command in commands.items():
            began = time.perf_counter()
            command()
            times[name].append((time.perf_counter() - began) * 1000)
    return {name: median(each) for name, each in times.items()}


class Running(NamedTuple):
    processes: list[psutil.Process]  # the daemon first
    status: Callable[[], object]
    finish: Callable[[], Figures]
    table: Callable[[], object] | None = None  # the status for a person, if `status` is for a program


class Bench:
    def __init__(self, root: Path, size: int, cleanup: ExitStack) -> None:
        self.cleanup = cleanup
        self.root, self.names = root, [f"a{n}" for n in range(size)]
        self.env = {"PATH": os.environ["PATH"], "HOME": str(root), "LANG": "C.UTF-8"}
        self.env |= {"PM2_DISABLE_VERSION_CHECK": "true", "PM2_DISCRETE_MODE": "true"}
        (root / "chat.sh").write_text(CHAT)

    def chat(self, name: str) -> list[str]:
        return ["/bin/sh", str(self.root / "chat.sh"), str(self.root / f"{name}.pids")]

    def pids(self, name: str) -> list[str]:
        path = self.root / f"{name}.pids"
        return path.read_text().split() if path.exists() else []

    def run(self, *command: str, env: dict[str, str] | None = None, given: bytes = b"") -> bytes:
        return subprocess.run(
            command, cwd=self.root, env=self.env | (env or {}), input=given, capture_output=True, check=True
        ).stdout

    def start(self, *command: str) -> subprocess.Popen[bytes]:
        daemon = subprocess.Popen(command, cwd=self.root, env=self.env, stdout=subprocess.DEVNULL)
        self.cleanup.enter_context(daemon)
        self.cleanup.callback(daemon.terminate)
        return daemon

    def time(self, *command: str) -> float:
        return time_in_turn({"": partial(self.run, *command)})[""]

    def started_again(self, name: str, starts: int) -> float:
        return until(lambda: len(self.pids(name)) > starts)

    def respawn(self) -> float:
        times = []
        for name in self.names[:5]:
            pids, began = self.pids(name), time.perf_counter()
            os.kill(int(pids[-1]), signal.SIGKILL)
            times.append(self.started_again(name, len(pids)) - began)
            time.sleep(0.4)
        return median(times) * 1000

    def settle(self) -> None:
        until(lambda: all(map(self.pids, self.names)), 0.1)
        time.sleep(3)


def shiftlog(bench: Bench) -> Running:
    home = bench.root / ".shiftlog"
    bench.run("git", "init", "-q", "repo")
    author = ("-c", "user.name=A", "-c", "user.email=a@example.invalid")
    bench.run("git", "-C", "repo", *author, "commit", "--allow-empty", "-ma")
    for name in bench.names:
        (home / "agents" / name).mkdir(parents=True)
        (home / "agents" / name / "notes.md").write_text("## 2026-01-01 09:00 An entry\n")
    tables = (
        f"[agents.{name}]\ncommand = {json.dumps([*bench.chat(name), '{seed}'])}\n" for name in bench.names
    )
    (home / "shiftlog.toml").write_text(
        '[defaults]\nharness = "generic"\ncwd = "../repo"\n' + "".join(tables)
    )
    bench.cleanup.callback(bench.run, SHIFTLOG, "stop", "--all", "--now", "--wait")
    daemon = bench.start(SHIFTLOG, "run", "--quiet")
    until(lambda: bench.run(SHIFTLOG, "status", "--json").count(b'"verified"') == len(bench.names), 1)
    holders = [psutil.Process(psutil.Process(int(bench.pids(name)[-1])).ppid()) for name in bench.names]

    def handover(name: str) -> float:
        notes, starts = home / "agents" / name / "notes.md", len(bench.pids(name))
        size = notes.stat().st_size
        with subprocess.Popen([SHIFTLOG, "restart", name], env=bench.env, stdout=subprocess.DEVNULL):
            written = until(lambda: notes.stat().st_size > size)
            took = bench.started_again(name, starts) - written
        time.sleep(0.4)
        return took * 1000

    def finish() -> Figures:
        figures = {"holder PSS MiB": max(map(pss, holders)) / 2**20}
        figures["notes to seed ms"] = median(map(handover, bench.names[:5]))
        figures["respawn ms"] = bench.respawn()
        with closing(sqlite3.connect(home / "state/journal.db", timeout=30)) as journal, journal:
            journal.execute(
                "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 100000)"
                " INSERT INTO handovers SELECT agent, 1000 + i, begun_at, record, facts FROM n,"
                " (SELECT * FROM handovers WHERE number = 1 LIMIT 1)"
            )
        figures["status with 100,000 handovers ms"] = bench.time(SHIFTLOG, "status", "--json")
        figures["table with 100,000 handovers ms"] = bench.time(SHIFTLOG, "status")
        in_chat = {
            "SHIFTLOG_AGENT": "a0",
            "SHIFTLOG_NOTES": str(bench.root / "n.md"),
            "SHIFTLOG_TIMEZONE": "UTC",
        }
        as_a_chat = partial(bench.run, str(home / "state/bin/shiftlog"), env=in_chat)
        event = json.dumps({"hook_event_name": "PostToolUse", "tool_input": {"command": "ls"}}).encode()
        figures |= time_in_turn(
            {
                "note ms": partial(as_a_chat, "note", "An entry"),
                "hook ms": partial(as_a_chat, "hook", given=event),
                "bare Python ms": partial(bench.run, sys.executable, "-c", "pass"),
            }
        )
        daemon.terminate()
        daemon.wait()
        return figures | {"status with no daemon ms": bench.time(SHIFTLOG, "status", "--json")}

    status = partial(bench.run, SHIFTLOG, "status", "--json")
    return Running(
        [psutil.Process(daemon.pid), *holders], status, finish, partial(bench.run, SHIFTLOG, "status")
    )


def supervisord(bench: Bench) -> Running:
    programs = (
        f"[program:{name}]\ncommand={' '.join(bench.chat(name))}\nautorestart=true\n" for name in bench.names
    )
    (bench.root / "supervisord.conf").write_text(
        f"[supervisord]\nnodaemon=true\nminfds=4096\nchildlogdir={bench.root}\n"
        f"[unix_http_server]\nfile={bench.root}/s\n[supervisorctl]\nserverurl=unix://{bench.root}/s\n"
        "[rpcinterface:supervisor]\n"
        "supervisor.rpcinterface_factory=supervisor.rpcinterface:make_main_rpcinterface\n" + "".join(programs)
    )
    own = ("-c", "supervisord.conf")
    daemon = bench.start("supervisord", *own)
    status = partial(bench.run, "supervisorctl", *own, "status")
    return Running([psutil.Process(daemon.pid)], status, lambda: {"respawn ms": bench.respawn()})


def pm2(bench: Bench) -> Running:
    apps = [
        {"name": name, "script": "/bin/sh", "args": bench.chat(name)[1:], "interpreter": "none"}
        for name in bench.names
    ]
    (bench.root / "apps.json").write_text(json.dumps({"apps": apps}))
    bench.cleanup.callback(bench.run, "pm2", "kill")
    bench.run("pm2", "start", "apps.json")
    daemon = psutil.Process(int((bench.root / ".pm2/pm2.pid").read_text()))
    status, table = partial(bench.run, "pm2", "jlist"), partial(bench.run, "pm2", "list")
    return Running([daemon], status, lambda: {"respawn ms": bench.respawn()}, table)


def main() -> None:
    for size in map(int, sys.argv[1:] or ("5", "50", "200")):
        with tempfile.TemporaryDirectory() as scratch, ExitStack() as cleanup:
            running = {}
            for start in (shiftlog, supervisord, pm2):
                (root := Path(scratch, start.__name__)).mkdir()
                running[start.__name__] = start(bench := Bench(root, size, cleanup))
                bench.settle()

            time.sleep(5)  # the first count of memory follows the start

            before = {name: cpu_seconds(processes) for name, (processes, *_) in running.items()}
            time.sleep(IDLE)
            at_rest = {
                name: {
                    "idle % of a core": (cpu_seconds(processes) - before[name]) / IDLE * 100,
                    "daemon RSS MiB": processes[0].memory_info().rss / 2**20,
                    "all PSS MiB": sum(map(pss, processes)) / 2**20,
                }
                for name, (processes, *_) in running.items()
            }
            tables = {f"{name} table": tool.table for name, tool in running.items() if tool.table}
            took = time_in_turn({name: tool.status for name, tool in running.items()} | tables)
            for name, tool in running.items():
                status = {"status ms": took[name], "status table ms": took.get(f"{name} table", took[name])}
                figures = {
                    what: round(value, 2 if value < 10 else None)
                    for what, value in (at_rest[name] | status | tool.finish()).items()
                }
                print(size, name, json.dumps(figures), flush=True)


if __name__ == "__main__":
    main()
