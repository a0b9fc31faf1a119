"""What the history costs: following a large transcript, `recall` over a year, and an idle shift's seed.

usage: .venv/bin/python benchmarks/history.py [transcript] [recall] [seed] [--help]

All text is generated from a fixed random seed, out of 50,000 words whose frequencies follow Zipf's law. The
commonest are English stop words, and the rest are made up. Lengths are log-normal, and means are given here.

- A turn is a message of 30 words, 6 commands with their output, and a reply of 100 words.
- The transcript has Claude Code's form. A command prints 400 words, which that form holds twice.
- In the year, each of 20 agents works a shift of 10 turns every day, and a command prints 50 words. Each day
  an agent also writes 3 entries of 60 words in its notes, and a post of 30 words on the board.

It needs Linux, for the daemon's peak memory.
"""

import argparse
import json
import math
import random
import re
import resource
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from datetime import UTC, datetime
from pathlib import Path
from statistics import median
from typing import NamedTuple

import psutil
from supervisors import SHIFTLOG, Bench, cpu_seconds, until

from shiftlog import bundled
from shiftlog.fulltext.words import STOP
from shiftlog.harness.transcripts.facts import ActionOutcome, Role
from shiftlog.history import folder, markdown
from shiftlog.history.events import Event, Kind
from shiftlog.home import Home
from shiftlog.messages.sender import Speaker
from shiftlog.times import local_time

VOCABULARY, COMMANDS_IN_A_TURN = 50_000, 6
AGENTS, TURNS_IN_A_SHIFT, ENTRIES_IN_A_DAY, DAY = 20, 10, 3, 86400
SEARCHES = 11  # runs of each query, of which the median is given
PIECES = 20  # in which a transcript grows during a shift
# The ranks of each query's words in the vocabulary. Those below 300 or so are stop words.
QUERIES = {
    "one rare word": [30_000],
    "three middling words": [2_000, 5_000, 12_000],
    "a question of ten words": [3, 20, 45, 110, 400, 700, 1_100, 2_500, 6_000, 20_000],
    "three of the commonest words": [len(STOP), len(STOP) + 1, len(STOP) + 2],
}
LAST_ORDER = "Last of all, water the ferns."
CHAT = """printf %s "$2" > "$1.seed"
echo $$ >> "$1"
code=$(sed -n 's/.*Pick-up code: //p' "$SHIFTLOG_NOTES" | tail -n 1)
[ -z "$code" ] || shiftlog pickup "$code" read
while printf '> '; read -r message; do
    case "$message" in *shiftlog:handover*) shiftlog note "done";; esac
done
"""
Row = dict[str, object]


class Prose:
    """Random text. `words` is the vocabulary, commonest first."""

    def __init__(self) -> None:
        self.random = random.Random(0)
        syllables = [first + second for first in "bcdfghklmnprstvz" for second in "aeiou"]
        words = dict.fromkeys(sorted(STOP, key=lambda word: (len(word), word)))
        while len(words) < VOCABULARY:
            words["".join(self.random.choices(syllables, k=self.random.randint(2, 4)))] = None
        self.words = list(words)
        # A word is here as often as it is likely, since drawing with weights is several times slower.
        self._urn = [word for rank, word in enumerate(words, 1) for _ in range(round(4 * VOCABULARY / rank))]

    def text(self, mean_words: int) -> str:
        length = math.ceil(self.random.lognormvariate(math.log(mean_words) - 0.5, 1))
        words = self.random.choices(self._urn, k=length)
        return "\n".join(" ".join(words[start : start + 14]) for start in range(0, length, 14))

    def identifier(self) -> str:
        return self.random.randbytes(8).hex()

    def command(self) -> str:
        return f"make {self.text(5)} {self.identifier()}"


# A large transcript, and an idle shift


def row(kind: str, content: object, message: Row | None = None, **more: object) -> bytes:
    stamped = {"type": kind, "timestamp": datetime.now(UTC).isoformat(), **more}
    return json.dumps(stamped | {"message": {"content": content, **(message or {})}}).encode() + b"\n"


