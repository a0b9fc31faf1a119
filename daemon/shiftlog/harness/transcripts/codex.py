"""Codex's transcript, which it calls a rollout."""

import glob
import json
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import psutil

from shiftlog.harness.transcripts import facts as f
from shiftlog.harness.transcripts.facts import ActionOutcome, Fact, Memory, Row, Usage, text_of

_STATUSES = {
    "completed": ActionOutcome.DONE,
    "failed": ActionOutcome.FAILED,
    "declined": ActionOutcome.NOT_RUN,
}
_ID_LENGTH = 36
_ROLLOUT_DELAY = 1.0  # a subagent's rollout has been begun this long after its lock


def read(row: Row, memory: Memory) -> Iterator[Fact]:
    payload = row["payload"]
    kind = payload.get("type") or row["type"]
    if kind == "session_meta":  # a subagent's may begin with a copy of its parent's rows
        memory.setdefault("first", str(payload.get("subagent_history_start_ordinal") or 0))
    elif row.get("ordinal", 0) < int(memory.get("first", 0)):
        return
    elif kind == "token_usage_record":
        yield _usage(payload["response_id"], payload.get("model", ""), payload["usage"])
    elif kind == "task_started" and payload.get("model_context_window"):
        yield f.Window(payload["model_context_window"])
    elif kind == "function_call":
        namespace = payload.get("namespace") or ""
        tool = f"{namespace}__{payload['name']}" if namespace.startswith("mcp__") else payload["name"]
        yield f.Called(payload["call_id"], tool, arguments := json.loads(payload["arguments"]))
        if "cell_id" in arguments:  # it waits for a script that is still running
            memory[payload["call_id"]] = f"cell {arguments['cell_id']}"
    elif kind == "custom_tool_call":
        yield f.Called(payload["call_id"], payload["name"], payload["input"])
    elif kind in ("function_call_output", "custom_tool_call_output"):
        result, script = (
            _result(payload["call_id"], text_of(payload["output"])),
            memory.pop(payload["call_id"], None),
        )
        yield f.Returned(result.id, ActionOutcome.DONE, "") if script else result
        if script and isinstance(result, f.Returned):
            yield f.Finished(script, result.outcome, result.output)
    elif kind == "item_completed":
        yield from _item(payload["item"])
    elif kind == "thread_goal_updated":
        goal = payload["goal"]
        paused = "" if goal["status"] == "active" else f" ({goal['status']})"
        yield f.Goal(None if goal["status"] == "complete" else goal["objective"] + paused)
    elif kind == "thread_goal_cleared":
        yield f.Goal(None)
    elif kind == "compacted":
        yield f.Compacted()


def _result(call: str, output: str) -> f.Returned | f.Detached:
    """A call's result, as the model was told it. For a command, patch or MCP tool, an item says it better."""
    head = output.partition("Output:")[0]
    if running := re.search(r"running with (session|cell) ID (\w+)", head):
        return f.Detached(call, f"{running[1]} {running[2]}", "")
    if re.search(r"aborted|Script terminated", head[:200]):
        return f.Returned(call, ActionOutcome.UNKNOWN, output)
    if re.search(r"rejected|unsupported call", head[:200], re.IGNORECASE):
        return f.Returned(call, ActionOutcome.NOT_RUN, output)
    failed = re.search(r"failed|^error|exited with code [1-9]", head[:200], re.IGNORECASE)
    return f.Returned(call, ActionOutcome.FAILED if failed else ActionOutcome.DONE, output)


