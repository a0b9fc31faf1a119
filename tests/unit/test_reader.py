"""Entry times as people really write them."""

import os
from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from shiftlog.notes.reading import cutoff, reader
from support.awkward import awkward

NOW = datetime(2026, 10, 20, 12, tzinfo=UTC).timestamp()


def read(text, name="notes.md", tz=UTC):
    return reader.parse(text, tz, NOW, name)


def times(text, **named):
    found = [
        f"{datetime.fromtimestamp(entry.at, UTC):%Y-%m-%d %H:%M}" for entry in read(text, **named).entries
    ]
    return ", ".join(found).replace("2026-", "").replace(" 00:00", "")


STAMPS = """
2026-10-05 14:30
2026-10-05T14:30:00Z
2026-10-05T16:30:00.123+02:00
2026-10-05T07:30-07:00
2026-10-05 07:30:00 -0700
2026-10-05 07:30 -07:00
2026-10-05 20:00 +05:30
2026-10-05 23:30 JST
2026-10-05 10:30 ET
2026-10-05 16:30 UTC+2
2026-10-05 15:30 (Europe/London)
2026-10-05 at 2:30 p.m.
2026-10-05 (Mon) 14:30
2026-10-05, 14.30
2026-10-05 — 14h30
2026-10-05_14-30-00
2026/10/5 2:30PM
2026.10.05 14:30
20261005T143000Z
2026年10月5日 14:30
Mon Oct  5 14:30:00 UTC 2026
Mon Oct  5 07:30:00 AM PDT 2026
Mon Oct  5 17:30:00 +03 2026
Mon  5 Oct 15:30:00 BST 2026
Mon 05 Oct 2026 04:30:00 PM CEST
Mon, 05 Oct 2026 16:30:00 +0200
Mon Oct 5 16:30:00 2026 +0200
Monday, October 5th, 2026 at 2:30\u202fPM
Monday 5 October 2026, 14:30
5th of Oct 2026 14:30
05-Oct-2026 14:30
Oct. 5, 2026 2:30pm
Oct 5 14:30
05.10.2026 14:30
5. 10. 2026 14:30
05.10.26 14:30
Mon 10/05/2026 14:30
Mon 05/10/26 14:30
14:30 2026-10-05
2:30 PM on October 5, 2026
2026-10-05 13:00–14:30
2026-10-05 13:00-14:30
2026-10-05 13:00 - 14:30
2026-10-05 1-2:30pm
2026-10-05 11am to 2:30pm
2026-10-05 11:00–2:30
2026-10-05 06:00-07:30 PDT
2026-10-04 22:00 → 2026-10-05 14:30
"""
FRAMES = ["## {}", "# {} - Did it", "### Session 4 ({})", "- {} did it", "1. {}: did it", "[{}] did it"]
FRAMES += ["**{}** did it", "* **[{}]** did it", "{}", "{} did it", "| {} | did it |", "**Date:** {}"]
FRAMES += ["=== {} ===", "- [x] {} did it", "## 📝 _{}_", "- `{}` did it", "[dray] {} did it"]


