"""Messages that wait in files for a chat's next hook to carry them to the model.

The hook and the daemon each claim a file in one step, so a message is either carried or taken back.
This runs at every tool call, so it imports little.
"""

import os
from contextlib import suppress

_WAITING, _CARRIED = ".waiting", ".carried"

Folder = os.PathLike[str]


def file_for(folder: Folder, key: str) -> str:
    return os.path.join(folder, key + _WAITING)


def collect(folder: Folder) -> list[str]:
    """For the hook: the texts that wait, oldest first. Each is given out once."""
    texts = []
    with suppress(FileNotFoundError):
        waiting = [entry for entry in os.scandir(folder) if entry.name.endswith(_WAITING)]
        for entry in sorted(waiting, key=lambda entry: entry.stat().st_mtime_ns):
            with open(entry.path, encoding="utf-8") as file:
                text = file.read()
            os.rename(entry.path, entry.path.removesuffix(_WAITING) + _CARRIED)
            texts.append(text)
    return texts


def was_carried(folder: Folder, key: str) -> bool:
    return os.path.exists(os.path.join(folder, key + _CARRIED))


def take_back(folder: Folder, key: str) -> bool:
    """Make sure that no hook will carry a message. Returns False if one already has."""
    with suppress(FileNotFoundError):
        os.unlink(file_for(folder, key))
    return not was_carried(folder, key)


def keep_only(folder: Folder, keys: set[str]) -> None:
    """Remove the files of messages that have left the inbox."""
    with suppress(FileNotFoundError):
        for name in os.listdir(folder):
            if name.endswith((_WAITING, _CARRIED)) and name.rpartition(".")[0] not in keys:
                os.unlink(os.path.join(folder, name))
