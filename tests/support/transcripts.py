"""Transcripts in Claude Code's form, for scripted chats; and reading one with no daemon."""

import itertools
import json
import math
import sqlite3
import sys
import tempfile
from contextlib import closing, suppress
from datetime import UTC, datetime
from functools import cache
from pathlib import Path

from shiftlog import bundled
from shiftlog.harness import profile
from shiftlog.harness.transcripts.facts import UNREADABLE
from shiftlog.harness.transcripts.readers import READERS
from shiftlog.history.conversation import ConversationState
from shiftlog.history.event_builder import EventBuilder
from shiftlog.history.following import Following
from shiftlog.journal import codec
from shiftlog.masking.masker import mask
from support.office import FAKE_CHAT

_numbers = itertools.count()


def said(text):
    return {"type": "user", "origin": {"kind": "human"}, "message": {"content": text}}


def replied(text, tokens=100):
    message = {"id": f"m{next(_numbers)}", "model": "m", "content": [{"type": "text", "text": text}]}
    return {
        "type": "assistant",
        "message": message | {"usage": {"input_tokens": tokens, "output_tokens": 10}},
    }


def called(call, name, **given):
    block = {"type": "tool_use", "id": call, "name": name, "input": given}
    return {"type": "assistant", "message": {"content": [block]}}


def returned(call, output, *, failed=False, **details):
    block = {"type": "tool_result", "tool_use_id": call, "content": output, "is_error": failed}
    return {"type": "user", "message": {"content": [block]}, "toolUseResult": details}


def ran(command, output="", *, failed=False):
    call = f"c{next(_numbers)}"
    return [called(call, "Bash", command=command), returned(call, output, failed=failed)]


def as_lines(rows):
    now = datetime.now(UTC).isoformat()
    return "".join(
        (row if isinstance(row, str) else json.dumps({"timestamp": now} | row)) + "\n" for row in rows
    )


def path_of(agent):
    return agent.office.root / f"{agent.name}-{len(agent.seeds())}.transcript"


def write(agent, rows):
    """Add to the transcript of the agent's latest chat."""
    path = path_of(agent)
    opening = [] if path.exists() else [said(agent.seeds()[-1])]
    with path.open("a") as file:
        file.write(as_lines([*opening, *rows]))


def hire(office, name="dray", copy="exit 1", **keys):
    """An agent whose chat is the scripted one, and whose copy is the shell command `copy`."""
    (office.home / "profiles").mkdir(exist_ok=True)
    program = office.root / f"{name}-chat"
    program.write_text(
        f'#!/bin/sh\nif [ "$1" = --copy ]; then cat > {office.root}/question; {copy}; exit; fi\n'
        f'exec {sys.executable} -S {FAKE_CHAT} "{office.root}/chats/$SHIFTLOG_AGENT" "$1"\n'
    )
    program.chmod(0o755)
    generic = (bundled.folder("agents") / "profiles/generic.toml").read_text()
    (office.home / f"profiles/{name}.toml").write_text(
        f'command = ["{program}"]\narguments = ["{{seed}}"]\ntranscript_format = "claude"\n'
        f'transcripts = ["{office.root}/{name}-*.transcript"]\n'
        f'recover_arguments = ["--copy", "{{transcript}}"]\n'
        f'resumes = ["--continue"]\n{generic}'
    )
    agent = office.hire(name, harness=name, **keys)
    del office.config["agents"][name]["command"]
    office.save()
    return agent


@cache
def _tools(harness):
    return profile.load(bundled.folder("agents") / f"profiles/{harness}.toml").tools


def account_of(harness, path, *, branch=None, sent=()):
    """What is made of a transcript, and of those that it goes on in. A hook names the `branch`."""
    if harness != "opencode":
        return _account_of(harness, path, branch, sent)
    with tempfile.TemporaryDirectory() as scratch:
        database = opencode_database(Path(scratch), path.parent.glob("*.jsonl"))
        status = {"session": branch and branch.stem}
        return _account_of(
            harness, database / path.stem, None, sent, status, path.with_name("prompt-history.log")
        )


def opencode_database(folder, recordings):
    """The tables that the reader uses. Each recording has one session's events, and is named for it."""
    with closing(sqlite3.connect(folder / "opencode.db")) as database, database:
        database.executescript(
            """PRAGMA synchronous = OFF;
            CREATE TABLE event (aggregate_id, seq, type, data);
            CREATE TABLE session (id PRIMARY KEY, parent_id, time_created, time_updated);
            CREATE TABLE message (id PRIMARY KEY, session_id, time_created, data);
            CREATE TABLE part (id PRIMARY KEY, session_id, data);"""
        )
        for recording in recordings:
            for number, row in enumerate(map(json.loads, recording.read_text().splitlines())):
                kind, event = row.get("type"), row.get("data", {})
                values = recording.stem, number, str(kind), json.dumps(event)
                database.execute("INSERT INTO event VALUES (?, ?, ?, ?)", values)
                with suppress(*UNREADABLE, sqlite3.Error):
                    table, values = _projected(kind, event, recording.stem)
                    marks = ", ".join("?" * len(values))
                    database.execute(f"INSERT OR REPLACE INTO {table} VALUES ({marks})", values)
    return folder / "opencode.db"


def _projected(kind, event, session):
    if "part" in event:
        return "part", (event["part"]["id"], session, json.dumps(event["part"]))
    info = event["info"]
    if kind.startswith("session."):
        return "session", (session, info.get("parentID"), info["time"]["created"], info["time"]["updated"])
    return "message", (info["id"], session, info["time"]["created"], json.dumps(info))


def _account_of(harness, path, branch, sent, own_status=None, typed_log=None):
    tools = _tools(harness)
    own_files = ("/scratch/home/agents/dray/notes.md", "/scratch/home/state/agents/dray/catch-up.md")
    reader, following = READERS[harness], Following()

    def was_typed(text, since):
        with suppress(OSError):  # a checkout leaves a recorded log with any time
            return reader.was_typed(typed_log or following.current, text, 0.0 if typed_log else since)

    builder = EventBuilder(ConversationState(sent=list(sent)), tools, own_files, mask, was_typed)
    following.turn_to(str(path))
    while True:
        facts, has_more = following.read(reader, math.inf)
        for item in facts:
            builder.take(item)
        if has_more:
            continue
        successor = None
        with suppress(*UNREADABLE):
            successor = reader.successor(following.current, branch and str(branch), own_status or {})
        if not successor:
            codec.load(Following, codec.dump(following))
            return builder
        following.go_on_in(successor)
