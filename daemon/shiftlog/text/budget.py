"""Fitting lists into a number of bytes."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from shiftlog.text.formatting import size

_CUT_ITEM_MINIMUM = 200  # bytes; with no more room than this, the start of an item is not worth showing
_CUT_NOTICE_ROOM = 20  # bytes kept for "(cut short)" and its line ends


@dataclass
class Section:
    """A titled list. `take` and `fill` choose the items that are `kept`."""

    title: str
    noun: str  # what one item is called when some are left out
    items: list[str]  # the ones to keep longest come first
    whole: list[str] | None = None  # the same items unabridged, for the file
    filler: bool = False  # gets only the room that the others leave
    kept: list[str] = field(default_factory=list)
    abridged: bool = False  # one of the kept items was cut short

    @property
    def missing(self) -> int:
        """How many items are left out, or cut short."""
        return len(self.items) - len(self.kept) + self.abridged

    def take(self, room: int) -> int:
        """Keep the next items, in order, for as long as they fit in `room`. Returns the bytes used."""
        used = 0
        for item in self.items[len(self.kept) :]:
            cost = self._cost(item)
            if used + cost > room:
                break
            self.kept.append(item)
            used += cost
        return used

    def fill(self, room: int) -> None:
        """Keep every item that fits in `room`, then as much as fits of the first that did not.

        This way one huge item does not keep out the small ones behind it.
        """
        chosen: dict[int, str] = {}
        room -= self._title_cost()
        for index, item in enumerate(self.items):
            if size(item) < room:
                chosen[index] = item
                room -= size(item) + 1
        first_left_out = next((index for index in range(len(self.items)) if index not in chosen), None)
        if first_left_out is not None and room > _CUT_ITEM_MINIMUM:
            head = self.items[first_left_out].encode()[: room - _CUT_NOTICE_ROOM].decode("utf-8", "ignore")
            if whole_lines := head.rpartition("\n")[0]:
                chosen[first_left_out], self.abridged = f"{whole_lines}\n(cut short)", True
        self.kept = [chosen[index] for index in sorted(chosen)]

    def _cost(self, item: str) -> int:
        """The bytes that keeping `item` adds. The first item brings the title with it."""
        return size(item) + 1 + (0 if self.kept else self._title_cost())

    def _title_cost(self) -> int:
        return size(self.title) + 2  # its line end, and the blank line above it


def everything(sections: Sequence[Section]) -> str:
    """The text of the sections, with nothing left out or abridged."""
    return "".join(_render(section, section.whole or section.items) for section in sections)


def share_out(sections: Sequence[Section], room: int) -> None:
    """Choose what each section keeps: first an equal share of `room`, then in order what is left."""
    lists = [section for section in sections if section.items and not section.filler]
    share = room // max(1, len(lists))
    room -= sum(section.take(share) for section in lists)
    for section in lists:
        room -= section.take(room)
    for section in sections:
        if section.filler:
            section.fill(room)


def kept(sections: Sequence[Section]) -> str:
    """The text of the sections, with only the items that they kept."""
    return "".join(_render(section, section.kept) for section in sections)


def _render(section: Section, items: list[str]) -> str:
    if not items:
        return ""
    return "\n".join(["", section.title, *items, ""])
