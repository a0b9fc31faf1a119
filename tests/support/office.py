"""A scratch home with a real daemon, driven through the command line as a person would."""

import json
import os
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil
import tomlkit

SHIFTLOG = [sys.executable, "-m", "shiftlog"]
FAKE_CHAT = str(Path(__file__).with_name("fake_chat.py"))
PATIENCE = 60


def until(condition, what="", patience=None):
    """The first truthy value of `condition`.

    One that runs a command is tried less often, so that waiting does not starve what is waited for.
    """
    deadline = time.monotonic() + (patience or PATIENCE)
    while True:
        began = time.monotonic()
        if value := condition():
            return value
        assert time.monotonic() < deadline, f"gave up waiting: {what or condition}"
        time.sleep(min(0.05 + 2 * (time.monotonic() - began), 0.5))


def alive(pid):
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def json_lines(path):
    whole = path.read_text().rpartition("\n")[0] if path.exists() else ""
    return [json.loads(line) for line in whole.splitlines()]


def every_file(folder):
    """The bytes of each file under `folder`, by path. A live daemon's temporary files may go meanwhile."""
    found = {}
    for path in filter(Path.is_file, folder.rglob("*")):
        with suppress(FileNotFoundError):
            found[path] = path.read_bytes()
    return found


def clean_environment(root):
    (root / "user").mkdir(exist_ok=True)
    return {
        "PATH": os.environ["PATH"],
        "HOME": str(root / "user"),
        "LANG": "C.UTF-8",
        "TERM": "xterm-256color",
        "TZ": "UTC",
        "GIT_CONFIG_NOSYSTEM": "1",
        **{name: os.environ[name] for name in ("TMPDIR", "IMITATION_ANCESTORS") if name in os.environ},
        **{f"GIT_{who}_NAME": "Tester" for who in ("AUTHOR", "COMMITTER")},
        **{f"GIT_{who}_EMAIL": "tester@example.invalid" for who in ("AUTHOR", "COMMITTER")},
    }


class Repo:
    def __init__(self, path, env):
        self.path, self.env = path, env
        path.mkdir(parents=True, exist_ok=True)
        if not (path / ".git").exists():
            self.git("init", "-q", "-b", "main")

    def git(self, *arguments, at=None, check=True, given=None):
        dates = {f"GIT_{who}_DATE": f"@{int(at)} +0000" for who in ("AUTHOR", "COMMITTER")} if at else {}
        done = subprocess.run(
            ["git", *arguments], cwd=self.path, env=self.env | dates, capture_output=True, input=given
        )
        assert not (check and done.returncode), done.stderr
        return done.stdout.decode(errors="replace").strip()

    def commit(self, subject, files=None, at=None):
        for name, content in (files or {f"file-{os.urandom(3).hex()}.txt": f"{subject}\n"}).items():
            (self.path / name).parent.mkdir(parents=True, exist_ok=True)
            (self.path / name).write_text(content)
            self.git("add", "--", name)
        self.git("commit", "-q", "-m", subject, at=at)
        return self.git("rev-parse", "HEAD")


