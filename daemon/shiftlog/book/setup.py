"""`book init`: the folder and its guide, and telling ordinary chats about it. It is safe to repeat."""

import json
import os
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from datetime import tzinfo
from pathlib import Path
from typing import Any, NamedTuple

from shiftlog import bundled
from shiftlog.book.notebook import Notebook
from shiftlog.book.place import FORMAT, MARKER, Place, find_place
from shiftlog.errors import ShiftlogError
from shiftlog.home import Home
from shiftlog.notes import file
from shiftlog.system import files
from shiftlog.text.formatting import printable
from shiftlog.times.clock import Clock

# A colleague with no shiftlog gets no error at each prompt.
HOOK = "command -v shiftlog >/dev/null && shiftlog hook --book || true"
# Not `init`, `import` or `tidy`, which reach beyond single records.
AGENT_COMMANDS = (
    *("add", "show", "list", "log", "edit", "start", "close", "reopen", "link", "unlink", "accept"),
    *("brief", "search", "check", "plan", "assess", "review", "dependents"),
)
_BEGIN, _END = "<!-- shiftlog notebook: begin -->", "<!-- shiftlog notebook: end -->"


class PerProgram(NamedTuple):
    claude: Path
    codex: Path


class ChatFiles(NamedTuple):
    """The files through which ordinary chats learn of the notebook."""

    paragraphs: PerProgram
    skills: PerProgram
    hooks: PerProgram

    @classmethod
    def of(cls, project: Path | None) -> "ChatFiles":
        """The project's files, or with None the person's own."""
        top = project or Path.home()
        claude, codex = top / ".claude", top / ".codex"
        if project is None:
            claude = Path(os.environ.get("CLAUDE_CONFIG_DIR") or claude)
            codex = Path(os.environ.get("CODEX_HOME") or codex)
        return cls(
            paragraphs=PerProgram((project or claude) / "CLAUDE.md", (project or codex) / "AGENTS.md"),
            skills=PerProgram(claude / "skills/notebook/SKILL.md", top / ".agents/skills/notebook/SKILL.md"),
            hooks=PerProgram(claude / "settings.json", codex / "hooks.json"),
        )


@dataclass
class SetupReport:
    written: list[Path] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    def apply(self, step: Callable[[Path], bool], paths: Iterable[Path]) -> None:
        """Do a step to each file. One that it refuses becomes a warning, and does not stop the others."""
        for path in paths:
            try:
                if step(path):
                    self.written.append(path)
            except ShiftlogError as error:
                self.warnings.append(str(error))


def project_root() -> Path:
    """Where the notebook belongs: where this repository has one already, else at its top, else here."""
    place = find_place(".", str(Home.find().root))
    here = Path.cwd()
    repository = next((folder for folder in (here, *here.parents) if (folder / ".git").exists()), None)
    if place and place.project and (repository is None or Path(place.project).is_relative_to(repository)):
        return Path(place.project)
    return repository or here


def make_folder(place: Place, ask_what_to_record: Callable[[], str]) -> list[Path]:
    """Write the notebook's own files where they are missing, and return those that were written.

    `ask_what_to_record` is called only for a new guide, which its answer goes into.
    """
    folder = Path(place.folder)
    if place.project is None:
        Path(place.home).mkdir(parents=True, exist_ok=True, mode=0o700)
    about = "" if (folder / "GUIDE.md").exists() else ask_what_to_record()
    guide = bundled.fill(_template("GUIDE.md"), {"about": printable(about)})
    contents = {
        MARKER: f"format = {FORMAT}\n",
        "GUIDE.md": re.sub(r"\n{3,}", "\n\n", guide),
        "boundaries.toml": _template("boundaries.toml"),
        # Two branches each remake the index, and the next write puts it right. Originals are never converted.
        ".gitattributes": "index.md merge=union\noriginals/** -text\n",
    }
    return [folder / name for name, content in contents.items() if _write_new(folder / name, content)]


def write_index(place: Place, tz: tzinfo, clock: Clock) -> None:
    """Make the index pages and the local folder, as any write does."""
    with Notebook(place, "", tz, clock).writing():
        pass


def add_paragraph(path: Path) -> bool:
    """Add the paragraph about the notebook to a file, or renew it. Returns whether the file changed."""
    block = f"{_BEGIN}\n{_template('paragraph.md')}{_END}"
    before = file.read(path)
    if _BEGIN not in before.text:
        file.append(path, f"{block}\n")
        return True

    def renewed(raw: bytes) -> bytes:
        style, lines = file.split(raw)
        new = style.encode(block).decode(style.encoding)
        return file.join(style, [re.sub(f"(?s){_BEGIN}.*?{_END}", lambda _: new, "".join(lines), count=1)])

    file.rewrite(path, renewed)
    return file.read(path).raw != before.raw


def add_skill(path: Path) -> bool:
    """Write the skill unless the file is there. Returns whether it was written."""
    return _write_new(path, _template("SKILL.md"))


def add_hook(path: Path) -> bool:
    """Add the hook to a settings file, and keep all else in it. Returns whether the file changed.

    Claude Code and Codex take hooks in the same shape. Claude Code is also allowed the agents' commands.
    """
    old = file.read(path).text
    try:
        settings: dict[str, Any] = json.loads(old) if old.strip() else {}
        before = json.dumps(settings)
        for event in ("SessionStart", "UserPromptSubmit"):
            groups = settings.setdefault("hooks", {}).setdefault(event, [])
            if "shiftlog hook" not in json.dumps(groups):
                groups.append({"hooks": [{"type": "command", "command": HOOK}]})
        if path.name == "settings.json":
            allowed = settings.setdefault("permissions", {}).setdefault("allow", [])
            rules = [f"Bash(shiftlog book {command} *)" for command in AGENT_COMMANDS]
            allowed += [rule for rule in rules if rule not in allowed]
    except (ValueError, AttributeError, TypeError) as error:
        raise ShiftlogError(f"{path} is not settings as expected ({error}), so it was left alone.") from None
    if changed := json.dumps(settings) != before:
        files.write(path, json.dumps(settings, indent=2, ensure_ascii=False) + "\n", 0o644)
    return changed


def _template(name: str) -> str:
    return (bundled.folder("agents") / "notebook" / name).read_text(encoding="utf-8")


def _write_new(path: Path, content: str) -> bool:
    if missing := not os.path.lexists(path):
        files.write(path, content, 0o644)
    return missing
