"""Whether the person has told the harness to trust the agent's folder. Its settings are only ever read."""

import json
import os
import tomllib
from pathlib import Path
from typing import Any


def lists(file: str, keys: tuple[str, ...], cwd: Path) -> bool:
    """Whether the settings in `file` list `cwd`, or a folder above it, as trusted.

    `keys` lead through the settings to one folder's value, with {cwd} standing for the folder.
    """
    try:
        source = Path(file).read_text(encoding="utf-8")
        settings = tomllib.loads(source) if file.endswith(".toml") else json.loads(source)
    except (OSError, ValueError):
        return False
    cwd = Path(os.path.realpath(cwd))
    for folder in (cwd, *cwd.parents):
        value: Any = settings
        for name in keys:
            value = value.get(name.replace("{cwd}", str(folder))) if isinstance(value, dict) else None
        if value is True or str(value).lower().startswith("trust"):
            return True
        if (folder / ".git").exists():  # trust in a parent does not reach into a repository
            break
    return False
