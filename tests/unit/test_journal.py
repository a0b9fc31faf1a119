"""The journal's tables."""

import pytest

from shiftlog.errors import ShiftlogError
from shiftlog.journal import retention
from shiftlog.journal.coverage import Covered
from shiftlog.journal.store import Journal
from shiftlog.shift.effects import SaveHandover
from shiftlog.shift.model import Handover, Reason
from shiftlog.shift.state import State


def test_the_journal_is_pruned(tmp_path):
    with Journal(tmp_path / "journal.db", owner="pat") as journal:
        journal.coverage.add_entry("dray", 1, {"repo": ["kept"]})
        for n in range(1, 301):
            journal.save("dray", State(), [SaveHandover(Handover(n, Reason.MANUAL, n))], n)
            journal.keep_text("dray", n, "seed", "text")
            journal.coverage.add_seed("dray", n, Covered({}))
            journal.coverage.mark_seed_read("dray")
        retention.prune(journal.db, before=51, now=301)
        assert [row.handover.number for row in journal.handovers()] == list(range(51, 301))
        assert journal.kept_text("dray", 100, "seed") is None and journal.kept_text("dray", 101, "seed")
        assert journal.db.read("SELECT count(*) FROM tips") == [(101,)]
        assert journal.coverage.tips_before("dray", 5) == {"repo": ["kept"]}


def test_an_old_sqlite_is_named(tmp_path, monkeypatch):
    monkeypatch.setattr("sqlite3.sqlite_version_info", (3, 34, 1))
    with pytest.raises(ShiftlogError, match=r"needs 3\.35"):
        Journal(tmp_path / "journal.db", owner="pat")
