"""A practice chat. It is a short script, not a model: it follows shiftlog's messages and nothing more.

python -m shiftlog.practice [--ignores-requests] FILE_WITH_THE_FIRST_MESSAGE
"""

import os
import re
import subprocess
import sys
from pathlib import Path

VERBS = ("commit", "note")


def shiftlog(*arguments: str) -> None:
    print(f"  $ shiftlog {arguments[0]} ...", flush=True)
    subprocess.run(["shiftlog", *arguments], stdin=subprocess.DEVNULL)


def pick_up(seed: str) -> None:
    """Sign for the notes, naming the seed's commits and the owner's words. With no code, write a note."""
    notes = Path(os.environ["SHIFTLOG_NOTES"])
    codes = re.findall(r"Pick-up code: (\w+)", notes.read_text(errors="replace")) if notes.exists() else []
    if not codes:
        shiftlog("note", "First shift. Nothing done yet.")
        return
    commit_list = seed.partition("\nCommits ")[2].partition("\n\n")[0]
    commits = re.findall(r"^> [0-9a-f]{10} [^\n]*?: (.*)$", commit_list, re.MULTILINE)
    subjects = "; ".join(f'"{subject}"' for subject in commits[:5])
    found = f"Not in the notes: {subjects}." if commits else "Nothing after the last entry."
    orders = [line for line in re.findall(r"^\| (\S.*)$", seed, re.MULTILINE) if line.split()[0] not in VERBS]
    shiftlog("pickup", codes[-1], found + "".join(f' My owner said: "{order}"' for order in orders[:3]))


def commit(task: str) -> None:
    """Stand in for real work: add a line to a file named after `task`, and commit it."""
    name = re.sub(r"\W+", "-", task.lower()).strip("-")[:40] + ".txt"
    with open(name, "a", encoding="utf-8") as file:
        file.write(f"{task}\n")
    subprocess.run(["git", "add", "--", name])
    subprocess.run(["git", "commit", "--quiet", "--message", task, "--", name])


def main() -> None:
    print("Practice chat: a script, not an AI. Try `commit TEXT` or `note TEXT`.")
    seed = sys.argv[-1]  # configs that pass {seed} itself still work
    pick_up(seed if seed.startswith("[shiftlog:") else Path(seed).read_text(encoding="utf-8"))
    done: list[str] = []
    while True:
        try:
            message = input("> ").strip()
        except (EOFError, KeyboardInterrupt):
            return
        verb, _, rest = message.partition(" ")
        if verb == "[shiftlog:handover]" and "--ignores-requests" in sys.argv[1:-1]:
            print("(ignoring the request, as scripted)")
        elif verb in ("[shiftlog:handover]", "[shiftlog:reminder]"):
            shiftlog("note", f"End of shift\nDone: {'; '.join(done) or 'nothing new'}. Waiting on: nobody.")
        elif verb == "commit" and rest:
            commit(rest)
            done.append(rest)
        elif verb == "note" and rest:
            shiftlog("note", rest)
        else:
            print("Heard. As a script, I act only on `commit TEXT` and `note TEXT`.")


if __name__ == "__main__":
    main()
