"""`book init`: the folder and its guide, and telling ordinary chats about it. It is safe to repeat."""

import json
import os
import re
from pathlib import Path
from typing import Any, NamedTuple

from shiftlog import data, files, text
from shiftlog.book.place import FORMAT, MARKER
from shiftlog.errors import ShiftlogError
from shiftlog.notes import file

# A colleague with no shiftlog gets no error at each prompt.
HOOK = "command -v shiftlog >/dev/null && shiftlog hook --book || true"
# Not `init`, `import` or `tidy`, which reach beyond single records.
AGENT_COMMANDS = (
    *("add", "show", "list", "log", "edit", "start", "close", "reopen", "link", "unlink", "accept"),
    *("brief", "search", "check", "plan", "assess", "review", "dependents"),
)
_BEGIN, _END = "<!-- shiftlog notebook: begin -->", "<!-- shiftlog notebook: end -->"


class Targets(NamedTuple):
    paragraphs: tuple[Path, Path]
    skills: tuple[Path, Path]
    hooks: tuple[Path, Path]

    @classmethod
    def of(cls, project: Path | None) -> "Targets":
        """The project's files, or with None the person's own."""
        top = project or Path.home()
        claude, codex = top / ".claude", top / ".codex"
        if project is None:
            claude = Path(os.environ.get("CLAUDE_CONFIG_DIR") or claude)
            codex = Path(os.environ.get("CODEX_HOME") or codex)
        return cls(
            ((project or claude) / "CLAUDE.md", (project or codex) / "AGENTS.md"),
            (claude / "skills/notebook/SKILL.md", top / ".agents/skills/notebook/SKILL.md"),
            (claude / "settings.json", codex / "hooks.json"),
        )


def make_folder(folder: Path, about: str) -> list[Path]:
    contents = {
        MARKER: f"format = {FORMAT}\n",
        "GUIDE.md": re.sub(
            r"\n{3,}", "\n\n", data.fill(_template("GUIDE.md"), {"about": text.printable(about)})
        ),
        "boundaries.toml": _template("boundaries.toml"),
        # Two branches each remake the index, and the next write puts it right. Originals are never converted.
        ".gitattributes": "index.md merge=union\noriginals/** -text\n",
    }
    return [folder / name for name, content in contents.items() if _write_new(folder / name, content)]


def add_paragraph(path: Path) -> bool:
    block = f"{_BEGIN}\n{_template('paragraph.md')}{_END}"
    before = file.read(path)
    if _BEGIN not in before.text:
        file.append(path, f"{block}\n")
        return True

    def renewed(raw: bytes) -> bytes:
        style, rows = file.split(raw)
        new = style.encode(block).decode(style.encoding)
        return file.join(style, [re.sub(f"(?s){_BEGIN}.*?{_END}", lambda _: new, "".join(rows), count=1)])

    file.rewrite(path, renewed)
    return file.read(path).raw != before.raw


def add_skill(path: Path) -> bool:
    return _write_new(path, _template("SKILL.md"))


def add_hook(path: Path) -> bool:
    """Claude Code and Codex take the same shape. All else in the file is kept."""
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
            allowed += [
                rule for name in AGENT_COMMANDS if (rule := f"Bash(shiftlog book {name} *)") not in allowed
            ]
    except (ValueError, AttributeError, TypeError) as error:
        raise ShiftlogError(f"{path} is not settings as expected ({error}), so it was left alone.") from None
    if changed := json.dumps(settings) != before:
        files.write(path, json.dumps(settings, indent=2, ensure_ascii=False) + "\n", 0o644)
    return changed


def _template(name: str) -> str:
    return (data.folder("agents") / "notebook" / name).read_text(encoding="utf-8")


def _write_new(path: Path, content: str) -> bool:
    if missing := not os.path.lexists(path):
        files.write(path, content, 0o644)
    return missing
