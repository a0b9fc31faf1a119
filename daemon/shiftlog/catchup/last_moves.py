"""What the old chat did after its last entry, and which work in git is its own."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime, tzinfo

from shiftlog.budget import Section
from shiftlog.catchup.repository import Commit
from shiftlog.config.schema import Agent
from shiftlog.harness.environment import without_secrets
from shiftlog.harness.transcript import Step, Transcript
from shiftlog.notes.quoting import quote
from shiftlog.text import one_line

STEPS_KEPT = 20_000
_COMMITS = re.compile(r"\bgit\b.*\b(commit|merge|cherry-pick|revert)\b")
_COMMIT_TIME = 600  # between asking to run `git commit` and its being done, approval and hooks included


@dataclass
class ChatActions:
    agent: Agent
    transcripts: list[Transcript]
    steps: list[Step] = field(init=False)

    def __post_init__(self) -> None:
        self.steps = [step for transcript in self.transcripts for step in transcript.steps]
        self._hashes = {short[:7] for transcript in self.transcripts for short in transcript.commits}
        self._committing = [step for step in self.steps if step.kind == "ran" and _COMMITS.search(step.text)]
        self._edited = {self._path(step) for step in self.steps if step.kind == "edited"}

    @classmethod
    def read(cls, agent: Agent, sources: Sequence[Sequence[str | None]]) -> "ChatActions":
        """`sources` are (path, format), oldest first."""
        return cls(agent, [Transcript(path, name, STEPS_KEPT).catch_up() for path, name in sources if path])

    def made(self, commit: Commit) -> bool:
        """Git printed its hash to this chat, or the chat gave its subject, or it bears the agent's name."""
        if commit.sha[:7] in self._hashes or commit.author.lower() == self.agent.name.lower():
            return True
        near = (
            step.text for step in self._committing if -_COMMIT_TIME <= step.at - commit.at <= _COMMIT_TIME
        )
        return any(
            re.search(rf"(?m)(^|['\"]|-\w*m ){re.escape(commit.subject)}($|['\"]| [;&|])", text)
            for text in near
            if commit.subject and commit.subject in text
        )

    def edited(self, path: os.PathLike[str]) -> bool:
        return os.fspath(path) in self._edited

    def digest(self, since: float, tz: tzinfo) -> Section:
        """Files first, then the last reply, what was asked, and commands."""
        notes = os.path.realpath(self.agent.notes)
        after = [
            step
            for step in self.steps
            if step.at >= since and not (step.kind == "edited" and self._path(step) == notes)
        ]
        if all(step.kind == "said" for step in after):
            after = []
        latest = {
            (s.kind, self._path(s) if s.kind == "edited" else "" if s.kind == "said" else s.text): s
            for s in after
        }
        order = {
            "edited": ("Edited", 300),
            "said": ("Its last reply", 600),
            "asked": ("Was asked", 400),
            "ran": ("Ran", 160),
        }
        chosen = sorted(latest.values(), key=lambda step: (list(order).index(step.kind), -step.at))

        def line(step: Step, short: bool) -> str:
            label, most = order[step.kind]
            text = without_secrets(self._path(step) if step.kind == "edited" else step.text, self.agent)
            text = one_line(text, most) if short else text
            return quote(f"{datetime.fromtimestamp(step.at, tz):%H:%M} {label}: {text}")

        paths = ", ".join(
            one_line(transcript.path) for transcript in self.transcripts if transcript.understood
        )
        title = f"The last chat's moves since then, from {paths}"
        return Section(
            title, "move", [line(step, True) for step in chosen], [line(step, False) for step in chosen]
        )

    def _path(self, step: Step) -> str:
        return os.path.realpath(self.agent.cwd / step.text.replace("\0", ""))


def screen(text: str, actions: ChatActions) -> Section:
    """For a chat with no transcript that can be read. Its foot is kept longest."""
    lines = [quote(line) for line in text.split("\n") if line.strip()]
    unread = "".join(
        f" (its transcript, {one_line(found.path)}, could not be read)" for found in actions.transcripts[-1:]
    )
    return Section(f"The last chat's last screen{unread}:", "screen line", lines[::-1], backwards=True)
