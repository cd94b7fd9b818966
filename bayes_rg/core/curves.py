"""The item curve P = c + (1 - c) / (1 + exp(-D a (theta - b))) and its derivatives."""

import math

import numpy as np
from numpy.typing import ArrayLike

from bayes_rg.core.compiled import Floats, Ints, inlined, kernel

# Probabilities stay above exp(-60), so a product of ten of them cannot underflow.
LARGEST_LOGIT = 60.0
# logistic(z) is close to the normal CDF of z / sqrt(PROBIT_VARIANCE).
PROBIT_VARIANCE = 2.9


def to_params(a: ArrayLike, b: ArrayLike, c: ArrayLike, D: ArrayLike) -> Floats:
    """Stack slope, intercept and lower asymptote along a last axis."""
    slope = np.multiply(a, D, dtype=float)
    return np.stack(np.broadcast_arrays(slope, -slope * np.asarray(b), c), axis=-1)


def from_params(params: Floats, D: float) -> tuple[Floats, Floats, Floats]:
    """The inverse of `to_params`: a, b and c."""
    return params[..., 0] / D, -params[..., 1] / params[..., 0], params[..., 2]


@inlined
def curve(logit: float, lower: float) -> tuple[float, float, float]:
    """P(right), P(wrong) and the plain logistic, each free of cancellation."""
    odds_against = math.exp(-min(max(logit, -LARGEST_LOGIT), LARGEST_LOGIT))
    logistic = 1.0 / (1.0 + odds_against)
    return lower + (1.0 - lower) * logistic, (1.0 - lower) * odds_against * logistic, logistic


@inlined
def ability_terms(
    slope: float, intercept: float, lower: float, theta: float
) -> tuple[float, float, float, float]:
    """d log P / d theta for a wrong and a right answer, information, and Warm's P'P''/(PQ)."""
    right, wrong, logistic = curve(slope * theta + intercept, lower)
    if_wrong = -slope * logistic
    if_right = slope * logistic * wrong / right
    information = -if_wrong * if_right
    return if_wrong, if_right, information, information * slope * (1.0 - 2.0 * logistic)


@kernel
def response_table(params: Floats, nodes: Floats) -> Floats:
    """(2J, Q): the probability of each response at each ability."""
    table = np.empty((2 * len(params), len(nodes)))
    for j in range(len(params)):
        for q in range(len(nodes)):
            right, wrong, _ = curve(params[j, 0] * nodes[q] + params[j, 1], params[j, 2])
            table[2 * j, q], table[2 * j + 1, q] = wrong, right
    return table


@kernel
def score_table(params: Floats, nodes: Floats) -> Floats:
    """(2J, 3, Q): the gradient of each response's log probability in its item's params."""
    table = np.empty((2 * len(params), 3, len(nodes)))
    for j in range(len(params)):
        lower = params[j, 2]
        for q in range(len(nodes)):
            right, wrong, logistic = curve(params[j, 0] * nodes[q] + params[j, 1], lower)
            table[2 * j, 1, q] = -logistic
            table[2 * j + 1, 1, q] = logistic * wrong / right
            table[2 * j, 2, q] = -1.0 / (1.0 - lower)
            table[2 * j + 1, 2, q] = wrong / (right * (1.0 - lower))
            for code in range(2 * j, 2 * j + 2):
                table[code, 0, q] = table[code, 1, q] * nodes[q]
    return table


@kernel
def ability_table(params: Floats, nodes: Floats) -> Floats:
    """(J, 4, Q): `ability_terms` for each item at each ability."""
    table = np.empty((len(params), 4, len(nodes)))
    for j in range(len(params)):
        for q in range(len(nodes)):
            terms = ability_terms(params[j, 0], params[j, 1], params[j, 2], nodes[q])
            for k in range(4):
                table[j, k, q] = terms[k]
    return table


@kernel
def row_probability(params: Floats, item: Ints, theta: Floats) -> Floats:
    """The probability of a right answer for each pair of item and ability."""
    right = np.empty(len(item))
    for row, j in enumerate(item):
        right[row] = curve(params[j, 0] * theta[row] + params[j, 1], params[j, 2])[0]
    return right


def probability(params: Floats, theta: Floats) -> Floats:
    """(N, J): each person's probability of answering each item correctly."""
    return response_table(params, theta)[1::2].T
