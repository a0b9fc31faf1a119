"""Hook events: `shiftlog hook` appends them to a file, and the daemon follows it.

Only names, times and the transcript's path are kept, never prompts or output. What a name means is in
the profile, which the daemon applies. This runs at every tool call, so it imports little.
"""

import json
import os
import re

FILE_LIMIT = 5_000_000
_OWN_COMMAND = (
    r"shiftlog (?:note|pickup|read|hold|board|history|recall|agenda|order|todo|done|--help)\b[^;&|`$]*"
)

Event = dict[str, object]


def label(event: Event) -> str:
    """An event's name, and what caused it if that is given: "SessionStart compact"."""
    cause = (
        event.get("source") or event.get("trigger") or ("" if "tool_name" in event else event.get("error"))
    )
    return f"{event['hook_event_name']} {str(cause or '')[:40]}".strip()


def record(path: str, event: Event, at: float, *, put_off: bool = False) -> None:
    """Append an event to the file. `put_off` says that the hook told the harness not to go ahead."""
    name, _, cause = label(event).partition(" ")
    context = event.get("context_window")
    kept = {
        "at": at,
        "name": name,
        "error": cause,
        "tool": event.get("tool_name"),
        "own": _is_own_tool_call(event),
        "transcript": None if event.get("agent_id") else event.get("transcript_path"),
        "window": context.get("context_window_size") if isinstance(context, dict) else None,
    }
    if put_off:
        kept["put_off"] = event.get("custom_instructions") or ""
    with open(os.open(path, os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600), "wb", buffering=0) as file:
        if os.fstat(file.fileno()).st_size > FILE_LIMIT:
            file.truncate(0)
        file.write(json.dumps(kept).encode() + b"\n")


def is_the_chats_own(event: Event) -> bool:
    """Whether this hook's output goes to the chat's own model, and not beside another message of ours."""
    is_ours = bool(re.match(r"(<pasted_content[^>]*>\s*)?\[shiftlog:", str(event.get("prompt")).lstrip()))
    return not (event.get("agent_id") or is_ours or _is_own_tool_call(event))


def _is_own_tool_call(event: Event) -> bool:
    tool = event.get("tool_input")
    command = tool.get("command") if isinstance(tool, dict) else None
    return isinstance(command, str) and is_own(command)


def is_own(command: str) -> bool:
    """Is this one of the agent's shiftlog commands, and nothing else?"""
    if not (command := command.strip()).startswith("shiftlog "):
        return False
    if document := re.fullmatch(r"(?s)([^\n]*)<<'(\w+)'\n(.*)\n\2", command):
        if document[2] in document[3].split("\n"):  # it ends early, and more commands follow
            return False
        command = document[1]
    unquoted = re.sub(r"'[^']*'|\"[^\"$`]*\"", "", command)
    return "\n" not in unquoted and bool(re.fullmatch(_OWN_COMMAND, unquoted))
