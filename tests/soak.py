"""Many handovers, while things are killed, suspended and reconfigured. scripts/soak runs it.

The daemon is killed only in the first half, so that the second shows whether one process leaks.
"""

import argparse
import itertools
import random
import signal
import sys
import tempfile
import threading
import time
from collections import Counter
from contextlib import suppress
from functools import partial
from pathlib import Path
from statistics import median

import psutil

from shiftlog.control import api, client, overview
from shiftlog.home import Home
from shiftlog.journal.store import Journal
from shiftlog.messages.message import MessageKind
from shiftlog.messages.sender import Sender, Speaker
from shiftlog.times.clock import Clock
from support.office import Office, alive, until

JOB = f"{sys.executable} -S -c 'import time; time.sleep(600)'"  # a Mac hides the environment of `sleep`
GAP = 10.0  # status must not be green for an agent that has had no chat for this long


class Witness(threading.Thread):
    """Watches the chats' processes for itself, and asks `status` about each long gap."""

    def __init__(self, home, agents, put_back_at):
        super().__init__(daemon=True)
        self.home, self.agents, self.is_done = home, agents, threading.Event()
        self.put_back_at = put_back_at  # an agent is not wanted while it is out of the config
        self.asked = self.false_greens = 0

    def has_chat(self, agent):
        with suppress(OSError, ValueError):
            return alive(int((agent.folder / "pid").read_text()))
        return False

    def run(self):
        gone_since = {}  # by agent and chat. The witness may have been waiting for an answer when it went
        while not self.is_done.wait(0.1):
            for agent in self.agents:
                chat = (agent.name, (agent.folder / "pid").stat().st_mtime_ns)
                if not self.has_chat(agent):
                    since = gone_since.setdefault(chat, time.monotonic())
                    if time.monotonic() - max(since, self.put_back_at.get(agent.name, 0)) > GAP:
                        self.ask_about(agent)

    def ask_about(self, agent):
        status = overview.current(self.home, Clock())
        own = next((one for one in status["agents"] if one["name"] == agent.name), None)
        if own and not (own["pid"] and alive(own["pid"])) and not self.has_chat(agent):
            self.asked += 1
            if not (status["needs_a_person"] and own["problems"]):
                self.false_greens += 1
                print("a false green:", {**status, "agents": [own]})
                log = (agent.office.root / "daemon.err").read_text().splitlines()
                print(*[line for line in log if f" {agent.name}: " in line][-15:], sep="\n")


