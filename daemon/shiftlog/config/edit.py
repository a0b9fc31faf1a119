"""Writing shiftlog.toml: a new one, and adding an agent without disturbing the rest."""

import os
from typing import Any

import tomlkit

from shiftlog import data, files, locks, text
from shiftlog.home import Home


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
    return (data.folder("agents") / "examples" / "new.toml").read_text(encoding="utf-8")


def written(value: Any) -> str:
    """A default as it is spelt in TOML."""
    if value is None:
        return "..."
    return "{}" if value == {} else tomlkit.item(value).as_string()


def with_agent(raw: bytes, name: str, keys: dict[str, Any]) -> bytes:
    """The file with one more table at its end. Every old byte stays."""
    bom, encoding = text.sniff(raw)
    old = raw[len(bom) :].decode(encoding, "replace")
    added = ("\n" if old.endswith("\n") else "\n\n") + tomlkit.dumps({"agents": {name: keys}})
    if "\r\n" in old:
        added = added.replace("\n", "\r\n")
    return raw + added.encode(encoding)
