import json

import pandas as pd
import pytest
import xarray as xr
from numpy.testing import assert_array_equal
from reference import FIXTURES

import bayes_rg as brg


@pytest.fixture
def fit(frame):
    frame = frame.assign(id=frame.id.str.replace("p", "0"), item="é" + frame["item"], n=1, g="x")
    labels = {"position": "n", "group": "g", "family": "g", "testlet": "n"}
    data = brg.read(frame, chance=0.25, time_limit=500, **labels)
    return brg.fit(brg.EffortModerated(cap=float("inf")), data, "map")


def test_a_fit_comes_back_whole_and_can_be_overwritten(fit, tmp_path):
    fit.save(tmp_path / "fit.nc")
    brg.load(tmp_path / "fit.nc").save(tmp_path / "fit.nc")
    again = brg.load(tmp_path / "fit.nc")
    for name in ("items", "persons", "responses"):
        pd.testing.assert_frame_equal(getattr(again, name), getattr(fit, name))
    for name in ("chance", "time_limit", "family", "testlet", "group"):
        assert_array_equal(getattr(again.data, name), getattr(fit.data, name))
    assert (again.settings, again.loglik, again.trace) == (fit.settings, fit.loglik, None)


def test_format_1_opens():
    fit = brg.load(FIXTURES / "format_1.nc")
    assert fit.name == "effort-moderated (2pl, MCMC)"
    assert fit.trace.posterior["b"].shape == (2, 20, 4)
    assert fit.items.b.to_numpy() == pytest.approx(fit.trace.posterior["b"].mean(("chain", "draw")))
    assert (len(fit.persons), len(fit.responses), fit.converged) == (60, 240, False)
    assert_array_equal(fit.p_rapid, brg.flag(fit.data, fit.settings["flags"]["method"]).rapid)


def test_damaged_and_newer_files_are_refused(fit, tmp_path):
    path = tmp_path / "fit.nc"
    fit.save(path)
    tree = xr.load_datatree(path)
    tree.attrs["bayes_rg"] = json.dumps({"format": 99, "version": "9.0"})
    tree.to_netcdf(path)
    with pytest.raises(brg.InputError, match=r"format 99.*upgrade"):
        brg.load(path)
    path.write_bytes(path.read_bytes()[:2000])
    with pytest.raises(brg.InputError, match="damaged"):
        brg.load(path)
