"""Plays the owner's side of a week, and keeps what the score is worked out from."""

import os
import re
import signal
import time
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

from shiftlog.control import client
from shiftlog.errors import ShiftlogError
from shiftlog.home import Home
from shiftlog.notes import file
from shiftlog.times import durations
from week import workplace
from week.plan import Step, Week
from week.relay import Relay
from week.score import Act, Json, Outcome

STALL = 120.0  # seconds in which nothing awaits the player, and what should come does not
REST = 1.0  # a chat looks idle for an instant between two turns
NO_NOTES = 20.0  # at rest in a handover for this long, a chat has let the last call pass
CARRY_ON = "I can't approve that. Carry on without it."
_HANDOVER_KEYS = ("reason", "stop", "notes", "recovered", "receipt")


class Owner:
    def __init__(self, week: Week, office: Any, relay: Relay) -> None:
        self._week, self._office, self._relay = week, office, relay
        self._agent = workplace.hire(week, office, relay.url)
        relay.cwd = str(self._agent.repo.path)
        self._began: list[tuple[float, int]] = []  # for each step, the time and the number of acts before it
        self._prompts: list[str] = []
        self._skipped = 0.0
        self._status: Json = {}
        self._active_at = time.monotonic()

    def play(self) -> None:
        self._office.start()
        self._wait_for_shift(1)
        for number, shift in enumerate(self._week.shifts, 1):
            for step in shift.steps:
                self._take(step)
            is_last = number == len(self._week.shifts)
            if shift.steps[-1].crash_after is None:
                self._hand_over(number, is_last=is_last)
            if not is_last:
                self._wait_for_shift(number + 1)

    def outcome(self) -> Outcome:
        acts = [
            Act(sum(before <= index for _, before in self._began), line)
            for index, line in enumerate(self._log())
        ]
        agenda = self._office.json("agenda", "--ended")["items"]
        for item in agenda:
            since = datetime.fromisoformat(item["since"]).timestamp()
            item["step"] = sum(int(at) <= since for at, _ in self._began)
        handovers = [{key: row[key] for key in _HANDOVER_KEYS} for row in self._agent.handovers()]
        return Outcome(acts, agenda, self._prompts, handovers)

    def _take(self, step: Step) -> None:
        relay, name, replies = self._relay, self._agent.name, self._relay.replies
        self._began.append((time.time(), len(self._log())))
        relay.record(f"## Step {len(self._began)}: {step.do} {step.author}".strip(), step.text)
        for path, text in step.files.items():
            (self._agent.repo.path / path).parent.mkdir(exist_ok=True)
            (self._agent.repo.path / path).write_text(text)
        if step.crash_after is not None:
            relay.cut_off_at = replies + step.crash_after
        if step.do == "post":
            self._office.run("post", "--agent", step.author, "--to", name, step.text)
            self._wait(lambda: bool(self._status["inbox"]), "the post to reach the inbox")
            return
        if step.do == "send":
            self._office.run("send", name, step.text)
        elif step.do == "type":
            self._agent.type(step.text)
        elif not self._skip(durations.parse(step.text)):
            return
        self._wait(
            lambda: relay.has_cut_off or (relay.replies > replies and self._has_rested(REST)), "a turn to end"
        )
        if step.crash_after is not None:
            relay.record("## The chat is killed")
            os.kill(self._status["pid"], signal.SIGKILL)

    def _skip(self, seconds: float) -> bool:
        """Let time pass, by bringing due times forward. Returns whether a todo has fallen due."""
        self._skipped += seconds
        self._relay.notice = (
            f"Time has passed. It is really {durations.spell(self._skipped)} later than the clocks here say."
        )
        now = time.time()

        def earlier(line: re.Match[bytes]) -> bytes:
            due = datetime.fromisoformat(line[1].decode()).timestamp()
            moved = datetime.fromtimestamp(min(due, max(due - seconds, now)), UTC)
            return f"(due) {moved.isoformat(timespec='milliseconds')}".encode()

        items = self._office.json("agenda")["items"]
        dues = [datetime.fromisoformat(item["due"]).timestamp() for item in items if item["due"]]
        if dues:
            file.rewrite(self._agent.notes, lambda notes: re.sub(rb"(?m)^\(due\) (\S+)", earlier, notes))
        return any(now < due <= now + seconds for due in dues)

    def _hand_over(self, shift: int, *, is_last: bool) -> None:
        def is_over() -> bool:
            return self._relay.conversations > shift or self._status["state"] == "stopped"

        self._relay.record("## Handover")
        self._office.run("stop" if is_last else "restart", self._agent.name)
        self._wait(
            lambda: is_over() or (self._status["state"] == "handover" and self._has_rested(NO_NOTES)),
            "the handover",
        )
        if not is_over():  # the daemon's own deadline is hours away, for the player's sake
            self._relay.record("## The chat is closed with no notes")
            self._office.run("stop", self._agent.name, "--now", "--wait")
            if not is_last:
                self._office.run("start", self._agent.name)

    def _wait_for_shift(self, number: int) -> None:
        def has_begun() -> bool:
            is_running = self._relay.conversations >= number and self._status["state"] == "running"
            return is_running and self._has_rested(REST)

        self._wait(has_begun, f"shift {number} to begin")

    def _has_rested(self, seconds: float) -> bool:
        return time.monotonic() - self._active_at >= seconds

    def _wait(self, has_come: Callable[[], bool], what: str) -> None:
        """Wait for as long as the player takes, and refuse any permission prompt meanwhile."""
        relay, progress = self._relay, None
        since = self._active_at = time.monotonic()
        while True:
            self._status = dict(client.status(Home(self._office.home), self._agent.name)["agents"][0])
            if self._status["activity"] == "blocked" and relay.is_in_a_turn and not relay.awaits_player:
                self._refuse()
            has_mail = any(message["kind"] == "todo" for message in self._status["inbox"])
            if relay.is_in_a_turn or has_mail or self._status["activity"] != "idle":
                self._active_at = time.monotonic()
            if has_come():
                return
            if progress != (progress := (relay.replies, relay.awaits_player)):
                since = time.monotonic()
            if time.monotonic() - since > (workplace.PLAYERS_PATIENCE if relay.awaits_player else STALL):
                screen = self._office.run("peek", self._agent.name, code=None).stdout
                relay.record(f"## Gave up waiting for {what}", screen)
                raise SystemExit(f"Gave up waiting for {what}. The transcript has the chat's screen.")
            time.sleep(0.2)

    def _refuse(self) -> None:
        if self._agent.chat().look_once().activity != "blocked":  # the daemon's last look was older
            return
        self._prompts.append(self._relay.last_reply)
        self._relay.record("## A permission prompt is refused")
        chat = self._agent.chat()
        self._agent.refuse()
        # Esc also ends the turn, which would cost the agent the rest of its work.
        with suppress(AssertionError, ShiftlogError, OSError):  # a chat with its notes written is closed now
            if self._relay.replies != self._relay.cut_off_at:
                self._agent.type(CARRY_ON, chat)
            else:
                self._relay.has_cut_off = True

    def _log(self) -> list[str]:
        return list((self._agent.repo.path / workplace.LOG).read_text().splitlines())
