"""What a chat is doing, from what it shows. This is pure, so it can be tried on recorded screens."""

from typing import NamedTuple

from shiftlog.harness.profile import Profile, Sign
from shiftlog.text import patterns


class Showing(NamedTuple):
    """All that a profile's signs can look at. Each field is named for the key that matches it."""

    screen: str
    before: str
    title: str
    signal: str
    status: str
    event: str
    prompt: bool


def first_that_holds(profile: Profile, showing: Showing) -> Sign | None:
    showing = showing._replace(screen=_controls(profile, showing.screen))
    return next((sign for sign in profile.signs if _holds(sign, showing)), None)


def _controls(profile: Profile, screen: str) -> str:
    """The screen without the conversation, in which anyone can write what looks like a dialog or an error."""
    return patterns.keep_groups(profile.conversation, screen) if profile.conversation else screen


def _holds(sign: Sign, showing: Showing) -> bool:
    if sign.prompt not in (None, showing.prompt):
        return False
    conditions = (  # the short texts first
        (sign.status, showing.status),
        (sign.event, showing.event),
        (sign.signal, showing.signal),
        (sign.title, showing.title),
        (sign.before, showing.before),
        (sign.screen, showing.screen),
    )
    return all(patterns.search(pattern, text) for pattern, text in conditions if pattern)
