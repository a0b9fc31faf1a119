"""The journal's tables."""

import time

from shiftlog.journal import retention
from shiftlog.journal.store import Journal
from shiftlog.shift.effects import SaveHandover
from shiftlog.shift.model import Handover, Reason
from shiftlog.shift.state import State


def test_the_journal_is_pruned(tmp_path):
    with Journal(tmp_path / "journal.db", own=True) as journal:
        journal.add_tips("dray", 1, "entry", {"repo": ["kept"]})
        for n in range(1, 301):
            journal.save("dray", State(), [SaveHandover(Handover(n, Reason.MANUAL, n))], time.time())
            journal.keep_text("dray", n, "seed", "text")
            journal.add_tips("dray", n, "delivered", {})
        retention.prune(journal.db, before=51)
        assert [row.handover.number for row in journal.handovers()] == list(range(51, 301))
        assert journal.kept_text("dray", 100, "seed") is None and journal.kept_text("dray", 101, "seed")
        assert journal.db.read("SELECT count(*) FROM tips") == [(101,)]
        assert journal.tips_before("dray", 5) == {"repo": ["kept"]}
