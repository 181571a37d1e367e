"""Small synthetic data and models for every test, and nothing of the real home folder."""

from functools import cache

import pytest
from hypothesis import settings

import matinee
from benchmarks import synthetic

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption("--no-skips", action="store_true", help="fail if any test is skipped")


def pytest_sessionfinish(session):
    reporter = session.config.pluginmanager.get_plugin("terminalreporter")
    if session.config.getoption("--no-skips") and reporter.stats.get("skipped"):
        session.exitstatus = pytest.ExitCode.TESTS_FAILED


@pytest.fixture(scope="session", autouse=True)
def _home_of_shared_fixtures(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("MATINEE_HOME", str(tmp_path_factory.mktemp("home")))
        yield


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch):
    """Each test's own MATINEE_HOME."""
    folder = tmp_path_factory.mktemp("home")
    monkeypatch.setenv("MATINEE_HOME", str(folder))
    return folder


@pytest.fixture(scope="session")
def tables():
    """Ratings by users 1 to 300, and films 1 to 400, of which the last few have no ratings."""
    ratings, movies = synthetic.generate(15_000, users=300, films=400)
    return ratings.filter(ratings["movieId"] <= 395), movies


@pytest.fixture(scope="session")
def ratings(tables):
    return tables[0]


@pytest.fixture(scope="session")
def movies(tables):
    return tables[1]


@pytest.fixture(scope="session")
def folder(tables, tmp_path_factory):
    """The same tables as MovieLens lays them out."""
    return synthetic.write(tmp_path_factory.mktemp("movielens"), *tables)


@pytest.fixture(scope="session")
def train():
    """`matinee.train`, but brief where the default is thousands of steps."""

    def train(data, algorithm, **arguments):
        brief = {"iterations": 30} if algorithm == "classic" else {}
        return matinee.train(data, algorithm=algorithm, **brief | arguments)

    return train


@pytest.fixture(scope="session")
def trained(train, folder):
    """From an algorithm's name to its model of `folder`."""
    return cache(lambda algorithm: train(folder, algorithm))
