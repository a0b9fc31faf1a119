"""Typing one message safely: look, paste, look again, then one Enter.

Enter approves permission prompts, so it is pressed only while the box holds our own text and the
screen has not changed since we saw that. The holder remembers each step by name, so that running
this again after a crash finishes the same message and never starts a second.

A step's name is KEY/STEP/NUMBER, where KEY is the message's. STEP is `paste`, `enter`, `clear` (the box
was made ready for it) or `remove` (its own text was taken out of the box, unsent).
"""

import time
from collections.abc import Callable

from shiftlog.errors import ShiftlogError
from shiftlog.harness import box
from shiftlog.harness.chat import Chat, ChatSnapshot
from shiftlog.messages import sent_log
from shiftlog.shift.model import Activity
from shiftlog.system import cancelling
from shiftlog.terminal.client import HolderStatus
from shiftlog.terminal.keys import PASTE_END, PASTE_START
from shiftlog.terminal.protocol import Connection
from shiftlog.text.formatting import printable

TIME_LIMIT = 12.0  # inside the holder's lease
TRIES = 3
ECHO_WAIT = 0.5
REACTION_WAIT = 2.0
DRAW_WAIT = 8.0  # for a chat that has reacted to Enter to draw its empty box
LINE_PIECE = 900  # a terminal in line mode drops input past 1,024 bytes on macOS, and 4,096 on Linux


class NotDeliveredError(ShiftlogError):
    pass


def deliver(
    chat: Chat,
    key: str,
    message: str,
    *,
    take_draft: bool = False,
    may_enter: Callable[[], bool] = lambda: True,
    logged_as: tuple[str, str] | None = None,
) -> None:
    """Return once the chat has taken `message`.

    `take_draft` allows emptying a box that will not refill. `may_enter` is asked just before Enter.
    `logged_as` is its sender and its text for the history.
    """

    def log_if_allowed() -> bool:
        if (is_allowed := may_enter()) and logged_as:
            sent_log.add(chat.sent_log, key, *logged_as)
        return is_allowed

    try:
        _type(chat, key, message, take_draft, log_if_allowed)
    except NotDeliveredError:
        if logged_as and (status := chat.holder.status()) and _was_entered_in_vain(status, key):
            sent_log.add(chat.sent_log, key, logged_as[0], None)
        raise


def _type(chat: Chat, key: str, message: str, take_draft: bool, may_enter: Callable[[], bool]) -> None:
    with chat.holder.connect() as connection:
        deadline = time.monotonic() + TIME_LIMIT
        while not connection.ask("lease")[0]["granted"]:
            cancelling.check()
            if time.monotonic() > deadline:
                raise NotDeliveredError("another message is being typed.")
            time.sleep(0.05)
        typist = _Typist(chat, connection, key, printable(message).strip(), take_draft, may_enter)
        deadline = time.monotonic() + TIME_LIMIT
        while not typist.advance(chat.look(connection)):
            cancelling.check()
            if time.monotonic() > deadline:
                raise NotDeliveredError("the chat did not take it in time.")
            time.sleep(0.01)


def was_entered(status: HolderStatus, key: str) -> bool:
    """Whether Enter has been pressed for a message. The chat may not have read that yet."""
    return bool(_enters(status, key))


def was_read(status: HolderStatus, key: str) -> bool:
    """Whether the chat has read the Enter of a message.

    A suspended one has not, whatever its terminal echoes.
    """
    return was_entered(status, key) and not status.backlog and status.unread_since is None


def _was_entered_in_vain(status: HolderStatus, key: str) -> bool:
    """Whether Enter was pressed for an undelivered message, and can no longer send it.

    One that the chat has not read may yet take effect.
    """
    return bool(_steps(status, key, "enter")) and (was_read(status, key) or not was_entered(status, key))


def is_in_box(snapshot: ChatSnapshot, key: str) -> bool:
    latest = next(reversed(snapshot.status.written), "")
    return snapshot.box.ours and latest.startswith((f"{key}/paste/", f"{key}/enter/"))


