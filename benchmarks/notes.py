"""How long it takes to read large notes, and to compose a seed over many commits.

usage: .venv/bin/python benchmarks/notes.py
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

BODY = "Done: the parser now handles 3 more cases, see src/parse.py.\nNot done: docs. Waiting on: review.\n"
STYLES = {
    "as shiftlog writes them": "## %Y-%m-%d %H:%M:%S +00:00 [dray] Parser work\n" + BODY * 2 + "\n",
    "with hand-written stamps": "## %a %d %b %Y, %I:%M %p JST - Parser work\n" + BODY * 2 + "\n",
}


def median_seconds(home: Path, *arguments: str) -> float:
    runs = []
    for _ in range(3):
        began = time.perf_counter()
        command = [sys.executable, "-m", "shiftlog", *arguments]
        subprocess.run(
            command, env={**os.environ, "SHIFTLOG_HOME": str(home)}, check=True, capture_output=True
        )
        runs.append(time.perf_counter() - began)
    return median(runs)


def sample_notes(style: str, megabytes: int) -> str:
    """Notes of about this size, with an entry every ten minutes until ten hours ago."""
    entries = megabytes * 10**6 // len(time.strftime(style))
    return "".join(
        time.strftime(style, time.gmtime(time.time() - 600 * n)) for n in range(entries + 60, 60, -1)
    )


def make_repository(folder: Path, commits: int) -> None:
    """Make a repository with a commit for each of the last `commits` seconds."""
    stream = "".join(
        f"commit refs/heads/main\ncommitter A <a@example.invalid> {int(time.time()) - commits + n} +0000\n"
        f"data <<E\nChange {n}\nE\nM 644 inline src/file{n % 200}.py\n"
        f"data <<E\n{f'value = {n}' + chr(10) * 20}E\n"
        for n in range(commits)
    )
    subprocess.run(["git", "init", "-q", "-b", "main", folder], check=True)
    subprocess.run(["git", "-C", folder, "fast-import", "--quiet"], input=stream.encode(), check=True)
    subprocess.run(["git", "-C", folder, "reset", "-q", "--hard"], check=True)


def first_start(megabytes: int) -> float:
    """Seconds from starting the daemon until the chat runs, with the notes archived on the way."""
    with tempfile.TemporaryDirectory() as scratch:
        home, shiftlog = Path(scratch), [sys.executable, "-m", "shiftlog"]
        (home / "notes.md").write_text(sample_notes(STYLES["as shiftlog writes them"], megabytes))
        (home / "shiftlog.toml").write_text(
            '[agents.dray]\nharness = "generic"\ncwd = "."\nnotes = "notes.md"\nrepos = []\n'
            'command = ["sh", "-c", "touch started; exec cat"]\n'
        )
        env, began = {**os.environ, "SHIFTLOG_HOME": scratch}, time.perf_counter()
        with subprocess.Popen([*shiftlog, "run", "--quiet"], env=env) as daemon:
            while not (home / "started").exists() and daemon.poll() is None:
                time.sleep(0.05)
            seconds = time.perf_counter() - began
            subprocess.run(
                [*shiftlog, "stop", "--all", "--now", "--wait"], env=env, check=True, capture_output=True
            )
            daemon.terminate()
        return seconds


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        home = Path(scratch)
        for name, style in STYLES.items():
            for megabytes in (5, 50):
                (home / "notes.md").write_text(sample_notes(style, megabytes))
                seconds = median_seconds(home, "notes", "--file", str(home / "notes.md"), "--json")
                print(f"notes --json, {megabytes} MB {name}: {seconds:.2f} s", flush=True)
        for megabytes in (5, 10, 50):
            print(f"a first start on {megabytes} MB: {first_start(megabytes):.1f} s", flush=True)
        make_repository(home / "repo", 2000)
        (home / "shiftlog.toml").write_text('[agents.dray]\ncwd = "repo"\nnotes = "notes.md"\n')
        for megabytes in (0, 5):
            (home / "notes.md").write_text(
                sample_notes(STYLES["as shiftlog writes them"], megabytes) or "Undated."
            )
            seconds = median_seconds(home, "seed", "dray")
            print(f"seed, 2,000 new commits, {megabytes} MB of notes: {seconds:.2f} s")


if __name__ == "__main__":
    main()
