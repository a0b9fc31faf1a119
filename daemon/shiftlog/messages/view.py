"""All that delivery knows of a chat: one look at it, and how its harness is typed to."""

from dataclasses import dataclass
from typing import NamedTuple

from shiftlog.terminal.activity import Activity
from shiftlog.terminal.client import HolderStatus


class Box(NamedTuple):
    """The input box, as far as the screen shows it."""

    shown: bool
    ours: bool = False  # it holds what we last pasted
    altered: bool = False  # our text is still there, and the chat has changed it
    draft: str | None = None  # it holds something else
    text: str = ""  # what it holds as it is drawn, with long pastes abbreviated
    in_shell_mode: bool = False  # Enter would run its text as a command
    is_recalled: bool = False  # it holds an earlier message of ours, which a key such as undo brought back

    @property
    def is_empty(self) -> bool:
        return not (self.draft or self.ours or self.is_recalled)


class Keyboard(NamedTuple):
    """The keys of a profile that bear on typing. harness/profile.py says what each means."""

    has_box: bool
    set_aside: str | None
    set_aside_each_line: bool
    gives_draft_back: bool
    leave_shell: str | None
    start_delay: float
    enter_delay: float
    erase_line: str | None = None
    lists_commands: bool = False


@dataclass(frozen=True)
class ChatView:
    at: float  # wall time, as the holder's times are
    keyboard: Keyboard
    status: HolderStatus
    output: bytes  # since the look before
    box: Box
    can_type: bool
    activity: Activity
    is_signalled: bool  # a sign of the harness's gave the activity, which is otherwise a guess
    prompted_at: float | None  # when a hook last reported a message

    @property
    def draft_comes_back(self) -> bool:
        """Whether the harness would itself return a draft that is set aside. It returns no shell command."""
        return self.keyboard.gives_draft_back and not self.box.in_shell_mode

    def since(self, then: float | None) -> float:
        """Seconds from `then` to this look. The clock may have been set back in between."""
        return float("inf") if then is None else abs(self.at - then)
