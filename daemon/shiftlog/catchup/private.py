"""Files whose content is kept out of every patch."""

import os
from fnmatch import fnmatchcase
from pathlib import Path

from shiftlog.config.schema import Config

SECRET_NAMES = (
    *(".env", ".env.*", "*.env", ".envrc", ".netrc", ".npmrc", ".pypirc", ".pgpass", ".htpasswd"),
    *(".git-credentials", "credentials", "credentials.*", "*.credentials", "*-credentials.*", "kubeconfig"),
    *("secret", "secrets", "secret.*", "secrets.*", "*.secret", "*.secrets", "*_secret*.json", "*_secrets.*"),
    *("token", "token.json", "*.token", "auth.json", "service-account*.json", "*.tfvars", "*.tfstate*"),
    *("id_rsa*", "id_dsa*", "id_ecdsa*", "id_ed25519*", "*.pem", "*.key", "*.p8", "*.p12", "*.pfx", "*.jks"),
)
SECRET_FOLDERS = ("secrets", ".secrets", ".ssh", ".aws", ".gnupg")


def is_secret(name: str) -> bool:
    *folders, base = name.lower().split("/")
    return any(folder in SECRET_FOLDERS for folder in folders) or any(
        fnmatchcase(base, pattern) for pattern in SECRET_NAMES
    )


def own_paths(config: Config) -> set[Path]:
    """Notes hold pick-up codes, and the config and env files hold secrets."""
    paths = {config.home.state, config.home.config}
    for agent in config.agents.values():
        paths |= {agent.notes, agent.env_file or agent.notes}
    # A symlink and its target may each be tracked.
    return {Path(os.path.realpath(path.parent), path.name) for path in paths} | {
        Path(os.path.realpath(path)) for path in paths
    }


def inside(paths: set[Path], top: Path) -> list[str]:
    return sorted(str(path.relative_to(top)) for path in paths if path.is_relative_to(top) and path != top)


def pathspec(hidden: list[str]) -> list[str]:
    return [
        "--",
        ":(top)",
        *(f":(top,exclude,literal){name}" for name in hidden),
        *(f":(top,exclude,glob,icase)**/{pattern}" for pattern in SECRET_NAMES),
        *(f":(top,exclude,glob,icase)**/{folder}/**" for folder in SECRET_FOLDERS),
    ]
