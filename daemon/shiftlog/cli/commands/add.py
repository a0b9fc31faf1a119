"""`add`."""

import argparse
import os
import shlex
import sys
from dataclasses import replace
from pathlib import Path
from typing import Any

from shiftlog import bundled
from shiftlog.adoption import request
from shiftlog.cli import output
from shiftlog.cli.arguments import Arguments
from shiftlog.config import edit, load
from shiftlog.config.schema import Config
from shiftlog.control import api, client
from shiftlog.errors import DaemonDownError, ShiftlogError, UsageError
from shiftlog.harness import profile
from shiftlog.harness.launcher import Launcher
from shiftlog.home import Home
from shiftlog.notes import days, file
from shiftlog.notes.reading import cutoff, json_lines
from shiftlog.notes.writing import archive
from shiftlog.report import entries, layout
from shiftlog.service import doctor
from shiftlog.service.system import System
from shiftlog.system import files, locks
from shiftlog.text.decoding import decode
from shiftlog.text.formatting import count, one_line, size
from shiftlog.times import local_time

MORE_HELP = "After --, the program and its arguments, if not the harness's usual ones."


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("name")
    parser.add_argument("--cwd", default=".", metavar="FOLDER", help="where the chat works (default: here)")
    parser.add_argument("--harness", help="a profile's name or path (default: claude)")
    parser.add_argument("--command", help="the program and its arguments, as one string")
    parser.add_argument("--ready", metavar="REGEX", help="how the screen ends when the chat is at its prompt")
    parser.add_argument("--restart-at", metavar="WHEN", help='a time, a cron line or "off" (default: 06:00)')
    parser.add_argument(
        "--notes", metavar="PATH", help="a notes file of your own, or a folder/ of daily files"
    )
    parser.add_argument("--instructions", metavar="FILE", help="standing instructions of your own")
    parser.add_argument(
        "--adopt",
        nargs="?",
        default=False,
        metavar="SESSION",
        help="take over from an ended chat: an id, its start or a path (default: the newest in --cwd)",
    )
    parser.add_argument(
        "--dry-run", action="store_true", help="show how the notes would be read; change nothing"
    )


def parse(parser: argparse.ArgumentParser, words: list[str]) -> argparse.Namespace:
    split = words.index("--") if "--" in words else len(words)
    return parser.parse_args(words[:split], argparse.Namespace(program=words[split + 1 :]))


def run(args: Arguments) -> None:
    home, keys = Home.find(), _keys(args)
    adoption, about_adoption = None, []
    if args.adopt is not False:
        args.caller.require_owner("adopt a chat")  # its transcript becomes proof of the owner's words
        _, config = _with_agent(home, args.name, keys)
        adoption = request.plan(config, config.agents[args.name], args.adopt)
        about_adoption = _describe(adoption, config)
    if args.dry_run:
        preview = _preview(home, args.name, keys, args.clock.wall())
        output.print_lines([*(["It would adopt this:", *about_adoption, ""] if adoption else []), *preview])
        return
    config = _save(home, args.name, keys, adoption, args.clock.wall())
    agent = config.agents[args.name]
    print(f"Added {agent.name} ({agent.harness}) to {home.config}")
    print(f"  works in      {agent.cwd}\n  notes         {agent.notes}\n  instructions  {agent.instructions}")
    sys.stdout.flush()
    try:
        launcher = Launcher(config, agent, 0)
        launcher.check_interpreter()
        if launcher.is_logged_in() is False:
            program = Path(launcher.command[0]).name
            raise ShiftlogError(
                f"{program} is logged out. Run `{program}` and log in, or put a key in `env_file`."
            )
    except ShiftlogError as error:
        print("Warning:", str(error).replace("the daemon's PATH", "your PATH"), file=sys.stderr)
    if warning := profile.never_new(agent, home):
        print(f"Warning: {warning} Take it out of `command`.", file=sys.stderr)
    for warning in doctor.privacy_warnings(replace(config, agents={agent.name: agent}), System()):
        print(warning, file=sys.stderr)
    if "instructions" not in keys:
        print("Write in that last file who it is and what it should do. Each new chat gets it.")
    if adoption:
        output.print_lines(["As it starts, it adopts this:", *about_adoption])
    try:
        client.order(home, api.Order("start", [agent.name]))
        print(f"The daemon is starting it. Next: shiftlog attach {agent.name}")
    except DaemonDownError:
        print("Next: `shiftlog service install`, or `shiftlog run` to stay in the foreground.")


