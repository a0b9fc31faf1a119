"""Plays a week, and writes its score. Start it with benchmarks/week/run."""

import json
import os
import signal
import sys
from pathlib import Path

from support.office import Office
from week import plan
from week.owner import Owner
from week.relay import Relay
from week.score import score


def main(name: str, folder: Path) -> None:
    if "HOME" in os.environ:
        sys.exit("Start this with benchmarks/week/run, which clears the environment.")
    if name not in plan.names():
        sys.exit(f'There is no week "{name}". The weeks are: {", ".join(plan.names())}.')
    if folder.exists() and (folder.is_file() or any(folder.iterdir())):
        sys.exit(f"{folder} is in use. Name a new or an empty folder.")
    week = plan.load(name)
    (folder / "scratch").mkdir(parents=True)
    (folder / "pid").write_text(f"{os.getpid()}\n")
    signal.signal(signal.SIGTERM, lambda *_: sys.exit("Stopped before the end of the week."))
    office, relay = Office(folder / "scratch"), Relay(folder)
    owner, is_finished = Owner(week, office, relay), False
    try:
        owner.play()
        is_finished = True
    finally:
        try:
            office.close()
            result = {"format": 1, "week": name, "finished": is_finished, "requests": relay.replies}
            result |= score(week, owner.outcome())
            (folder / "score.json").write_text(json.dumps(result, indent=2) + "\n")
        finally:
            relay.close()


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]).resolve())