def _item(item: Row) -> Iterator[Fact]:
    """The facts in an item. It gives both call and result, since a script's call has no row of its own."""
    kind, outcome = item["type"], _STATUSES.get(item.get("status", "completed"), ActionOutcome.UNKNOWN)
    if kind == "UserMessage":
        yield f.Prompted(text_of(item["content"]))
    elif kind in ("AgentMessage", "Plan"):
        yield f.Replied(text_of(item.get("content") or item.get("text")))
    elif kind == "CommandExecution":
        code, output = item.get("exit_code") or 0, item.get("aggregated_output") or ""
        yield f.Called(item["id"], "exec_command", {"cmd": item["command"][-1]})
        was_killed = outcome is ActionOutcome.FAILED and (code < 0 or code in (137, 143))
        exit_line = f"Exit code {code}\n" if code and outcome is ActionOutcome.FAILED else ""
        yield f.Returned(item["id"], ActionOutcome.UNKNOWN if was_killed else outcome, exit_line + output)
    elif kind == "FileChange":
        yield f.Called(item["id"], "apply_patch", "\n".join(item["changes"]))
        yield f.Returned(item["id"], outcome, item.get("stderr") or "")
    elif kind == "McpToolCall":
        yield f.Called(item["id"], f"mcp__{item['server']}__{item['tool']}", item.get("arguments"))
        output = text_of((item.get("result") or {}).get("content")) or (item.get("error") or {}).get(
            "message"
        )
        yield f.Returned(item["id"], outcome, output or "")
    elif kind == "WebSearch":
        yield f.Called(item["id"], "web_search", item.get("query"))
        yield f.Returned(item["id"], outcome, "")
    elif kind == "SubAgentActivity" and item["kind"] == "started":
        yield f.Detached(item["id"], item["agent_thread_id"], "")
        yield f.Companion(f"../../../*/*/*/rollout-*-{glob.escape(item['agent_thread_id'])}.jsonl")
    elif kind == "SubAgentActivity" and item["kind"] in ("completed", "interrupted"):
        yield f.Finished(item["agent_thread_id"], _STATUSES.get(item["kind"], ActionOutcome.UNKNOWN), "")


def _usage(request: str, model: str, tokens: Row) -> Usage:
    read, written = tokens.get("cached_input_tokens") or 0, tokens.get("cache_write_input_tokens") or 0
    return Usage(
        request, model, tokens["input_tokens"] - read - written, read, written, tokens["output_tokens"]
    )


def session(transcript: str) -> str:
    return Path(transcript).stem[-_ID_LENGTH:]


def has_left(transcript: str, chat: f.LiveChat) -> bool:
    """Whether the chat has gone on to another thread, going by the lock that Codex holds for each.

    After /new there is no rollout to go by until the first message.
    """
    sessions, own = Path(transcript).parents[3], session(transcript)
    locks = [lock for lock in sessions.with_name("thread-writer-locks").glob("*.lock") if lock.stem > own]
    if not locks:  # the ids grow with time
        return False
    held = set()
    with suppress(psutil.Error):
        top = psutil.Process(chat.pid)
        for process in (top, *top.children(recursive=True)):
            with suppress(psutil.Error):
                held |= {Path(file.path).name for file in process.open_files()}
    return any(
        lock.name in held
        and chat.at - lock.stat().st_mtime > _ROLLOUT_DELAY
        and not _is_subagent(sessions, lock.stem)
        for lock in locks
    )


def _is_subagent(sessions: Path, thread: str) -> bool:
    for rollout in sessions.glob(f"*/*/*/rollout-*-{thread}.jsonl"):
        with rollout.open("rb") as file:
            return bool(json.loads(file.readline())["payload"].get("thread_source", "user") != "user")
    return False


def answer(printed: str, transcript: str) -> tuple[str, list[Usage]]:
    rows = [json.loads(line) for line in printed.split("\n") if line.startswith("{")]
    replies = [row["item"]["text"] for row in rows if row.get("item", {}).get("type") == "agent_message"]
    counted = f.last_row_with(transcript, "total_token_usage")
    carried = _usage("", "", counted["payload"]["info"]["total_token_usage"]) if counted else Usage()
    usages = [_usage("", "", row["usage"]).since(carried) for row in rows if row["type"] == "turn.completed"]
    return replies[-1] if replies and usages else "", usages
