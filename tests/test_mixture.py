from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import reference
import reference_mixture
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal

import bayes_rg as brg
from bayes_rg.core.mixture.rows import typical_time
from bayes_rg.models.mixture import specify
from bayes_rg.models.preparing import prepare

pytestmark = pytest.mark.mcmc
LIMIT = 70


def read(frame, **options):
    return brg.read(frame, chance=0.25, position="position", **options)


@pytest.fixture(scope="module")
def awkward():
    """Time-outs, answers past the limit, missing times, and someone who only guesses."""
    guessing = brg.Guessing(0.1, pattern="progressive", impact=-1)
    frame = brg.simulate(250, 8, guessing=guessing, seed=2).data.to_frame()
    frame.loc[(frame.rt > LIMIT) & (frame.index % 2 == 0), ["resp", "rt"]] = np.nan
    frame.loc[frame.index % 29 == 0, "rt"] = np.nan
    frame.loc[frame.id == "p002", ["resp", "rt"]] = [0, 1.5]
    return read(frame, time_limit=LIMIT)


@pytest.fixture(scope="module")
def guessers():
    guessing = brg.Guessing(0.1, pattern="progressive", impact=-1)
    sim = brg.simulate(2000, 20, guessing=guessing, timing=brg.Timing(guess_median=2.7), seed=3)
    return sim, brg.fit(brg.Mixture(), sim.data, "map")


@pytest.mark.parametrize(
    "model", [brg.Mixture(), brg.Mixture(textbook=True, guess_rate="estimated")]
)
def test_results_match_brute_force_integration(awkward, model):
    fit = brg.fit(model, awkward, "map")
    assert fit.converged
    found = [reference_mixture.posterior(fit, own, LIMIT) for _, own in fit.responses.groupby("id")]
    loglik, mean, sd, p_rapid = zip(*found, strict=True)
    assert fit.loglik == pytest.approx(sum(loglik), rel=1e-3)
    assert_allclose(fit.persons.theta, mean, atol=0.01)
    assert_allclose(fit.persons.se, sd, atol=0.01)
    assert_allclose(fit.p_rapid, np.concatenate(p_rapid), atol=0.01)
    assert fit.persons.status["p002"] == "all rapid"


def test_the_gradient_is_that_of_the_density(awkward):
    from bayes_rg.models.pymc_mixture import search_for

    search = search_for(specify(prepare(brg.Mixture(), awkward, None, has_prior=True)))
    x = search.origin + np.random.default_rng(0).normal(0, 0.1, len(search.origin))
    search.refocus(x)
    gradient = search.objective(x)[1].copy()
    expected = reference.derivative(lambda x: float(search.objective(x)[0]), x)
    assert_allclose(gradient, expected, rtol=1e-4, atol=1e-4)


def test_integrated_posterior_matches_plain_pymc(awkward):
    model = brg.Mixture()
    ours = brg.fit(model, awkward)
    plain = brg.fit(
        model.build(awkward, marginal=False), awkward, chains=2, tune=250, draws=500, retries=0
    )
    assert ours.converged
    for name in ("a", "b", "intensity", "spread", "guess_effect", "level_odds", "ability_shift"):
        assert reference.standard_gap(ours, plain, name) < 4.5
    assert_allclose(ours.population.sd, plain.population.sd, rtol=0.3)
    assert_allclose(ours.persons.theta, plain.persons.theta, atol=0.17)
    assert_allclose(ours.persons.speed, plain.persons.speed, atol=0.04)
    assert brg.check_fit(ours).misfits == []
    table = brg.compare({"mixture": ours, "plain": brg.fit(brg.IRT(), awkward)}, draws=300)
    assert 0 < table.elpd["mixture"] - table.elpd["plain"] < 0.1 * -table.elpd["plain"]
    assert "guess_time" in brg.prior_sensitivity(ours, 300).index


def test_it_beats_thresholds_and_is_calibrated(guessers):
    sim, fit = guessers
    comparison = brg.compare_flags(fit, truth=sim.rapid)
    wrong, bins = comparison.summary.misclassified, comparison.calibration
    assert wrong["mixture"] < wrong.drop("mixture").min() / 2
    noise = np.sqrt(bins.expected * (1 - bins.expected) / bins.n)
    assert ((bins.observed - bins.expected).abs() < 4 * noise + 0.002).all()
    assert comparison.validity.flagged_accuracy == pytest.approx(0.25, abs=0.02)
    assert fit.items.threshold.iloc[-1] > fit.items.threshold.iloc[0]


def test_it_finds_that_guessers_are_less_able(guessers):
    sim, fit = guessers
    error = fit.persons[["theta", "theta_alone"]] * brg.link(fit.items, sim.items)[0]
    means = error.sub(sim.persons.theta, axis=0).groupby(sim.persons.guesser).mean()
    gap = means.loc[True] - means.loc[False]
    assert abs(gap.theta) < 0.1 < gap.theta_alone
    assert fit.population.upper["corr_ability_propensity"] < -0.2


