"""Every key of shiftlog.toml: its reader, its default and its meaning."""

from dataclasses import dataclass, field
from datetime import tzinfo
from functools import cached_property
from pathlib import Path

from shiftlog.config import extras
from shiftlog.config import values as v
from shiftlog.config.alerts import Alerts
from shiftlog.config.jobs import Job
from shiftlog.config.jobs import read as read_jobs
from shiftlog.config.keys import REQUIRED, key
from shiftlog.config.owner import default_name
from shiftlog.config.prices import Price
from shiftlog.errors import UsageError, did_you_mean
from shiftlog.home import Home
from shiftlog.times import local_time, timetable


@dataclass(frozen=True)
class Agent:
    name: str
    harness: str = key(v.word, "claude", "A profile's name, or the path of a profile.")
    cwd: Path = key(v.path, REQUIRED, "The folder that the chat works in.")
    command: tuple[str, ...] | None = key(
        v.command, None, "The program and your own arguments. Default: the profile's.", secret=True
    )
    ready: str | None = key(
        v.pattern,
        None,
        "The chat is idle when its screen, up to the cursor, ends with a match. Default: the profile's.",
    )
    notes: Path = key(v.path, "agents/{name}/notes.md", "The notes file.")
    instructions: Path = key(v.path, "agents/{name}/instructions.md", "Standing instructions for each chat.")
    repos: tuple[Path, ...] | None = key(
        v.listed(v.path), None, "Where the catch-up looks. Default: the repository around `cwd`."
    )
    env: dict[str, str] = key(v.environment, {}, "Added to the chat's environment.", secret=True)
    env_file: Path | None = key(v.path, None, "NAME=value lines, added to the chat's environment.")
    restart_at: tuple[timetable.Rule, ...] = key(
        timetable.read, "06:00", 'A time, a list of times, a cron line, or "off".'
    )
    jobs: tuple[Job, ...] = key(read_jobs, [], "Messages that it gets on a timetable.")
    max_wakes: int = key(v.number(0, 1000), 6, "How often in an hour a post may start a turn.")
    daily_tokens: int | None = key(
        v.or_off(v.tokens), "off", 'Past this many in a day, such as "20M", its jobs and wakes wait.'
    )
    quiet_for: float = key(
        v.duration, "2m", "A scheduled handover waits until nobody has typed for this long."
    )
    defer_limit: float = key(v.duration, "30m", "The longest wait for a quiet moment.")
    flush_timeout: float = key(v.timeout, "5m", "How long the chat has to write its notes.")
    flush_ceiling: float = key(v.timeout, "20m", "The same, for a chat that is visibly working.")
    stop_timeout: float = key(v.duration, "10s", "The wait between TERM and KILL.")
    receipt_timeout: float = key(
        v.timeout, "5m", "The wait for a receipt before the reminder, and again before it is missing."
    )
    # Linux takes at most 128 KiB in one argument.
    seed_budget: int = key(v.number(1000, 100_000), 16_000, "The largest seed, in UTF-8 bytes.")
    notes_budget: int | None = key(
        v.or_off(v.number(500, 100_000_000)),
        30_000,
        "Past this many bytes, a handover archives the oldest entries.",
    )
    history: bool = key(
        v.flag,
        True,
        "Keep a history of each shift. Without it, a seed has none of the last chat's exchanges.",
    )
    recover_notes: bool = key(v.flag, True, "Ask a copy of a chat that left unwritten work for its notes.")
    recover_timeout: float = key(v.timeout, "2m", "How long the copy has.")
    remind_after: float | None = key(
        v.or_off(v.timeout), "1h", "Remind a chat that has been busy this long, in all, since its last entry."
    )
    catch_up: tuple[extras.Extra, ...] = key(
        v.listed(extras.read), [], "Your own files and commands for the seed."
    )
    catch_up_timeout: float = key(
        v.timeout, "20s", "How long git, the board and the notebook may take. What is late is left out."
    )
    unresponsive_after: float | None = key(
        v.or_off(v.timeout), "10m", "With no prompt, no turn and no person for this long, it is an incident."
    )
    keep_processes: tuple[str, ...] = key(
        v.listed(v.pattern), [], "Regular expressions for commands that may outlive their shift."
    )
    after_pickup: str = key(v.word, "Then carry on with what is not done.", "The seed's last line.")
    check_login: bool = key(v.flag, True, "Keep the old chat if the harness says that it is logged out.")
    skip_idle: bool = key(v.flag, False, "Let a slot pass when the chat has had no turn since it signed.")
    limit_wait: float = key(v.duration, "6h", "How long to go on asking a chat that has met a usage limit.")
    hooks: bool | None = key(
        v.flag, None, "Whether the harness runs shiftlog's hooks. Default: the profile's."
    )
    max_context: float | None = key(
        v.or_off(v.share),
        "off",
        'Hand over when the context is this full, such as "80%", or has this many tokens.',
    )
    max_memory: int | None = key(
        v.or_off(v.memory), "off", 'Hand over when the chat and its processes use more, such as "4GB".'
    )
    backoff: float = key(v.timeout, "1s", "The pause after the second crash in a row. It doubles each time.")
    backoff_limit: float = key(v.timeout, "1m", "The longest such pause.")
    max_crashes: int = key(v.number(1, 1000), 5, "After this many crashes in a row the agent is `failed`.")
    healthy_after: float = key(v.duration, "1m", "A chat that lives this long ends a run of crashes.")
    retry_failed: float = key(v.timeout, "15m", "How often a `failed` agent is tried again.")

    @property
    def catch_up_folders(self) -> tuple[Path, ...]:
        return (self.cwd,) if self.repos is None else self.repos


@dataclass(frozen=True)
class Config:
    home: Home = field(compare=False)
    agents: dict[str, Agent]
    alerts: Alerts
    prices: dict[str, Price]  # by model
    fingerprint: str = field(compare=False)  # of the file, just before it was read
    timezone: str | None = key(v.zone_name, None, "The zone of schedules and stamps. Default: the machine's.")
    owner: str | None = key(v.person, None, "Your name. Default: git's user, and then your login name.")
    board: Path = key(v.path, "board/board.md", "The board that the agents share.")
    max_parallel: int | None = key(v.or_off(v.number(1, 10_000)), "off", "The most handovers to run at once.")
    metrics_file: Path | None = key(v.path, None, "A file of metrics that the daemon rewrites every minute.")
    backup_to: Path | None = key(
        v.path, None, "A folder that gets a backup each day. The last seven are kept."
    )
    keep_history: float = key(
        v.timeout, "400d", "How long histories, handovers, missed slots and incidents are kept."
    )

    @cached_property
    def zone(self) -> tzinfo:
        return local_time.zone(self.timezone)

    @cached_property
    def owner_name(self) -> str:
        """The one name that the owner has on the board, in the notebook and in the history."""
        return self.owner or default_name(self.agents)

    def agent(self, name: str) -> Agent:
        """The agent of this name, in any case."""
        for agent in self.agents.values():
            if agent.name.casefold() == name.casefold():
                return agent
        known = (
            f" The agents are: {', '.join(self.agents)}." if self.agents else " Add it with `shiftlog add`."
        )
        raise UsageError(f'there is no agent "{name}".{did_you_mean(name, list(self.agents)) or known}')
