"""Acts on each new post, once: a question becomes an incident, and a post for an agent joins its inbox.

An agent may post from a sandbox with no way to the daemon, so the daemon reads the board.
"""

import time
from hashlib import sha256

from shiftlog import bundled
from shiftlog.board.posts import Post, Purpose, read_posts
from shiftlog.config.owner import ANY_OWNER
from shiftlog.config.schema import Agent, Config
from shiftlog.errors import ShiftlogError, cause
from shiftlog.harness import environment
from shiftlog.incidents.kinds import IncidentKind
from shiftlog.journal.store import Journal
from shiftlog.messages.message import POSTS, MessageKind
from shiftlog.report import layout
from shiftlog.system import files
from shiftlog.text.formatting import count, ends, one_line
from shiftlog.text.quoting import defuse, quote

LOOK_EVERY = 5.0  # the file watcher is quicker, when it works
FIRST_LOOK_BACK = 86400  # with no record of the board, only posts this new are acted on
WAITING_LIMIT = 20  # posts in one inbox. Any more come with its next seed
POST_LIMIT = 8000  # characters. The board has the rest
QUESTION_LIMIT = 2000
WAKES_COUNT_FOR = 3600


class BoardWatch:
    def __init__(self, journal: Journal) -> None:
        self._journal = journal
        self._read_as: str | None = None

    def look(self, config: Config) -> set[str | None]:
        """Blocks. Returns the agents whose inbox or incidents changed, and None for the daemon's own."""
        changed: set[str | None] = {*self._lift_wake_limits(config)}
        state = f"{config.board} {files.fingerprint(config.board)}"
        if state == self._read_as:
            return changed
        incidents, kind, now = self._journal.incidents, IncidentKind.BOARD_UNREADABLE, time.time()
        was_unreadable = kind in incidents.open_kinds(None)
        try:
            posts = read_posts(config.board, config.zone, config.owner_name)
        except (OSError, ShiftlogError) as error:
            self._read_as = None
            if was_unreadable:
                return changed
            incidents.open(None, kind, f"The board cannot be read. {cause(error).rstrip('.')}.", now)
            return {None, *changed}
        if was_unreadable:
            incidents.close(None, kind, "The board can be read again.", now)
            changed.add(None)
        changed |= self._act_on_new(config, posts)
        self._read_as = state
        return changed

    def _act_on_new(self, config: Config, posts: list[Post]) -> set[str]:
        seen, now, changed = self._journal.posts_seen.keys(), time.time(), set[str]()
        new = [post for post in posts if post.key not in (seen or ())]
        if seen is not None and not new:
            return changed
        agents = {name.casefold(): agent for name, agent in config.agents.items()}
        redact, owners_names = environment.redactor(config), (config.owner_name.casefold(), ANY_OWNER)
        in_seeds: dict[str, set[str]] = {}
        with self._journal.db.transaction():
            for post in new:
                if post.to is None or (seen is None and post.at < now - FIRST_LOOK_BACK):
                    continue
                to = post.to.casefold()
                if post.purpose is Purpose.QUESTION or (to in owners_names and to not in agents):
                    if post.author and post.author in config.agents:
                        self._open_question(post.author, redact(post.text), min(post.at, now))
                        changed.add(post.author)
                elif (agent := agents.get(to)) and agent.name != post.author:
                    if agent.name not in in_seeds:
                        in_seeds[agent.name] = self._journal.posts_in_last_seed(agent.name)
                    if post.key not in in_seeds[agent.name]:
                        self._queue(config, agent, post._replace(text=redact(post.text)))
                        changed.add(agent.name)
            self._journal.posts_seen.add([post.key for post in new])
        return changed

    def _open_question(self, asker: str, text: str, at: float) -> None:
        """The same words again, whatever their case and punctuation, are the same question."""
        words = " ".join(word.strip(".,;:!?…。？！") for word in text.casefold().split()).strip()
        topic = sha256(words.encode()).hexdigest()[:16]
        self._journal.incidents.open(
            asker, IncidentKind.QUESTION, one_line(text, QUESTION_LIMIT), at, topic=topic
        )

    def _queue(self, config: Config, agent: Agent, post: Post) -> None:
        inbox, now = self._journal.inbox, time.time()
        wakes, wants_to_wake = (
            inbox.wakes_since(agent.name, now - WAKES_COUNT_FOR),
            post.purpose is Purpose.WAKE,
        )
        if agent.max_wakes <= wakes and (wants_to_wake or wakes):
            text = (
                f"Posts have woken it {count(wakes, 'time')} in an hour, which is its `max_wakes`. "
                "More will wait for its next turn."
            )
            self._journal.incidents.open(agent.name, IncidentKind.TOO_MANY_WAKES, text, now, topic="wakes")
        kind = MessageKind.WAKE if wants_to_wake and wakes < agent.max_wakes else MessageKind.POST
        waiting = sum(message.kind in POSTS for message in inbox.messages(agent.name, 0))
        if kind is MessageKind.WAKE or waiting < WAITING_LIMIT:
            author = defuse(one_line(post.author or "nobody", 40))
            at, quoted = layout.minute(post.at, config.zone), quote(ends(post.text, POST_LIMIT))
            text = bundled.message("post", at=at, author=f'"{author}"', text=quoted)
            inbox.add(agent.name, kind, now, sender=author, text=text, topic=post.key)

    def _lift_wake_limits(self, config: Config) -> list[str]:
        lifted, now = [], time.time()
        for incident in self._journal.incidents.all_open():
            if incident.kind is IncidentKind.TOO_MANY_WAKES and incident.agent and incident.id:
                agent = config.agents.get(incident.agent)
                wakes = self._journal.inbox.wakes_since(incident.agent, now - WAKES_COUNT_FOR)
                if not agent or wakes < agent.max_wakes or incident.since < now - WAKES_COUNT_FOR:
                    self._journal.incidents.close_one(incident.id, None, now)
                    lifted.append(incident.agent)
        return lifted
