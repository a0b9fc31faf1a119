"""The config file as it is on disk now, which may not be what the daemon is using."""

from shiftlog.config.load import load
from shiftlog.config.schema import Config
from shiftlog.errors import UsageError
from shiftlog.harness import profile
from shiftlog.home import Home
from shiftlog.system import files


class ConfigFile:
    """Reads the config file, again whenever it has changed. Every method blocks."""

    def __init__(self, home: Home) -> None:
        self._home = home
        self._latest: Config | None = None

    def read(self, *, afresh: bool = False) -> Config:
        """The config, with its profiles checked. `afresh` is for a reload, as a profile may have changed."""
        config = self._latest
        if afresh or config is None or config.fingerprint != files.fingerprint(self._home.config):
            config = load(self._home)
            for agent in config.agents.values():
                profile.for_agent(agent, self._home)
            assert config.zone  # read from disk at its first use, which must not be on the event loop
            self._latest = config
        return config

    def mistake(self) -> str | None:
        try:
            self.read()
        except UsageError as error:
            return str(error)
        return None
