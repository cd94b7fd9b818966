import numpy as np
import pytest
import reference
import xarray as xr
from numpy.testing import assert_allclose, assert_array_equal

import bayes_rg as brg
from bayes_rg.models.sampling import Sampler, _next_run
from bayes_rg.results.convergence import Convergence, judge_draws


@pytest.mark.mcmc
@pytest.mark.parametrize("curve", ["rasch", "2pl", "3pl", "3pl-chance"])
def test_integrated_posterior_matches_plain_pymc(curve):
    frame = brg.simulate(200, 6, guessing=brg.Guessing(0.1), seed=6).data.to_frame()
    data = brg.read(frame, chance={f"i{j}": 0.25 * (j > 1) for j in range(1, 7)})
    model = brg.EffortModerated(curve, D=1.7, priors={"b": brg.priors.StudentT(7, 0.2, 1.0)})
    ours, plain = brg.fit(model, data), brg.fit(model.build(data, marginal=False), data)
    assert ours.converged
    assert plain.converged
    for name in "ab":
        assert reference.standard_gap(ours, plain, name) < 4
    for column in ("a_sd", "b_sd", "c", "c_sd"):
        assert_allclose(ours.items[column], plain.items[column], rtol=0.15)
    assert_allclose(ours.persons.theta, plain.persons.theta, atol=0.08)
    assert ours.persons.se.mean() == pytest.approx(plain.persons.se.mean(), rel=0.01)


@pytest.mark.mcmc
def test_far_and_flat_items_converge():
    items = brg.simulate_items(10, 7)
    items.loc["i01", "b"], items.loc["i02", "b"], items.loc["i03", "a"] = 4.5, -4.5, 0.02
    fit = brg.fit(brg.IRT(), brg.simulate(1500, items, guessing=None, seed=7).data)
    assert fit.converged
    assert fit.items.b["i02"] < -2


@pytest.mark.mcmc
def test_default_fit_converges_on_mars(mars):
    verdict = brg.fit(brg.EffortModerated(), mars).convergence
    assert verdict.max_rhat <= 1.01
    assert verdict.min_ess >= 400
    assert verdict.divergences == 0


@pytest.mark.mcmc
def test_an_edited_model_is_fitted_as_edited(sim):
    import pymc as pm

    with brg.IRT("rasch").build(sim.data) as graph:
        pm.Potential("anchor", pm.logp(pm.Normal.dist(1.5, 0.01), graph["b"][0]))
        pm.Deterministic("ability_mean", graph["b"].mean())  # a name that anchored fits use
    assert brg.fit(graph, sim.data).items.b.iloc[0] == pytest.approx(1.5, abs=0.05)
    with pytest.raises(brg.InputError, match="other data"):
        brg.fit(graph, brg.simulate(seed=0).data)


@pytest.mark.mcmc
def test_a_short_run_warns_repeats_and_survives_saving(sim, tmp_path):
    model = brg.IRT("rasch", unit_slope=True)
    with pytest.warns(brg.ConvergenceWarning, match="bulk ESS"):
        one, two = (brg.fit(model, sim.data, draws=40, chains=2, cores=n) for n in (1, 2))
    assert_array_equal(one.trace.posterior["b"], two.trace.posterior["b"])
    fast = brg.fit(model, sim.data, "map")
    assert_allclose(one.items.b, fast.items.b, atol=0.06)
    assert_allclose(one.persons.theta, fast.persons.theta, atol=0.06)
    one.save(tmp_path / "fit.nc")
    again = brg.load(tmp_path / "fit.nc")
    assert_array_equal(again.trace.posterior["b"].sel(item="i03"), one.trace.posterior["b"][..., 2])
    assert again.convergence == one.convergence
    assert not again.items.converged.any()


@pytest.mark.mcmc
def test_divergences_bring_a_retry_with_smaller_steps(sim):
    fit = brg.fit(brg.IRT(), sim.data, target_accept=0.2)
    assert "divergences." in fit.convergence.attempts[0]
    assert "DID NOT CONVERGE" in fit.convergence.attempts[0]
    assert fit.converged


def test_poor_mixing_lengthens_only_a_run_of_default_length():
    run, slow = Sampler(draws=1000), Convergence(("bulk ESS is low",), 1.0, 100, 0)
    assert _next_run(run, slow, longer=True).draws == 2000
    assert _next_run(run, slow, longer=False) == run


@pytest.mark.parametrize(
    ("spoil", "diverging", "problem"),
    [
        (lambda x: x, 0, "Converged"),
        (lambda x: x + np.c_[[0, 0, 0, 0.6]], 0, "R-hat is"),
        (lambda x: x[:, ::20].repeat(20, axis=1), 0, "bulk ESS is"),
        (lambda x: x, 1, "4 divergences"),
        (lambda x: x * np.nan, 0, "R-hat is inf"),
    ],
)
def test_the_verdict_catches_each_fault(spoil, diverging, problem):
    draws, dims = np.random.default_rng(0).normal(size=(4, 1000)), ("chain", "draw")
    groups = {
        "posterior": xr.Dataset({"x": (dims, spoil(draws))}),
        "sample_stats": xr.Dataset({"diverging": (dims, np.indices((4, 1000))[1] < diverging)}),
    }
    assert problem in str(judge_draws(xr.DataTree.from_dict(groups), ["x"]))


@pytest.mark.mcmc
def test_the_pymc_likelihood_is_the_brute_force_one(sim):
    graph = brg.IRT().build(sim.data)
    outputs = graph.replace_rvs_by_values([graph[name] for name in ("a", "b", "c", "resp")])
    point = {"whitened": np.random.default_rng(0).normal(size=36)}
    a, b, c, loglik = graph.compile_fn(outputs, inputs=graph.value_vars)(point)
    expected = reference.marginal_loglik(reference.matrix(sim.data), np.c_[a, -a * b, c])
    assert loglik == pytest.approx(expected, abs=0.01)
