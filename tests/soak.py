"""Many handovers, with random kills of chats, holders and the daemon. scripts/soak runs it.

The daemon is killed only in the first half, so that the second shows whether one process leaks.
"""

import argparse
import random
import signal
import tempfile
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path
from statistics import median

import psutil

from shiftlog.control.orders import ask_daemon
from shiftlog.home import Home
from shiftlog.journal.store import Journal
from support.office import Office, until


def gauges(pid):
    daemon = psutil.Process(pid)
    return {
        "descriptors": daemon.num_fds(),
        "threads": daemon.num_threads(),
        "MiB": daemon.memory_info().rss / 2**20,
    }


def soak(office, crowd, target, dice):
    home, kills, readings = Home(office.home), Counter(), []
    keys = {"flush_timeout": "60s", "backoff": "50ms", "backoff_limit": "200ms", "max_crashes": 1000}
    agents = [
        office.hire(f"a{n}", typed_seed=n % 3 == 0, habits={"raw": n % 2 == 0, "leaves_a_job": True}, **keys)
        for n in range(crowd)
    ]
    office.start()
    began = time.monotonic()
    with Journal(home.journal) as journal:

        def ready():
            states = {name: row.state for name, row in journal.agents().items()}
            return [
                name for name, s in states.items() if s.phase == "running" and s.arrival.receipt == "verified"
            ]

        def rest():
            until(lambda: len(ready()) == crowd, "every agent to have signed", 300)
            samples = [(time.sleep(0.1), gauges(office.daemon.pid))[1] for _ in range(9)]
            readings.append({name: median(sample[name] for sample in samples) for name in samples[0]})

        def progress():
            return journal.db.run("SELECT count(*) FROM handovers WHERE number > 0")[0][0] / target

        rest()
        struck_at = 0
        while (done := progress()) < 1:
            assert time.monotonic() - began < 120 + 3 * target, "the soak has stalled"
            if done > 0.6 and len(readings) == 1:
                rest()
            if names := ready():
                ask_daemon(home, "order", order="restart", agents=names)
            time.sleep(dice.uniform(0.05, 0.4))
            if (done - struck_at) * target < dice.uniform(2, 12):
                continue
            struck_at = done
            victim = ["chat", "holder", "daemon"][kills.total() % (3 if done < 0.5 else 2)]
            pids = [row.state.pid for row in journal.agents().values() if row.state.pid]
            with suppress(psutil.Error, IndexError):
                if victim == "daemon":
                    office.stop(signal.SIGKILL)
                    office.start()
                else:
                    chat = psutil.Process(dice.choice(pids))
                    target_process = chat if victim == "chat" else chat.parent()
                    if target_process not in office.processes():
                        continue
                    target_process.kill()
                kills[victim] += 1
        rest()
        until(
            lambda: len(ready()) == crowd and len(office.processes()) == 3 * crowd,
            "a holder, chat and job each",
        )
    took = time.monotonic() - began

    office.run("stop", "--all", "--now", "--wait")
    written = [(agent, text) for agent in agents for text in agent.heard("wrote")]
    faults = {
        "lost entries": sum(f"] {text}\n" not in office.all_notes(agent) for agent, text in written),
        "duplicate chats": sum(len(agent.heard("duplicate")) for agent in agents),
        "orphans": len(office.processes()),
        "tracebacks": (office.root / "daemon.err").read_text().count("Traceback"),
    }
    totals = office.json("audit")["summary"]
    print(f"{crowd} agents, {totals['handovers'] - crowd} handovers in {took:.0f}s, {len(written)} entries")
    print("kills:", dict(kills))
    print("audit:", totals)
    print("faults:", faults)
    for when, reading in zip(("at the start", "at 60%", "at the end"), readings, strict=True):
        print(f"daemon {when}:", {name: round(value, 1) for name, value in reading.items()})
    middle, end = readings[1:]
    assert not any(faults.values()) and written and len(kills) == 3
    assert end["descriptors"] <= middle["descriptors"] + 2 and end["threads"] <= middle["threads"] + 2
    assert end["MiB"] <= middle["MiB"] + 12  # it settles over the first few hundred handovers


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--agents", type=int, default=20)
    parser.add_argument("--handovers", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=1)
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as root:
        office = Office(Path(root).resolve())
        try:
            soak(office, given.agents, given.handovers, random.Random(given.seed))
        except AssertionError:
            print(office.run("status").stdout, (office.root / "daemon.err").read_text()[-3000:])
            raise
        finally:
            office.close()


if __name__ == "__main__":
    main()