class _Typist:
    def __init__(
        self,
        chat: Chat,
        connection: Connection,
        key: str,
        message: str,
        take_draft: bool,
        may_enter: Callable[[], bool],
    ) -> None:
        self.profile = chat.profile
        self.connection = connection
        self.key = key
        self.message = message
        self.take_draft = take_draft
        self.may_enter = may_enter
        self.clearings = 0
        self.prompt_lost_at: float | None = None
        self.prompt_shown_at = time.monotonic()
        self.wrote_at = float("-inf")
        self.activity_at_enter: Activity | None = None

    def advance(self, snapshot: ChatSnapshot) -> bool:
        """Take the next step, if it is time for one. Returns True when the message is in."""
        status = snapshot.status
        pastes, enters = _steps(status, self.key, "paste"), _enters(status, self.key)
        waited = time.monotonic() - self.wrote_at
        latest = next(reversed(status.written), "")
        in_box = is_in_box(snapshot, self.key)
        # A screen caught in the middle of a redraw shows no box, and proves nothing.
        self.prompt_lost_at = None if snapshot.can_type else self.prompt_lost_at or time.monotonic()
        if not snapshot.can_type:
            self.prompt_shown_at = time.monotonic()
        lost_for = time.monotonic() - (self.prompt_lost_at or time.monotonic())
        led_to_a_dialog = snapshot.activity is Activity.BLOCKED
        settled = snapshot.box.shown or not self.profile.box or lost_for > ECHO_WAIT or led_to_a_dialog
        if was_read(status, self.key) and ((not in_box and settled) or status.exit is not None):
            return True
        if status.exit is not None:
            raise NotDeliveredError("the chat has ended.")
        if status.backlog or status.unread_since is not None:
            return False
        if abs(time.time() - (status.typed_at or 0.0)) < ECHO_WAIT:  # the lease keeps back any later keys
            return False
        if enters and self._may_be_drawing(snapshot):
            return False
        if snapshot.activity is Activity.BLOCKED:
            raise NotDeliveredError("the chat is asking a question, which only a person may answer.")
        unechoed = latest in pastes and status.written[latest] == status.end and waited > ECHO_WAIT
        # Left in shell mode, the box would run any message as a command, with no permission prompt.
        would_run = snapshot.box.in_shell_mode and not self.message.startswith("!")
        if snapshot.can_type and (in_box or unechoed) and not would_run:
            if waited >= (REACTION_WAIT if enters else self.profile.enter_delay):
                self._press_enter(snapshot, len(enters))
        elif (latest in pastes and waited < REACTION_WAIT) or (
            self.prompt_lost_at and lost_for < REACTION_WAIT
        ):
            pass  # the echo is on its way
        elif not snapshot.can_type:
            raise NotDeliveredError(f"the chat is not at its prompt (it is {snapshot.activity}).")
        elif snapshot.box.draft or snapshot.box.ours:
            if waited > ECHO_WAIT:
                self._set_aside(snapshot)
        elif snapshot.box.in_shell_mode:
            if waited > ECHO_WAIT:
                self._leave_shell_mode(status)
        elif not status.written and time.monotonic() - self.prompt_shown_at < self.profile.start_delay:
            pass
        elif len(pastes) < TRIES:
            self.connection.ask("keep", box.tail(self.message).encode(), name="pasting")
            self._write(status, f"{self.key}/paste/{len(pastes)}", _keys(self.message, status))
        else:
            raise NotDeliveredError("the text did not appear in the chat's input box.")
        return False

    def _may_be_drawing(self, snapshot: ChatSnapshot) -> bool:
        """Whether the chat has reacted to our Enter, so lately that its box may be out of date.

        Claude Code can tell of a turn, and even of that turn's dialog, before it empties the box. To take
        that for an ignored Enter would repeat the message, or answer the dialog with a second Enter.
        """
        has_reacted = snapshot.activity is not self.activity_at_enter
        return has_reacted and abs(time.time() - (snapshot.status.input_at or 0.0)) < DRAW_WAIT

    def _press_enter(self, snapshot: ChatSnapshot, presses: int) -> None:
        if presses >= TRIES:
            raise NotDeliveredError("the chat did not act on Enter.")
        if not self.may_enter():
            self._set_aside(snapshot)
            raise NotDeliveredError("it has been withdrawn.")
        number = len(_steps(snapshot.status, self.key, "enter"))
        if self._write(snapshot.status, f"{self.key}/enter/{number}", b"\r"):
            self.activity_at_enter = snapshot.activity

    def _set_aside(self, snapshot: ChatSnapshot) -> None:
        draft, keys = snapshot.box.draft, self.profile.set_aside
        if not keys or (draft and not self.take_draft and not self.profile.gives_draft_back):
            raise NotDeliveredError("someone's draft is in the input box.")
        if self.clearings >= TRIES:
            raise NotDeliveredError("the input box could not be emptied.")
        if draft and self.take_draft and not self.clearings:
            drafts = box.with_draft(snapshot.status.kept.get("draft", ""), draft)
            drafts = box.with_draft(drafts, box.just_typed(snapshot.status, time.time() - REACTION_WAIT))
            self.connection.ask("keep", drafts.encode(), name="draft")
        if self.profile.set_aside_each_line:
            keys *= min(500, (draft or self.message).count("\n") + 3)
        step = f"{_last_pasted(snapshot.status)}/remove" if snapshot.box.ours else f"{self.key}/clear"
        self.clearings += self._write(snapshot.status, f"{step}/{time.time()}", keys.encode())

    def _leave_shell_mode(self, status: HolderStatus) -> None:
        if not self.profile.leave_shell or self.clearings >= TRIES:
            raise NotDeliveredError("the input box is in shell mode, and would run it as a command.")
        step = f"{self.key}/clear/{time.time()}"
        self.clearings += self._write(status, step, self.profile.leave_shell.encode())

    def _write(self, status: HolderStatus, step: str, keys: bytes) -> bool:
        result = self.connection.ask("write", keys, id=step, seen=status.end)[0]["result"]
        if result == "no-lease":
            raise NotDeliveredError("the chat did not take it in time.")
        if result == "written":
            self.wrote_at = time.monotonic()
        return bool(result == "written")


