"""The entry point: runs one command, and turns errors into exit codes."""

import gc
import os
import sys

from shiftlog.errors import ShiftlogError, cause

# New objects between searches for garbage. A command makes many and ends soon, so Python's 700 is wasteful.
_COLLECT_EVERY = 100_000


def main(arguments: list[str] | None = None) -> int:
    words = sys.argv[1:] if arguments is None else arguments
    gc.set_threshold(_COLLECT_EVERY)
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
        from shiftlog.text.formatting import printable  # the hook does without it

        print(f"shiftlog: {printable(cause(error))}", file=sys.stderr)
        return error.exit_code if isinstance(error, ShiftlogError) else 1
    except KeyboardInterrupt:
        return 130
    gc.freeze()  # the process is about to end, and a last collection would only slow that
    return code


def _run(words: list[str]) -> int:
    """A harness runs `hook` at every tool call, so that alone does without an argument parser."""
    if words in (["hook"], ["hook", "--book"]) and not sys.stdin.isatty():
        from shiftlog.cli.hook_event import handle

        return handle(notebook_only="--book" in words)
    from shiftlog.cli.dispatch import dispatch

    return dispatch(words)
