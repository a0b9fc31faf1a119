"""The board's part of the seed: the posts that are new to an agent."""

from collections.abc import Collection

from shiftlog.board.posts import Post, Purpose, heading, read_posts
from shiftlog.config.schema import Config
from shiftlog.text.budget import Section
from shiftlog.text.formatting import one_line
from shiftlog.text.quoting import quote

# Characters of a post that a seed quotes, if it is to this agent and if it is not.
_ADDRESSED_LIMIT = 1000
_OTHER_LIMIT = 300


def news(
    config: Config, agent: str, covered: Collection[str] | None, since: float
) -> tuple[Section, list[str]]:
    """The seed's section of new posts, and the keys of all posts, which the next seed gets as `covered`.

    A post is new if it is not among `covered`, whatever its stamp says. With no such record, it is new if
    it is stamped from `since` on.
    """
    tz = config.zone
    posts = read_posts(config.board, tz, config.owner_name)
    if covered is None:
        new = [post for post in posts if post.at >= since // 1]  # stamps have whole seconds
    else:
        covered_keys = set(covered)
        new = [post for post in posts if post.key not in covered_keys]
    new = [post for post in new if post.purpose is not Purpose.QUESTION]  # each is on its own agent's agenda
    new.sort(
        key=lambda post: (not post.is_to(agent), post.to is not None, -post.at)
    )  # its own, then everyone's

    def abridged(post: Post) -> str:
        return one_line(post.text, _ADDRESSED_LIMIT if post.is_to(agent) else _OTHER_LIMIT)

    order = ", yours first" if any(post.is_to(agent) for post in new) else ""
    section = Section(
        f"Board posts since the previous pick-up{order}:",
        "board post",
        items=[quote(f"{heading(post, tz)}: {abridged(post)}") for post in new],
        whole=[quote(f"{heading(post, tz)}: {post.text}") for post in new],
    )
    return section, [post.key for post in posts]
