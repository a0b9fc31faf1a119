"""The entry point: runs one command, and turns errors into exit codes."""

import atexit
import gc
import os
import sys

from shiftlog.errors import ShiftlogError, cause
from shiftlog.messages import caller
from shiftlog.text.formatting import printable
from shiftlog.times.clock import Clock


def main(arguments: list[str] | None = None) -> int:
    words = sys.argv[1:] if arguments is None else arguments
    atexit.register(gc.freeze)  # or Python searches every loaded module for garbage as it exits
    for stream in (sys.stdout, sys.stderr):
        if reconfigure := getattr(stream, "reconfigure", None):
            reconfigure(errors="replace")
    try:
        code = _run(words)
        sys.stdout.flush()
    except BrokenPipeError:  # `shiftlog audit | head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
        return 1
    except (ShiftlogError, OSError) as error:
        print(f"shiftlog: {printable(cause(error))}", file=sys.stderr)
        return error.exit_code if isinstance(error, ShiftlogError) else 1
    except KeyboardInterrupt:
        return 130
    return code


def _run(words: list[str]) -> int:
    """Run the command. `hook` skips the argument parser, since a harness runs it at every tool call."""
    if home := caller.current().variables.get(
        "SHIFTLOG_HOME"
    ):  # a chat's, even if it has cleared its variables
        os.environ["SHIFTLOG_HOME"] = os.environ.get("SHIFTLOG_HOME") or home
    if words in (["hook"], ["hook", "--book"], ["hook", "--hides-dialog"]) and not sys.stdin.isatty():
        from shiftlog.cli.hook_event import handle

        return handle(caller.current().agent, Clock().wall(), words[1:])
    from shiftlog.cli.dispatch import dispatch

    return dispatch(words)