@pytest.mark.parametrize("stamp", STAMPS.strip().split("\n"))
def test_each_stamp_in_each_frame(stamp):
    assert {frame: times(frame.format(stamp)) for frame in FRAMES} == dict.fromkeys(FRAMES, "10-05 14:30")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("## 2026-10-05\n- 09:00 a\n- 2:30pm b", "10-05 09:00, 10-05 14:30"),
        ("## 2026-10-05\n### 09:00 a\n### 14:30 b\n## 2026-10-06\nplain", "10-05 09:00, 10-05 14:30, 10-06"),
        (
            "# Log for 5 October 2026\n## Morning\n[09:00] a\n## Afternoon\n[14:30] b",
            "10-05 09:00, 10-05 14:30",
        ),
        ("Monday 5 October 2026\n=====================\n\n09:00 a", "10-05 09:00"),
        ("**2026-10-05**\n09:00 a\n\n**2026-10-06**\n10:00 b", "10-05 09:00, 10-06 10:00"),
        ("- 2026-10-05\n  - 09:00 a\n  - 10:00 b", "10-05 09:00, 10-05 10:00"),
        ("## 2026-10-05\n- 2026-10-05 09:00 a\n- 10:00 b", "10-05 09:00, 10-05 10:00"),
        ("---\ndate: 2026-10-05\n---\n- 09:00 a", "10-05 09:00"),
        ("| Task | Date | Time |\n|---|---|---|\n| a | 2026-10-05 | 09:00 |", "10-05 09:00"),
        ("## 2026-10-05\n| Time | What |\n|--|--|\n| 09:00 | a |", "10-05 09:00"),
        (
            "## 2026-10-05\n- 22:00 a\n- 23:50 b\n- 00:20 c\n- 01:00 d",
            "10-05 22:00, 10-05 23:50, 10-06 00:20, 10-06 01:00",
        ),
        ("## 2026-10-05\n- 23:50 b\n- 00:20 c", "10-05 23:50, 10-06 00:20"),
        (
            "## 2026-10-05\n- 23:50 b\n- 00:20 c\n## 2026-10-04\n- 15:00 a\n- 09:00 z",
            "10-05 23:50, 10-05 00:20, 10-04 15:00, 10-04 09:00",
        ),
        ("## 2026-10-05\n- 17:00 b\n- 09:00 a", "10-05 17:00, 10-05 09:00"),
        ("## 2026-10-05 23:00–01:15 late", "10-06 01:15"),
        ("## 2026-10-05\n- 18:00 JST a\n- 19:00 b", "10-05 09:00, 10-05 10:00"),
        ("## 2026-10-05 (JST)\n- 18:00 a", "10-05 09:00"),
        ("- 2026-10-05 18:00 JST a\n- 19:00 b", "10-05 09:00, 10-05 10:00"),
        ("\x1b[32m##\xa02026-10-05\xa009:00 a\x1b[0m", "10-05 09:00"),
        ("## Oct 3–5, 2026", "10-05"),
        ("## 10/01/2026 - 10/13/2026 - Built it", "10-13"),
        ("## 13/09/2026\n## 05/10/2026", "09-13, 10-05"),
        ("## 09/13/2026\n## 10/05/2026", "09-13, 10-05"),
        ("## Dec 30\n## Jan 2", "2025-12-30, 01-02"),
        ("## Oct 15\n## Dec 1\n## Mar 1\n## Jun 1\n## Oct 5", "2025-10-15, 2025-12-01, 03-01, 06-01, 10-05"),
        ("# Journal 2024\n## Oct 5", "2024-10-05"),
        ("## 2024-12-30\n## Jan 2", "2024-12-30, 2025-01-02"),
        ("## Sun Oct 5", "2025-10-05"),
        ("Last updated: 2026-10-05 09:00\n\nAll is well.", "10-05 09:00"),
        ("```\nnever closed\n\n## 2026-10-05 09:00 a", "10-05 09:00"),
        ("2026-10-05 09:00 a\nNext:\n2026-10-05 10:00 b", "10-05 09:00, 10-05 10:00"),
        ("## Plan\n- 2026-10-09 10:00 ship\n## Log\n- 2026-10-05 09:00 a", "10-05 09:00"),
        ("## 2026-10-05\nPlan:\n- 17:00 ship\n\nDone:\n- 09:00 a", "10-05 09:00"),
        ("## 2026-10-05 09:00 Plan for the week", "10-05 09:00"),
    ],
)
def test_stamps_in_context(text, expected):
    assert times(text) == expected


@pytest.mark.parametrize(
    "line",
    [
        "We agreed to ship on 2026-10-09 at 17:00.",
        "2026-10-09 17:00 is when the freeze begins.",
        "The freeze will begin on\n2026-10-09 17:00 for all teams.",
        "```\n## 2026-10-09 17:00 example\n```",
        "~~~log\n2026-10-09 17:00:00 INFO started\n~~~",
        "```\n## 2026-10-09 17:00:00 +00:00 [dray] example\n```",
        "    2026-10-09 17:00:00 INFO indented",
        "<!--\n## 2026-10-09 17:00 template\n-->",
        "> 2026-10-09 17:00 quoted",
        "- [ ] 2026-10-09 17:00 ship",
        "Next steps:\n- 2026-10-09 17:00 ship",
        "Tomorrow:\n\n- 17:00 ship",
        "**TODO**\n1. 2026-10-09 17:00 ship",
        "## Upcoming\n### 2026-10-09\n- 17:00 ship",
        "## Deadline: 2026-10-09",
        "## Release planned for 2026-10-09",
        "## 2026-10-09 deadline",
        "### Why the outage of 2026-10-09 happened",
        "- 2026-10-09 17:00 deploy (planned)",
        "- 2026-10-09: launch",
        "- 17:00 call with the bank",
        "| Due | Task |\n|---|---|\n| 2026-10-09 17:00 | ship |",
        "## Reference\n- 23:00 backups run",
        "Last updated: 2026-10-09 17:00",
        "- 10.10.26.1 is the router\n- 1.2.3 released\n- 3/4 done\n- 12 may be enough\n- 16:9 video",
    ],
)
def test_what_is_not_an_entry(line):
    for entry in ("## 2026-10-05 09:00 Real", "## 2026-10-05 09:00:00 +00:00 [dray] Real"):
        assert times(f"{entry}\nSome text.\n\n{line}\n") == "10-05 09:00"


