"""`book init`."""

import argparse
from pathlib import Path

from shiftlog.book import place, setup
from shiftlog.book.notebook import Notebook
from shiftlog.cli.commands.book import shared, views
from shiftlog.errors import ShiftlogError
from shiftlog.report import layout


def add_arguments(parser: argparse.ArgumentParser) -> None:
    shared.add_common(parser)
    parser.add_argument(
        "--global", dest="own", action="store_true", help="for your own chats, in every project"
    )
    for name in ("paragraph", "skill", "hook"):
        parser.add_argument(f"--no-{name}", action="store_true", help=f"do not write the {name}")


def run(args: argparse.Namespace) -> None:
    project = None if args.own else views.project_root()
    found = place.Place(str(project) if project else None, place.home_folder())
    targets = setup.Targets.of(project)
    folder = Path(found.folder)
    if args.own:
        Path(found.home).mkdir(parents=True, exist_ok=True, mode=0o700)
    about = (
        ""
        if (folder / "GUIDE.md").exists()
        else shared.ask("What is most worth recording here? (Enter to skip)", "")
    )
    written, warnings = setup.make_folder(folder, about), []
    for skipped, question, step, paths in (
        (
            args.no_paragraph,
            "Add a paragraph about it to CLAUDE.md and AGENTS.md?",
            setup.add_paragraph,
            targets.paragraphs,
        ),
        (args.no_skill, "Add a skill that says what deserves a record?", setup.add_skill, targets.skills),
        (
            args.no_hook,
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
    with Notebook(found, "", views.zone()).writing():
        pass
    lines = [f"Wrote {path}" for path in written] or [f"{folder} is already set up."]
    lines += [line for warning in warnings for line in layout.paragraph(warning, "! ")]
    if targets.hooks[1] in written:
        lines.append("Codex will ask you to review its hook once.")
    lines.append(f"Next: shiftlog book add decision 'What was settled' --body 'Why'{' --global' * args.own}")
    shared.emit(args, {"path": str(folder), "written": list(map(str, written)), "warnings": warnings}, lines)
