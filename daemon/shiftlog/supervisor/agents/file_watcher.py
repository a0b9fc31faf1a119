"""Notices at once when a notes file may have changed. Events are only hints: the tracker compares."""

import os
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path

from watchdog import events
from watchdog.observers import Observer
from watchdog.observers.api import ObservedWatch

# Not `opened` and `closed`, which our own reading would set off. An atomic save is a move or a creation.
_WRITES: list[type[events.FileSystemEvent]] = [
    events.FileCreatedEvent,
    events.FileModifiedEvent,
    events.FileMovedEvent,
    events.FileDeletedEvent,
]


class FileWatcher(events.FileSystemEventHandler):
    def __init__(self, changed: Callable[[str], None]) -> None:
        """`changed` is called, on another thread, with the name that goes with a file."""
        self._changed = changed
        self._names: dict[str, str] = {}
        self._watches: dict[str, tuple[int, ObservedWatch]] = {}
        self._observer = Observer()
        self._observer.start()

    def watch(self, files: Mapping[Path, str]) -> None:
        """Watch these files. A folder stands for all that is in it.

        Call this again now and then: a watch dies silently when its folder is replaced.
        """
        self._names = {os.path.realpath(path): name for path, name in files.items()}
        folders = {}
        for folder in {*map(os.path.dirname, self._names), *filter(os.path.isdir, self._names)}:
            with suppress(OSError):
                folders[folder] = os.stat(folder).st_ino
        for folder, (inode, watch) in list(self._watches.items()):
            if folders.get(folder) != inode:
                del self._watches[folder]
                with suppress(KeyError, OSError):
                    self._observer.unschedule(watch)
        for folder in folders.keys() - self._watches.keys():
            with suppress(OSError):  # out of watches: looking every minute still finds the change
                self._watches[folder] = (
                    folders[folder],
                    self._observer.schedule(self, folder, event_filter=_WRITES),
                )

    def on_any_event(self, event: events.FileSystemEvent) -> None:
        for path in (event.src_path, event.dest_path):
            changed = os.fsdecode(path)
            if name := self._names.get(changed) or self._names.get(os.path.dirname(changed)):
                with suppress(RuntimeError):  # the loop has closed; an exception would end every watch
                    self._changed(name)

    def stop(self) -> None:
        self._observer.stop()
