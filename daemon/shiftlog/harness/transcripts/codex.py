"""Codex's transcript, which it calls a rollout."""

import glob
import json
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from pathlib import Path

import psutil

from shiftlog.harness.transcripts import facts as f
from shiftlog.harness.transcripts import line_files
from shiftlog.harness.transcripts.facts import ActionOutcome, Fact, Memory, Row, Usage, text_of
from shiftlog.messages.sender import Speaker

SOURCE: f.Source = line_files

_STATUSES = {
    "completed": ActionOutcome.DONE,
    "failed": ActionOutcome.FAILED,
    "declined": ActionOutcome.NOT_RUN,
}
_ID_LENGTH = 36
_INIT_PROMPT = "Generate a file named AGENTS.md that serves as"  # nothing else tells /init from typed words
_KEYS_OF_A_TURN = ("client_id", "aggregated_output", "user_facing_hint")
_LEGACY_ITEMS = {
    "user_message": "UserMessage",
    "agent_message": "AgentMessage",
    "entered_review_mode": "EnteredReviewMode",
    "exited_review_mode": "ExitedReviewMode",
}
_ROLLOUT_DELAY = 1.0  # a subagent's rollout has been begun this long after its lock


def read(row: Row, memory: Memory) -> Iterator[Fact]:
    """The facts in one row. One that is passed over though it looks like part of a turn is remembered."""
    is_known = isinstance(row.get("payload"), dict) or row.get("type") in ("event_msg", "response_item")
    facts = list(_read(row, memory)) if is_known else []
    if "paginated" in memory and not _is_copied(row, memory) and f.has_key(row, *_KEYS_OF_A_TURN):
        if facts:
            memory.pop("passed over", None)  # a new kind of row may announce an item
        else:
            memory["passed over"] = "yes"
    yield from facts


def _is_copied(row: Row, memory: Memory) -> bool:
    """A subagent's rollout may begin with a copy of its parent's rows."""
    return isinstance(row.get("ordinal"), int) and row["ordinal"] < int(memory.get("first", 0))


def _read(row: Row, memory: Memory) -> Iterator[Fact]:
    payload = row["payload"]
    kind, place = payload.get("type") or row.get("type"), row.get("ordinal")
    place = place if isinstance(place, int) else 0
    if kind == "session_meta":
        memory.setdefault("first", str(int(payload.get("subagent_history_start_ordinal") or 0)))
        if payload.get("history_mode") == "paginated":
            memory["paginated"] = "yes"
        if payload.get("parent_thread_id"):
            memory["subagent"] = "yes"  # its task is no UserMessage
        if base := payload.get("history_base"):
            yield f.Rewound(base["end_ordinal_exclusive"])
    elif _is_copied(row, memory):
        return
    elif kind == "token_usage_record":
        yield _usage(payload["response_id"], payload.get("model", ""), payload["usage"])
    elif kind == "task_started":
        memory["turn"] = str(payload.get("turn_attribution", {}).get("turn_trigger"))
        is_prompted = memory["turn"] == "user" and "subagent" not in memory
        memory["awaits"] = "reply message" if is_prompted else "reply"
        if payload.get("model_context_window"):
            yield f.Window(payload["model_context_window"])
    elif kind in ("task_complete", "turn_aborted"):
        if kind == "turn_aborted":
            memory.pop("review", None)
        yield from _end_of_turn(payload.get("last_agent_message"), memory)
    elif kind == "function_call":
        yield from _call(payload, memory)
    elif kind == "custom_tool_call":
        yield f.Called(payload["call_id"], payload["name"], payload["input"])
    elif kind in ("function_call_output", "custom_tool_call_output") and payload.get("call_id"):
        if kind == "function_call_output" and "awaits" in memory and payload["call_id"] not in memory:
            yield f.Unread()  # that is, its call
        yield from _output(payload["call_id"], text_of(payload["output"]), memory)
    elif kind == "item_completed":
        yield from _said(payload["item"], payload.get("thread_id"), place, memory)
        yield from _item(payload["item"])
    elif row.get("type") == "event_msg" and str(kind) in _LEGACY_ITEMS and "paginated" not in memory:
        item = payload | {
            "type": _LEGACY_ITEMS[str(kind)],
            "content": [{"text": payload.get("message")}],
            "is_legacy": True,
        }
        yield from _said(item, None, place, memory)
    elif kind == "thread_goal_updated":
        goal = payload["goal"]
        paused = "" if goal["status"] == "active" else f" ({goal['status']})"
        yield f.Goal(None if goal["status"] == "complete" else goal["objective"] + paused)
    elif kind == "thread_goal_cleared":
        yield f.Goal(None)
    elif kind == "compacted":
        yield f.Compacted()