class Soak:
    def __init__(self, office, crowd, dice):
        self.office, self.dice, self.home = office, dice, Home(office.home)
        keys = {"flush_timeout": "60s", "backoff": "50ms", "backoff_limit": "200ms", "max_crashes": 1000}
        self.agents = [
            office.hire(
                f"a{n}", typed_seed=n % 3 == 0, habits={"raw": n % 2 == 0, "leaves_a_job": JOB}, **keys
            )
            for n in range(crowd)
        ]
        office.start()
        until(lambda: client.status(self.home, None))
        self.journal = Journal(self.home.journal)
        self.blows, self.gauges = Counter(), []
        self.mail = {}  # by text: its agent and id
        self.kills = []  # the agent, and when
        self.put_back_at = {}  # by agent
        self.numbers = itertools.count()

    def ready(self):
        states = {name: row.state for name, row in self.journal.agents().items()}
        return [
            name for name, s in states.items() if s.phase == "running" and s.arrival.receipt == "verified"
        ]

    def handovers(self):
        return self.journal.db.read("SELECT count(*) FROM handovers WHERE number > 0")[0][0]

    def rest(self):
        until(lambda: len(self.ready()) == len(self.agents), "every agent to have signed", 300)
        until(lambda: not self.journal.inbox.all_waiting(), "the inboxes to empty", 300)
        daemon = psutil.Process(self.office.daemon.pid)
        samples = []
        for _ in range(9):
            time.sleep(0.1)
            samples.append((daemon.num_fds(), daemon.num_threads(), daemon.memory_info().rss / 2**20))
        self.gauges.append([round(median(column)) for column in zip(*samples, strict=True)])

    def stir(self):
        """Queue a message, and restart the agents that are ready; mostly those with no mail."""
        if self.dice.random() < 0.5:
            agent, text = self.dice.choice(self.agents), f"mail {next(self.numbers)}"
            self.mail[text] = (
                agent,
                self.journal.inbox.add(
                    agent.name, MessageKind.SEND, Sender(Speaker.OWNER, "pat"), time.time(), text=text
                ),
            )
            client.notify(self.home, agent.name)
        with_mail = self.journal.inbox.agents_with_mail()
        if names := [name for name in self.ready() if name not in with_mail or self.dice.random() < 0.1]:
            client.order(self.home, api.Order("restart", names))

    # The blows

    def victim(self, part):
        name, pid = self.dice.choice(
            [(name, row.state.chat.pid) for name, row in self.journal.agents().items() if row.state.chat.pid]
        )
        process = psutil.Process(pid) if part == "chat" else psutil.Process(pid).parent()
        return name, next(one for one in self.office.processes() if one == process)

    def kill(self, part):
        name, process = self.victim(part)
        process.kill()
        self.kills.append((name, time.time()))

    def suspend(self, part):
        self.victim(part)[1].suspend()

    def kill_daemon(self):
        self.office.stop(signal.SIGKILL)
        self.office.start()

    def suspend_daemon(self):
        """The first time, and now and then, for long enough that a dead chat goes unreplaced."""
        is_long = self.blows["suspend daemon"] % 8 == 0
        if is_long:
            name, chat = self.victim("chat")
        self.office.daemon.send_signal(signal.SIGSTOP)
        try:
            if is_long:
                chat.kill()
                self.kills.append((name, time.time()))
            time.sleep(GAP + 2 if is_long else self.dice.uniform(0.2, 3))
        finally:
            self.office.daemon.send_signal(signal.SIGCONT)

    def reload(self):
        self.office.save()
        client.reload(self.home)

    def move_notes(self):
        agent = self.dice.choice(self.agents)
        self.office.config["agents"][agent.name]["notes"] = str(
            agent.notes.with_name(f"n{next(self.numbers)}.md")
        )
        self.reload()

    def remove_and_put_back(self):
        name = self.dice.choice(self.agents).name
        keys = self.office.config["agents"].pop(name)
        self.reload()
        time.sleep(self.dice.uniform(0, 1))
        self.office.config["agents"][name], self.put_back_at[name] = keys, time.monotonic()
        self.reload()

    def slow_a_catch_up(self):
        """One agent's catch-up hangs, until this blow comes round again."""
        for keys in self.office.config["agents"].values():
            keys.pop("catch_up", None)
        if self.blows["slow catch-up"] % 4 == 0:
            slow = [{"command": ["sleep", "600"], "timeout": f"{GAP + 2}s"}]
            self.office.config["agents"][self.dice.choice(self.agents).name]["catch_up"] = slow
        self.reload()

    def run(self, target):
        blows = {
            "slow catch-up": self.slow_a_catch_up,
            "kill daemon": self.kill_daemon,
            "kill chat": partial(self.kill, "chat"),
            "kill holder": partial(self.kill, "holder"),
            "suspend chat": partial(self.suspend, "chat"),
            "suspend holder": partial(self.suspend, "holder"),
            "suspend daemon": self.suspend_daemon,
            "move notes": self.move_notes,
            "remove and put back": self.remove_and_put_back,
        }
        turns, struck_at, began = itertools.cycle(blows), 0, time.monotonic()
        blow = next(turns)
        self.rest()
        while (done := self.handovers()) < target or len(self.blows) < len(blows):
            assert time.monotonic() - began < 300 + 3 * target, "the soak has stalled"
            if done > 0.6 * target and len(self.gauges) == 1:
                self.rest()
            self.stir()
            time.sleep(self.dice.uniform(0.05, 0.4))
            if blow == "kill daemon" and done > target / 2 and self.blows[blow]:
                blow = next(turns)
            if done - struck_at >= self.dice.uniform(2, 8):
                with suppress(psutil.Error, IndexError, StopIteration):  # the victim has just gone
                    blows[blow]()
                    self.blows[blow] += 1
                    struck_at, blow = done, next(turns)
        self.rest()
        until(lambda: len(self.office.processes()) == 3 * len(self.agents), "a holder, chat and job each")

    def fates_of_mail(self):
        heard = Counter(text for agent in self.agents for text in agent.heard(start="mail "))
        fates = Counter()
        for text, (agent, number) in self.mail.items():
            ((outcome, at),) = self.journal.db.read(
                "SELECT outcome, ended_at FROM inbox WHERE id = ?", number
            )
            at_a_kill = any(
                name == agent.name and when - 2 < at < when + GAP + 5 for name, when in self.kills
            )
            if heard[text] > 1:
                fates["repeated"] += 1
            elif heard[text] == 1:
                fates["once"] += 1
            elif at_a_kill:  # between the chat's reading it and its saying so, or with the holder that knew
                fates[
                    "reported as in doubt" if outcome == "unconfirmed" else "read as its chat was killed"
                ] += 1
            else:
                fates["lost"] += 1
        return fates


