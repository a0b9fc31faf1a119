"""From a look at the chat to the next keys for one message. This is pure.

Enter approves permission prompts, so the typist pastes, looks again, and presses Enter only while the box
holds its own text.
"""

import re
from collections.abc import Mapping
from typing import NamedTuple

from shiftlog.messages import drafts, steps
from shiftlog.messages.drafts import DraftPolicy
from shiftlog.messages.verdict import ECHO_WAIT, REACTION_WAIT, TRIES, Verdict
from shiftlog.messages.view import ChatView
from shiftlog.terminal.activity import Activity
from shiftlog.terminal.keys import PASTE_END, PASTE_START
from shiftlog.text.formatting import squeezed

LINE_PIECE = 900  # a terminal in line mode drops input past 1,024 bytes on macOS, and 4,096 on Linux
PROMPT_WAIT = 10.0  # for a chat that is at work, or still printing, to come back to its prompt
_STILL_PRINTING = 3.0
_MOST_LINES = 500  # that are emptied at one go


class Keys(NamedTuple):
    step: str  # see steps.py
    keys: bytes
    keep: Mapping[str, str] = {}  # texts for the holder to keep first

    @property
    def is_enter(self) -> bool:
        return self.keys == b"\r"


class GiveUp(NamedTuple):
    why: str


Move = Keys | GiveUp | None  # None is to wait


class Typist:
    def __init__(self, key: str, text: str, draft_policy: DraftPolicy) -> None:
        self._key, self._text, self._draft_policy = key, text, draft_policy
        self._clearings = 0
        self._must_remove: str | None = None  # why its own text must come out of the box, unsent
        self._input_at: float | None = None  # when input was last written, or last seen waiting for the chat
        self._could_type: bool | None = None
        self._changed_at = 0.0  # when that last changed

    def withdraw(self) -> None:
        self._must_remove = "it has been withdrawn."

    def wrote(self, keys: Keys, at: float) -> None:
        self._input_at = at
        self._clearings += "/clear/" in keys.step or "/remove/" in keys.step

    def next_move(self, view: ChatView, verdict: Verdict) -> Move:
        """The next move for a message that has not been delivered."""
        status = view.status
        if view.can_type != self._could_type:
            self._could_type, self._changed_at = view.can_type, view.at
        if status.exit is not None:
            return GiveUp("the chat has ended.")
        if steps.is_unread(status):
            self._input_at = view.at
            return None
        if verdict is Verdict.UNKNOWN or view.since(status.typed_at) < ECHO_WAIT:
            return None
        if view.activity is Activity.BLOCKED:
            return GiveUp("the chat is asking a question, which only a person may answer.")
        is_pasted = steps.latest(status).startswith((f"{self._key}/paste/", f"{self._key}/enter/"))
        if not view.can_type:
            return self._wait_for_prompt(view, is_pasted)
        if is_pasted and view.box.ours and view.box.altered:
            self._must_remove = "the chat changed the text instead of sending it."
        # Left in shell mode, the box would run any message as a command, with no permission prompt.
        would_run = view.box.in_shell_mode and not self._text.startswith("!")
        if self._must_remove:
            return self._empty_the_box(view) if view.box.ours else GiveUp(self._must_remove)
        if is_pasted and (view.box.ours or self._was_not_echoed(view)) and not would_run:
            return self._enter(view)
        if is_pasted and view.since(self._input_at) < REACTION_WAIT:
            return None  # the echo is on its way
        if not view.box.is_empty or view.box.in_shell_mode:
            return self._empty_the_box(view)
        return self._paste(view)

    def _wait_for_prompt(self, view: ChatView, is_pasted: bool) -> Move:
        is_coming = view.activity is Activity.BUSY or view.since(view.status.output_at) < _STILL_PRINTING
        patience = PROMPT_WAIT if is_coming or is_pasted else REACTION_WAIT
        if view.since(self._changed_at) < patience:
            return None
        return GiveUp(f"the chat is not at its prompt (it is {view.activity}).")

    def _was_not_echoed(self, view: ChatView) -> bool:
        """Whether the chat has read our paste and printed nothing, as one does that hides its input."""
        latest = steps.latest(view.status)
        has_printed = view.status.written[latest] != view.status.end
        return "/paste/" in latest and not has_printed and view.since(self._input_at) > ECHO_WAIT

    def _paste(self, view: ChatView) -> Move:
        if not view.status.written and view.since(self._changed_at) < view.keyboard.start_delay:
            return None
        if (pastes := len(steps.named(view.status, self._key, "paste"))) >= TRIES:
            return GiveUp("the text would not go into the chat's input box.")
        return Keys(f"{self._key}/paste/{pastes}", _pasted(self._text, view), steps.marks_of(self._text))

    def _enter(self, view: ChatView) -> Move:
        presses = len(steps.enters(view.status, self._key))
        if view.since(self._input_at) < (REACTION_WAIT if presses else view.keyboard.enter_delay):
            return None
        if presses >= TRIES:
            return GiveUp("the chat did not act on Enter.")
        keep = steps.with_entered(view.status, view.box.text) if view.box.text else {}
        return Keys(steps.next_enter(view, self._key), b"\r", keep)

    def _empty_the_box(self, view: ChatView) -> Move:
        box, keyboard = view.box, view.keyboard
        if view.since(self._input_at) < ECHO_WAIT:
            return None
        if box.is_empty:
            if not keyboard.leave_shell or self._clearings >= TRIES:
                return GiveUp("the input box is in shell mode, and would run it as a command.")
            return Keys(f"{self._key}/clear/{view.at}", keyboard.leave_shell.encode())
        is_out_of_bounds = self._draft_policy is DraftPolicy.LEAVE and not keyboard.gives_draft_back
        if not keyboard.set_aside or (box.draft and is_out_of_bounds):
            return GiveUp(self._must_remove or "someone's draft is in the input box.")
        if self._clearings >= TRIES:
            return GiveUp("the input box could not be emptied.")
        step = f"{steps.last_pasted(view.status)}/remove" if box.ours else f"{self._key}/clear"
        return Keys(f"{step}/{view.at}", self._keys_to_empty(view).encode(), self._to_keep(view))

    def _keys_to_empty(self, view: ChatView) -> str:
        box, keyboard = view.box, view.keyboard
        held = self._text if box.ours else box.draft or ""
        lines = min(_MOST_LINES, max(held.count("\n"), box.text.count("\n")) + 3)
        if keyboard.erase_line and not box.draft and self._clearings < TRIES - 1:
            return keyboard.erase_line * lines  # stashed, our own text would come back after the next message
        if not keyboard.set_aside_each_line:
            return keyboard.set_aside or ""
        may_be_scrolled = box.is_recalled and "\n" in box.text
        return (keyboard.set_aside or "") * (_MOST_LINES if may_be_scrolled else lines)

    def _to_keep(self, view: ChatView) -> dict[str, str]:
        """What the holder must remember of a draft before it leaves the box."""
        if not view.box.draft or self._clearings:
            return {}
        stashed = {steps.STASHED: squeezed(view.box.text), steps.STASHED_WHOLE: view.box.draft}
        kept = stashed if view.draft_comes_back else {}
        if not kept or self._draft_policy is DraftPolicy.TAKE:
            seen = drafts.joined(view.status.kept.get(steps.DRAFT, ""), view.box.draft)
            kept[steps.DRAFT] = drafts.joined(seen, drafts.just_typed(view.status, view.at - REACTION_WAIT))
        return kept


