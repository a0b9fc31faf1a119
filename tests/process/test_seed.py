"""The seed, from real repositories, with no daemon."""

import time

import pytest

pytestmark = pytest.mark.slow


def seed(office):
    return office.json("seed", "dray")


def test_it_has_each_commit_since_the_last_entry_in_order(office):
    dray = office.hire(after_pickup="Then rest.")
    dray.repo.commit("Before the entry", at=time.time() - 7200)
    sha = dray.repo.commit("Fix the café menu", {"menü.txt": "soup\n"}, at=time.time() - 60)
    before = dray.notes.read_bytes()
    made = seed(office)
    parts = [
        "[shiftlog:pickup] It is",
        str(dray.notes),
        "shiftlog pickup",
        "Your last entry",
        "Tester: Fix the café",
    ]
    parts += ["files: menü.txt", "+soup", "before you trust the notes", "shiftlog note", "Then rest."]
    places = [made["seed"].index(part) for part in parts]
    assert places == sorted(places) and made["seed"].endswith("Then rest.")
    assert made["commits"] == [sha] and "Before the entry" not in made["seed"]
    assert dray.notes.read_bytes() == before and not (office.home / "state/journal.db").exists()


@pytest.mark.parametrize("budget", [1000, 2000, 8000])
def test_it_fits_keeps_the_newest_and_says_what_it_cut(office, budget):
    dray = office.hire(seed_budget=budget)
    for n in range(60):
        dray.repo.commit(f"Change {n} " + "é" * 40, {f"f{n}": "text\n" * 50}, at=time.time() - 100 + n)
    text = seed(office)["seed"]
    overflow = office.home / "state/agents/dray/catch-up-preview.md"
    assert len(text.encode()) <= budget and str(overflow) in text
    assert all(f"Change {n} " in overflow.read_text() for n in range(60))
    if budget > 1000:
        assert "Change 59 " in text and "Change 0 " not in text
        assert f"{60 - text.count('Tester: Change')} older commits" in text


def test_a_huge_diff_does_not_keep_out_a_small_one(office):
    dray = office.hire()
    dray.repo.commit("Both", {"a.lock": "hash\n" * 50_000, "b.py": "small = True\n"})
    assert "+small = True" in seed(office)["seed"]


def test_a_stamp_from_the_future_hides_nothing(office):
    dray = office.hire()
    dray.write_notes(ago=-86400, text="Invented")
    sha = dray.repo.commit("After the invented stamp")
    assert seed(office)["commits"] == [sha]