def owners_row(text: str) -> bytes:
    return row("user", text, origin={"kind": "human"})


def models_row(prose: Prose, block: Row) -> bytes:
    usage = {"input_tokens": 500, "cache_read_input_tokens": 40_000, "output_tokens": 200}
    return row("assistant", [block], {"id": prose.identifier(), "model": "scripted", "usage": usage})


def turns(prose: Prose, size: int) -> bytes:
    """Whole turns of a transcript, of at least `size` bytes."""
    rows = bytearray()
    while len(rows) < size:
        rows += owners_row(prose.text(30))
        for _ in range(COMMANDS_IN_A_TURN):
            call, given, output = prose.identifier(), {"command": prose.command()}, prose.text(400)
            rows += models_row(prose, {"type": "tool_use", "id": call, "name": "Bash", "input": given})
            result = {"type": "tool_result", "tool_use_id": call, "content": output}
            rows += row("user", [result], toolUseResult={"stdout": output})
        rows += models_row(prose, {"type": "text", "text": prose.text(100)})
    return bytes(rows)


class Handover(NamedTuple):
    seconds: float
    cpu_seconds: float  # of the daemon and its helpers
    peak_mib: float  # of the daemon, since it started
    seed: str


class Shift:
    """A real daemon with one scripted chat, whose transcript the benchmark writes."""

    def __init__(self, bench: Bench) -> None:
        self.bench, self.name, self.home = bench, bench.names[0], Home(bench.root / ".shiftlog")
        self.transcript = bench.root / "transcript.jsonl"
        self._configure()
        bench.run(SHIFTLOG, "seed", self.name)  # a mistake in the config fails here, and does not stall
        bench.cleanup.callback(bench.run, SHIFTLOG, "stop", "--all", "--now", "--wait")
        self.daemon = psutil.Process(bench.start(SHIFTLOG, "run", "--quiet").pid)
        until(lambda: self._status()["receipt"] == "verified", 0.3)
        self.add(owners_row(self.seed()))

    def _configure(self) -> None:
        bench, home = self.bench, self.home.root
        (bench.root / "chat.sh").write_text(CHAT)
        bench.run("git", "init", "-q", "repo")
        bench.run(
            *("git", "-C", "repo", "-c", "user.name=A", "-c", "user.email=a@example.invalid"),
            *("commit", "--allow-empty", "-ma"),
            env={"GIT_COMMITTER_DATE": f"@{int(time.time()) - 2 * DAY} +0000"},
        )
        (home / "agents" / self.name).mkdir(parents=True)
        (home / "agents" / self.name / "notes.md").write_text(entry(time.time() - DAY, self.name, "An entry"))
        (home / "profiles").mkdir()
        (home / "profiles/scripted.toml").write_text(
            f'command = {json.dumps(bench.chat(self.name))}\narguments = ["{{seed}}"]\n'
            f'transcript_format = "claude"\ntranscripts = ["{self.transcript}"]\n'
            + (bundled.folder("agents") / "profiles/generic.toml").read_text()
            + '\n[tools]\nrun = { Bash = "command" }\n'
        )
        (home / "shiftlog.toml").write_text(
            f'[agents.{self.name}]\nharness = "scripted"\ncwd = "../repo"\nrestart_at = "off"\n'
        )

    def _status(self) -> dict[str, object]:
        return dict(json.loads(self.bench.run(SHIFTLOG, "status", "--json"))["agents"][0])

    def seed(self) -> str:
        """As the latest chat was given it."""
        return (self.bench.root / f"{self.name}.pids.seed").read_text()

    def history(self) -> Path:
        """The file of the first shift."""
        return folder.shift_files(self.home.history(self.name))[0].path

    def add(self, rows: bytes) -> None:
        with self.transcript.open("ab") as file:
            file.write(rows)

    def tell(self, message: str) -> None:
        """Send the chat a message, and wait until the history has it, and so all that came before."""
        self.bench.run(SHIFTLOG, "send", self.name, message)
        self.add(owners_row(message))

        def is_recorded() -> bool:
            with self.history().open("rb") as file:
                file.seek(max(0, self.history().stat().st_size - 1000))
                return message.encode() in file.read()

        until(lambda: folder.shift_files(self.home.history(self.name)) and is_recorded(), 0.05)

    def wait_until_idle(self) -> None:
        until(lambda: self._status()["activity"] == "idle", 0.3)

    def hand_over(self) -> Handover:
        """Timed from the `restart` command until the new chat holds its seed."""
        cpu_before, began = cpu_seconds([self.daemon]), time.perf_counter()
        self.bench.run(SHIFTLOG, "restart", self.name)
        seconds = self.bench.started_again(self.name, 1) - began
        peak = re.findall(r"VmHWM:\s*(\d+) kB", Path(f"/proc/{self.daemon.pid}/status").read_text())[0]
        return Handover(seconds, cpu_seconds([self.daemon]) - cpu_before, int(peak) / 1024, self.seed())


