"""The board that agents and people share: one Markdown file of entries."""

import re
import time
from collections.abc import Collection
from datetime import tzinfo
from enum import StrEnum
from pathlib import Path
from typing import NamedTuple

from shiftlog import clock
from shiftlog.budget import Section
from shiftlog.config.schema import Config
from shiftlog.notes import file, reader
from shiftlog.notes.quoting import quote
from shiftlog.text import one_line

# Characters of a post that a seed quotes, if it is to this agent and if it is not.
_ADDRESSED_LIMIT = 1000
_OTHER_LIMIT = 300


class Purpose(StrEnum):
    """It stands in brackets after the addressee: "To pat (question): "."""

    QUESTION = "question"
    WAKE = "wake"


class Post(NamedTuple):
    at: float
    author: str | None  # as it is signed. Whoever can write to the board can sign with any name
    to: str | None
    text: str
    key: str
    purpose: Purpose | None = None


def addressed(text: str, to: str, purpose: Purpose | None) -> str:
    return f"To {to}{f' ({purpose})' if purpose else ''}: {text}"


def read(path: Path, tz: tzinfo, owner: str) -> list[Post]:
    """`owner` is the one name that may have spaces in it."""
    content = file.read(path)
    purposes = "|".join(Purpose)
    address = re.compile(
        rf"To ([\w.-]{{1,40}}|{re.escape(owner)}|.{{1,60}}?(?= \(question\)))(?: \(({purposes})\))?: "
    )
    posts = []
    for entry in reader.parse(content.text, tz, content.modified_at or time.time(), path.name).entries:
        post = Post(entry.at, entry.author, None, entry.text, entry.key)
        if match := address.match(entry.text):
            purpose = Purpose(match[2]) if match[2] else None
            post = post._replace(to=match[1], text=entry.text[match.end() :], purpose=purpose)
        posts.append(post)
    return posts


def heading(post: Post, tz: tzinfo) -> str:
    """When a post was written, by whom and to whom: "2026-10-05 15:40 dray to mole"."""
    minute = clock.stamp(post.at, tz)[: len("2026-10-05 15:40")]
    recipient = f" to {post.to}" if post.to else ""
    return f"{minute} {post.author or 'someone'}{recipient}" + (f" ({post.purpose})" if post.purpose else "")


def news(
    config: Config, agent: str, covered: Collection[str] | None, since: float
) -> tuple[Section, list[str]]:
    """The seed's section of new posts, and the keys of all posts, which the next seed gets as `covered`.

    A post is new if it is not among `covered`, whatever its stamp says. With no such record, it is new if
    it is stamped from `since` on.
    """
    tz = config.zone
    posts = read(config.board, tz, config.owner_name)
    if covered is None:
        new = [post for post in posts if post.at >= since // 1]  # stamps have whole seconds
    else:
        covered_keys = set(covered)
        new = [post for post in posts if post.key not in covered_keys]
    new = [post for post in new if post.purpose is not Purpose.QUESTION or post.author != agent]  # told above
    for_agent, for_all, for_others = 0, 1, 2
    rank = {agent: for_agent, None: for_all}
    new.sort(key=lambda post: (rank.get(post.to, for_others), -post.at))

    def abridged(post: Post) -> str:
        return one_line(post.text, _ADDRESSED_LIMIT if post.to == agent else _OTHER_LIMIT)

    order = ", yours first" if any(post.to == agent for post in new) else ""
    section = Section(
        f"Board posts since the previous pick-up{order}:",
        "board post",
        items=[quote(f"{heading(post, tz)}: {abridged(post)}") for post in new],
        whole=[quote(f"{heading(post, tz)}: {post.text}") for post in new],
    )
    return section, [post.key for post in posts]
