"""What the commands that give an agent a message have in common."""

from shiftlog.cli import arguments
from shiftlog.control import client
from shiftlog.errors import UsageError
from shiftlog.home import Home
from shiftlog.text.formatting import printable

SEND_LIMIT = 100_000


def read_message(words: list[str]) -> str:
    if len(text := arguments.read_text(words)) > SEND_LIMIT:
        raise UsageError(
            f"that is longer than the limit of {SEND_LIMIT:,} characters. Send a file's path instead."
        )
    if not (text := printable(text).strip()):
        raise UsageError("there is no text to send.")
    return text


def tell_daemon(home: Home, name: str, *, is_wanted: bool) -> str:
    """Tell the daemon that an inbox has changed. Returns a sentence on why the message must wait, if so."""
    if not client.notify(home, name):
        return " It will wait until the daemon is at work."
    return "" if is_wanted else f" It will wait until {name} is started."
