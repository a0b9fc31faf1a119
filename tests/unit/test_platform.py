"""The two sides of the platform, and what is said of a Mac's network."""

import importlib
import inspect
import os
import re
import unicodedata
from pathlib import Path

import pytest

import shiftlog
from shiftlog.alerts import network_failures
from shiftlog.incidents.incident import with_screen
from shiftlog.platform import host, linux, macos


def test_both_sides_have_the_same_names_and_signatures():
    def offered(side):
        return {
            name: inspect.isfunction(value) and str(inspect.signature(value))
            for name, value in vars(side).items()
            if name[0] != "_" and (name.isupper() or getattr(value, "__module__", "") == side.__name__)
        }

    assert offered(linux) == offered(macos)


def test_no_other_module_asks_which_system_it_is_on():
    package = Path(shiftlog.__file__).parent
    asks = (
        r"sys\.platform|(?m:^import platform)|sysname|darwin|psutil\.(MACOS|LINUX)|\"/proc|import "
        r"(linux|macos)"
    )
    asking = [path for path in package.rglob("*.py") if re.search(asks, path.read_text())]
    assert {path.parent.name for path in asking} == {"platform"}


def test_a_macs_paths_get_their_true_spelling(tmp_path, monkeypatch):
    decomposed = unicodedata.normalize("NFD", "Café")
    (tmp_path / "Code" / decomposed).mkdir(parents=True)
    (tmp_path / "Documents/Work").mkdir(parents=True)
    monkeypatch.setenv("HOME", str(tmp_path))
    typed = f"{tmp_path}/code/café/new.md"
    if not (tmp_path / "code").exists():  # on a disk that minds case, that is another path
        assert macos.true_spelling(typed) == typed
    monkeypatch.setattr(os.path, "lexists", lambda path: not path.endswith("new.md"))
    assert macos.true_spelling(typed) == f"{tmp_path}/Code/{decomposed}/new.md"
    assert macos.true_spelling(f"{tmp_path}/documents/work") == f"{tmp_path}/Documents/work"  # not listed


@pytest.fixture
def mac_advice(monkeypatch):
    monkeypatch.setattr(host, "NO_ROUTE_ADVICE", macos.NO_ROUTE_ADVICE)
    importlib.reload(network_failures)
    yield
    monkeypatch.undo()
    importlib.reload(network_failures)


def test_a_denied_local_network_is_named(mac_advice):
    said = network_failures.explain("POST http://nas/token-123: [Errno 65] No route to host")
    assert "Local Network" in said and "token" not in said
    assert "Local Network" in with_screen("Its turns fail.", "API Error: Unable to connect (EHOSTUNREACH)")
    assert "Local Network" not in with_screen("Its turns fail.", "API Error: 500")
