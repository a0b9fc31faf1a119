"""A released shiftlog, taken from this repository's history and run beside the new one."""

import io
import os
import subprocess
import sys
import tarfile
from pathlib import Path

import pytest

FIRST, LATEST = "38618c9", "b95316d"
CHECKOUT = Path(__file__).parents[2]


class Release:
    def __init__(self, commit, folder):
        archive = subprocess.run(["git", "archive", commit], cwd=CHECKOUT, capture_output=True)
        assert archive.returncode == 0, f"This needs a clone that has {commit}: git fetch --unshallow"
        self.source = folder / "source"
        with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as files:
            files.extractall(self.source, filter="data")
        subprocess.run([sys.executable, "-m", "venv", "--without-pip", folder / "venv"], check=True)
        site = next(folder.glob("venv/lib/*/site-packages"))
        (site / "release.pth").write_text(
            f"{self.source / 'daemon'}\n{os.path.dirname(pytest.__path__[0])}\n"
        )
        self.python = str(folder / "venv/bin/python")
        self.command = [self.python, "-m", "shiftlog"]

    def take_over(self, office):
        """Have the office run this release, with no key that the first one lacks. Returns the upgrade."""
        command, alerts = office.command, office.config["alerts"]
        office.command, office.config["alerts"] = self.command, {"command": alerts["command"]}
        office.save()

        def upgrade():
            office.command, office.config["alerts"] = command, alerts
            office.save()

        return upgrade

    def evaluate(self, code):
        return subprocess.run([self.python, "-c", code], capture_output=True, text=True, check=True).stdout
