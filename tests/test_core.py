import numpy as np
import pytest
import reference
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import stats

from bayes_rg import priors
from bayes_rg.core.curves import from_params, probability, to_params
from bayes_rg.core.information import observed_information
from bayes_rg.core.marginal import loglik_and_gradient, loglik_and_gradient_joined
from bayes_rg.core.patterns import pack
from bayes_rg.core.quadrature import grid
from bayes_rg.core.sampling_scale import from_coordinates, to_coordinates
from bayes_rg.core.structure import Structure

seeds = st.integers(0, 10**6)


def problem(seed, n_persons, n_items, missing=0.0):
    rng = np.random.default_rng(seed)
    a, b = rng.lognormal(0.3, 0.4, n_items), rng.normal(size=n_items)
    params = to_params(a, b, rng.uniform(0.01, 0.3, n_items), 1.0)
    scores = 1.0 * (
        rng.random((n_persons, n_items)) < probability(params, rng.normal(size=n_persons))
    )
    scores[rng.random(scores.shape) < missing] = np.nan
    person, item = rng.permutation(np.argwhere(~np.isnan(scores))).T
    patterns = pack(person, item, scores[person, item], n_persons, np.ones(n_items, bool))
    return params, scores, patterns


def test_curve_rises_from_c_and_is_halfway_at_b():
    params = to_params([1.2], [0.5], [0.2], 1.7)
    chances = probability(params, np.array([-40, 0.5, 1.5, 40.0]))[:, 0]
    assert_allclose(chances, [0.2, 0.6, 0.2 + 0.8 / (1 + np.exp(-1.7 * 1.2)), 1.0])


@given(seeds, st.integers(1, 400), st.integers(1, 40), st.sampled_from([0.0, 0.1, 0.8]))
def test_marginal_likelihood_matches_brute_force(seed, n_persons, n_items, missing):
    params, scores, patterns = problem(seed, n_persons, n_items, missing)
    nodes = grid(params, patterns.longest)
    value, gradient = loglik_and_gradient(params, nodes, patterns.chunks)
    assert value == pytest.approx(reference.marginal_loglik(scores, params), abs=2e-5 * n_persons)
    joined = loglik_and_gradient_joined(params.ravel(), patterns.chunks.joined(), nodes)
    assert_allclose(joined[1], gradient.ravel())


def test_long_test_neither_underflows_nor_outruns_the_grid():
    params, scores, patterns = problem(1, 8, 3000)
    value, gradient = loglik_and_gradient(params, grid(params, 3000), patterns.chunks)
    assert value == pytest.approx(reference.marginal_loglik(scores, params), abs=1e-3)
    assert value / 8 < np.log(np.finfo(float).tiny)
    assert np.isfinite(gradient).all()


@pytest.mark.parametrize("missing", [0.0, 0.2, 0.5, 0.8])
def test_gradient_and_information_match_finite_differences(missing):
    params, scores, patterns = problem(2, 300, 7, missing)
    nodes = grid(params, 7)

    def gradient(at):
        return loglik_and_gradient(at, nodes, patterns.chunks)[1]

    expected = reference.derivative(lambda at: reference.marginal_loglik(scores, at), params)
    assert_allclose(gradient(params), expected, atol=1e-3)
    hessian = reference.derivative(gradient, params).reshape(21, 21)
    assert_allclose(observed_information(params, nodes, patterns), -hessian, atol=1e-3)


def test_information_holds_for_steep_items_with_almost_no_asymptote():
    params, _, patterns = problem(3, 2000, 12, 0.1)
    params[:, :2] *= 2.5
    params[:, 2] = 1e-3
    nodes, step = grid(params, 12), 1e-7
    moves = step * np.eye(params.size).reshape(-1, *params.shape)
    up, down = (
        np.array([loglik_and_gradient(at, nodes, patterns.chunks)[1].ravel() for at in points])
        for points in (params + moves, params - moves)
    )
    found = observed_information(params, nodes, patterns)
    assert_allclose(found, (down - up) / (2 * step), rtol=1e-4, atol=1e-2)


def test_a_grid_that_does_not_fill_whole_lanes_is_refused():
    params, _, patterns = problem(1, 5, 3)
    with pytest.raises(ValueError, match="whole lanes"):
        loglik_and_gradient(params, np.linspace(-6, 6, 41), patterns.chunks)


@pytest.mark.parametrize(
    ("prior", "peer"),
    [
        (priors.Normal(1, 2), stats.norm(1, 2)),
        (priors.StudentT(4, 1, 2), stats.t(4, 1, 2)),
        (priors.LogNormal(0.3, 0.6), stats.lognorm(0.6, scale=np.exp(0.3))),
        (priors.HalfNormal(2), stats.halfnorm(scale=2)),
        (priors.Gamma(3, 2), stats.gamma(3, scale=0.5)),
        (priors.Beta(5, 15), stats.beta(5, 15)),
    ],
)
def test_priors_match_scipy(prior, peer):
    x = np.array([0.1, 0.4, 0.9])
    value, slope = prior.log_density(x)
    assert np.ptp(value - peer.logpdf(x)) < 1e-10
    assert_allclose(slope, np.diag(reference.derivative(peer.logpdf, x)), rtol=1e-6)


@given(seeds, st.booleans())
def test_sampling_scale_inverts_and_has_the_right_jacobian(seed, free):
    params = problem(seed, 1, 1)[0]
    fixed = np.zeros(1) if free else params[:, 2]
    x = to_coordinates(params, Structure(False, np.array([np.nan]) if free else fixed))

    def forward(at):
        return np.column_stack(from_coordinates(at, 1.0 * free, fixed, np)[:3])

    assert_allclose(forward(x), params, atol=1e-10)
    jacobian = reference.derivative(lambda at: np.ravel(from_params(forward(at), 1.0)), x)[0]
    moved = slice(1, 3 if free else 2)
    expected = np.linalg.slogdet(jacobian[moved, moved])[1]
    assert from_coordinates(x, 1.0 * free, fixed, np)[3][0] == pytest.approx(expected, abs=1e-6)
