import pytest
from hypothesis import settings

from support.book import Project
from support.office import Office
from support.preloaded import Preloaded
from support.release import FIRST, LATEST, Release

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=150)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def preloaded():
    made = Preloaded()
    yield made
    made.close()


@pytest.fixture
def office(tmp_path, preloaded):
    made = Office(tmp_path.resolve(), preloaded)
    yield made
    made.close()
    errors = tmp_path / "daemon.err"
    said = errors.read_text() if errors.exists() else ""
    print(said[-4000:])  # shown when a test fails
    assert made.expects_tracebacks or "Traceback" not in said, said.partition("Traceback")[2][:3000]


@pytest.fixture(scope="session")
def first_release(tmp_path_factory):
    return Release(FIRST, tmp_path_factory.mktemp("release"))


@pytest.fixture(scope="session")
def release(tmp_path_factory):
    return Release(LATEST, tmp_path_factory.mktemp("release"))


@pytest.fixture
def book(office):
    return Project(office)
