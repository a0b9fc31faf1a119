"""Starting a holder, and talking to one."""

import json
import os
import signal
import subprocess
import time
from contextlib import suppress
from dataclasses import dataclass, fields
from pathlib import Path

from shiftlog.errors import ShiftlogError, cause
from shiftlog.home import PYTHON, Home
from shiftlog.platform import host
from shiftlog.system import locks, programs
from shiftlog.terminal import HOLDER_MODULE, protocol
from shiftlog.terminal.protocol import Connection, Header

ROWS, COLUMNS = 40, 120
START_LIMIT = 120.0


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
    unread_since: float | None = None  # the first holders do not say
    attached: bool = True  # a person who can type is there. Holders that do not say may have one
    login: int | None = None  # the login session that it was started in, where that matters

    @classmethod
    def of(cls, header: Header) -> "HolderStatus":
        if header.get("version", 0) > protocol.VERSION:
            raise ShiftlogError("this chat was started by a newer shiftlog. Upgrade to talk to it.")
        return cls(**{item.name: header[item.name] for item in fields(cls) if item.name in header})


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
        self._loading: list[subprocess.Popen[bytes]] = []  # at most one. `pop` gives it to only one thread

    @property
    def address(self) -> Path:
        return self.home.holder_socket(self.agent)

    def connect(self, timeout: float | None = 10.0) -> Connection:
        self.wake()
        return Connection(self.address, timeout)

    def exists(self) -> bool:
        """Whether there is a holder, going by its lock. Silence does not prove that one is gone."""
        return locks.claimant(self.lock) is not None

    def wake(self) -> None:
        """Let a suspended holder go on. It can answer nothing until then."""
        if (pid := locks.claimant(self.lock)) and host.condition(pid) == "suspended":
            with suppress(OSError):
                os.kill(pid, signal.SIGCONT)

    def ask(self, op: str, **details: object) -> Header | None:
        """The holder's answer to a request, or None with no holder. Raises OSError if it does not answer."""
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

    def require_chat(self) -> HolderStatus:
        if (status := self.status()) is None:
            raise ShiftlogError(f"{self.agent} has no chat just now. See `shiftlog status {self.agent}`.")
        return status

    def warm_up(self) -> None:
        """Have the next holder load its libraries now, so that `start` need not wait for that."""
        self.cool_down()
        self._loading.append(_start_holder_module([str(self.home.root), self.agent]))

    def cool_down(self) -> None:
        """End the holder that `warm_up` began, since no chat is about to start after all."""
        with suppress(IndexError):
            programs.finish(self._loading.pop(), 0, "", 0)

    @property
    def is_warm(self) -> bool:
        return bool(self._loading)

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
            "names": [HOLDER_MODULE, str(self.home.root), self.agent],
        }
        try:
            process = self._loading.pop()
        except IndexError:
            process = _start_holder_module([str(self.home.root), self.agent])
        finished = programs.finish(process, START_LIMIT, json.dumps(orders), programs.OUTPUT_LIMIT)
        answer = json.loads(finished.stdout or "null")
        if answer is None:
            raise ShiftlogError(f"its holder died. {_last_words(finished)}")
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


def rehearse() -> None:
    """Raise if no holder could be started, as when Python has been upgraded from under us."""
    try:
        finished = programs.finish(
            _start_holder_module(["--rehearse"]), START_LIMIT, "", programs.OUTPUT_LIMIT
        )
    except OSError as error:
        raise ShiftlogError(f"shiftlog's own Python cannot be run. {cause(error)}.") from None
    if finished.code:
        raise ShiftlogError(f"shiftlog's own Python cannot run a chat's holder. {_last_words(finished)}")


def _start_holder_module(arguments: list[str]) -> "subprocess.Popen[bytes]":
    env = {name: os.environ[name] for name in ("PATH", "HOME", "LANG", "LC_ALL") if name in os.environ}
    return programs.start([*PYTHON, "-m", HOLDER_MODULE, *arguments], Path("/"), env)


def _last_words(finished: programs.Finished) -> str:
    return finished.stderr.decode("utf-8", "replace").strip().rpartition("\n")[2]
