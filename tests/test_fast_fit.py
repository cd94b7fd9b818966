import numpy as np
import pandas as pd
import pytest
import reference
from numpy.testing import assert_allclose
from scipy import stats

import bayes_rg as brg

CURVES = ["rasch", "2pl", "3pl", "3pl-chance"]


def free_parameters(items, curve):
    """The estimates as one vector, their uncertainty, and the way back to a, b and c."""
    n = len(items)
    slopes = 1 if curve == "rasch" else n
    suffix = "_se" if "b_se" in items else "_sd"

    def vector(tail):
        parts = [items["a" + tail][:slopes], items["b" + tail]]
        return np.concatenate([*parts, items["c" + tail]] if curve == "3pl" else parts)

    def split(x):
        return x[:slopes], x[slopes : slopes + n], x[-n:] if curve == "3pl" else items.c.to_numpy()

    return vector(""), vector(suffix), split


@pytest.mark.parametrize(
    ("curve", "method"),
    [(c, m) for c in CURVES for m in ("ml", "map") if (c, m) != ("3pl", "ml")],
)
def test_estimates_and_errors_match_the_brute_force_objective(curve, method):
    data = brg.simulate(800, 5, guessing=None, seed=4).data
    patterns, sizes = np.unique(reference.matrix(data), axis=0, return_counts=True)
    fit = brg.fit(brg.IRT(curve), data, method)
    best, errors, split = free_parameters(fit.items, curve)

    def objective(x, prior=method == "map"):
        a, b, c = split(x)
        params = np.column_stack(np.broadcast_arrays(a, -a * b, c))
        value = sizes @ np.log(np.exp(reference.log_joint(patterns, params)).sum(axis=1))
        if prior:
            value += stats.lognorm.logpdf(a, 0.6, scale=np.exp(0.3)).sum()
            value += stats.norm.logpdf(b, 0, 2).sum()
            value += stats.beta.logpdf(c, 5, 15).sum() if curve == "3pl" else 0
        return value

    assert fit.converged
    assert fit.loglik == pytest.approx(objective(best, prior=False), abs=1e-3)
    assert np.abs(reference.derivative(objective, best) * errors).max() < 0.01
    hessian = reference.derivative(lambda x: reference.derivative(objective, x, 1e-4), best, 1e-4)
    assert_allclose(errors, np.sqrt(np.diag(np.linalg.inv(-hessian))), rtol=0.01)


def test_ml_recovers_a_sparse_3pl_within_its_standard_errors():
    truth = brg.simulate_items(30, 5).assign(a=2.0, b=np.linspace(-0.5, 1.5, 30))
    sim = brg.simulate(20_000, truth, length=15, guessing=None, seed=5)
    items = brg.fit(brg.IRT(), sim.data, "ml").items
    z = np.concatenate([(items[k] - truth[k]) / items[f"{k}_se"] for k in "abc"])
    assert np.abs(z).max() < 4
    assert 0.7 < z.std() < 1.3


def test_2pl_matches_r_mirt_on_mars(mars):
    peer = pd.read_csv(reference.FIXTURES / "r_mirt_mars_2pl.csv", dtype={"item": str})
    items = brg.fit(brg.IRT("2pl"), mars, "ml").items.loc[peer["item"]]
    assert_allclose(items.a, peer.a1, atol=0.01)
    assert_allclose(-items.a * items.b, peer.d, atol=0.01)


def test_em_irt_is_irt_without_the_flagged_answers_plus_a_constant(sim, frame):
    rapid = brg.flag(sim.data, "nt10").rapid
    moderated = brg.fit(brg.EffortModerated(threshold="nt10"), sim.data, "map")
    blanked = brg.read(frame.assign(resp=frame.resp.mask(rapid)), chance=0.25)
    plain = brg.fit(brg.IRT(), blanked, "map")
    pd.testing.assert_frame_equal(moderated.items, plain.items)
    constant = stats.bernoulli.logpmf(frame.resp[rapid], 0.25).sum()
    assert moderated.loglik == pytest.approx(plain.loglik + constant)
    assert_allclose(moderated.responses.p_rapid, rapid)


