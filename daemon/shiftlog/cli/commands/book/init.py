"""`book init`."""

import argparse
from pathlib import Path

from shiftlog.book import setup
from shiftlog.book.place import Place
from shiftlog.cli.arguments import Arguments
from shiftlog.cli.commands.book import asking, common_arguments, opening, printing
from shiftlog.home import Home

_GUIDE_QUESTION = "What is most worth recording here? (Enter to skip)"
_PARAGRAPH_QUESTION = "Add a paragraph about it to CLAUDE.md and AGENTS.md?"
_SKILL_QUESTION = "Add a skill that says what deserves a record?"
_HOOK_QUESTION = "Let Claude Code and Codex use it, and be shown matching records?"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    common_arguments.add_basics(parser)
    parser.add_argument(
        "--global", dest="own", action="store_true", help="for your own chats, in every project"
    )
    for name in ("paragraph", "skill", "hook"):
        parser.add_argument(f"--no-{name}", action="store_true", help=f"do not write the {name}")


def run(args: Arguments) -> None:
    project = None if args.own else setup.project_root()
    place = Place(str(project) if project else None, str(Home.find().root))
    chat_files = setup.ChatFiles.of(project)
    report = setup.SetupReport(written=setup.make_folder(place, lambda: asking.ask(_GUIDE_QUESTION)))
    if not args.no_paragraph and asking.confirm(_PARAGRAPH_QUESTION, default=True):
        report.apply(setup.add_paragraph, chat_files.paragraphs)
    if not args.no_skill and asking.confirm(_SKILL_QUESTION, default=True):
        report.apply(setup.add_skill, chat_files.skills)
    if not args.no_hook and asking.confirm(_HOOK_QUESTION, default=True):
        report.apply(setup.add_hook, chat_files.hooks)
    setup.write_index(place, opening.zone(), args.clock)

    folder = Path(place.folder)
    lines = [f"Wrote {path}" for path in report.written] or [f"{folder} is already set up."]
    lines += printing.warning_lines(report.warnings)
    if chat_files.hooks.codex in report.written:
        lines.append("Codex will ask you to review its hook once.")
    audience_flag = " --global" if args.own else ""
    lines.append(f"Next: shiftlog book add decision 'What was settled' --body 'Why'{audience_flag}")
    answer = {"path": str(folder), "written": list(map(str, report.written)), "warnings": report.warnings}
    printing.print_answer(args, answer, lines)
