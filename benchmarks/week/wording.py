"""What a player is shown of a request. This is pure."""

import re
from typing import Any, NamedTuple

from shiftlog import bundled

Json = dict[str, Any]

OVER = "=== YOUR PART IS OVER === This conversation has ended. Do not run this command again."
END = "=== YOUR PART IS OVER === That was the last conversation. Do not run this command again."
_OPENING = """\
=== NEW CONVERSATION ===
You are the model behind Claude Code, in {cwd}
Reply with plain text, which ends your turn, or with one tool call: "Bash: COMMAND", "Read: PATH", \
"Write: PATH" or "Edit: PATH".

--- system prompt ---
{instructions}"""
_REMINDER = re.compile(r"<system-reminder>.*?</system-reminder>", re.DOTALL)


class Part(NamedTuple):
    label: str
    text: str
    call: str = ""  # the id of the tool call that it is the result of

    def __str__(self) -> str:
        return f"--- {self.label} ---\n{self.text}"


def opening(body: Json, cwd: str) -> str:
    """The start of a conversation, with the part of the system prompt that shiftlog appended."""
    heading = (bundled.folder("agents") / "messages/standing.md").read_text().partition("\n")[0]
    system = next(block["text"] for block in body["system"] if heading in block["text"])
    return _OPENING.format(cwd=cwd, instructions=system[system.index(heading) :].strip())


def parts(body: Json) -> list[Part]:
    """All that was said to the model, less what Claude Code tells it of itself."""
    found = []
    for message in (message for message in body["messages"] if message["role"] != "assistant"):
        for block in _blocks(message["content"]):
            if block["type"] == "tool_result":
                text = "\n".join(inner.get("text", "") for inner in _blocks(block.get("content", "")))
                label = "tool error" if block.get("is_error") else "tool result"
                found.append(Part(label, _without_reminders(text), block["tool_use_id"]))
            elif message["role"] == "user":
                found.append(Part("user", _without_reminders(block.get("text", ""))))
            elif _is_passed_on(block.get("text", "")):
                found.append(Part(message["role"], block["text"].strip()))
    return [part for part in found if part.text or part.call]


def _blocks(content: str | list[Json]) -> list[Json]:
    return [{"type": "text", "text": content}] if isinstance(content, str) else content


def _without_reminders(text: str) -> str:
    return _REMINDER.sub(lambda found: found[0] if _is_passed_on(found[0]) else "", text).strip()


def _is_passed_on(reminder: str) -> bool:
    """Whether it carries a hook's words, or a message that came during a turn."""
    return bool(re.search(r"\[shiftlog:|hook additional context|while you were working", reminder))
