"""Another tool's files, as they are after being copied from a web page."""

import pytest

from shiftlog.book.importing import project_ledger, runbook


@pytest.mark.parametrize("space", [" ", "\xa0"])
def test_no_break_spaces_hide_no_rule_and_no_key(tmp_path, space):
    index, ledger = tmp_path / "index.md", tmp_path / "ledger.yaml"
    index.write_text("##_Rules\n-_Wait 5\xa0s\n1._Test\n".replace("_", space))
    ledger.write_text("entries:\n__-_id:_one\n____title:_Mailer\n".replace("_", space))
    rules = runbook.read(tmp_path, [])
    assert [rule.title.split() for rule in rules] == [["Wait", "5", "s"], ["Test"]]
    assert [(record.id, record.title) for record in project_ledger.read(ledger, [])] == [("one", "Mailer")]
