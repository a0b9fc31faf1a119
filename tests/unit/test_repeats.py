"""Which passages `recall` takes for repeats."""

from datetime import UTC, datetime

import pytest

from shiftlog.recall import repeats
from shiftlog.recall.passages import Passage

MONDAY = datetime(2026, 10, 5, 3, 10, tzinfo=UTC).timestamp()


@pytest.mark.parametrize(
    "monday, tuesday, are_repeats",
    [
        ("[2026-10-05 03:00:01,123] ok", "[2026-10-06 03:00:07,9] ok", True),
        ("Report for Sun 4 Oct sent at 03:02", "Report for Mon 5 Oct sent at 03:05", True),
        ("Wrote db-20261005.tar", "Wrote db-20261006.tar", True),
        ("Mon Oct  5 03:00:01 UTC 2026 ok", "Tue Oct  6 03:00:02 UTC 2026 ok", True),
        ("2026-10-05 paid 120", "2026-10-06 paid 121", False),
        ("Paid Acme", "Paid Apex", False),
        ("Call at 15:00", "Call at 16:00", False),
        ("Delivery on 2026-11-02", "Delivery on 2026-11-09", False),
        ("Moved to 2026-10-05 15:00", "Moved to 2026-10-06 16:00", False),
        ("Paid the invoice of 2026-03-01", "Paid the invoice of 2026-04-01", False),
    ],
)
def test_only_stamps_may_differ(monday, tuesday, are_repeats):
    first, second = Passage(1, MONDAY, "job", monday), Passage(9, MONDAY + 86400, "job", tuesday)
    assert (repeats.key(first, "", UTC) == repeats.key(second, "", UTC)) == are_repeats
