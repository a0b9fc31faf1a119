"""Who wrote a prompt that came through the terminal.

The harness marks all of those as a person's, and may join several into one. So a prompt is split into the
messages that the sent log has, and only the rest is the owner's.
"""

import re
from collections.abc import Sequence
from typing import NamedTuple

from shiftlog.history.conversation import LooseEnd
from shiftlog.history.screens import letters
from shiftlog.messages.sender import Speaker
from shiftlog.messages.wording import TAG


class Part(NamedTuple):
    text: str
    by: Speaker
    sent: LooseEnd | None = None


def split(prompt: str, sent: Sequence[LooseEnd], by: Speaker = Speaker.OWNER) -> list[Part]:
    """The messages that a prompt consists of. What was not sent is `by` the owner, or of unknown origin.

    A harness may change spaces and marks, so only letters count.
    """
    for item in sent:
        if (letters(item.typed or item.text) or item.text) == (letters(prompt) or prompt):
            return [Part(item.text if item.typed else prompt, item.by, item)]
    for item in sent:
        if span := _whole_lines_with(prompt, item.typed or item.text):
            others = [other for other in sent if other is not item]
            before = split(prompt[: span[0]].strip(), others, by)
            others = [other for other in others if all(other is not part.sent for part in before)]
            return [*before, Part(item.text, item.by, item), *split(prompt[span[1] :].strip(), others, by)]
    if not (tag := TAG.search(prompt)):
        return [Part(prompt, by)] if prompt else []
    # It looks like one of ours, and the harness has changed it or the log has lost it.
    before, rest = split(prompt[: tag.start()].strip(), sent, by), prompt[tag.start() :]
    for item in sent:
        if item.by is not Speaker.OWNER and _first_line(item.typed or item.text) == _first_line(rest):
            return [*before, Part(item.text, item.by, item)]
    return [*before, Part(rest, Speaker.UNKNOWN)]


def _whole_lines_with(prompt: str, message: str) -> tuple[int, int] | None:
    """The span of the lines of `prompt` that have just the letters of `message`."""
    wanted, places = letters(message), [match.start() for match in re.finditer(r"\w", prompt)]
    if not wanted or (first := letters(prompt).find(wanted)) < 0:
        return None
    start = prompt.rfind("\n", 0, places[first]) + 1
    end = f"{prompt}\n".find("\n", places[first + len(wanted) - 1])
    return (start, end) if letters(prompt[start:end]) == wanted else None


def _first_line(text: str) -> str:
    return letters(text.partition("\n")[0])
