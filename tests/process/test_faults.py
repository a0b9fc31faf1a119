"""Each kind of work, in each phase that does it, is made to raise and to hang."""

import os
import signal
import sys
from pathlib import Path

import pytest

from shiftlog.control import api, client
from shiftlog.home import Home
from support.office import alive, until

FAULTY = [sys.executable, str(Path(__file__).parents[1] / "support/faulty_daemon.py")]
LOOKED_AT = ["starting", "running", "waiting", "queued", "checking", "asking"]
PHASES = {
    "read the notes": [*LOOKED_AT, "sweeping"],
    "read the screen": [*LOOKED_AT, "closing", "sweeping"],
    "deliver": ["starting", "running", "asking"],
    "check": ["checking"],
    "name the jobs": ["closing"],
    "signal": ["closing", "killing"],
    "sweep": ["sweeping"],
    "prepare": ["preparing"],
    "compose": ["preparing"],
    "launch": ["launching"],
}
HARMLESS = ("name the jobs", "signal")  # the handover goes through all the same


def outcome(work, phase):
    """The phase or the incident that only the deadlines can bring the agent to, once the fault has struck."""
    if phase == "starting":
        return "missing-receipt" if work == "read the notes" else "no-seed"
    by_work = {"check": "cannot-start", "sweep": "stuck", "prepare": "cannot-start", "launch": "cannot-start"}
    return (by_work | {"compose": "catch-up-incomplete"}).get(work, "preparing")


class Case:
    """One agent whose work is faulty from one phase on."""

    def __init__(self, office, phase, fate):
        self.office, self.phase, self.name = office, phase, f"{phase}-{fate}"
        self.home, self.fault = Home(office.home), office.home / "faults" / self.name
        wait = (
            "1h" if fate == "stopped" else "5s"
        )  # so that only the order can end a chat that is to be stopped
        keys = dict.fromkeys(("flush_timeout", "flush_ceiling", "defer_limit", "receipt_timeout"), wait)
        if phase == "waiting":
            keys["max_memory"] = "100MB"
        self.agent = office.hire(
            self.name,
            typed_seed=phase == "starting",
            habits={"ignores_term": phase == "killing"},
            catch_up_timeout="3s",
            **keys,
        )

    def status(self):
        return client.status(self.home, self.name)

    def has_signed(self):
        return self.status()["agents"][0]["receipt"] == "verified"

    def order(self, verb, now=False):
        client.order(self.home, api.Order(verb, [self.name], now))

    def bring_to_phase(self):
        self.phases_before = len(self.phases()) - 1
        self.fault.write_text(self.phase)
        if self.phase == "running":
            self.agent.queue("hello")
        elif self.phase == "waiting":
            self.office.run("send", self.name, "grow and work")
        elif self.phase == "sweeping":  # after a crash, as the last screen is read then
            os.kill(self.chats()[0], signal.SIGKILL)
        else:
            self.order("restart")

    def is_hit(self):
        if self.phase == "queued":  # nothing else would call for a look just now
            client.notify(self.home, self.name)
        return self.fault.with_suffix(".hit").exists()

    def phases(self):
        return self.fault.with_suffix(".phases").read_text().split()

    def since_the_fault(self):
        """The phases after the faulty one, and the open incidents."""
        phases = self.phases()[self.phases_before :]
        return {*phases[phases.index(self.phase) + 1 :], *self.incidents()}

    def incidents(self):
        return {incident["kind"] for incident in self.status()["incidents"]}

    def chats(self):
        return [record["pid"] for record in self.agent.records("start") if alive(record["pid"])]


@pytest.mark.exhaustive
@pytest.mark.timeout(400)
@pytest.mark.parametrize("how", ["raise", "hang"])
@pytest.mark.parametrize("work", PHASES)
def test_faulty_work(office, work, how):
    office.expects_tracebacks = True
    (office.home / "faults").mkdir()
    bystander = office.hire("bystander")
    stopped, left = ([Case(office, phase, fate) for phase in PHASES[work]] for fate in ("stopped", "left"))
    office.start([*FAULTY, work, how])
    for case in (*stopped, *left):
        until(case.has_signed, case.name)

    for case in stopped:
        case.bring_to_phase()
    for case in stopped:
        until(case.is_hit, f"the fault to strike {case.name}")
        case.order("stop", now=True)
    for case in stopped:
        until(lambda case=case: not case.chats(), f"`stop --now` to end {case.name}", patience=20)

    for case in left:
        case.bring_to_phase()
    for case in left:
        until(case.is_hit, f"the fault to strike {case.name}")
        if case.phase == "running":  # it has no deadline until a handover is asked for
            until(lambda case=case: "daemon-stuck" in case.incidents(), case.name)
            case.order("restart")
    for case in left:
        wanted = outcome(work, case.phase)
        until(lambda case=case, wanted=wanted: wanted in case.since_the_fault(), f"{case.name}: {wanted}")
        if work in HARMLESS:
            assert case.agent.handover()["notes"] == "written" and len(case.chats()) == 1
        else:
            until(case.incidents, f"status to tell of {case.name}")
        if not case.chats():
            until(lambda case=case: case.chats() or case.status()["needs_a_person"], case.name, patience=10)

    bystander.restart()
    assert bystander.handover()["notes"] == "written" and bystander.incidents() == {}

    for case in (*stopped, *left):  # with the fault gone, all come back
        case.fault.unlink()
        case.order("stop", now=True)
    for case in (*stopped, *left):
        until(lambda case=case: case.status()["agents"][0]["state"] == "stopped", case.name)
        case.order("start")
    for case in (*stopped, *left):
        until(lambda case=case: case.has_signed() and "daemon-stuck" not in case.incidents(), case.name)
        assert len(case.chats()) == 1 and case.agent.heard("duplicate") == []
