"""`recall` and pinned entries, with no daemon."""

import os
import shutil
import time
from datetime import UTC, datetime

import pytest

from shiftlog.harness.transcripts.facts import ActionOutcome, Role
from shiftlog.history import folder, markdown
from shiftlog.history.events import Event, Kind
from shiftlog.messages.sender import Speaker


def remember(office, agent, shift, *turns, ago=0):
    """The owner and the agent speak in turn."""
    at, voices = time.time() - ago, [(Kind.MESSAGE, Speaker.OWNER), (Kind.REPLY, Speaker.AGENT)]
    return record(office, agent, shift, [Event(at, *voices[n % 2], text) for n, text in enumerate(turns)])


def record(office, agent, shift, events):
    path = office.home / "agents" / agent / "history" / folder.file_name(shift, events[0].at)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(markdown.title(agent, shift) + "".join(markdown.render(event, UTC) for event in events))
    return path


def recall(office, *words, **named):
    return [hit["text"] for hit in office.json("recall", *words, **named)["hits"]]


def test_it_covers_notes_archives_the_board_and_histories(office):
    dray, _ = office.hire(), office.hire("mole")
    dray.notes.write_text(
        "Undated: the boiler key is in the shed.\n\n## 2026-01-05 09:00\nBled the boiler.\n"
    )
    (dray.notes.parent / "notes-archive").mkdir()
    (dray.notes.parent / "notes-archive/2025-11.md").write_text("## 2025-11-02 10:00\nBoilers serviced.\n")
    office.run("post", "Boiler off at noon", env={"SHIFTLOG_AGENT": "mole"})
    path = remember(office, "mole", 1, "Who mends the boiler?", ago=3 * 86400)
    hits = office.json("recall", "boiler", "--limit", "9")["hits"]
    assert sorted((hit["source"], hit["agent"]) for hit in hits) == [
        ("board", "mole"), ("history", "mole"), *[("notes", "dray")] * 3
    ]  # fmt: skip
    hit = next(hit for hit in hits if hit["source"] == "history")
    assert hit["path"] == str(path) and path.read_text().split("\n")[hit["line"]] == "> Who mends the boiler?"
    assert recall(office, "boiler", "--since", "1d") == ["Boiler off at noon"]
    assert (
        len(recall(office, "boiler", "--agent", "mole")) == 2
        and len(recall(office, "boiler", "--limit", "1")) == 1
    )


def test_a_short_answer_is_shown_beside_its_question(office):
    office.hire()
    remember(
        office, "dray", 1, "Sort out the payroll", "Which bank should the wages leave from?", "The Dutch one"
    )
    remember(office, "dray", 2, *[f"Routine matter {n}" for n in range(20)])
    (hit,) = office.json("recall", "wages bank")["hits"]
    assert hit["text"].startswith("Which bank") and hit["after"] == "The Dutch one"
    assert "| (after, owner) The Dutch one" in office.run("recall", "wages").stdout


def test_ten_hits_show_no_passage_twice(office):
    office.hire()
    remember(office, "dray", 1, *[f"Parcel {n}" if n % 2 else f"Aside {n}" for n in range(40)])
    hits = office.json("recall", "parcel")["hits"]
    shown = [hit[part] for hit in hits for part in ("before", "text", "after") if hit[part]]
    assert len(hits) == 10 and len(shown) == len(set(shown)) > 10


@pytest.mark.parametrize("has_index", [True, False])
def test_repeats_are_one_hit_below_the_owners_words(office, has_index):
    office.hire()
    if not has_index:
        (office.home / "state").mkdir(exist_ok=True)
        (office.home / "state/cache").touch()

    def backup(day, outcome=ActionOutcome.DONE):
        at = time.time() - day * 86400
        output = f"{datetime.fromtimestamp(at, UTC):%FT%TZ} backup of day {min(day, 1)}"
        return Event(at, Kind.ACTION, Speaker.AGENT, "backup", outcome, output, Role.RUN, "Bash")

    days = [backup(day) for day in range(40)]
    record(office, "dray", 2, [*days, backup(50, ActionOutcome.FAILED)])
    remember(office, "dray", 1, "Please keep the backup on the second disk from now on", ago=60 * 86400)
    hits = office.json("recall", "backup")["hits"]
    assert [(hit["by"], hit["outcome"], hit["count"], hit["ended"]) for hit in hits] == [
        ("owner", None, 1, None),
        *[("agent", *rest, None) for rest in (("done", 1), ("done", 39), ("failed", 1))],
    ]
    assert days[1].output in hits[2]["text"] and "39 times" in office.run("recall", "backup").stdout


@pytest.mark.parametrize(
    "text, query",
    [
        ("明天上午把发票寄给王经理", "发票"),
        ("請求書は金曜日までに送ってください", "金曜日"),
        ("พรุ่งนี้ส่งใบแจ้งหนี้ให้ลูกค้า", "ใบแจ้งหนี้"),
        ("कल सुबह किराया भेज देना", "किराया"),
        ("Die Rechnung für das Café", "cafe"),
        ('Use "NEAR(a b)" AND -x* on col:umn', 'NEAR( "AND* col:'),
        ("What about it?", "what about"),
    ],
)
def test_any_script_is_found_and_no_query_is_syntax(office, text, query):
    office.hire()
    for shift, said in enumerate([text, "今天发货 कर रहा", "Something else"], 1):
        remember(office, "dray", shift, said)
    assert recall(office, query) == [text]


def test_the_index_follows_the_files_and_can_be_damaged_or_deleted(office):
    office.hire()
    path, index = remember(office, "dray", 1, "alpha"), office.home / "state/cache/recall.db"
    assert recall(office, "alpha") == ["alpha"]
    path.write_text(path.read_text().replace("alpha", "gamma"))
    assert recall(office, "alpha") == [] and recall(office, "gamma") == ["gamma"]
    index.write_bytes(os.urandom(9000))
    assert recall(office, "gamma") == ["gamma"]
    path.unlink()
    assert recall(office, "gamma") == []
    assert "no word" in office.run("recall", "?!", code=2).stderr


def test_with_no_place_for_an_index_it_still_searches(office):
    office.hire()
    remember(office, "dray", 1, "alpha")
    recall(office, "alpha")
    shutil.rmtree(office.home / "state/cache")
    (office.home / "state/cache").touch()
    assert recall(office, "alpha") == ["alpha"]


@pytest.mark.slow
def test_a_pinned_entry_stays_until_it_is_unpinned(office):
    dray = office.hire(notes_budget=600)
    office.run("note", "--agent", "dray", "--pin", "Never email Acme\nby order of the owner")
    office.run("note", "--agent", "dray", "--pin", "Never email before nine")
    office.start()

    def fill_and_hand_over():
        dray.wait(receipt="verified")
        for number in range(8):
            office.run("note", "--agent", "dray", f"Routine {number} " + "x" * 80)
        dray.hand_over()

    fill_and_hand_over()
    assert "Acme" in dray.notes.read_text() and "Routine 0" not in dray.notes.read_text()
    assert "several pinned" in office.run("note", "--agent", "dray", "--unpin", "never email", code=1).stderr
    office.run("note", "--agent", "dray", "--unpin", "email acme")
    fill_and_hand_over()
    assert "Acme" not in dray.notes.read_text() and "before nine" in dray.notes.read_text()
    assert recall(office, "Acme")[0].startswith("Never email Acme") and not office.alerts("notes-lost")
