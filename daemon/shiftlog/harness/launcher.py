"""From an agent's config and profile to a running chat."""

import glob
import json
import os
import re
import shlex
import shutil
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, cast

from shiftlog import bundled
from shiftlog.config.keys import read_text
from shiftlog.config.schema import Agent, Config
from shiftlog.errors import ShiftlogError, cause
from shiftlog.harness import environment, profile, settings_flag, trust
from shiftlog.messages import hook_mail, sent_log
from shiftlog.messages.sender import SHIFTLOG
from shiftlog.notes import days
from shiftlog.notes.writing import archive
from shiftlog.system import files, programs
from shiftlog.terminal.client import HolderClient, HolderStatus

ANSWER_LIMIT = 20.0  # for the harness to report its login or version


class Launcher:
    """How this agent's next chat would be started."""

    def __init__(
        self, config: Config, agent: Agent, shift: int, harness: profile.Profile | None = None
    ) -> None:
        self.home = config.home
        self.agent = agent
        self.shift = shift
        self.profile = harness or profile.for_agent(agent, config.home)
        self.env = environment.for_chat(config, agent, self.profile, shift)
        command = agent.command or self.profile.command
        if not command:
            raise ShiftlogError(f"neither {agent.name} nor {self.profile.path} gives a `command`.")
        self.command = command
        hooked = self.profile.hooks if agent.hooks is None else agent.hooks
        by_trust = self.profile.untrusted_arguments
        if self.profile.trusted_arguments and self.is_trusted():
            by_trust = self.profile.trusted_arguments
        self._words = [
            *command[1:],
            *(self.profile.hook_arguments if hooked else ()),
            *by_trust,
            *self.profile.arguments,
            *(() if self._has_own_instructions() else self.profile.instruction_arguments),
        ]

    def _has_own_instructions(self) -> bool:
        """Whether the user has given the harness instructions in the setting that ours would take."""
        if not (pattern := self.profile.own_instructions):
            return False
        texts, cwd = list(self.command[1:]), self.agent.cwd
        env = {name: glob.escape(value) for name, value in self.env.items()}
        for wanted in filter(
            None, (environment.first_path((one,), env) for one in self.profile.config_files)
        ):
            folders = (cwd, *cwd.parents)
            for path in {folder / name for folder in folders for name in glob.glob(wanted, root_dir=folder)}:
                with suppress(OSError):
                    texts.append(path.read_text(encoding="utf-8", errors="replace"))
        return any(re.search(pattern, text) for text in texts)

    def is_trusted(self) -> bool:
        return trust.lists(
            environment.first_path(self.profile.trust_file, self.env) or "",
            self.profile.trust_key,
            self.agent.cwd,
        )

    @property
    def side_env(self) -> dict[str, str]:
        """The environment for a program beside the chat, which must not be swept away with its shift."""
        return {name: value for name, value in self.env.items() if name != "SHIFTLOG_SHIFT"}

    @property
    def seed_is_typed(self) -> bool:
        # A profile may name the seed's file only to allow reading it.
        own = any("{seed_file}" in word for word in self.command[1:])
        whole = any(re.fullmatch(r"(--?[\w-]+=)?\{seed_file\}", word) for word in self.profile.arguments)
        return not (own or whole or any("{seed}" in word for word in self._words))

    @property
    def takes_instructions(self) -> bool:
        return any(
            "{instructions" in word for word in [*self._words, json.dumps(self.profile.files, default=str)]
        )

    def instructions(self) -> str:
        """The user's own standing instructions."""
        optional = self.agent.instructions.parent == self.home.agent_folder(self.agent.name)
        if optional and not os.path.lexists(self.agent.instructions):
            return ""
        return re.sub(r"(?s)<!--.*?-->", "", read_text(self.agent.instructions)).replace("\0", "").strip()

    def program(self) -> str:
        cwd, name = self.agent.cwd, self.command[0]
        try:
            os.scandir(cwd).close()
        except OSError as error:
            raise ShiftlogError(f"its folder cannot be used. {cause(error)}.") from None
        path = shutil.which(str(cwd / name)) if "/" in name else shutil.which(name, path=self.env["PATH"])
        if path:
            return os.path.abspath(path)
        if "/" in name:
            raise ShiftlogError(f"{cwd / name} is not there, or not executable.")
        raise ShiftlogError(
            f'"{name}" is not on the daemon\'s PATH. Install it, or give its full path in `command`.'
        )

    def check_interpreter(self) -> None:
        """Raise if the program is a script whose interpreter is missing.

        A service's PATH often lacks `node`.
        """
        program = self.program()
        with suppress(OSError), open(program, "rb") as opened:
            if match := re.match(rb"#! *(?:\S*/env +(?:-S +)?)?([^\s=-][^\s=]*)(\s|$)", opened.readline(300)):
                needed = os.fsdecode(match[1])
                if not shutil.which(needed, path=self.env["PATH"]):
                    raise ShiftlogError(f'{program} needs "{needed}", which is not on the daemon\'s PATH.')

    def is_logged_in(self) -> bool | None:
        """Whether the harness is logged in.

        None unless it says clearly: a report that fails proves nothing.
        """
        report = self.ask(self.profile.login_check) if self.profile.login_check else ""
        for pattern, answer in ((self.profile.logged_out, False), (self.profile.logged_in, True)):
            if pattern and re.search(pattern, report):
                return answer
        return None

    def version(self) -> str | None:
        report = self.ask(self.profile.version_check) if self.profile.version_check else ""
        match = re.search(r"\d+\.\d+[\w.+-]*", report)
        return match and f"{Path(self.command[0]).name} {match[0]}"

    def sandbox_folders(self) -> dict[str, str]:
        """What a sandbox is opened to. Never a folder that holds the config, which can start any program."""
        paths = {"notes_folder": self.agent.notes, "board_folder": Path(self.env["SHIFTLOG_BOARD"])}
        folders = {name: days.folder_of(path) for name, path in paths.items()}
        for name, folder in folders.items():
            opened = any(f"{{{name}" in word for word in self._words)
            if opened and self.home.root.resolve().is_relative_to(folder):
                raise ShiftlogError(
                    f"its sandbox would be opened to all of {folder}. "
                    f"Put {paths[name].name} in a folder of its own."
                )
        safe = {  # for a sandbox that may not even be on: the file alone, rather than no chat
            f"safe_{name}": paths[name] if self.home.root.resolve().is_relative_to(folder) else folder
            for name, folder in folders.items()
        }
        return {name: str(folder) for name, folder in (folders | safe).items()}

    def check_own_settings(self) -> None:
        settings_flag.split(self.command[1:], self._settings_flag, self.agent.cwd)
        settings_flag.merge_variable(self.env, self.profile.settings_variable, {})

    @property
    def _settings_flag(self) -> str | None:
        """The flag for our settings. None behind a wrapper, whose own value for it ours would replace."""
        return None if self.is_wrapped else self.profile.settings_flag

    @property
    def is_wrapped(self) -> bool:
        """Whether the agent runs something other than the harness's own program."""
        return not self.profile.command or self.profile.wrapper_in(self.command) is not None

    def ask(self, arguments: tuple[str, ...]) -> str:
        """What the harness prints for `arguments`. Nothing if the agent runs it through a wrapper."""
        if self.is_wrapped:
            return ""
        try:
            command = [self.program(), *arguments]
            finished = programs.run(command, ANSWER_LIMIT, cwd=self.agent.cwd, env=self.side_env)
        except OSError:
            return ""
        return "" if finished.timed_out else finished.text

    def start(self, seed: str, holder: HolderClient, mask: Callable[[str], str], now: float) -> HolderStatus:
        """Start the chat. `mask` gives what the history may keep of the seed."""
        home, agent = self.home, self.agent
        folder = home.private(agent.name) / "harness"
        standing = self.profile.message(
            "standing", agent=agent.name, owner=self.env["SHIFTLOG_OWNER"], notes=days.in_words(agent.notes)
        )
        standing = f"{standing}\n\n{self.instructions()}".strip() + "\n"
        values = {
            "seed": seed,
            "seed_file": str(home.seed_file(agent.name)),
            "catch_up_file": str(home.catch_up_file(agent.name)),
            "instructions": standing,
            "instructions_file": str(folder / "instructions.md"),
            "folder": str(folder),
            "notes": str(agent.notes),
            "real_notes": os.path.realpath(agent.notes),
            "archive": str(archive.folder(agent.notes)),
            "board": self.env["SHIFTLOG_BOARD"],
            "hook": shlex.join([str(home.bin / "shiftlog"), "hook"]),
            "hiding_hook": shlex.join([str(home.bin / "shiftlog"), "hook", "--hides-dialog"]),
        }
        values |= self.sandbox_folders() | {
            "path": self.env["PATH"],
            "history": str(home.history(agent.name)),
        }
        for name, candidates in self.profile.paths.items():
            values[name] = environment.first_path(cast(tuple[str, ...], candidates), self.env) or str(
                folder / name
            )
        for name, value in list(values.items()):
            values[f"{name}_quoted"] = json.dumps(value, ensure_ascii=False)
            values[f"{name}_pattern"] = re.sub(r"[][(){}*\\]", "?", value)  # no rule can quote these
        for name in ("notes_pattern", "real_notes_pattern") if agent.notes.is_dir() else ():
            values[name] += "/**"
        environment.install_command(home)
        files.write(home.seed_file(agent.name), seed)
        if self.takes_instructions:
            files.write(folder / "instructions.md", standing)
        self.write_files(folder, values)
        for stale in (home.events_file, home.sent_log):
            stale(agent.name).unlink(missing_ok=True)
        if self.profile.transcript_format and not self.seed_is_typed:  # it will look like a person's words
            sent_log.add(home.sent_log(agent.name), "seed", SHIFTLOG, masked := mask(seed), masked, now)
        shutil.rmtree(home.requests(agent.name), ignore_errors=True)
        hook_mail.empty(mail := home.hook_mail(agent.name))
        if events := self.profile.events.after_compaction:
            pointer = self.profile.message("compacted", notes=days.in_words(agent.notes))
            pointer += f"\n\n{hook_mail.AGENDA}"
            files.write(Path(hook_mail.standing_file(mail, "compacted")), hook_mail.content(events, pointer))
        words = [bundled.fill(word, values) for word in self._words]
        settings = _fill(self.profile.settings, values)
        if (flag := self._settings_flag) and settings:
            ours = [flag, json.dumps(settings)]
            words = settings_flag.merge([*ours, *words], flag, agent.cwd, folder / "settings.json")
        env = settings_flag.merge_variable(self.env, self.profile.settings_variable, settings)
        return holder.start(self.shift, [self.program(), *words], agent.cwd, env)

    def write_files(self, folder: Path, values: dict[str, str]) -> Path:
        folder.mkdir(parents=True, exist_ok=True)
        for name, content in self.profile.files.items():
            filled = _fill(content, values)
            files.write(folder / name, filled if isinstance(filled, str) else json.dumps(filled, default=str))
        return folder


def _fill(content: Any, values: dict[str, str]) -> Any:
    if isinstance(content, dict):
        return {name: _fill(item, values) for name, item in content.items()}
    if isinstance(content, list):
        return [_fill(item, values) for item in content]
    return bundled.fill(content, values) if isinstance(content, str) else content
