"""report, metrics, CSV, --watch, colour, progress and completion."""

import csv
import html
import io
import re
import subprocess
import sys
from pathlib import Path

import pexpect
import pytest
from prometheus_client.parser import text_string_to_metric_families

from shiftlog import bundled
from support.month import make_up
from support.office import SHIFTLOG, until

pytestmark = pytest.mark.slow


def test_a_real_handover_in_the_report_and_its_progress(office):
    dray = office.running(habits={"on_request": "ignore"}, flush_timeout="6s")
    dray.repo.commit("Add <b>bold</b> prices")
    assert "dray: waiting for its notes ..." in office.run("restart", "dray", "--wait").stderr
    dray.handover()
    page = office.run("report", "--output", "-").stdout
    for part in (dray.requests()[0], dray.seeds()[1], "read it all", "Signed for"):
        assert html.escape(part) in page
    assert "<b>bold" not in page and page.index("was forced") < page.index("Timelines")
    assert 'class="commits"' in page and 'class="gap" x' in page


def test_a_report_of_nothing(office):
    office.hire(has_notes=False)
    assert "No restarts yet" in Path(office.json("report")["path"]).read_text()


def test_metrics_and_the_example_rules(office):
    office.config["metrics_file"] = "shiftlog.prom"
    make_up(office)
    samples = [
        one
        for family in text_string_to_metric_families(office.run("metrics").stdout)
        for one in family.samples
    ]
    values = {(one.name, *one.labels.values()): one.value for one in samples}
    assert (values["shiftlog_daemon_up",], values["shiftlog_handovers_total", "docs"]) == (0, 29)
    assert (values["shiftlog_needs_person", "sales"], values["shiftlog_needs_person", "docs"]) == (1, 0)
    assert all(one.name.startswith("shiftlog_") and "agent" in one.labels for one in samples[3:])
    rules = (bundled.folder("agents") / "examples/prometheus-rules.yml").read_text()
    assert set(re.findall(r"shiftlog_\w+", rules)) <= {one.name for one in samples}
    office.start()
    until((office.home / "shiftlog.prom").exists)
    assert "shiftlog_daemon_up 1.0" in (office.home / "shiftlog.prom").read_text()


def test_csv_cells_stay_text(office):
    make_up(office, '=HYPERLINK("x"), and more')
    rows = list(csv.DictReader(io.StringIO(office.run("audit", "sales", "--csv").stdout)))
    assert len(rows) == 29 and (rows[-1]["stop"], rows[-1]["found"]) == (
        "forced",
        '\'=HYPERLINK("x"), and more',
    )


@pytest.mark.parametrize("no_color", ["", "1"])
def test_watch_follows_changes_and_honours_no_color(office, no_color):
    dray = office.running()
    env = office.env | {"NO_COLOR": no_color}
    with pexpect.spawn(SHIFTLOG[0], [*SHIFTLOG[1:], "status", "--watch"], env=env, timeout=60) as terminal:
        terminal.expect("idle")
        office.run("send", dray.name, "dialog")
        terminal.expect("waiting for a person")
        assert (b"\x1b[1;31m" in terminal.before) == (not no_color)


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("sta", "status start"),
        ("attach d", "dray"),
        ("stop --n", "--now"),
        ("book dep", "dependents"),
        ("book add --gu", "--guarded"),
    ],
)
def test_completion_in_bash(office, line, expected):
    office.hire()
    script = (
        f'eval "$(shiftlog completion bash)"; COMP_WORDS=(shiftlog {line}); COMP_CWORD={len(line.split())}'
    )
    env = office.env | {"PATH": f"{Path(sys.executable).parent}:{office.env['PATH']}"}
    done = subprocess.run(
        ["bash", "-c", script + '; _shiftlog; echo "${COMPREPLY[@]}"'],
        env=env,
        capture_output=True,
        text=True,
    )
    assert done.stdout.strip() == expected
