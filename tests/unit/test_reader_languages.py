"""Notes in other languages and layouts: org, JSON Lines, labels, and times whose order tells their day."""

import json
import random
import subprocess
import sys
from datetime import UTC, datetime, timedelta

import pytest
from babel.dates import format_date

from shiftlog.notes import marks
from shiftlog.notes.reading import json_lines, reader
from shiftlog.notes.writing import writer

LATER = "2026-05-20T12:00"
DAY = "2026-05-04.md"
OWN = "## 2026-05-01 09:00:00 +00:00 [dray] Title"


def seconds(moment):
    return datetime.fromisoformat(moment).replace(tzinfo=UTC).timestamp()


def read(text, name="log.md", written=LATER):
    return reader.parse(text, UTC, seconds(written), name)


def newest(text, name="log.md", written=LATER):
    at = max((entry.at for entry in read(text, name, written).entries), default=None)
    return at and f"{datetime.fromtimestamp(at, UTC):%Y-%m-%d %H:%M}".removeprefix("2026-").removesuffix(
        " 00:00"
    )


@pytest.mark.parametrize("written", ["2026-05-04T18:00", "2026-05-05T06:00", LATER])
@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            "## Backups\n- 23:10: Checked.\n\n## Mailer (00:20-00:30)\n\n## Report sent (14:30-14:40)",
            "05-04 14:40",
        ),
        ("- 23:10 Checked.\n\n## 00:20 Fixed\n\n## 09:15 Wrote\n\n## 14:40 Sent", "05-04 14:40"),
        ("- 21:00 a\n- 22:00 b\n- 23:10 c\n- 09:15 d\n- 14:40 e", "05-04 14:40"),
        ("- 23:10 a\n- 00:20 b\n- 09:15 c", "05-04 09:15"),
        ("- 14:40 a\n- 09:15 b\n- 00:20 c\n- 23:10 d", "05-04 14:40"),
    ],
)
def test_last_night_at_the_start_of_a_day(text, expected, written):
    text = f"# 2026-05-04\n\n{text}\n"
    assert newest(text, DAY, written) == expected
    assert "the night before" in read(text, DAY, written).warnings[0]


@pytest.mark.parametrize(
    ("text", "expected", "warns"),
    [
        ("- 09:00 修好了登录\n\n## 待办\n- 16:00 发布", "05-04 09:00", False),
        ("- 09:00 Korjattu\n\n## Tehtävät\n- 16:00 Julkaisu", "05-04 09:00", True),
        ("## Tehtävät\n- 16:00 Julkaisu\n## Tehty\n- 09:00 Korjattu", "05-04 09:00", True),
        ("## 上午\n- 09:00 修好了登录\n## 下午\n- 16:00 发布了", "05-04 16:00", False),
        ("- 09:00 Fixed the mailer\n## Release\n- 16:00 Shipped", "05-04 16:00", False),
    ],
)
def test_a_heading_in_another_language_may_be_a_plan(text, expected, warns):
    text = f"# 2026-05-04\n\n{text}\n"
    assert (newest(text, DAY), bool(read(text, DAY).warnings)) == (expected, warns)


STAMPS = """
4. Mai 2026, 14:30
Montag, 4. Mai 2026 um 14:30 Uhr
Mo 4. Mai 16:30:00 CEST 2026
Montag 04.05.2026 14:30
lundi 4 mai 2026 à 14h30
lunes, 4 de mayo de 2026, 14:30
segunda-feira, 4 de maio de 2026 às 14:30
4 maggio 2026 14.30
4 мая 2026 г., 14:30
2026. május 4. 14:30
4 Mayıs 2026 14:30
4 मई 2026 14:30
4 tháng 5, 2026 14:30
2026年5月4日（月）14:30
2026年5月4日 星期一 14:30
2026年5月4日 14時30分
2026년 5월 4일 (월) 14:30
2026-05-04 Mo 14:30
2026-05-04 23:30 [JST]
2026-05-04 23:30（JST）
2026-05-04 22:30 (+08:00)
"""


