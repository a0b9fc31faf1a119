"""Fitting lists into a number of bytes, and saying what did not fit."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from shiftlog.text import count, size


@dataclass
class Section:
    title: str
    noun: str  # what one item is called when some are left out
    items: list[str]  # the ones to keep longest come first
    whole: list[str] | None = None  # the same items unabridged, for the file
    filler: bool = False  # gets only the room that the others leave
    backwards: bool = False  # shown in the opposite order
    kept: list[str] = field(default_factory=list)
    abridged: bool = False

    def take(self, room: int) -> int:
        """Keep more items. Returns the bytes used."""
        used = 0
        for item in self.items[len(self.kept) :]:
            cost = self._cost(item)
            if used + cost > room:
                break
            self.kept.append(item)
            used += cost
        return used

    def fill(self, room: int) -> None:
        """One huge item must not keep out the small ones behind it. It gets whatever is left."""
        chosen: dict[int, str] = {}
        room -= size(self.title) + 2
        for index, item in enumerate(self.items):
            if size(item) < room:
                chosen[index] = item
                room -= size(item) + 1
        first_left = next((index for index in range(len(self.items)) if index not in chosen), None)
        if first_left is not None and room > 200:
            start = self.items[first_left].encode()[: room - 20].decode("utf-8", "ignore").rpartition("\n")[0]
            if start:
                chosen[first_left], self.abridged = f"{start}\n(cut short)", True
        self.kept = [chosen[index] for index in sorted(chosen)]

    def _cost(self, item: str) -> int:
        return size(item) + 1 + (0 if self.kept else size(self.title) + 2)


def everything(sections: Sequence[Section]) -> str:
    return "".join(_render(section, section.whole or section.items) for section in sections)


def share_out(sections: Sequence[Section], room: int) -> None:
    """Each list gets a fair share, then what others did not need, in order."""
    lists = [section for section in sections if section.items and not section.filler]
    share = room // max(1, len(lists))
    room -= sum(section.take(share) for section in lists)
    for section in lists:
        room -= section.take(room)
    for section in sections:
        if section.filler:
            section.fill(room)


def kept(sections: Sequence[Section]) -> str:
    return "".join(_render(section, section.kept) for section in sections)


def fit(sections: Sequence[Section], room: int, file: str) -> str:
    """What fits, and a last line that counts the rest and names the `file` that has it."""
    sections = [section for section in sections if section.items]
    if not sections:
        return ""
    if size(whole := everything(sections)) + size(footer := _footer([], file)) <= room:
        return whole + footer
    room -= size(_footer([count(len(section.items), section.noun) for section in sections], file))
    share_out(sections, room)
    missing = ((len(s.items) - len(s.kept) + s.abridged, s.noun) for s in sections)
    left_out = [count(number, noun) for number, noun in missing if number]
    return kept(sections) + _footer(left_out, file)


def _render(section: Section, items: list[str]) -> str:
    return "\n".join(["", section.title, *(items[::-1] if section.backwards else items), ""]) if items else ""


def _footer(left_out: list[str], file: str) -> str:
    if left_out:
        return f"\nLeft out for lack of room: {', '.join(left_out)}. Everything is in {file}\n"
    return f"\nThe whole catch-up is also in {file}\n"
