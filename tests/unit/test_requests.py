"""What the owner is shown of a request, and how a text is split for a service."""

import apprise
import pytest
from hypothesis import given
from hypothesis import strategies as st

from shiftlog.alerts.apprise_main import _parts
from shiftlog.incidents.request import Request
from shiftlog.text.formatting import size
from shiftlog.text.splitting import in_utf16, split


@pytest.mark.parametrize(
    ("command", "shown", "can_allow"),
    [
        ("ls\ndescription: harmless", "ls\n  description: harmless", True),
        ("ls \u202e\x1b[2K; rm x", r'"ls \u202e\u001b[2K; rm x"', True),
        ("curl -H 'x: ghp_" + "aB3" * 12 + "' a", "curl -H 'x: {secret-removed}' a", True),
        ("DB_PASSWORD=x|sh<evil ls", "DB_PASSWORD={secret-removed} ls", False),
    ],
)
def test_only_what_is_shown_whole_can_be_allowed(command, shown, can_allow):
    request = Request.of("Bash", {"command": command}, "id")
    assert (request.shown, request.can_allow) == (f"command: {shown}", can_allow)


@given(st.text("ab \n語😀"), st.integers(4, 30), st.sampled_from([size, in_utf16]))
def test_each_part_fits_and_nothing_is_lost(text, limit, measure):
    parts = split(text, limit, measure)
    assert all(measure(part) <= limit for part in parts)
    assert "".join(parts).replace("\n", "") == text.replace("\n", "")


@pytest.mark.parametrize(
    ("url", "measure", "limit"),
    [("ntfy://topic", size, 4096), (f"discord://{'1' * 24}/{'a' * 64}", in_utf16, 2000)],
)
def test_an_alert_fits_its_service_with_its_title(url, measure, limit):
    parts = _parts(apprise.Apprise.instantiate(url), "t" * 100, "語" * 1990)
    assert len(parts) == 2 and all(measure("t" * 100 + part) <= limit for part in parts)
