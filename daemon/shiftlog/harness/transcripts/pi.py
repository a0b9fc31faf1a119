"""Pi's transcript. Its rows of the type "shiftlog" are from the extension in Pi's profile."""

import json
import os
import re
from collections.abc import Iterator
from datetime import datetime

from shiftlog.harness.transcripts import facts as f
from shiftlog.harness.transcripts import line_files
from shiftlog.harness.transcripts.facts import ActionOutcome, Fact, Memory, Row, Usage, text_of
from shiftlog.masking.masker import mask
from shiftlog.messages.sender import Speaker

SOURCE: f.Source = line_files

_TAIL_SIZE = 8192  # bytes at the end of a transcript in which its last row is looked for
_CUT_OFF = r"Command (aborted|timed out after \S+ seconds|exited with code 1(37|43))\Z"
_NESTED = {"ok": ActionOutcome.DONE, "error": ActionOutcome.FAILED}


def read(row: Row, memory: Memory) -> Iterator[Fact]:
    """The facts in one row. A fork begins with copies of older rows, which are passed over."""
    if "forked_at" in memory and "parentId" in row:
        if row["timestamp"] < memory["forked_at"]:
            return
        del memory["forked_at"]
    match row:
        case {"type": "session", "parentSession": _, "timestamp": str(forked_at)}:
            if f.WITH_COPIED_ROWS not in memory:
                memory["forked_at"] = forked_at
        case {"type": "custom", "customType": "shiftlog"}:
            yield from _our_row(row, memory)
        case {"type": "message"}:
            yield from _message(row, row["message"], memory)
        case {"type": "compaction"}:
            yield f.Compacted()
            memory["context"] = str(len(row["summary"]) // 4 + 1)  # until the next request tells
            yield from _side_usage(row["id"], row, memory)
        case {"type": "usage" | "branch_summary"}:
            yield f.Aside()
            yield from _side_usage(row["id"], row, memory)
        case {"type": "custom_message", "customType": str(sender)}:
            if sender != "shiftlog":  # which is what a hook has carried
                yield f.Prompted(text_of(row["content"]), Speaker.HARNESS) if row["display"] else f.Aside()
        case {"message": {"role": _}} | {"data": {"typed": _, "at": _} | {"forkedTo": _}}:
            yield f.Unread()


def _our_row(row: Row, memory: Memory) -> Iterator[Fact]:
    match row["data"]:
        case {"typed": str(text), "at": int(at)}:  # the message itself follows, with any template expanded
            memory["typed_at"] = str(at)
            yield f.Queued(text, left=True)
            yield f.Prompted(text, Speaker.OWNER, place=at)
        case {"queued": str(text)}:
            yield f.Queued(text)
        case {"unqueued": str(text)}:
            yield f.Queued(text, left=True)
        case {"rewoundTo": int(at)}:
            yield f.Rewound(at + 1)
        case {"forkedTo": str()} | {"leftFor": _}:
            pass
        case _:
            yield f.Unread()


def _message(row: Row, message: Row, memory: Memory) -> Iterator[Fact]:
    match message:
        case {"role": "user", "content": str() | list() as content, "timestamp": int(at)}:
            if memory.pop("typed_at", None) != str(at):  # an extension can send one that looks the same
                text = text_of(content)
                yield f.Prompted(text, Speaker.UNKNOWN, place=at) if text else f.Unread()
        case {"role": "assistant", "content": list()}:
            yield from _step(row["id"], message, memory)
        case {"role": "toolResult"}:
            yield from _result(message)
            yield from _side_usage(row["id"], message, memory)
        case {"role": "bashExecution", "excludeFromContext": True}:  # !!COMMAND, which no model is to see
            yield f.Aside()
        case {"role": "bashExecution", "command": str(command)}:
            ended = {0: ActionOutcome.DONE, None: ActionOutcome.UNKNOWN}
            outcome = ended.get(message.get("exitCode"), ActionOutcome.FAILED)
            yield f.Remarked(f"!{command}", Speaker.OWNER)
            yield f.Ran(command, outcome, message["output"])
        case {"role": "system" | "custom" | "branchSummary" | "compactionSummary"}:
            pass
        case _:
            yield f.Unread()


def _step(request: str, message: Row, memory: Memory) -> Iterator[Fact]:
    """One answer of the model's. The calls in one that broke off are not made."""
    broke_off = message["stopReason"] in ("error", "aborted")
    for block in message["content"]:
        if block["type"] == "text":
            yield f.Replied(block["text"])
        elif block["type"] == "toolCall" and not broke_off:
            yield f.Called(block["id"], block["name"], block["arguments"])
        elif block["type"] not in ("toolCall", "thinking"):
            yield f.Unread()
    if broke_off:
        yield f.Aside()
    if sum((usage := _usage(request, message["model"], message["usage"])).counts):
        memory.update(model=usage.model, context=str(sum(usage.counts)))
        yield usage


def _result(message: Row) -> Iterator[Fact]:
    for call in (message.get("nestedCalls") or {}).get("calls", ()):  # of a script
        yield f.Called(call["id"], call["name"], call.get("arguments", {}))
        yield f.Returned(
            call["id"], _NESTED.get(call["status"], ActionOutcome.UNKNOWN), call.get("error", "")
        )
    output, outcome = text_of(message["content"]), ActionOutcome.DONE
    if message["isError"] and "durationMs" not in message and message.get("details") == {}:
        outcome = ActionOutcome.NOT_RUN  # an extension blocked it, or there is no such tool
    elif message["isError"]:
        outcome = ActionOutcome.UNKNOWN if re.search(_CUT_OFF, output) else ActionOutcome.FAILED
    yield f.Returned(message["toolCallId"], outcome, output)


def _side_usage(request: str, holder: Row, memory: Memory) -> Iterator[Fact]:
    """The tokens of a request that is no step of the chat, and so says nothing of its size."""
    if tokens := holder.get("usage"):
        model = holder.get("model") or memory.get("model", "")
        yield _usage(request, model, tokens, int(memory.get("context", 1)))


def _usage(request: str, model: str, tokens: Row, context: int | None = None) -> Usage:
    counts = (tokens["input"], tokens["cacheRead"], tokens["cacheWrite"], tokens["output"])
    return Usage(request, model, *counts, tokens["cost"]["total"] or None, context)


def session(transcript: str) -> str:
    with open(transcript, "rb") as file:
        return str(json.loads(file.readline())["id"])


def origin(transcript: str, cwd: str) -> f.Origin:
    first = next(line_files.opening_rows(transcript), {})
    if first["type"] != "session":
        raise ValueError("it does not begin as Pi's do")
    return f.Origin(str(first["cwd"]), line_files.last_time(transcript))


def was_typed(log: str, text: str, since: float) -> bool:
    """Only a message that still waits in Pi's queue needs this. One that has arrived has its proof."""
    with open(log, "rb") as file:
        rows = [json.loads(line) for line in file if b'"data":{"queued":' in line and line.endswith(b"\n")]
    return any(
        f.without_spaces(text) == f.without_spaces(mask(row["data"]["queued"]))
        and datetime.fromisoformat(row["timestamp"]).timestamp() >= since
        for row in rows
        if row.get("customType") == "shiftlog"
    )


def _farewell(transcript: str) -> Row:
    """What our extension wrote as the chat left this file. Empty if it has not, or has come back."""
    with open(transcript, "rb") as file:
        file.seek(max(0, os.fstat(file.fileno()).st_size - _TAIL_SIZE))
        lines = file.read().split(b"\n")[1:-1]
    for line in reversed(lines):  # other extensions may have written theirs after it
        if (row := json.loads(line))["type"] != "custom":
            break
        if row["customType"] == "shiftlog":
            return dict(row["data"])
    return {}


def successor(transcript: str, named_by_hook: str | None, own_status: Row) -> str | None:
    fork = os.path.join(os.path.dirname(transcript), _farewell(transcript).get("forkedTo", ""))
    return fork if os.path.isfile(fork) else None


def has_left(transcript: str, chat: f.LiveChat) -> bool:
    """A fork from before the first message has no file yet, and knows nothing."""
    farewell = _farewell(transcript)
    return "leftFor" in farewell or ("forkedTo" in farewell and not successor(transcript, None, {}))


def answer(printed: str, transcript: str) -> tuple[str, list[Usage]]:
    rows = [json.loads(line) for line in printed.split("\n") if line.startswith('{"type":"message_end"')]
    steps = [row["message"] for row in rows if row["message"]["role"] == "assistant"]
    if steps[-1]["stopReason"] in ("error", "aborted"):
        raise f.CopyFailedError(steps[-1].get("errorMessage", ""))
    return text_of(steps[-1]["content"]), [_usage("", step["model"], step["usage"]) for step in steps]
