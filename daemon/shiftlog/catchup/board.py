"""The board that agents and people share: one Markdown file of entries."""

import re
import time
from collections.abc import Collection
from datetime import tzinfo
from pathlib import Path
from typing import NamedTuple

from shiftlog import clock
from shiftlog.budget import Section
from shiftlog.errors import ShiftlogError, cause
from shiftlog.notes import file, reader
from shiftlog.notes.quoting import quote
from shiftlog.text import one_line

TIPS_KEY = "board"  # the posts that a seed has covered are journalled beside its git tips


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
        to = re.match(r"To ([\w.-]{1,40}): ", entry.text)
        posts.append(
            Post(entry.at, entry.author, to and to[1], entry.text[to.end() if to else 0 :], entry.key)
        )
    return posts


def heading(post: Post, tz: tzinfo) -> str:
    return f"{clock.stamp(post.at, tz)[:16]} {post.author or 'someone'}" + (
        f" to {post.to}" if post.to else ""
    )


def news(
    path: Path, agent: str, tz: tzinfo, covered: Collection[str] | None, since: float
) -> tuple[Section, list[str]]:
    """The posts that no earlier seed had, whatever their stamps say; and the keys of all."""
    try:
        posts = read(path, tz)
    except (OSError, ShiftlogError) as error:
        remark = quote(f"It could not be read. {cause(error)}")
        return Section("About the board:", "remark", [remark]), list(covered or ())
    known = set(covered or ())
    fresh = [post for post in posts if (post.at >= since // 1 if covered is None else post.key not in known)]
    fresh.sort(key=lambda post: (post.to != agent, post.to is not None and post.to != agent, -post.at))
    section = Section(
        "Board posts since the previous pick-up, yours first:"
        if any(post.to == agent for post in fresh)
        else "Board posts since the previous pick-up:",
        "board post",
        [
            quote(f"{heading(post, tz)}: {one_line(post.text, 1000 if post.to == agent else 300)}")
            for post in fresh
        ],
        [quote(f"{heading(post, tz)}: {post.text}") for post in fresh],
    )
    return section, [post.key for post in posts]
