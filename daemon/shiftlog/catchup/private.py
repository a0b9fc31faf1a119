"""Files whose content is kept out of every patch."""

import os
from pathlib import Path

from shiftlog.config.schema import Config
from shiftlog.notes import archive, hold
from shiftlog.secret_files import SECRET_FOLDERS, SECRET_NAMES, is_secret

_NAMED_LIMIT = 50  # with this many files to leave out, naming each is no quicker than the patterns


def own_paths(config: Config) -> set[Path]:
    """shiftlog's own files and folders. Notes hold pick-up codes; the config and env files hold secrets."""
    paths = {config.home.state, config.home.config, config.board}
    for agent in config.agents.values():
        paths |= {agent.notes, archive.folder(agent.notes), hold.path(agent.notes, agent.name)}
        paths.add(config.home.history(agent.name))
        if agent.env_file:
            paths.add(agent.env_file)
    # A symlink and its target may each be tracked.
    links = {Path(os.path.realpath(path.parent), path.name) for path in paths}
    targets = {Path(os.path.realpath(path)) for path in paths}
    return links | targets


def inside(paths: set[Path], top: Path) -> list[str]:
    """Those of `paths` that are below `top`, relative to it."""
    return sorted(str(path.relative_to(top)) for path in paths if path.is_relative_to(top) and path != top)


def is_within(name: str, hidden: list[str]) -> bool:
    """Whether `name` is one of the `hidden` paths, or is below one."""
    return any(f"{name}/".startswith(f"{path}/") for path in hidden)


def pathspec(hidden: list[str], touched: set[str] | None = None) -> list[str]:
    """The arguments that keep `hidden` paths and secret files out of a patch.

    Git tries each pattern on each file of each commit, which is slow. So where the `touched` files are
    known, only those are named.
    """
    if touched is not None:
        excluded = [name for name in touched if is_secret(name) or is_within(name, hidden)]
        if not excluded:
            return ["--"]
        undecodable = any("\ufffd" in name for name in excluded)  # git would not know such a name
        if len(excluded) < _NAMED_LIMIT and not undecodable:
            return ["--", ":(top)", *(f":(top,exclude,literal){name}" for name in excluded)]
    return [
        "--",
        ":(top)",
        *(f":(top,exclude,literal){name}" for name in hidden),
        *(f":(top,exclude,glob,icase)**/{pattern}" for pattern in SECRET_NAMES),
        *(f":(top,exclude,glob,icase)**/{folder}/**" for folder in SECRET_FOLDERS),
    ]
