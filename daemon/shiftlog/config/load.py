"""From shiftlog.toml to a checked Config."""

import os
import re
from dataclasses import replace
from pathlib import Path
from typing import Any

from shiftlog import bundled
from shiftlog.config import secrets
from shiftlog.config.alerts import Alerts
from shiftlog.config.extras import Extra
from shiftlog.config.jobs import Job
from shiftlog.config.keys import keys_of, mistake, parse_toml, read_keys, read_table, read_text, with_defaults
from shiftlog.config.prices import Price
from shiftlog.config.schema import Agent, Config
from shiftlog.errors import UsageError, did_you_mean
from shiftlog.home import Home
from shiftlog.platform import host
from shiftlog.system import files

NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_.-]{0,39}")
NAME_RULE = 'a name takes up to 40 letters, digits, "-", "_" or ".", and cannot be "shiftlog".'


def load(home: Home | None = None, *, needs_profiles: bool = True) -> Config:
    """The config of `home`, or else of $SHIFTLOG_HOME. A backup must work while a profile is missing."""
    home = home or Home.find()
    if not os.path.lexists(home.config):
        raise UsageError(f"{home.config} does not exist. Begin with `shiftlog add NAME --cwd FOLDER`.")
    fingerprint = files.fingerprint(home.config)
    config = parse(read_text(home.config), home, fingerprint, needs_profiles=needs_profiles)
    secrets.learn(config)
    return config


def parse(source: str, home: Home, fingerprint: str = "", *, needs_profiles: bool = True) -> Config:
    """The config that `source` gives, checked as if it were `home`'s file."""
    file = home.config
    table = parse_toml(source, file)
    _refuse_misplaced(table, file)
    top_level = read_table(Config, table, file, "", "defaults", "agents", "alerts", "prices")
    defaults = read_keys(Agent, table.get("defaults", {}), file, "defaults")
    agent_tables = table.get("agents", {})
    if not isinstance(agent_tables, dict):
        raise mistake(file, "agents", "expected one table for each agent, written [agents.NAME].")
    agents = {name: _agent(name, agent_table, defaults, home) for name, agent_table in agent_tables.items()}
    for name, agent in agents.items() if needs_profiles else ():
        try:
            profile_path(agent.harness, home)
        except ValueError as error:
            section = f"agents.{name}" if "harness" in agent_tables[name] else "defaults"
            raise mistake(file, f"{section}.harness", str(error)) from None
    _refuse_clashes(agents, file)
    alerts = Alerts(**read_table(Alerts, table.get("alerts", {}), file, "alerts"))
    config = Config(
        home=home,
        agents=agents,
        alerts=alerts,
        prices=_prices(table.get("prices", {}), file),
        fingerprint=fingerprint,
        **_with_absolute_paths(top_level, home, ""),
    )
    if any(agent.notes == config.board for agent in agents.values()):
        raise mistake(file, "board", "this is an agent's notes file. The board needs its own.")
    if (config.owner or "").casefold() in map(str.casefold, agents):
        raise mistake(
            file, "owner", "an agent has this name, so a post to one could not be told from the other's."
        )
    return config


def with_defaults_only(name: str, home: Home) -> Agent:
    """An agent that the config does not have, such as one that has left it while its chat still runs."""
    return _agent(name, {"cwd": "/"}, {}, home)


def valid_name(name: str) -> bool:
    return bool(NAME.fullmatch(name)) and name.lower() != "shiftlog"


def profile_by_path(harness: str, home: Home) -> Path | None:
    """Where a harness's profile should be, if it is given by path and not by name."""
    return home.root / os.path.expanduser(harness) if "/" in harness or harness.endswith(".toml") else None


def profile_path(harness: str, home: Home) -> Path:
    """The profile for a harness, given by name or by path. One in the home wins over a bundled one."""
    if path := profile_by_path(harness, home):
        if not path.is_file():
            raise ValueError(f"there is no profile at {path}.")
        return path
    folders = (home.root / "profiles", bundled.folder("agents") / "profiles")
    for folder in folders:
        if (path := folder / f"{harness}.toml").is_file():
            return path
    names = sorted({path.stem for folder in folders for path in folder.glob("*.toml")})
    hint = did_you_mean(harness, names) or f" Use {', '.join(names)}, or the path of a profile."
    raise ValueError(f'there is no harness "{harness}".{hint}')


