import os
from pathlib import Path

import pytest

from shiftlog.errors import ShiftlogError
from shiftlog.home import socket_path


@pytest.mark.parametrize("make", [Path.touch, lambda path: path.symlink_to("nowhere")])
def test_what_stands_in_place_of_the_folder_for_long_socket_paths_is_named(monkeypatch, make):
    nobody = 2**32 + os.getpid()  # so that no real user's folder is touched
    monkeypatch.setattr(os, "getuid", lambda: nobody)
    make(folder := Path(f"/tmp/shiftlog-{nobody}"))
    try:
        with pytest.raises(ShiftlogError, match="is not a private folder of yours"):
            socket_path(Path("/long" * 30))
    finally:
        folder.unlink()
