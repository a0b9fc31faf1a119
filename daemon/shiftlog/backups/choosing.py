"""Which of the files that lie in a backed-up folder are taken. Others may be secrets, or a whole checkout.

Each rule gives the reason to leave a file or folder out, or None to take it.
"""

import os
import re
from collections.abc import Collection
from pathlib import Path

from shiftlog.home import Home
from shiftlog.masking.secret_files import is_secret

_DOCUMENTS = (".md", ".markdown", ".org")
_LITTER = re.compile(r"\.DS_Store|\.#.*|\..*\.(?:tmp|hold|swp)")
_VARIABLE = re.compile(rb"\s*(?:export\s+)?[A-Za-z_]\w*\s*=")
_SAMPLE = 65536  # bytes


def is_litter(name: str) -> bool:
    """Whether a file is one that programs leave behind, which is not worth naming."""
    return bool(_LITTER.fullmatch(name))


def among_notes(path: Path) -> str | None:
    """The rule for a folder of daily files, and for an archive."""
    return _as_document(path, (*_DOCUMENTS, ".txt"))


def in_home(home: Home, placed: Collection[Path], path: Path) -> str | None:
    """The rule for the home. `placed` has the paths that the config names."""
    match path.relative_to(home.root).parts:
        case ("notebooks" | "undelivered" | "owner", *_):
            return "git's own" if path.name == ".git" else None
        case ("profiles",) | ("agents",) | ("agents", _) | ("agents", _, "history") if _may_be_folder(path):
            return None
        case ("profiles", name) if name.endswith(".toml"):
            return None
        case ("agents", *_):
            return _as_document(path, _DOCUMENTS)
        case ("restored", *_):
            return among_notes(path)
    return None if any(path in each.parents for each in placed) else "not one of shiftlog's"


def _as_document(path: Path, suffixes: tuple[str, ...]) -> str | None:
    if path.name.startswith("."):
        return "hidden"
    if is_secret(path.name + "/" * os.path.isdir(path)):
        return "may hold secrets"
    if _may_be_folder(path):
        is_code = any(os.path.lexists(path / name) for name in (".git", "pyvenv.cfg"))
        return "a folder of code" if is_code or path.name == "node_modules" else None
    if path.suffix.lower() not in suffixes:
        return f"not {', '.join(suffixes[:-1])} or {suffixes[-1]}"
    return "may hold secrets" if _is_like_an_env_file(path) else None


def _may_be_folder(path: Path) -> bool:
    """Whether it is a folder, or cannot be looked at, as with a link that leads nowhere."""
    return os.path.isdir(path) or not os.path.exists(path)


def _is_like_an_env_file(path: Path) -> bool:
    """Whether a file has only NAME=value lines, as has the env_file of an agent that has left the config."""
    if not os.path.isfile(path):
        return False
    try:
        with path.open("rb") as file:
            lines = [line for line in file.readlines(_SAMPLE) if line.strip()[:1] not in (b"", b"#")]
    except OSError:  # which taking it will name
        return False
    return bool(lines) and all(map(_VARIABLE.match, lines))
