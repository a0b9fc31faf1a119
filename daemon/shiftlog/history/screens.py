"""Finds what is new on the screen of a chat that has no transcript."""

import re
from difflib import SequenceMatcher

_ECHO_LENGTH = 6  # letters. A shorter line could be part of a message by chance
_OWN_OUTPUT = re.compile(r"\W*(Signed for|Noted in) /")


def news(shown_before: list[str], shown_now: list[str], typed: list[str]) -> str:
    """The new lines, without the echo of what was `typed`. `shown_now` begins with all that scrolled by.

    Lines above the earlier screen are older than it. They come again when a new daemon replays the output.
    """
    steps = SequenceMatcher(None, shown_before, shown_now, autojunk=False).get_opcodes()
    if len(steps) > 1 and steps[0][0] == "insert" and steps[1][2] - steps[1][1] >= len(shown_before) - 1 > 0:
        del steps[0]
    lines = [line for what, _, _, first, last in steps if what != "equal" for line in shown_now[first:last]]
    lines, texts = [line for line in lines if letters(line)], [letters(text) for text in typed]
    echoed = [_echoed(letters(line), texts) for line in lines]

    def is_echo(at: int) -> bool:
        """A lone line of an earlier message is no echo: a reply may well repeat what its seed quoted."""
        beside = set[int]().union(*echoed[max(at - 1, 0) : at], *echoed[at + 1 : at + 2])
        return letters(lines[at]) in texts or bool(echoed[at] & {len(texts) - 1, *beside})

    return "\n".join(line for at, line in enumerate(lines) if not is_echo(at) and not _OWN_OUTPUT.match(line))


def _echoed(said: str, typed: list[str]) -> set[int]:
    """Which of the typed texts a line could be part of."""
    return {number for number, text in enumerate(typed) if len(said) >= _ECHO_LENGTH and said in text}


def letters(text: str) -> str:
    """What is left of a text however a screen has wrapped and boxed it."""
    return re.sub(r"\W+", "", text)
