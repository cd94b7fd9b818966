import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal
from scipy import stats
from scipy.special import expit

import bayes_rg as brg
from bayes_rg import cat
from bayes_rg.cli import main

LEVELS = np.repeat([-2, -1, 0, 1, 2], 100)
RULES = {"length": 50, "estimator": "wml"}


def over_pools(shape, source, prepare, pools=20, **options):
    people = []
    for k in range(pools):
        rng = np.random.default_rng(k)
        true = cat.make_pool(1000, difficulty=shape, seed=rng)
        believed, truth = cat.with_error(true, source, 0.5**0.5, seed=rng, **options)
        group = {"group": ["a", "b"] * 250} if source == "group" else {}
        run = cat.simulate(prepare(believed), LEVELS, truth, seed=k, **RULES, **group)
        people.append(run.persons.assign(replicate=k))
    people = pd.concat(people)
    return cat.bias_slope(people).estimate, cat.by_ability(people)


@pytest.mark.parametrize("shape", ["normal", "skew-normal"])
def test_the_correction_removes_the_outward_bias(shape):
    before, wrong = over_pools(shape, "calibration", lambda pool: pool)
    after, right = over_pools(shape, "calibration", cat.Pool.corrected, pools=50)
    assert before == pytest.approx(0.4, abs=0.05)
    assert abs(after) < 0.03
    assert right.bias.abs().max() < 0.08
    assert (right.rmse**2).mean() < (wrong.rmse**2).mean() / 4
    assert 0.93 < right.coverage.mean() < 0.97


@pytest.mark.parametrize("source", ["person", "group", "testlet", "clone"])
def test_scatter_round_a_known_mean_adds_no_slope_but_a_noisy_instance_does(source):
    slope, table = over_pools("normal", source, cat.Pool.corrected, pools=10, size=2)
    assert abs(slope) < 0.03
    assert 0.93 < table.coverage.mean() < 0.97
    assert over_pools("normal", source, lambda pool: pool, 3, known_mean=False, size=2)[0] > 0.3


def test_a_testlet_shares_its_effect_and_a_person_specific_one_does_not():
    twins = pd.DataFrame({"item": ["x", "y"], "a": 1.0, "b": 0.0})
    variance = stats.norm(0, 2).expect(lambda e: expit(e) ** 2) - 0.25
    for source, expected in (("testlet", variance), ("person", 0)):
        pool, truth = cat.with_error(twins, source, 2.0)
        steps = cat.simulate(pool, np.zeros(20_000), truth).steps()
        assert np.cov(steps.resp[::2], steps.resp[1::2])[0, 1] == pytest.approx(expected, abs=0.006)


def test_normal_shrinkage_has_its_closed_form_and_nothing_is_shrunk_twice():
    pool, _ = cat.with_error(cat.make_pool(2000, seed=1), "calibration", 0.6, seed=2)
    b, corrected = pool.items.b, pool.corrected("normal")
    kept = 1 - 0.36 / b.var()
    assert pool.reliability == pytest.approx(kept, abs=0.002)
    assert_allclose(corrected.items.b, b.mean() + kept * (b - b.mean()), atol=0.005)
    assert_allclose(corrected.items.b_sd, 0.6 * kept**0.5, atol=0.002)
    assert "b_se" not in corrected.items
    assert_frame_equal(
        cat.Pool(corrected.items).corrected().items, corrected.items, check_like=True
    )
    draws = np.array([one.items.b for one in pool.plausible(50, distribution="normal")])
    assert (draws - corrected.items.b.to_numpy()).std() == pytest.approx(0.6 * kept**0.5, rel=0.02)


def test_the_flexible_distribution_comes_near_the_oracle_on_two_humps():
    rng = np.random.default_rng(3)
    se = rng.uniform(0.05, 1.0, 1000)
    y = rng.choice([-1.5, 1.5], 1000) + rng.normal(0, 0.4, 1000) + rng.normal(0, se)
    hump = 1.5 * np.tanh(1.5 * y / (0.16 + se**2))
    oracle = hump + 0.16 / (0.16 + se**2) * (y - hump)
    pool = cat.Pool(pd.DataFrame({"item": range(1000), "a": 1, "b": y, "b_se": se}))
    assert (pool.corrected().items.b - oracle).std() < 0.07
    assert (pool.corrected("normal").items.b - oracle).std() > 0.15


