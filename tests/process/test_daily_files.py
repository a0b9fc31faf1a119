"""Notes that are a folder with a file for each day."""

import shutil
import time
from datetime import UTC, datetime

import pytest

from shiftlog.notes import days
from shiftlog.notes.reading import cutoff, receipts
from shiftlog.notes.writing import writer
from support.office import until

pytestmark = pytest.mark.slow

NOON = datetime(2026, 5, 4, 12, tzinfo=UTC).timestamp()


def day(ago):
    return time.strftime("%Y_%m_%d", time.gmtime(time.time() - ago * 86400))


@pytest.mark.parametrize(
    ("existing", "todays"),
    [
        ([], "2026-05-04.md"),
        (["2025_12_30.md", "README.md", "MEMORY.md"], "2026_05_04.md"),
        (["20251230.org"], "20260504.org"),
        (["2025-12-29.md", "2025-12-30-mailer.md"], "2026-05-04.md"),
        (["2025-12-29-login.md", "2025-12-30-mailer.md"], "2026-05-04.md"),
        (["log-2025-12-29.txt", "log-2025-12-30.txt"], "log-2026-05-04.txt"),
        (["2025/12/30.md"], "2026/05/04.md"),
        (["2025/2025-12/2025-12-30.md"], "2026/2026-05/2026-05-04.md"),
    ],
)
def test_todays_file_is_named_as_the_others_are(tmp_path, existing, todays):
    for name in existing:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text("- 09:00 Checked the inbox\n")
    assert days.file_for(tmp_path, NOON, UTC) == tmp_path / todays
    if existing:
        assert (
            cutoff.place(tmp_path, UTC, {}, NOON).cutoff == datetime(2025, 12, 30, 9, tzinfo=UTC).timestamp()
        )


def test_a_receipt_after_midnight_signs_for_yesterdays_code(tmp_path):
    midnight = NOON + 12 * 3600
    writer.add_entry(tmp_path, "dray", "Late work", midnight - 60, UTC)
    writer.mark_handover(tmp_path, "Handover", "ABCDEF", midnight - 5, UTC)
    writer.sign(tmp_path, "dray", "ABCDEF", "Found it", midnight + 5, UTC)
    (tmp_path / "2026-06-01.md").write_text("- 09:00 Dentist\n")
    dated = cutoff.place(tmp_path, UTC, {}, midnight + 10)
    assert "Found it" in (tmp_path / "2026-05-05.md").read_text() and dated.cutoff == midnight - 60
    assert receipts.find(dated.notes, "ABCDEF", ()).verified


def test_a_folder_through_a_handover_a_loss_and_a_search(office):
    folder = office.root / "work/dray/journals"
    dray = office.hire(notes=str(folder), has_notes=False, habits={"signs": False})
    folder.mkdir()
    for ago in range(1, 20):
        (folder / f"{day(ago)}.md").write_text(f"- 00:00 Checked the inbox\n- 00:01 Parcel {ago} left\n")
    writer.add_entry(folder, "dray", "Never on Sundays\n(pinned)", time.time() - 15 * 86400, UTC)
    assert len(office.json("notes", "--file", f"{folder}/")["entries"]) == 39
    shutil.copytree(folder, office.root / "copy")
    preview = office.run("add", "other", "--notes", "copy/", "--dry-run").stdout
    assert "Today's entries would go in" in preview and "39 entries" in preview
    office.start()
    dray.settled()
    named = [line for line in dray.seed().split("\n") if line.startswith(str(folder))]
    assert named[:3] == [str(folder / f"{day(ago)}.md") for ago in (15, 2, 1)] and len(named) == 4
    sign = "sh shiftlog pickup $(shiftlog read | sed -n 's/.*Pick-up code: //p' | tail -n 1) read"
    dray.tell(sign)
    dray.wait(receipt="verified")
    dray.restart()
    dray.tell(sign)
    row = dray.handover()
    assert (row["notes"], row["changed_files"]) == ("written", 0)
    assert office.json("recall", "Parcel 17")["hits"][0]["path"] == str(folder / f"{day(17)}.md")
    office.run("note", "--agent", "dray", "--unpin", "Sundays")

    dray.tell("sh git clean -fdq")
    until(lambda: office.alerts("notes-lost"))
    dray.tell("sh shiftlog note After the clean")
    assert folder.is_dir() and office.json("notes", "dray", "--restore") == {"restored": 40}
    assert (folder / f"{day(9)}.md").read_text() == "- 00:00 Checked the inbox\n- 00:01 Parcel 9 left\n"
    until(lambda: "notes-lost" not in dray.incidents())