def test_scores_alone_borrow_nothing(guessers):
    sim, fit = guessers
    sure = sim.data.by_person((fit.p_rapid > 0.001) & (fit.p_rapid < 0.999)) == 0
    flags = brg.Flags.from_indicators(sim.data, fit.p_rapid > 0.5)
    moderated = brg.score(sim.data, fit.items, flags=flags)
    assert (fit.persons.n_rapid[sure] > 0).sum() > 50
    assert_allclose(fit.persons.theta_alone[sure], moderated.theta[sure], atol=0.01)


@pytest.mark.parametrize("shape", ["heavy", "fast-skewed"])
def test_odd_times_are_not_guesses(shape):
    data = brg.simulate(1000, 20, guessing=None, timing=brg.Timing(shape=shape), seed=4).data
    fit, plain = (brg.fit(model, data, "map") for model in (brg.Mixture(), brg.IRT()))
    assert fit.converged
    assert (fit.p_rapid > 0.5).mean() < 0.003
    assert fit.persons.theta.corr(plain.persons.theta) > 0.99


def test_guesses_in_real_data_are_rapid_and_at_chance(mars):
    fit = brg.fit(brg.Mixture(), mars, "map")
    rows, rapid = fit.responses, fit.p_rapid > 0.5
    assert 0.01 < rapid.mean() < 0.06
    assert (rows.rt > rows.groupby("item").rt.transform("median"))[rapid].mean() < 0.01
    assert rapid[brg.flag(mars, "nt10").rapid].mean() > 0.9
    assert rows.resp[rows.p_rapid_blind > 0.5].mean() == pytest.approx(0.25, abs=0.05)


def test_a_saved_mixture_scores_one_new_person(guessers, tmp_path):
    sim, fit = guessers
    fit.save(tmp_path / "mixture.nc")
    again = brg.load(tmp_path / "mixture.nc")
    assert_frame_equal(again.population, fit.population)
    assert_frame_equal(again.responses, fit.responses)
    who, frame = fit.persons.n_rapid.eq(6).idxmax(), sim.data.to_frame()
    scored = brg.score(read(frame[frame.id == who][::-1]), again)
    columns = ["theta", "se", "theta_alone", "speed", "n_rapid"]
    assert_allclose(scored[columns], fit.persons.loc[[who], columns], atol=0.01)
    with pytest.raises(brg.InputError, match="position"):
        brg.score(replace(sim.data, position=None), again)


def test_the_comparison_counts_as_a_cross_table_does(guessers):
    sim, fit = guessers
    comparison, rapid = brg.compare_flags(fit, "nt20"), brg.flag(sim.data, "nt20").rapid
    (neither, only_mixture), (only_rule, both) = pd.crosstab(rapid, fit.p_rapid > 0.5).to_numpy()
    kappa = (2 * (both * neither - only_mixture * only_rule)) / (
        (both + only_rule) * (only_rule + neither)
        + (both + only_mixture) * (only_mixture + neither)
    )
    row = comparison.summary.loc["nt20"]
    assert row.kappa == pytest.approx(kappa)
    assert row.under == pytest.approx(1 - rapid[sim.rapid].mean(), abs=0.01)
    assert row.over == pytest.approx((rapid & ~sim.rapid).sum() / sim.rapid.sum(), abs=0.01)
    for table in (comparison.by_item, comparison.by_time, comparison.by_person):
        counts = table[["both", "threshold_only", "mixture_only"]].sum()
        assert list(counts) == [both, only_rule, only_mixture]
    with pytest.raises(brg.InputError, match="truth"):
        brg.plots.plot_truth(comparison)
    assert len(brg.plots.plot_truth(brg.compare_flags(fit, truth=sim.rapid)).axes) == 2


def test_analyze_adds_the_mixture(guessers):
    sim, fit = guessers
    result = brg.analyze(sim.data, method="map")
    assert_allclose(result.responses.p_rapid, fit.p_rapid)
    assert_allclose(result.persons.theta_mixture, fit.persons.theta)
    assert any("less able" in text for text in result.findings)
    assert "Latent against threshold" in result.to_html()


def test_the_check_of_times_passes_here_and_fails_on_an_item_with_two_humps(guessers):
    sim, fit = guessers
    assert "times" not in brg.check_fit(fit).misfits
    slow = (sim.data.item == 2) & (sim.data.person % 2 == 0)
    spoilt = brg.fit(brg.Mixture(), replace(sim.data, rt=sim.data.rt * np.where(slow, 8, 1)), "map")
    assert brg.check_fit(spoilt)["times"].z.abs().idxmax()[0] == "i03"


def test_the_typical_time_ignores_a_majority_of_guesses():
    rng = np.random.default_rng(0)
    times = np.r_[rng.lognormal(np.log(30), 0.3, 400), rng.lognormal(np.log(2), 0.3, 600)]
    assert typical_time(times) == pytest.approx(30, rel=0.05)


def test_what_the_mixture_cannot_do_is_an_error(sim):
    with pytest.raises(brg.InputError, match="needs response times"):
        brg.fit(brg.Mixture(), replace(sim.data, rt=None))
    with pytest.raises(brg.InputError, match="needs its priors"):
        brg.fit(brg.Mixture(), sim.data, "ml")
    with pytest.raises(brg.InputError, match="share of each item"):
        brg.Mixture(bound=5)
    with pytest.raises(brg.InputError, match="Mixture"):
        brg.compare_flags(brg.fit(brg.IRT(), sim.data, "map"))
