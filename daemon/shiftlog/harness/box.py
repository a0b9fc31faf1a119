"""The chat's input box, as far as the screen shows it."""

import re
import unicodedata
from collections import Counter
from typing import NamedTuple

from shiftlog.harness.profile import Profile
from shiftlog.terminal.client import HolderStatus
from shiftlog.terminal.keys import as_text
from shiftlog.text import patterns
from shiftlog.text.formatting import printable

_PROMPT_REACH = 600  # how far back from the cursor `ready` may look
_UNDRAWN = ("Mn", "Mc", "Me", "Cf")  # Unicode's marks, and its characters that only format
_LIKENESS = 0.6
_SHORTEST_OVERLAP = 4  # characters. Less could be chance
_PASTE = re.compile(r"\x1b\[200~(.*?)\x1b\[201~", re.DOTALL)


class Box(NamedTuple):
    shown: bool
    ours: bool = False  # it holds what we last pasted
    draft: str | None = None  # it holds something else
    in_shell_mode: bool = False  # Enter would run its text as a command


def read(profile: Profile, ready: str, status: HolderStatus, before: str, after: str) -> Box:
    keyed = _as_text(status.unsent)
    at_start = _is_ready(ready, before, len(before))
    if at_start and not keyed:
        return Box(True)  # anything right of the cursor is a placeholder
    if profile.box:
        boxes = patterns.find_all(f"(?s){profile.box}", f"{before}\0{after}")
        return _read_match(profile, status, boxes[-1], at_start) if boxes else Box(at_start)
    if not keyed:
        ours = bool(before.rpartition("\n")[2].strip()) and _holds_paste(profile, status, before)
        return Box(ours, ours=ours)
    # With no pattern for the box, a draft is what lies between the prompt and the cursor.
    reach = len(keyed) + len(keyed) // 20 + 3 * keyed.count("\n") + 1
    for end in range(max(0, len(before) - reach), len(before) + 1):
        if _is_ready(ready, before, end):
            on_screen = (before[end:] + after.partition("\n")[0]).strip()
            same = squeezed(on_screen) == squeezed(keyed) or _resembles(on_screen, keyed)
            return Box(True, draft=(keyed if same else on_screen) or None)
    if before.strip() and squeezed(keyed).endswith(squeezed(before)):  # so long that the prompt scrolled off
        return Box(True, draft=keyed)
    return Box(False)


def _read_match(profile: Profile, status: HolderStatus, match: patterns.Match, at_start: bool) -> Box:
    """The box that the profile's `box` pattern has found."""
    keyed, screen, start = _as_text(status.unsent), match.string, match.start(1)
    empty = Box(
        True, in_shell_mode=bool(profile.shell_prompt and _is_ready(profile.shell_prompt, screen, start))
    )
    at_start = at_start or (empty.in_shell_mode and match[1].startswith("\0"))
    margin = start - screen.rfind("\n", 0, start) - 1
    content = re.sub(rf"\n {{1,{max(1, margin)}}}", "\n", match[1].replace("\0", "")).strip()
    is_typed = squeezed(content)[:8] in squeezed(keyed) or _resembles(content, keyed)
    if at_start and not (keyed and (is_typed or _abbreviates(profile, content))):
        return empty  # anything right of the cursor is a placeholder
    if not keyed and _holds_paste(profile, status, content):
        return empty._replace(ours=True)
    return empty._replace(draft=_with_pastes(profile, content, status.unsent) or None)


def tail(message: str) -> str:
    """Enough of a message's end to know it on screen. A leading "!" may be drawn as the prompt instead."""
    message = message.removeprefix("!")
    return squeezed(message.strip().rpartition("\n")[2])[-24:] or squeezed(message)[-24:]


def squeezed(text: str) -> str:
    """Without what wrapping and borders add, and the marks that a chat may draw in its own way."""
    letters = unicodedata.normalize("NFD", re.sub(r"[\s│┃|]", "", text))
    return "".join(letter for letter in letters if unicodedata.category(letter) not in _UNDRAWN)


def _resembles(shown: str, typed: str) -> bool:
    """For text beyond ASCII, of which the screen is no true copy.

    Programs disagree on the width of many characters, so some are overwritten, and some programs put
    right-to-left text in another order.
    """
    wanted = Counter(squeezed(typed))
    return (
        not typed.isascii() and (wanted & Counter(squeezed(shown))).total() >= _LIKENESS * wanted.total() > 0
    )


def with_draft(drafts: str, draft: str | None) -> str:
    """The drafts, with one more. One that goes on from the last is joined to it."""
    if not draft or draft in drafts:
        return drafts
    overlaps = range(min(len(drafts), len(draft), _PROMPT_REACH), _SHORTEST_OVERLAP - 1, -1)
    if overlap := next((length for length in overlaps if drafts.endswith(draft[:length])), 0):
        return drafts + draft[overlap:]
    return f"{drafts}\n{draft}".strip()


def just_typed(status: HolderStatus, since: float) -> str:
    """A person's unsent keys, if the last is from `since` or later, and so may not have been drawn."""
    return _as_text(status.unsent) if (status.typed_at or 0.0) >= since else ""


def _holds_paste(profile: Profile, status: HolderStatus, content: str) -> bool:
    pasted = status.kept.get("pasting")
    if not pasted or (status.typed_at or 0) >= (status.input_at or 0):
        return False
    return (
        squeezed(content).endswith(pasted)
        or _abbreviates(profile, content)
        or _resembles(content[-4 * len(pasted) :], pasted)
    )


def _abbreviates(profile: Profile, content: str) -> bool:
    return bool(profile.pasted and patterns.search(profile.pasted, content))


def _is_ready(ready: str, text: str, end: int) -> bool:
    """Whether the prompt ends the text at `end`, with or without the spaces just before that."""
    pattern, start = patterns.at_the_end(ready), max(0, end - _PROMPT_REACH)
    bare = start + len(text[start:end].rstrip(" "))
    return any(patterns.search(pattern, text, start, stop) for stop in {end, bare})


def _as_text(keys: str) -> str:
    return printable(as_text(keys)).strip()


def _with_pastes(profile: Profile, content: str, keys: str) -> str:
    """The screen abbreviates long pastes and scrolls long drafts. The holder saw them whole."""
    if not _abbreviates(profile, content):
        moved_about = "\x1b[" in _PASTE.sub("", keys)
        keyed = _as_text(keys)
        is_same = squeezed(content) in squeezed(keyed) or (
            _resembles(content, keyed) and _resembles(keyed, content)
        )
        return keyed if content and not moved_about and is_same else content
    long_pastes = [printable(paste) for paste in _PASTE.findall(keys)]
    long_pastes = [paste for paste in long_pastes if squeezed(paste) not in squeezed(content)]
    assert profile.pasted
    return re.sub(profile.pasted, lambda match: long_pastes.pop(0) if long_pastes else match[0], content)
