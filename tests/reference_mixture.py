"""The mixture of models/mixture.md by brute force, with no code from the package."""

import numpy as np
from scipy import stats
from scipy.special import expit

LEVELS = np.array([-12, -5, -3, -1, 1, 3, 5, 8.0])[:, None, None]
SPEED, THETA = np.linspace(-2.5, 2.5, 151)[:, None], np.linspace(-6, 6, 91)


def deviate(residual, spread, fast, slow):
    s = np.arcsinh(residual / spread)
    return (np.expm1(slow * s) / slow - np.expm1(-fast * s) / fast) / 2


def cdf(residual, *shape):
    return stats.norm.cdf(deviate(residual, *shape))


def pdf(residual, *shape):
    z = deviate(residual, *shape)
    return stats.norm.pdf(z) * (deviate(residual + 1e-7, *shape) - z) / 1e-7


def behaviours(row, item, shared, limit, position):
    """The density of one response as a solution and as a guess, by level, speed and ability."""
    right = item.c + (1 - item.c) * expit(item.D * item.a * (THETA - item.b))
    solution = {1: right, 0: 1 - right}.get(row.resp, 1.0)
    guess = item.guess_rate if row.resp == 1 else 1 - item.guess_rate
    shape = (item.spread, shared.fast_tail, shared.slow_tail)
    if np.isnan(row.resp) or row.rt >= limit:
        solution, guess = solution * (1 - cdf(np.log(limit) + SPEED - item.intensity, *shape)), 0
    elif row.rt > 0:
        solution = solution * pdf(np.log(row.rt) + SPEED - item.intensity, *shape)
        shape = (shared.guess_spread, shared.guess_fast_tail, shared.guess_slow_tail)
        time = pdf(np.log(row.rt / shared.guess_time), *shape)
        if np.isfinite(item.bound):
            time /= cdf(np.log(item.bound / shared.guess_time), *shape)
            time = (0.99 * time + 0.01 * row.rt / item.bound) * (row.rt < item.bound)
        guess *= time
    guesses = expit(LEVELS + item.guess_effect + shared.position_effect * position)
    return (1 - guesses) * solution, guesses * guess


def posterior(fit, rows, limit):
    """For one person's rows: the log-likelihood, ability's mean and SD, and each p_rapid."""
    shared, place = fit.population.estimate, fit.settings["position"]
    share, ability, speed = (
        shared.filter(like=f"level_{name}[").to_numpy()[:, None, None]
        for name in ("share", "ability", "speed")
    )
    speed = speed + shared.speed_slope * (THETA - ability) / shared.ability_sd
    joint = share * stats.norm.pdf(THETA, ability, shared.ability_sd)
    joint = joint * stats.norm.pdf(SPEED, speed, shared.speed_sd)
    shares = []
    for row in rows.itertuples():
        position = (row.position - place["centre"]) / place["range"] if place else 0
        solution, guess = behaviours(row, fit.items.loc[row.item], shared, limit, position)
        joint = joint * (solution + guess)
        shares.append(guess / np.maximum(solution + guess, 1e-300))
    total = joint.sum()
    mean = (joint * THETA).sum() / total
    sd = np.sqrt((joint * (THETA - mean) ** 2).sum() / total)
    cell = (THETA[1] - THETA[0]) * (SPEED[1, 0] - SPEED[0, 0])
    return np.log(total * cell), mean, sd, [(joint * one).sum() / total for one in shares]
