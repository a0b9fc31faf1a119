"""What one row of each harness's transcript says. These formats are internal to the harnesses, and change."""

import json
import re
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

Row = dict[str, Any]


class Action(NamedTuple):
    kind: str  # asked, edited, ran, printed (a command's output) or said
    text: str


class Usage(NamedTuple):
    """The tokens of one request to the model."""

    request: str  # rows that repeat a request count once
    read: int  # the whole prompt, and so the context's fill
    written: int
    window: int | None = None


Fact = Action | Usage


def claude(row: Row) -> Iterator[Fact]:
    if row["type"] == "attachment" and row["attachment"].get("type") == "queued_command":
        yield Action("asked", _text(row["attachment"].get("prompt")))
    if row["type"] not in ("user", "assistant") or row.get("isMeta") or row.get("isCompactSummary"):
        return
    message = row["message"]
    content = message["content"]
    blocks = content if isinstance(content, list) else [{"type": "text", "text": content}]
    if message.get("model") == "<synthetic>":  # an error
        return
    for block in blocks:
        if block["type"] == "text" and not row.get("isSidechain"):
            yield Action("asked" if row["type"] == "user" else "said", block["text"])
        elif block["type"] == "tool_result":
            yield Action("printed", _text(block.get("content")))
        elif block["type"] == "tool_use" and block["name"] == "Bash":
            yield Action("ran", block["input"]["command"])
        elif block["type"] == "tool_use" and block["name"] in ("Edit", "MultiEdit", "Write", "NotebookEdit"):
            yield Action("edited", block["input"].get("file_path") or block["input"]["notebook_path"])
    if (usage := message.get("usage")) and not row.get("isSidechain"):
        kinds = ("input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens")
        yield Usage(
            message["id"], sum(usage.get(kind) or 0 for kind in kinds), usage.get("output_tokens") or 0
        )


def codex(row: Row) -> Iterator[Fact]:
    payload = row["payload"]
    item = payload.get("item") or {}
    if payload.get("type") == "token_count" and (info := payload.get("info")):
        last, request = info["last_token_usage"], str(info["total_token_usage"]["total_tokens"])
        yield Usage(request, last["input_tokens"], last["output_tokens"], info.get("model_context_window"))
    elif payload.get("type") in ("function_call", "custom_tool_call"):  # written before it is carried out
        tool_input = payload.get("input") or json.loads(payload["arguments"]).get("cmd") or ""
        if patched := re.findall(r"\*\*\* (?:Add|Update|Delete) File: (.+?)(?:\\n|\n)", tool_input):
            yield from (Action("edited", name) for name in patched)
        elif payload["name"] == "exec_command":
            yield Action("ran", tool_input)
    elif item.get("type") in ("UserMessage", "AgentMessage"):
        yield Action("asked" if item["type"] == "UserMessage" else "said", _text(item["content"]))
    elif item.get("type") == "FileChange":
        yield from (Action("edited", name) for name in item["changes"])
    elif item.get("type") == "CommandExecution":
        yield Action("ran", item["command"][-1])
        yield Action("printed", item.get("aggregated_output") or "")


def gemini(row: Row) -> Iterator[Fact]:
    if row.get("type") not in ("user", "gemini"):
        return
    yield Action("asked" if row["type"] == "user" else "said", _text(row["content"]))
    for call in row.get("toolCalls", ()):
        if call["name"] == "run_shell_command":
            yield Action("ran", call["args"]["command"])
            yield from (
                Action("printed", str(part["functionResponse"]["response"].get("output")))
                for part in call.get("result") or ()
            )
        elif call["name"] in ("write_file", "replace"):
            yield Action("edited", call["args"]["file_path"])
    if tokens := row.get("tokens"):
        yield Usage(row["id"], tokens["input"], tokens["output"] + tokens.get("thoughts", 0))


READERS: dict[str, Callable[[Row], Iterator[Fact]]] = {"claude": claude, "codex": codex, "gemini": gemini}


def _text(content: Any) -> str:
    """The text of a message, whose content is a string or a list of parts."""
    if isinstance(content, list):
        return "\n".join(part["text"] for part in content if isinstance(part, dict) and "text" in part)
    return content if isinstance(content, str) else ""
