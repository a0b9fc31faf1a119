"""`stop --now` with the daemon down: the same runners, for these agents alone, until they have stopped."""

import asyncio

from shiftlog.config.schema import Config
from shiftlog.errors import ShiftlogError
from shiftlog.journal.store import Journal
from shiftlog.shift.events import Stop
from shiftlog.shift.model import Phase
from shiftlog.supervisor.runner import Runner


async def stop(config: Config, journal: Journal, names: list[str], until: float | None) -> None:
    order = Stop(now=True, until=until)
    runners = [Runner(config, config.agent(name), journal, lambda: None) for name in names]
    for runner in runners:
        runner.dispatch(order)
    tasks = [asyncio.create_task(runner.run()) for runner in runners]
    try:
        async with asyncio.timeout(60 + 2 * max(runner.worker.agent.stop_timeout for runner in runners)):
            while not all(runner.resumed and runner.state.phase is Phase.STOPPED for runner in runners):
                for runner in runners:
                    if runner.state.wanted:  # a chat that the journal did not know of was adopted
                        runner.dispatch(order)
                await asyncio.sleep(0.02)
    except TimeoutError:
        left = ", ".join(runner.name for runner in runners if runner.state.phase is not Phase.STOPPED)
        raise ShiftlogError(f"could not end every process of {left}. See `shiftlog logs`.") from None
    finally:
        for task in tasks:
            task.cancel()
