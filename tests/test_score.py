import numpy as np
import pandas as pd
import pytest
import reference
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from reference import FIXTURES

import bayes_rg as brg

ESTIMATORS = ["eap", "map", "ml", "wml"]


@pytest.mark.parametrize("estimator", ESTIMATORS)
def test_scores_match_catr(estimator):
    rows = pd.read_csv(FIXTURES / "catr_responses.csv").query("item <= 'i030'")
    peer = pd.read_csv(FIXTURES / "catr_scores_first30.csv", index_col="id")
    peer = peer[peer.estimator == estimator]
    ours = brg.score(brg.read(rows), FIXTURES / "catr_items.csv", estimator).loc[peer.index]
    assert_allclose(ours.theta, peer.theta, atol=0.001)
    if estimator != "wml":  # catR has its own formula there
        assert_allclose(ours.se, peer.se, atol=0.001, rtol=1e-4)


@given(st.integers(0, 10**6), st.integers(1, 40))
def test_estimators_match_a_brute_force_grid(seed, length):
    sim = brg.simulate(25, 40, length=length, seed=seed)
    scores, params = reference.matrix(sim.data), reference.as_params(sim.items)
    eap = brg.score(sim.data, sim.items)
    assert_allclose(eap[["theta", "se"]].T, reference.eap(scores, params), atol=1e-3)
    nodes = np.linspace(-4, 4, 801)
    for estimator, precision in (("ml", 0), ("map", 1)):
        theta = brg.score(sim.data, sim.items, estimator).theta.to_numpy()
        best = (reference.log_likelihood(scores, params, nodes) - precision * nodes**2 / 2).max(1)
        ours = np.diag(reference.log_likelihood(scores, params, theta)) - precision * theta**2 / 2
        assert (ours >= best - 1e-4).all()


def test_wml_has_its_closed_form_on_identical_rasch_items():
    items = pd.DataFrame({"item": [f"i{j}" for j in range(5)], "a": 1, "b": 0.0})
    right = np.arange(6)
    scored = brg.score(brg.read(reference.long(np.tri(6, 5, -1))), items, "wml")
    assert_allclose(scored.theta, np.log((right + 0.5) / (5.5 - right)), atol=1e-6)


@pytest.mark.parametrize("estimator", ESTIMATORS)
def test_extreme_people_keep_a_row_and_a_status(estimator):
    scores = [[1, 1, 1], [0, 0, 0], [np.nan] * 3, [1, 0, 1], [1, 0, 0]]
    data = brg.read(reference.long(scores, np.c_[[20, 20, 20, 1, 20]].repeat(3, 1)))
    items = pd.DataFrame({"item": ["i0", "i1", "i2"], "a": 1.0, "b": [-1, 0, 1]})
    scored = brg.score(data, items, estimator, flags=brg.flag(data, seconds=3))
    assert list(scored.status) == ["all correct", "all wrong", "no responses", "all rapid", "ok"]
    assert np.isfinite(scored.iloc[[0, 1, 4]][["theta", "se"]]).all(axis=None)
    prior = [0, 1] if estimator in ("eap", "map") else [np.nan, np.nan]
    assert_allclose(scored.iloc[[2, 3]][["theta", "se"]], [prior, prior], atol=1e-6)


@pytest.mark.parametrize("estimator", ESTIMATORS)
def test_one_person_on_a_very_long_test(estimator):
    sim = brg.simulate(1, 5000, guessing=None, seed=3)
    person = brg.score(sim.data, sim.items, estimator).iloc[0]
    mean, sd = reference.eap(reference.matrix(sim.data), reference.as_params(sim.items))
    assert (person.theta, person.se) == pytest.approx((mean[0], sd[0]), abs=0.002)


def test_eap_follows_a_person_beyond_the_usual_grid():
    items = pd.DataFrame({"item": [f"i{j}" for j in range(200)], "a": 2, "b": 6.5, "c": 0, "D": 1})
    scores = np.arange(200)[None] % 2
    expected = reference.eap(scores, reference.as_params(items))[0]
    assert_allclose(brg.score(brg.read(reference.long(scores)), items).theta, expected, atol=1e-4)


def test_items_match_by_name_and_carry_their_metric(sim):
    other = sim.items[::-1].assign(a=lambda items: items.a / 1.7, D=1.7)
    assert_allclose(brg.score(sim.data, other).theta, brg.score(sim.data, sim.items).theta)


def test_flags_equal_missing_answers(sim, frame):
    flags = brg.flag(sim.data)
    blanked = brg.read(frame.assign(resp=frame.resp.mask(flags.rapid)))
    expected = brg.score(blanked, sim.items).theta
    assert_allclose(brg.score(sim.data, sim.items, flags=flags).theta, expected)


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda items: items.drop("i03"), "for item 'i03'"),
        (lambda items: items.reset_index(drop=True), "no column 'item'"),
        (lambda items: items.assign(b=items.b.drop("i05")), "b must be a number.*'i05'"),
        (lambda items: items.assign(c=1.0), "c must be"),
        (lambda items: items.assign(g=0.1), "Both 'c' and 'g'"),
        (lambda items: pd.concat([items, items[:1]]), "'i01' occurs again"),
    ],
)
def test_bad_item_tables(sim, spoil, message):
    with pytest.raises(brg.InputError, match=message):
        brg.score(sim.data, spoil(sim.items))


def test_huber_solves_its_weighted_equation_and_forgives_a_careless_error():
    items = pd.DataFrame(
        {"item": [f"i{j}" for j in range(13)], "a": 1.5, "b": np.linspace(-3, 3, 13)}
    )
    clean = 1.0 * (items.b.to_numpy() < 1.2)
    scores = np.array([clean, np.r_[0, 0, clean[2:]]])
    data = brg.read(reference.long(scores))
    huber, ml = brg.score(data, items, "huber"), brg.score(data, items, "ml")
    logit = 1.5 * (huber.theta.to_numpy()[:, None] - items.b.to_numpy())
    p, w = 1 / (1 + np.exp(-logit)), np.minimum(1, 1 / np.abs(logit))
    assert_allclose((w * (scores - p)).sum(axis=1), 0, atol=1e-6)
    information = 1.5**2 * p * (1 - p)
    assert_allclose(
        huber.se, (w**2 * information).sum(axis=1) ** 0.5 / (w * information).sum(axis=1)
    )
    assert np.ptp(huber.theta) < np.ptp(ml.theta) / 2


def test_checked_items_score_like_their_table(sim):
    bank, frame = brg.read_items(sim.items), sim.data.to_frame()
    pd.testing.assert_frame_equal(brg.score(sim.data, bank), brg.score(sim.data, sim.items))
    some = brg.read(frame[frame["item"] > "i04"].iloc[::-1, :3])
    pd.testing.assert_frame_equal(brg.score(some, bank, "wml"), brg.score(some, sim.items, "wml"))
    with pytest.raises(brg.InputError, match=r"no row .* 'i01'"):
        brg.score(sim.data, brg.read_items(sim.items.iloc[1:]))


def test_checked_items_cannot_be_changed_through_their_table_or_their_arrays(sim):
    table, frame = sim.items.reset_index(), sim.data.to_frame()
    bank, some = brg.read_items(table), brg.read(frame[frame["item"] > "i04"].iloc[:, :3])
    table["b"] += 1
    pd.testing.assert_frame_equal(brg.score(some, bank), brg.score(some, sim.items))
    assert brg.read_items(bank, ["i02"]).to_frame().b.tolist() == [sim.items.b["i02"]]
    with pytest.raises(ValueError, match="read-only"):
        bank.params[0] = 1.0
