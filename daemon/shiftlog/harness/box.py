"""The chat's input box, as far as the screen shows it."""

import re
from collections import Counter

from wcwidth import wcswidth

from shiftlog.harness.profile import Profile
from shiftlog.messages import drafts, steps
from shiftlog.messages.view import Box
from shiftlog.terminal.client import HolderStatus
from shiftlog.text import patterns
from shiftlog.text.formatting import printable, squeezed

_PROMPT_REACH = 600  # how far back from the cursor `ready` may look
_LIKENESS = 0.6
_UP = ("\x1b[A", "\x1bOA", "\x10")
_HINTED = re.compile(r"(/\S+) \0.*", re.DOTALL)  # a bare command, with a hint of its arguments at the cursor
_PASTE = re.compile(r"\x1b\[200~(.*?)\x1b\[201~", re.DOTALL)


def width_beside_sidebar(profile: Profile, screen: str) -> int | None:
    """The columns to the left of a sidebar, which shares its rows with the box. None if there is none."""
    match = patterns.search(profile.sidebar, screen) if profile.sidebar else None
    return int(wcswidth(screen[: match.start()].rpartition("\n")[2])) if match else None


def read(profile: Profile, ready: str, status: HolderStatus, before: str, after: str) -> Box:
    keyed = drafts.typed_text(status.unsent)
    at_start = _is_ready(ready, before, len(before))
    if at_start and not profile.shell_label and not (status.unsent if profile.box else keyed):
        return Box(True)  # anything right of the cursor is a placeholder
    if profile.box:
        boxes = patterns.find_all(f"(?s){profile.box}", f"{before}\0{after}")
        return _read_match(profile, status, boxes[-1], at_start) if boxes else Box(at_start)
    if not keyed:
        ours = bool(before.rpartition("\n")[2].strip()) and _holds_paste(profile, status, before)
        return Box(ours, ours=ours, altered=not ours and _shows_stem(status, before.rpartition("\n")[2]))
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
    keyed, screen, start = drafts.typed_text(status.unsent), match.string, match.start(1)
    empty = Box(True, in_shell_mode=_is_in_shell_mode(profile, match))
    at_start = at_start or (empty.in_shell_mode and match[1].startswith("\0"))
    drawn = hinted[1] if not keyed and (hinted := _HINTED.fullmatch(match[1])) else match[1]
    content = _without_margin(drawn.replace("\0", ""), screen[:start].rpartition("\n")[2]).strip()
    is_typed = squeezed(content)[:8] in squeezed(keyed) or _resembles(content, keyed)
    if at_start and not keyed and content and _is_recalled(profile, status, content):
        return empty._replace(is_recalled=True, text=content)  # the up arrow can leave the cursor there
    if at_start and not (keyed and (is_typed or _abbreviates(profile, content))):
        return empty  # anything right of the cursor is a placeholder
    box = empty._replace(text=content)
    if not keyed and squeezed(content) == status.kept.get(steps.STASHED):
        return box._replace(draft=status.kept.get(steps.STASHED_WHOLE) or content or None)
    if not keyed and _holds_paste(profile, status, content):
        return box._replace(ours=True)
    if not keyed and content and _shows_stem(status, content):
        return box._replace(ours=True, altered=True)
    if content and _is_recalled(profile, status, content):
        return box._replace(is_recalled=True)
    draft = _with_pastes(profile, content, status.unsent)
    return box._replace(
        draft=(f"!{draft.removeprefix('!')}" if box.in_shell_mode and draft else draft) or None
    )


def _is_in_shell_mode(profile: Profile, box: patterns.Match) -> bool:
    prompt, label, screen = profile.shell_prompt, profile.shell_label, box.string
    return bool(
        (prompt and _is_ready(prompt, screen, box.start(1)))
        or (label and patterns.search(label, screen[box.end(1) :]))
    )


