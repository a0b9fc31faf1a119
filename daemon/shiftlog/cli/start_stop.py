"""What `start`, `stop` and `restart` share: giving the order, and following it through."""

import argparse
import sys
import time
from collections.abc import Callable, Iterator
from typing import NamedTuple

from shiftlog.cli import arguments, output
from shiftlog.cli.arguments import Arguments
from shiftlog.config.load import load
from shiftlog.config.schema import Config
from shiftlog.control import api, client
from shiftlog.errors import DaemonDownError, ShiftlogError, UsageError
from shiftlog.incidents.kinds import IncidentKind
from shiftlog.journal.store import HandoverRow, Journal
from shiftlog.messages import caller
from shiftlog.messages.message import MessageKind
from shiftlog.platform import host
from shiftlog.report import audit, audit_text
from shiftlog.shift.model import BEFORE_CHAT, Phase
from shiftlog.shift.state import Orders, State
from shiftlog.system import locks
from shiftlog.terminal.activity import Activity

SUSPENDED_PATIENCE = 15.0
_UNDER_WAY = {"start": "starting", "stop": "stopping", "restart": "handing over"}


class OrderResult(NamedTuple):
    agent: str
    state: State
    failure: str | None


def add_arguments(parser: argparse.ArgumentParser, *, done: str) -> None:
    arguments.add_json(parser)
    parser.add_argument("names", nargs="*", metavar="NAME")
    parser.add_argument("--all", action="store_true", help="every agent")
    parser.add_argument("--wait", action="store_true", help=f"return only when {done}")


def give(
    verb: api.Verb,
    args: Arguments,
    *,
    now: bool = False,
    until: float | None = None,
    without_daemon: Callable[[Config, list[str]], None] | None = None,
) -> int:
    if bool(args.names) == args.all:
        raise UsageError(f"name the agents to {verb}, or give --all, but not both.")
    config = load()
    names = [config.agent(name).name for name in dict.fromkeys(args.names or config.agents)]
    try:
        shifts = client.order(config.home, api.Order(verb, names, now, until))["shifts"] if names else {}
    except DaemonDownError:
        if without_daemon is None:
            raise
        without_daemon(config, names)
        shifts = dict.fromkeys(names, 0)
    results = {name: {"name": name, "result": _UNDER_WAY[verb], "error": None} for name in names}
    for name, state, failure in _outcomes(config, verb, shifts, quiet=args.json) if args.wait else ():
        result = "stopped" if verb == "stop" else "running"
        results[name] = {"name": name, "result": "failed" if failure else result, "error": failure}
        if failure:
            print(f"shiftlog: {name}: {failure}", file=sys.stderr)
        elif not args.json:
            if state.arrival and state.arrival.stop and verb != "start":
                ended = audit.handover_json(HandoverRow(name, state.arrival, {}), config.zone)
                result += f" (last chat: {audit_text.outcome(ended)})"
            print(f"{name}: {result}", flush=True)
    if args.json:
        output.print_json({"agents": list(results.values())})
    elif not args.wait:
        output.print_lines([f"{name}: {_UNDER_WAY[verb]}" for name in names] or ["There are no agents."])
    return int(any(result["error"] for result in results.values()))


def stop_for_a_change(config: Config, name: str, *, quiet: bool) -> Orders:
    """Ask an agent for its notes and wait until it has stopped. Returns the orders that it had."""
    if caller.current().agent == name:
        raise UsageError(f"this is {name}'s own chat, which would end halfway. Run it from another terminal.")
    with Journal(config.home.journal) as journal:
        state = journal.agent(name).state
    try:
        shifts = client.order(config.home, api.Order("stop", [name]))["shifts"]
    except DaemonDownError:
        if state.phase is Phase.STOPPED and locks.claimant(config.home.holder_lock(name)) is None:
            return state.orders
        raise ShiftlogError(
            f"{name} must hand over first, and the daemon is not running. Start it with `shiftlog run`; "
            f"or to do without notes, `shiftlog stop {name} --now`."
        ) from None
    ((_, stopped, failure),) = _outcomes(config, "stop", shifts, quiet=quiet)
    if failure:
        raise ShiftlogError(f"{name} did not stop, so nothing was changed: {failure}")
    if state.phase is not Phase.STOPPED and stopped.arrival and stopped.arrival.stop and not quiet:
        ended = audit.handover_json(HandoverRow(name, stopped.arrival, {}), config.zone)
        print(f"{name}: stopped (last chat: {audit_text.outcome(ended)})", flush=True)
    return state.orders


