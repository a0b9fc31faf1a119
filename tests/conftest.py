import pytest
from hypothesis import settings

from support.book import Project
from support.office import Office
from support.release import Release

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=150)
settings.load_profile("seeded")


@pytest.fixture
def office(tmp_path):
    made = Office(tmp_path.resolve())
    yield made
    made.close()
    errors = tmp_path / "daemon.err"
    said = errors.read_text() if errors.exists() else ""
    print(said[-4000:])  # shown when a test fails
    assert made.expects_tracebacks or "Traceback" not in said, said.partition("Traceback")[2][:3000]


@pytest.fixture(scope="session")
def release(tmp_path_factory):
    return Release(tmp_path_factory.mktemp("release"))


@pytest.fixture
def book(office):
    return Project(office)
