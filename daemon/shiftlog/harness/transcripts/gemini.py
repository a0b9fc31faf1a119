"""Gemini CLI's transcript."""

import glob
import json
import re
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path

from shiftlog.harness.transcripts import facts as f
from shiftlog.harness.transcripts.facts import ActionOutcome, Fact, Memory, Row, Usage, text_of

_OPENING_SIZE = 200_000  # bytes of another transcript in which its first message is looked for
_CLEARING_TIME = 15.0  # from the last key of /clear to the new transcript, at the most


def read(row: Row, memory: Memory) -> Iterator[Fact]:
    """The facts in one row.

    To compress a chat, Gemini CLI writes the messages that it keeps again, and then a patch.
    A person's message is told from such a copy by the next row, which is `$set`.
    """
    held, kind = memory.pop("message", None), row.get("type")
    if held and "$set" in row:
        yield f.Prompted(held)
    elif row.get("kind") == "main":
        yield f.Companion(f"{glob.escape(row['sessionId'])}/*.jsonl")
    elif "$patch" in row and "copying" in memory:
        del memory["copying"]
        yield f.Compacted()
    elif kind == "user" and (text := _typed(row)):
        memory["message"] = text
    elif kind == "gemini" and isinstance(row["content"], list):
        memory["copying"] = "yes"
    elif kind == "gemini":  # it is written again as its calls go on
        if memory.get("reply") != row["id"] and row["content"]:
            memory["reply"] = row["id"]
            yield f.Replied(row["content"])
        for call in row.get("toolCalls", ()):
            yield f.Called(call["id"], call["name"], call["args"])
            yield from _result(call)
        if tokens := row.get("tokens"):
            cached, output = tokens.get("cached") or 0, tokens["output"] + (tokens.get("thoughts") or 0)
            yield Usage(row["id"], row.get("model", ""), tokens["input"] - cached, cached, 0, output)


def _typed(row: Row) -> str:
    """What a person typed, without the files that it attached."""
    text = text_of(row.get("displayContent") or row["content"]).partition("\n--- Content from referenced")[0]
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
            if _squeezed(said[-1])[-40:] in _squeezed(chat.screen) if said else "\n✦ " not in chat.screen:
                return True
    return False


def _squeezed(text: str) -> str:
    return "".join(text.split())


def answer(printed: str, transcript: str) -> tuple[str, list[Usage]]:
    result = json.loads(printed[printed.index("{") :])
    usages = []
    for model, stats in result.get("stats", {}).get("models", {}).items():
        tokens = stats["tokens"]
        output = tokens["candidates"] + tokens["thoughts"]
        usages.append(Usage("", model, tokens["prompt"] - tokens["cached"], tokens["cached"], 0, output))
    return result.get("response", ""), usages
