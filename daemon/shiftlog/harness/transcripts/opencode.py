"""OpenCode's transcript: the events of one session. A message is one event, and each of its parts others."""

import json
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

from shiftlog.harness.transcripts import facts as f
from shiftlog.harness.transcripts import opencode_database
from shiftlog.harness.transcripts.facts import ActionOutcome, Fact, Memory, Row, Usage
from shiftlog.harness.transcripts.opencode_database import query
from shiftlog.masking.masker import mask
from shiftlog.messages.sender import Speaker

SOURCE: f.Source = opencode_database

_REMEMBERED = 50  # messages that an undo can be seen to withdraw
_BY_HAND = "The following tool was executed by the user"
_REFUSED = r"The user (rejected permission|dismissed|has specified a rule)|Not run: "
_LOGO = "█▀▀█ █▀▀█ █▀▀█ █▀▀▄"
_TIMES = """
    SELECT max(CASE json_extract(data, '$.role') WHEN 'user' THEN time_created END),
        min(json_extract(data, '$.time.completed'))
    FROM message WHERE session_id = (SELECT id FROM session WHERE id = ? AND parent_id IS NULL)"""
_LAST_AND_COPY = """
    SELECT max(time_created), max(json_extract(data, '$.agent') LIKE 'shiftlog-%')
    FROM message WHERE session_id = ?"""
_SHARED = """
    SELECT 1 FROM message AS old JOIN message AS copy USING (time_created)
    WHERE old.session_id = ? AND copy.session_id = ? LIMIT 2"""


def read(row: Row, memory: Memory) -> Iterator[Fact]:
    """The facts in one row. A fork begins with copies of older messages, which are passed over."""
    match str(row.get("type")).rpartition(".")[0], row.get("data"):
        case "session.created" | "session.updated", {"info": {"time": {"created": int(created)}}}:
            memory["began"] = str(created)
        case "message.updated", {"info": {"id": str(message), "time": {"created": int(created)}} as info}:
            if (is_copy := created < int(memory["began"])) and f.WITH_COPIED_ROWS not in memory:
                memory["copy"] = message
                memory["copied_until"] = str(max(created, int(memory.get("copied_until", 0))))
            elif is_copy and info["role"] == "assistant":  # which is written once, already complete
                _begin_step(info, memory)
            else:
                yield from _message(info, memory)
        case "message.part.updated", {"part": {"messageID": str(message)} as part} if "began" in memory:
            if message != memory.get("copy"):
                yield from _part(part, memory)
        case "message.removed", {"messageID": str(message)}:
            if place := _places(memory).get(message):
                yield f.Rewound(place)
        case ("message.updated" | "message.part.updated", _) | (_, {"part": _} | {"info": {"role": _}}):
            yield f.Unread()


def _places(memory: Memory) -> dict[str, int]:
    """The latest of the user's messages: the time of each, by its id."""
    return dict(json.loads(memory.get("places", "{}")))


def _message(info: Row, memory: Memory) -> Iterator[Fact]:
    """Each message is written several times, old ones too."""
    message, times, places = info["id"], info["time"], _places(memory)
    if info["role"] == "user":
        if message not in places and times["created"] >= max(places.values(), default=0):
            if "copied_until" in memory and not places:  # the fork has left out whatever came later
                yield f.Rewound(int(memory["copied_until"]) + 1)
            memory["places"] = json.dumps(dict([*places.items(), (message, times["created"])][-_REMEMBERED:]))
    elif info["role"] != "assistant" or not isinstance(info["parentID"], str):
        yield f.Unread()
    elif message != memory.get("step") and "completed" not in times:
        yield from _dequeued(memory)
        _begin_step(info, memory)
        memory["is_open"] = "yes"
    elif message == memory.get("step") and "completed" in times and memory.pop("is_open", None):
        if info.get("error"):
            yield f.Aside()
        elif memory["kind"] == "summary":
            yield f.Compacted()


def _begin_step(info: Row, memory: Memory) -> None:
    is_by_hand = info["parentID"] == memory.get("by_hand")
    kind = "summary" if info.get("summary") else "by hand" if is_by_hand else "turn"
    memory.update(step=info["id"], kind=kind, model=str(info.get("modelID", "")))


