"""The board's file: Markdown entries, each of which is a post."""

import re
from datetime import tzinfo
from enum import StrEnum
from pathlib import Path
from typing import NamedTuple

from shiftlog.notes import file
from shiftlog.notes.reading import reader
from shiftlog.times import local_time


class Purpose(StrEnum):
    """What a post is for. It stands in brackets after the addressee: "To pat (question): "."""

    QUESTION = "question"
    WAKE = "wake"
    FYI = "fyi"  # for the owner, and needs no answer


class Post(NamedTuple):
    at: float
    author: str | None  # as it is signed. Whoever can write to the board can sign with any name
    to: str | None
    text: str
    key: str
    purpose: Purpose | None = None
    item: str | None = None  # the id of a question that is on its agent's agenda

    def is_to(self, name: str) -> bool:
        """Whether the post is addressed to this name. People write names in any case."""
        return (self.to or "").casefold() == name.casefold()

    def is_by(self, name: str) -> bool:
        return (self.author or "").casefold() == name.casefold()


def addressed(text: str, to: str, purpose: Purpose | None) -> str:
    return f"To {to}{f' ({purpose})' if purpose else ''}: {text}"


def read_posts(path: Path, tz: tzinfo, owner: str) -> list[Post]:
    """Every post, in the order of the file. `owner` is the one name that may have spaces in it."""
    content = file.read(path)
    return parse(content.text, content.modified_at or 0.0, path.name, tz, owner)


def parse(text: str, written_by: float, file_name: str, tz: tzinfo, owner: str) -> list[Post]:
    purposes = "|".join(Purpose)
    address = re.compile(
        rf"To ([\w.-]{{1,40}}|(?i:{re.escape(owner)})|.{{1,60}}?(?= \((?:question|fyi)\)))"
        rf"(?: \(({purposes})\))?: "
    )
    posts = []
    for entry in reader.parse(text, tz, written_by, file_name).entries:
        post = Post(entry.at, entry.author, None, entry.text, entry.key)
        if match := address.match(entry.text):
            purpose = Purpose(match[2]) if match[2] else None
            post = post._replace(to=match[1], text=entry.text[match.end() :], purpose=purpose)
        if asked := re.search(r"\n\(question (q\w{4})\)\Z", post.text):
            post = post._replace(text=post.text[: asked.start()], item=asked[1])
        posts.append(post)
    return posts


def heading(post: Post, tz: tzinfo) -> str:
    """When a post was written, by whom and to whom: "2026-10-05 15:40 dray to mole"."""
    minute = local_time.stamp(post.at, tz)[: len("2026-10-05 15:40")]
    recipient = f" to {post.to}" if post.to else ""
    return f"{minute} {post.author or 'someone'}{recipient}" + (f" ({post.purpose})" if post.purpose else "")
