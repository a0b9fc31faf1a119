"""`book review --fresh`: hands the notebook a reviewer from the config."""

import os
from dataclasses import replace
from pathlib import Path

from shiftlog.book.claims import assessment as claims
from shiftlog.book.claims import fresh_review as fresh
from shiftlog.book.notebook import Notebook
from shiftlog.book.records import hashes
from shiftlog.config import load
from shiftlog.errors import ShiftlogError, UsageError
from shiftlog.harness import reviewer
from shiftlog.harness.launcher import Launcher
from shiftlog.home import Home


def review_afresh(book: Notebook, name: str, agent: str | None, timeout: float) -> str:
    """Returns the verdict. If the candidate changes meanwhile, the review comes to nothing."""
    launcher, found = _plan(agent), book.get(name)
    if found.state == "closed" or (
        found.flag("guarded") and (found.state == "active" or "assessment" not in found.meta)
    ):
        raise ShiftlogError(
            f"{found.id} is {found.state}"
            + (", and has no assessment yet." if found.state == "proposed" else "")
        )
    frozen = hashes.candidate(book.db, found)
    verdict, reasons = fresh.verdict(reviewer.ask(launcher, fresh.packet(book, found), timeout))
    with book.writing():
        # A name of its own each time, so that asking again cannot undo a rejection.
        by = f"fresh {launcher.profile.path.stem} {os.urandom(2).hex()}"
        claims.review(book, book.get(found.id), verdict, reasons, by, frozen)
    return verdict


def _plan(named: str | None) -> Launcher:
    """The agent named; else the one asking, or any other, that can review; else plain Claude Code."""
    home = Home.find()
    config = load.load(home) if home.config.exists() or named else load.parse("", home)
    own = os.environ.get("SHIFTLOG_AGENT")
    agents = (
        [config.agent(named)]
        if named
        else sorted(config.agents.values(), key=lambda agent: agent.name != own)
    )
    agents += [] if named else load.parse('[agents.reviewer]\ncwd = "/"', home).agents.values()
    for agent in agents:
        launcher = Launcher(config, agent if agent.cwd.is_dir() else replace(agent, cwd=Path("/")), 0)
        if launcher.profile.review_arguments:
            return launcher
    raise UsageError(f"{named or 'That harness'} cannot review: its profile has no review_arguments.")
