"""Acts on each new post, once: one to the owner becomes an incident, and a post for an agent joins its inbox.

An agent may post from a sandbox with no way to the daemon, so the daemon reads the board.
"""

from hashlib import sha256

from shiftlog import bundled
from shiftlog.board.news import BoardNews, Bookmark
from shiftlog.board.posts import Post, Purpose
from shiftlog.config import secrets
from shiftlog.config.owner import ANY_OWNER
from shiftlog.config.schema import Agent, Config
from shiftlog.errors import ShiftlogError, cause
from shiftlog.incidents.incident import Problem
from shiftlog.incidents.kinds import IncidentKind
from shiftlog.journal.database import JournalError
from shiftlog.journal.store import Journal
from shiftlog.masking.masker import mask
from shiftlog.messages.message import POSTS, MessageKind
from shiftlog.messages.sender import Sender, Speaker
from shiftlog.report import layout
from shiftlog.system import files
from shiftlog.text.formatting import count, ends, one_line
from shiftlog.text.quoting import defuse, quote

LOOK_EVERY = 15.0  # the file watcher is quicker, when it works
FIRST_LOOK_BACK = 86400  # with no record of the board, only posts this new are acted on
WAITING_LIMIT = 20  # posts in one inbox. Any more come with its next seed
POST_LIMIT = 8000  # characters. The board has the rest
WAKES_COUNT_FOR = 3600


class BoardWatch:
    def __init__(self, journal: Journal) -> None:
        self._journal = journal
        self._read_as: str | None = None
        self._bookmark = Bookmark()

    def look(self, config: Config, now: float) -> set[str | None]:
        """Act on what is new, and return the agents whose inbox or incidents changed. This blocks."""
        changed, problems = self._limit_wakes(config, set(), now), []
        state = f"{config.board} {files.fingerprint(config.board)}"
        if state == self._read_as:
            return changed
        try:
            news = BoardNews(config.board, self._bookmark, config.zone, config.owner_name)
            secrets.learn_again(config)
            has_begun = self._journal.posts_seen.has_begun()
            for posts in news.in_batches():
                changed |= self._act_on_new(config, posts, now, 0.0 if has_begun else now - FIRST_LOOK_BACK)
            if not has_begun or self._journal.posts_seen.in_doubt_until() is not None:
                self._journal.posts_seen.read_to_the_end()
            self._bookmark = news.next_bookmark()
        except JournalError:
            raise
        except (OSError, ShiftlogError) as error:
            text = f"The board cannot be read. {cause(error).rstrip('.')}."
            problems.append(Problem(None, IncidentKind.BOARD_UNREADABLE, text))
        changed |= self._journal.incidents.reconcile([IncidentKind.BOARD_UNREADABLE], problems, now)
        self._read_as = None if problems else state
        return changed

    def _act_on_new(self, config: Config, posts: list[Post], now: float, earliest: float) -> set[str]:
        seen, changed = self._journal.posts_seen.among([post.key for post in posts]), set[str]()
        if not (new := [post for post in posts if post.key not in seen]):
            return changed
        agents = {name.casefold(): agent for name, agent in config.agents.items()}
        owners_names = (config.owner_name.casefold(), ANY_OWNER)
        in_doubt_until = self._journal.posts_seen.in_doubt_until()
        in_seeds: dict[str, set[str]] = {}
        with self._journal.db.transaction():
            for post in new:
                if post.to is None or post.item or post.at < earliest:
                    continue
                to = post.to.casefold()
                is_in_doubt = in_doubt_until is not None and not in_doubt_until < post.at <= now + LOOK_EVERY
                if post.purpose is Purpose.FYI:
                    if (teller := agents.get((post.author or "").casefold())) and not is_in_doubt:
                        self._journal.incidents.tell(
                            teller.name, IncidentKind.FYI, ends(post.text, POST_LIMIT), now
                        )
                        changed.add(teller.name)
                elif post.purpose is Purpose.QUESTION or (to in owners_names and to not in agents):
                    if asker := agents.get((post.author or "").casefold()):
                        self._open_question(asker.name, mask(post.text), min(post.at, now))
                        changed.add(asker.name)
                elif is_in_doubt:
                    continue  # it may have come before a restore, or before the journal was replaced
                elif (agent := agents.get(to)) and not post.is_by(agent.name):
                    if agent.name not in in_seeds:
                        in_seeds[agent.name] = self._journal.coverage.posts_in_previous_seed(agent.name)
                    if post.key not in in_seeds[agent.name]:
                        self._queue(config, agent, post._replace(text=mask(post.text)), now)
                        changed.add(agent.name)
            self._journal.posts_seen.add([post.key for post in new])
        return changed

    def _open_question(self, asker: str, text: str, at: float) -> None:
        """Open a question's incident. The same words again, in any case and punctuation, open no second."""
        words = " ".join(word.strip(".,;:!?…。？！") for word in text.casefold().split()).strip()
        topic = sha256(words.encode()).hexdigest()[:16]
        self._journal.incidents.open(
            asker, IncidentKind.QUESTION, one_line(text, POST_LIMIT), at, topic=topic
        )

    def _queue(self, config: Config, agent: Agent, post: Post, now: float) -> None:
        inbox = self._journal.inbox
        wakes = inbox.wakes_since(agent.name, now - WAKES_COUNT_FOR)
        wants_to_wake = post.purpose is Purpose.WAKE
        if agent.max_wakes <= wakes and (wants_to_wake or wakes):
            self._limit_wakes(config, {agent.name}, now)
        kind = MessageKind.WAKE if wants_to_wake and wakes < agent.max_wakes else MessageKind.POST
        waiting = sum(message.kind in POSTS for message in inbox.messages(agent.name, 0))
        if kind is MessageKind.WAKE or waiting < WAITING_LIMIT:
            author = defuse(one_line(post.author or "nobody", 40))
            at, quoted = layout.minute(post.at, config.zone), quote(ends(post.text, POST_LIMIT))
            text = bundled.message("post", at=at, author=f'"{author}"', text=quoted)
            inbox.add(agent.name, kind, Sender(Speaker.BOARD, author), now, text=text, topic=post.key)

    def _limit_wakes(self, config: Config, refused: set[str], now: float) -> set[str | None]:
        """Keep an incident open for up to an hour for each agent that has just been `refused` a wake."""
        kind, since, problems = IncidentKind.TOO_MANY_WAKES, now - WAKES_COUNT_FOR, []
        limited = {
            one.agent for one in self._journal.incidents.all_open() if one.kind is kind and one.since >= since
        }
        for agent in (agent for name, agent in config.agents.items() if name in limited | refused):
            if (wakes := self._journal.inbox.wakes_since(agent.name, since)) >= agent.max_wakes:
                text = (
                    f"Posts have woken it {count(wakes, 'time')} in an hour, which is its `max_wakes`. "
                    "More will wait for its next turn."
                )
                problems.append(Problem(agent.name, kind, text))
        return self._journal.incidents.reconcile([kind], problems, now)