def _keys(args: Arguments) -> dict[str, Any]:
    """The agent's table in the config."""
    try:
        command = args.program or shlex.split(args.command or "")
    except ValueError as error:
        raise UsageError(f"--command: {error}.") from None
    keys = {
        "harness": edit.portable(args.harness) if "/" in (args.harness or "") else args.harness,
        "command": command,
        "cwd": args.cwd and edit.portable(args.cwd),
        "notes": args.notes and edit.portable(args.notes) + "/" * args.notes.endswith("/"),
        "instructions": args.instructions and edit.portable(args.instructions),
        "ready": args.ready,
        "restart_at": args.restart_at,
    }
    return {name: value for name, value in keys.items() if value}


def _describe(adoption: request.Plan, config: Config) -> list[str]:
    found = adoption.found
    notes = "a copy of it writes them" if adoption.asks_a_copy else "none, as no copy of it can be asked"
    return [
        f"  conversation  {one_line(found.session)}",
        f"  transcript    {found.transcript}",
        f"  began with    {one_line(adoption.first_message, 60)}",
        f"  last active   {local_time.stamp(found.origin.last_at, config.zone)}",
        f"  first notes   {notes}",
        *([f"No chat starts while {adoption.waits_for}."] if adoption.waits_for else []),
    ]


def _save(home: Home, name: str, keys: dict[str, Any], adoption: request.Plan | None, now: float) -> Config:
    """Write the agent into the config, with a file for its instructions and a folder for its notes."""
    edit.create(home)
    with locks.on_folder(home.root):
        raw, config = _with_agent(home, name, keys)
        agent = config.agents[name]
        if "instructions" not in keys and not os.path.lexists(agent.instructions):
            example = (bundled.folder("agents") / "examples" / "instructions.md").read_text(encoding="utf-8")
            files.write(agent.instructions, bundled.fill(example, {"name": name}))
        (agent.notes if keys.get("notes", "").endswith("/") else agent.notes.parent).mkdir(
            parents=True, exist_ok=True
        )
        if adoption:
            request.record(config, name, adoption, now)
        files.write(home.config, raw)
    return config


def _with_agent(home: Home, name: str, keys: dict[str, Any]) -> tuple[bytes, Config]:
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
    config = load.parse(decode(raw), home)
    if json_lines.is_file(notes := config.agents[name].notes):
        raise UsageError(f"{notes} {json_lines.WHY_NOT}. Give --notes a Markdown, org or text file.")
    return raw, config


def _preview(home: Home, name: str, keys: dict[str, Any], now: float) -> list[str]:
    """What `add` would do, and what the first start would do to the notes."""
    _, config = _with_agent(home, name, keys)
    agent, tz = config.agents[name], config.zone
    table = edit.with_agent(b"", name, keys).decode().strip()
    lines = [f"This would go in {home.config}:", "", *(f"  {line}" for line in table.split("\n")), ""]
    if instructions := Launcher(config, agent, 0).instructions():
        length = count(size(instructions), "byte")
        lines += [f"Each chat would get {length} of standing instructions.", ""]
    dated = cutoff.place(agent.notes, tz, {}, now, every_day=True)
    if dated.notes.blank:
        return [*lines, f"There are no notes in {agent.notes} yet.", "Nothing was changed."]
    if agent.notes.is_dir():
        next_file = f"Today's entries would go in {days.file_for(agent.notes, now, tz)}"
        return [
            *lines,
            *entries.as_text(dated, entries.every_entry(dated), tz),
            next_file,
            "Nothing was changed.",
        ]
    moved = archive.plan(dated.notes, agent.notes_budget or file.SIZE_LIMIT, tz, now)
    lines += [f"{agent.notes} is read like this:", ""]
    lines += entries.as_text(
        dated, entries.every_entry(dated), tz, marked={entry.key for entry in moved.entries}
    )
    left = sum(size(row) + 1 for number, row in enumerate(dated.notes.rows, 1) if number not in moved.lines)
    summary = "Nothing would be archived."
    if moved.lines:
        summary = (
            f"The first start would archive {count(len(moved.entries), 'entry', 'entries')} (marked *) "
            f"in {archive.folder(agent.notes)}/, leaving {left:,} bytes."
        )
    if agent.notes_budget and left > agent.notes_budget:
        summary += " What stays is more than notes_budget, so a harness may cut it short."
    return [*lines, *layout.paragraph(summary), "Nothing was changed."]
