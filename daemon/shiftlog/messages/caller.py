"""Who runs this command: the owner, or which agent's chat.

A chat can clear or change its variables, so the processes above the command count first. Chats share the
owner's account, so this stops mistakes and all that a chat may run unasked, but not a program that may run
anything.
"""

import os
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from typing import NamedTuple

from shiftlog.errors import UsageError
from shiftlog.messages.sender import Sender, Speaker
from shiftlog.platform import host
from shiftlog.terminal import HOLDER_MODULE

_DEEPEST = 200  # processes above this one


class Process(NamedTuple):
    command: Sequence[str]
    variables: Mapping[str, str]


class Caller(NamedTuple):
    agent: str | None  # None for the owner
    variables: Mapping[str, str]  # those that shiftlog gave the chat, as far as they can be found

    def as_sender(self, owner: str) -> Sender:
        return Sender(Speaker.AGENT, self.agent) if self.agent else Sender(Speaker.OWNER, owner)

    def sent(self, sender: Sender) -> bool:
        return sender == (Speaker.AGENT, self.agent) if self.agent else sender.by is Speaker.OWNER

    def require_owner(self, action: str, advice: str = "") -> None:
        """`action` completes "only the owner can ..."."""
        if self.agent:
            raise UsageError(
                f"only the owner can {action}, and this is {self.agent}'s chat. {advice}".rstrip()
            )

    def require_self(self, named: str | None, action: str) -> None:
        """Refuse a chat that names anyone else. `action` completes "a chat can ..."."""
        if self.agent and named is not None and named.casefold() != self.agent.casefold():
            raise UsageError(
                f"a chat can {action}, and you are {self.agent}. "
                "To tell or ask a colleague, use `shiftlog post --to NAME TEXT`."
            )


@cache
def current() -> Caller:
    return identify(os.environ, list(_ancestors()))


def identify(variables: Mapping[str, str], ancestors: Sequence[Process]) -> Caller:
    """The caller of a command that has these variables, and these processes above it, nearest first.

    The nearest holder decides. A sandbox hides the holder, and then the furthest process that has a chat's
    variables does. A chat of another home counts only by the command's own variables, so that it can try
    shiftlog out in a scratch home.
    """
    home = variables.get("SHIFTLOG_HOME")

    def is_ours(other: str) -> bool:
        return not home or os.path.realpath(other) == os.path.realpath(os.path.expanduser(home))

    found = Caller(variables.get("SHIFTLOG_AGENT") or None, variables)
    for command, inherited in ancestors:
        if list(command[-3:-2]) == [HOLDER_MODULE] and is_ours(command[-2]):
            agent = command[-1]
            return Caller(
                agent, {**(found.variables if found.agent == agent else {}), "SHIFTLOG_HOME": command[-2]}
            )
        if inherited.get("SHIFTLOG_AGENT") and is_ours(inherited.get("SHIFTLOG_HOME", "")):
            found = Caller(inherited["SHIFTLOG_AGENT"], inherited)
    return found


def _ancestors() -> Iterator[Process]:
    pid = os.getppid()
    for _ in range(_DEEPEST):
        if pid < 1:
            return
        pid, command, variables = host.parent_and_launch(pid)
        yield Process(command, variables)