@pytest.mark.parametrize("stamp", STAMPS.strip().split("\n"))
def test_each_stamp_in_each_frame(stamp):
    frames = [
        "## {}",
        "### Sitzung 4 ({})",
        "- {} fertig",
        "**{}** fertig",
        "{}",
        "| {} | fertig |",
        "- **Zeit**: {}",
    ]
    assert {frame: newest(frame.format(stamp)) for frame in frames} == dict.fromkeys(frames, "05-04 14:30")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("### 6. Februar 2026\nTests geschrieben.\n\n### 4. März 2026\nAnmeldung repariert.", "03-04"),
        ("### Février 2026\n\n#### **3 février : tests**\nÉcrits.", "02-03"),
        ("### Janvier 2025\n\n#### 1er janvier : tests\nFaits.", "2025-01-01"),
        ("## mar. 6 janv. 2026", "01-06"),
        ("## 4 października 2025\n## 4 listopada 2025", "2025-11-04"),
        ("## 4 listopada 2025", "2025-10-04"),
        ("# 記録\n\n- **開始**: 2026-05-04 09:00\n\n### 09:10 - 設定\n\n### 10:40 - テスト", "05-04 10:40"),
        (
            "# Log\n\n- **Started**: 2026-05-04 09:00\n\n## Work\n### 09:10 - a\n\n### 10:40 - b",
            "05-04 10:40",
        ),
        ("# 交接\n\n**時間**：2026-05-04 14:30 UTC+8\n\n登入修好了。", "05-04 06:30"),
        ("## 記録：2026-05-04 14:30 設定", "05-04 14:30"),
        (
            "## Done\n- **Session 2026-05-02 fixes:** the mailer\n- **Session 2026-05-04:** wrote tests",
            "05-04",
        ),
        ("- Fixed the mailer\n  date:: 2026-05-04", "05-04"),
        ("Määräaika: 2026-05-10\nPäivä: 2026-05-04", "05-04"),
        ("Määräaika: 2026-06-10", None),
        ("## 2026-05-04\nMääräaika: 2026-05-10 09:00\n## Frist: 10. Mai 2026", "05-04"),
        ("We agreed to ship on 2026-05-10: fine.\n- Ship by 2026-05-10: fine", None),
        ("Monday 4 May 2026\n- 09.05 Fixed the mailer\n- 16.20 Wrote tests", "05-04 16:20"),
        ("## 2026-05-04\n### 10.05 Fixed the mailer\n### 15.00-16.20 Wrote tests", "05-04 16:20"),
        ("## 2026-05-04\n- 12.50 EUR for lunch\n- 16.20 EUR for a taxi", "05-04"),
        ("## 2026-05-04\n- 12.50 lunch\n- 16.20 taxi", "05-04"),
        ("## 2026-05-04\n- 3.11 Works\n- 3.12 Works\n## 2026-05-03\n- 22.04 Ubuntu", "05-04"),
    ],
)
def test_layouts(text, expected):
    assert newest(text) == expected


def test_a_file_with_no_stamp_is_dated_by_its_name():
    assert newest("- Fixed the mailer", "2026_05_04.md") == "05-04"
    assert newest("- Ship it", "2026_06_04.md") is None
    assert len(read(f"- Fixed the mailer\n\n{OWN}\n", "2026_05_01.md").entries) == 2


@pytest.mark.parametrize(
    "record",
    [
        {"date": "2026-05-04", "time": "14:30", "due": "2026-05-09"},
        {"summary": "Ship on 2026-05-09", "timestamp": "2026-05-04T16:30:00+02:00"},
        {"ts": 1777905000000},
        {"erstellt": "2026-05-04 14:30", "bis": "2026-05-09 10:00"},
    ],
)
def test_json_lines(record):
    text = f'{{"date": "2026-05-02", "summary": "a"}}\n{json.dumps(record)}\n{{"date": "2026-05-1'
    assert newest(text, "worklog.jsonl") == newest(text, "worklog.txt") == "05-04 14:30"
    assert newest(f"{OWN}\n{text}", "worklog.jsonl") == "05-04 14:30"


