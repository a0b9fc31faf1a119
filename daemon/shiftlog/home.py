"""Where everything lives under $SHIFTLOG_HOME."""

import os
import stat
import sys
from pathlib import Path
from zlib import crc32

from shiftlog.errors import ShiftlogError

# Runs our own code whatever PYTHONPATH and the working folder hold.
PYTHON = (sys.executable, "-E", "-P")
SOCKET_PATH_LIMIT = 103  # macOS; Linux takes 107


class Home:
    def __init__(self, root: Path) -> None:
        self.root = root
        self.config = root / "shiftlog.toml"
        self.undelivered = root / "undelivered"  # the texts of messages that a chat may have had already
        self.state = root / "state"
        self.journal = self.state / "journal.db"
        self.daemon_lock = self.state / "daemon.lock"
        self.log = self.state / "logs" / "shiftlog.log"
        self.launchd_log = self.log.with_name("launchd.log")  # what the daemon printed as it failed
        self.bin = self.state / "bin"
        self.pairing = self.state / "phone.json"  # it has the bot's token
        self.last_backup = self.state / "last-backup"  # empty: its time is what counts
        self.recall_index = self.state / "cache" / "recall.db"

    @classmethod
    def find(cls) -> "Home":
        return cls(
            Path(os.path.abspath(os.path.expanduser(os.environ.get("SHIFTLOG_HOME") or "~/.shiftlog")))
        )

    def make(self) -> None:
        self.root.mkdir(parents=True, exist_ok=True, mode=0o700)
        self.root.chmod(0o700)
        for folder in (self.state, self.log.parent, self.bin, self.state / "agents"):
            folder.mkdir(exist_ok=True, mode=0o700)

    def private(self, agent: str) -> Path:
        """The folder of shiftlog's own files for one agent."""
        return self.state / "agents" / agent

    def seed_file(self, agent: str) -> Path:
        return self.private(agent) / "seed.md"

    def catch_up_file(self, agent: str) -> Path:
        return self.private(agent) / "catch-up.md"

    def snapshots(self, agent: str, notes: Path) -> Path:
        """The folder of a notes file's copies. Each path has its own, so a move is not taken for a loss."""
        return self.private(agent) / f"snapshots-{crc32(os.fsencode(notes)):08x}"

    def events_file(self, agent: str) -> Path:
        return self.private(agent) / "events.jsonl"

    def hook_mail(self, agent: str) -> str:
        return str(self.private(agent) / "hook-mail")

    def requests(self, agent: str) -> Path:
        """The folder in which a chat's hooks wait for the owner's decisions."""
        return self.private(agent) / "requests"

    def sent_log(self, agent: str) -> Path:
        return self.private(agent) / "sent.jsonl"

    def agent_folder(self, agent: str) -> Path:
        return self.root / "agents" / agent

    def history(self, agent: str) -> Path:
        return self.agent_folder(agent) / "history"

    def owners_entries(self, agent: str | None) -> Path:
        """The owner's part of an agent's agenda, or of everyone's. No sandbox is opened to its folder."""
        return self.root / "owner" / f"{agent or '_everyone'}.md"

    def owners_words(self, agent: str) -> Path:
        return self.root / "owner" / f"{agent}.said"

    def holder_lock(self, agent: str) -> Path:
        return self.private(agent) / "holder.lock"

    def holder_socket(self, agent: str) -> Path:
        return socket_path(self.private(agent) / "holder.sock")

    def daemon_socket(self) -> Path:
        return socket_path(self.state / "daemon.sock")


def socket_path(wanted: Path) -> Path:
    """`wanted`, or a shorter path that stands for it if it is too long for a socket."""
    real = os.fsencode(os.path.realpath(wanted))
    if len(real) <= SOCKET_PATH_LIMIT:
        return Path(os.fsdecode(real))
    from hashlib import sha256  # the hook must start quickly, and opens no socket

    folder = Path(f"/tmp/shiftlog-{os.getuid()}")  # not $TMPDIR: a service and a terminal have different ones
    if not os.path.lexists(folder):
        folder.mkdir(0o700, exist_ok=True)
    made = folder.lstat()
    if not stat.S_ISDIR(made.st_mode) or made.st_uid != os.getuid() or made.st_mode & 0o077:
        raise ShiftlogError(f"{folder} is not a private folder of yours. Remove it, or use a shorter home.")
    return folder / f"{sha256(real).hexdigest()[:24]}.sock"
