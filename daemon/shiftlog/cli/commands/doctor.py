"""`doctor`."""

import argparse

from shiftlog.cli import arguments, output
from shiftlog.config.load import load
from shiftlog.control import client
from shiftlog.errors import DaemonDownError
from shiftlog.home import Home
from shiftlog.report import layout
from shiftlog.service.doctor import examine
from shiftlog.service.findings import Finding
from shiftlog.service.system import System
from shiftlog.text import count

MORE_HELP = "It exits 1 if a check fails."
_MARKS = {"ok": "ok", "warning": "WARN", "failed": "FAIL"}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    arguments.add_json(parser)
    parser.add_argument("--no-test-alert", action="store_true", help="send no test message")


def run(args: argparse.Namespace) -> int:
    findings = _findings(Home.find(), test_alert=not args.no_test_alert)
    results = [finding.result for finding in findings]
    lines, heading = ["This machine"], None
    for finding in findings:
        if finding.agent != heading:
            lines += ["", heading := finding.agent or ""]
        lines += layout.paragraph(finding.message, f"  {_MARKS[finding.result]:<5} {finding.check:<14}")
        lines += layout.paragraph(f"Fix: {finding.fix}", " " * 22) if finding.fix else []
    totals = f"{count(results.count('failed'), 'failure')}, {count(results.count('warning'), 'warning')}."
    value = {"ok": "failed" not in results, "checks": [finding._asdict() for finding in findings]}
    output.print_either(args, value, *lines, "", totals)
    return int("failed" in results)


def _findings(home: Home, *, test_alert: bool) -> list[Finding]:
    """The checks run inside the daemon if there is one: a terminal's permissions are not the service's."""
    try:
        answer = client.doctor(home, test_alert=test_alert)
    except DaemonDownError:
        return examine(load(home), System(), in_daemon=False, test_alert=test_alert)
    return [Finding(*fields) for fields in answer]
