"""Reading shiftlog.toml."""

import re

import pytest

from shiftlog import bundled
from shiftlog.config import edit, load
from shiftlog.errors import UsageError
from shiftlog.harness import profile
from shiftlog.home import Home

AGENT = '[agents.dray]\ncwd = "/work"\n'


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        (
            AGENT + 'flush_timout = "1m"',
            'agents.dray.flush_timout: unknown key. Did you mean "flush_timeout"?',
        ),
        ("[agent.dray]", 'agent: unknown key. Did you mean "agents"?'),
        (
            AGENT + 'harness = "cluade"',
            'agents.dray.harness: there is no harness "cluade". Did you mean "claude"?',
        ),
        ('timezone = "London"', 'Did you mean "Europe/London"?'),
        (AGENT + "quiet_for = 5", "agents.dray.quiet_for: 5 has no unit"),
        (AGENT + 'flush_timeout = "0s"', "longer than zero"),
        ('[defaults]\nstop_timeout = "soon"', 'defaults.stop_timeout: "soon" is not a duration'),
        (AGENT + 'restart_at = "25:00"', "not a time of day"),
        (AGENT + 'restart_at = "0 9 30 2 *"', "never comes"),
        (AGENT + 'restart_at = "61 * * * *"', "its minute is out of range"),
        (AGENT + "ready = '('", "not a regular expression"),
        (AGENT + "seed_budget = true", "expected a whole number"),
        (AGENT + 'harness = "generic"', "agents.dray.command: a generic agent needs one"),
        (AGENT + 'timezone = "UTC"', "belongs at the top"),
        ('restart_at = "06:00"', "belongs under [defaults]"),
        (AGENT + '[[agents.dray.jobs]]\ncommand = ["claude"]', "to just under [agents.dray]"),
        (AGENT + 'max_memory = "lots"', "not a size"),
        ('[alerts]\nheartbeat_url = "file:///etc"', "alerts.heartbeat_url: expected a URL"),
        ("[agents.dray]", "agents.dray.cwd: this key is missing"),
        ('[agents."../up"]\ncwd = "/"', "a name takes"),
        (AGENT + '[agents.DRAY]\ncwd = "/"', "only by case"),
        ('[defaults]\nnotes = "n.md"\n' + AGENT + '[agents.b]\ncwd = "/"', '"dray" uses this file too'),
        (AGENT + "restart_at = 06:00", "need quotes"),
        (AGENT + "restart_at = “06:00”", "curly quotes"),
    ],
)
def test_a_mistake_names_the_file_and_the_key(tmp_path, source, expected):
    with pytest.raises(UsageError) as caught:
        load.parse(source, Home(tmp_path))
    assert str(caught.value).startswith(f"{tmp_path}/shiftlog.toml: ")
    assert expected in str(caught.value)


def test_an_agent_overrides_the_defaults(tmp_path):
    source = f'[defaults]\nquiet_for = "1h30m"\nstop_timeout = "1s"\nenv = {{ A = "1" }}\n{AGENT}'
    agent = load.parse(source + 'stop_timeout = "250ms"\nenv = { B = "2" }', Home(tmp_path)).agents["dray"]
    assert (agent.quiet_for, agent.stop_timeout, agent.flush_timeout) == (5400, 0.25, 300)
    assert agent.env == {"A": "1", "B": "2"}
    assert agent.notes == tmp_path / "agents/dray/notes.md"


def test_a_key_that_is_left_out_has_the_value_that_a_new_config_gives_it(tmp_path):
    new, bare = (load.parse(text + AGENT, Home(tmp_path)) for text in (edit.sample(), ""))
    assert (new.alerts, new.agents) == (bare.alerts, bare.agents)


def test_the_sample_is_valid_with_its_comments_taken_in(tmp_path):
    spelt_out, settings = re.subn(r"(?m)^# (\w+ = )", r"\1", edit.sample())
    config = load.parse(spelt_out + AGENT, Home(tmp_path))
    assert settings == 6 and config.owner == "pat"
    assert config.agents == load.parse(AGENT, Home(tmp_path)).agents


def test_the_bundled_example_and_profiles_are_valid(tmp_path):
    assert (
        len(
            load.parse((bundled.folder("agents") / "examples/office.toml").read_text(), Home(tmp_path)).agents
        )
        == 3
    )
    assert all(profile.load(path).signs for path in (bundled.folder("agents") / "profiles").iterdir())
