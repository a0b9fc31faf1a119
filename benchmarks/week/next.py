"""Hands in your reply, then waits for the next request and prints it.

  next             print the request that awaits your reply
  next 'REPLY'     hand in a reply
  next - <<'END'   the same, with the reply on the lines that follow and END alone on the last

A reply is plain text, which ends your turn, or else one tool call with nothing before or after it:

  Bash: COMMAND    it may have several lines
  Read: PATH
  Write: PATH      then the content, on the lines that follow
  Edit: PATH       then the old text, a line of =====, and the new text
"""

# This is copied into a run's folder. Beside it, relay/ has N.request, N.over or N.end for each thing to
# print, N.reply for each reply, and `shown`, which is the last N that was printed.

import json
import re
import select
import sys
import time
from pathlib import Path

RELAY = Path(__file__).resolve().with_name("relay")
PATIENCE = 100.0  # a player's own shell may allow a command only two minutes
_CALL = re.compile(r"^(Bash|Read|Write|Edit):\s*", re.MULTILINE)


def parse(reply: str) -> str | tuple[str, dict[str, str]]:
    """The text, or a tool's name and its input."""
    if not (call := _CALL.search(reply)):
        return reply
    tool, rest = call[1], reply[call.end() :]
    path, _, more = rest.partition("\n")
    old, divider, new = more.partition("\n=====\n")
    has_more = (tool == "Read" and more) or (tool == "Bash" and _CALL.search(rest))
    if call.start() or has_more or not rest or (tool == "Edit" and not divider):
        sys.exit(f"Nothing was handed in, as that is neither plain text nor one tool call.\n\n{__doc__}")
    file = {"file_path": path.strip()}
    return tool, {
        "Bash": {"command": rest},
        "Read": file,
        "Write": file | {"content": more + "\n"},
        "Edit": file | {"old_string": old, "new_string": new},
    }[tool]


def _printable(number: int) -> Path | None:
    paths = (RELAY / f"{number}.{kind}" for kind in ("request", "over", "end"))
    return next((path for path in paths if path.exists()), None)


def main(words: list[str]) -> None:
    if words in (["-h"], ["--help"]):
        print(__doc__)
        return
    is_piped = not words and not sys.stdin.isatty() and select.select([sys.stdin], [], [], 0.2)[0]
    reply = (sys.stdin.read() if words == ["-"] or is_piped else " ".join(words)).strip()
    number = int((RELAY / "shown").read_text())
    answer = RELAY / f"{number}.reply"
    awaits_reply = (RELAY / f"{number}.request").exists() and not answer.exists()
    if reply and not awaits_reply:
        sys.exit("Nothing was handed in, as no request awaits a reply.")
    if reply:
        (RELAY / "draft").write_text(json.dumps({"as_written": reply, "reply": parse(reply)}))
        (RELAY / "draft").replace(answer)
    if (reply or not awaits_reply) and not (RELAY / f"{number}.end").exists():
        number += 1
    deadline = time.monotonic() + PATIENCE
    while not (path := _printable(number)):
        if time.monotonic() > deadline:
            print("No request yet. Run this command again, with no reply.")
            return
        time.sleep(0.05)
    print(path.read_text(), flush=True)
    (RELAY / "shown").write_text(str(number))


if __name__ == "__main__":
    main(sys.argv[1:])
