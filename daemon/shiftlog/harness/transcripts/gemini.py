"""Gemini CLI's transcript."""

import glob
import json
import os
import re
from collections.abc import Iterator
from datetime import datetime
from hashlib import sha256
from itertools import islice
from pathlib import Path

from shiftlog.harness.transcripts import facts as f
from shiftlog.harness.transcripts import line_files
from shiftlog.harness.transcripts.facts import ActionOutcome, Fact, Memory, Row, Usage, text_of
from shiftlog.messages.sender import Speaker

SOURCE: f.Source = line_files

_OPENING_SIZE = 200_000  # bytes of another transcript in which its first message is looked for
_CLEARING_TIME = 15.0  # from the last key of /clear to the new transcript, at the most
_SHELL = r"(?s)I ran the following shell command:\n```sh\n(.*?)\n```\n.*?```\n(.*)\n```\s*"
_PARTS = {"text", "functionResponse", "inlineData", "fileData"}


def read(row: Row, memory: Memory) -> Iterator[Fact]:
    """The facts in one row.

    To compress a chat, Gemini CLI writes the messages that it keeps again, and then a patch.
    A person's message is told from such a copy by the next row, which is neither a copy nor the patch.
    """
    held, kind = memory.pop("message", None), row.get("type")
    is_copy = kind == "gemini" and isinstance(row.get("content"), list)
    if held and not (is_copy or kind == "user" or "$patch" in row):
        yield from _message(held)
    if row.get("kind") == "main":
        yield f.Companion(f"{glob.escape(row['sessionId'])}/*.jsonl")
    elif "$patch" in row and "copying" in memory:
        del memory["copying"]
        yield f.Compacted()
    elif kind == "user":
        if text := _typed(row):
            memory["message"] = text
        elif not text_of(row["content"]) and not any(_PARTS - {"text"} & {*part} for part in row["content"]):
            yield f.Unread()
    elif is_copy:
        memory["copying"] = "yes"
        if not any(isinstance(part, dict) for part in row["content"]) and row.get("tokens"):
            yield f.Unread()
    elif kind in ("info", "warning", "error"):
        yield f.Aside()
    elif kind != "gemini":
        if "id" in row and (isinstance(row.get("content"), list) or "thoughts" in row):
            yield f.Unread()
    elif not isinstance(row["content"], str):
        yield f.Unread()
    else:  # it is written again as its calls go on
        if memory.get("reply") != row["id"] and row["content"]:
            memory["reply"] = row["id"]
            yield f.Replied(row["content"])
        for call in row.get("toolCalls", ()):
            yield f.Called(call["id"], call["name"], call["args"])
            yield from _result(call)
        if tokens := row.get("tokens"):
            cached, output = tokens.get("cached") or 0, tokens["output"] + (tokens.get("thoughts") or 0)
            yield Usage(row["id"], row.get("model", ""), tokens["input"] - cached, cached, 0, output)


def _message(text: str) -> Iterator[Fact]:
    """No row proves that a person typed it: see `was_typed`."""
    if shell := re.fullmatch(_SHELL, text):
        command, output = (re.sub(r"\\([\\`])", r"\1", part) for part in shell.groups())
        failed = re.match(r"Command (exited with code|terminated by signal)", output)
        yield f.Remarked(f"!{command}", Speaker.UNKNOWN)
        yield f.Ran(command, ActionOutcome.FAILED if failed else ActionOutcome.DONE, output)
    elif text.startswith("I ran the following shell command:"):
        yield f.Prompted(text, Speaker.HARNESS)
    else:
        yield f.Prompted(text, Speaker.UNKNOWN)


def _typed(row: Row) -> str:
    """What a person typed, without the files that it attached."""
    text = text_of(row.get("displayContent")) or text_of(row["content"])
    text = text.partition("\n--- Content from referenced")[0]
    return "" if re.match(r"<(session_context|state_snapshot|hook_context)>|System: ", text) else text