def test_json_lines_are_known_by_name_or_content(tmp_path):
    (tmp_path / "log").write_text('{"date": "2026-05-02"}\n')
    (tmp_path / "notes.md").write_text("{braces} are text\n")
    names = ["log", "new.jsonl", "notes.md", "."]
    assert [json_lines.is_file(tmp_path / name) for name in names] == [True, True, False, False]


CLOCKED = (
    "* TODO Mailer\n  SCHEDULED: <2026-05-09 Sa 10:00>\n  :LOGBOOK:\n"
    "  CLOCK: [2026-05-06 mer. 18:00]--[2026-05-06 mer. 19:30] =>  1:30\n  :END:\n"
)


@pytest.mark.parametrize(
    "text",
    [
        "* Log\n** [2026-05-06 Mi 19:30]\n   Tests geschrieben.",
        "* 2026-05-06 Mittwoch\n** 19:30 Tests\n** TODO 21:00 Mehr",
        "* DONE Mailer\n  CLOSED: [2026-05-06 水 19:30]",
        "* [2026-05-06 Wed 19:30] a\n#+begin_src\n2026-05-09 10:00 output\n#+end_src\n# 2026-05-09 comment",
        CLOCKED,
        f"{OWN}\n\n{CLOCKED}",
    ],
)
def test_org(text):
    assert newest(text, "journal.org") == "05-06 19:30"


@pytest.mark.parametrize(
    "top",
    [":PROPERTIES:\n:ID: 1\n:END:\n#+title: Log\n", "# -*- mode: org -*-\n#+TITLE: Log\n\n#+STARTUP: fold\n"],
)
def test_a_receipt_goes_below_the_top_of_an_org_file(tmp_path, top):
    path = tmp_path / "journal.org"
    path.write_text(top + CLOCKED)
    writer.mark_handover(path, "Handover", "ABCDEF", seconds(LATER), UTC)
    writer.sign(path, "dray", "ABCDEF", "All well.", seconds(LATER), UTC)
    assert path.read_text().startswith(top + "Picked up ")
    assert len(read(path.read_text(), path.name).receipts) == 1


BODY = [
    "### 4. März 2026",
    "- 4 mai 2026 14:30 fait",
    "**時間**：2026-05-04 14:30",
    "### 記録：2026-05-04 設定",
    "- **Session 2026-05-04:** tests",
    "### 09.05 Fixed",
    '{"date": "2026-05-04"}',
    "CLOCK: [2026-05-06 Mi 19:30]",
    "* a bullet",
]


@pytest.mark.parametrize("name", ["log.md", "log.org"])
@pytest.mark.parametrize("row", BODY)
def test_an_entry_with_no_backslashes_stays_whole(row, name):
    assert [entry.text for entry in read(f"{OWN}\n\n{row}\n", name).entries] == [f"Title\n\n{row}"]


@pytest.mark.parametrize("name", ["log.md", "log.org", "log.jsonl"])
def test_what_is_written_reads_back_among_foreign_entries(name):
    text = "\n\n".join(["Title", *BODY, CLOCKED.strip(), "* Done [2026-05-06 Mi]"])
    above = "- 1 mars 2026 09:00 fait\n\n### 2. März 2026\n\n"
    notes = read(above + writer.entry_text("dray", text, seconds(LATER), UTC), name)
    assert notes.entries[-1].text == text
    assert not marks.could_mislead("- 12 files changed")


def test_a_foreign_heading_after_our_entry_counts_in_a_file_of_such_headings():
    assert newest(f"### 2. März 2026\n\n{OWN}\n\n### 4. Mai 2026\n") == "05-04"


