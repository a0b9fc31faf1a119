"""The secrets of a config: in `env`, in each `env_file`, the alert URLs and the phone's token."""

import re
from collections.abc import Mapping
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from shiftlog.config import pairing
from shiftlog.config.keys import read_text
from shiftlog.config.schema import Config
from shiftlog.errors import ShiftlogError, UsageError
from shiftlog.masking import masker, variables
from shiftlog.system import files

_LINE = (
    r"""\s*(?:export\s+)?([A-Za-z_]\w*)\s*=\s*(?:"((?:[^"\\]|\\.)*)"|'([^']*)'|(?!["'])(.*?))(?:\s+#.*|\s*)"""
)


def learn(config: Config) -> None:
    """Tell the masker of every agent's secrets, since one agent's key can turn up in another's diff."""
    alerts = config.alerts
    masker.learn(filter(None, (*alerts.urls, *(one.url for one in alerts.channels), alerts.heartbeat_url)))
    for agent in config.agents.values():
        _learn_values(agent.env)
    with suppress(ShiftlogError):  # the daemon and `doctor` report it
        pairing.read(config.home)
    learn_again(config)


def learn_again(config: Config) -> None:
    """Read the env files that have changed. This blocks."""
    for path in {agent.env_file for agent in config.agents.values() if agent.env_file}:
        _learn_file(path, files.fingerprint(path))


@lru_cache(maxsize=1024)
def _learn_file(path: Path, _fingerprint: str) -> None:
    with suppress(OSError, ShiftlogError):
        if path.is_file():  # a pipe can be read only once
            read_env_file(path, forgiving=True)


def read_env_file(path: Path, *, forgiving: bool = False) -> dict[str, str]:
    values = {}
    for number, line in enumerate(read_text(path).split("\n"), 1):
        if not line.strip() or line.lstrip().startswith("#"):
            continue
        match = re.fullmatch(_LINE, line)
        if not match and forgiving:
            continue
        if not match or "\0" in line:
            raise UsageError(f"{path}, line {number}: expected NAME=value on one line.")
        values[match[1]] = re.sub(r'\\(["\\$])', r"\1", match[2]) if match[2] else match[3] or match[4] or ""
    _learn_values(values)
    return values


def _learn_values(values: Mapping[str, str]) -> None:
    masker.learn(secret for name, value in values.items() for secret in variables.secrets_in(name, value))
