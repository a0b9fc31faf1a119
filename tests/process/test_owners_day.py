"""`digest`, `usage`, a phone's width, and alerts that respect sleep."""

import csv
import io
import time

import pytest
from wcwidth import wcswidth

from shiftlog.incidents.kinds import IncidentKind
from shiftlog.journal.store import Journal
from shiftlog.journal.usage import ConversationCost, Spent
from support.office import json_lines, until
from support.seat import Seat

pytestmark = pytest.mark.slow


def around_now():
    return "-".join(time.strftime("%H:%M", time.gmtime(time.time() + hours * 3600)) for hours in (-1, 1))


def test_the_digest_tells_the_work_and_fits_a_phone(office):
    long_name = "the-night-desk-of-the-shop-on-the-corner"
    other = office.hire(long_name, jobs=[{"name": "morning inbox", "at": "08:00", "say": "Look"}])
    dray = office.running(habits={"signs": False})
    dray.write_notes(ago=3 * 86400, text="Long ago")
    entry = "Parser done\n  See /a/very/long/path/" + "x" * 60 + "\n" + "請求書を送りました" * 8 + " <b>"
    dray.run("note", entry)
    dray.repo.commit("Mend the parser")
    (other.repo.path / ".git/HEAD").write_text("nonsense")
    code = dray.notes.read_text().rpartition("Pick-up code: ")[2][:6]
    office.run("pickup", "--agent", "dray", code, "Found: all well. Next: the docs.")
    office.run("ask", "--agent", "dray", "May I delete the old invoices, or should they be kept for a year?")
    until(lambda: dray.wait(receipt="verified") and "question" in dray.incidents())

    digest = office.json("digest")
    unread, day = digest["agents"]
    assert [item["kind"] for item in digest["waiting"]] == ["question"]
    assert [one["text"] for one in day["entries"]] == ["Old entry", entry] and day["next"] == "the docs."
    assert [one["subject"] for one in day["commits"]] == ["Mend the parser"] and day["usage"]["cost"] is None
    assert "commits could not be read" in unread["missing"][0]
    assert len(office.json("digest", "--since", "4d")["agents"][1]["entries"]) == 3
    page = office.run("report", "--output", "-").stdout
    assert (
        page.index("May I delete") < page.index("Parser done") < page.index("Timelines")
        and "&lt;b&gt;" in page
    )

    dray.habits()
    dray.hand_over()
    for words in (["status"], ["status", "dray"], ["status", long_name], ["digest"], ["audit"]):
        shown = office.run(*words, env={"COLUMNS": "45"}).stdout
        assert max(map(wcswidth, shown.split("\n"))) <= 45, shown
    with Seat(office, command="status", size=(60, 45)) as seat:
        assert seat.exit_code() == 0 and "clean, notes" in seat.read()


def test_notes_since_in_full_and_from_the_archive(office):
    dray = office.hire(notes_budget=500, has_notes=False)
    for days in range(9, 0, -1):
        dray.write_notes(ago=days * 86400, text=f"Day {days}\n" + "More. " * 30 + f"End {days}")
    office.start()
    dray.settled()

    def titles(*flags):
        return [entry["text"][4] for entry in office.json("notes", "dray", *flags)["entries"]]

    assert (titles(), titles("--since", "84h"), titles("--archive")) == (
        ["1"],
        list("321"),
        list("987654321"),
    )
    assert "End 1" in office.run("notes", "dray", "--full").stdout


def test_usage_by_day_with_money_that_is_known_or_not(office):
    office.config["prices"] = {"priced": {"input": 3.0, "output": 15.0}}
    office.config["timezone"] = "Asia/Kathmandu"
    dray = office.running()
    now = time.time()
    with Journal(office.home / "state/journal.db") as journal:
        rows = [
            Spent(now, "priced", "a", False, 1_000_000, 0, 0, 100_000),
            Spent(now, "priced", "a", True, 100_000, 0, 0, 0),
            Spent(now - 86400, "told", "b", False, 300, 0, 0, 0),
            Spent(now - 2 * 86400, "told", "b", False, 100, 0, 0, 0),
            Spent(now - 3 * 86400, "priced", "c", False, 10, 5, 0, 0),
        ]
        journal.usage.add("dray", rows)
        journal.usage.set_cost("dray", ConversationCost("b", "told", 400, 0, 0, 0, 2.0))
    used = office.json("usage")
    assert [day["cost"] for day in used["days"]] == [None, 0.5, 1.5, 4.8]
    assert (used["total"]["cost"], used["total"]["known_cost"], used["handovers"]["cost"]) == (None, 6.8, 0.3)
    assert "$6.80 for those that have a price" in office.run("usage", "dray").stdout
    assert [row["cost"] for row in csv.DictReader(io.StringIO(office.run("usage", "--csv").stdout))][:2] == [
        "",
        "0.5",
    ]
    assert dray.status()["usage"]["input"] == 1_100_000 and "$4.80" in office.run("status", "dray").stdout
    assert 'shiftlog_today_tokens{agent="dray",kind="output"} 100000' in office.run("metrics").stdout


def test_quiet_hours_channels_and_all_clears(office):
    asked = office.root / "asked.jsonl"
    channel = {"command": ["sh", "-c", 'cat >> "$0"', str(asked)], "kinds": ["question"]}
    office.config["alerts"] |= {"quiet_hours": around_now(), "all_clears": "urgent", "channels": [channel]}
    office.running()
    with Journal(office.home / "state/journal.db") as journal:
        for kind in (IncidentKind.QUESTION, IncidentKind.UNDELIVERED, IncidentKind.STUCK):
            journal.incidents.open("x", kind, f"It is {kind}.", time.time())
        for kind in (IncidentKind.UNDELIVERED, IncidentKind.STUCK):
            journal.incidents.close("x", kind, "Over.", time.time())
    until(lambda: office.alerts("cleared"))
    assert [alert["kind"] for alert in office.alerts()] == ["stuck", "cleared"] and not asked.exists()

    office.stop()
    office.config["alerts"]["quiet_hours"] = "off"  # morning comes
    office.save()
    office.start()
    until(lambda: office.alerts("question") and json_lines(asked))
    office.run("dismiss", office.alerts("question")[0]["id"])
    until(lambda: office.sql("SELECT 1 FROM channels, settings WHERE value + 0 = turn")[1:])
    assert [alert["kind"] for alert in office.alerts()] == ["stuck", "cleared", "question"]
    assert len(json_lines(asked)) == 1 and "x undelivered" in office.run("digest").stdout


def test_init_writes_the_quiet_settings(office):
    from shiftlog.config.load import load
    from shiftlog.home import Home

    assert (load(Home(office.home)).alerts.quiet_hours, load(Home(office.home)).alerts.all_clears) == (
        None,
        "all",
    )
    (office.home / "shiftlog.toml").unlink()
    office.run("init")
    alerts = load(Home(office.home)).alerts
    assert alerts.all_clears == "urgent" and alerts.quiet_hours.start.hour == 22