def test_a_flagged_correct_answer_is_possible_where_chance_is_zero(sim, frame):
    chance = dict.fromkeys(sim.items.index, 0.25) | {"i01": 0.0, "i02": 0.0}
    fit = brg.fit(brg.EffortModerated(), brg.read(frame, chance=chance), "map")
    assert np.isfinite(fit.loglik)
    assert list(fit.items.c == 0) == [True, True, *[False] * 10]


def test_scale_choices_describe_the_same_curves(sim):
    base = brg.fit(brg.IRT("rasch"), sim.data, "map")
    normal = brg.fit(brg.IRT("rasch", D=1.7), sim.data, "map")
    unit = brg.fit(brg.IRT("rasch", unit_slope=True), sim.data, "map")
    assert_allclose(normal.items.a * 1.7, base.items.a, atol=1e-3)
    assert (unit.items.a == 1).all()
    assert_allclose(unit.items.population_sd, base.items.a)
    assert_allclose(unit.persons.theta, base.persons.theta * base.items.a.iloc[0])
    assert_allclose(brg.score(sim.data, unit.items).theta, unit.persons.theta, atol=1e-6)


def test_row_order_does_not_matter(sim, frame):
    first = brg.fit(brg.IRT(), sim.data, "map")
    second = brg.fit(brg.IRT(), brg.read(frame.sample(frac=1, random_state=0), chance=0.25), "map")
    assert_allclose(second.items.b[first.items.index], first.items.b, atol=2e-3)
    assert_allclose(second.persons.theta[first.persons.index], first.persons.theta, atol=2e-3)


@pytest.mark.parametrize(
    ("spoil", "status"),
    [
        (lambda rows: 1.0, "no variance (all correct)"),
        (lambda rows: 1.0 * (rows.rt > 3), "no variance after flagging (all correct)"),
        (lambda rows: 1 - rows.resp, "looks miskeyed"),
        (lambda rows: np.nan, "no responses"),
    ],
)
def test_a_bad_item_is_named_and_spoils_nothing(frame, spoil, status):
    model, bad = brg.EffortModerated("2pl", seconds=3), frame["item"] == "i04"
    without = brg.fit(model, brg.read(frame[~bad], chance=0.25), "ml")
    data = brg.read(frame.assign(resp=frame.resp.mask(bad, spoil(frame))), chance=0.25)
    with pytest.warns(brg.DataWarning, match="'i04'"):
        fit = brg.fit(model, data, "ml")
    assert fit.converged
    assert fit.items.status["i04"] == f"set aside, {status}"
    assert_allclose(fit.items.b.drop("i04"), without.items.b, atol=1e-3)
    with pytest.warns(brg.DataWarning, match="Not scored.*'i04'"):
        assert len(brg.score(data, fit.items)) == 600


def test_under_priors_an_item_without_variance_has_an_estimate(frame):
    data = brg.read(frame.assign(resp=frame.resp.mask(frame["item"] == "i04", 1.0)))
    with pytest.warns(brg.DataWarning, match="no variance"):
        assert brg.fit(brg.IRT(), data, "map").items.b["i04"] < -2


def test_a_failed_fit_says_so_wherever_its_numbers_go(frame, tmp_path):
    twin = frame[frame["item"] == "i01"].assign(item="twin")
    data = brg.read(pd.concat([frame, twin]))
    with pytest.warns(brg.DataWarning), pytest.warns(brg.ConvergenceWarning, match="'twin'"):
        fit = brg.fit(brg.IRT("2pl"), data, "ml")
    assert "DID NOT CONVERGE" in repr(fit)
    assert not any(table.converged.any() for table in (fit.items, fit.persons, fit.responses))
    fit.items.to_csv(tmp_path / "items.csv")
    with pytest.warns(brg.ConvergenceWarning):
        assert not brg.score(data, tmp_path / "items.csv").converged.any()


def test_one_person_cannot_calibrate():
    with pytest.raises(brg.InputError, match="too little to calibrate"):
        brg.fit(brg.IRT(), brg.read(reference.long([[1, 0, 1]])), "map")


def test_results_cannot_be_changed(sim):
    fit = brg.fit(brg.IRT("rasch"), sim.data, "map")
    table = fit.items
    table.loc["i01", "b"] = 99.0
    assert fit.items.b["i01"] < 9
