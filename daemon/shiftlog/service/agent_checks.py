"""`doctor`'s checks of one agent."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from shiftlog.catchup.repository import NotARepositoryError, Repository
from shiftlog.config.schema import Agent, Config
from shiftlog.errors import ShiftlogError, cause
from shiftlog.harness import outsiders, preflight, profile
from shiftlog.harness.launcher import Launcher
from shiftlog.notes.reading import json_lines
from shiftlog.service import keychain
from shiftlog.service.findings import Finding, advise, attempt
from shiftlog.service.system import System


def examine(config: Config, agent: Agent, system: System, now: float) -> Iterator[Finding]:
    """Run each check in turn. Those that depend on one that failed are left out."""
    where = f"under [agents.{agent.name}] in {config.home.config}"
    try:
        launcher = Launcher(config, agent, 0)
        launcher.instructions()
        launcher.sandbox_folders()
        launcher.check_own_settings()
    except (OSError, ShiftlogError) as error:
        yield Finding("config", "failed", cause(error), f"Correct that file, or its path {where}")
        return
    fix = f"Make it writable, or change `cwd` {where}"
    yield attempt("folder", partial(preflight.check_folder, agent.cwd), str(agent.cwd), fix)
    fix = f"Make it and its folder writable, or change `notes` {where}"
    yield attempt("notes", partial(preflight.check_notes, config.home, agent), str(agent.notes), fix)
    if json_lines.is_file(agent.notes):
        fix = f"If another program reads it, give `notes` a Markdown, org or text file {where}"
        yield Finding("notes format", "warning", f"{agent.notes} {json_lines.WHY_NOT}.", fix)
    yield attempt("disk", partial(preflight.check_room, config, agent), "There is room.", "Free some space.")
    if not agent.cwd.is_dir():
        return
    fix = "Run `shiftlog service install` from a terminal where it works, to give the service that PATH."
    program = attempt("program", launcher.check_interpreter, "", fix)
    yield program._replace(message=program.message or launcher.program())
    if program.result == "ok":
        yield from _check_login_and_trust(launcher)
        yield from keychain.check(launcher, system, now)
    if warning := profile.never_new(agent, config.home):
        yield Finding("command", "warning", warning, f"Take it out of `command` {where}")
    for repository in agent.catch_up_folders:
        yield _check_git(repository)
    others = ", ".join(map(str, outsiders.in_folder(launcher)))
    yield advise(
        "other chats",
        not others,
        "No unsupervised chat works in its folder.",
        f"A chat that shiftlog does not supervise works in the same folder (pid {others}).",
        "If it is this agent's old chat, have it write its notes and close it, with whatever restarts it.",
    )


def _check_login_and_trust(launcher: Launcher) -> Iterator[Finding]:
    name = Path(launcher.command[0]).name
    logged_in = launcher.is_logged_in()
    if logged_in is False:
        yield Finding(
            "login",
            "failed",
            f"{name} is logged out.",
            f"Run `{name}` and log in, or put a key in `env_file`.",
        )
    elif launcher.profile.login_check:
        yield advise(
            "login",
            bool(logged_in),
            f"{name} is logged in.",
            f"{name} did not say.",
            f"Check by running `{name}`.",
        )
    if launcher.profile.trust_file:
        yield advise(
            "trust",
            launcher.is_trusted(),
            f"{name} trusts the folder.",
            f"{name} has not been told to trust the folder, so a new chat will wait at that question.",
            f"Answer it once: shiftlog attach {launcher.agent.name}",
        )


def _check_git(folder: Path) -> Finding:
    try:
        Repository(folder).tips()
    except NotARepositoryError:
        return Finding(
            "git", "warning", f"{folder} is in no repository.", "Run `git init` there, or set `repos`."
        )
    except ShiftlogError as error:
        fix = f"Make `git -C {folder} log` work for this user."
        if "dubious ownership" in str(error):
            fix = f"If you trust its owner: git config --global --add safe.directory {folder}"
        return Finding("git", "failed", str(error), fix)
    return Finding("git", "ok", f"{folder} can be read.")