@pytest.mark.parametrize("column", ["b_sd", "b_scatter"])
def test_a_flattened_curve_is_the_mean_curve(column):
    table = pd.DataFrame({"item": ["x"], "a": 1.2, "b": 0.5, "D": 1.7, column: 0.6})
    item = cat.Pool(table).corrected().items.loc["x"]
    assert item.b == 0.5
    for theta in (-1, 0, 2):
        mean = stats.norm(0.5, 0.6).expect(lambda b, t=theta: expit(2.04 * (t - b)))
        assert expit(1.7 * item.a * (theta - 0.5)) == pytest.approx(mean, abs=0.01)


@pytest.mark.parametrize(("method", "column"), [("ml", "b_se"), ("map", "b_sd")])
def test_a_fit_becomes_a_pool_that_knows_its_uncertainty(sim, method, column):
    fit = brg.fit(brg.IRT("2pl"), sim.data, method)
    pool = cat.Pool.from_fit(fit)
    assert_allclose(pool.items[column], fit.items[column])
    assert pool.corrected().items.b.equals(fit.items.b) == (method == "map")


def test_expected_bias_has_the_normal_closed_form():
    y = np.linspace(-5, 5, 11)
    for variance in (1e-4, 0.1, 0.5):
        found = cat.expected_bias(y, "normal", variance**0.5)
        assert_allclose(found, y * variance / (1 + variance), atol=1e-6)


@pytest.mark.parametrize("error", [stats.norm(0, 0.5**0.5), stats.expon(-0.6, 0.6)])
def test_expected_bias_is_the_mean_error_given_the_estimate(error):
    rng, n = np.random.default_rng(4), 2_000_000
    b, e = stats.skewnorm(8, -1.30, 1.64).rvs(n, rng), error.rvs(n, rng)
    y = [-1.5, -0.5, 1, 2]
    simulated = [e[np.abs(b + e - one) < 0.03].mean() for one in y]
    for pool, given in (("skew-normal", error), (b[:200_000], error.pdf)):
        assert_allclose(cat.expected_bias(y, pool, given), simulated, atol=0.025)


def test_generators_follow_their_distributions():
    skewed = cat.make_pool(20_000, "3pl", "skew-normal", seed=1).items
    assert_allclose([skewed.b.mean(), skewed.b.std(), skewed.b.skew()], [0, 1, 0.93], atol=0.06)
    assert np.log(skewed.a).std() == pytest.approx(0.2, abs=0.005)
    assert cat.make_pool(50, difficulty=skewed[:3]).items.b.isin(skewed.b[:3]).all()
    design = pd.DataFrame([[1, 0], [2, 1]], ["x", "y"])
    assert cat.lltm_pool([1, 0.5], design, -1).items.b.to_dict() == {"x": 0, "y": 1.5}


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"a": [1, -1]}, r"a must be positive.*item 'y'"),
        ({"b": [0, None]}, r"b must be a number.*item 'y'"),
        ({"b": ["0", "hard"]}, r"'y'.*'hard'"),
        ({"c": [0, 1.2]}, r"c must be.*item 'y'"),
        ({"b_se": [0.1, -1]}, r"b_se must be 0 or more.*item 'y'"),
        ({"b_se": [0.1, None]}, r"b_se must be a number.*item 'y'"),
        ({"b_se": [0.1, 0.1], "b_sd": [0, 0.1]}, r"b_se must be empty.*item 'y'"),
        ({"item": ["x", "Total"]}, "'Total'.*summary"),
        ({"item": ["y", "y"]}, "item 'y' occurs again"),
    ],
)
def test_a_bad_item_table_names_the_item(change, message):
    with pytest.raises(brg.InputError, match=message):
        cat.Pool(pd.DataFrame({"item": ["x", "y"], "a": 1, "b": 0} | change))


def test_the_command_reports_with_and_without_the_correction(tmp_path, capsys):
    pool, _ = cat.with_error(cat.make_pool(500, seed=1), "calibration", 0.7, seed=2)
    file = tmp_path / "items.csv"
    pool.items.rename(columns=str.upper).to_csv(file, sep=";", decimal=",")
    arguments = ["cat", str(file), "--out", str(tmp_path), "--estimator", "wml", "--tests", "4000"]
    assert main(arguments) == 0
    slopes = pd.read_csv(tmp_path / "summary.csv", index_col="run").slope
    assert slopes["as given"] > 0.25
    assert (slopes[["corrected", "exact items"]].abs() < 0.04).all()
    saved = cat.Pool(tmp_path / "corrected_items.csv")
    assert_allclose(saved.params, pool.corrected().params, atol=1e-4)
    assert "On the corrected pool" in (tmp_path / "report.html").read_text(encoding="utf-8")
    assert main([*arguments, "--selection", "best"]) == 1
    assert "Unknown selection" in capsys.readouterr().err
