import gc
from typing import NamedTuple

import polars as pl
import pytest
from hypothesis import settings

from tablebayes.cli.app import run

# The first example of a test may have to wait for the compiler.
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption("--engines", action="store_true", help="also run the tests on real servers and engines")


def pytest_collection_modifyitems(config, items):
    if not config.getoption("--engines"):
        config.hook.pytest_deselected(items=[item for item in items if item.get_closest_marker("engine")])
        items[:] = [item for item in items if not item.get_closest_marker("engine")]


def pytest_collection_finish():
    """Spare the garbage collector from walking the imported libraries again and again."""
    gc.freeze()


class Result(NamedTuple):
    status: int
    out: str
    err: str


@pytest.fixture
def cli(capfd, tmp_path, monkeypatch):
    """Runs the command line in this process, in an empty folder."""
    monkeypatch.chdir(tmp_path)

    def call(*arguments):
        capfd.readouterr()
        status = run([str(argument) for argument in arguments])
        return Result(status, *capfd.readouterr())

    return call


@pytest.fixture
def colours():
    """With smoothing 1, P(A) = 0.6 and P(A | red) = 24/29."""
    return pl.DataFrame({"colour": ["red", "red", "red", "blue", "blue"], "y": list("AAABB")})