def _pasted(text: str, view: ChatView) -> bytes:
    """The bytes that put `text` in the input box, without sending it."""
    status = view.status
    # A full editor offers completions for the word at the cursor, and that list would take the Enter. So
    # would a backslash, for a new line. Harnesses drop the space.
    needs_the_list = view.keyboard.lists_commands and re.fullmatch(r"/[\w-]+", text)
    if (view.keyboard.has_box and not needs_the_list) or text.endswith("\\"):
        text += " "
    if status.paste and not status.canonical:
        return PASTE_START + text.encode() + PASTE_END
    # Without bracketed paste a line end would send the message early, and a tab would complete a word.
    line = " | ".join(part for part in text.expandtabs(4).split("\n") if part.strip())
    if not status.canonical or len(line.encode()) <= LINE_PIECE:
        return line.encode()
    # Ctrl-D hands over what has been typed so far without ending the line.
    length = LINE_PIECE // 4  # in characters, of up to four bytes
    return b"\x04".join(line[start : start + length].encode() for start in range(0, len(line), length))


class Animation:
    """Tells a spinner from news, for a chat that prints faster than its screen can be read.

    Keys are written only if the chat has printed nothing since the look. Where that keeps failing, output
    is let pass if it has no word and no control sequence but those that have lately changed nothing.
    """

    _TOKEN = re.compile(rb"\x1b\[[0-?]*[ -/]*[@-~]|\n|[A-Za-z]+")
    _LOSSES = 3  # in a row, before any output is let pass

    def __init__(self) -> None:
        self._keys = b""
        self._losses = 0
        self._harmless: set[bytes] = set()

    def note(self, move: Move, output: bytes) -> None:
        """Take in a look: the move that it led to, and what the chat had printed since the one before."""
        keys = move.keys if isinstance(move, Keys) else b""
        if keys and keys == self._keys:
            self._losses += 1
            self._harmless |= self._tokens(output)
        else:
            self._keys, self._losses, self._harmless = keys, 0, set()

    def explains(self, output: bytes) -> bool:
        return self._losses >= self._LOSSES and self._tokens(output) <= self._harmless

    def _tokens(self, output: bytes) -> set[bytes]:
        """Numbers count for nothing, since a spinner shows the time and shifts its colours."""
        return {token.translate(None, b"0123456789;") for token in self._TOKEN.findall(output)}
