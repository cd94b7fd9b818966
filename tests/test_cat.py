import numpy as np
import pandas as pd
import pytest
import reference
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal
from scipy.special import expit, softmax

import bayes_rg as brg
from bayes_rg import cat

ESTIMATORS = ("eap", "map", "ml", "wml", "huber")
THETA = np.random.default_rng(0).normal(size=2000)


@pytest.fixture(scope="module")
def pool():
    return cat.make_pool(300, "3pl", seed=1)


def information(items, theta):
    """(items, abilities)."""
    a, b, c = (items[name].to_numpy()[:, None] for name in "abc")
    p = c + (1 - c) * expit(a * (theta - b))
    return a**2 * (1 - p) / p * ((p - c) / (1 - c)) ** 2


@pytest.mark.parametrize(("estimator", "options"), [("eap", {"grid": (-4, 4, 33)}), ("map", {})])
def test_items_and_estimates_match_catr(estimator, options):
    data = brg.read(reference.FIXTURES / "catr_responses.csv")
    items = reference.FIXTURES / "catr_items.csv"
    steps = cat.replay(items, data, estimator=estimator, length=20, **options).steps()
    theirs = pd.read_csv(reference.FIXTURES / "catr_adaptive.csv").query("estimator == @estimator")
    assert list(steps["item"]) == list(theirs["item"])
    assert_allclose(steps.theta, theirs.theta, atol=0.001)


@pytest.mark.parametrize("estimator", ESTIMATORS)
@pytest.mark.parametrize("moderated", [False, True])
def test_final_scores_are_those_of_score(pool, estimator, moderated):
    items = pool.items.assign(population_sd=1.5, D=1.7)
    options = {"rapid": 0.2, "chance": 0.25, "effort_moderated": moderated}
    run = cat.simulate(items, THETA[:200], estimator=estimator, length=12, **options)
    steps = run.steps()
    data = brg.read(steps)
    flags = brg.Flags.from_indicators(data, steps.rapid) if moderated else None
    scored = brg.score(data, items, estimator, flags=flags)
    assert_allclose(run.persons[["theta", "se"]], scored[["theta", "se"]], atol=1e-4)
    assert list(run.persons.status) == list(scored.status)


@given(
    st.sampled_from(["rasch", "2pl", "3pl"]),
    st.sampled_from(["information", "nearest", "posterior"]),
    st.sampled_from(ESTIMATORS),
    st.sampled_from([1, 3]),
    st.integers(0, 99),
)
def test_selection_is_that_of_a_full_search(curve, selection, estimator, k, seed):
    items = cat.make_pool(80, curve, seed=seed).items
    items["b"] *= 2
    rules = {"selection": selection, "estimator": estimator, "randomesque": k, "length": 10}
    steps = cat.simulate(items, 2 * THETA[: 1 + 9 * seed], seed=seed, **rules).steps()
    left, theta, scores = np.ones(80, bool), 0.0, np.full((1, 80), np.nan)
    nodes = reference.NODES
    for step in steps.tail(10).itertuples():
        posterior = softmax(reference.log_joint(scores, reference.as_params(items))[0])
        value = {
            "information": information(items, theta)[:, 0],
            "nearest": -np.abs(items.b.to_numpy() - theta),
            "posterior": information(items, nodes) @ posterior,
        }[selection]
        j = items.index.get_loc(step.item)
        assert left[j]
        assert value[j] >= np.sort(value[left])[-k] - 1e-6
        left[j], theta, scores[0, j] = False, step.theta, step.resp


def test_randomesque_spreads_the_first_item_evenly(pool):
    uses = cat.simulate(pool, THETA, length=1, randomesque=5).exposure.uses
    assert (uses > 0).sum() == 5
    assert_allclose(uses[uses > 0], 400, atol=70)


def test_content_targets_are_met_until_an_area_runs_out(pool):
    items = pool.items.assign(content=["Rare"] * 3 + ["x", "y", "off"] * 99)

    def counts(**content):
        steps = cat.simulate(items, THETA[:50], length=20, content=content).steps()
        table = pd.crosstab(steps.id.to_numpy(), items.content[steps["item"]].to_numpy())
        return table.drop_duplicates().to_dict("records")

    assert counts(x=0.6, y=0.3, rare=0.1, off=0) == [{"Rare": 2, "x": 12, "y": 6}]
    assert counts(x=1, y=0, rare=1, off=0) == [{"Rare": 3, "x": 17}]
    with pytest.raises(brg.InputError, match="no share for the area 'off'"):
        counts(x=1, y=1, rare=1)
    with pytest.raises(brg.InputError, match="no item in content area 'z'"):
        counts(z=1)