@contextmanager
def scratch_bench(agents: int) -> Iterator[Bench]:
    with tempfile.TemporaryDirectory() as scratch, ExitStack() as cleanup:
        yield Bench(Path(scratch), agents, cleanup)


def handover_after(prose: Prose, *, gradual: int = 0, sudden: int = 0) -> Handover:
    """The transcript gains `gradual` bytes that the daemon has time to read, and then `sudden` at once."""
    with scratch_bench(1) as bench:
        shift = Shift(bench)
        shift.add(turns(prose, 1))
        shift.tell("Begin.")
        for piece in range(PIECES if gradual else 0):
            shift.add(turns(prose, gradual // PIECES))
            shift.tell(f"Go on to part {piece}.")
        rows = turns(prose, sudden)
        shift.wait_until_idle()
        shift.add(rows + owners_row(LAST_ORDER))
        return shift.hand_over()


def measure_transcript(prose: Prose, megabytes: int, repeats: int) -> None:
    """A daemon that is far behind stops waiting for the history, so this also says if the seed is whole."""
    size = megabytes * 10**6
    cases = {
        "one turn": (0, 0),
        f"{megabytes} MB that grew during the shift": (size, 0),
        f"{megabytes} MB that came just before": (0, size),
    }
    handovers: dict[str, list[Handover]] = {name: [] for name in cases}
    for _ in range(repeats):  # the cases take turns, since a shared machine's speed drifts
        for name, (gradual, sudden) in cases.items():
            handovers[name].append(handover_after(prose, gradual=gradual, sudden=sudden))
    for name, runs in handovers.items():
        print(
            f"handover, {name}: {median(run.seconds for run in runs):.2f} s"
            f" ({min(run.seconds for run in runs):.2f} to {max(run.seconds for run in runs):.2f}),"
            f" the daemon's CPU {median(run.cpu_seconds for run in runs):.2f} s,"
            f" its peak {max(run.peak_mib for run in runs):.0f} MiB;"
            f" {sum(LAST_ORDER in run.seed for run in runs)} of {repeats} seeds had the last message",
            flush=True,
        )


def measure_seed(prose: Prose) -> None:
    with scratch_bench(1) as bench:
        shift = Shift(bench)
        shift.add(models_row(prose, {"type": "text", "text": "I have read the notes. Nothing is waiting."}))
        shift.wait_until_idle()
        print(f"an idle shift's seed: {len(shift.hand_over().seed.encode()):,} bytes", flush=True)


# A year of history


def entry(at: float, agent: str, text: str) -> str:
    return f"\n## {local_time.stamp(at, UTC)} [{agent}] {text}\n"


def shift_events(prose: Prose, began_at: float) -> Iterator[Event]:
    for turn in range(TURNS_IN_A_SHIFT):
        at = began_at + 1800 * turn
        yield Event(at, Kind.MESSAGE, Speaker.OWNER, prose.text(30))
        for step in range(1, COMMANDS_IN_A_TURN + 1):
            command, output = prose.command(), prose.text(50)
            yield Event(
                at + step, Kind.ACTION, Speaker.AGENT, command, ActionOutcome.DONE, output, Role.RUN, "Bash"
            )
        yield Event(at + 60, Kind.REPLY, Speaker.AGENT, prose.text(100))


def write_year(prose: Prose, home: Home, agents: list[str], days: int) -> None:
    """Entries older than 30 days go in the archives of the notes. The board is one file."""

    def append(path: Path, text: str) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("a") as file:
            file.write(text)

    now = time.time()
    tables = "".join(f"[agents.{agent}]\n" for agent in agents)
    append(home.root / "shiftlog.toml", f'[defaults]\ncwd = "."\n{tables}')
    for shift in range(1, days + 1):
        at = now - (days + 1 - shift) * DAY
        month = f"{datetime.fromtimestamp(at, UTC):%Y-%m}"
        for agent in agents:
            events = "".join(markdown.render(event, UTC) for event in shift_events(prose, at))
            append(home.history(agent) / folder.file_name(shift, at), markdown.title(agent, shift) + events)
            notes = "notes.md" if now - at < 30 * DAY else f"notes-archive/{month}.md"
            for number in range(ENTRIES_IN_A_DAY):
                append(home.root / "agents" / agent / notes, entry(at + 3600 * number, agent, prose.text(60)))
            append(home.root / "board/board.md", entry(at, agent, prose.text(30)))


def timed(bench: Bench, *arguments: str, env: dict[str, str] | None = None) -> tuple[float, float]:
    """The wall time and the CPU time of a whole `recall`, in seconds."""
    cpu_before, began = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]), time.perf_counter()
    bench.run(SHIFTLOG, "recall", *arguments, env=env)
    seconds = time.perf_counter() - began
    return seconds, sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - cpu_before


