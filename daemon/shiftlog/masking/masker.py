"""The one door for secrets: all text that shiftlog keeps or sends passes `mask`.

A secret gives way to MARK, and nothing else changes. The known secrets belong to the process, so that no
caller can lack one, and they are only ever added to, since a live chat may still have a key that has been
replaced. The time taken is in proportion to the text.
"""

import os
import re
from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache

from shiftlog.masking import shapes, variables
from shiftlog.masking.shapes import Span

MARK = "{secret-removed}"  # no shell expands it
GIVEN = "SHIFTLOG_GIVEN"  # in a chat's environment: the names of the variables that the config gave it
_BORDER = " \t\r\n│┃>⎿└"  # what a screen puts where it breaks a line
_NO_BORDER = str.maketrans("", "", _BORDER)
_PIECE = 16  # this much of a long secret is masked alone, as when the edge of a screen has cut it

_known: set[str] = set()


def learn(secrets: Iterable[str]) -> None:
    _known.update(secrets)


def learn_environment(env: Mapping[str, str]) -> None:
    """Learn the secrets of a process. Of all that it has inherited, only a name can tell."""
    given = env.get(GIVEN, "").split()
    for name, value in env.items():
        if name in given or variables.has_secret_word(name):
            learn(variables.secrets_in(name, value))


def mask(text: str) -> str:
    if len(text) < variables.SHORTEST:
        return text
    kept, end = [], 0
    for start, stop in sorted([*_of_known(text), *shapes.find(text)]):
        if start >= end:
            kept += [text[end:start], MARK]
        end = max(end, stop)
    return "".join(kept) + text[end:]


def _of_known(text: str) -> Iterator[Span]:
    forms, long_ones = _forms(len(_known))
    if not forms:
        return
    joined, places = text.translate(_NO_BORDER), list[int]()
    for form, bare in forms:
        at = joined.find(bare)
        while at >= 0:
            places = places or [place for place, letter in enumerate(text) if letter not in _BORDER]
            start, end = places[at], places[at + len(bare) - 1] + 1
            is_as_shown = text[start:end] == form.strip(_BORDER) or "\n" in text[start:end]
            if is_as_shown and (len(bare) >= _PIECE or _stands_alone(text, start, end)):
                yield start, end
            at = joined.find(bare, at + len(bare))
    for word in re.finditer(rf"[\w+/-]{{{_PIECE},}}", text) if long_ones else ():
        if word[0] in long_ones and not variables.is_plain(word[0]):
            yield word.span()


def _stands_alone(text: str, start: int, end: int) -> bool:
    """Whether a short secret is no part of a longer word. An escape or a flag may precede it."""
    follows_a_letter = re.search(r"(?<![\\-])(?<!%\w)[A-Za-z0-9]\Z", text[max(0, start - 3) : start])
    return not follows_a_letter and not re.match("[A-Za-z0-9]", text[end : end + 1])


@lru_cache(maxsize=1)
def _forms(_how_many: int) -> tuple[list[tuple[str, str]], str]:
    """Each known secret as tools may show it, with and without borders; and the long ones in one text."""
    secrets = tuple(_known)
    forms = {form for secret in secrets for form in variables.as_shown(secret)}
    pairs = [(form, bare) for form in forms if (bare := form.translate(_NO_BORDER))]
    return pairs, "\0".join(secret for secret in secrets if len(secret) > _PIECE + 4)


learn_environment(os.environ)
