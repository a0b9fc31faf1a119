"""Installing the daemon as a user's LaunchAgent or systemd unit."""

import os
import time
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from shiftlog.control import client
from shiftlog.errors import ShiftlogError
from shiftlog.home import Home
from shiftlog.service import units
from shiftlog.service.system import System
from shiftlog.system import files
from shiftlog.text.formatting import one_line

_OUTPUT_LIMIT = 300  # characters of a failed command's output that an error repeats
_UNLOAD_WAIT = 30  # seconds
ANSWER_WAIT = 30


class Systemd:
    def __init__(self, home: Home, system: System) -> None:
        self.system = system
        self.name = f"shiftlog{units.suffix(home, system.user_home)}.service"
        config_home = Path(os.environ.get("XDG_CONFIG_HOME") or system.user_home / ".config")
        self.file = config_home / "systemd/user" / self.name

    def render(self, env: Mapping[str, str]) -> str:
        return units.systemd(env)

    def install(self, env: Mapping[str, str]) -> None:
        self._systemctl("daemon-reload")  # fails before anything is written where there is no user manager
        files.write(self.file, self.render(env), 0o644)
        self._systemctl("daemon-reload")
        self._systemctl("enable", self.name)
        self._systemctl("restart", self.name)

    def uninstall(self) -> None:
        self._systemctl("disable", "--now", self.name)
        self.file.unlink(missing_ok=True)
        self._systemctl("daemon-reload")

    def is_loaded(self) -> bool:
        return self.system.run("systemctl", "--user", "is-active", self.name).code == 0

    def lingers(self) -> bool:
        """Whether the user's services start at boot and outlive a logout."""
        answer = self.system.run("loginctl", "show-user", self.system.user, "--property=Linger")
        return answer.text == "Linger=yes"

    def _systemctl(self, *words: str) -> None:
        """Run `systemctl --user`. If it fails, raise an error with advice."""
        code, output = self.system.run("systemctl", "--user", *words)
        if code:
            advice = "See `shiftlog logs`, or run `shiftlog run` by hand to see why."
            if words[0] != "restart":
                advice = (
                    "This needs systemd and a real login (not su or sudo). Without them, have your own "
                    "init system run `shiftlog run`."
                )
            raise ShiftlogError(
                f"`systemctl --user {words[0]}` failed: {one_line(output, _OUTPUT_LIMIT)}. {advice}"
            )


class Launchd:
    def __init__(self, home: Home, system: System) -> None:
        self.home = home
        self.system = system
        self.name = f"io.shiftlog.daemon{units.suffix(home, system.user_home)}"
        self.file = system.user_home / "Library/LaunchAgents" / f"{self.name}.plist"
        self._domain = f"gui/{os.getuid()}"

    def render(self, env: Mapping[str, str]) -> str:
        return units.launchd(self.name, self.home, env)

    def install(self, env: Mapping[str, str]) -> None:
        files.write(self.file, self.render(env), 0o644)
        self._unload()
        self.system.run("launchctl", "enable", f"{self._domain}/{self.name}")
        code, output = self.system.run("launchctl", "bootstrap", self._domain, str(self.file))
        if code:
            raise ShiftlogError(
                f"`launchctl bootstrap` failed: {one_line(output, _OUTPUT_LIMIT)}. Log in at the Mac's own "
                "screen, not only over ssh. The service is installed, and will start at that login."
            )
        self._wait_for_daemon()

    def _wait_for_daemon(self) -> None:
        """Wait for the daemon to come up.

        launchd reports success even for a job that dies at once, or waits for a click. systemd waits itself.
        """
        deadline = time.monotonic() + ANSWER_WAIT
        while time.monotonic() < deadline:
            with suppress(ShiftlogError):
                client.status(self.home, None)
                return
            time.sleep(0.2)
        raise ShiftlogError(
            "the service is installed, but its daemon does not answer. macOS may be asking for a permission "
            "on the Mac's own screen. If not, see `shiftlog logs`."
        )

    def uninstall(self) -> None:
        self._unload()
        self.file.unlink(missing_ok=True)

    def is_loaded(self) -> bool:
        return self.system.run("launchctl", "print", f"{self._domain}/{self.name}").code == 0

    def _unload(self) -> None:
        """Unload the job and wait until it has gone. bootout returns sooner, and bootstrap would fail."""
        if self.is_loaded():
            self.system.run("launchctl", "bootout", f"{self._domain}/{self.name}")
        deadline = time.monotonic() + _UNLOAD_WAIT
        while self.is_loaded():
            if time.monotonic() > deadline:
                raise ShiftlogError(f"launchd will not unload {self.name}.")
            time.sleep(0.2)


def for_system(home: Home, system: System, kind: str | None = None) -> Systemd | Launchd:
    """The service manager of this `kind`, "launchd" or "systemd", or else the system's own."""
    is_launchd = (kind or system.host.SERVICE_MANAGER) == "launchd"
    return Launchd(home, system) if is_launchd else Systemd(home, system)
