"""Writing shiftlog.toml: the commented sample, and adding an agent without disturbing the rest."""

import os
import textwrap
from typing import Any

import tomlkit

from shiftlog import files, locks, text
from shiftlog.config.keys import REQUIRED, keys_of
from shiftlog.config.schema import Agent, Alerts, Config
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
    """A config in which every key is explained and commented out, made from the schema."""
    lines = ["# shiftlog's settings. Each key is shown with its default; remove the # to change it.", ""]
    for heading, schema in (("", Config), ("[alerts]", Alerts), ("[defaults]", Agent)):
        if heading:
            lines.append(heading)
        if schema is Agent:
            lines += ["# These hold for every agent. The same keys under [agents.NAME] win.", ""]
        for name, spec in keys_of(schema):
            if spec.default is REQUIRED:
                continue
            lines += textwrap.wrap(spec.doc, 100, initial_indent="## ", subsequent_indent="## ")
            lines += [f"# {name} = {written(spec.default)}", ""]
    return "\n".join(lines).rstrip() + "\n"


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
