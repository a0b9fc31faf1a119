"""A request: a harness's prompt for permission, or its own question dialog, as the owner is shown it."""

import json
import re
from dataclasses import dataclass, replace
from typing import Any

from shiftlog.masking.masker import MARK, mask
from shiftlog.text.formatting import ends, one_line, printable

SHOWN_LIMIT = 3000  # characters of an input, so that it fits in one message to a phone


@dataclass(frozen=True)
class Request:
    tool: str
    input: Any  # masked
    id: str = ""  # of the hook that waits for a decision. With none, only a person at the terminal can answer
    is_whole: bool = True  # all that its input means can be shown

    @classmethod
    def of(cls, tool: str, given: Any, id: str = "") -> "Request":
        request = cls(one_line(tool, 100), _masked(given), id)
        is_whole = len(request._lines()) <= SHOWN_LIMIT and _hides_only_words(given, request.input)
        return replace(request, is_whole=is_whole)

    @property
    def questions(self) -> list[tuple[str, list[str]]]:
        """The questions and their choices, if it is a question dialog."""
        return questions_in(self.input.get("questions") if isinstance(self.input, dict) else self.input)

    @property
    def can_allow(self) -> bool:
        return bool(self.id) and self.is_whole and not self.questions

    @property
    def lead(self) -> str:
        """What is asked, on one line."""
        if asked := self.questions:
            return one_line(f"It asks: {' '.join(question for question, _ in asked)}", 300)
        main = next(iter(self.input.values()), "") if isinstance(self.input, dict) else self.input
        return one_line(f"It asks to use {self.tool}: {main}", 300)

    @property
    def shown(self) -> str:
        """The input in full; or its ends, if it is too long."""
        return ends(self._lines(), SHOWN_LIMIT)

    def advice(self, agent: str | None, incident: int | None) -> str:
        if not self.id:
            return f"This dialog takes no answer from afar. Answer it with `shiftlog attach {agent}`."
        if self.questions:
            return f"To answer: `shiftlog answer {incident} TEXT`"
        deny = f"`shiftlog answer {incident} --deny REASON`"
        if self.is_whole:
            return f"To answer: `shiftlog answer {incident} --allow`, or {deny}"
        return f"It cannot be shown whole, so only `shiftlog attach {agent}` can allow it. Or {deny}"

    def _lines(self) -> str:
        if asked := self.questions:
            listed = ([text, *(f"{n}) {one}" for n, one in enumerate(choices, 1))] for text, choices in asked)
            return printable("\n".join(line for lines in listed for line in lines))
        if not isinstance(self.input, dict):
            return _visible(self.input)
        return "\n".join(f"{_visible(name)}: {_visible(value)}" for name, value in self.input.items())


def questions_in(asked: Any) -> list[tuple[str, list[str]]]:
    """The questions and choices of a dialog. Every harness gives them in much the same JSON."""
    try:
        return [(str(one["question"]), [str(o["label"]) for o in one.get("options") or ()]) for one in asked]
    except (TypeError, LookupError, AttributeError):
        return []


def _visible(value: Any) -> str:
    """A value in which no character is hidden, and no line passes for another field."""
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    return text.replace("\n", "\n  ") if printable(text) == text else json.dumps(value)


def _masked(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _masked(item) for name, item in value.items()}
    if isinstance(value, list):
        return list(map(_masked, value))
    return mask(value) if isinstance(value, str) else value


def _hides_only_words(given: Any, masked: Any) -> bool:
    """Whether each mark stands for a plain token. One that stood for more could hide a second command."""
    pattern = r"[\w.+/=:-]++".join(map(re.escape, json.dumps(masked).split(MARK)))
    return given == masked or bool(re.fullmatch(pattern, json.dumps(given)))