def _end_of_turn(last_reply: str | None, memory: Memory) -> Iterator[Fact]:
    """This row repeats the turn's last reply, and so shows whether the others were understood."""
    memory.pop("turn", None)
    awaited = memory.pop("awaits", "")
    has_replied = memory.pop("review", None) == "over" or last_reply  # a review's is not repeated
    if memory.pop("passed over", None) or (has_replied and awaited):
        yield f.Unread()
    if not last_reply:
        yield f.Aside()
    elif "reply" in awaited:
        yield f.Replied(last_reply)


def _said(item: Row, thread: str | None, place: int, memory: Memory) -> Iterator[Fact]:
    """The message or the reply in an item, if it is one."""
    kind, trigger = item["type"], memory.get("turn")
    if kind == "EnteredReviewMode":
        memory["review"] = "begun"
        yield f.Prompted(" ".join(["/review", item["user_facing_hint"]]), Speaker.OWNER, place=place)
    elif kind == "ExitedReviewMode":
        memory["review"], memory["awaits"] = "over", "reply"
    elif kind == "UserMessage" and memory.get("review") == "begun" and not item.get("client_id"):
        yield _rollout_of(thread) if thread else f.Aside()  # the reviewer's prompt, in its own thread
    elif kind == "UserMessage":
        if not (text := text_of([*item["content"]])) and not _has_a_picture(item):
            yield f.Unread()
        if item.get("is_legacy"):
            is_typed = trigger != "queue"
        else:
            is_typed = bool(item.get("client_id")) and trigger in ("user", "goal", "under way")
        text = "/init" if text.startswith(_INIT_PROMPT) else text
        yield f.Prompted(text, Speaker.OWNER if is_typed else Speaker.UNKNOWN, place=place)
        memory["turn"] = "under way"  # any further message is typed
        memory["awaits"] = memory.get("awaits", "").replace("message", "").strip()
    elif kind in ("AgentMessage", "Plan") and (
        reply := text_of([*item.get("content", ())] or item.get("text"))
    ):
        memory["awaits"] = memory.get("awaits", "").replace("reply", "").strip()
        yield f.Replied(reply)


def _has_a_picture(item: Row) -> bool:
    return "image" in json.dumps(item).lower()


def _call(payload: Row, memory: Memory) -> Iterator[Fact]:
    call, name, arguments = payload["call_id"], payload["name"], payload["arguments"]
    with suppress(ValueError):  # a model may send anything
        arguments = json.loads(arguments)
    given, namespace = arguments if isinstance(arguments, dict) else {}, payload.get("namespace") or ""
    if memory.get("turn") != "queue":
        memory["turn"] = "under way"
    if "cell_id" in given:  # it waits for a script that is still running
        memory[call] = f"cell {given['cell_id']}"
    else:
        memory[call] = name
    if name != "write_stdin" or given.get("chars"):  # or it only polls a command
        yield f.Called(call, f"{namespace}__{name}" if namespace.startswith("mcp__") else name, arguments)


