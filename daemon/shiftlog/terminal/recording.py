"""What a holder remembers of its chat's output: the latest bytes, and the modes they left set."""

import re

CAPACITY = 256 * 1024
_KEPT_AFTER_TRIM = CAPACITY * 3 // 4  # well under it, so that trimming is rare
_BOUNDARY = re.compile(rb"[\x1b\n]")  # a cut just before one of these splits no sequence
_BOUNDARY_REACH = 1000  # bytes

_SETTING = re.compile(
    rb"\x1b(?:\[\?(?P<modes>[\d;]{1,60})(?P<on>[hl])"
    rb"|\[(?P<kitty>[<=>])(?P<flags>[\d;]{0,10})u"
    rb"|\[>4(?:;(?P<other>\d))?m"
    rb"|\](?:[02];(?P<title>[^\x07\x1b]{0,500})|7501;(?P<signal>state=[^\x07\x1b]{0,500}))(?:\x07|\x1b\\)"
    rb"|(?P<keypad>[=>])|(?P<reset>c))"
)
_LONGEST_SETTING = 530  # bytes; no match of _SETTING is longer
_KITTY_STACK_LIMIT = 16  # so that a chat which pushes and never pops cannot grow it for ever

AUTO_WRAP = 7
_CURSOR_VISIBLE = 25
ALTERNATE_SCREEN = (47, 1047, 1049)
_MOUSE = (9, 1000, 1002, 1003, 1005, 1006, 1007, 1015, 1016)
# The private modes that a chat sets for good. Others last a moment.
_LASTING_MODES = {
    1,  # application cursor keys
    1004,  # focus reports
    2004,  # bracketed paste
    2031,  # theme reports
    2048,  # size reports
    AUTO_WRAP,
    _CURSOR_VISIBLE,
    *_MOUSE,
    *ALTERNATE_SCREEN,
}
_RESTORE_DEFAULTS = (
    b"\x1b[?2026l"  # end any synchronised update
    b"\x1b[?7h\x1b[?25h"  # wrap lines and show the cursor
    b"\x1b7\x1b[r\x1b8"  # clear the margins without moving the cursor
    b"\x1b[0m\x1b[0 q"  # plain text, and the usual shape of cursor
)


class Modes:
    """Follows a stream of output, to say how to put a terminal into the same modes, or out of them."""

    def __init__(self) -> None:
        self.private: dict[int, bool] = {}
        self.kitty: list[bytes] = []  # the kitty keyboard protocol's stack of flags
        self.other_keys = b""  # the level of xterm's modifyOtherKeys
        self.keypad = False
        self.title = ""
        self.signal = ""  # the latest OSC 7501 status
        self._tail = b""  # the end of the last chunk, where a setting may have begun

    def feed(self, chunk: bytes) -> None:
        stream, end = self._tail + chunk, 0
        for match in _SETTING.finditer(stream):
            self._apply(match)
            end = match.end()
        self._tail = stream[max(end, len(stream) - _LONGEST_SETTING) :]

    def _apply(self, match: re.Match[bytes]) -> None:
        if match["modes"]:
            for mode in (int(part) for part in match["modes"].split(b";") if part):
                if mode in _LASTING_MODES:
                    self.private.pop(mode, None)  # order matters among the mouse modes
                    self.private[mode] = match["on"] == b"h"
        elif match["kitty"]:
            self._apply_kitty(match["kitty"], match["flags"].partition(b";")[0])
        elif match["title"] is not None:
            self.title = match["title"].decode("utf-8", "replace")
        elif match["signal"]:
            self.signal = match["signal"].decode("utf-8", "replace")
        elif match["keypad"]:
            self.keypad = match["keypad"] == b"="
        elif match["reset"]:
            self.private, self.kitty, self.other_keys, self.keypad = {}, [], b"", False
        else:
            self.other_keys = match["other"] or b""

    def _apply_kitty(self, operation: bytes, argument: bytes) -> None:
        """Pop the stack of keyboard flags (<), push on to it (>), or replace its top (=)."""
        if operation == b"<":
            count = int(argument or 0) or 1
            del self.kitty[-count:]
            return
        below = self.kitty[-(_KITTY_STACK_LIMIT - 1) :]
        if operation == b"=":
            below = below[:-1]
        self.kitty = [*below, argument or b"0"]

    def replay(self) -> bytes:
        """The sequences that put a new terminal into these modes."""
        # Leaving an alternate screen that was never entered would move the cursor.
        parts = [
            b"\x1b[?%d%s" % (mode, b"h" if on else b"l")
            for mode, on in self.private.items()
            if on or mode not in ALTERNATE_SCREEN
        ]
        parts += [b"\x1b[>%su" % flags for flags in self.kitty]
        if self.other_keys:
            parts.append(b"\x1b[>4;%sm" % self.other_keys)
        if self.keypad:
            parts.append(b"\x1b=")
        if self.title:
            parts.append(b"\x1b]0;%s\x07" % self.title.encode())
        if self.signal:
            parts.append(b"\x1b]7501;%s\x07" % self.signal.encode())
        return b"".join(parts)

    def undo(self) -> bytes:
        """The sequences that take a terminal out of these modes, so that a shell can use it."""
        parts = [b"\x1b[<%du" % len(self.kitty)] if self.kitty else []
        if self.other_keys:
            parts.append(b"\x1b[>4m")
        if self.keypad:
            parts.append(b"\x1b>")
        parts += [
            b"\x1b[?%dl" % mode
            for mode, on in reversed(self.private.items())
            if on and mode not in (AUTO_WRAP, _CURSOR_VISIBLE)
        ]
        return b"".join(parts) + _RESTORE_DEFAULTS


class Recording:
    """The latest CAPACITY bytes of a chat's output. Bytes are numbered from the chat's first."""

    def __init__(self) -> None:
        self.kept = bytearray()
        self.end = 0
        self.modes = Modes()
        self._modes_at_start = Modes()

    @property
    def start(self) -> int:
        return self.end - len(self.kept)

    def add(self, chunk: bytes) -> None:
        self.kept += chunk
        self.end += len(chunk)
        self.modes.feed(chunk)
        if len(self.kept) > CAPACITY:
            cut = len(self.kept) - _KEPT_AFTER_TRIM
            if boundary := _BOUNDARY.search(self.kept, cut, cut + _BOUNDARY_REACH):
                cut = boundary.start()
            self._modes_at_start.feed(bytes(self.kept[:cut]))
            del self.kept[:cut]

    def since(self, number: int) -> tuple[bytes, bool]:
        """The output from `number` on, and whether some was lost. The lost part's modes come first."""
        if number >= self.start:
            return bytes(self.kept[number - self.start :]), False
        return self._modes_at_start.replay() + self.kept, True
