"""A user's own settings for a harness mean the same under shiftlog."""

import json

import pytest

from shiftlog.config.load import load
from shiftlog.harness import settings_flag
from shiftlog.harness.launcher import Launcher
from shiftlog.home import Home


def test_paths_in_merged_settings_point_where_they_did(tmp_path):
    same = ["Read(//etc/**)", "Read(~/x)", "Read(./.env)", "Bash(/bin/rm *)"]
    own = {
        "permissions": {"deny": ["Read(/private/**)", *same]},
        "sandbox": {"filesystem": {"denyRead": ["./keys", "/etc", "~/x"]}},
    }
    (tmp_path / "mine").mkdir()
    (tmp_path / "mine/own.json").write_text(json.dumps(own))
    words = ["--settings", '{"permissions": {"deny": ["Edit(/a)"]}}', "--settings=mine/own.json"]
    settings_flag.merge(words, "--settings", tmp_path, tmp_path / "merged.json")
    assert json.loads((tmp_path / "merged.json").read_text()) == {
        "permissions": {"deny": ["Edit(/a)", f"Read(/{tmp_path}/mine/private/**)", *same]},
        "sandbox": {"filesystem": {"denyRead": [f"{tmp_path}/mine/keys", "/etc", "~/x"]}},
    }


@pytest.mark.parametrize(
    ("file", "line", "flags", "is_free"),
    [
        ("user/.codex/config.toml", '# developer_instructions = "Be brief"', [], True),
        ("user/.codex/config.toml", 'developer_instructions = "Be brief"', [], False),
        ("user/.codex/night.config.toml", 'developer_instructions = "Be brief"', ["-p", "night"], False),
        ("work/.codex/config.toml", 'developer_instructions = "Be brief"', [], False),
        ("user/.codex/config.toml", "", ["-c", "developer_instructions=Be brief"], False),
    ],
)
def test_codex_keeps_the_users_own_instructions(office, file, line, flags, is_free):
    office.hire(harness="codex", command=["codex", *flags], env={"HOME": office.env["HOME"]})
    (office.root / file).parent.mkdir()
    (office.root / file).write_text(f'model = "m"\n{line}\n')
    config = load(Home(office.home))
    assert Launcher(config, config.agent("dray"), 1).takes_instructions is is_free
