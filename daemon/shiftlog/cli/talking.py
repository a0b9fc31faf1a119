"""attach, peek, send."""

from shiftlog.actions import talking
from shiftlog.cli import common
from shiftlog.terminal import attach as terminal


def attach(words: list[str]) -> None:
    parser = common.parser("attach", f"{terminal.DETACH_KEY} leaves it running and gives your terminal back.")
    parser.add_argument("name")
    parser.add_argument("--read-only", action="store_true", help="watch, without typing or resizing")
    given = parser.parse_args(words)
    detached = talking.attach(common.config(), given.name, read_only=given.read_only)
    print(f"[shiftlog] {f'Detached; {given.name} keeps running.' if detached else 'The chat has ended.'}")


def peek(words: list[str]) -> None:
    parser = common.parser("peek", reports=True)
    parser.add_argument("name")
    given = parser.parse_args(words)
    snapshot = talking.peek(common.config(), given.name)
    value = {
        "agent": given.name,
        "activity": snapshot.activity,
        "screen": snapshot.screen,
        "draft": snapshot.box.draft,
    }
    common.emit(given, value, snapshot.screen)


def send(words: list[str]) -> None:
    parser = common.parser("send", "At a dialog it types nothing, and exits 1.", reports=True)
    parser.add_argument("name")
    parser.add_argument("text", nargs="+", help='the message, or "-" for standard input')
    given = parser.parse_args(words)
    talking.send(common.config(), given.name, common.said(given.text))
    common.emit(given, {"agent": given.name, "delivered": True}, f"Delivered to {given.name}.")