def time_searches(bench: Bench, prose: Prose) -> None:
    home, agent = bench.root / ".shiftlog", bench.names[0]
    in_a_chat = {
        "SHIFTLOG_AGENT": agent,
        "SHIFTLOG_NOTES": str(home / "agents" / agent / "notes.md"),
        "SHIFTLOG_BOARD": str(home / "board/board.md"),
        "SHIFTLOG_TIMEZONE": "UTC",
    }
    for scope, env in {"every agent": None, "in a chat": in_a_chat}.items():
        for name, ranks in QUERIES.items():
            query = [prose.words[rank] for rank in ranks]
            wall, cpu = zip(*(timed(bench, *query, env=env) for _ in range(SEARCHES)), strict=True)
            print(f"recall, {scope}, {name}: {median(wall):.3f} s, CPU {median(cpu):.3f} s", flush=True)


def measure_recall(prose: Prose, days: int) -> None:
    with scratch_bench(AGENTS) as bench:
        home = Home(bench.root / ".shiftlog")
        write_year(prose, home, bench.names, days)
        sizes = [path.stat().st_size for path in home.root.rglob("*.md")]
        wall, cpu = timed(bench, prose.words[1000])
        print(
            f"indexing {days} days of {AGENTS} agents, {sum(sizes) / 1e6:.0f} MB in {len(sizes):,} files:"
            f" {wall:.0f} s, CPU {cpu:.0f} s, to an index of {home.recall_index.stat().st_size / 1e6:.0f} MB",
            flush=True,
        )
        time_searches(bench, prose)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("parts", nargs="*", help="transcript, recall or seed; default: all")
    parser.add_argument("--megabytes", type=int, default=100, help="of the transcript; default: 100")
    parser.add_argument("--handovers", type=int, default=3, help="timed in each case; default: 3")
    parser.add_argument("--days", type=int, default=365, help="that `recall` covers; default: 365")
    args = parser.parse_args()
    parts = {
        "transcript": lambda: measure_transcript(Prose(), args.megabytes, args.handovers),
        "recall": lambda: measure_recall(Prose(), args.days),
        "seed": lambda: measure_seed(Prose()),
    }
    if unknown := set(args.parts) - set(parts):
        parser.error(f"no such part: {', '.join(sorted(unknown))}")
    for part in args.parts or parts:
        parts[part]()


if __name__ == "__main__":
    main()