def soak(office, crowd, target, dice):
    run, began = Soak(office, crowd, dice), time.monotonic()
    run.rest()
    run.gauges.clear()
    witness = Witness(run.home, run.agents, run.put_back_at)
    witness.start()
    run.run(target)
    assert witness.is_alive()
    witness.is_done.set()
    witness.join()
    took, handovers, mail = time.monotonic() - began, run.handovers(), run.fates_of_mail()

    office.run("stop", "--all", "--now", "--wait")
    notes = {agent: office.all_notes(agent) for agent in run.agents}
    written = [(agent, text) for agent in run.agents for text in agent.heard("wrote")]
    faults = {
        "lost entries": sum(f"] {text}\n" not in notes[agent] for agent, text in written),
        "second chats": sum(len(agent.heard("duplicate")) for agent in run.agents),
        "lost messages": mail["lost"],
        "repeated messages": mail["repeated"],
        "false greens": witness.false_greens,
        "orphans": len(office.processes()),
        "tracebacks": (office.root / "daemon.err").read_text().count("Traceback"),
    }
    print(f"{crowd} agents, {handovers} handovers in {took:.0f}s, {len(written)} entries")
    print("blows:", dict(run.blows))
    print(f"messages: {len(run.mail)}", dict(mail))
    print(f"status was asked {witness.asked} times about an agent with no chat for {GAP:.0f}s")
    print("audit:", office.json("audit")["summary"])
    print("alerts:", dict(Counter(alert["kind"] for alert in office.alerts())))
    print("faults:", faults)
    print("the daemon's descriptors, threads and MiB at the start, at 60% and at the end:", *run.gauges)
    assert not any(faults.values()) and written and mail["once"] and witness.asked and len(run.blows) == 9
    for middle, end, slack in zip(*run.gauges[1:], (2, 2, 12), strict=True):
        assert end <= middle + slack  # memory settles over the first few hundred handovers


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--agents", type=int, default=20)
    parser.add_argument("--handovers", type=int, default=2000)
    parser.add_argument("--seed", type=int, default=1)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as root:
        office = Office(Path(root).resolve())
        try:
            soak(office, args.agents, args.handovers, random.Random(args.seed))
        except AssertionError:
            log = (office.root / "daemon.err").read_text()
            print(office.run("status").stdout, log.partition("Traceback")[2][:3000] or log[-3000:])
            raise
        finally:
            office.close()


if __name__ == "__main__":
    main()
