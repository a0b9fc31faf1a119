"""`add`."""

import pytest

from shiftlog.config import load
from shiftlog.home import Home


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_add_keeps_every_byte_of_the_config(office, encoding):
    before = '# café\r\n[defaults]  # mine\r\nquiet_for = "1m"'.encode(encoding)
    (office.home / "shiftlog.toml").write_bytes(before)
    office.run("add", "dray", "--harness", "generic", "--", "my chat", 'say "hi"', "{seed}")
    assert (office.home / "shiftlog.toml").read_bytes().startswith(before)
    assert load.load(Home(office.home)).agents["dray"].command == ("my chat", 'say "hi"', "{seed}")


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        (["dray"], "already an agent"),
        (["a/b"], "will not do"),
        (["new", "--cwd", "/no/such"], "is not a folder"),
        (["new", "--restart-at", "noonish"], "not a time"),
    ],
)
def test_a_refused_add_changes_nothing(office, arguments, expected):
    office.hire()
    before = (office.home / "shiftlog.toml").read_bytes()
    assert expected in office.run("add", *arguments, code=2).stderr
    assert (office.home / "shiftlog.toml").read_bytes() == before
