"""--since and --until, with no daemon."""

NOTES = "".join(f"## 2026-01-0{day} 12:00\nParcel {day}\n\n" for day in (4, 5, 6))
ONE_DAY = ("--since", "2026-01-05", "--until", "2026-01-05")


def test_each_command_keeps_to_the_period_and_says_which(office):
    dray = office.hire()
    dray.notes.write_text(NOTES)
    page = office.home / "page.html"
    for command in ("notes dray", "recall parcel", "history dray", "board", "audit", "usage"):
        said = office.run(*command.split(), *ONE_DAY).stdout
        assert said.startswith("Since Mon 2026-01-05 00:00, until Tue 2026-01-06 00:00.\n"), command
    assert [entry["text"] for entry in office.json("notes", "dray", *ONE_DAY)["entries"]] == ["Parcel 5"]
    assert [hit["text"] for hit in office.json("recall", "parcel", *ONE_DAY)["hits"]] == ["Parcel 5"]
    assert "Since" not in office.run("audit", "--csv", *ONE_DAY).stdout
    office.run("report", "--until", "2026-01-05", "--output", page)
    assert "Parcel 5" in page.read_text() and "Parcel 6" not in page.read_text()
    assert "must be after" in office.run("board", "--since", "1d", "--until", "3d", code=2).stderr
