"""The words in which a chat gets a message.

A model takes unmarked text for its owner's, so only theirs is.
"""

import re
from datetime import tzinfo

from shiftlog import bundled
from shiftlog.messages.sender import Sender, Speaker
from shiftlog.text.formatting import one_line
from shiftlog.text.quoting import defuse, quote
from shiftlog.times import when

LATE = 30 * 60
NOT_KEPT = "(not kept)"
TAG = re.compile(r"^\[shiftlog:\w+\]", re.MULTILINE)  # it begins each message that is not the owner's `send`


def for_the_chat(sender: Sender, text: str) -> str:
    """A job, a post and shiftlog's own messages are templates, which have their tag already."""
    if sender.by is Speaker.AGENT:
        return bundled.message("colleague", name=defuse(one_line(sender.name, 40)), text=quote(text))
    if sender.by in (Speaker.UNKNOWN, Speaker.HARNESS):
        return bundled.message("unknown-sender", text=quote(text))
    return text


def with_its_age(text: str, written_at: float, now: float, tz: tzinfo) -> str:
    """A message from the phone. One that has waited says so, in words that are the same at each try."""
    if now - written_at < LATE:
        return text
    return f"{text}\n\n{bundled.message('late', written_at=when.in_words(written_at, tz))}"


def only_the_tag(text: str) -> str:
    """All that is kept of a text with `history = false`. It is enough to find its sender in the sent log."""
    tag = TAG.match(text)
    return tag[0] if tag else NOT_KEPT


def gist(text: str, most: int) -> str:
    """A message on one line, without the words that shiftlog has put around it."""
    tag, quoted = (
        TAG.match(text),
        " ".join(line[2:] for line in text.split("\n") if line.startswith(("> ", "| "))),
    )
    by_tag = {
        "[shiftlog:pickup]": "Picking up from its notes",
        "[shiftlog:handover]": "Writing its notes",
        "[shiftlog:answer]": "Your answer: " + text.partition("\nTheir answer: ")[2],
        "[shiftlog:job]": "The job " + text.partition(" job ")[2],
        "[shiftlog:todo]": f"The todo: {quoted}",
        "[shiftlog:agenda]": f"A change to its agenda: {quoted}",
    }
    return one_line((by_tag.get(tag[0], quoted or text) if tag else text)[:1000], most)
