"""service, doctor, reload."""

import sys

from shiftlog.actions import orders
from shiftlog.actions import service as actions
from shiftlog.cli import common
from shiftlog.cli.orders import stop
from shiftlog.home import Home
from shiftlog.report import layout
from shiftlog.service.system import System
from shiftlog.text import count


def service(words: list[str]) -> int:
    parser = common.parser("service", "Chats outlive a restart of the service.")
    verbs = parser.add_subparsers(dest="verb", required=True)
    verbs.add_parser("install", help="install and start it; again after an upgrade or a change of PATH")
    choice = verbs.add_parser("uninstall", help="stop and remove it").add_mutually_exclusive_group()
    choice.add_argument(
        "--stop-agents", action="store_true", help="first ask the chats for notes, and stop them"
    )
    choice.add_argument("--keep-agents", action="store_true", help="leave the chats running")
    verbs.add_parser("print", help="show its file").add_argument(
        "kind", nargs="?", choices=["launchd", "systemd"]
    )
    given = parser.parse_args(words)
    home, system = Home.find(), System()
    if given.verb == "print":
        print(actions.text_of(given.kind, home, system), end="")
    elif given.verb == "install":
        common.print_lines(actions.install(home, system))
    else:
        manager, living = actions.installed(home, system), actions.living_chats(home)
        if living and (given.stop_agents or (not given.keep_agents and _agrees_to_stop(living))):
            if code := stop([*living, "--wait"]):
                return code
            living = []
        manager.uninstall()
        print(f"Removed {manager.file}")
        if living:
            print(f"Still running, unwatched: {', '.join(living)}. To end them: shiftlog stop --all --now")
    return 0


def _agrees_to_stop(living: list[str]) -> bool:
    try:
        question = f"Ask {', '.join(living)} for notes and stop them first? [Y/n] "
        return sys.stdin.isatty() and input(question).strip().lower() in ("", "y", "yes")
    except EOFError:
        return False


def doctor(words: list[str]) -> int:
    parser = common.parser("doctor", "It exits 1 if a check fails.", reports=True)
    parser.add_argument("--no-test-alert", action="store_true", help="send no test message")
    given = parser.parse_args(words)
    findings = actions.doctor(Home.find(), System(), not given.no_test_alert)
    failed, warned = (
        sum(finding.result == result for finding in findings) for result in ("failed", "warning")
    )
    if given.json:
        common.print_json({"ok": not failed, "checks": [finding._asdict() for finding in findings]})
        return int(failed > 0)
    lines, heading = ["This machine"], None
    for finding in findings:
        if finding.agent != heading:
            lines += ["", heading := finding.agent or ""]
        mark = {"ok": "ok", "warning": "WARN", "failed": "FAIL"}[finding.result]
        lines += layout.paragraph(finding.message, f"  {mark:<5} {finding.check:<14}")
        lines += layout.paragraph(f"Fix: {finding.fix}", " " * 22) if finding.fix else []
    common.print_lines([*lines, "", f"{count(failed, 'failure')}, {count(warned, 'warning')}."])
    return int(failed > 0)


def reload(words: list[str]) -> None:
    given = common.parser(
        "reload", "A broken one is reported, and the old one stays.", reports=True
    ).parse_args(words)
    changes = orders.ask_daemon(Home.find(), "reload")
    if given.json:
        common.print_json(changes)
        return
    notes = {
        "added": "",
        "changed": " (how a chat is started changes at its next handover)",
        "removed": " (handing over and stopping)",
    }
    common.print_lines(
        [
            "Reloaded.",
            *(f"{kind.title()}: {', '.join(names)}{notes[kind]}" for kind, names in changes.items() if names),
        ]
    )
