"""Claude Code's transcript."""

import glob
import json
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from pathlib import Path

from shiftlog.harness.transcripts import facts as f
from shiftlog.harness.transcripts import line_files
from shiftlog.harness.transcripts.facts import ActionOutcome, Fact, Memory, Row, Usage, text_of
from shiftlog.messages.sender import Speaker

SOURCE: f.Source = line_files

_ENDINGS = {"completed": ActionOutcome.DONE, "failed": ActionOutcome.FAILED}
_REFUSED = r"The user doesn't want to|Permission (to use|for this)|(Error: )?\w+:\w+ hook"
_CUT_OFF = r"\[(Request|Tool call) interrupted|Exit code 1(37|43)\b|Command timed out"
_MARKS_OF_ORIGIN = {"origin", "promptSource", "turnOrigin", "rowSource"}  # older versions write none
_TOKENS = ("input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens", "output_tokens")
_TEAMMATE = r'(?s)<teammate-message teammate_id="([^"]*)"[^\n]*?>(.*?)</teammate-message>'
_PEER_WRAPPING = (
    r"(?s)\AAnother Claude session sent a message[^\n]*\n|</?cross-session-message[^>]*>"
    r"|\n\n(IMPORTANT: )?This (came|is NOT) from (another Claude|your user).*"
)
_LOG_TAIL = 2_000_000  # bytes at the end of the log of typed lines
_OPENING_ROWS = 50  # in which a transcript has its first message


def read(row: Row, memory: Memory) -> Iterator[Fact]:
    kind, attachment = row.get("type"), row.get("attachment")
    if kind == "user" and _MARKS_OF_ORIGIN & row.keys():
        memory["origins"] = "marked"
    if row.get("forkedFrom") and f.WITH_COPIED_ROWS not in memory:  # /branch has copied it
        return
    if "companions" not in memory and isinstance(row.get("sessionId"), str) and row.get("timestamp"):
        memory["companions"] = "named"
        yield f.Companion(f"{glob.escape(row['sessionId'])}/subagents/**/agent-*.jsonl")
    attached = attachment.get("type") if isinstance(attachment, dict) else None
    if kind == "assistant":
        yield from _from_the_model(row)
    elif kind == "user":
        yield from _to_the_model(row, memory)
    elif kind == "call-started":  # it can come before the model's own row
        yield f.Called(row["toolUseId"], row["name"], row["input"])
    elif kind == "cost-state":
        yield f.Totals(tuple(_by_model(row)))
    elif kind == "queue-operation":
        text = row.get("content")
        yield f.Queued(text and _unwrapped(text), left=row["operation"] != "enqueue")
    elif row.get("subtype") == "compact_boundary":
        yield f.Compacted()
    elif attached == "queued_command":
        yield from _message(text_of(row["attachment"]["prompt"]), row["attachment"], memory)
    elif attached == "goal_status":
        yield f.Goal(None if row["attachment"].get("met") else row["attachment"]["condition"])
    elif row.get("subtype") == "local_command" or row.get("level") in ("warning", "error"):
        yield f.Aside()
    elif ("uuid" in row and f.has_key(row.get("message"), "role")) or f.has_key(row, "commandMode"):
        yield f.Unread()


def _from_the_model(row: Row) -> Iterator[Fact]:
    message = row["message"]
    if message.get("model") == "<synthetic>":  # an error
        yield f.Aside()
        return
    if (blocks := message["content"]) == []:
        yield f.Aside()
    for block in blocks:
        if block["type"] == "text":
            yield f.Replied(block["text"])
        elif block["type"] == "tool_use":
            yield f.Called(block.get("id") or str(block), block["name"], block["input"])
        elif "text" in block or ("input" in block and not block["type"].endswith("_tool_use")):
            yield f.Unread()
    if usage := message.get("usage"):
        steps, context = usage.get("iterations") or (), None
        for number, step in enumerate(steps):
            if step.get("type") == "advisor_message":  # it is not in the sum
                yield Usage(f"{message['id']}/{number}", step["model"], *_counts(step))
            elif step.get("type") == "message":  # each has the whole context
                context = sum(_counts(step))
        model = row.get("requestedModel") or message.get("model", "")  # the totals go by the former
        yield Usage(message["id"], model.partition("[")[0], *_counts(usage), context=context)


def _counts(usage: Row) -> tuple[int, int, int, int]:
    fresh, read, written, output = (usage.get(kind) or 0 for kind in _TOKENS)
    return fresh, read, written, output


