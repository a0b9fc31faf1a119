"""Which conversation `reopen` opens. What a real copy may do is in tests/harnesses/test_recovery.py."""

from shiftlog.home import Home
from shiftlog.journal.store import Journal
from shiftlog.shift.effects import SaveHandover
from shiftlog.shift.model import Handover, Reason
from shiftlog.shift.state import State
from support.seat import Seat

PROFILE = """
command = ["cat"]
ready = '> $'
transcript_format = "claude"
reopen_arguments = ["{transcript}"]
"""


def test_each_conversation_of_a_cleared_shift_can_be_reopened(office):
    (office.root / "cat.toml").write_text(PROFILE)
    office.hire(harness=str(office.root / "cat.toml"), command=["cat"])
    morning, noon, evening = paths = [office.root / name for name in ("morning", "noon", "evening")]
    for path in paths:
        path.write_text(f"Said at {path.name}")
    (office.home / "state").mkdir()
    with Journal(Home(office.home).journal, owner="UTC") as journal:
        for number, path in ((1, morning), (2, evening)):
            journal.save("dray", State(), [SaveHandover(Handover(number, Reason.CLEAR, 1e9 * number))], 0)
            journal.add_facts("dray", number, transcript=[str(path), "claude"], shift=7)
        other = {"transcript": str(noon), "format": "claude", "model": "", "shift": 7, "worked_at": 1.5e9}
        journal.add_facts("dray", 1, other_conversations=[other])
    for flags, path in (([], evening), (["--conversation", "1"], morning), (["--conversation", "2"], noon)):
        with Seat(office, "dray", "--shift", "7", *flags, command="reopen") as seat:
            seat.sees(f"Said at {path.name}")
            seat.sees("--conversation 3")
    assert "--conversation 3" in office.run("reopen", "dray", "--conversation", "0", code=1).stderr
