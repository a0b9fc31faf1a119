"""`notes`, `seed`, `schedule` and `logs`."""

import json
import os
import time
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from datetime import tzinfo
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

from shiftlog import clock, logs
from shiftlog.catchup import cutoff
from shiftlog.catchup.cutoff import DatedNotes
from shiftlog.config.load import load
from shiftlog.config.schema import Config
from shiftlog.errors import ShiftlogError
from shiftlog.home import Home
from shiftlog.journal.store import Journal

if TYPE_CHECKING:
    from shiftlog.catchup.seed import Seed


def notes_of(config: Config, name: str) -> DatedNotes:
    with Journal(config.home.journal) as journal:
        return cutoff.place(config.agent(name).notes, config.zone, journal.sightings(name), time.time())


def notes_in(path: Path, home: Home) -> tuple[DatedNotes, tzinfo]:
    tz = load(home).zone if home.config.exists() else clock.zone(None)
    path.stat()  # a missing file is an error here, not empty notes
    return cutoff.place(path, tz, {}, time.time()), tz


def restore(config: Config, name: str) -> int:
    from shiftlog.notes.versions import NotesVersions

    notes = config.agent(name).notes
    return NotesVersions(notes, config.home.snapshots(name, notes), config.zone).restore()


def seed(config: Config, name: str) -> "Seed":
    from shiftlog.catchup.seed import compose
    from shiftlog.harness.launcher import Launcher

    agent, now = config.agent(name), time.time()
    with Journal(config.home.journal) as journal:
        state = journal.agent(name).state
        dated = cutoff.place(agent.notes, config.zone, journal.sightings(name), now)
        # A live chat may still be reading its own catch-up, so the preview has another file.
        overflow = config.home.catch_up_file(name).with_name("catch-up-preview.md")
        last = state.arrival if state.seed_owed else None
        return compose(config, Launcher(config, agent, state.shift + 1), journal, dated, last, now, overflow)


def schedule(config: Config, name: str, start: float, most: int) -> list[float]:
    from shiftlog.supervisor import slots

    return list(islice(slots.following(config.agent(name).restart_at, config.zone, start), most))


def log_records(home: Home, name: str | None, most: int, follow: bool) -> Iterator[dict[str, Any]]:
    def chosen(lines: list[bytes]) -> Iterator[dict[str, Any]]:
        for line in lines:
            with suppress(ValueError, AttributeError):  # a line cut short by a full disk
                record = json.loads(line)
                if name in (None, record.get("agent")):
                    yield record

    if not home.log.exists():
        raise ShiftlogError("there is no log yet. The daemon writes one: `shiftlog run`.")
    file = home.log.open("rb")
    try:
        recent = deque(chosen(file.readlines()), maxlen=most)
        for number in range(1, logs.OLD_FILES + 1):
            if len(recent) < most and (older := Path(f"{home.log}.{number}")).exists():
                recent = deque([*chosen(older.read_bytes().splitlines()), *recent], maxlen=most)
        yield from recent
        while follow:
            time.sleep(0.2)
            yield from chosen(file.readlines())
            with suppress(FileNotFoundError):
                if not os.path.samestat(os.fstat(file.fileno()), home.log.stat()):
                    rotated, file = file, home.log.open("rb")
                    rotated.close()
    finally:
        file.close()
