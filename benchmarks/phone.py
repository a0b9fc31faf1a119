"""How long a message takes from a phone to an idle chat and back, and what a paired phone costs when idle.

Three daemons run side by side, with no phone, with the stand-in for Telegram, and with a real Synapse.
Each has two scripted agents: one whose transcript is read, and one with only a screen.
Run `scripts/synapse` first.

usage: .venv/bin/python benchmarks/phone.py
"""

import os
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import ExitStack, closing
from importlib import import_module
from pathlib import Path
from statistics import median
from typing import Any

import psutil

from shiftlog import bundled

MESSAGES = 7
AGENTS = {"transcript": "kept", "screen": "generic"}
IDLE = float(os.environ.get("IDLE", "60"))
# It answers at once, with the time. It also keeps a transcript in Claude Code's form.
CHAT = """
import datetime, json, sys, time

def keep(**row):
    with open(sys.argv[1], "a") as file:
        print(json.dumps({"timestamp": datetime.datetime.now(datetime.UTC).isoformat(), **row}), file=file)

line = sys.argv[2]
while True:
    reply = f"Answered {line[:20][::-1]} at {time.time()}"
    keep(type="user", origin={"kind": "human"}, message={"content": line})
    keep(type="assistant", message={"id": reply, "content": [{"type": "text", "text": reply}]})
    print(reply)
    line = input("> ")
"""

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
offices, bot_api, synapse = (import_module(f"support.{name}") for name in ("office", "bot_api", "synapse"))


def wait_for(condition: Callable[[], Any], pause: float) -> Any:
    deadline = time.monotonic() + 60
    while not (value := condition()):
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(pause)
    return value


def start(office: Any) -> None:
    generic = (bundled.folder("agents") / "profiles/generic.toml").read_text()
    (office.home / "profiles").mkdir()
    (office.home / "profiles/kept.toml").write_text(
        f'transcript_format = "claude"\ntranscripts = ["{office.root}/transcript.jsonl"]\n{generic}'
    )
    (office.root / "chat.py").write_text(CHAT)
    agents = []
    for name, harness in AGENTS.items():
        command = [sys.executable, str(office.root / "chat.py"), f"{office.root}/{name}.jsonl", "{seed}"]
        agents.append(office.hire(name, harness=harness, command=command))
    office.start()
    for agent in agents:
        agent.settled()


def pair(office: Any, phone: Any) -> None:
    code = office.json("pair", *phone.pair_words, given=phone.token)["code"]
    phone.accept()
    phone.write(f"/start {code}")
    wait_for(phone.shown, 0.1)


def there_and_back(phone: Any, agent: str, text: str) -> tuple[float, float]:
    """Seconds until the chat had a message, and from its reply until the service had that."""
    time.sleep(1)  # so that the chat is at rest
    began = time.time()
    phone.write(f"{agent}: {text}")
    reply = wait_for(lambda: [one for one in phone.shown() if text[::-1] in one.text], 0.25)[0]
    answered = float(reply.text.rpartition(" at ")[2])
    return answered - began, phone.arrived_at(reply) - answered


def measure(service: str, phone: Any) -> None:
    for agent in AGENTS:
        times = [there_and_back(phone, agent, f"{agent} {number:03}") for number in range(MESSAGES)]
        for way, seconds in zip(("to the chat", "back"), zip(*times, strict=True), strict=True):
            print(f"{service}, {agent}, {way}: median {median(seconds):.2f} s, longest {max(seconds):.2f} s")


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch, ExitStack() as stack:
        server = stack.enter_context(closing(synapse.Synapse(Path(scratch))))
        api = stack.enter_context(closing(bot_api.BotApi()))
        phones = {
            "No phone": None,
            "Telegram": bot_api.TelegramPhone(api),
            "Matrix": synapse.MatrixPhone(server),
        }
        daemons = {}
        for name, phone in phones.items():
            (root := Path(scratch, name[0])).mkdir()
            office = stack.enter_context(closing(offices.Office(root)))
            start(office)
            daemons[name] = psutil.Process(office.daemon.pid)
            if phone:
                pair(office, phone)
                measure(name, phone)
        before = {name: sum(daemon.cpu_times()[:2]) for name, daemon in daemons.items()}
        time.sleep(IDLE)
        for name, daemon in daemons.items():
            share = (sum(daemon.cpu_times()[:2]) - before[name]) / IDLE
            print(f"{name}, idle: {share:.2%} of a core, {daemon.memory_info().rss / 2**20:.0f} MiB resident")
        print(f"Load average: {os.getloadavg()[0]:.1f}, on {os.cpu_count()} cores")


if __name__ == "__main__":
    main()
