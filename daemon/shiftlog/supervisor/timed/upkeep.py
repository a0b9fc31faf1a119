"""Chores by the clock: heartbeat, metrics, indexing, pruning, backups and pinned rules."""

import os
from collections.abc import Callable
from functools import partial

import structlog

from shiftlog.adoption import request
from shiftlog.agenda import of_config
from shiftlog.alerts import channels
from shiftlog.config.schema import Config
from shiftlog.errors import ShiftlogError, cause
from shiftlog.history import folder
from shiftlog.home import PYTHON
from shiftlog.journal import retention
from shiftlog.journal.store import Journal
from shiftlog.messages import owners_words
from shiftlog.report import metrics
from shiftlog.report.schema import Status
from shiftlog.service import system
from shiftlog.supervisor.checks import rule_watch
from shiftlog.supervisor.timed import daily_backup
from shiftlog.supervisor.timed.scheduler import Scheduler
from shiftlog.system import files, programs
from shiftlog.system.threads import Lane, in_thread
from shiftlog.times.clock import Clock

FILE_LIMIT = 60.0  # for a write to a folder that may be on the network
INDEX_LIMIT = 1800.0
NOTEBOOK_LIMIT = 300.0  # a first look indexes every record

log = structlog.get_logger("shiftlog")


class Upkeep:
    def __init__(
        self,
        scheduler: Scheduler,
        journal: Journal,
        clock: Clock,
        status: Callable[[], Status],
        changed: Callable[[], None],
    ) -> None:
        """`status` is a function that returns the status, and blocks."""
        self._scheduler = scheduler
        self._journal, self._clock = journal, clock
        self._status = status
        self._changed = changed
        self._notebook_lane = Lane()
        self._complaints: dict[str, str | None] = {}

    def plan(self, config: Config) -> None:
        """Plan the chores for this config. Call it again after each reload."""
        self._config = config
        every, alerts = self._scheduler.every, config.alerts
        every(system.watchdog_interval(), "answer systemd's watchdog", self._answer_watchdog)
        every(alerts.heartbeat_every if alerts.heartbeat_url else None, "send the heartbeat", self._heartbeat)
        every(60 if config.metrics_file else None, "write the metrics", self._write_metrics)
        every(6 * 3600, "prune the journal", self._prune)
        every(3600, "index the histories", self._index)
        every(rule_watch.LOOK_EVERY, "watch the pinned rules", self._watch_rules)
        every(3600, "keep the socket fresh", self._touch_socket)
        self._scheduler.cancel("make the backup")
        every(daily_backup.LOOK_EVERY, "make the backup", self._back_up)

    async def _answer_watchdog(self) -> None:
        system.notify("WATCHDOG=1")

    async def _heartbeat(self) -> None:
        """Send the heartbeat, unless the journal cannot be written: alerts may then not get out either."""
        if not self._journal.db.failure:
            await self._outside("heartbeat", partial(channels.beat, self._config), None)

    async def _write_metrics(self) -> None:
        if path := self._config.metrics_file:
            await self._outside(
                "metrics",
                lambda: files.write(path, metrics.render(self._status(), self._journal), 0o644),
                FILE_LIMIT,
            )

    async def _outside(self, name: str, work: Callable[[], None], limit: float | None) -> None:
        """Do work for another monitor. That notices a failure for itself, so it is only logged, once."""
        complaint = None
        try:
            await in_thread(work, limit)
        except (OSError, ShiftlogError) as error:
            complaint = cause(error)
        if complaint and complaint != self._complaints.get(name):
            log.warning(f"{name} failed", why=complaint)
        self._complaints[name] = complaint

    async def _prune(self) -> None:
        now = await in_thread(lambda: retention.trusted_time(self._journal.db, self._clock.now()))
        before = now - self._config.keep_history
        await in_thread(partial(retention.prune, self._journal.db, before, now))
        for name in await in_thread(self._journal.agents):  # those that have left the config too
            await self._outside(
                "pruning a history", partial(folder.prune, self._config.home.history(name), before), None
            )
        for name in self._config.agents:
            await self._outside("pruning the owner's words", partial(self._prune_words, name, before), None)

    def _prune_words(self, name: str, before: float) -> None:
        """The owner's words go with the history, unless an order or its ending stands on them."""
        first = folder.shift_files(self._config.home.history(name))[:1]
        if first and first[0].shift == request.SHIFT and first[0].path.stat().st_mtime >= before:
            return  # an adopted chat's words are older than its history
        items = of_config.of(self._config, name).items(self._clock.wall())
        cited = {proof.at for item in items for proof in (item.proof, item.ending_proof) if proof}
        owners_words.prune(
            self._config.home.owners_words(name), lambda said: said.at >= before or said.at in cited
        )

    async def _index(self) -> None:
        """Bring the index of `recall` up to date, since a sandboxed chat cannot write it.

        A process of its own does that, whose memory then goes back to the system.
        """
        command = [*PYTHON, "-m", "shiftlog.recall", str(self._config.home.root)]
        if await in_thread(self._index_is_stale):
            await self._outside("indexing", lambda: _check(programs.run(command, INDEX_LIMIT)), None)

    def _index_is_stale(self) -> bool:
        indexed = (
            files.fingerprint(self._config.home.recall_index)
            and self._config.home.recall_index.stat().st_mtime
        )
        folders = (self._config.home.history(name) for name in self._config.agents)
        return any(
            file.path.stat().st_mtime > (indexed or 0.0)
            for path in folders
            for file in folder.shift_files(path)[-2:]
        )

    async def _watch_rules(self) -> None:
        look = partial(rule_watch.check, self._config, self._journal.incidents, self._clock.wall())
        if await self._notebook_lane.run(look, NOTEBOOK_LIMIT):
            self._changed()

    async def _back_up(self) -> None:
        await in_thread(
            partial(daily_backup.make_if_due, self._config, self._journal.incidents, self._clock.wall())
        )
        self._changed()

    async def _touch_socket(self) -> None:
        """Keep the socket's time fresh, since cleaners of /tmp remove old ones."""
        await self._outside("touching the socket", lambda: os.utime(self._config.home.daemon_socket()), None)


def _check(finished: programs.Finished) -> None:
    if finished.code:
        raise ShiftlogError(finished.text.strip().rpartition("\n")[2] or "it took too long.")
