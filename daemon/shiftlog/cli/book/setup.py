"""book init, import, tidy."""

from contextlib import nullcontext
from dataclasses import asdict
from pathlib import Path

from shiftlog.actions import book as actions
from shiftlog.book import place, setup, upkeep
from shiftlog.book.notebook import Notebook
from shiftlog.cli.book import shared
from shiftlog.errors import ShiftlogError
from shiftlog.report import layout
from shiftlog.text import count

_WARNINGS_SHOWN = 30


def run_init(words: list[str]) -> None:
    parser = shared.parser("init")
    parser.add_argument(
        "--global", dest="own", action="store_true", help="for your own chats, in every project"
    )
    for name in ("paragraph", "skill", "hook"):
        parser.add_argument(f"--no-{name}", action="store_true", help=f"do not write the {name}")
    given = parser.parse_args(words)
    project = None if given.own else actions.project_root()
    found = place.Place(str(project) if project else None, place.home_folder())
    targets = setup.Targets.of(project)
    folder = Path(found.folder)
    if given.own:
        Path(found.home).mkdir(parents=True, exist_ok=True, mode=0o700)
    about = (
        ""
        if (folder / "GUIDE.md").exists()
        else shared.ask("What is most worth recording here? (Enter to skip)", "")
    )
    written, warnings = setup.make_folder(folder, about), []
    for skipped, question, step, paths in (
        (
            given.no_paragraph,
            "Add a paragraph about it to CLAUDE.md and AGENTS.md?",
            setup.add_paragraph,
            targets.paragraphs,
        ),
        (given.no_skill, "Add a skill that says what deserves a record?", setup.add_skill, targets.skills),
        (
            given.no_hook,
            "Let Claude Code and Codex use it, and be shown matching records?",
            setup.add_hook,
            targets.hooks,
        ),
    ):
        if skipped or shared.ask(f"{question} [Y/n]", "y").lower() not in ("y", "yes"):
            continue
        for path in paths:
            try:
                if step(path):
                    written.append(path)
            except ShiftlogError as error:
                warnings.append(str(error))
    with Notebook(found, "", actions.zone()).writing():
        pass
    lines = [f"Wrote {path}" for path in written] or [f"{folder} is already set up."]
    lines += [line for warning in warnings for line in layout.paragraph(warning, "! ")]
    if targets.hooks[1] in written:
        lines.append("Codex will ask you to review its hook once.")
    lines.append(f"Next: shiftlog book add decision 'What was settled' --body 'Why'{' --global' * given.own}")
    shared.emit(given, {"path": str(folder), "written": list(map(str, written)), "warnings": warnings}, lines)


def run_import(words: list[str]) -> None:
    parser = shared.parser("import", "path")
    parser.add_argument("--dry-run", action="store_true", help="say what would happen, and change nothing")
    shared.add_audience(parser)
    given = parser.parse_args(words)
    from shiftlog.book.importing import merge

    book = actions.open_book(given.by, needs_actor=True, or_global=given.audience == "global")
    with nullcontext() if given.dry_run else book.writing():
        report = merge.run(book, Path(given.path), given.audience or "project", dry_run=given.dry_run)
    lines = [
        line for warning in report.warnings[:_WARNINGS_SHOWN] for line in layout.paragraph(warning, "! ")
    ]
    if (more := len(report.warnings) - _WARNINGS_SHOWN) > 0:
        lines.append(f"! and {count(more, 'more warning')}; --json has them all")
    lines.append(
        f"{report.format}: {len(report.added):,} added, {len(report.updated):,} updated, "
        f"{report.unchanged:,} unchanged, {count(len(report.conflicts), 'conflict')}."
        + (" Nothing was changed." if given.dry_run else "")
    )
    shared.emit(given, asdict(report), lines)


def run_tidy(words: list[str]) -> None:
    given = shared.parser("tidy").parse_args(words)
    book = actions.open_book(given.by, needs_actor=False)
    with book.writing():
        upkeep.tidy(book)
    shared.emit(given, {"path": book.place.folder}, [f"Tidied {book.place.folder}"])
