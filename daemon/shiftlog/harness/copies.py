"""A copy of an old conversation, to put questions to. The original and the live chat are left alone."""

import json
import os
import re
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from shiftlog import bundled
from shiftlog.errors import ShiftlogError
from shiftlog.harness import settings_flag
from shiftlog.harness.launcher import Launcher
from shiftlog.harness.transcripts.facts import CopyFailedError, Usage
from shiftlog.harness.transcripts.readers import READERS
from shiftlog.system import programs
from shiftlog.text.formatting import one_line
from shiftlog.times import durations

_BEFORE_AN_ERROR_TEXT = re.compile(r'"(?:result|message)":\s*(?=")')


class Conversation(NamedTuple):
    transcript: str
    format: str | None
    model: str


def ask(
    launcher: Launcher, conversation: Conversation, question: str, timeout: float
) -> tuple[str, list[Usage]]:
    """One answer from a copy that can change nothing. Raises ShiftlogError if there is none."""
    with tempfile.TemporaryDirectory() as scratch:
        command = _command(launcher, conversation, launcher.profile.recover_arguments, timeout, scratch)
        copy = programs.run(
            command, timeout, cwd=working_folder(launcher), given=question, env=_env(launcher)
        )
    if copy.timed_out:
        raise ShiftlogError(f"the copy gave no answer in {durations.spell(timeout)}.")
    if copy.code:
        raise ShiftlogError(f"the copy exited with code {copy.code}: {one_line(_complaint(copy.text), 200)}")
    try:
        return READERS[conversation.format or ""].answer(
            copy.stdout.decode("utf-8", "replace"), conversation.transcript
        )
    except CopyFailedError as error:
        raise ShiftlogError(f"the copy failed: {one_line(_complaint(str(error)), 200)}") from None
    except (ValueError, LookupError, TypeError, AttributeError):
        raise ShiftlogError("the copy's answer could not be read.") from None


def _complaint(printed: str) -> str:
    """Why a copy failed: the last error text in the JSON that it printed, or else its last line.

    That text may be the model service's own JSON, so it is unwrapped in turn.
    """
    complaint = printed.strip().rpartition("\n")[2]
    with suppress(ValueError):
        while keys := list(_BEFORE_AN_ERROR_TEXT.finditer(printed)):
            printed = complaint = json.JSONDecoder().raw_decode(printed, keys[-1].end())[0]
    return complaint


def for_a_person(launcher: Launcher, conversation: Conversation) -> tuple[list[str], dict[str, str]]:
    """The command and the environment that open a copy in a terminal."""
    scratch = str(_folder(launcher) / "reopened")  # nothing is left running that could remove it
    command = _command(launcher, conversation, launcher.profile.reopen_arguments, 60.0, scratch)
    # Without our variables the copy is nobody: its hooks and commands cannot pass for the live chat's.
    env = {name: value for name, value in _env(launcher).items() if not name.startswith("SHIFTLOG_")}
    return command, env | launcher.profile.reopen_env | {"TERM": os.environ.get("TERM") or env["TERM"]}


def _env(launcher: Launcher) -> dict[str, str]:
    profile, env = launcher.profile, launcher.env | {"PWD": str(working_folder(launcher))}
    return settings_flag.merge_variable(env, profile.settings_variable, profile.copy_settings)


def working_folder(launcher: Launcher) -> Path:
    return _folder(launcher) if launcher.profile.copies_elsewhere else launcher.agent.cwd


def _folder(launcher: Launcher) -> Path:
    return launcher.home.private(launcher.agent.name) / "copy"


def _command(
    launcher: Launcher, conversation: Conversation, arguments: tuple[str, ...], timeout: float, scratch: str
) -> list[str]:
    profile = launcher.profile
    if not arguments or conversation.format != profile.transcript_format:
        raise ShiftlogError(f"the profile {profile.path.stem} has no way to open a copy of that chat.")
    if launcher.is_wrapped:
        raise ShiftlogError(
            f"{launcher.command[0]} is a wrapper, whose own flags could let a copy run commands."
        )
    reader = READERS.get(conversation.format or "")
    if not (reader and reader.SOURCE.exists(conversation.transcript)):
        raise ShiftlogError(f"its transcript, {conversation.transcript}, is gone.")
    try:
        is_needed = any("{session}" in word for word in arguments)
        session = reader.session(conversation.transcript) if is_needed else ""
    except (ValueError, LookupError):
        raise ShiftlogError(f"its transcript, {conversation.transcript}, cannot be read.") from None
    values = {"transcript": conversation.transcript, "session": session, "model": conversation.model}
    values["scratch"] = scratch
    values["folder"] = str(launcher.write_files(_folder(launcher), values))
    own, command = _own_arguments(launcher), [launcher.program()]
    for word in arguments:
        if word == "{own}":
            command += own
        elif word == "{servers_off}":
            command += _servers_off(launcher, own, timeout)
        elif conversation.model or "{model}" not in word:
            command.append(bundled.fill(word, values))
    merged = _folder(launcher) / "settings.json"
    return [command[0], *settings_flag.merge(command[1:], profile.settings_flag, launcher.agent.cwd, merged)]


def _own_arguments(launcher: Launcher) -> list[str]:
    """The agent's own flags that a copy needs in order to reach the model, each with its value."""
    words, pattern, kept = launcher.command[1:], launcher.profile.copy_keeps, []
    for word, following in zip(words, (*words[1:], ""), strict=False):
        if pattern and re.match(pattern, word.replace("=", " ", 1)):
            kept.append(word)
        elif pattern and re.match(pattern, f"{word} {following}"):
            kept += [word, following]
    return kept


def _servers_off(launcher: Launcher, own: list[str], timeout: float) -> list[str]:
    """The arguments that turn off each MCP server, for a harness that can only turn them off one by one."""
    profile = launcher.profile
    command = [launcher.program(), *own, *profile.list_servers]
    listed = programs.run(command, timeout, cwd=launcher.agent.cwd, env=launcher.side_env)
    try:
        names = [server["name"] for server in json.loads(listed.stdout)]
    except (ValueError, LookupError, TypeError):
        raise ShiftlogError(
            f"{Path(command[0]).name} did not list its MCP servers, so they could not be turned off."
        ) from None
    return [bundled.fill(word, {"name": name}) for name in names for word in profile.server_off]
