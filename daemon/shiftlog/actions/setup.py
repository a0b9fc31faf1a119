"""`init` and `add`."""

import os
import time
from pathlib import Path
from typing import Any

from shiftlog import data, files, locks, text
from shiftlog.catchup import cutoff
from shiftlog.config import edit, load
from shiftlog.config.schema import Agent, Config
from shiftlog.errors import ShiftlogError, UsageError
from shiftlog.harness.launcher import Launcher
from shiftlog.home import Home
from shiftlog.notes import archive, file
from shiftlog.report import entries, layout


def init(home: Home) -> bool:
    """True if the config is new. An existing one is never touched."""
    home.make()
    with locks.on_folder(home.root):
        if os.path.lexists(home.config):
            return False
        files.write(home.config, edit.sample())
    return True


def add(home: Home, name: str, keys: dict[str, Any]) -> tuple[Agent, str | None]:
    """The new agent, and why it could not start from here, if it could not."""
    init(home)
    with locks.on_folder(home.root):
        raw, config = with_agent(home, name, keys)
        agent = config.agents[name]
        if "instructions" not in keys and not os.path.lexists(agent.instructions):
            example = (data.folder("agents") / "examples" / "instructions.md").read_text(encoding="utf-8")
            files.write(agent.instructions, data.fill(example, {"name": name}))
        agent.notes.parent.mkdir(parents=True, exist_ok=True)
        files.write(home.config, raw)
    try:
        Launcher(config, agent, 0).check_interpreter()
    except ShiftlogError as error:
        return agent, str(error).replace("the daemon's PATH", "your PATH")
    return agent, None


def preview(home: Home, name: str, keys: dict[str, Any]) -> list[str]:
    """What `add` would do, and what the first start would do to the notes."""
    _, config = with_agent(home, name, keys)
    agent, tz, now = config.agents[name], config.zone, time.time()
    table = edit.with_agent(b"", name, keys).decode().strip()
    lines = [f"This would go in {home.config}:", "", *(f"  {line}" for line in table.split("\n")), ""]
    if instructions := Launcher(config, agent, 0).instructions():
        lines += [
            f"Each chat would get {text.count(text.size(instructions), 'byte')} of standing instructions.",
            "",
        ]
    dated = cutoff.place(agent.notes, tz, {}, now)
    if dated.notes.blank:
        return [*lines, f"There are no notes in {agent.notes} yet.", "Nothing was changed."]
    moved = archive.plan(dated.notes, agent.notes_budget or file.SIZE_LIMIT, tz, now)
    lines += [
        f"{agent.notes} is read like this:",
        "",
        *entries.as_text(dated, tz, {entry.key for entry in moved.entries}),
    ]
    left = sum(
        text.size(row) + 1 for number, row in enumerate(dated.notes.rows, 1) if number not in moved.lines
    )
    said = "Nothing would be archived."
    if moved.lines:
        said = (
            f"The first start would archive {text.count(len(moved.entries), 'entry', 'entries')} (marked *) "
            f"in {archive.folder(agent.notes)}/, leaving {left:,} bytes."
        )
    if agent.notes_budget and left > agent.notes_budget:
        said += " What stays is more than notes_budget, so a harness may cut it short."
    return [*lines, *layout.paragraph(said), "Nothing was changed."]


def with_agent(home: Home, name: str, keys: dict[str, Any]) -> tuple[bytes, Config]:
    """The config file as it would be, checked."""
    if not load.valid_name(name):
        raise UsageError(f'"{name}" will not do: {load.NAME_RULE}')
    exists = os.path.lexists(home.config)
    if exists and name in load.load(home).agents:
        raise UsageError(f'there is already an agent "{name}". Change it in {home.config}')
    if not Path(keys["cwd"]).expanduser().is_dir():
        raise UsageError(f"{keys['cwd']} is not a folder.")
    if "instructions" in keys and not Path(keys["instructions"]).expanduser().is_file():
        raise UsageError(f"{keys['instructions']} is not a file.")
    raw = edit.with_agent(home.config.read_bytes() if exists else b"", name, keys)
    return raw, load.parse(text.decode(raw), home)


def portable(path: str) -> str:
    """A path from the command line as it should stand in the config."""
    whole = Path(os.path.abspath(os.path.expanduser(path)))
    return f"~/{whole.relative_to(Path.home())}" if Path.home() in whole.parents else str(whole)
