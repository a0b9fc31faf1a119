"""Files whose content is kept out of every patch."""

import os
from pathlib import Path

from shiftlog.config.schema import Config
from shiftlog.notes import archive, hold
from shiftlog.secret_files import SECRET_FOLDERS, SECRET_NAMES, is_secret


def own_paths(config: Config) -> set[Path]:
    """Notes hold pick-up codes, and the config and env files hold secrets."""
    paths = {config.home.state, config.home.config, config.board}
    for agent in config.agents.values():
        paths |= {
            agent.notes,
            archive.folder(agent.notes),
            hold.path(agent.notes, agent.name),
            agent.env_file or agent.notes,
        }
    # A symlink and its target may each be tracked.
    return {Path(os.path.realpath(path.parent), path.name) for path in paths} | {
        Path(os.path.realpath(path)) for path in paths
    }


def inside(paths: set[Path], top: Path) -> list[str]:
    return sorted(str(path.relative_to(top)) for path in paths if path.is_relative_to(top) and path != top)


def is_within(name: str, hidden: list[str]) -> bool:
    return any(f"{name}/".startswith(f"{path}/") for path in hidden)


def pathspec(hidden: list[str], touched: set[str] | None = None) -> list[str]:
    """Git tries each pattern on each file of each commit, so where the files are known, name only those."""
    named = [name for name in touched or () if is_secret(name) or is_within(name, hidden)]
    if touched is not None and len(named) < 50 and "\ufffd" not in "".join(named):
        return ["--", *([":(top)"] if named else []), *(f":(top,exclude,literal){name}" for name in named)]
    return [
        "--",
        ":(top)",
        *(f":(top,exclude,literal){name}" for name in hidden),
        *(f":(top,exclude,glob,icase)**/{pattern}" for pattern in SECRET_NAMES),
        *(f":(top,exclude,glob,icase)**/{folder}/**" for folder in SECRET_FOLDERS),
    ]
