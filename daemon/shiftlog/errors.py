"""Errors that a person can act on. Each names its cause and carries the command's exit code."""


class ShiftlogError(Exception):
    exit_code = 1


class UsageError(ShiftlogError):
    """Wrong arguments or a wrong config."""

    exit_code = 2


class DaemonDownError(ShiftlogError):
    exit_code = 3

    def __init__(self) -> None:
        super().__init__(
            "the daemon is not running. Start it with `shiftlog run` or `shiftlog service install`."
        )


def cause(error: BaseException) -> str:
    """The error in plain words, without Python's errno prefix."""
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    return str(error) or type(error).__name__


def did_you_mean(word: str, choices: list[str]) -> str:
    """A suggestion with a leading space, or nothing if no choice is near."""
    from difflib import get_close_matches  # only for errors, so `hook` and `note` do without

    near = get_close_matches(word.lower(), choices, n=1)
    return f' Did you mean "{near[0]}"?' if near else ""
