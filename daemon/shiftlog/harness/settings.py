"""A shift's settings, frozen at its launch. The config may change, but a live chat cannot follow it."""

import os
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import lru_cache
from hashlib import sha256
from pathlib import Path

import psutil

from shiftlog.config.keys import read_text
from shiftlog.config.schema import Agent, Config
from shiftlog.errors import ShiftlogError
from shiftlog.harness import environment, profile
from shiftlog.harness.profile import Profile
from shiftlog.journal import codec
from shiftlog.journal.store import Journal
from shiftlog.system import files
from shiftlog.terminal.processes import UNREADABLE


@dataclass(frozen=True)
class ShiftSettings:
    began_at: float
    cwd: Path
    notes: Path
    repos: tuple[Path, ...] | None
    ready: str | None
    profile_path: Path
    status_file: str | None = None
    transcripts: str | None = None  # a glob
    typed_log: str | None = None
    credential_files: tuple[Path, ...] = ()
    credentials: str = ""  # a digest of those files' times, and of the agent's own variables
    digests: dict[str, str] = field(default_factory=dict)  # of all that a chat is started with, by name
    wrapper: str | None = None  # the program that starts a harness, if that is not the harness's own
    hooks: bool = False
    notes_moved_from: Path | None = None
    earlier_began_at: float = 0.0  # of the shift that wrote to those notes

    def applied_to(self, agent: Agent) -> Agent:
        """The agent as its live chat knows it. Timeouts and schedules are still the config's."""
        return replace(agent, cwd=self.cwd, notes=self.notes, repos=self.repos, ready=self.ready)

    def changes(self, config: Config, agent: Agent) -> list[str]:
        """The names of the settings that a new chat would get differently."""
        return [
            name
            for name, digest in _digests(config, agent, self.profile_path).items()
            if self.digests.get(name, digest) != digest
        ]

    def has_new_credentials(self, agent: Agent) -> bool:
        with suppress(ShiftlogError):  # an env_file that is half mended
            return _credentials(environment.own_values(agent), self.credential_files) != self.credentials
        return False


@dataclass(frozen=True)
class ShiftSetup:
    settings: ShiftSettings
    profile: Profile


def freeze(config: Config, agent: Agent, harness: Profile, env: dict[str, str], at: float) -> ShiftSetup:
    """The settings of a chat that starts with `env`."""
    own = {name: env.get(name, "") for name in environment.own_values(agent)}
    login = environment.first_path(harness.credential_file, env)
    credential_files = (Path(login),) if login else ()
    settings = ShiftSettings(
        began_at=at,
        cwd=agent.cwd,
        notes=agent.notes,
        repos=agent.repos,
        ready=agent.ready,
        profile_path=harness.path,
        status_file=environment.first_path(harness.status_file, env),
        transcripts=environment.first_path(harness.transcripts, env),
        typed_log=environment.first_path(harness.typed_log, env),
        credential_files=credential_files,
        credentials=_credentials(own, credential_files),
        digests=_digests(config, agent, harness.path),
        wrapper=harness.wrapper_in(agent.command),
        hooks=bool(harness.hook_arguments) and (harness.hooks if agent.hooks is None else agent.hooks),
    )
    return ShiftSetup(settings, harness)


@lru_cache(maxsize=500)  # each `status` asks for every agent's
def from_stored(text: str) -> ShiftSettings:
    return codec.load(ShiftSettings, text)


def save(journal: Journal, agent: str, shift: int, frozen: ShiftSetup) -> None:
    notes = os.path.realpath(frozen.settings.notes)
    journal.shifts.open(agent, shift, notes, codec.dump(frozen.settings), frozen.profile.source)


def move(journal: Journal, agent: str, moved: Callable[[Path], Path]) -> None:
    """Journal the new paths of the latest shift's files, so that the move is not taken for a change."""
    if (stored := journal.shifts.latest(agent)) is None:
        return
    old = from_stored(stored.settings)
    new = replace(
        old,
        cwd=moved(old.cwd),
        notes=moved(old.notes),
        notes_moved_from=old.notes_moved_from and moved(old.notes_moved_from),
    )
    journal.shifts.open(
        agent, stored.number, os.path.realpath(new.notes), codec.dump(new), journal.shifts.profile(agent)
    )
    if not stored.is_open:
        journal.shifts.end(agent)


def latest(journal: Journal, agent: str) -> ShiftSettings | None:
    stored = journal.shifts.latest(agent)
    return from_stored(stored.settings) if stored else None


def stored(journal: Journal, agent: str, shift: int) -> ShiftSetup | None:
    row = journal.shifts.latest(agent)
    if row is None or row.number != shift:
        return None
    settings = from_stored(row.settings)
    return ShiftSetup(settings, profile.parse(journal.shifts.profile(agent), settings.profile_path))


def as_running(config: Config, journal: Journal, name: str) -> Agent:
    """The agent as its live chat knows it, or as the config has it if there is no chat."""
    agent = config.agent(name)
    row = journal.shifts.latest(agent.name)
    return from_stored(row.settings).applied_to(agent) if row and row.is_open else agent


def work_out(config: Config, agent: Agent, shift: int, pid: int | None, began_at: float) -> ShiftSetup:
    """The settings of a chat that the journal has none for, as after a damaged one was replaced.

    The chat's own environment says what it was started with. Where that is hidden, the config stands in.
    """
    harness = profile.for_agent(agent, config.home)
    try:
        environment.own_values(agent)
    except ShiftlogError:
        agent = replace(agent, env_file=None)
    env = environment.for_chat(config, agent, harness, shift)
    with suppress(*UNREADABLE):
        if pid and (own := psutil.Process(pid).environ()).get("SHIFTLOG_SHIFT") == str(shift):
            env = own
    agent = replace(agent, notes=Path(env["SHIFTLOG_NOTES"]), cwd=Path(env.get("PWD") or agent.cwd))
    return freeze(config, agent, harness, env, began_at)


def _digests(config: Config, agent: Agent, profile_file: Path) -> dict[str, str]:
    """A short text for each setting, which changes when it does. Commands and variables may hold secrets."""
    return {
        "harness": f"{agent.harness} {_text_digest(profile_file)}",
        "command": _digest(agent.command),
        "cwd": str(agent.cwd),
        "notes": str(agent.notes),
        "repos": str(agent.repos),
        "ready": str(agent.ready),
        "hooks": str(agent.hooks),
        "instructions": _text_digest(agent.instructions),
        "env": _digest(sorted(agent.env.items())),
        "env_file": _text_digest(agent.env_file) if agent.env_file else "",
        "board": str(config.board),
    }


def _text_digest(path: Path) -> str:
    return _digest_of_version(path, files.fingerprint(path))


@lru_cache(maxsize=2000)  # each `status` asks for every agent's
def _digest_of_version(path: Path, _fingerprint: str) -> str:
    text = ""
    with suppress(ShiftlogError):
        text = read_text(path) if path.is_file() else ""
    return _digest(text)


def _credentials(variables: dict[str, str], credential_files: tuple[Path, ...]) -> str:
    """A digest that changes with the credentials. Their files are never opened: a rewrite is sign enough.

    A file that holds only "{}" is no login. A harness may write one as it starts.
    """
    marks = [files.fingerprint(path) if _holds_something(path) else "" for path in credential_files]
    return _digest((sorted(variables.items()), marks))


def _holds_something(path: Path) -> bool:
    with suppress(OSError):
        return path.stat().st_size > len("{}\n")
    return False


def _digest(value: object) -> str:
    return sha256(ascii(value).encode()).hexdigest()[:12]