def _agent(name: str, table: Any, defaults: dict[str, Any], home: Home) -> Agent:
    """One agent's settings. Its own keys win over the defaults, but the two `env` tables are merged."""
    file, where = home.config, f"agents.{name}"
    if not valid_name(name):
        raise mistake(file, where, NAME_RULE)
    own_values = read_keys(Agent, table, file, where)
    merged = defaults | own_values | {"env": defaults.get("env", {}) | own_values.get("env", {})}
    agent = Agent(name=name, **_with_absolute_paths(with_defaults(Agent, merged, file, where), home, name))
    if len(agent.after_pickup.encode()) > agent.seed_budget // 3:
        raise mistake(file, f"{where}.after_pickup", "this may take at most a third of seed_budget.")
    if agent.harness == "generic" and not agent.command:
        raise mistake(file, f"{where}.command", 'a generic agent needs one, such as ["my-chat", "{seed}"].')
    return agent


def _prices(tables: Any, file: Path) -> dict[str, Price]:
    if not isinstance(tables, dict):
        raise mistake(file, "prices", 'expected one table for each model, written [prices."MODEL"].')
    for model, table in tables.items():
        if isinstance(table, dict) and any(isinstance(value, dict) for value in table.values()):
            raise mistake(
                file, f"prices.{model}", 'a name with a dot needs quotes, as in [prices."model-2.5"].'
            )
    return {
        model: Price(**read_table(Price, table, file, f'prices."{model}"')) for model, table in tables.items()
    }


def _with_absolute_paths(values: dict[str, Any], home: Home, name: str) -> dict[str, Any]:
    """`values` with each path made absolute. Paths start at the home, and {name} is the agent's name."""

    def absolute(value: Any) -> Any:
        if isinstance(value, Path):
            return Path(host.true_spelling(os.path.abspath(home.root / str(value).replace("{name}", name))))
        if isinstance(value, Extra):
            return replace(value, file=absolute(value.file))
        if isinstance(value, tuple) and value and isinstance(value[0], Path | Extra):
            return tuple(map(absolute, value))
        return value

    return {key: absolute(value) for key, value in values.items()}


def _refuse_misplaced(table: dict[str, Any], file: Path) -> None:
    """Refuse a key under the wrong heading, and say where it belongs. It is the commonest slip in TOML."""
    for name, _ in keys_of(Agent):
        if name in table:
            raise mistake(file, name, "this key belongs under [defaults] or [agents.NAME].")
    agents = table.get("agents")
    sections = (
        {f"agents.{name}": agent_table for name, agent_table in agents.items()}
        if isinstance(agents, dict)
        else {}
    )
    sections |= {name: table.get(name) for name in ("defaults", "alerts")}
    for where, section in sections.items():
        for name, _ in keys_of(Config):
            if isinstance(section, dict) and name in section:
                raise mistake(file, f"{where}.{name}", "this key belongs at the top, before any [table].")
        jobs = section.get("jobs") if isinstance(section, dict) else None
        for job in (job for job in (jobs if isinstance(jobs, list) else ()) if isinstance(job, dict)):
            for name in job.keys() & dict(keys_of(Agent)).keys() - dict(keys_of(Job)).keys():
                raise mistake(file, f"{where}.jobs.{name}", f"move this key up, to just under [{where}].")


def _refuse_clashes(agents: dict[str, Agent], file: Path) -> None:
    """Refuse two agents that would share a state folder or a notes file."""
    names: dict[str, str] = {}
    notes: dict[str, str] = {}
    for name, agent in agents.items():
        if (other := names.setdefault(name.lower(), name)) != name:  # one folder on macOS
            raise mistake(file, f"agents.{name}", f'this name differs from "{other}" only by case.')
        if (other := notes.setdefault(os.path.realpath(agent.notes), name)) != name:
            raise mistake(file, f"agents.{name}.notes", f'"{other}" uses this file too. Each needs its own.')