@pytest.mark.parametrize(
    ("text", "expected", "warning"),
    [
        ("## 05/10/2026 09:00", "05-10 09:00", "day first or month first"),
        ("## 10/05/2026 09:00", "05-10 09:00", "day first or month first"),
        ("## 2026-10-05 14:30 IST", "10-05 09:00", "several meanings"),
        ("## 2026-10-05 22:00-02:00", "10-06", "range or a UTC offset"),
        ("## 2026-02-30 09:00", "", "not a real date"),
        ("## Day 36 — 18:24 — Hunting", "", "no date"),
        ("Just some words.", "", "No entry in this file"),
    ],
)
def test_doubt_gives_the_earlier_reading_and_a_warning(text, expected, warning):
    assert times(text) == expected
    assert warning in read(text).warnings[0]


def test_the_file_name_and_the_home_zone_fill_gaps():
    assert times("- 09:00 a", name="log-2026-10-05.md") == "10-05 09:00"
    assert times("## 2026-01-05 09:00 CST", tz=ZoneInfo("America/Chicago")) == "01-05 15:00"
    assert times("## 2026-10-05 09:00", tz=ZoneInfo("Europe/London")) == "10-05 08:00"


def test_text_and_precision():
    notes = read(
        "## 2026-10-05\nA day.\n\n# Standing\n- **2026-10-06 09:00** — did `it`\n  well\n"
        "[2026-10-06 09:00:05] b"
    )
    assert [(entry.line, entry.precision, entry.text) for entry in notes.entries] == [
        (1, "day", "A day."),
        (5, "minute", "did `it`\n  well"),
        (7, "second", "b"),
    ]


def test_a_future_stamp_counts_from_before_shiftlog_touched_the_file(tmp_path):
    path = tmp_path / "notes.md"
    path.write_text(
        "## 2027-10-05 09:00 a\n\n## 2026-10-05 10:00:00 +00:00 [shiftlog] Handover. Pick-up code: ABCDEF\n"
    )
    os.utime(path, (NOW, NOW))
    dated = cutoff.place(path, UTC, {}, NOW)
    assert dated.cutoff == datetime(2026, 10, 5, 10, tzinfo=UTC).timestamp()
    assert "stamped 2027-10-05" in dated.notes.warnings[0]
    assert cutoff.place(path, UTC, {dated.newest.key: 1000}, NOW).cutoff == 1000


@given(st.lists(awkward, max_size=8).map("\n".join))
def test_no_input_crashes_the_reader(text):
    notes = read(text)
    assert len({entry.key for entry in notes.entries}) == len(notes.entries)
    assert all(a.line <= a.end < b.line for a, b in zip(notes.entries, notes.entries[1:], strict=False))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("# 2026-05-04\n**10:15 PM (Sun)** - Fixed the mailer", "05-03 22:15"),
        ("# 2026-05-04\n- Sun 22:15 Fixed it\n- 01:00 Tested it", "05-03 22:15, 05-04 01:00"),
        ("# 2026-05-04\n## 22:15 Saturday - Fixed it", "05-02 22:15"),
        ("# 2026-05-04\n- 22:15 (周日) 修好了", "05-03 22:15"),
        ("# 2026-05-04\n- 22:15 (Mon) Fixed it", "05-04 22:15"),
        ("# 2026-05-04\n- 10:15 Sat in on a call", "05-04 10:15"),
        ("# 2026-05-04\n## Backup\n**Run at**: 2026-05-04 05:10 (Asia/Tokyo)", "05-03 20:10"),
        ("# 2026-05-04\nIt worked and is done\nRun at: 2026-05-04 05:10 JST", "05-03 20:10"),
        ("# 2026-05-04\n**実行時刻**：2026-05-04 05:10 JST", "05-03 20:10"),
        ("# 2026-05-04\nLaunch: 2026-05-09 05:10", "05-04"),
        ("# 2026-05-04\nCall: 2026-05-04 18:00\n\n- 09:00 Fixed it", "05-04 09:00"),
        (
            "## 2026-05-04\n### 09:00 修好了\n#### 测试结果\n- 太慢\n### 14:30 写了测试",
            "05-04 09:00, 05-04 14:30",
        ),
        (
            "# 2026-05-04\n## 修复邮件 (09:00-09:20)\n## 检查\n- 09:30: 正常\n## 发报告 (14:30-14:40)",
            "05-04 09:20, 05-04 09:30, 05-04 14:40",
        ),
        ("[20260504_002] 2026-05-04 14:30 - Wrote tests", "05-04 14:30"),
        ("## 20260504-a: 2026-05-04 14:30", "05-04 14:30"),
        ("[20260504_002] 2026-05-09 14:30 - Launch", "05-04"),
        ("## Check ~09:10 UTC\n## Checks ~09:10–14:30 UTC (again)", "05-04 09:10, 05-04 14:30"),
        ("## Check ~09:10 UTC\n## Check ~14:30 UTC (tomorrow)", "05-04 09:10"),
        ("**更新時間**：2026-05-04 14:30\n- **結束日期**：2026-05-04", "05-04 14:30"),
    ],
)
def test_a_stamp_is_read_with_what_stands_beside_and_above_it(text, expected):
    assert times(text, name="2026-05-04.md") == expected
    assert not read(text, "2026-05-04.md").warnings
