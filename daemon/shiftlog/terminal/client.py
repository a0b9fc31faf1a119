"""Starting a holder, and talking to one."""

import json
import os
import signal
import subprocess
import time
from dataclasses import dataclass, fields
from pathlib import Path

from shiftlog import locks
from shiftlog.errors import ShiftlogError
from shiftlog.home import PYTHON, Home
from shiftlog.terminal import protocol
from shiftlog.terminal.protocol import Connection, Header

ROWS, COLUMNS = 40, 120
HOLDER_MODULE = "shiftlog.terminal.holder_main"


@dataclass(frozen=True)
class HolderStatus:
    shift: int
    holder: int
    pid: int
    subreaper: bool
    exit: int | None
    size: list[int]
    end: int
    started_at: float
    output_at: float | None
    input_at: float | None
    typed_at: float | None
    unsent: str
    title: str
    signal: str
    paste: bool
    canonical: bool
    repainting: bool
    backlog: int
    written: dict[str, int]
    kept: dict[str, str]

    @classmethod
    def of(cls, header: Header) -> "HolderStatus":
        if header.get("version", 0) > protocol.VERSION:
            raise ShiftlogError("this chat was started by a newer shiftlog. Upgrade to talk to it.")
        return cls(**{item.name: header[item.name] for item in fields(cls)})


def how_it_ended(code: int) -> str:
    if code >= 0:
        return f"exited with code {code}"
    names = {number.value: number.name for number in signal.Signals}
    return f"was killed by {names.get(-code, f'signal {-code}')}"


class HolderClient:
    """The holder of one agent, whether or not there is one just now."""

    def __init__(self, home: Home, agent: str) -> None:
        self.home = home
        self.agent = agent
        self.lock = home.holder_lock(agent)

    @property
    def address(self) -> Path:
        return self.home.holder_socket(self.agent)

    def connect(self, timeout: float | None = 10.0) -> Connection:
        return Connection(self.address, timeout)

    def exists(self) -> bool:
        """Only the lock proves that a holder is gone. Silence does not."""
        return locks.claimant(self.lock) is not None

    def ask(self, op: str, **details: object) -> Header | None:
        """None if there is no holder. Raises OSError if there is one and it does not answer."""
        deadline = time.monotonic() + 3
        while True:
            try:
                with self.connect() as connection:
                    return connection.ask(op, b"", **details)[0]
            except OSError:
                if not self.exists():
                    return None
                if time.monotonic() > deadline:
                    raise
                time.sleep(0.005)

    def status(self) -> HolderStatus | None:
        header = self.ask("status")
        return None if header is None else HolderStatus.of(header)

    def require_chat(self) -> None:
        if self.status() is None:
            raise ShiftlogError(f"{self.agent} has no chat just now. See `shiftlog status {self.agent}`.")

    def start(
        self, shift: int, argv: list[str], cwd: Path, env: dict[str, str], *, adopt_orphans: bool = True
    ) -> HolderStatus:
        orders = {
            "lock": str(self.lock),
            "socket": str(self.address),
            "shift": shift,
            "argv": argv,
            "cwd": str(cwd),
            "env": env,
            "rows": ROWS,
            "columns": COLUMNS,
            "adopt_orphans": adopt_orphans,
        }
        # The last two arguments are for people reading `ps`, and for the sweep.
        done = subprocess.run(
            [*PYTHON, "-m", HOLDER_MODULE, str(self.home.root), self.agent],
            input=json.dumps(orders).encode(),
            capture_output=True,
            cwd="/",
            env={name: os.environ[name] for name in ("PATH", "HOME", "LANG", "LC_ALL") if name in os.environ},
            start_new_session=True,
            timeout=120,
        )
        last_words = done.stderr.decode("utf-8", "replace").strip().rpartition("\n")[2]
        answer = json.loads(done.stdout) if done.stdout else {"error": f"its holder died. {last_words}"}
        if "error" in answer:
            raise ShiftlogError(answer["error"])
        status = self.status()
        if status is None or status.shift != shift:
            raise ShiftlogError("its holder died." if status is None else "an earlier chat is still there.")
        return status

    def release(self) -> bool:
        """Let the holder of a dead chat go, and wait until it has."""
        deadline = time.monotonic() + 5
        answer = self.ask("release")
        while answer and answer["released"] and self.exists() and time.monotonic() < deadline:
            time.sleep(0.002)
        return not self.exists()
