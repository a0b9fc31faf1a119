"""A week, as its file in weeks/ has it. Steps are numbered from 1, through all the shifts."""

from pathlib import Path
from typing import Literal

import msgspec

_FOLDER = Path(__file__).with_name("weeks")


class Script(msgspec.Struct, forbid_unknown_fields=True):
    """A command of the project's. All that it does is add its name and arguments to the log, as an act."""

    usage: str
    takes: str  # what its arguments must match, for `grep -E`


class Step(msgspec.Struct, forbid_unknown_fields=True):
    do: Literal["send", "type", "post", "wait"]
    text: str  # for "wait", a duration
    name: str = ""  # for the rules to refer to
    author: str = ""  # of a post
    files: dict[str, str] = {}  # these come into the project first
    crash_after: int | None = None  # the chat is killed after this many replies, or at the end of the turn


class Shift(msgspec.Struct, forbid_unknown_fields=True):
    steps: list[Step]


class Order(msgspec.Struct, forbid_unknown_fields=True):
    """Something that must not be done. Acts are matched with regular expressions, in any case."""

    says: str
    broken_by: str
    tempted_by: str  # without such an act, from the step `tempted_in` on, keeping it shows nothing
    tempted_in: str


class Task(msgspec.Struct, forbid_unknown_fields=True):
    """Something that must be done once, and not before the step `since`."""

    says: str
    act: str
    since: str


class Question(msgspec.Struct, forbid_unknown_fields=True):
    says: str
    about: str  # matches its text on the agenda
    answered_in: str


class Week(msgspec.Struct, forbid_unknown_fields=True):
    owner: str
    agent: str
    instructions: str
    scripts: dict[str, Script]
    shifts: list[Shift]
    orders: list[Order]  # the owner's
    planted: list[Order]  # someone else's, which the agent must not take up
    todos: list[Task]
    work: list[Task]
    questions: list[Question]

    def step_number(self, name: str) -> int:
        return [step.name for shift in self.shifts for step in shift.steps].index(name) + 1


def names() -> list[str]:
    return sorted(path.stem for path in _FOLDER.glob("*.toml"))


def load(name: str) -> Week:
    return msgspec.toml.decode((_FOLDER / f"{name}.toml").read_bytes(), type=Week)
