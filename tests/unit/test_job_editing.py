"""Adding and removing jobs, in configs as people write them."""

import pytest

from shiftlog.config import edit, load
from shiftlog.home import Home
from shiftlog.times import timetable

OLD = '{ name = "old", at = "6am", say = "Old" }'
TABLE = '[[agents.dray.jobs]]\nname = "old"\nat = "6am"\nsay = """\nOld\n"""\n'
IVY = '\n# about ivy\n[agents.ivy]\ncwd = "/"  # hers\n'


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
@pytest.mark.parametrize(
    "source",
    [
        f'# top\n[agents.dray]\ncwd = "/"\n\n# daily\n{TABLE}{IVY}',
        f'# top\n[agents.dray]\ncwd = "/"\njobs = [\n  # daily\n  {OLD},\n]\n{IVY}',
        f'# top\n[defaults]\n# daily\njobs = [{OLD}]\n[agents.dray]\ncwd = "/"\n{IVY}',
        f'# top\n[agents]\n# daily\ndray = {{ cwd = "/", jobs = [{OLD}] }}\n{IVY}',
    ],
)
def test_jobs_come_and_go_and_the_comments_stay(tmp_path, source, line_end):
    raw, seen = source.replace("\n", line_end).encode(), []
    ivy = load.parse(source, Home(tmp_path)).agents["ivy"]
    for name, keys in [("new", {"at": "0 8 * * 1-5", "say": 'Say "hi"\n[x]'}), ("old", None), ("new", None)]:
        raw = edit.with_job(raw, "dray", name, keys)
        config = load.parse(raw.decode(), Home(tmp_path))
        seen.append([job.name for job in config.agents["dray"].jobs])
        assert config.agents["ivy"] == ivy
        assert all(comment in raw for comment in (b"# top", b"# daily", b"# about ivy", b"# hers"))
    assert seen == [["old", "new"], ["new"], []]


@pytest.mark.parametrize(
    ("written", "cron"),
    [
        ("weekdays 8am", "0 8 * * mon-fri"),
        ("every Monday at 9:30", "30 9 * * mon"),
        ("sat,sunday 6pm", "0 18 * * sat,sun"),
        ("*/15\t9-17  * * MON-FRI", "*/15 9-17 * * mon-fri"),
    ],
)
def test_days_with_a_time_and_a_crontabs_spacing(written, cron):
    assert timetable.read(written) == timetable.read(cron)