def _dequeued(memory: Memory) -> Iterator[Fact]:
    yield from (f.Dequeued(int(place)) for place in memory.pop("queued", "").split())


def _part(part: Row, memory: Memory) -> Iterator[Fact]:
    if place := _places(memory).get(part["messageID"]):
        yield from _users_part(part, place, memory)
        return
    match part:
        case {"type": "text", "text": str(text), "id": str(reply)} if part["messageID"] == memory.get("step"):
            if text and memory["kind"] != "summary" and memory.get("reply") != reply:
                memory["reply"] = reply
                yield f.Replied(text)
        case {"type": "tool", "state": {"time": {"compacted": _}} | {"status": "pending"}}:
            pass  # an old output has been dropped from the context, or the arguments are still to come
        case {"type": "tool"} if memory.get("kind") == "by hand" and part["messageID"] == memory["step"]:
            yield from _by_hand(part, memory)
        case {"type": "tool"}:
            yield f.Called(part["id"], part["tool"], part["state"]["input"])
            yield from _result(part["id"], part["tool"], part["state"])
        case {"type": "step-finish"}:
            yield _usage(part, memory.get("model", ""), is_summary=memory.get("kind") == "summary")
        case {"type": "reasoning"} | {"synthetic": True}:
            pass
        case {"text": _} | {"state": _} | {"tokens": _} | {"type": "text"}:
            yield f.Unread()


def _users_part(part: Row, place: int, memory: Memory) -> Iterator[Fact]:
    """No row proves that a person typed it: see `was_typed`."""
    match part:
        case {"type": "text", "synthetic": True, "text": str(text)}:
            if text == _BY_HAND:
                memory["by_hand"] = part["messageID"]
            elif task := re.match(r'(?s)<task id="(\w+)" state="(completed|error)">(.*)', text):
                outcome = ActionOutcome.DONE if task[2] == "completed" else ActionOutcome.FAILED
                yield f.Finished(task[1], outcome, task[3])
            yield f.Aside()
        case {"type": "text", "metadata": {"shiftlogCommand": str(text)}}:  # put there by our plugin
            yield from _said(text, place, memory)
        case {"type": "text", "text": str(text)}:
            yield from _said(text, place, memory)
        case {"type": "subtask"}:
            yield from _said(f"/{part.get('command') or part['agent']}", place, memory)
        case {"type": "file" | "agent" | "compaction"}:
            yield f.Aside()
        case _:
            yield f.Unread()


def _said(text: str, place: int, memory: Memory) -> Iterator[Fact]:
    """A message that comes during a step is written at once, and reaches the model with the next."""
    if "is_open" in memory:
        memory["queued"] = f"{memory.get('queued', '')} {place}"
        yield f.Queued(text)
    else:
        yield from _dequeued(memory)
        yield f.Prompted(text, Speaker.UNKNOWN, place=place)


def _by_hand(part: Row, memory: Memory) -> Iterator[Fact]:
    """A command that was entered in shell mode. OpenCode does not keep its exit code."""
    state = part["state"]
    command = state["input"]["command"]
    if memory.pop("by_hand", None):
        yield f.Remarked("!" + command, Speaker.UNKNOWN)
    if state["status"] != "running":
        yield f.Ran(command, ActionOutcome.UNKNOWN, state["output"].rstrip("\n"))


def _result(call: str, tool: str, state: Row) -> Iterator[Fact]:
    details = state.get("metadata") or {}
    if tool == "task" and "sessionId" in details:
        yield f.Companion(details["sessionId"])
    if state["status"] == "error":
        outcome = ActionOutcome.NOT_RUN if re.match(_REFUSED, state["error"]) else ActionOutcome.FAILED
        yield f.Returned(
            call, ActionOutcome.UNKNOWN if details.get("interrupted") else outcome, state["error"]
        )
    elif state["status"] == "completed":
        output = state["output"]
        if tool == "bash" and (code := details["exit"]) != 0:
            outcome = ActionOutcome.UNKNOWN if code in (None, 137, 143) else ActionOutcome.FAILED
            yield f.Returned(call, outcome, output if code is None else f"Exit code {code}\n{output}")
        elif tool == "task" and (task := re.match(r'<task id="(\w+)" state="running">', output)):
            yield f.Detached(call, task[1], "")
        else:
            answers = details["answers"] if tool == "question" else []
            answer = "\n".join(label for labels in answers for label in labels)
            yield f.Returned(call, ActionOutcome.DONE, output, answer=answer)
    elif state["status"] != "running":
        yield f.Unread()