def _to_the_model(row: Row, memory: Memory) -> Iterator[Fact]:
    blocks = _blocks(row["message"])
    results = [block for block in blocks if "tool_use_id" in block or block.get("type") == "tool_result"]
    yield from (_result(block, row) for block in results)
    if results:
        yield from _said_at_a_dialog(blocks, row)
    elif "toolUseResult" in row or not (text_of(blocks) or any("source" in block for block in blocks)):
        yield f.Unread()  # it has no result, no words and no picture
    elif row.get("isCompactSummary") is not True and row.get("isSidechain") is not True:
        yield from _message(text_of(blocks), row, memory)


def _said_at_a_dialog(blocks: list[Row], row: Row) -> Iterator[Fact]:
    """The reason that was typed with a refusal, or the condition with an approval."""
    if row.get("userFeedback") or row.get("feedbackTyped"):
        is_proved = row.get("feedbackTyped") is True and row.get("holdsPersonsWords") is True
        yield f.Remarked(row["userFeedback"], Speaker.OWNER if is_proved else Speaker.UNKNOWN)
        return
    by_a_person = _decided_by(row).startswith("user_")
    for text in (block["text"] for block in blocks if block.get("type") == "text" or "text" in block):
        if not re.match(r"<system-reminder>|\[Request interrupted|Tool loaded\.$", text):
            yield f.Remarked(_unwrapped(text), Speaker.OWNER if by_a_person else Speaker.UNKNOWN)


def _decided_by(row: Row) -> str:
    return str(row.get("permissionDecision", {}).get("source"))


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
    if details.get("status") == "teammate_spawned":
        return f.Detached(call, f"teammate {details['name']}", "")
    goes_on = "timeoutMs" in details or details.get("status") == "async_launched"
    if task := details.get("backgroundTaskId") or (goes_on and details.get("taskId")):
        path = details.get("backgroundOutputPath")
        return f.Detached(call, task, f"Its output is in {path}" if path else output)
    if "afkTimeoutMs" in details:
        return f.Returned(call, ActionOutcome.NOT_RUN, output, is_unanswered=True)
    answers = []
    if "questions" in details and "answers" in details and _decided_by(row) != "hook":
        notes = (about.get("notes") for about in (details.get("annotations") or {}).values())
        answers = [*details["answers"].values(), *filter(None, notes)]
        if not details["answers"] and not answers:
            return f.Returned(call, ActionOutcome.NOT_RUN, output, is_unanswered=True)
    return f.Returned(call, ActionOutcome.DONE, output, str(details.get("id", "")), "\n".join(answers))


def _message(text: str, row: Row, memory: Memory) -> Iterator[Fact]:
    """The facts in a row with the user's role. Many such rows are not a person's words."""
    origin = row.get("origin", {}).get("kind")
    is_old = "origins" not in memory and not _MARKS_OF_ORIGIN & row.keys()
    is_local = not origin and not row.get("isMeta") and (is_old or row.get("rowSource") == "local")
    at_the_prompt = Speaker.OWNER if is_local else Speaker.UNKNOWN
    command = f"{_element('command-name', text)} {_element('command-args', text)}".strip()
    if origin == "human":
        yield f.Prompted((text.startswith("<command-") and command) or _unwrapped(text), Speaker.OWNER)
    elif text.startswith("<task-notification>"):
        yield _notification(text)
    elif origin == "peer":
        name = row["origin"].get("name") or ""
        yield f.Prompted(re.sub(_PEER_WRAPPING, "", text).strip(), Speaker.AGENT, name)
    elif row.get("scheduledTaskId") or re.search("schedul|task|cron|loop|auto", origin or ""):
        yield f.Prompted(text, Speaker.JOB)
    elif origin:
        yield f.Prompted(_unwrapped(text), Speaker.UNKNOWN)
    elif text.startswith("<bash-input>"):
        memory["command"] = _element("bash-input", text)
        yield f.Remarked(f"!{memory['command']}", at_the_prompt)
    elif text.startswith(("<bash-stdout>", "<bash-stderr>")):
        output = re.sub(r"</?bash-std(out|err)>", "\n", text).strip()
        yield f.Ran(memory.pop("command"), ActionOutcome.DONE, output)
    elif text.startswith("<command-"):
        if _element("command-args", text) or text.startswith("<command-message>"):
            yield f.Remarked(command, at_the_prompt)
        yield f.Aside()
    elif text.startswith(("<local-command-", "[Request interrupted")):
        yield f.Aside()
    elif re.match(r"(.*\n)?<teammate-message ", text):
        yield from (_from_a_teammate(name, said.strip()) for name, said in re.findall(_TEAMMATE, text))
    elif row.get("isMeta") is not True:
        is_typed = is_old and not re.match(r"<(?!pasted)[\w-]+>", text)
        yield f.Prompted(_unwrapped(text), Speaker.OWNER if is_typed else Speaker.UNKNOWN)