def _without_margin(text: str, margin: str) -> str:
    """The box's lines. Each after the first is indented as far as that, or has the same border."""
    border = margin.rstrip()
    bordered = f"{re.escape(border)} {{0,{len(margin) - len(border)}}}|" if border else ""
    return re.sub(rf"\n(?:{bordered} {{1,{max(1, len(margin))}}})", "\n", text)


def _is_recalled(profile: Profile, status: HolderStatus, content: str) -> bool:
    """Whether the box holds only a message that we have sent, as after undo or the up arrow."""
    keyed, shown = squeezed(drafts.typed_text(status.unsent)), squeezed(content)
    if (
        shown in keyed
        or shown == status.kept.get(steps.STASHED)
        or (_abbreviates(profile, content) and _PASTE.search(status.unsent))
    ):
        return False
    if steps.was_entered(status, content):
        return True
    if status.unsent.endswith(_UP) and steps.was_entered(status, steps.unnumbered(content)):
        return True
    # It may be drawn in another way this time: in full, and scrolled to either end.
    tail = status.kept.get(steps.TAIL, "")
    ends_as_ours = len(tail) == steps.MARK_LENGTH and shown.endswith(tail)
    return not keyed and (ends_as_ours or shown.startswith("[shiftlog:"))


def _resembles(shown: str, typed: str) -> bool:
    """Whether `shown` has most of the characters of `typed`, where that goes beyond ASCII.

    The screen is no true copy of such text. Programs disagree on the width of many characters, so some
    are overwritten, and some programs put right-to-left text in another order.
    """
    wanted = Counter(squeezed(typed))
    return (
        not typed.isascii() and (wanted & Counter(squeezed(shown))).total() >= _LIKENESS * wanted.total() > 0
    )


def _holds_paste(profile: Profile, status: HolderStatus, content: str) -> bool:
    pasted = status.kept.get(steps.TAIL)
    if not pasted or (status.typed_at or 0) >= (status.input_at or 0):
        return False
    return (
        squeezed(content).endswith(pasted)
        or _abbreviates(profile, content)
        or _resembles(content[-4 * len(pasted) :], pasted)
    )


def _shows_stem(status: HolderStatus, content: str) -> bool:
    """Whether our last key was Enter, and the message is still there but for its last word.

    A list of completions takes Enter for itself, and replaces that word.
    """
    stem = status.kept.get(steps.STEM)
    if not stem or not steps.last_key_was_enter(status):
        return False
    if stem == steps.ONE_WORD:
        return len(content.split()) == 1
    return squeezed(content).startswith(stem) or (
        len(stem) == steps.MARK_LENGTH and stem in squeezed(content)
    )


def _abbreviates(profile: Profile, content: str) -> bool:
    return bool(profile.pasted and patterns.search(profile.pasted, content))


def _is_ready(ready: str, text: str, end: int) -> bool:
    """Whether the prompt ends the text at `end`, with or without the spaces just before that."""
    pattern, start = patterns.at_the_end(ready), max(0, end - _PROMPT_REACH)
    bare = start + len(text[start:end].rstrip(" "))
    return any(patterns.search(pattern, text, start, stop) for stop in {end, bare})


def _with_pastes(profile: Profile, content: str, keys: str) -> str:
    """The box's whole text, from the keys that the holder saw. The screen shortens long pastes and drafts."""
    if not _abbreviates(profile, content):
        moved_about = "\x1b[" in _PASTE.sub("", keys)
        keyed = drafts.typed_text(keys)
        is_same = squeezed(content) in squeezed(keyed) or (
            _resembles(content, keyed) and _resembles(keyed, content)
        )
        return keyed if content and not moved_about and is_same else content
    long_pastes = [printable(paste) for paste in _PASTE.findall(keys)]
    long_pastes = [paste for paste in long_pastes if squeezed(paste) not in squeezed(content)]
    assert profile.pasted
    return re.sub(profile.pasted, lambda match: long_pastes.pop(0) if long_pastes else match[0], content)
