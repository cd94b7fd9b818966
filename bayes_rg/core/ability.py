"""Ability estimators on fixed item parameters, in a standard normal population."""

import math

import numpy as np

from bayes_rg.core.compiled import Floats, Ints, kernel
from bayes_rg.core.curves import ability_table, ability_terms, curve
from bayes_rg.core.marginal import sweep
from bayes_rg.core.patterns import Patterns
from bayes_rg.core.quadrature import REACH, grid

ESTIMATORS = ("eap", "map", "ml", "wml")
FARTHEST_REACH = 24.0


def posterior_moments(params: Floats, nodes: Floats, patterns: Patterns) -> tuple[Floats, Floats]:
    """Each person's posterior mean and variance."""
    _, means, _ = sweep(params, nodes, patterns.chunks, np.stack([nodes, nodes**2]), False)
    return means[:, 0], np.maximum(means[:, 1] - means[:, 0] ** 2, 0.0)


def eap(params: Floats, patterns: Patterns) -> tuple[Floats, Floats]:
    """Posterior means and SDs, on a grid that widens until it holds every posterior."""
    reach = REACH
    while True:
        mean, variance = posterior_moments(params, grid(params, patterns.longest, reach), patterns)
        sd = np.sqrt(variance)
        if reach >= FARTHEST_REACH or (np.abs(mean) + 4.5 * sd).max() < reach:
            return mean, sd
        reach *= 1.5


def eap_over_draws(draws: Floats, patterns: Patterns) -> tuple[Floats, Floats]:
    """Posterior means and SDs that include the uncertainty in `draws` (S, J, 3) of the items."""
    nodes = grid(draws.mean(axis=0), patterns.longest)
    first, second = np.zeros((2, patterns.n_persons))
    for params in draws:
        mean, variance = posterior_moments(params, nodes, patterns)
        first += mean / len(draws)
        second += (variance + mean**2) / len(draws)
    return first, np.sqrt(second - first**2)


def mode(
    params: Floats, patterns: Patterns, estimator: str, bounds: tuple[float, float]
) -> tuple[Floats, Floats]:
    """ML, MAP or WML estimates within `bounds`, with standard errors from Fisher information.

    A 3PL likelihood can have several peaks, so a scan brackets each and the highest is taken.
    """
    step = min(0.25, 0.6 / np.abs(params[:, 0]).max(initial=1.0))
    size = min(math.ceil((bounds[1] - bounds[0]) / step) + 1, 2000)
    precision = 1.0 if estimator == "map" else 0.0
    nodes = np.linspace(*bounds, size)
    return _modes(params, nodes, patterns.starts, patterns.codes, precision, estimator == "wml")


@kernel
def _equation(
    params: Floats, codes: Ints, theta: float, precision: float, weighted: bool
) -> tuple[float, float]:
    """The estimating function, which falls through zero at a peak, and the information."""
    score, information, warm = -precision * theta, precision, 0.0
    for code in codes:
        j = code >> 1
        terms = ability_terms(params[j, 0], params[j, 1], params[j, 2], theta)
        score += terms[1] if code & 1 else terms[0]
        information += terms[2]
        warm += terms[3]
    if weighted:
        score += 0.5 * warm / information
    return score, information


@kernel
def _root(
    params: Floats,
    codes: Ints,
    bracket: tuple[float, float, float, float],
    precision: float,
    weighted: bool,
) -> tuple[float, float]:
    """Close in on a sign change by the Anderson-Bjorck form of false position."""
    old, new, at_old, at_new = bracket
    information = 0.0
    for _ in range(60):
        theta = (old * at_new - new * at_old) / (at_new - at_old)
        value, information = _equation(params, codes, theta, precision, weighted)
        if abs(value) <= 1e-8 * information or theta == new:
            return theta, information
        if (value > 0) == (at_new > 0):
            shrink = 1.0 - value / at_new
            at_old *= shrink if shrink > 0 else 0.5
        else:
            old, at_old = new, at_new
        new, at_new = theta, value
    return new, information


@kernel
def _height(params: Floats, codes: Ints, theta: float, precision: float) -> float:
    total = -0.5 * precision * theta**2
    for code in codes:
        j = code >> 1
        right, wrong, _ = curve(params[j, 0] * theta + params[j, 1], params[j, 2])
        total += math.log(right if code & 1 else wrong)
    return total


@kernel
def _modes(
    params: Floats, nodes: Floats, starts: Ints, codes: Ints, precision: float, weighted: bool
) -> tuple[Floats, Floats]:
    table, size = ability_table(params, nodes), len(nodes)
    estimate, error = np.full(len(starts) - 1, np.nan), np.full(len(starts) - 1, np.nan)
    score, information, warm = np.empty(size), np.empty(size), np.empty(size)
    peaks = np.empty((size + 1, 3))  # ability, information, log of Warm's weight
    for i in range(len(estimate)):
        own = codes[starts[i] : starts[i + 1]]
        if len(own) == 0 and precision == 0:
            continue
        for q in range(size):
            score[q], information[q], warm[q] = -precision * nodes[q], precision, 0.0
        for code in own:
            j, answer = np.uint64(code >> 1), np.uint64(code & 1)
            for q in range(size):
                score[q] += table[j, answer, q]
            if weighted:
                for q in range(size):
                    information[q] += table[j, 2, q]
                    warm[q] += table[j, 3, q]
        if weighted:
            for q in range(size):
                warm[q] *= 0.5 / information[q]
                score[q] += warm[q]
        found, weight = 0, 0.0
        for q in range(size + 1):  # the gap before node q; the outer two stand for the bounds
            if 1 < q <= size:
                weight += 0.5 * (warm[q - 2] + warm[q - 1]) * (nodes[1] - nodes[0])
            if (q > 0 and score[q - 1] <= 0) or (q < size and score[q] > 0):
                continue
            if 0 < q < size:
                bracket = (nodes[q - 1], nodes[q], score[q - 1], score[q])
                theta, total = _root(params, own, bracket, precision, weighted)
                peaks[found, 2] = weight + warm[q - 1] * (theta - nodes[q - 1])
            else:
                theta = nodes[min(q, size - 1)]
                total = _equation(params, own, theta, precision, weighted)[1]
                peaks[found, 2] = weight
            peaks[found, 0], peaks[found, 1] = theta, total
            found += 1
        best = 0
        if found > 1:
            for k in range(found):
                peaks[k, 2] += _height(params, own, peaks[k, 0], precision)
                if peaks[k, 2] > peaks[best, 2]:
                    best = k
        estimate[i], error[i] = peaks[best, 0], 1.0 / math.sqrt(peaks[best, 1])
    return estimate, error
