"""What was committed in an agent's repositories in a period, for the digest and the report."""

from contextlib import suppress
from pathlib import Path

from shiftlog.catchup import gather
from shiftlog.catchup.repository import Commit, NotARepositoryError, Repository
from shiftlog.config.schema import Agent

COMMIT_LIMIT = 2000  # from one repository


def commits(agent: Agent, since: float) -> list[Commit]:
    """The commits in all the agent's repositories, oldest first. Raises if one cannot be read."""
    for folder in agent.catch_up_folders:
        with suppress(NotARepositoryError):  # finding the tips passes over a damaged one in silence
            Repository(folder).tips()
    listed: dict[str, Commit] = {}
    for key, tips in gather.read_tips(agent).items():
        repository = Repository(Path(key))
        newest_first = repository.describe(repository.dated_from(tips, since)[:COMMIT_LIMIT])
        listed |= {commit.sha: commit for commit in reversed(newest_first)}
    return sorted(listed.values(), key=lambda commit: commit.at)
