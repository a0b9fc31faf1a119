"""The notebook's hook beside a TF-IDF baseline. It needs scikit-learn: scripts/setup bench

usage: benchmarks/book.py speed
       benchmarks/book.py recall LEDGER    (the ledger that data/recall.toml names)
"""

import json
import os
import random
import re
import subprocess
import sys
import tempfile
import time
import tomllib
from pathlib import Path
from statistics import median
from typing import NamedTuple

import tfidf_baseline
import yaml

HERE = Path(__file__).parent
SHIFTLOG = str(Path(sys.executable).with_name("shiftlog"))


class Run(NamedTuple):
    seconds: float
    output: str


def run(folder: Path, *command: str, stdin: str = "") -> Run:
    """Time a whole process, with `folder` as its home and its working folder."""
    env = {"PATH": os.environ["PATH"], "HOME": str(folder), "LANG": "C.UTF-8"}
    began = time.perf_counter()
    process = subprocess.run(
        command, cwd=folder, env=env, input=stdin, capture_output=True, text=True, check=True
    )
    return Run(time.perf_counter() - began, process.stdout)


def run_hook(folder: Path, prompt: str) -> Run:
    """Give the hook a prompt as from a new chat, to which nothing has been shown yet."""
    event = {"hook_event_name": "UserPromptSubmit", "prompt": prompt, "cwd": str(folder)}
    return run(folder, SHIFTLOG, "hook", stdin=json.dumps(event | {"session_id": os.urandom(8).hex()}))


def ids_shown(hook_run: Run) -> list[str]:
    return re.findall(r"\\n- (\S+) \(", hook_run.output)


def import_ledger(folder: Path, ledger: Path) -> float:
    """Make a notebook from a ledger. Returns the seconds that the import took."""
    run(folder, SHIFTLOG, "book", "init")
    return run(folder, SHIFTLOG, "book", "import", str(ledger)).seconds


def recall(folder: Path, ledger: Path) -> None:
    """Print how often each method finds the right record, and how often it answers an unrelated prompt."""
    import_ledger(folder, ledger)
    labelled = tomllib.loads((HERE / "data/recall.toml").read_text(encoding="utf-8"))
    for index, half in enumerate(("tuning", "held_out")):
        answers = {pair[index]: record_id for record_id, pair in labelled["questions"].items()}
        prompts = [*answers, *labelled["unrelated"][half]]
        for method, results in (
            ("hook", [ids_shown(run_hook(folder, prompt)) for prompt in prompts]),
            ("TF-IDF", tfidf_baseline.rank(ledger, prompts)),
        ):
            hits = sum(answer in ids for answer, ids in zip(answers.values(), results, strict=False))
            noise = [bool(ids) for ids in results[len(answers) :]]
            print(f"{half} {method}: recall@5 {hits}/{len(answers)}, unrelated {sum(noise)}/{len(noise)}")


def speed(folder: Path, size: int) -> None:
    """Print the times of the import, the hook and the baseline, on `size` generated records."""
    generator = random.Random(1)
    vocabulary = ["".join(generator.choices("bcdfghklmnprstvaeiou", k=7)) for _ in range(8000)]
    weights = [1 / (rank + 30) for rank in range(len(vocabulary))]

    def words(number: int) -> str:
        return " ".join(generator.choices(vocabulary, weights, k=number))

    entries = [
        {"id": f"e{n}", "title": words(8), "summary": words(60), "notes": words(90)} for n in range(size)
    ]
    ledger = folder / "ledger.yaml"
    ledger.write_text(yaml.dump({"entries": entries}, Dumper=yaml.CSafeDumper))
    import_time = import_ledger(folder, ledger)
    prompts = [f"why does the {entry['title']} happen when {words(4)}" for entry in entries[:31]]
    bare_runs, hook_runs = [], []
    for prompt in prompts:  # in turns, so that a busy machine slows both alike
        bare_runs.append(run(folder, sys.executable, "-c", "pass"))
        hook_runs.append(run_hook(folder, prompt))
    assert all(f"e{n}" in ids_shown(hook_run) for n, hook_run in enumerate(hook_runs))
    bare_time = median(bare_run.seconds for bare_run in bare_runs)
    hook_time = median(hook_run.seconds for hook_run in hook_runs)
    baseline = [sys.executable, str(HERE / "tfidf_baseline.py"), str(ledger)]
    repeats = 3 if size < 1000 else 1
    baseline_time = median(run(folder, *baseline, stdin=prompts[0]).seconds for _ in range(repeats))
    print(
        f"{size:,} records: import {import_time:.1f} s; bare Python {bare_time * 1000:.1f} ms; "
        f"hook {hook_time * 1000:.0f} ms ({hook_time / bare_time:.1f} x bare); "
        f"TF-IDF {baseline_time:.1f} s ({baseline_time / hook_time:.0f} x the hook)",
        flush=True,
    )


def main() -> None:
    if sys.argv[1:2] == ["speed"]:
        for size in (200, 10_000):
            with tempfile.TemporaryDirectory() as scratch:
                speed(Path(scratch), size)
    elif sys.argv[1:2] == ["recall"]:
        with tempfile.TemporaryDirectory() as scratch:
            recall(Path(scratch), Path(sys.argv[2]).resolve())
    else:
        sys.exit(__doc__)


if __name__ == "__main__":
    main()
