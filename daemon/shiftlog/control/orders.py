"""`start`, `stop` and `restart`."""

import time
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from shiftlog import locks
from shiftlog.config.schema import Config
from shiftlog.errors import DaemonDownError, ShiftlogError, UsageError
from shiftlog.home import Home
from shiftlog.journal.store import Journal
from shiftlog.shift.model import Activity, Phase, State
from shiftlog.terminal.protocol import Connection, Header

START_UP_WAIT = 20.0  # a daemon holds its lock a moment before it listens


class Outcome(NamedTuple):
    agent: str
    state: State
    failure: str | None


def ask_daemon(home: Home, op: str, timeout: float = 30.0, **details: Any) -> Header:
    deadline = time.monotonic() + START_UP_WAIT
    while locks.claimant(home.daemon_lock) is not None:
        try:
            with Connection(home.daemon_socket(), timeout) as connection:
                answer = connection.ask(op, **details)[0]
        except (FileNotFoundError, ConnectionRefusedError):
            if time.monotonic() > deadline:
                raise ShiftlogError("the daemon is running but does not listen. Restart it.") from None
            time.sleep(0.05)
            continue
        except OSError:
            raise ShiftlogError(
                "the daemon did not answer. See `shiftlog status` and `shiftlog logs`."
            ) from None
        if "error" in answer:
            raise (UsageError if answer["exit_code"] == UsageError.exit_code else ShiftlogError)(
                answer["error"]
            )
        return answer
    raise DaemonDownError


def give(config: Config, order: str, names: list[str], **details: Any) -> dict[str, int]:
    """Returns once the order is journalled, with the shift that will satisfy it for each agent."""
    for name in names:
        config.agent(name)
    try:
        answer = ask_daemon(config.home, "order", order=order, agents=names, **details)
    except DaemonDownError:
        if not details.get("now"):
            raise
        _stop_without_daemon(config, names, details.get("until"))
        return dict.fromkeys(names, 0)
    return dict(answer["shifts"])


def outcomes(
    config: Config, order: str, shifts: dict[str, int], progress: Callable[[str], object]
) -> Iterator[Outcome]:
    """Each agent, as its order is carried out or comes to nothing. `progress` hears each step."""
    waiting, steps = dict(shifts), dict[str, str | None]()
    with Journal(config.home.journal) as journal:
        while waiting:
            watched = locks.claimant(config.home.daemon_lock) is not None
            for name, shift in list(waiting.items()):
                state = journal.agent(name).state
                done = (
                    state.phase is Phase.STOPPED
                    if order == "stop"
                    else state.shift >= shift and not state.seed_owed
                )
                failure = None if done else _failure(order, name, state, shift)
                if done or failure:
                    del waiting[name]
                    yield Outcome(name, state, failure)
                elif (step := _step(state)) and step != steps.get(name):
                    steps[name] = step
                    progress(f"{name}: {step} ...")
            if waiting and not watched:
                raise DaemonDownError
            time.sleep(0.03 if waiting else 0)


def _step(state: State) -> str | None:
    if state.phase is Phase.QUEUED and not state.new_version:
        return "waiting its turn"
    if state.detail and state.phase in (Phase.QUEUED, Phase.ASKING):
        return state.detail
    return {
        Phase.CHECKING: "checking that a new chat could start" if state.wanted else None,
        Phase.ASKING: "waiting for its prompt, to ask for notes" if state.outbox else "waiting for its notes",
        Phase.CLOSING: "closing the chat",
        Phase.KILLING: "killing the chat",
        Phase.LAUNCHING: "starting a new chat",
        Phase.STARTING: "waiting for the new chat to take its first message",
        Phase.BACKOFF: "the new chat exited; trying again",
    }.get(state.phase)


def _failure(order: str, name: str, state: State, shift: int) -> str | None:
    if "stuck" in state.troubles:
        return "processes of its last chat will not end."
    if state.wanted == (order == "stop"):
        return "a later order overruled this one."
    if state.phase is Phase.FAILED or (state.phase is Phase.BACKOFF and "cannot-start" in state.troubles):
        return state.detail
    if state.phase is Phase.RUNNING and state.shift < shift:
        return state.detail or "the handover was called off."
    if state.phase is Phase.STARTING and state.shift >= shift and not state.due:
        if state.activity is Activity.BLOCKED:
            return f"the new chat is asking a question. Answer it with `shiftlog attach {name}`."
        if "no-seed" in state.troubles:
            return f"the new chat has not taken its first message. Look with `shiftlog peek {name}`."
    return None


def _stop_without_daemon(config: Config, names: list[str], until: float | None) -> None:
    import asyncio

    from shiftlog import logs
    from shiftlog.journal.recovery import open_or_replace
    from shiftlog.supervisor import daemon, offline

    with daemon.sole_daemon(config.home), open_or_replace(config.home.journal)[0] as journal:
        logs.set_up(config.home.log, echo=False)
        asyncio.run(offline.stop(config, journal, names, until))
