"""Writing shiftlog.toml: a new one, and changing one without disturbing the rest."""

import os
import re
import tomllib
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import reduce
from operator import getitem
from pathlib import Path
from typing import Any

import tomlkit
from tomlkit.items import AoT, Array

from shiftlog import bundled
from shiftlog.errors import UsageError
from shiftlog.home import Home
from shiftlog.system import files, locks
from shiftlog.text.decoding import decode, sniff

# From a heading to the table's last key. The comments after that belong to the next table.
_REST_OF_TABLE = r".*\n?(?:(?:[ \t]*(?:#.*)?\n)*[ \t]*[^\s#\[].*\n?)*\n?"


def create(home: Home) -> bool:
    """Make the home and its config. Returns False if there is a config, which is never touched."""
    home.make()
    with locks.on_folder(home.root):
        if os.path.lexists(home.config):
            return False
        files.write(home.config, sample())
    return True


def sample() -> str:
    """A short config. docs/reference.md has every key."""
    return (bundled.folder("agents") / "examples" / "new.toml").read_text(encoding="utf-8")


def written(value: Any) -> str:
    """A default as it is spelt in TOML."""
    if value is None:
        return "..."
    return "{}" if value == {} else tomlkit.item(value).as_string()


def with_agent(raw: bytes, name: str, keys: dict[str, Any]) -> bytes:
    """The file with one more table at its end. Every old byte stays."""
    bom, encoding = sniff(raw)
    old = raw[len(bom) :].decode(encoding, "replace")
    added = ("\n" if old.endswith("\n") else "\n\n") + tomlkit.dumps({"agents": {name: keys}})
    if "\r\n" in old:
        added = added.replace("\n", "\r\n")
    return raw + added.encode(encoding)


def with_values(raw: bytes, values: Mapping[tuple[str, ...], Any]) -> bytes:
    """The file with each of these keys set, such as ("agents", "dray", "notes")."""

    def change(source: str) -> str:
        document = tomlkit.parse(source)
        for (*tables, key), value in values.items():
            reduce(getitem, tables, document)[key] = value
        return tomlkit.dumps(document)

    return _changed(raw, change) if values else raw


def with_agent_renamed(raw: bytes, old: str, new: str | None) -> bytes:
    """The file with an agent under another name, or with None without it.

    tomlkit would move the table, and with it the comments above the next one. So it is used only where the
    agent has no plain heading.
    """
    heading = rf"""^([ \t]*\[{{0,2}}\s*agents\s*\.\s*)(["']?){re.escape(old)}\2(?=\s*[.\]])"""

    def change(source: str) -> str:
        document = tomlkit.parse(source)
        agents: Any = document["agents"]
        table = agents.pop(old)
        if new:
            agents[new] = table
            by_line = re.sub(
                heading, lambda match: match[1] + tomlkit.key(new).as_string(), source, flags=re.M
            )
        else:
            by_line = re.sub(heading + _REST_OF_TABLE, "", source, flags=re.M)
        wanted = tomllib.loads(source)
        table = wanted["agents"].pop(old)
        wanted["agents"] |= {new: table} if new else {}
        for result in (by_line, tomlkit.dumps(document)):
            with suppress(tomllib.TOMLDecodeError):
                if {"agents": {}} | tomllib.loads(result) == wanted:
                    return result
        raise UsageError(f"the config could not be edited. Give {old} a table of its own, [agents.{old}].")

    return _changed(raw, change)


def with_job(raw: bytes, agent: str, name: str, keys: dict[str, Any] | None) -> bytes:
    """The file with one more job for an agent, or with None without the job of that name.

    An agent's own `jobs` take the place of the defaults', so those are written out first.
    """

    def change(source: str) -> str:
        wanted, document = tomllib.loads(source), tomlkit.parse(source)
        own = wanted["agents"][agent]
        old = own.get("jobs", wanted.get("defaults", {}).get("jobs", []))
        old = old if isinstance(old, list) else [old]
        new = [*old, {"name": name, **keys}] if keys else [job for job in old if job["name"] != name]
        added = new[len(old) :] if "jobs" in own else new
        if added:
            by_line = f"{source.rstrip()}\n\n" + tomlkit.dumps({"agents": {agent: {"jobs": added}}})
        else:
            by_line = _without_job_table(source, agent, name)
        table: Any = document["agents"][agent]
        if isinstance(listed := table.get("jobs"), Array) and keys:
            listed.append(new[-1])
        elif isinstance(listed, list) and len(new) >= isinstance(listed, AoT) and not keys:
            del listed[[job["name"] for job in old].index(name)]
        else:
            table["jobs"] = tomlkit.array()
            table["jobs"].extend(new)
        own["jobs"] = new
        for result in (by_line, tomlkit.dumps(document)):
            with suppress(tomllib.TOMLDecodeError):
                read = tomllib.loads(result)
                read["agents"][agent].setdefault("jobs", read.get("defaults", {}).get("jobs", []))
                if read == wanted:
                    return result
        raise UsageError(
            f"the config could not be edited. Give {agent} a table of its own, [agents.{agent}]."
        )

    return _changed(raw, change)


def _without_job_table(source: str, agent: str, name: str) -> str:
    heading = rf"""^[ \t]*\[\[\s*agents\s*\.\s*(["']?){re.escape(agent)}\1\s*\.\s*jobs\s*\]\]"""

    def unless_named(table: re.Match[str]) -> str:
        with suppress(tomllib.TOMLDecodeError):
            if tomllib.loads(table[0].partition("\n")[2]).get("name") == name:
                return ""
        return table[0]

    return re.sub(heading + _REST_OF_TABLE, unless_named, source, flags=re.M)


def _changed(raw: bytes, change: Callable[[str], str]) -> bytes:
    """The file with `change` applied to its text. The encoding and the line ends stay."""
    bom, encoding = sniff(raw)
    line_end = "\r\n" if "\r\n" in raw.decode(encoding, "replace") else "\n"
    return bom + change(decode(raw)).replace("\n", line_end).encode(encoding)


def portable(path: str | Path) -> str:
    """A path as it should stand in the config."""
    whole = Path(os.path.abspath(os.path.expanduser(path)))
    return f"~/{whole.relative_to(Path.home())}" if Path.home() in whole.parents else str(whole)
