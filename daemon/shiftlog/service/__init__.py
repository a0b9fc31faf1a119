"""launchd, systemd, and the checks of `doctor`."""
