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

import yaml

HERE = Path(__file__).parent
SHIFTLOG = str(Path(sys.executable).with_name("shiftlog"))


def run(folder: Path, *command: str, given: str = "") -> tuple[float, str]:
    env = {"PATH": os.environ["PATH"], "HOME": str(folder), "LANG": "C.UTF-8"}
    began = time.perf_counter()
    done = subprocess.run(
        command, cwd=folder, env=env, input=given, capture_output=True, text=True, check=True
    )
    return time.perf_counter() - began, done.stdout


def hook(folder: Path, prompt: str) -> tuple[float, list[str]]:
    event = {"hook_event_name": "UserPromptSubmit", "prompt": prompt, "cwd": str(folder)}
    took, said = run(folder, SHIFTLOG, "hook", given=json.dumps(event | {"session_id": os.urandom(8).hex()}))
    return took, re.findall(r"\\n- (\S+) \(", said)


def load(folder: Path, ledger: Path) -> float:
    run(folder, SHIFTLOG, "book", "init")
    return run(folder, SHIFTLOG, "book", "import", str(ledger))[0]


def recall(folder: Path, ledger: Path) -> None:
    from tfidf_baseline import rank

    load(folder, ledger)
    labelled = tomllib.loads((HERE / "data/recall.toml").read_text(encoding="utf-8"))
    for half, name in enumerate(("tuning", "held_out")):
        questions = {pair[half]: answer for answer, pair in labelled["questions"].items()}
        prompts = [*questions, *labelled["unrelated"][name]]
        for who, found in (
            ("hook", [hook(folder, prompt)[1] for prompt in prompts]),
            ("TF-IDF", rank(ledger, prompts)),
        ):
            hits = sum(answer in ids for answer, ids in zip(questions.values(), found, strict=False))
            noise = [bool(ids) for ids in found[len(questions) :]]
            print(f"{name} {who}: recall@5 {hits}/{len(questions)}, unrelated {sum(noise)}/{len(noise)}")


def speed(folder: Path, size: int) -> None:
    dice = random.Random(1)
    vocabulary = ["".join(dice.choices("bcdfghklmnprstvaeiou", k=7)) for _ in range(8000)]
    weights = [1 / (rank + 30) for rank in range(len(vocabulary))]

    def words(number: int) -> str:
        return " ".join(dice.choices(vocabulary, weights, k=number))

    entries = [
        {"id": f"e{n}", "title": words(8), "summary": words(60), "notes": words(90)} for n in range(size)
    ]
    ledger = folder / "ledger.yaml"
    ledger.write_text(yaml.dump({"entries": entries}, Dumper=yaml.CSafeDumper))
    imported = load(folder, ledger)
    prompts = [f"why does the {entry['title']} happen when {words(4)}" for entry in entries[:31]]
    pairs = [(run(folder, sys.executable, "-c", "pass")[0], hook(folder, prompt)) for prompt in prompts]
    assert all(f"e{n}" in found for n, (_, (_, found)) in enumerate(pairs))
    bare, ours = median(pair[0] for pair in pairs), median(pair[1][0] for pair in pairs)
    baseline = [sys.executable, str(HERE / "tfidf_baseline.py"), str(ledger)]
    theirs = median(run(folder, *baseline, given=prompts[0])[0] for _ in range(3 if size < 1000 else 1))
    print(
        f"{size:,} records: import {imported:.1f} s; bare Python {bare * 1000:.1f} ms; "
        f"hook {ours * 1000:.0f} ms ({ours / bare:.1f} x bare); "
        f"TF-IDF {theirs:.1f} s ({theirs / ours:.0f} x the hook)",
        flush=True,
    )


def main() -> None:
    if sys.argv[1:2] not in (["speed"], ["recall"]):
        sys.exit(__doc__)
    for size in (200, 10_000) if sys.argv[1] == "speed" else (0,):
        with tempfile.TemporaryDirectory() as scratch:
            speed(Path(scratch), size) if size else recall(Path(scratch), Path(sys.argv[2]).resolve())


if __name__ == "__main__":
    main()
