"""Where a project's records are. The hook imports this at every prompt, so it uses os.path, not pathlib."""

import os
from zlib import crc32

FORMAT = 1
MARKER = ".shiftlog-notebook"  # tells ours from any other folder called notebook
AUDIENCES = ("project", "personal", "global")


class Place:
    def __init__(self, project: str | None, home: str) -> None:
        """With no `project`, there are only the global records."""
        self.project = project
        key = f"{os.path.basename(project)[:40]}-{crc32(os.fsencode(project)):08x}" if project else "global"
        self.home = home
        self.shelves = {"global": os.path.join(home, "notebooks", "global")}
        if project:
            personal = os.path.join(home, "notebooks", "personal", key)
            self.shelves = {
                "project": os.path.join(project, "notebook"),
                "personal": personal,
                **self.shelves,
            }
        self.folder = next(iter(self.shelves.values()))
        # The cache holds personal records too, so it is in the home. Focus must be writable from a sandbox.
        self.cache = os.path.join(home, "state", "book", f"{key}.db")
        self.local = os.path.join(self.folder, ".local")


def find(start: str, home: str) -> Place | None:
    folder = os.path.realpath(start)
    while True:
        notebook = os.path.join(folder, "notebook")
        if os.path.exists(os.path.join(notebook, MARKER)):
            return Place(folder, home)
        if folder == (folder := os.path.dirname(folder)):
            place = Place(None, home)
            return place if os.path.isdir(place.folder) else None


def home_folder() -> str:
    return os.path.abspath(os.path.expanduser(os.environ.get("SHIFTLOG_HOME") or "~/.shiftlog"))


def chat_name(session: str | None = None, by: str | None = None) -> str:
    """A supervised agent keeps its focus from shift to shift. Any other chat or terminal has its own."""
    env = os.environ.get
    if agent := env("SHIFTLOG_AGENT"):
        return f"agent {agent}"
    return (
        session or env("CLAUDE_CODE_SESSION_ID") or env("CODEX_THREAD_ID") or f"terminal {os.getsid(0)} {by}"
    )
