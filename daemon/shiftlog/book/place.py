"""Where a project's records are. The hook imports this at every prompt, so it uses os.path, not pathlib."""

import os
from collections.abc import Iterator
from zlib import crc32

FORMAT = 1
MARKER = ".shiftlog-notebook"  # tells ours from any other folder called notebook
PINS = ".pins"  # the folder of records/pins.py
AUDIENCES = ("project", "personal", "global")


class Place:
    """The paths of one notebook. With no `project`, it has only the global records."""

    def __init__(self, project: str | None, home: str) -> None:
        self.project = project
        self.home = home
        self.audience_folders: dict[str, str] = {}
        key = f"{os.path.basename(project)[:40]}-{crc32(os.fsencode(project)):08x}" if project else "global"
        if project:
            self.audience_folders["project"] = os.path.join(project, "notebook")
            self.audience_folders["personal"] = os.path.join(home, "notebooks", "personal", key)
        self.audience_folders["global"] = os.path.join(home, "notebooks", "global")
        self.folder = self.audience_folders["project" if project else "global"]
        # The cache holds personal records too, so it is in the home. Focus must be writable from a sandbox.
        self.cache = os.path.join(home, "state", "book", f"{key}.db")
        self.local = os.path.join(self.folder, ".local")


def find_place(start: str, home: str) -> Place | None:
    """The nearest notebook at or above `start`. Failing that, the global one, if it exists."""
    folder = os.path.realpath(start)
    while not os.path.exists(os.path.join(folder, "notebook", MARKER)):
        parent = os.path.dirname(folder)
        if parent == folder:
            place = Place(None, home)
            return place if os.path.isdir(place.folder) else None
        folder = parent
    return Place(folder, home)


def markdown_files(top: str) -> Iterator[tuple[str, list[os.DirEntry[str]]]]:
    """Each folder under `top`, with its Markdown files.

    A folder is listed through a descriptor, which halves the cost of each stat. So stat its files before
    asking for the next folder.
    """
    folders = [top]
    for folder in folders:
        try:
            descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
        except OSError:
            continue
        try:
            files = []
            for entry in os.scandir(descriptor):
                if entry.name[0] == ".":
                    continue
                if entry.name.endswith(".md") and entry.is_file(follow_symlinks=False):
                    files.append(entry)
                elif entry.is_dir(follow_symlinks=False) and entry.name != "originals":
                    folders.append(os.path.join(folder, entry.name))
            yield folder, files
        finally:
            os.close(descriptor)
