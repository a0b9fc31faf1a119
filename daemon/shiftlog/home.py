"""Where everything lives under $SHIFTLOG_HOME."""

import os
import sys
from pathlib import Path

from shiftlog import addresses

# Runs our own code whatever PYTHONPATH and the working folder hold.
PYTHON = (sys.executable, "-E", "-P")


class Home:
    def __init__(self, root: Path) -> None:
        self.root = root
        self.config = root / "shiftlog.toml"
        self.state = root / "state"
        self.journal = self.state / "journal.db"
        self.daemon_lock = Path(addresses.daemon_lock(root))
        self.log = self.state / "logs" / "shiftlog.log"
        self.launchd_log = self.log.with_name("launchd.log")  # what the daemon printed as it failed
        self.bin = self.state / "bin"
        self.last_backup = self.state / "last-backup"  # empty: its time is what counts
        self.recall_index = self.state / "cache" / "recall.db"

    @classmethod
    def find(cls) -> "Home":
        return cls(Path(addresses.home()))

    def __fspath__(self) -> str:
        return str(self.root)

    def make(self) -> None:
        self.root.mkdir(parents=True, exist_ok=True, mode=0o700)
        self.root.chmod(0o700)
        for folder in (self.state, self.log.parent, self.bin, self.state / "agents"):
            folder.mkdir(exist_ok=True, mode=0o700)

    def private(self, agent: str) -> Path:
        """shiftlog's own files for one agent."""
        return self.state / "agents" / agent

    def seed_file(self, agent: str) -> Path:
        return self.private(agent) / "seed.md"

    def catch_up_file(self, agent: str) -> Path:
        return self.private(agent) / "catch-up.md"

    def snapshots(self, agent: str, notes: Path) -> Path:
        """A folder for each notes path, so that moving to another file is not taken for a loss."""
        from zlib import crc32

        return self.private(agent) / f"snapshots-{crc32(os.fsencode(notes)):08x}"

    def events_file(self, agent: str) -> Path:
        return self.private(agent) / "events.jsonl"

    def hook_mail(self, agent: str) -> str:
        return str(self.private(agent) / "hook-mail")

    def sent_log(self, agent: str) -> Path:
        return self.private(agent) / "sent.jsonl"

    def agent_folder(self, agent: str) -> Path:
        return self.root / "agents" / agent

    def history(self, agent: str) -> Path:
        return self.agent_folder(agent) / "history"

    def old_launch_record(self, agent: str) -> Path:
        """Where the releases of journal 1 said which profile a chat was started with."""
        return self.private(agent) / "launched.json"

    def holder_lock(self, agent: str) -> Path:
        return self.private(agent) / "holder.lock"

    def holder_socket(self, agent: str) -> Path:
        return Path(addresses.for_socket(self.private(agent) / "holder.sock"))

    def daemon_socket(self) -> Path:
        return Path(addresses.daemon_socket(self.root))
