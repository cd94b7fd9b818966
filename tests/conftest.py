import os
from pathlib import Path

import pytest
from hypothesis import settings

import bayes_rg as brg

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=30, database=None)
settings.load_profile("seeded")

SHARED = Path(os.environ.get("BAYES_RG_SHARED", Path(__file__).parents[2] / "shared"))


@pytest.fixture(scope="session")
def shared():
    """The path of a real data file; the test skips without it."""

    def find(name):
        path = SHARED / "data" / name
        if not path.exists():
            pytest.skip(f"{name} is not distributed; set BAYES_RG_SHARED to a folder with it")
        return path

    return find


@pytest.fixture(scope="session")
def mars(shared):
    return brg.load_mars(shared("mars/calibration.csv"))


@pytest.fixture(scope="session")
def timss(shared):
    return brg.read(shared("timss2019/responses.csv"), chance=0.25)


@pytest.fixture(scope="session")
def sim():
    return brg.simulate(600, 12, guessing=brg.Guessing(0.08), seed=1)


@pytest.fixture
def frame(sim):
    return sim.data.to_frame()[["id", "item", "resp", "rt"]]
