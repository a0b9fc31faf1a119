"""The variables that a chat needs to reach its model, carried from the installer's shell to the service.

Some are secrets, and a proxy's address can hold one. So all are in a private file, which the unit names.
"""

import json
import os
import re
from collections.abc import Mapping
from pathlib import Path

from shiftlog.home import Home
from shiftlog.masking import masker
from shiftlog.system import files

VERSION = 1
FILE = "SHIFTLOG_VARIABLES"  # in the unit: the path of that file
_CARRIED = re.compile(
    r"(?i:(?:https?|all|no)_proxy)|SSL_CERT_(?:FILE|DIR)|NODE_EXTRA_CA_CERTS|(?:REQUESTS|CURL)_CA_BUNDLE"
    r"|(?:ANTHROPIC|CLAUDE_CODE|OPENAI|CODEX|GEMINI|GOOGLE|GCLOUD|CLOUDSDK|CLOUD_ML|VERTEX|AWS|AZURE|OPENROUTER"
    r"|OPENCODE|PI)_\w+|\w+_(?:BASE_URL|API_BASE|API_KEY)"
)
_OF_ONE_CHAT = re.compile(r"\w+_(?:SESSION_ID|THREAD_ID|ENTRYPOINT|SOCKET|SSE_PORT)|CODEX_SANDBOX\w*")


def path(home: Home) -> Path:
    return home.state / "service-variables.json"


def save(home: Home, inherited: Mapping[str, str]) -> list[str]:
    """Keep the variables of this shell, and return lines that name them."""
    before = _read(path(home))
    kept = {
        name: value
        for name, value in sorted(inherited.items())
        if _CARRIED.fullmatch(name) and not _OF_ONE_CHAT.fullmatch(name)
    }
    files.write(path(home), json.dumps({"version": VERSION, "variables": kept}))
    lines = [f"The chats get {', '.join(kept)} from this shell, by way of {path(home)}"] if kept else []
    if dropped := sorted(before.keys() - kept.keys()):
        lines.append(f"They no longer get {', '.join(dropped)}, which this shell does not set.")
    return lines


def take_up() -> None:
    """For the daemon: add the variables to its own, if it runs as the service."""
    if named := os.environ.pop(FILE, None):
        os.environ.update(_read(Path(named)))
        masker.learn_environment(os.environ)


def _read(file: Path) -> dict[str, str]:
    return dict(json.loads(file.read_bytes())["variables"]) if file.exists() else {}
