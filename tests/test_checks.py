import arviz as az
import numpy as np
import pandas as pd
import pytest
import reference
import xarray as xr
from numpy.testing import assert_allclose
from scipy import stats
from scipy.special import logsumexp

import bayes_rg as brg
from bayes_rg.core.mixture import times
from bayes_rg.priors import Normal

SIM = brg.simulate(1500, 20, guessing=None, seed=8)


def checked(frame, model=None):
    return brg.check_fit(brg.fit(model or brg.IRT(), brg.read(frame, chance=0.25), "map"))


@pytest.mark.parametrize("length", [None, 8])
@pytest.mark.parametrize("model", [brg.IRT(), brg.IRT("rasch", unit_slope=True)])
def test_checks_stay_quiet_on_well_specified_data(model, length):
    items = SIM.items if model.curve == "3pl" else SIM.items.assign(a=1.6, c=0.0)
    data = brg.simulate(1500, items, guessing=None, length=length, seed=9).data
    checks = checked(data.to_frame(), model)
    assert list(checks.tables) == ["scores", "items", "pairs", "persons", "accuracy_by_time"]
    assert checks.misfits == []


def test_unmodelled_guessing_is_flagged_and_modelled_guessing_is_not():
    sim = brg.simulate(2000, 20, guessing=brg.Guessing(0.15, pattern="progressive"), seed=10)
    plain = brg.check_fit(brg.fit(brg.IRT(), sim.data, "map"))
    assert "accuracy_by_time" in plain.misfits
    assert "times" not in plain.tables
    flags = brg.Flags.from_indicators(sim.data, sim.rapid)
    assert brg.check_fit(brg.fit(brg.EffortModerated(), sim.data, "map", flags=flags)).misfits == []


def test_a_dependent_pair_is_found():
    scores = reference.matrix(SIM.data)
    scores[:500, 7] = scores[:500, 3]
    pairs = checked(reference.long(scores))["pairs"]
    assert pairs.z.idxmax() == ("i3", "i7")
    assert pairs.flagged["i3", "i7"]
    table = pd.crosstab(scores[:, 3], scores[:, 7]) + 0.5
    assert pairs.observed["i3", "i7"] == pytest.approx(
        np.log(table[0][0] * table[1][1] / table[0][1] / table[1][0])
    )


def test_a_miskeyed_item_is_found():
    scores = reference.matrix(SIM.data)
    scores[:, 4] = 1 - scores[:, 4]
    checks = checked(reference.long(scores), brg.IRT(keep_miskeyed=True))
    assert set(checks["items"].query("flagged").index.get_level_values("item")) == {"i4"}
    assert brg.plots.plot_check(checks, "items").axes[0].get_title("left") == "Item i4"


def test_people_whose_answers_are_misaligned_are_found():
    items = brg.simulate_items(60, 11).assign(c=0.0)
    scores = reference.matrix(brg.simulate(1000, items, guessing=None, seed=11).data)
    scores[:50] = np.roll(scores[:50], 1, axis=1)
    checks = checked(reference.long(scores), brg.IRT("2pl"))
    assert "persons" in checks.misfits
    assert checks["persons"].flagged[:50].mean() > 0.5
    assert checks["persons"].flagged[50:].mean() < 0.01


def test_a_prior_that_rules_the_data_out_is_flagged():
    assert brg.check_prior(brg.IRT(), SIM.data).misfits == []
    assert "scores" in brg.check_prior(brg.IRT(priors={"b": Normal(3, 0.2)}), SIM.data).misfits


def test_simulated_times_have_the_models_distribution():
    u = times.from_normal(np.random.default_rng(0).normal(size=3000), 0.6, 1.4)
    below = np.vectorize(lambda x: times.tail(x, 0.6, 1.4, -1.0)[0])
    assert stats.kstest(u, below).pvalue > 0.01


def test_recovery_links_the_scales_first():
    fit = brg.fit(brg.IRT(), SIM.data, "map")
    moved = SIM.items.assign(a=SIM.items.a / 2 / 1.7, b=2 * SIM.items.b + 1, D=1.7)
    plain, linked = brg.recovery(fit, SIM), brg.recovery(fit, moved, 2 * SIM.persons.theta + 1)
    assert_allclose(linked.scale, [2, 1], atol=0.15)
    assert_allclose(linked.summary.rmse / plain.summary.rmse, [1 / 3.4, 2, 1, 2], rtol=0.15)
    assert linked.summary.coverage["theta"] == pytest.approx(0.95, abs=0.02)
    assert brg.recovery(fit, moved, link=False).summary.coverage["b"] < 0.5
    assert len(brg.plots.plot_recovery(linked).axes) == 4


