import os
from pathlib import Path

import pytest

from harnesses import accounts
from harnesses.model import Model


def pytest_sessionstart(session):
    if "HOME" in os.environ:
        pytest.exit("Run these through tests/harnesses/run, which clears the environment.", 2)


@pytest.fixture
def model():
    with Model() as made:
        yield made
        made.answering.set()
        made.shutdown()


@pytest.fixture
def hire(office, model):
    hired = []

    def make(harness, *, trusted=True, env=None, **keys):
        agent = office.hire(harness=harness, **keys)
        command, account = getattr(accounts, harness)(
            Path(office.env["HOME"]), agent.repo.path, model.url, trusted
        )
        office.config["agents"]["dray"] |= {"command": command, "env": account | (env or {})}
        office.save()
        hired.append(agent)
        return agent

    yield make
    for agent in hired:  # shown when a test fails
        print(office.run("peek", agent.name, code=None).stdout)


@pytest.fixture(params=["claude", "codex", "gemini"])
def harness(request):
    return request.param


@pytest.fixture
def running(office, hire, harness):
    def start(**keys):
        agent = hire(harness, **keys)
        office.start()
        agent.wait(receipt="verified", activity="idle")
        return agent

    return start
