"""Ability estimators on fixed item parameters, in a standard normal population."""

import math

import numpy as np

from bayes_rg.core.compiled import Floats, Ints, inlined, kernel
from bayes_rg.core.curves import ability_table, ability_terms, curve
from bayes_rg.core.marginal import MOMENTS, sweep
from bayes_rg.core.patterns import Patterns
from bayes_rg.core.quadrature import REACH, grid

ESTIMATORS = ("eap", "map", "ml", "wml", "huber")
PLAIN, WARM, HUBER = range(3)
WEIGHTINGS = {"wml": WARM, "huber": HUBER}
FARTHEST_REACH = 24.0
# The range of ML, WML and MAP, in population SDs.
DEFAULT_BOUNDS = (-4.0, 4.0)


def posterior_moments(params: Floats, nodes: Floats, patterns: Patterns) -> tuple[Floats, Floats]:
    """Each person's posterior mean and variance."""
    mean, square = sweep(params, nodes, patterns.chunks, MOMENTS, False)[1].T
    return mean, np.maximum(square - mean * mean, 0.0)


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
    """ML, MAP, WML or Huber estimates within `bounds`, with errors from Fisher information.

    A 3PL likelihood can have several peaks, so a scan brackets each and the highest is taken.
    """
    precision, weighting = float(estimator == "map"), WEIGHTINGS.get(estimator, PLAIN)
    nodes = scan_nodes(params, bounds)
    return _modes(params, nodes, patterns.starts, patterns.codes, precision, weighting)


def scan_nodes(params: Floats, bounds: tuple[float, float]) -> Floats:
    """Nodes close enough that no two peaks of a likelihood fall between neighbours."""
    step = min(0.25, 0.6 / np.abs(params[:, 0]).max(initial=1.0))
    return np.linspace(*bounds, min(math.ceil((bounds[1] - bounds[0]) / step) + 1, 2000))


@inlined
def _huber_weight(params: Floats, j: int, theta: float) -> float:
    """1 for an item within a logit of the ability, and falling in proportion beyond."""
    return 1.0 / max(abs(params[j, 0] * theta + params[j, 1]), 1.0)


@kernel
def scan_table(params: Floats, nodes: Floats, weighting: int) -> Floats:
    """The `ability_table`; for Huber, with each weight less 1 in place of the information."""
    table = ability_table(params, nodes)
    if weighting == HUBER:
        for j in range(len(params)):
            for q in range(len(nodes)):
                table[j, 2, q] = _huber_weight(params, j, nodes[q]) - 1.0
    return table


@kernel
def _equation(
    params: Floats, codes: Ints, theta: float, precision: float, weighting: int
) -> tuple[float, float]:
    """The estimating function, which falls through zero at a peak, and the information."""
    score, information, extra = -precision * theta, precision, 0.0
    for code in codes:
        j = code >> 1
        terms = ability_terms(params[j, 0], params[j, 1], params[j, 2], theta)
        weight = _huber_weight(params, j, theta) if weighting == HUBER else 1.0
        score += weight * (terms[1] if code & 1 else terms[0])
        information += weight * terms[2]
        extra += terms[3] if weighting == WARM else weight * weight * terms[2]
    if weighting == WARM:
        score += 0.5 * extra / information
    elif weighting == HUBER:
        information *= information / extra  # the sandwich
    return score, information


@kernel
def _root(
    params: Floats,
    codes: Ints,
    bracket: tuple[float, float, float, float],
    precision: float,
    weighting: int,
) -> tuple[float, float]:
    """Close in on a sign change by the Anderson-Bjorck form of false position."""
    old, new, at_old, at_new = bracket
    information = 0.0
    for _ in range(60):
        theta = (old * at_new - new * at_old) / (at_new - at_old)
        value, information = _equation(params, codes, theta, precision, weighting)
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


@inlined
def start_scan(sums: Floats, nodes: Floats, precision: float) -> None:
    """Reset (3, Q) sums of the score, the information and the weighting's term to the prior's."""
    for q in range(len(nodes)):
        sums[0, q], sums[1, q], sums[2, q] = -precision * nodes[q], precision, 0.0


@inlined
def add_to_scan(sums: Floats, table: Floats, code: int, weighting: int) -> None:
    """Add one response, from a `scan_table`."""
    j, answer = np.uint64(code >> 1), np.uint64(code & 1)
    for q in range(sums.shape[1]):
        sums[0, q] += table[j, answer, q]
    if weighting == WARM:
        for q in range(sums.shape[1]):
            sums[1, q] += table[j, 2, q]
            sums[2, q] += table[j, 3, q]
    elif weighting == HUBER:
        for q in range(sums.shape[1]):
            sums[2, q] += table[j, 2, q] * table[j, answer, q]


@kernel
def highest_peak(
    params: Floats, codes: Ints, nodes: Floats, sums: Floats, precision: float, weighting: int
) -> tuple[float, float]:
    """The estimate and its standard error, from the scan of these responses."""
    size, best, information, found = len(nodes), np.nan, np.nan, 0
    height = term = integral = 0.0  # the weighting's term, and its integral so far
    score = 1.0
    for q in range(size + 1):  # the gap before node q; the outer two stand for the bounds
        last_score, last_term, score = score, term, -1.0
        if q < size:
            term = 0.5 * sums[2, q] / sums[1, q] if weighting == WARM else sums[2, q]
            score = sums[0, q] + term
        if last_score > 0 >= score:
            theta, own = nodes[min(q, size - 1)], integral
            if 0 < q < size:
                bracket = (nodes[q - 1], nodes[q], last_score, score)
                theta, total = _root(params, codes, bracket, precision, weighting)
                own += last_term * (theta - nodes[q - 1])
            else:
                total = _equation(params, codes, theta, precision, weighting)[1]
            found += 1
            if found == 2:  # a lone peak needs no height
                height += _height(params, codes, best, precision)
            if found > 1:
                own += _height(params, codes, theta, precision)
            if found == 1 or own > height:
                best, information, height = theta, total, own
        if q > 0:
            integral += 0.5 * (last_term + term) * (nodes[1] - nodes[0])
    return best, 1.0 / math.sqrt(information)


@kernel
def _modes(
    params: Floats, nodes: Floats, starts: Ints, codes: Ints, precision: float, weighting: int
) -> tuple[Floats, Floats]:
    table, sums = scan_table(params, nodes, weighting), np.empty((3, len(nodes)))
    estimate, error = np.full(len(starts) - 1, np.nan), np.full(len(starts) - 1, np.nan)
    for i in range(len(estimate)):
        own = codes[starts[i] : starts[i + 1]]
        if len(own) > 0 or precision > 0:
            start_scan(sums, nodes, precision)
            for code in own:
                add_to_scan(sums, table, code, weighting)
            estimate[i], error[i] = highest_peak(params, own, nodes, sums, precision, weighting)
    return estimate, error


@inlined
def add_to_posterior(
    posterior: Floats, nodes: Floats, table: Floats, code: int, total: float
) -> tuple[float, float, float]:
    """Multiply in one response from a `response_table`. Returns the new total, mean and SD."""
    scale, total, first, second = 1.0 / total, 0.0, 0.0, 0.0
    for q in range(len(nodes)):
        mass = posterior[q] * scale * table[code, q] + 1e-250  # subnormal numbers are slow
        posterior[q] = mass
        total += mass
        first += mass * nodes[q]
        second += mass * nodes[q] * nodes[q]
    mean = first / total
    return total, mean, math.sqrt(max(second / total - mean * mean, 0.0))
