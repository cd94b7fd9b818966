from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import reference
from numpy.testing import assert_allclose, assert_array_equal
from pandas.testing import assert_frame_equal
from scipy import optimize, special

import bayes_rg as brg
from bayes_rg.cli import main
from bayes_rg.core.curves import probability

ITEMS = brg.simulate_items(12, 5)


def answering(theta, items=ITEMS, seed=0, **person_columns):
    right = np.random.default_rng(seed).random((len(theta), len(items)))
    scores = pd.DataFrame(
        1 * (right < probability(reference.as_params(items), theta)), columns=items.index
    )
    return scores.assign(id=range(len(theta)), **person_columns)


def read(table, **options):
    return brg.read(table, resp="*", items=list(ITEMS.index), **options)


@pytest.mark.parametrize("method", ["ml", "map"])
def test_a_whole_weight_counts_as_that_many_people(method):
    rng = np.random.default_rng(1)
    table = answering(rng.normal(size=900), w=np.resize([0, 1, 2], 900))
    copied = table.loc[table.index.repeat(table.w)].assign(id=range(900))
    weighted, plain = (
        brg.fit(brg.IRT("2pl"), data, method)
        for data in (read(table.assign(w=7 * table.w), weight="w"), read(copied))
    )
    assert_allclose(weighted.items[["a", "b"]], plain.items[["a", "b"]], atol=1e-3)
    assert weighted.loglik == pytest.approx(plain.loglik)
    ratio = weighted.items.iloc[:, 5] / plain.items.iloc[:, 5]
    assert ratio.mean() == pytest.approx((5 / 3) ** 0.5, abs=0.06)  # Kish's design effect


@pytest.mark.parametrize("curve", ["rasch", "2pl"])
def test_anchored_ml_is_the_maximum_of_the_likelihood(curve):
    items = ITEMS.assign(c=0.0, a=1.2 if curve == "rasch" else ITEMS.a)
    data = read(answering(np.random.default_rng(2).normal(0.7, 1.3, 500), items))
    fit = brg.fit(brg.IRT(curve), data, "ml", anchors=items[:9])
    assert_allclose(fit.items[["a", "b", "c"]][:9], items[["a", "b", "c"]][:9])
    assert list(fit.items.anchor) == [True] * 9 + [False] * 3

    def loglik(x):
        a = np.r_[items.a[:9], x[5:]] if curve == "2pl" else items.a
        params = np.c_[a * x[1], a * (x[0] - np.r_[items.b[:9], x[2:5]]), items.c]
        return reference.marginal_loglik(reference.matrix(data), params)

    new, slopes = fit.items[9:], slice(None if curve == "2pl" else 0)
    x = np.r_[fit.population.estimate, new.b, new.a[slopes]]
    assert_allclose(reference.derivative(loglik, x), 0, atol=0.02)
    hessian = reference.derivative(lambda x: reference.derivative(loglik, x, 1e-3), x, 1e-3)
    errors = np.r_[fit.population.sd, new.b_se, new.a_se[slopes]]
    assert_allclose(errors, np.diag(np.linalg.inv(-hessian)) ** 0.5, rtol=0.01)
    assert fit.persons.theta.mean() == pytest.approx(x[0], abs=1e-3)


@pytest.mark.mcmc
def test_anchors_hold_under_mcmc():
    data = read(answering(np.random.default_rng(3).normal(0.7, 1.3, 1500)))
    fit, fast = (brg.fit(brg.IRT(), data, method, anchors=ITEMS[:6]) for method in ("mcmc", "map"))
    assert fit.converged
    assert_allclose(fit.items.b[:6], ITEMS.b[:6])
    assert ((fit.population.estimate - [0.7, 1.3]).abs() < 3 * fit.population.sd).all()
    assert_allclose(fit.population.sd, fast.population.sd, rtol=0.15)
    assert ((fit.items.b - fast.items.b).abs() <= fit.items.b_sd + 1e-9).all()
    assert_allclose(fit.persons.theta, fast.persons.theta, atol=0.1)


@pytest.fixture(scope="module")
def two_groups():
    rng, group = np.random.default_rng(4), np.resize(["x", "y"], 6000)
    theta = rng.normal(np.where(group == "x", 0.5, -0.5), 0.8)
    table = answering(
        theta, g=group, w=rng.uniform(1, 5, 6000), school=np.argsort(np.argsort(theta)) // 100
    )
    return read(table, group="g", weight="w"), pd.Series(theta).groupby(group)


def test_group_means_maximise_the_weighted_likelihood_and_are_not_shrunk(two_groups):
    data, truth = two_groups
    table, nodes = brg.subgroups(data, ITEMS), np.linspace(-7, 7, 141)
    logs = reference.log_likelihood(reference.matrix(data), reference.as_params(ITEMS), nodes)

    def deviance(x):
        prior = -0.5 * ((nodes - np.where(data.group == "x", *x[:2])[:, None]) / x[2]) ** 2
        return -np.average(
            special.logsumexp(logs + special.log_softmax(prior, axis=1), axis=1),
            weights=data.weight,
        )

    assert_allclose(table["mean"][:2], optimize.minimize(deviance, [0, 0, 1]).x[:2], atol=1e-3)
    assert ((table["mean"][:2] - truth.mean()).abs() < 3 * table.se[:2]).all()
    assert np.ptp(brg.score(data, ITEMS).groupby("group").theta.mean()) < 0.8
    assert (brg.subgroups(data, ITEMS, cluster="school").se > 3 * table.se).all()