class Agent:
    def __init__(self, office, name):
        self.office, self.name = office, name
        self.folder = office.root / "chats" / name
        self.folder.mkdir(parents=True)
        self.notes = office.home / "agents" / name / "notes.md"
        self.repo = Repo(office.root / "work" / name, office.env)

    def habits(self, **habits):
        (self.folder / "new.json").write_text(json.dumps(habits))
        (self.folder / "new.json").replace(self.folder / "habits.json")

    def configure(self, **keys):
        """Change this agent's keys in the config, and have the running daemon reload it."""
        self.office.config["agents"][self.name] |= keys
        self.office.save()
        self.office.run("reload")

    def write_notes(self, ago=3600, text="Old entry"):
        self.notes.parent.mkdir(parents=True, exist_ok=True)
        stamp = time.strftime("%Y-%m-%d %H:%M:%S +00:00", time.gmtime(time.time() - ago))
        with self.notes.open("a") as file:
            file.write(f"\n## {stamp} [{self.name}] {text}\n")

    def records(self, kind, start=""):
        records = json_lines(self.folder / "heard.jsonl")
        return [record for record in records if record["kind"] == kind and record["text"].startswith(start)]

    def heard(self, kind="message", start=""):
        return [record["text"] for record in self.records(kind, start)]

    def seeds(self):
        return self.heard(start="[shiftlog:pickup]")

    def requests(self):
        return self.heard(start="[shiftlog:handover]")

    def status(self):
        return self.office.json("status", self.name)["agents"][0]

    def handovers(self):
        return self.office.json("audit", self.name)["handovers"]

    def _glance(self):
        """What the daemon says, or None. It costs no process, so a wait runs a command only to confirm."""
        from shiftlog.control import client
        from shiftlog.errors import ShiftlogError
        from shiftlog.home import Home

        if self.office.command is SHIFTLOG and self.office.daemon:
            with suppress(ShiftlogError, OSError, LookupError):
                return client.status(Home(self.office.home), self.name)["agents"][0]
        return None

    def wait(self, **wanted):
        def matching():
            glance = self._glance()
            if glance and not wanted.items() <= glance.items():
                return None
            status = self.status()
            return wanted.items() <= status.items() and status

        return until(matching, f"{self.name} to be {wanted}")

    def settled(self):
        return self.wait(state="running", activity="idle")

    def handover(self, number=1, receipt="verified"):
        def found():
            latest = (self._glance() or {}).get("last_handover")
            if (
                latest
                and latest["number"] <= number
                and (latest["number"], latest["receipt"]) != (number, receipt)
            ):
                return None
            rows = self.handovers()
            return len(rows) >= number and rows[number - 1]["receipt"] == receipt and rows[number - 1]

        return until(found, f"handover {number} of {self.name} to be {receipt}")

    def restart(self):
        self.office.run("restart", self.name, "--wait")

    def hand_over(self):
        """Restart it, and return the handover once the new chat has signed."""
        number = len(self.handovers()) + 1
        self.restart()
        return self.handover(number)

    def seed(self):
        """The latest."""
        return (self.office.home / "state/agents" / self.name / "seed.md").read_text()

    def tell(self, message):
        """Send a message, and wait until the chat has dealt with it."""
        before = len(self.heard("done", message))
        self.office.run("send", self.name, message)
        until(lambda: len(self.heard("done", message)) > before, message)

    def incidents(self):
        """By kind."""
        status = self.office.json("status", self.name)
        return {incident["kind"]: incident for incident in status["incidents"]}

    def is_green(self):
        return self.office.run("status", self.name, "--check", code=None).returncode == 0

    def queue(self, text, *flags):
        return self.office.json("send", "--queue", self.name, text, *flags)["id"]

    def run(self, *arguments, **named):
        """Run a command as this agent's chat would."""
        return self.office.run(*arguments, env={"SHIFTLOG_AGENT": self.name}, **named)

    def screen(self):
        return self.office.run("peek", self.name).stdout


