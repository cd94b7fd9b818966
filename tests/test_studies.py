from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import reference
from numpy.testing import assert_allclose
from scipy import stats

import bayes_rg as brg
from bayes_rg.studies import guessing_design
from bayes_rg.studies.regression import regress


def run(study, replications, **changes):
    return brg.run_study(study, replications, cores=1, **changes)


@pytest.mark.parametrize("path", sorted((Path(__file__).parents[1] / "models/studies").iterdir()))
def test_the_example_designs_run(path):
    result = run(path, 1)
    assert result.errors.empty
    assert len(result.conditions) > len(result.study.conditions)


def test_cells_of_doeblers_table_are_reproduced(tmp_path):
    result = run(
        "doebler", 150, model=["rasch", "3pl"], error_variance=0.5, pool_size=1000, out=tmp_path
    )
    theirs, ours = (
        pd.read_csv(path)
        for path in (reference.FIXTURES / "doebler_table1.csv", tmp_path / "slopes.csv")
    )
    assert list(ours) == list(theirs)
    both = result.conditions.merge(theirs, on=list(theirs)[:-1])
    assert len(both) == 32
    assert ((both.slope_x - both.slope_y).abs() < 4 * both.slope_mc_error).all()
    assert result.tables["table_a2"].difference.abs().max() < 0.02
    assert (tmp_path / "report.html").read_text(encoding="utf-8").count("<img") == 5


def test_rios_finds_that_missed_guesses_cost_most(tmp_path):
    changes = {"impact": [0, -1], "rg_share": 0.2, "pattern": "progressive", "rate": [0.1, 0.5]}
    result = run("rios", 3, persons=3000, out=tmp_path, **changes)
    cells = pd.read_csv(tmp_path / "conditions.csv").query("model == 'em-irt'")
    bias = cells.set_index(["impact", "misclassification", "rate"]).bias_theta_rg
    assert bias[0, "under", 0.5] < bias[0, "under", 0.1] - 0.15 < -0.2
    assert abs(bias[0, "over", 0.5]) < abs(bias[0, "under", 0.5]) / 3
    table = result.tables["table1"].set_index(["outcome", "term"])
    assert table.estimate["bias_theta", "impact"] == pytest.approx(0.3, abs=0.04)


@pytest.mark.parametrize("kind", ["under", "over"])
def test_misclassification_follows_the_paper(kind):
    rng = np.random.default_rng(0)
    sim = guessing_design.generate(rng, brg.Guessing(0.1, pattern="difficulty"), None, 5000)
    assert_allclose(
        sim.items[["a", "b", "c"]].agg(["mean", "std"]), [[1.15, -0.08, 0.21], [0.49, 1.29, 0.07]]
    )
    flags = guessing_design.misclassify(rng, sim, kind, 0.3)
    missed, added = (sim.rapid & ~flags).sum(), flags & ~sim.rapid
    expected = [0.3, 0] if kind == "under" else [0, 0.3]
    assert_allclose(np.array([missed, added.sum()]) / sim.rapid.sum(), expected, atol=0.01)
    assert (sim.persons.theta.to_numpy()[sim.data.person[added]] > 0.45).all()
    assert (sim.items.b.to_numpy()[sim.data.item[added]] < 0.5).all()


def test_the_regression_is_an_analysis_of_variance():
    rng, levels = np.random.default_rng(0), ["x", "y", "z"]
    rows = pd.DataFrame({"k": levels * 30, "out": rng.normal([0, 0.1, 1.0] * 30)})
    found, groups = regress(rows, ["out"], {"k": levels}, []), rows.groupby("k").out
    means, contrasts = groups.mean(), found["_contrasts"]
    assert_allclose(found[""].estimate, [means.x, means.y - means.x, means.z - means.x])
    assert found["_wald"].F[0] == pytest.approx(stats.f_oneway(*(g for _, g in groups)).statistic)
    assert contrasts.estimate[2] == pytest.approx(means.z - means.y)
    assert_allclose(contrasts.p_adjusted, stats.false_discovery_control(contrasts.p))


def test_only_error_in_the_basic_parameters_biases_an_lltm_pool():
    slope = run("doebler-lltm", 80, error_variance=0.5).to_xarray().slope
    slope = slope.sel(estimator="WML", test_length=50).squeeze()
    assert abs(slope.sel(source="residual")) < 0.05 < 0.2 < slope.sel(source="basic")


def test_the_correction_and_effort_moderation_each_mend_their_own_fault():
    found = run("cat-guessing", 4, error_variance=0.5, rapid=0.3).conditions.set_index(
        ["pool", "scoring"]
    )
    assert found.mse.idxmin() == ("corrected", "effort-moderated")
    assert found.slope["as calibrated", "effort-moderated"] > 0.2
    assert found.bias["corrected", "naive"] < -0.3
    grid = run("doebler-corrected", 4, model="2pl", error_variance=0.5, pool_size=500).to_xarray()
    assert (abs(grid.slope.sel(pool="corrected", estimator="WML")) < 0.07).all()


def test_a_filtered_sample_biases_the_others_less():
    found = run("rios-scoring", 2, impact=-1, pattern="difficulty", missed=0).tables["methods"]
    others = found.query("estimator == 'eap'").groupby("calibration").bias_theta_non_rg.mean()
    assert abs(others["filtered sample"]) < others["unflagged answers"] / 2


@pytest.mark.mcmc
def test_the_mixture_misclassifies_least():
    found = run("rios-mixture", 1, impact=-1, pattern="progressive", guess_median=4.0)
    assert found.conditions.set_index("method").misclassified.idxmin() == "mixture"
