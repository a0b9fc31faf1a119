"""Which conversation `add --adopt` means. Only the ends of transcripts are read, and nothing is written."""

import glob
import math
import os
import re
from collections.abc import Mapping
from contextlib import suppress
from typing import NamedTuple

from shiftlog.errors import UsageError, cause
from shiftlog.harness import environment
from shiftlog.harness.launcher import Launcher
from shiftlog.harness.transcripts.facts import (
    UNREADABLE,
    WITH_COPIED_ROWS,
    Called,
    Origin,
    Prompted,
    Reader,
    Replied,
)
from shiftlog.harness.transcripts.readers import READERS
from shiftlog.history.following import Following
from shiftlog.masking.masker import mask
from shiftlog.text.formatting import one_line

_SEED = re.compile(r"\[shiftlog:pickup\](?:[^\n]* You are (\S+), in a new chat)?")
_LISTED = 10  # of the conversations that an id could mean


class Found(NamedTuple):
    transcript: str  # the conversation's latest
    session: str
    origin: Origin


class Owner(NamedTuple):
    agent: str
    has_adopted: bool  # or else shiftlog started the chat


def parts(reader: Reader, transcript: str, cwd: str) -> dict[str, float]:
    """A conversation's transcripts, oldest first, each with the time up to which its rows belong to it."""
    with suppress(OSError, *UNREADABLE):
        while later := reader.successor(transcript, None, {}):
            transcript = later
    found = {transcript: math.inf}
    with suppress(OSError, *UNREADABLE):  # whoever reads them reports one that is gone
        while (origin := reader.origin(transcript, cwd)).previous and origin.previous not in found:
            transcript, found = origin.previous, {origin.previous: origin.began_at, **found}
    return found