def _notification(text: str) -> Fact:
    if not (status := _element("status", text)):
        return f.Aside()
    output = _element("result", text) or _element("summary", text)
    return f.Finished(_element("task-id", text), _ENDINGS.get(status, ActionOutcome.UNKNOWN), output)


def _from_a_teammate(name: str, text: str) -> Fact:
    with suppress(ValueError, AttributeError):
        if (notice := json.loads(text)).get("type") == "idle_notification":
            outcome = {"failed": ActionOutcome.FAILED, "interrupted": ActionOutcome.UNKNOWN}.get(
                notice.get("idleReason"), ActionOutcome.DONE
            )
            return f.Finished(f"teammate {name}", outcome, notice.get("result") or "")
    return f.Prompted(text, Speaker.AGENT, name)


def _blocks(message: Row) -> list[Row]:
    content = message["content"]
    return content if isinstance(content, list) else [{"type": "text", "text": content}]


def _element(name: str, text: str) -> str:
    return text.partition(f"<{name}>")[2].partition(f"</{name}>")[0].strip()


def _unwrapped(text: str) -> str:
    return re.sub(r"<pasted_content[^>\n]*>\n?|\n?</pasted_content[^>\n]*>", "", text).strip()


def session(transcript: str) -> str:
    return Path(transcript).stem


def origin(transcript: str, cwd: str) -> f.Origin:
    """A chat may change its folder. Its transcript is then kept under the name of the new one."""
    is_kept_here = Path(transcript).parent.name == re.sub(r"[^A-Za-z0-9]", "-", cwd)
    is_claudes = False
    for row in line_files.opening_rows(transcript):
        is_claudes |= "type" in row and bool({"sessionId", "leafUuid", "messageId"} & row.keys())
        if is_claudes and isinstance(folder := row.get("cwd"), str):
            is_namesake = re.sub(r"[^A-Za-z0-9]", "-", folder) == Path(transcript).parent.name
            folder = cwd if is_kept_here and not is_namesake else folder
            return f.Origin(
                folder, line_files.last_time(transcript), "a subagent" if row.get("isSidechain") else ""
            )
    if not is_claudes:
        raise ValueError("no row is Claude Code's")
    return f.Origin("", line_files.last_time(transcript))


def was_typed(transcript: str, text: str, since: float) -> bool:
    folder = Path(transcript).parents[2]
    with open(folder / "history.jsonl", "rb") as file:
        file.seek(max(0, file.seek(0, 2) - _LOG_TAIL))
        lines = [line for line in file if session(transcript).encode() in line]
    for line in lines:
        with suppress(ValueError, OSError):
            entry = json.loads(line)
            if entry["timestamp"] / 1000 >= since and f.without_spaces(
                _as_typed(entry, folder)
            ) == f.without_spaces(text):
                return True
    return False


def _as_typed(entry: Row, folder: Path) -> str:
    """A line of the log, with each paste in the place of its placeholder."""

    def pasted(placeholder: re.Match[str]) -> str:
        paste = entry.get("pastedContents", {}).get(placeholder[1], {})
        kept = folder / "paste-cache" / f"{paste.get('contentHash')}.txt"
        return str(paste.get("content") or kept.read_text(encoding="utf-8"))

    return re.sub(r"\[Pasted text #(\d+)[^\]]*\]", pasted, entry["display"])


def successor(transcript: str, named_by_hook: str | None, own_status: Row) -> str | None:
    """The transcript that /branch has begun with a copy of this one's rows."""
    by_status = own_status.get("sessionId") and str(Path(transcript).with_stem(own_status["sessionId"]))
    for other in {named_by_hook, by_status} - {transcript}:
        if other and Path(other).exists():
            with open(other, "rb") as file:
                copied = next(
                    (line for line in islice(file, _OPENING_ROWS) if b'"forkedFrom"' in line), b"{}"
                )
            if json.loads(copied).get("forkedFrom", {}).get("sessionId") == session(transcript):
                return str(other)
    return None


def has_left(transcript: str, chat: f.LiveChat) -> bool:
    return chat.own_status.get("sessionId") not in (None, session(transcript))


def answer(printed: str, transcript: str) -> tuple[str, list[Usage]]:
    result = json.loads(printed)
    carried = {usage.model: usage for usage in _by_model(line_files.last_row_with(transcript, "cost-state"))}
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
