import os
from pathlib import Path

import pytest

from harnesses import accounts
from harnesses.model import Model
from harnesses.real_agent import RealAgent
from support import office as office_support


def pytest_addoption(parser):
    parser.addoption("--every-harness", action="store_true", help="play each working day on every harness")


def pytest_sessionstart(session):
    if "HOME" in os.environ:
        pytest.exit("Run these through tests/harnesses/run, which clears the environment.", 2)
    office_support.PATIENCE *= 2  # on a busy machine, a harness can take half a minute to start


@pytest.fixture
def model():
    with Model() as made:
        yield made
        made.answering.set()
        made.answering_copies.set()
        made.shutdown()


@pytest.fixture
def hire(office, model):
    hired = []

    def make(harness, *, trusted=True, env=None, allow=(), **keys):
        agent = RealAgent(office.hire(harness=harness, **keys), model)
        command, account = getattr(accounts, harness)(
            Path(office.env["HOME"]), agent.repo.path, model.url, trusted
        )
        if allow:
            accounts.allow(harness, Path(office.env["HOME"]), *allow)
        office.config["agents"]["dray"] |= {"command": command, "env": account | (env or {})}
        office.save()
        hired.append(agent)
        return agent

    yield make
    for agent in hired:  # shown when a test fails
        print(office.run("peek", agent.name, code=None).stdout)


@pytest.fixture(params=accounts.HARNESSES)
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
