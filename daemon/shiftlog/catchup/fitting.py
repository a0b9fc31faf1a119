"""Sharing a seed's room among its parts, and saying truly what did not fit."""

from dataclasses import dataclass, field

from shiftlog.catchup.exchanges import Exchanges
from shiftlog.text import budget
from shiftlog.text.budget import Section
from shiftlog.text.formatting import count, size

SLIGHT = 200  # bytes
UNFINISHED_SHARE = 0.6  # of the room, before the others have had theirs
WHOLE_NEWS_SHARE = 0.6  # news that needs no more of what is left is given all that it needs
LONG_NEWS_SHARE = 0.4  # longer news gets this much before the exchanges, and then whatever they leave


@dataclass
class CatchUp:
    """The parts of a catch-up, in the order in which they are given room and shown."""

    unfinished: list[Section] = field(default_factory=list)
    news: list[Section] = field(default_factory=list)  # recovered notes, git, the board and the rest
    exchanges: Exchanges | None = None
    patch: list[Section] = field(default_factory=list)
    held_back: list[Section] = field(default_factory=list)  # only for the file

    @property
    def sections(self) -> list[Section]:
        return [section for section in (*self.unfinished, *self.news, *self.patch) if section.items]

    def hold_back(self, sections: list[Section]) -> None:
        """Take sections out of the seed."""
        self.held_back += [section for section in sections if section.items]
        for part in (self.news, self.patch):
            part[:] = [section for section in part if not any(section is held for held in sections)]

    @property
    def is_slight(self) -> bool:
        """Whether the catch-up is only a remark or two, which need no advice and no file."""
        if self.exchanges or any(section.items for section in self.patch):
            return False
        return sum(size(item) for section in self.sections for item in section.items) < SLIGHT

    def fit(self, room: int, where: str) -> str:
        """The catch-up's text, cut to `room` bytes. `where` names the file that has every section whole."""
        sections = self.sections
        if not sections:
            return self.exchanges.fit(room) if self.exchanges else ""
        room -= size(_left_out([count(len(section.items), section.noun) for section in sections], where))
        budget.share_out(self.unfinished, int(room * UNFINISHED_SHARE))
        left = room - size(budget.kept(self.unfinished))
        wanted = sum(
            size(section.title) + 2 + sum(size(item) + 1 for item in section.items)
            for section in self.news
            if section.items
        )
        budget.share_out(
            self.news, wanted if wanted <= left * WHOLE_NEWS_SHARE else int(left * LONG_NEWS_SHARE)
        )
        exchanges = self.exchanges.fit(room - size(budget.kept(sections))) if self.exchanges else ""
        room -= size(exchanges)

        first = [*self.unfinished, *self.news]
        if self.is_slight and size(budget.everything(sections)) <= room:
            return budget.everything(sections)
        if size(budget.everything(sections)) <= room:
            return budget.everything(first) + exchanges + budget.everything(self.patch) + _left_out([], where)
        budget.share_out(sections, room - size(budget.kept(sections)))
        missing = [count(number, section.noun) for section in sections if (number := section.missing)]
        return budget.kept(first) + exchanges + budget.kept(self.patch) + _left_out(missing, where)


def _left_out(missing: list[str], where: str) -> str:
    if missing:
        return f"\nLeft out for lack of room: {', '.join(missing)}. Everything is in {where}\n"
    return f"\nThe catch-up is also in {where}\n"
