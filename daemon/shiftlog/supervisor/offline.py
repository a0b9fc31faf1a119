"""`stop --now` with the daemon down: the same runners, for these agents alone, until they have stopped."""

import asyncio

from shiftlog.config.schema import Config
from shiftlog.errors import ShiftlogError
from shiftlog.journal.opening import open_or_replace
from shiftlog.shift.events import Stop
from shiftlog.shift.model import Phase
from shiftlog.supervisor.agents.runner import Runner
from shiftlog.supervisor.checks.installation import Installation
from shiftlog.supervisor.main import sole_daemon
from shiftlog.supervisor.work.shift import Services
from shiftlog.system import logs
from shiftlog.times.clock import Clock


def stop(config: Config, names: list[str], until: float | None, clock: Clock) -> None:
    with sole_daemon(config.home), logs.writing(config.home.log, echo=False):
        services = Services(
            open_or_replace(config, clock.wall())[0], clock, Installation(), changed=lambda: None
        )
        asyncio.run(_stop(services, config, names, Stop(now=True, until=until)))


async def _stop(services: Services, config: Config, names: list[str], order: Stop) -> None:
    runners = [
        Runner(services, config, config.agent(name), services.journal.agent(name).state) for name in names
    ]
    for runner in runners:
        runner.start(order)
    try:
        async with asyncio.timeout(60 + 2 * max(config.agent(name).stop_timeout for name in names)):
            while not all(runner.has_resumed and runner.state.phase is Phase.STOPPED for runner in runners):
                if failure := services.journal.db.failure:
                    raise ShiftlogError(failure)
                for runner in runners:
                    if runner.has_resumed and runner.state.orders.wanted:  # adopted, with no journal
                        await runner.tell(order)
                await asyncio.sleep(0.02)
    except TimeoutError:
        left = ", ".join(runner.name for runner in runners if runner.state.phase is not Phase.STOPPED)
        raise ShiftlogError(f"could not end every process of {left}. See `shiftlog logs`.") from None
    finally:
        for runner in runners:
            runner.stop()
