"""The mixture against known truth: false alarms, misclassification and the guessers' gap.

    python benchmarks/mixture_simulated.py [false-alarms] [misclassification] [gap] [mcmc]

All but `mcmc` fit by MAP. `mcmc` fits one data set both ways, to show that they agree.
"""

import sys
import time
from dataclasses import replace
from itertools import product

import numpy as np
import pandas as pd
from common import NAEP, describe_machine, peak_gb
from scipy import optimize, special

import bayes_rg as brg
from bayes_rg.core.curves import probability
from bayes_rg.data.items import read_items

PATTERNS = ("progressive", "difficulty")
DATA_SETS = 10


def rios(guessing, seed, guess_shape="lognormal"):
    """5,000 x 30 on the NAEP items in random order, with times at which NT10 misses 40%."""
    items = pd.read_csv(NAEP).sample(frac=1, random_state=seed)
    timing = brg.Timing(guess_shape=guess_shape)
    return retimed(brg.simulate(5000, items, guessing=guessing, timing=timing, seed=seed))


def retimed(sim):
    def stretched(factor):
        return replace(sim.data, rt=sim.data.rt * np.where(sim.rapid, factor, 1.0))

    def excess(factor):
        return 1 - brg.flag(stretched(factor), "nt10").rapid[sim.rapid].mean() - 0.4

    return replace(sim, data=stretched(optimize.brentq(excess, 0.3, 4, xtol=1e-3)))


def smooth(share, seed):
    """Log odds of guessing are normal with an SD of 2.5, and correlate -0.5 with ability."""
    sim, rng = rios(brg.Guessing(share), seed), np.random.default_rng([1, seed])
    theta = rng.normal(size=5000)
    odds = 2.5 * (-0.5 * theta + np.sqrt(0.75) * rng.normal(size=5000))
    odds += optimize.brentq(lambda mean: special.expit(odds + mean).mean() - share, -9, 9)
    rapid = rng.random((5000, 30)) < special.expit(odds)[:, None]
    chances = np.where(rapid, 0.25, probability(read_items(sim.items).params, theta))
    data = replace(
        sim.data,
        resp=1.0 * (rng.random(rapid.shape) < chances).ravel(),
        rt=brg.simulate_times(rapid, theta, brg.Timing(), rng).ravel(),
    )
    persons = sim.persons.assign(theta=theta, guesser=rapid.any(axis=1))
    return retimed(replace(sim, data=data, persons=persons, rapid=rapid.ravel()))


def gap_error(fit, sim):
    error = brg.link(fit.items, sim.items)[0] * fit.persons.theta - sim.persons.theta
    return error[sim.persons.guesser].mean() - error[~sim.persons.guesser].mean()


def false_alarms():
    for shape, correlation in product(
        ("lognormal", "heavy", "fast-skewed", "slow-skewed"), (0, 0.5)
    ):
        timing = brg.Timing(shape=shape, speed_correlation=correlation)
        data = brg.simulate(2000, NAEP, guessing=None, timing=timing, seed=301).data
        fit, plain = (brg.fit(model, data, "map") for model in (brg.Mixture(), brg.IRT()))
        print(
            f"No guessing, {shape} times, speed-ability r {correlation}: "
            f"{(fit.p_rapid > 0.5).mean():.3%} flagged, r with the 3PL "
            f"{fit.persons.theta.corr(plain.persons.theta):.4f}. {fit.convergence}"
        )


def misclassification():
    designs = {pattern: brg.Guessing(0.1, pattern=pattern) for pattern in PATTERNS}
    designs["everyone at random"] = brg.Guessing(0.1, guessers=1)
    for (name, guessing), shape in product(designs.items(), ("lognormal", "uniform")):
        sim = rios(guessing, 302, shape)
        fit = brg.fit(brg.Mixture(), sim.data, "map")
        wrong = brg.compare_flags(fit, truth=sim.rapid).summary.misclassified
        others = wrong.drop("mixture")
        print(
            f"{name}, {shape} guess times: {wrong['mixture']:.0f} misclassified against "
            f"{others.min():.0f} by {others.idxmin()}, ratio {wrong['mixture'] / others.min():.2f}."
            f" {fit.convergence}"
        )


def gap():
    for pattern, share in product((*PATTERNS, "smooth"), (0.1, 0.2)):
        errors, converged = [], 0
        for seed in range(400, 400 + DATA_SETS):
            if pattern == "smooth":
                sim = smooth(share, seed)
            else:
                sim = rios(brg.Guessing(share, pattern=pattern, impact=-1), seed)
            fits = [brg.fit(m, sim.data, "map") for m in (brg.Mixture(), brg.EffortModerated())]
            errors.append([gap_error(fit, sim) for fit in fits])
            converged += fits[0].converged
        mean, error = np.mean(errors, axis=0), np.std(errors, axis=0, ddof=1) / DATA_SETS**0.5
        print(
            f"{pattern}, {share:.0%} guesses: error in the gap {mean[0]:+.3f} (MC error "
            f"{error[0]:.3f}; {converged} of {DATA_SETS} converged), EM-IRT {mean[1]:+.3f}"
        )


def mcmc():
    sim = rios(brg.Guessing(0.1, pattern="progressive", impact=-1), 400)
    for method in ("map", "mcmc"):
        start = time.perf_counter()
        fit = brg.fit(brg.Mixture(), sim.data, method)
        print(
            f"{method}: {time.perf_counter() - start:.0f} s, peak {peak_gb():.2f} GB, error in the "
            f"gap {gap_error(fit, sim):+.3f}, {((fit.p_rapid > 0.5) != sim.rapid).sum()} "
            f"misclassified. {fit.convergence}"
        )


if __name__ == "__main__":
    describe_machine()
    parts = {f.__name__.replace("_", "-"): f for f in (false_alarms, misclassification, gap, mcmc)}
    for name in sys.argv[1:] or parts:
        parts[name]()
