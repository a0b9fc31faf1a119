"""The chat's input box, as far as the screen shows it."""

import re
from typing import NamedTuple

from shiftlog import patterns
from shiftlog.harness.profile import Profile
from shiftlog.terminal.client import HolderStatus
from shiftlog.text import printable

_PROMPT_REACH = 600  # how far back from the cursor `ready` may look
_PASTE = re.compile(r"\x1b\[200~(.*?)\x1b\[201~", re.DOTALL)


class Box(NamedTuple):
    shown: bool
    ours: bool = False  # it holds what we last pasted
    draft: str | None = None  # it holds something else


def read(profile: Profile, ready: str, status: HolderStatus, before: str, after: str) -> Box:
    keyed = _as_text(status.unsent)
    at_start = _is_ready(ready, before, len(before))
    if at_start and not keyed:
        return Box(True)  # anything right of the cursor is a placeholder
    if profile.box:
        boxes = patterns.find_all(f"(?s){profile.box}", f"{before}\0{after}")
        if not boxes:
            return Box(at_start)
        match = boxes[-1]
        margin = match.start(1) - match.string.rfind("\n", 0, match.start(1)) - 1
        content = re.sub(rf"\n {{1,{max(1, margin)}}}", "\n", match[1].replace("\0", "")).strip()
        if at_start and not (squeezed(content)[:8] in squeezed(keyed) or _abbreviates(profile, content)):
            return Box(True)  # typed and rubbed out again
        if not keyed and _holds_paste(profile, status, content):
            return Box(True, ours=True)
        return Box(True, draft=_with_pastes(profile, content, status.unsent) or None)
    if not keyed:
        ours = bool(before.rpartition("\n")[2].strip()) and _holds_paste(profile, status, before)
        return Box(ours, ours=ours)
    # With no pattern for the box, a draft is what lies between the prompt and the cursor.
    reach = len(keyed) + len(keyed) // 20 + 3 * keyed.count("\n") + 1
    for end in range(max(0, len(before) - reach), len(before) + 1):
        if _is_ready(ready, before, end):
            on_screen = (before[end:] + after.partition("\n")[0]).strip()
            same = squeezed(on_screen) == squeezed(keyed)
            return Box(True, draft=(keyed if same else on_screen) or None)
    if before.strip() and squeezed(keyed).endswith(squeezed(before)):  # so long that the prompt scrolled off
        return Box(True, draft=keyed)
    return Box(False)


def tail(message: str) -> str:
    """Enough of a message's end to know it on screen."""
    return squeezed(message.strip().rpartition("\n")[2])[-24:]


def squeezed(text: str) -> str:
    """Without what wrapping and borders add."""
    return re.sub(r"[\s│┃|\ufe0e\ufe0f\u200d\u0300-\u036f]", "", text)


def _holds_paste(profile: Profile, status: HolderStatus, content: str) -> bool:
    pasted = status.kept.get("pasting")
    if not pasted or (status.typed_at or 0) >= (status.input_at or 0):
        return False
    return squeezed(content).endswith(pasted) or _abbreviates(profile, content)


def _abbreviates(profile: Profile, content: str) -> bool:
    return bool(profile.pasted and patterns.search(profile.pasted, content))


def _is_ready(ready: str, text: str, end: int) -> bool:
    """Whether the prompt ends the text at `end`, with or without the spaces just before that."""
    pattern, start = patterns.at_the_end(ready), max(0, end - _PROMPT_REACH)
    bare = start + len(text[start:end].rstrip(" "))
    return any(patterns.search(pattern, text, start, stop) for stop in {end, bare})


def _as_text(keys: str) -> str:
    """What a person's keys add up to, ignoring cursor movement."""
    letters: list[str] = []
    for key in re.sub(r"\x1bO.|\x1b\[[0-?]*[ -/]*[@-~]", "", keys):
        if key in "\x7f\b":
            del letters[-1:]
        elif key == "\x15":
            letters.clear()
        else:
            letters.append(key)
    return printable("".join(letters)).strip()


def _with_pastes(profile: Profile, content: str, keys: str) -> str:
    """The screen abbreviates long pastes and scrolls long drafts. The holder saw them whole."""
    if not _abbreviates(profile, content):
        moved_about = "\x1b[" in _PASTE.sub("", keys)
        keyed = _as_text(keys)
        return keyed if content and not moved_about and squeezed(content) in squeezed(keyed) else content
    long_pastes = [printable(paste) for paste in _PASTE.findall(keys)]
    long_pastes = [paste for paste in long_pastes if squeezed(paste) not in squeezed(content)]
    assert profile.pasted
    return re.sub(profile.pasted, lambda match: long_pastes.pop(0) if long_pastes else match[0], content)