class Finder:
    def __init__(self, launcher: Launcher, owners: Mapping[str, Owner], agents: set[str]) -> None:
        """`owners` has the names of the transcripts that this home's `agents` are known to have."""
        profile = launcher.profile
        if profile.transcript_format not in READERS:
            raise UsageError(
                f"the profile {profile.path.stem} reads no transcripts, so there is nothing to adopt. "
                "Have the old chat write notes, and give those with --notes."
            )
        self._reader, self._harness = READERS[profile.transcript_format or ""], profile.path.stem
        self._cwd, self._owners, self._agents = os.path.realpath(launcher.agent.cwd), owners, agents
        env = {name: glob.escape(value) for name, value in launcher.env.items()}
        self._pattern = environment.first_path(profile.transcripts, env) or ""
        self._elsewhere = "If it is another program's, give --harness. Or give --adopt its transcript's path."
        self._elsewhere += f" These were looked at: {self._pattern}" if self._pattern else ""

    def find(self, wanted: str | None) -> Found:
        """The conversation that a path, an id or the start of one names; or else the folder's newest."""
        if wanted is None:
            return self._newest()
        if not wanted.strip():
            raise UsageError("--adopt was given an empty name. For the newest conversation, give none.")
        is_path = "/" in wanted or wanted.endswith(".jsonl")
        found = self._open(os.path.realpath(os.path.expanduser(wanted))) if is_path else self._by_id(wanted)
        if objection := self._objection(found):
            raise UsageError(f"the conversation {found.session} {objection}")
        return self._latest(found)

    def is_in_place(self, found: Found) -> bool:
        """Whether the harness has a transcript of this name. If not, its id may not be the true one."""
        return os.path.basename(found.transcript) in map(os.path.basename, self._transcripts())

    def first_message(self, found: Found) -> str | None:
        """The start of a conversation's first message. None if nothing was ever said in it."""
        for path in parts(self._reader, found.transcript, self._cwd):
            following = Following()
            following.turn_to(path)
            following.files[0].memory[WITH_COPIED_ROWS] = "yes"
            facts, has_more = following.read(self._reader, math.inf)
            said = [item.fact for item in facts if isinstance(item.fact, Prompted | Replied | Called)]
            if said or has_more or any(file.broken_rows for file in following.files):
                first = next((fact.text for fact in said if isinstance(fact, Prompted)), "")
                return one_line(mask(first[:2000]), 200)
        return None

    def _newest(self) -> Found:
        here, unreadable = list[Found](), dict[str, UsageError]()
        for path in (written_at := self._transcripts()):
            try:
                found = self._open(path)
            except UsageError as error:
                unreadable[path] = error
            else:
                here += [found] if self._is_here(found) and not found.origin.belongs_to else []
        here.sort(key=lambda one: one.origin.last_at, reverse=True)
        newest = next(filter(self._is_a_persons, here), None)
        for path, why in unreadable.items():
            if written_at[path] > (newest.origin.last_at if newest else 0.0):
                other = f" To take the newest that can be read: --adopt {newest.session}" if newest else ""
                raise UsageError(f"{why} It may be the newest conversation in {self._cwd}.{other}")
        if newest is None:
            only = " but empty ones, and those that shiftlog started" if here else ""
            raise UsageError(
                f"{self._harness} has no conversation in {self._cwd}{only}. Check --cwd. {self._elsewhere}"
            )
        if objection := self._objection(newest):
            raise UsageError(f"the newest conversation in {self._cwd}, {newest.session}, {objection}")
        return self._latest(newest)

    def _by_id(self, wanted: str) -> Found:
        matches = [self._open(path) for path in self._transcripts() if self._has_id(path, wanted.lower())]
        matches.sort(key=lambda one: one.origin.last_at)
        likely = [one for one in matches if self._is_here(one) and not one.origin.belongs_to] or matches
        by_id = {one.session: one for one in likely}
        if not by_id:
            raise UsageError(
                f'{self._harness} has no conversation whose id begins with "{wanted}". {self._elsewhere}'
            )
        if len(by_id) > 1 and wanted not in by_id:
            listed = "".join(
                f"\n  {one.session}  {one_line(self.first_message(one) or '', 60)}"
                for one in list(by_id.values())[::-1][:_LISTED]
            )
            raise UsageError(
                f'{len(by_id)} conversations begin with "{wanted}". Give more of the id. The newest:{listed}'
            )
        return by_id.get(wanted) or likely[-1]

    def _transcripts(self) -> dict[str, float]:
        try:
            return self._reader.SOURCE.listed(self._pattern)
        except OSError as error:
            raise UsageError(f"{self._harness}'s conversations cannot be listed. {cause(error)}.") from None

    def _has_id(self, path: str, start: str) -> bool:
        with suppress(OSError, *UNREADABLE):
            return self._reader.session(path).lower().startswith(start)
        return start[:8] in os.path.basename(path)  # so that it is reported as unreadable

    def _open(self, path: str) -> Found:
        if not self._reader.SOURCE.exists(path):
            raise UsageError(f"{path} is not a file.")
        try:
            return Found(path, self._reader.session(path), self._reader.origin(path, self._cwd))
        except OSError as error:
            raise UsageError(f"a transcript cannot be read. {cause(error)}.") from None
        except UNREADABLE:
            raise UsageError(
                f"{path} cannot be read as a transcript of {self._harness}: it is damaged, or another "
                "--harness wrote it."
            ) from None

    def _latest(self, found: Found) -> Found:
        return self._open(list(parts(self._reader, found.transcript, self._cwd))[-1])

    def _is_here(self, found: Found) -> bool:
        return bool(found.origin.folder) and os.path.realpath(found.origin.folder) == self._cwd

    def _is_a_persons(self, found: Found) -> bool:
        """Whether something was said in a conversation, and shiftlog did not start it."""
        if owner := self._owner(found):
            return owner.has_adopted
        return (first := self.first_message(found)) is not None and not _SEED.match(first)

    def _owner(self, found: Found) -> Owner | None:
        names = map(os.path.basename, parts(self._reader, found.transcript, self._cwd))
        return next(filter(None, map(self._owners.get, names)), None)

    def _objection(self, found: Found) -> str | None:
        """Why a conversation cannot be adopted, as the rest of a sentence."""
        origin, first = found.origin, self.first_message(found)
        if origin.belongs_to:
            return f"is {origin.belongs_to}'s. Adopt the conversation that it came from."
        if owner := self._owner(found):
            how = "has been adopted by" if owner.has_adopted else "is a chat of"
            return f"{how} {owner.agent}, and two agents must not do the same work."
        if (seed := _SEED.match(first or "")) and seed[1] in self._agents:
            return f"is a chat of {seed[1]}, or a copy of one, and two agents must not do the same work."
        if first is None:
            return "is empty: nothing was said in it."
        has_moved = bool(origin.folder) and not os.path.exists(origin.folder)
        if not self._is_here(found) and not has_moved:
            return f"was held in {origin.folder or 'another folder'}, not in {self._cwd}. Give that as --cwd."
        return None