def _output(call: str, output: str, memory: Memory) -> Iterator[Fact]:
    result, purpose = _result(call, output), memory.pop(call, "")
    if purpose == "request_user_input" and output.startswith("{"):
        answers = [text for one in json.loads(output)["answers"].values() for text in one["answers"]]
        answer = "\n".join(text.removeprefix("user_note: ") for text in answers)
        outcome = ActionOutcome.DONE if answer else ActionOutcome.NOT_RUN
        yield f.Returned(call, outcome, output, answer=answer, is_unanswered=not answer)
    elif purpose == "write_stdin" and isinstance(result, f.Detached):  # only the command itself goes on
        yield f.Returned(call, ActionOutcome.DONE, output)
    elif purpose.startswith("cell "):
        yield f.Returned(call, ActionOutcome.DONE, "")
        if isinstance(result, f.Returned):
            yield f.Finished(purpose, result.outcome, result.output)
    else:
        yield result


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
    kind, outcome = item["type"], _STATUSES.get(str(item.get("status", "completed")), ActionOutcome.UNKNOWN)
    if kind == "CommandExecution":
        code, output = item.get("exit_code") or 0, item.get("aggregated_output") or ""
        if outcome is ActionOutcome.FAILED and code:
            output = f"Exit code {code}\n{output}"
            outcome = ActionOutcome.UNKNOWN if code < 0 or code in (137, 143) else outcome
        command = item["command"].copy().pop()  # a list, which ends in what the shell was given
        if item.get("source") == "user_shell":
            yield f.Remarked("!" + command, Speaker.OWNER)
            yield f.Ran(command, outcome, output)
        else:
            yield f.Called(item["id"], "exec_command", {"cmd": command})
            yield f.Returned(item["id"], outcome, output)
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
        yield _rollout_of(item["agent_thread_id"])
    elif kind == "SubAgentActivity" and item["kind"] in ("completed", "interrupted"):
        yield f.Finished(item["agent_thread_id"], _STATUSES.get(item["kind"], ActionOutcome.UNKNOWN), "")


def _rollout_of(thread: str) -> f.Companion:
    return f.Companion(f"../../../*/*/*/rollout-*-{glob.escape(thread)}.jsonl")


def _usage(request: str, model: str, tokens: Row) -> Usage:
    read, written = tokens.get("cached_input_tokens") or 0, tokens.get("cache_write_input_tokens") or 0
    return Usage(
        request, model, tokens["input_tokens"] - read - written, read, written, tokens["output_tokens"]
    )


def session(transcript: str) -> str:
    """The thread's id. After a rewind, the name of its rollout ends in "_" and another id."""
    return Path(transcript).stem.partition("_")[0][-_ID_LENGTH:]


def origin(transcript: str, cwd: str) -> f.Origin:
    """A rewind or a fork begins a rollout that only points to the one before. The ids grow with time."""
    own, first = Path(transcript), next(line_files.opening_rows(transcript), {})
    meta, previous = first["payload"], ""
    if base := meta.get("history_base"):
        thread = session(transcript) if "_" in own.stem else base["thread_id"]
        pattern = f"{glob.escape(str(own.parent))}/../../../*/*/*/rollout-*{glob.escape(thread)}*.jsonl"
        by_id = {Path(path).stem[-_ID_LENGTH:]: os.path.normpath(path) for path in glob.glob(pattern)}
        earlier = [path for name, path in sorted(by_id.items()) if name < own.stem[-_ID_LENGTH:]]
        previous = earlier[-1] if earlier else str(own.with_name(f"rollout-{thread}.jsonl"))
    is_subagent = meta.get("parent_thread_id") or "subagent" in str(meta.get("source"))
    began_at = datetime.fromisoformat(first["timestamp"]).timestamp()
    return f.Origin(
        str(meta["cwd"]),
        line_files.last_time(transcript),
        "a subagent" if is_subagent else "",
        previous,
        began_at,
    )


def was_typed(transcript: str, text: str, since: float) -> bool:
    return False  # a rollout has all the proof that there is


def successor(transcript: str, named_by_hook: str | None, own_status: Row) -> str | None:
    """The next rollout of the same thread, which a rewind begins. The ids grow with time."""
    own = Path(transcript)
    days = [day for day in own.parents[3].glob("*/*/*") if day >= own.parent]
    later = {
        rollout.stem.partition("_")[2]: str(rollout)
        for day in days
        for rollout in day.glob(f"rollout-*-{glob.escape(session(transcript))}_*.jsonl")
    }
    return next((later[new] for new in sorted(later) if new > own.stem.partition("_")[2]), None)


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
    counted = line_files.last_row_with(transcript, "total_token_usage")
    carried = _usage("", "", counted["payload"]["info"]["total_token_usage"]) if counted else Usage()
    usages = [_usage("", "", row["usage"]).since(carried) for row in rows if row["type"] == "turn.completed"]
    return replies[-1] if replies and usages else "", usages
