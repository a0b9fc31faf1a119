"""Choosing the harness that gives a fresh review, since the notebook itself knows of none."""

from dataclasses import replace
from pathlib import Path

from shiftlog.book.claims.fresh_review import Reviewer
from shiftlog.config import load
from shiftlog.errors import UsageError
from shiftlog.harness import reviewer
from shiftlog.harness.launcher import Launcher
from shiftlog.home import Home
from shiftlog.messages import caller


def choose(agent_name: str | None, timeout: float) -> Reviewer:
    """A reviewer that borrows an agent's program and login.

    The agent is the one named, or else the first of these that can review: the agent that is asking, the
    others in the config, and plain Claude Code.
    """
    launcher = _launcher(agent_name)
    return Reviewer(launcher.profile.path.stem, lambda prompt: reviewer.ask(launcher, prompt, timeout))


def _launcher(agent_name: str | None) -> Launcher:
    home = Home.find()
    config = load.load(home) if home.config.exists() or agent_name else load.parse("", home)
    if agent_name:
        agents = [config.agent(agent_name)]
    else:
        own_name = caller.current().agent
        agents = sorted(config.agents.values(), key=lambda agent: agent.name != own_name)
        agents += load.parse('[agents.reviewer]\ncwd = "/"', home).agents.values()
    for agent in agents:
        launcher = Launcher(config, agent if agent.cwd.is_dir() else replace(agent, cwd=Path("/")), 0)
        if launcher.profile.review_arguments:
            return launcher
    raise UsageError(f"{agent_name or 'That harness'} cannot review: its profile has no review_arguments.")
