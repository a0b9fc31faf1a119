"""How a request is answered from afar: the harness's own hook waits, and prints the owner's decision.

Each hook has an id of its own and a file by that name, and takes only the decision that is left for that id.
So a late decision can reach no other prompt, however alike. No key is ever pressed.
"""

import json
import os
import signal
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from shiftlog.incidents.request import Request
from shiftlog.journal import codec
from shiftlog.platform import host
from shiftlog.system import files
from shiftlog.terminal.client import HolderClient
from shiftlog.times.clock import Clock

_PAUSE = 0.1


class Waiting(NamedTuple):
    """A hook that waits. Its file has this, and goes when the hook does."""

    request: Request
    at: float
    pid: int
    hides_dialog: bool  # the harness shows its dialog only when the hook has returned


class Decision(NamedTuple):
    is_allowed: bool
    reason: str = ""
    answers: list[str] | None = None  # one for each question of a dialog


def wait(
    folder: Path, event: dict[str, Any], holder: HolderClient, clock: Clock, *, hides_dialog: bool
) -> dict[str, Any] | None:
    """For the hook: the harness's form of the decision, or None if the terminal is to decide."""
    request = Request.of(event["tool_name"], event["tool_input"], os.urandom(8).hex())
    path, began, parent = folder / f"{request.id}.request", clock.wall(), os.getppid()
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # a person has pressed Esc
    try:
        if not (hides_dialog and _is_attended(holder, began)):
            files.write(path, codec.dump(Waiting(request, began, os.getpid(), hides_dialog)))
        while path.exists() and os.getppid() == parent and not (hides_dialog and _is_attended(holder, began)):
            with suppress(FileNotFoundError):
                decision = Decision(*json.loads(path.with_suffix(".decision").read_bytes()))
                path.with_suffix(".decision").rename(path.with_suffix(".taken"))
                return _for_the_harness(decision, event["tool_input"])
            clock.sleep(_PAUSE)
    except KeyboardInterrupt:
        pass
    finally:
        path.unlink(missing_ok=True)
    return None


def _is_attended(holder: HolderClient, since: float) -> bool:
    status = holder.status()
    return status is None or status.attached or (status.typed_at or 0.0) > since


def _for_the_harness(decision: Decision, given: Any) -> dict[str, Any]:
    if not decision.is_allowed:
        reason = f" Their reason: {decision.reason}" if decision.reason else ""
        return {"behavior": "deny", "message": f"Your owner has denied this.{reason}"}
    if decision.answers:
        answers = dict(zip((one["question"] for one in given["questions"]), decision.answers, strict=True))
        return {"behavior": "allow", "updatedInput": given | {"answers": answers}}
    return {"behavior": "allow"} | ({"updatedInput": given} if "plan" in given else {})


def waiting(folder: Path) -> list[Waiting]:
    """The hooks that wait, oldest first."""
    found = []
    for path in folder.glob("*.request"):
        with suppress(OSError, ValueError):
            found.append(codec.load(Waiting, path.read_text(encoding="utf-8")))
    return sorted((one for one in found if host.condition(one.pid) != "gone"), key=lambda one: one.at)


def void(folder: Path, request: Request) -> None:
    """Let a hook go with no decision."""
    (folder / f"{request.id}.request").unlink(missing_ok=True)


def decide(folder: Path, request: Request, decision: Decision, clock: Clock, patience: float = 5.0) -> bool:
    """Leave the one decision for a hook, and return whether it took that."""
    path, deadline = folder / f"{request.id}.decision", clock.awake() + patience
    try:
        (folder / f"{request.id}.claimed").touch(exist_ok=False)
    except FileExistsError:
        return False
    files.write(path, json.dumps(decision))
    while path.exists() and path.with_suffix(".request").exists() and clock.awake() < deadline:
        clock.sleep(0.02)
    path.unlink(missing_ok=True)
    return taken(folder, request.id) is not None


def taken(folder: Path, request_id: str) -> Decision | None:
    """The decision that a request's hook has taken."""
    try:
        return Decision(*json.loads((folder / f"{request_id}.taken").read_bytes()))
    except (OSError, ValueError):
        return None