def test_whole_testlets_are_given_together(pool):
    items = pool.items.assign(testlet=np.arange(300) // 4)
    steps = cat.simulate(items, THETA[:20], length=12, whole_testlets=True).steps()
    assert not np.ptp(items.testlet[steps["item"]].to_numpy().reshape(-1, 4), axis=1).any()


def test_a_test_stops_at_the_first_step_that_is_precise_enough(pool):
    run = cat.simulate(pool, THETA[:300], se=0.55, min_length=8, length=14)
    steps = run.steps()
    first = steps[(steps.se <= 0.55) & (steps.step >= 8)].groupby("id").step.min()
    assert list(run.persons.length) == list(first.reindex(range(300), fill_value=14))
    assert list(run.persons.index[run.persons.stop_reason == "standard error"]) == list(first.index)


def test_a_cut_stops_clear_cases_early_and_never_on_a_bound(pool):
    run = cat.simulate(pool.items.assign(a=3), THETA, cut=0.5, length=40, estimator="ml")
    people = run.persons[run.persons.stop_reason == "cut"]
    assert ((people.theta - 0.5).abs() > 1.959 * people.se).all()
    assert not people.at_bound.any()
    assert ((people.decision == "above") == (people.true_theta > 0.5)).mean() > 0.9
    far = (run.persons.true_theta - 0.5).abs() > 0.5
    assert run.persons.length[far].mean() < run.persons.length[~far].mean() / 2


def test_a_test_longer_than_the_pool_stops_and_tied_items_never_repeat():
    twins = pd.DataFrame({"item": list("edcba"), "a": 1.0, "b": 0.0, "c": 0.1})
    run = cat.simulate(twins, [0.0, 1.0], length=9)
    assert set(run.persons.stop_reason) == {"pool exhausted"}
    assert "".join(run.steps()["item"]) == "edcba" * 2
    assert set(cat.simulate(twins, 0, length=5).persons.stop_reason) == {"length"}


def test_ml_is_bounded_and_marked_before_the_first_mixed_answer(pool):
    session = cat.Session(pool, estimator="ml")
    for _ in range(3):
        session.answer(0)
        assert (session.theta, session.status, session.result.at_bound) == (-4, "all wrong", True)
    session.answer(1)
    assert not session.result.at_bound


@pytest.mark.parametrize("estimator", ESTIMATORS)
@pytest.mark.parametrize("shift", [9, -200])
def test_a_pool_far_from_the_person_behaves(estimator, shift):
    items = cat.make_pool(100, "2pl", seed=2).items.assign(b=lambda t: t.b + shift)
    run = cat.simulate(items, np.zeros(20), estimator=estimator)
    assert np.isfinite(run.persons[["theta", "se"]]).all(axis=None)
    assert (run.persons.se > 0.8).all()
    assert not run.steps().duplicated(["id", "item"]).any()


def test_a_seed_gives_the_same_result_on_any_number_of_threads(pool):
    one, many, other = (
        cat.simulate(pool, THETA, randomesque=3, seed=seed, cores=cores)
        for seed, cores in ((1, 1), (1, 3), (2, 1))
    )
    assert_frame_equal(one.persons, many.persons)
    assert not one.persons.equals(other.persons)


def test_rapid_guesses_bias_naive_scores_only(pool):
    naive, moderated = (
        cat.simulate(pool, THETA, rapid=[[0] * 20 + [1]], chance=0.2, effort_moderated=switch)
        for switch in (False, True)
    )
    assert (naive.persons.n_rapid == 10).all()
    assert naive.steps().query("rapid").resp.mean() == pytest.approx(0.2, abs=0.01)
    assert naive.summary.bias < -0.3
    assert moderated.summary.bias == pytest.approx(0, abs=0.03)
    assert moderated.summary.coverage == pytest.approx(0.95, abs=0.015)


def test_a_session_is_a_simulation_one_step_at_a_time(pool):
    run = cat.simulate(pool, [0.7], estimator="wml", se=0.45)
    session = cat.Session(pool, estimator="wml", se=0.45)
    for step in run.steps().itertuples():
        assert session.item == step.item
        session.answer(step.resp)
    assert_frame_equal(session.steps(), run.steps().drop(columns="id"))
    assert (session.item, session.stop_reason) == (None, "standard error")
    with pytest.raises(brg.InputError, match="is over"):
        session.answer(1)


def test_replay_uses_only_what_each_person_answered():
    sim = brg.simulate(600, 40, length=10, seed=1)
    run = cat.replay(sim.items, sim.data, length=15, theta=sim.persons.theta)
    assert set(run.persons.stop_reason) == {"pool exhausted"}
    assert_allclose(run.persons.theta, brg.score(sim.data, sim.items).theta, atol=1e-4)


def test_summaries_match_direct_computation(pool):
    run = cat.simulate(pool, np.repeat([-1.0, 0.0, 2.0], 30), length=8)
    people, given = run.persons, pd.crosstab(run.steps().id, run.steps()["item"]).to_numpy()
    assert run.overlap == pytest.approx((given @ given.T)[np.triu_indices(90, 1)].mean() / 8)
    assert len(run.unused) == 300 - given.shape[1]
    error = people.theta - people.true_theta
    assert run.slope.estimate == pytest.approx(np.polyfit(people.true_theta, error, 1)[0])
    assert run.by_ability.rmse[2.0] == pytest.approx(np.sqrt((error[60:] ** 2).mean()))
    slopes = np.array([cat.simulate(pool, THETA[:200], length=8, seed=s).slope for s in range(60)])
    assert slopes[:, 0].std() == pytest.approx(slopes[:, 1].mean(), rel=0.25)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"lenght": 5}, "Did you mean 'length'"),
        ({"length": 5, "min_length": 6}, "min_length is 6"),
        ({"se": -1}, "se must be a number above 0"),
        ({"rapid": 0.1}, "need chance"),
        ({"theta": [0, np.nan]}, "missing or infinite for id '1'"),
        ({"truth": cat.make_pool(299, seed=1)}, "lacks item 'i300'"),
        ({"truth": {"x": None}}, "needs group="),
        ({"content": {"x": 1}}, "needs a column 'content'"),
    ],
)
def test_bad_options_are_errors(pool, options, message):
    with pytest.raises(brg.InputError, match=message):
        cat.simulate(pool, **{"theta": [0.0]} | options)