@pytest.fixture(scope="module")
def fits(sim):
    return brg.fit(brg.IRT(), sim.data), brg.fit(brg.EffortModerated(), sim.data)


@pytest.mark.mcmc
def test_loo_is_arvizs_on_a_brute_force_likelihood(fits):
    fit = fits[0]
    posterior = fit.trace.posterior.to_dataset()
    chosen = np.linspace(0, 3999, 200).astype(int)
    a, b, c = (posterior[name].to_numpy().reshape(4000, -1)[chosen] for name in "abc")
    scores = reference.matrix(fit.data)
    terms = [
        logsumexp(reference.log_joint(scores, np.c_[a[s], -a[s] * b[s], c[s]]), axis=1)
        for s in range(200)
    ]
    groups = {"posterior": {"a": a[None]}, "log_likelihood": {"y": np.array(terms)[None]}}
    theirs, ours = az.loo(az.from_dict(groups), reff=1.0, pointwise=True), brg.loo(fit, 200)
    assert_allclose(ours.persons.elpd, theirs.elpd_i, atol=1e-3)
    assert_allclose([ours.se, ours.p], [theirs.se, theirs.p], rtol=0.01)
    assert brg.plots.plot_loo(ours).axes[1].collections[0].get_offsets().shape == (600, 2)


@pytest.mark.mcmc
def test_compare_prefers_the_true_model_and_refuses_other_observations(fits, frame):
    table = brg.compare(*fits)
    assert table.index[0].startswith("effort-moderated")
    assert table.difference.iloc[1] < -3 * table.difference_se.iloc[1]
    assert len(brg.plots.plot_comparison(table).axes[0].get_yticklabels()) == 2
    with pytest.raises(brg.InputError, match="different answers"):
        brg.compare(fits[0], brg.fit(brg.IRT(), brg.read(frame[1:], chance=0.25)))
    with pytest.raises(brg.InputError, match="posterior draws"):
        brg.compare(fits[0], brg.fit(brg.IRT(), fits[0].data, "map"))


@pytest.mark.mcmc
def test_prior_sensitivity_tells_a_conflict_from_a_harmless_prior():
    data = brg.simulate(3000, SIM.items[:10].assign(c=0.0), guessing=None, seed=12).data
    mild, harsh = (
        brg.prior_sensitivity(brg.fit(brg.IRT("rasch", priors={"b": prior}), data))
        for prior in (Normal(0, 2), Normal(2, 0.1))
    )
    assert (mild.diagnosis == "").all()
    assert (harsh.diagnosis == "conflict").mean() > 0.5
    assert [
        label.get_text()
        for label in brg.plots.plot_prior_sensitivity(mild).axes[0].get_yticklabels()
    ] == ["a", "b"]


@pytest.mark.mcmc
def test_the_trace_works_in_arviz_under_the_users_names(fits):
    assert isinstance(fits[0].trace, xr.DataTree)
    assert az.summary(fits[0].trace).loc["b[i03]", "mean"] == pytest.approx(fits[0].items.b["i03"])
    plot = az.plot_trace_dist(fits[0].trace, var_names="b", coords={"item": ["i03"]})
    assert len(plot.viz["figure"].item().axes) == 2


@pytest.mark.mcmc
def test_calibration_passes_for_the_model_and_fails_for_another():
    design = brg.simulate(40, 4, seed=1).data
    options = {"cores": 1, "chains": 1, "draws": 300, "retries": 0}
    model = brg.IRT("rasch", priors={"b": Normal(0, 1)})
    right = brg.calibrate_by_simulation(model, design, 30, **options)
    wrong = brg.calibrate_by_simulation(
        model, design, 30, fitted=brg.IRT("rasch", priors={"b": Normal(1, 0.3)}), **options
    )
    assert right.summary.inside.all()
    assert not wrong.summary.inside["b"]
    assert len(brg.plots.plot_calibration(right).axes[0].lines) == 8
