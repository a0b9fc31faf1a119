"""Files that the daemon leaves for a chat's hooks. The first line of each lists the events that it is for.

- A message waits for one hook to carry it to the model. The hook and the daemon each claim the file in
  one step, so it is either carried or taken back.
- A standing text is given to the model at every such event.
- An objection makes the hook refuse what the harness is about to do, a few times at the most.

This runs at every tool call, so it imports little.
"""

import os
from contextlib import suppress

_WAITING, _CARRIED, _STANDING, _OBJECTION = ".waiting", ".carried", ".standing", ".objection"
AGENDA = "{the agenda}"  # at the end of a standing text, where the hook puts the agenda as it is then
_RAISED = "\n+"  # is added to an objection each time


def message_file(folder: str, key: str) -> str:
    return os.path.join(folder, key + _WAITING)


def standing_file(folder: str, key: str) -> str:
    return os.path.join(folder, key + _STANDING)


def objection_file(folder: str, key: str) -> str:
    return os.path.join(folder, key + _OBJECTION)


def content(events: tuple[str, ...], text: str) -> str:
    """An event that is listed more than once may be objected to that many times."""
    return f"{','.join(events)}\n{text}"


def collect(folder: str, event: str) -> list[str]:
    """For the hook: the texts to give to the model, oldest first."""
    texts = []
    for path, _, text in _for_event(folder, event, (_WAITING, _STANDING)):
        try:
            if path.endswith(_WAITING):
                os.rename(path, path.removesuffix(_WAITING) + _CARRIED)
        except FileNotFoundError:
            continue
        texts.append(text)
    return texts


def objection(folder: str, event: str) -> str | None:
    """For the hook: why the harness should not go ahead, if there is a reason."""
    for path, times, text in _for_event(folder, event, (_OBJECTION,)):
        if text.count(_RAISED) < times:
            with open(os.open(path, os.O_WRONLY | os.O_APPEND), "w", encoding="utf-8") as file:
                file.write(_RAISED)
            return text.partition(_RAISED)[0]
    return None


def _for_event(folder: str, event: str, kinds: tuple[str, ...]) -> list[tuple[str, int, str]]:
    """The path and text of each file that lists the event, and how often it does."""
    listed = []
    for name in _names(folder, kinds):
        try:
            with open(path := os.path.join(folder, name), encoding="utf-8") as file:
                events, text = file.readline().rstrip("\n").split(","), file.read()
                if times := events.count(event):
                    listed.append((os.fstat(file.fileno()).st_mtime_ns, (path, times, text)))
        except FileNotFoundError:
            continue
    return [item for _, item in sorted(listed)]


def was_carried(folder: str, key: str) -> bool:
    return os.path.exists(os.path.join(folder, key + _CARRIED))


def take_back(folder: str, key: str) -> bool:
    """Make sure that no hook will carry a message. Returns False if one already has."""
    remove(message_file(folder, key))
    return not was_carried(folder, key)


def keep_only(folder: str, keys: set[str]) -> None:
    """Remove the files of messages that have left the inbox."""
    for name in _names(folder, (_WAITING, _CARRIED)):
        if name.rpartition(".")[0] not in keys:
            remove(os.path.join(folder, name))


def empty(folder: str) -> None:
    for name in _names(folder, (_WAITING, _CARRIED, _STANDING, _OBJECTION)):
        remove(os.path.join(folder, name))


def remove(path: str) -> None:
    with suppress(FileNotFoundError):
        os.unlink(path)


def _names(folder: str, kinds: tuple[str, ...]) -> list[str]:
    return [name for name in os.listdir(folder) if name.endswith(kinds)] if os.path.isdir(folder) else []
