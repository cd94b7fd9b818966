import numpy as np
import pandas as pd
import pytest
import reference
from numpy.testing import assert_allclose
from scipy.special import expit, logsumexp

import bayes_rg as brg
from bayes_rg.core import testlets

TRUTH = {"within_family_sd": 0.5, "group_sd": 0.4, "testlet_sd": 0.8, "group_gap[y]": -0.5}


def simulated(n, n_items):
    """Families and testlets of four items, crossed, in two groups."""
    rng, item = np.random.default_rng(1), np.arange(n_items)
    family, testlet, group = item % (n_items // 4), item // 4, np.arange(n) % 2
    b = rng.normal(0, 1, n_items // 4)[family] + rng.normal(0, 0.5, n_items)
    met = b + rng.normal(0, 0.4, (2, n_items))[group] + rng.normal(0, 0.8, (n, n_items))[:, testlet]
    theta = rng.normal(0.25 - 0.5 * group)
    frame = reference.long(1 * (rng.random(met.shape) < expit(1.3 * (theta[:, None] - met))))
    frame = frame.assign(
        family=np.tile(family, n),
        testlet=np.tile(testlet, n),
        group=np.array(["x", "y"])[group].repeat(n_items),
    )
    return brg.read(frame, family="family", testlet="testlet", group="group"), theta


def test_the_testlet_likelihood_and_gradient_match_brute_force():
    rng, testlet = np.random.default_rng(0), np.array([0, 1, 0, 0, 2, 1])
    scores = rng.choice([0, 1, np.nan], (15, 6))
    scores[0] = np.nan
    person, item = np.nonzero(~np.isnan(scores))
    shared = np.array([True, True, False])
    data = testlets.pack_testlets(person, item, scores[person, item], testlet, shared, 15)
    nodes = np.linspace(-6, 6, 48)
    normal = -0.5 * nodes**2 - logsumexp(-0.5 * nodes**2)

    def brute(vector):
        params, joint = vector[:-1].reshape(-1, 3), normal
        for k in range(3):
            own, shifted = testlet == k, (nodes[:, None] + shared[k] * vector[-1] * nodes).ravel()
            logs = reference.log_likelihood(scores[:, own], params[own], shifted)
            joint = joint + logsumexp(logs.reshape(15, 48, 48) + normal, axis=2)
        return logsumexp(joint, axis=1).sum()

    vector = np.append(reference.as_params(brg.simulate_items(6, 1)), 0.7)
    value, gradient = testlets.loglik_and_gradient(vector, data.joined(), nodes)
    assert value == pytest.approx(brute(vector), abs=1e-4)
    assert_allclose(gradient, reference.derivative(brute, vector), atol=1e-4)


@pytest.mark.mcmc
def test_integrated_posterior_matches_plain_pymc():
    data, model = simulated(200, 12)[0], brg.RandomDifficulty(pool="skew-normal")
    ours = brg.fit(model, data)
    plain = brg.fit(model.build(data, marginal=False), data, target_accept=0.95, retries=0)
    assert ours.converged
    for name in (
        "a",
        "b",
        "c",
        "family_b",
        "pool_sd",
        "within_family_sd",
        "group_sd",
        "testlet_sd",
    ):
        assert reference.standard_gap(ours, plain, name) < 4
    assert_allclose(ours.population.sd, plain.population.sd[ours.population.index], rtol=0.25)
    assert_allclose(ours.persons.theta, plain.persons.theta, atol=0.08)


@pytest.mark.mcmc
def test_variance_components_are_recovered_and_reach_the_pool(tmp_path):
    data, theta = simulated(500, 24)
    brg.fit(brg.RandomDifficulty("rasch"), data).save(tmp_path / "fit.nc")
    fit = brg.load(tmp_path / "fit.nc")
    assert fit.converged
    found = fit.population.loc[list(TRUTH)]
    assert ((found.estimate - pd.Series(TRUTH)).abs() < 3 * found.sd).all()
    assert (found.sd < 0.2).all()
    assert ((fit.persons.theta - theta).abs() < 1.96 * fit.persons.se).mean() == pytest.approx(
        0.95, abs=0.03
    )
    assert_allclose(brg.cat.Pool.from_fit(fit).items.b_scatter, np.hypot(0.4, 0.8), atol=0.15)
    assert brg.check_fit(fit).misfits == []
    assert "pairs" in brg.check_fit(brg.fit(brg.IRT("rasch"), data, "map")).misfits
    assert brg.loo(fit, 200).elpd == pytest.approx(fit.loglik, rel=0.01)
    assert "testlet_sd" in brg.prior_sensitivity(fit, 200).index
    families = brg.cat.Pool.from_fit(fit, families=True)
    assert len(families) == 6
    assert_allclose(families.items.b_scatter, np.linalg.norm([0.5, 0.4, 0.8]), atol=0.2)


def test_what_it_cannot_fit_is_an_error(sim, frame):
    with pytest.raises(brg.InputError, match="'mcmc' only"):
        brg.fit(brg.RandomDifficulty(), sim.data, "map")
    with pytest.raises(brg.InputError, match="no testlets"):
        brg.fit(brg.RandomDifficulty(priors={"testlet_sd": brg.priors.HalfNormal(1)}), sim.data)
    with pytest.raises(brg.InputError, match="share a family"):
        brg.fit(brg.RandomDifficulty(), brg.read(frame, family="item"))