@pytest.mark.parametrize("year", ["1970", "9000"])
def test_our_own_heading_with_an_absurd_year_gives_a_warning(year):
    assert "before 1971 or after 8999" in read(OWN.replace("2026", year)).warnings[0]


def test_english_notes_do_not_load_the_locale_data():
    text = "# Roadmap 2026\n## 2026-05-04 deploy 14:30\n### 1. Setup\n- 12 files\nStep 3 failed — the café"
    code = (
        "import datetime, sys; from shiftlog.notes.reading import reader\n"
        "from shiftlog.notes.writing import writer\n"
        f"reader.parse({text!r}, datetime.UTC, 2e9); writer.escaped({text!r}.split('\\n'))\n"
        "sys.exit('babel' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


# Words for work that was done, and for work to do. Some of the latter are in no list of the reader's.
WORDS = {
    "en": ("Fixed the mailer", "Next steps"),
    "de": ("Anmeldung geändert", "Später"),
    "fr": ("Tests écrits", "À faire"),
    "es": ("Se arregló el correo", "Lo que queda"),
    "pl": ("Naprawiono błąd", "Na później"),
    "hr": ("Popravljena greška", "Za poslije"),
    "fi": ("Lisätty testejä", "Tehtävät"),
    "ru": ("Исправлен вход", "Осталось"),
    "tr": ("Giriş düzeltildi", "Kalan işler"),
    "ja": ("設定を直した", "残り"),
    "ko": ("설정을 고침", "남은 것"),
    "zh": ("修好了登录", "待办"),
}
LAYOUTS = ["headings", "bullets", "labels", "days", "dotted days", "org", "json"]


def generated(rng, language, layout):
    """The name and text of a file, and the time of its newest entry."""
    done, to_do = WORDS[language]
    width = rng.choice(["long", "full"])
    first = datetime(2025, 1, 1, tzinfo=UTC) + timedelta(days=rng.randrange(400))
    days = [first + timedelta(days=n) for n in sorted(rng.sample(range(60), rng.randint(1, 4)))]
    rows = []
    for day in days:
        date = format_date(day, width, language)
        times = [day + timedelta(minutes=n) for n in sorted(rng.sample(range(480, 1020), rng.randint(2, 4)))]
        if layout.endswith("days"):
            rows += ["", f"## {date}"]
            if layout == "days" and rng.random() < 0.3:
                rows.append(f"- 23:10 {done}")  # the night before
        for at in times:
            weekday = format_date(at, "EEE", language)
            rows.append(
                {
                    "headings": f"## {date} {at:%H:%M}\n{done}\n",
                    "bullets": f"- {date} {at:%H:%M} {done}",
                    "labels": f"## {done}\n**{done.split()[0]}**: {date} {at:%H:%M}\n"
                    f"**{to_do}**: {day:%F} 22:00\n",
                    "days": f"- {at:%H:%M} {done}",
                    "dotted days": f"- {at:%H.%M} {done}",
                    "org": f"* {done}\nCLOCK: [{at:%F} {weekday} 07:00]--[{at:%F} {weekday} {at:%H:%M}]",
                    "json": json.dumps({"time": at.isoformat(), to_do: f"{day:%F} 22:00"}),
                }[layout]
            )
        if layout == "days" and rng.random() < 0.5:
            rows += [f"### {to_do}", f"- 17:30 {done}"]
    return "log.org" if layout == "org" else "log.md", "\n".join(rows), times[-1].timestamp()


@pytest.mark.parametrize("language", WORDS)
def test_the_cutoff_is_never_later_than_the_newest_entry(language):
    rng, exact, runs = random.Random(language), 0, 10
    for layout in LAYOUTS * runs:
        name, text, truth = generated(rng, language, layout)
        notes = reader.parse(text, UTC, truth + rng.choice([60, 10**5, 10**7]), name)
        cutoff = max((entry.at for entry in notes.entries), default=0)
        assert cutoff <= truth, text
        exact += cutoff == truth
    assert exact >= 0.8 * runs * len(LAYOUTS)  # reading nothing would never be late
