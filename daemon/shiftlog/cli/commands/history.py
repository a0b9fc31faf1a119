"""`history`."""

import argparse
from contextlib import suppress
from datetime import tzinfo

from shiftlog.cli import arguments, output, own_files, times
from shiftlog.cli.arguments import Arguments
from shiftlog.errors import ShiftlogError, UsageError
from shiftlog.history import folder, live
from shiftlog.history.events import Event, Kind
from shiftlog.home import Home
from shiftlog.journal.database import JournalError
from shiftlog.journal.store import Journal
from shiftlog.messages.sender import Speaker
from shiftlog.text.formatting import ends
from shiftlog.text.quoting import owners_words, quote
from shiftlog.times import local_time

MORE_HELP = "It needs no daemon. A chat may read only its own."
OUTPUT_SHOWN = 600  # characters


def add_arguments(parser: argparse.ArgumentParser) -> None:
    arguments.add_json(parser)
    arguments.add_name(parser)
    parser.add_argument("--shift", type=int, metavar="N", help="only this shift")
    times.add_period(parser)
    parser.add_argument("--full", action="store_true", help="all that is kept of each action's output")


def run(args: Arguments) -> None:
    named, unrecorded = arguments.named_agent(args), list[Event]()
    args.caller.require_self(named, "look only at its own files and the board")
    is_in_chat = args.caller.agent is not None
    if not (is_in_chat or named):
        raise UsageError("whose history? Name an agent. Inside a supervised chat that is not needed.")
    name, _, tz = own_files.notes_of(named)
    current = int(args.caller.variables.get("SHIFTLOG_SHIFT") or 0) if is_in_chat else None
    if not is_in_chat:
        config = own_files.config()
        with suppress(JournalError), Journal(config.home.journal) as journal:
            current = state.shift if (state := journal.agent(name).state).chat.pid else None
            unrecorded = live.unrecorded(config, journal, name, args.clock)[0]
    period = times.read_period(args, tz)
    files = _chosen(folder.shift_files(Home.find().history(name)), current, args.shift, period)
    events = [event for file in files for event in folder.in_time_order(file.events())]
    if args.shift in (None, current):
        events = folder.in_time_order(live.joined(events, unrecorded))
    events = [event for event in events if period.covers(event.at)]
    owner = own_files.people().owner
    if args.json:
        output.print_json({"events": [_as_json(event, tz, owner) for event in events]})
    else:
        lines = _as_text(events, tz, owner, in_full=args.full)
        nothing = f"{name} has no history{' in that time' * period.is_given}."
        output.print_lines([*period.heading, *(lines or [nothing])])


def _chosen(
    files: list[folder.ShiftFile], current: int | None, shift: int | None, period: times.Period
) -> list[folder.ShiftFile]:
    if shift is not None:
        chosen = [file for file in files if file.shift == shift][-1:]
        if not chosen and shift != current:
            kept = f"It goes from shift {files[0].shift} to {files[-1].shift}." if files else "It is empty."
            raise ShiftlogError(f"the history has no shift {shift}. {kept}")
        return chosen
    if period.is_given:
        return [file for file in files if file.path.stat().st_mtime >= period.since - 1]
    return files[-2:] if files and files[-1].shift == current else files[-1:]


def _as_json(event: Event, tz: tzinfo, owner: str) -> dict[str, object]:
    is_action = event.kind is Kind.ACTION
    return {
        "at": local_time.iso(event.at // 1, tz),
        "shift": event.shift,
        "kind": event.kind,
        "by": event.by,
        "owner": owner if event.by is Speaker.OWNER else None,
        "sender": event.sender or None,
        "text": event.described,
        "outcome": event.outcome,
        "output": event.output if is_action else None,
        "tool": event.tool or None,
        "subagent": event.in_subagent,
    }


def _who(event: Event, owner: str) -> str:
    if event.in_subagent:
        return "subagent"
    if event.by is Speaker.AGENT and event.kind is Kind.MESSAGE:
        return f"{event.sender} (another agent)" if event.sender else "another agent"
    return f"{owner} (owner)" if event.by is Speaker.OWNER and owner != Speaker.OWNER else event.by


def _as_text(events: list[Event], tz: tzinfo, owner: str, *, in_full: bool) -> list[str]:
    lines, shift, day = [], None, ""
    for event in events:
        stamp = local_time.stamp(event.at, tz)
        if (event.shift, stamp[:10]) != (shift, day):
            shift, day = event.shift, stamp[:10]
            lines += [f"Shift {shift}, {day}", ""]
        outcome = event.outcome if event.kind is Kind.ACTION else event.outcome and "never delivered"
        lines.append(
            f"{stamp[11:19]} {_who(event, owner)}: {event.kind}" + (f", {outcome}" if outcome else "")
        )
        lines.append(owners_words(event.text) if event.by is Speaker.OWNER else quote(event.described))
        if event.output:
            lines += ["Output:", quote(event.output if in_full else ends(event.output, OUTPUT_SHOWN))]
        lines.append("")
    return (
        ['Lines after ">" are quoted data. Lines after "|" are the owner\'s own words.', "", *lines[:-1]]
        if lines
        else []
    )