def _usage(part: Row, model: str, *, is_summary: bool = False) -> Usage:
    tokens, cache = part["tokens"], part["tokens"]["cache"]
    counts = (tokens["input"], cache["read"], cache["write"], tokens["output"] + tokens["reasoning"])
    return Usage(part["id"], model, *counts, part.get("cost") or None, counts[-1] if is_summary else None)


def was_typed(log: str, text: str, since: float) -> bool:
    """The log has the last 50 lines that were typed to any OpenCode, and no times but its own."""
    if os.stat(log).st_mtime < since:
        return False
    wanted = f.without_spaces(text)
    with open(log, "rb") as file:
        for line in file:
            with suppress(*f.UNREADABLE):
                if wanted in map(f.without_spaces, (typed := _typed(json.loads(line)), mask(typed))):
                    return True
    return False


def _typed(entry: Row) -> str:
    """A line of the log, with its pastes in full."""
    text = str(entry["input"])
    pastes = [part for part in entry["parts"] if part["type"] == "text"]
    for paste in sorted(pastes, key=lambda part: part["source"]["text"]["start"]):
        text = text.replace(paste["source"]["text"]["value"], paste["text"], 1)
    return f"!{text}" if entry.get("mode") == "shell" else text


def session(transcript: str) -> str:
    return os.path.basename(transcript)


def origin(transcript: str, cwd: str) -> f.Origin:
    """shiftlog's own copies are forks, known by the agents that the profile gives them."""
    [first] = islice(SOURCE.rows(transcript, 0), 1)
    info = first.row["data"]["info"]
    [(last_at, is_copy)] = query(os.path.dirname(transcript), _LAST_AND_COPY, session(transcript))
    belongs_to = "a subagent" if info.get("parentID") else "a copy" if is_copy else ""
    return f.Origin(str(info["directory"]), (last_at or info["time"]["created"]) / 1000, belongs_to)


def _times(transcript: str) -> list[float]:
    """When a session had the user's last message, and when its first step ended.

    Each is 0 if there is none, and for a subagent's session.
    """
    database, name = os.path.split(transcript)
    return [(time or 0) / 1000 for times in query(database, _TIMES, name) for time in times]


def _other_session(transcript: str, own_status: Row) -> str | None:
    """The session that had the chat's latest message, if it is not this one."""
    name = own_status.get("session")
    return os.path.join(os.path.dirname(transcript), name) if name and name != session(transcript) else None


def successor(transcript: str, named_by_hook: str | None, own_status: Row) -> str | None:
    """A fork, which is known by its copies of messages, since they keep their times."""
    other = _other_session(transcript, own_status)
    shared = query(os.path.dirname(transcript), _SHARED, session(transcript), session(other)) if other else ()
    return other if len(list(shared)) > 1 else None


def has_left(transcript: str, chat: f.LiveChat) -> bool:
    """Whether the chat has had a message in another session; or is back at its first screen, after /new.

    That screen also stays up for a moment after a session's first message.
    """
    other = _other_session(transcript, chat.own_status)
    if other and _times(other)[0] > _times(transcript)[0]:
        return True
    if (
        _LOGO not in chat.screen
        or "▣" in chat.screen
        or not re.search(r"(?<!OpenCode) \d[\d.]+$", chat.screen)
    ):
        return False
    said_at, answered_at = _times(transcript)
    return answered_at > 0 and chat.input_at > max(said_at, answered_at)


def answer(printed: str, transcript: str) -> tuple[str, list[Usage]]:
    rows = [json.loads(line) for line in printed.split("\n") if line.startswith("{")]
    replies = [row["part"]["text"] for row in rows if row["type"] == "text"]
    usages = [_usage(row["part"], "") for row in rows if row["type"] == "step_finish"]
    return replies[-1] if replies else "", usages