class Office:
    def __init__(self, root, preloaded=None):
        self.root, self.preloaded = root, preloaded
        self.home = root / "home"
        self.home.mkdir()
        self.env = clean_environment(root) | {"SHIFTLOG_HOME": str(self.home)}
        self.daemon = None
        self.command = SHIFTLOG
        self.expects_tracebacks = False
        self.config = {
            "alerts": {
                "command": ["sh", "-c", 'cat >> "$0"', str(root / "alerts.jsonl")],
                "quiet_hours": "off",
                "all_clears": "all",
            },
            "defaults": {"restart_at": "off", "stop_timeout": "2s"},
            "agents": {},
        }
        self.save()

    def save(self):
        (self.home / "new.toml").write_text(tomlkit.dumps(self.config))
        (self.home / "new.toml").replace(self.home / "shiftlog.toml")

    def hire(self, name="dray", *, habits=None, has_notes=True, typed_seed=False, **keys):
        agent = Agent(self, name)
        agent.habits(**habits or {})
        if "notes" in keys:
            agent.notes = Path(keys["notes"])
        if has_notes:
            agent.write_notes()
        command = [sys.executable, "-S", FAKE_CHAT, str(agent.folder), *["{seed}"] * (not typed_seed)]
        self.config["agents"][name] = {
            "harness": "generic",
            "command": command,
            "cwd": str(agent.repo.path),
        } | keys
        self.save()
        return agent

    def running(self, name="dray", **keys):
        """One agent, at its prompt under a running daemon."""
        agent = self.hire(name, **keys)
        self.start()
        agent.settled()
        return agent

    def schedule(self, *agents):
        """Give them one slot, which a new daemon finds to have just come."""
        self.stop()
        for agent in agents:
            self.config["agents"][agent.name]["restart_at"] = "0 0 1 1 *"
            self.make_due(agent.name, "restart")
        self.save()
        self.start()

    def make_due(self, agent, name, ago=0):
        """Move a timetable's next slot into the past, for the next daemon to find."""
        self.sql("INSERT OR REPLACE INTO slots VALUES (?, ?, NULL, ?, NULL)", agent, name, time.time() - ago)

    def sql(self, statement, *values):
        import sqlite3
        from contextlib import closing

        with closing(sqlite3.connect(self.home / "state" / "journal.db", timeout=30)) as journal, journal:
            return journal.execute(statement, values).fetchall()

    def run(self, *arguments, code=0, given=None, env=None, cwd=None):
        words, env, cwd = list(map(str, arguments)), self.env | (env or {}), cwd or self.root
        if self.preloaded and self.command is SHIFTLOG:
            done = self.preloaded.run(words, env, cwd, given or "", 2 * PATIENCE)
        else:
            options = {"capture_output": True, "text": True, "timeout": 2 * PATIENCE}
            done = subprocess.run([*self.command, *words], env=env, cwd=cwd, input=given or "", **options)
        assert code in (None, done.returncode), f"{arguments}: {done.stdout}{done.stderr}"
        assert "Traceback" not in done.stderr, done.stderr
        return done

    def json(self, *arguments, **named):
        return json.loads(self.run(*arguments, "--json", **named).stdout)

    def spawn(self, command=None):
        with open(self.root / "daemon.err", "a") as errors:
            self.daemon = subprocess.Popen(
                [*(command or self.command), "run"], env=self.env, stdin=subprocess.DEVNULL, stderr=errors
            )

    def start(self, command=None):
        from shiftlog.home import Home
        from shiftlog.terminal.protocol import Connection

        def listening():
            with suppress(OSError), Connection(Home(self.home).daemon_socket()):
                return True
            return self.daemon.poll() is not None

        self.spawn(command)
        until(listening, "the daemon to listen")

    def stop(self, how=signal.SIGTERM):
        if self.daemon:
            self.daemon.send_signal(how)
            self.daemon.wait(PATIENCE)
            self.daemon = None

    def all_notes(self, agent):
        return "".join(path.read_text() for path in agent.notes.parent.rglob("*.md"))

    def alerts(self, kind=None):
        return [alert for alert in json_lines(self.root / "alerts.jsonl") if kind in (None, alert["kind"])]

    def processes(self):
        """Every living process of this home's chats and holders."""
        found = []
        for process in psutil.process_iter():
            with suppress(psutil.Error, OSError, SystemError):
                ours = (
                    process.environ().get("SHIFTLOG_HOME") == str(self.home)
                    and "SHIFTLOG_SHIFT" in process.environ()
                )
                if (ours or process.cmdline()[-2:-1] == [str(self.home)]) and alive(process.pid):
                    found.append(process)
        return found

    def commands(self):
        """The command lines of those processes, any of which may end while they are read."""
        found = []
        for process in self.processes():
            with suppress(psutil.NoSuchProcess):
                found.append(" ".join(process.cmdline()))
        return found

    def close(self):
        self.stop(signal.SIGKILL)
        while left := self.processes():
            for process in left:
                with suppress(psutil.Error):
                    process.kill()
