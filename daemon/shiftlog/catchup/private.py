"""Files whose content is kept out of every patch."""

import os
from pathlib import Path

from shiftlog.config.schema import Config
from shiftlog.masking.secret_files import SECRET_FOLDERS, SECRET_NAMES, is_secret
from shiftlog.notes import hold
from shiftlog.notes.writing import archive

_NAMED_LIMIT = 50  # with this many files to leave out, naming each is no quicker than the patterns


def own_paths(config: Config) -> set[str]:
    """shiftlog's own files and folders. Notes hold pick-up codes; the config and env files hold secrets."""
    paths = [config.home.state, config.home.config, config.board]
    for agent in config.agents.values():
        paths += [agent.notes, archive.folder(agent.notes), hold.path(agent.notes, agent.name)]
        paths += [config.home.history(agent.name), *filter(None, [agent.env_file])]
    # A symlink and its target may each be tracked.
    return {str(end) for path in paths for end in (path.parent.resolve() / path.name, os.path.realpath(path))}


def inside(paths: set[str], top: Path) -> list[str]:
    """Those of `paths` that are below `top`, relative to it."""
    above = os.path.join(top, "")
    return sorted(path.removeprefix(above) for path in paths if path.startswith(above))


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
