"""Which work in git is the agent's own, going by its history."""

import os
import re
from collections.abc import Sequence

from shiftlog.catchup.repository import Commit
from shiftlog.config.schema import Agent
from shiftlog.harness.transcripts.facts import ActionOutcome, Role
from shiftlog.history.events import Event
from shiftlog.messages.sender import Speaker

_COMMITS = re.compile(r"\bgit\b.*\b(commit|merge|cherry-pick|revert)\b")
_PRINTED_HASH = re.compile(r"\[[^\]\n]{1,200} ([0-9a-f]{7})[0-9a-f]*\] ")  # "[main 1a2b3c4] Subject"
_COMMIT_TIME = 600  # between asking to run `git commit` and its being done, approval and hooks included


class OwnWork:
    def __init__(self, agent: Agent, events: Sequence[Event]) -> None:
        self._name = agent.name.lower()
        tried = [
            event
            for event in events
            if event.by is Speaker.AGENT and event.outcome is not ActionOutcome.NOT_RUN
        ]
        commands = [event for event in tried if event.role is Role.RUN]
        self._hashes = {short for event in commands for short in _PRINTED_HASH.findall(event.output)}
        self._committing = [
            event for event in commands if "git" in event.text and _COMMITS.search(event.text)
        ]
        names = {name for event in tried if event.role is Role.EDIT for name in event.text.split("\n")}
        self._edited = {os.path.realpath(agent.cwd / name) for name in names}

    def made(self, commit: Commit) -> bool:
        """Whether the agent made a commit: its chat saw the hash or gave the subject, or it is the author."""
        if commit.sha[:7] in self._hashes or commit.author.lower() == self._name:
            return True
        near = (event.text for event in self._committing if abs(event.at - commit.at) <= _COMMIT_TIME)
        return any(
            re.search(rf"(?m)(^|['\"]|-\w*m ){re.escape(commit.subject)}($|['\"]| [;&|])", text)
            for text in near
            if commit.subject and commit.subject in text
        )

    def edited(self, path: os.PathLike[str] | str) -> bool:
        return os.fspath(path) in self._edited