def test_errors_of_group_means_match_their_spread():
    found = []
    for seed in range(150):
        rng = np.random.default_rng([5, seed])
        table = answering(rng.normal(-1, 1, 200), seed=seed, w=rng.exponential(size=200))
        found.append(brg.subgroups(read(table, weight="w"), ITEMS).iloc[0])
    found = pd.DataFrame(found)
    assert found["mean"].std() == pytest.approx(found.se.mean(), rel=0.15)


def test_plausible_values_have_the_true_means_and_spread(two_groups):
    data, truth = two_groups
    values = brg.plausible_values(data, ITEMS, 10).groupby(data.group)
    assert_allclose(values.mean().mean(axis=1), truth.mean(), atol=0.04)
    assert_allclose(values.std().mean(axis=1), truth.std(), atol=0.03)


def test_guessing_by_group_and_against_a_prior_measure():
    sim = brg.simulate(4000, 20, guessing=brg.Guessing(0.1, impact=-0.8), seed=6)
    people = sim.persons.assign(w=np.resize([1, 3], 4000))
    data = brg.read(sim.data.to_frame().join(people, "id"), chance=0.25, weight="w")
    flags = brg.Flags.from_indicators(data, sim.rapid)
    table = brg.subgroups(data, sim.items, flags=flags, by="guesser")
    true = people.groupby("guesser").theta.mean()
    assert_allclose(table["mean"][:2], true, atol=0.06)
    assert table.mean_all.iloc[1] < true[True] - 0.3
    assert table.rapid_share.iloc[2] == pytest.approx(
        np.average(sim.rapid, weights=data.weight[data.person])
    )
    assert table.low_effort_share.iloc[2] == pytest.approx(
        np.average(flags.persons.n_rapid > 2, weights=people.w)
    )
    assert table.mean_filtered.iloc[2] > table["mean"].iloc[2] + 0.1
    check = brg.check_achievement(flags, "THETA")
    assert check.interval[0] < -0.8 / people.theta.std() < check.interval[1] < 0
    noise = pd.Series(np.random.default_rng(0).normal(size=3990), people.index[10:])
    assert (
        brg.check_achievement(flags, noise).related,
        brg.check_achievement(flags, noise).n_left_out,
    ) == (False, 10)


def test_saved_thresholds_flag_new_data_alike(sim, frame, tmp_path):
    flags = brg.flag(sim.data, "cump")
    flags.save(tmp_path / "thresholds.csv")
    again = brg.flag(brg.read(frame[:299:-1]), seconds=tmp_path / "thresholds.csv")
    assert_array_equal(again.rapid, flags.rapid[:299:-1])


def test_person_columns_reach_the_results_and_survive_saving(frame, tmp_path):
    frame = frame.assign(
        **{"Class / year": frame.id.str[-2:], "theta": 1.5, "varies": frame.index, "w": 2}
    )
    frame.loc[frame.id == "p001", "Class / year"] = None
    frame.loc[3, "resp"] = 6
    data = brg.read(frame, chance=0.25, weight="w", not_reached=6)
    fit = brg.fit(brg.IRT(), data, "map")
    fit.save(tmp_path / "fit.nc")
    again = brg.load(tmp_path / "fit.nc")
    assert_frame_equal(again.persons, fit.persons)
    assert_frame_equal(again.responses, fit.responses)
    assert_frame_equal(again.data.person_columns, data.person_columns)
    people = brg.analyze(replace(data, weight=None), quick=True).persons
    assert people.iloc[6, -2:].to_dict() == {"Class / year": "07", "theta_input": 1.5}
    with pytest.raises(brg.InputError, match="one value per person"):
        brg.read(frame, keep="varies", not_reached=6)


def test_the_commands_on_a_wide_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    answering(np.random.default_rng(7).normal(1, 1, 500), sex=np.resize(["f", "m"], 500)).to_csv(
        "d.csv", index=False
    )
    ITEMS.to_csv("bank.csv")
    ITEMS[:5].to_csv("anchors.csv")
    data = ["d.csv", "--resp", "*", "--group", "sex", "--out", "out"]
    assert main(["score", *data, "--items", "bank.csv", "--plausible-values", "2"]) == 0
    assert_allclose(pd.read_csv("out/subgroups.csv")["mean"], 1, atol=0.2)
    assert pd.read_csv("out/persons.csv").pv2.mean() == pytest.approx(1, abs=0.2)
    assert main(["fit", *data, "--anchors", "anchors.csv", "--method", "map"]) == 0
    assert pd.read_csv("out/population.csv").estimate[0] == pytest.approx(1, abs=0.2)
    assert main(["export", "out/irt.nc", "--to", "mirt", "--out", "out"]) == 0
    assert_allclose(pd.read_csv("out/mirt_items.csv").a1[:5], ITEMS.a[:5])
