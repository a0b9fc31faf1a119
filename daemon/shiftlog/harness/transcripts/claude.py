"""Claude Code's transcript."""

import glob
import json
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from shiftlog.harness.transcripts import facts as f
from shiftlog.harness.transcripts.facts import ActionOutcome, Fact, Memory, Row, Usage, text_of

_ENDINGS = {"completed": ActionOutcome.DONE, "failed": ActionOutcome.FAILED}
_REFUSED = r"The user doesn't want to|Permission (to use|for this)|(Error: )?\w+:\w+ hook"
_CUT_OFF = r"\[(Request|Tool call) interrupted|Exit code 1(37|43)\b|Command timed out"


def read(row: Row, memory: Memory) -> Iterator[Fact]:
    if "companions" not in memory and row.get("sessionId") and row.get("timestamp"):
        memory["companions"] = "named"
        yield f.Companion(f"{glob.escape(row['sessionId'])}/subagents/**/agent-*.jsonl")
    kind, attachment = row["type"], row.get("attachment", {})
    if kind == "assistant":
        yield from _from_the_model(row["message"])
    elif kind == "user":
        yield from _to_the_model(row)
    elif kind == "call-started":  # it can come before the model's own row
        yield f.Called(row["toolUseId"], row["name"], row["input"])
    elif kind == "cost-state":
        yield f.Totals(tuple(_by_model(row)))
    elif kind == "queue-operation":
        text = row.get("content")
        yield f.Queued(text and _unwrapped(text), left=row["operation"] != "enqueue")
    elif row.get("subtype") == "compact_boundary":
        yield f.Compacted()
    elif attachment.get("type") == "queued_command":
        yield from _message(text_of(attachment.get("prompt")), attachment)
    elif attachment.get("type") == "goal_status":
        yield f.Goal(None if attachment.get("met") else attachment["condition"])


def _from_the_model(message: Row) -> Iterator[Fact]:
    if message.get("model") == "<synthetic>":  # an error
        return
    for block in _blocks(message):
        if block["type"] == "text":
            yield f.Replied(block["text"])
        elif block["type"] == "tool_use":
            yield f.Called(block.get("id") or str(block), block["name"], block["input"])
    if usage := message.get("usage"):
        kinds = ("input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens", "output_tokens")
        yield Usage(message["id"], message.get("model", ""), *(usage.get(kind) or 0 for kind in kinds))


def _to_the_model(row: Row) -> Iterator[Fact]:
    blocks = _blocks(row["message"])
    results = [block for block in blocks if block["type"] == "tool_result"]
    yield from (_result(block, row) for block in results)
    if not results and not row.get("isCompactSummary") and not row.get("isSidechain"):
        yield from _message(text_of(blocks), row)


def _result(block: Row, row: Row) -> Fact:
    call, output, details = block["tool_use_id"], text_of(block.get("content")), row.get("toolUseResult")
    details = details if isinstance(details, dict) else {}
    if details.get("interrupted") or (block.get("is_error") and re.match(_CUT_OFF, output)):
        return f.Returned(call, ActionOutcome.UNKNOWN, output)
    if block.get("is_error"):
        # A person's Esc has the same words whether or not the tool had started. Only the flag tells.
        if "toolDenialKind" in row and not row.get("toolDenialBeforeRun") and row.get("toolDenialByPerson"):
            return f.Returned(call, ActionOutcome.UNKNOWN, "A person interrupted it.")
        refused = row.get("toolDenialKind") or re.match(_REFUSED, output)
        return f.Returned(call, ActionOutcome.NOT_RUN if refused else ActionOutcome.FAILED, output)
    if details.get("isAsync"):
        return f.Detached(call, details["agentId"], f"Its output is in {details.get('outputFile')}")
    if task := details.get("backgroundTaskId") or ("timeoutMs" in details and details.get("taskId")):
        path = details.get("backgroundOutputPath")
        return f.Detached(call, task, f"Its output is in {path}" if path else output)
    answers = details["answers"].values() if "questions" in details and "answers" in details else ()
    return f.Returned(call, ActionOutcome.DONE, output, str(details.get("id", "")), "\n".join(answers))


def _message(text: str, row: Row) -> Iterator[Fact]:
    """The facts in a row with the user's role. Many such rows are not a person's words."""
    origin = row.get("origin", {}).get("kind")
    if origin != "human" and text.startswith("<task-notification>"):
        if status := _element("status", text):
            output = _element("result", text) or _element("summary", text)
            yield f.Finished(_element("task-id", text), _ENDINGS.get(status, ActionOutcome.UNKNOWN), output)
    elif origin != "human" and text.startswith("<command-"):
        if arguments := _element("command-args", text):
            yield f.Prompted(f"{_element('command-name', text)} {arguments}")
    elif origin == "human":
        yield f.Prompted(_unwrapped(text))
    elif origin or row.get("scheduledTaskId"):
        yield f.Prompted(text, typed=False)
    elif not row.get("isMeta") and not re.match(r"<(?!pasted)[\w-]+>|\[Request interrupted", text):
        yield f.Prompted(_unwrapped(text))


def _blocks(message: Row) -> list[Row]:
    content = message["content"]
    return content if isinstance(content, list) else [{"type": "text", "text": content}]


def _element(name: str, text: str) -> str:
    return text.partition(f"<{name}>")[2].partition(f"</{name}>")[0].strip()


def _unwrapped(text: str) -> str:
    return re.sub(r"<pasted_content[^>\n]*>\n?|\n?</pasted_content[^>\n]*>", "", text).strip()


def session(transcript: str) -> str:
    return Path(transcript).stem


def has_left(transcript: str, chat: f.LiveChat) -> bool:
    return chat.own_status.get("sessionId") not in (None, session(transcript))


def answer(printed: str, transcript: str) -> tuple[str, list[Usage]]:
    result = json.loads(printed)
    carried = {usage.model: usage for usage in _by_model(f.last_row_with(transcript, "cost-state"))}
    new = [usage for usage in _by_model(result) if usage != carried.get(usage.model)]
    usages = [usage.since(carried.get(usage.model, Usage())) for usage in new]
    return "" if result.get("is_error") else result.get("result", ""), usages


def _by_model(summary: Row) -> list[Usage]:
    """Each model's usage. The cost is left out if Claude Code had to guess a model's price."""
    kinds = ("inputTokens", "cacheReadInputTokens", "cacheCreationInputTokens", "outputTokens")
    usages = []
    for model, used in summary.get("modelUsage", {}).items():
        dollars = None if summary.get("hasUnknownModelCost") else used.get("costUSD") or None
        usage = Usage("", model.partition("[")[0], *(used.get(kind, 0) for kind in kinds))  # "model[1m]"
        usages.append(replace(usage, dollars=dollars))
    return usages