def _outcomes(
    config: Config, verb: api.Verb, shifts: dict[str, int], *, quiet: bool
) -> Iterator[OrderResult]:
    """Each agent's result, as its order succeeds or fails. Progress goes to standard error."""
    waiting, steps, ran_at = dict(shifts), dict[str, str | None](), time.monotonic()
    while waiting:
        daemon = locks.claimant(config.home.daemon_lock)
        with Journal(config.home.journal) as journal:
            states = {name: journal.with_tables(name, journal.agent(name).state) for name in waiting}
        for name, state in states.items():
            has_begun = state.shift >= waiting[name] and not state.chat.seed_owed
            is_done = state.phase is Phase.STOPPED if verb == "stop" else has_begun
            failure = None if is_done else _failure(verb, name, state, waiting[name])
            if is_done or failure:
                del waiting[name]
                yield OrderResult(name, state, failure)
            elif (step := describe_step(state)) and step != steps.get(name) and not quiet:
                steps[name] = step
                print(f"{name}: {step} ...", file=sys.stderr)
        if waiting and daemon is None:
            raise DaemonDownError
        if not daemon or host.condition(daemon) != "suspended":
            ran_at = time.monotonic()
        elif time.monotonic() - ran_at > SUSPENDED_PATIENCE:
            raise ShiftlogError(f"the daemon is suspended. The order stands; `kill -CONT {daemon}` wakes it.")
        time.sleep(0.03 if waiting else 0)


def describe_step(state: State) -> str | None:
    if state.phase is Phase.QUEUED and not state.due.new_version:
        return "waiting its turn"
    if state.detail and state.phase in (Phase.QUEUED, Phase.ASKING, Phase.ADOPTING, Phase.PREPARING):
        return state.detail
    if state.phase is Phase.ASKING:
        unasked = state.has_waiting(MessageKind.REQUEST)
        if state.chat.activity is Activity.BLOCKED:
            return (
                "it is at a dialog. Answer that (see `shiftlog status`), or it is forced at `flush_timeout`"
            )
        return "waiting for its prompt, to ask for notes" if unasked else "waiting for its notes"
    if state.phase in BEFORE_CHAT:
        return "starting a new chat"
    return {
        Phase.CHECKING: "checking that a new chat could start" if state.orders.wanted else None,
        Phase.CLOSING: "closing the chat",
        Phase.KILLING: "killing the chat",
        Phase.RECOVERING: "asking a copy of the chat for its notes",
        Phase.STARTING: "waiting for the new chat to take its first message",
        Phase.BACKOFF: "the new chat exited; trying again",
    }.get(state.phase)


def _failure(verb: api.Verb, name: str, state: State, shift: int) -> str | None:
    if IncidentKind.STUCK in state.incidents:
        return "processes of its last chat will not end."
    if state.orders.wanted == (verb == "stop"):
        return "a later order overruled this one."
    if state.phase is Phase.FAILED or (
        state.phase is Phase.BACKOFF and IncidentKind.CANNOT_START in state.incidents
    ):
        return state.detail
    if state.phase is Phase.RUNNING and state.shift < shift:
        return state.detail or "the handover was called off."
    if state.phase is Phase.STARTING and state.shift >= shift and not state.due.reason:
        if state.chat.activity is Activity.BLOCKED:
            return f"the new chat is asking a question. Answer it with `shiftlog attach {name}`."
        if state.chat.activity is Activity.LOGGED_OUT and IncidentKind.LOGGED_OUT in state.incidents:
            return f"the new chat is logged out. Log in with `shiftlog attach {name}`."
        if IncidentKind.NO_SEED in state.incidents:
            return f"the new chat has not taken its first message. Look with `shiftlog peek {name}`."
    return None