def _result(call: Row) -> Iterator[Fact]:
    responses = [
        part["functionResponse"]["response"]
        for part in call.get("result") or ()
        if "functionResponse" in part
    ]
    output = "\n".join(str(response.get("output") or response.get("error") or "") for response in responses)
    output = (
        re.sub(r"</?untrusted_context>|\nProcess Group PGID: \d+", "", output)
        .strip()
        .removeprefix("Output: ")
    )
    if call["status"] == "cancelled":
        refused = re.search(r"(?i)denied|did not allow|not approved", output)
        yield f.Returned(call["id"], ActionOutcome.NOT_RUN if refused else ActionOutcome.UNKNOWN, output)
    elif call["status"] == "error":
        refused = re.match(r"Tool execution (denied|blocked)", output)
        yield f.Returned(call["id"], ActionOutcome.NOT_RUN if refused else ActionOutcome.FAILED, output)
    elif process := re.match(r"Command (?:moved to|is running in) background\W+PID: (\d+)", output):
        yield f.Detached(call["id"], f"pid {process[1]}", "")
    elif call["status"] == "success":
        failed = "command" in call["args"] and re.search(r"\n(Exit Code: -?[1-9]\d*|Signal: \w+)$", output)
        answers = json.loads(output)["answers"].values() if output.startswith('{"answers":') else ()
        answer = "\n".join(answers) if "questions" in call["args"] else ""
        yield f.Returned(
            call["id"], ActionOutcome.FAILED if failed else ActionOutcome.DONE, output, answer=answer
        )


def session(transcript: str) -> str:
    with open(transcript, "rb") as file:
        return str(json.loads(file.readline())["sessionId"])


def origin(transcript: str, cwd: str) -> f.Origin:
    first, *others = islice(line_files.opening_rows(transcript), 2)
    named = Path(transcript).parent.with_name(".project_root")
    if first["projectHash"] == sha256(os.fsencode(cwd)).hexdigest():
        folder = cwd
    else:
        folder = os.fsdecode(named.read_bytes()).strip() if named.exists() else ""
    is_copy = any(str(row.get("id")).startswith("import-") for row in others)
    belongs_to = "a subagent" if first.get("kind") == "subagent" else "a copy" if is_copy else ""
    has_log = named.with_name("logs.json").exists()
    return f.Origin(folder, line_files.last_time(transcript), belongs_to, has_typed_log=has_log)


def was_typed(transcript: str, text: str, since: float) -> bool:
    """Where there is no log, a message that does not begin as the harness's own do is taken as typed."""
    log = Path(transcript).parent.with_name("logs.json")
    if not log.exists():
        return True
    wanted, logged = f.without_spaces(text).lstrip("!"), log.read_bytes()
    try:
        return any(f.without_spaces(entry["message"]).lstrip("!") == wanted for entry in json.loads(logged))
    except ValueError:  # it is being written anew, with a further line
        return True


def successor(transcript: str, named_by_hook: str | None, own_status: Row) -> str | None:
    return None


def has_left(transcript: str, chat: f.LiveChat) -> bool:
    """Whether the chat has gone on to another file, as after /clear.

    Any other Gemini CLI that starts there begins a file in the same folder too. A file is this chat's
    if it was begun after this one's last row, at a key, and agrees with the screen.
    """
    for other in Path(transcript).parent.glob("session-*.jsonl"):
        if str(other) == transcript or other.stat().st_mtime <= chat.last_row_at:
            continue
        with other.open("rb") as file:
            first, *rows = map(json.loads, file.read(_OPENING_SIZE).split(b"\n")[:-1] or [b"{}"])
        began_at = datetime.fromisoformat(first["startTime"]).timestamp() if "startTime" in first else 0.0
        if chat.last_row_at <= began_at <= chat.input_at + _CLEARING_TIME:
            said = [text for row in rows if row.get("type") == "user" and (text := _typed(row))]
            if (
                f.without_spaces(said[-1])[-40:] in f.without_spaces(chat.screen)
                if said
                else "\n✦ " not in chat.screen
            ):
                return True
    return False


def answer(printed: str, transcript: str) -> tuple[str, list[Usage]]:
    result = json.loads(printed[printed.index("{") :])
    usages = []
    for model, stats in result.get("stats", {}).get("models", {}).items():
        tokens = stats["tokens"]
        output = tokens["candidates"] + tokens["thoughts"]
        usages.append(Usage("", model, tokens["prompt"] - tokens["cached"], tokens["cached"], 0, output))
    return result.get("response", ""), usages