def _steps(status: HolderStatus, key: str, step: str) -> list[str]:
    return [name for name in status.written if name.startswith(f"{key}/{step}/")]


def _enters(status: HolderStatus, key: str) -> list[str]:
    """The presses of Enter that may have sent a message: those since its text was last removed unsent."""
    presses = []
    for name in status.written:
        if name.startswith(f"{key}/enter/"):
            presses.append(name)
        elif name.startswith(f"{key}/remove/"):
            presses = []
    return presses


def _last_pasted(status: HolderStatus) -> str:
    """The key of the message that was pasted last."""
    return next((name.rpartition("/paste/")[0] for name in reversed(status.written) if "/paste/" in name), "")


def _keys(message: str, status: HolderStatus) -> bytes:
    """The bytes that put `message` in the input box, without sending it."""
    if message.endswith("\\"):  # that would turn Enter into a new line
        message += " "
    if status.paste and not status.canonical:
        return PASTE_START + message.encode() + PASTE_END
    # Without bracketed paste a line end would send the message early, and a tab would complete a word.
    line = " | ".join(part for part in message.expandtabs(4).split("\n") if part.strip())
    if not status.canonical or len(line.encode()) <= LINE_PIECE:
        return line.encode()
    # Ctrl-D hands over what has been typed so far without ending the line.
    length = LINE_PIECE // 4  # in characters, of up to four bytes
    return b"\x04".join(line[start : start + length].encode() for start in range(0, len(line), length))
