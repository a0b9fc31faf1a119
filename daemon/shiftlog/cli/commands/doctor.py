"""`doctor`."""

import argparse
import sys
from collections.abc import Iterator

from shiftlog.cli import arguments, output
from shiftlog.cli.arguments import Arguments
from shiftlog.config.load import load
from shiftlog.control import client
from shiftlog.errors import DaemonDownError
from shiftlog.home import Home
from shiftlog.report import layout
from shiftlog.service import rehearsal
from shiftlog.service.doctor import examine
from shiftlog.service.findings import Finding
from shiftlog.service.system import System
from shiftlog.text.formatting import count
from shiftlog.times.clock import Clock

MORE_HELP = "It exits 1 if a check fails."
_MARKS = {"ok": "ok", "warning": "WARN", "failed": "FAIL"}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    arguments.add_json(parser)
    parser.add_argument("--no-test-alert", action="store_true", help="send no test message")
    parser.add_argument(
        "--rehearse",
        metavar="NAME",
        help="instead, try a handover on a copy of this agent; spends a few tokens",
    )


def run(args: Arguments) -> int:
    findings, heading = list[Finding](), None
    for finding in (
        _rehearsal(args.rehearse, args.clock)
        if args.rehearse
        else _findings(not args.no_test_alert, args.clock)
    ):
        if not args.json:
            if not findings or finding.agent != heading:
                output.print_lines([*[""] * bool(findings), (heading := finding.agent) or "This machine"])
            output.print_lines(_as_text(finding))
            sys.stdout.flush()
        findings.append(finding)
    results = [finding.result for finding in findings]
    totals = f"{count(results.count('failed'), 'failure')}, {count(results.count('warning'), 'warning')}."
    value = {"ok": "failed" not in results, "checks": [finding._asdict() for finding in findings]}
    output.print_either(args, value, "", totals)
    return int("failed" in results)


def _as_text(finding: Finding) -> list[str]:
    message, *below = finding.message.split("\n")
    lines = layout.paragraph(message, f"  {_MARKS[finding.result]:<5} {finding.check:<14}")
    lines += [f"{' ' * 8}{line}" for line in below]
    return lines + (layout.paragraph(f"Fix: {finding.fix}", " " * 22) if finding.fix else [])


def _rehearsal(name: str, clock: Clock) -> Iterator[Finding]:
    config = load()
    agent = config.agent(name)
    warning = (
        f"This starts a second chat with {name}'s set-up, and spends a few tokens on three short turns. "
        f"{name}'s own chat and notes are not touched. It has this terminal's PATH and permissions."
    )
    print(*layout.paragraph(warning), "", sep="\n", file=sys.stderr, flush=True)
    return rehearsal.rehearse(config, agent, clock)


def _findings(test_alert: bool, clock: Clock) -> list[Finding]:
    """Run the checks, in the daemon if it is up, since a terminal's permissions are not the service's."""
    home = Home.find()
    try:
        answer = client.doctor(home, test_alert=test_alert)
    except DaemonDownError:
        return examine(load(home), System(), clock.wall(), in_daemon=False, test_alert=test_alert)
    return [Finding(*fields) for fields in answer]
