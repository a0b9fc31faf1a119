"""The board that agents and people share: one Markdown file of entries."""

import re
import time
from collections.abc import Collection
from datetime import tzinfo
from pathlib import Path
from typing import NamedTuple

from shiftlog import clock
from shiftlog.budget import Section
from shiftlog.notes import file, reader
from shiftlog.notes.quoting import quote
from shiftlog.text import one_line

TIPS_KEY = "board"  # the posts that a seed has covered are journalled beside its git tips
# Characters of a post that a seed quotes, if it is to this agent and if it is not.
_ADDRESSED_LIMIT = 1000
_OTHER_LIMIT = 300


class Post(NamedTuple):
    at: float
    author: str | None
    to: str | None
    text: str
    key: str


def read(path: Path, tz: tzinfo) -> list[Post]:
    content = file.read(path)
    posts = []
    for entry in reader.parse(content.text, tz, content.modified_at or time.time(), path.name).entries:
        to, text = None, entry.text
        if address := re.match(r"To ([\w.-]{1,40}): ", text):
            to, text = address[1], text[address.end() :]
        posts.append(Post(entry.at, entry.author, to, text, entry.key))
    return posts


def heading(post: Post, tz: tzinfo) -> str:
    """When a post was written, by whom and to whom: "2026-10-05 15:40 dray to mole"."""
    minute = clock.stamp(post.at, tz)[: len("2026-10-05 15:40")]
    recipient = f" to {post.to}" if post.to else ""
    return f"{minute} {post.author or 'someone'}{recipient}"


def news(
    path: Path, agent: str, tz: tzinfo, covered: Collection[str] | None, since: float
) -> tuple[Section, list[str]]:
    """The seed's section of new posts, and the keys of all posts, which the next seed gets as `covered`.

    A post is new if it is not among `covered`, whatever its stamp says. With no such record, it is new if
    it is stamped from `since` on.
    """
    posts = read(path, tz)
    if covered is None:
        new = [post for post in posts if post.at >= since // 1]  # stamps have whole seconds
    else:
        covered_keys = set(covered)
        new = [post for post in posts if post.key not in covered_keys]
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
