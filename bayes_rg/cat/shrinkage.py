"""Empirical Bayes for difficulties: the pool's distribution, and each item's posterior under it.

The distribution is a mixture of narrow normals at equally spaced centres, so its convolution with
each item's error is exact. The families differ in the weights that they allow.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import optimize, special

from bayes_rg.core.compiled import Floats
from bayes_rg.core.threads import one_blas_thread

DISTRIBUTIONS = ("flexible", "skew-normal", "normal")
CENTRES = 61
# Of asinh(shape). It only keeps the shape finite: beyond 20, every skew-normal looks the same.
SHAPE_PRIOR_SD = 3.0
# Weights on the roughness of the flexible log density, from nearly skew-normal to nearly free.
PENALTIES = 10.0 ** np.arange(6, -1, -1)


@dataclass(frozen=True)
class Posteriors:
    """Item j's true difficulty is normal round `means[j, k]` with probability `weights[j, k]`."""

    weights: Floats
    means: Floats
    sds: Floats

    def moments(self) -> tuple[Floats, Floats]:
        """Each item's posterior mean and SD."""
        mean = (self.weights * self.means).sum(axis=1)
        between = (self.weights * (self.means - mean[:, None]) ** 2).sum(axis=1)
        return mean, np.sqrt(between + self.sds**2)

    def draw(self, rng: np.random.Generator) -> Floats:
        """A difficulty for each item."""
        chosen = rng.multinomial(1, self.weights).argmax(axis=1)
        return rng.normal(self.means[np.arange(len(chosen)), chosen], self.sds)


def fit_normal(b: Floats, se: Floats) -> tuple[float, float]:
    """The mean and SD of true difficulties. A prior in proportion to the SD keeps it above 0."""

    def mean(sd: float) -> float:
        return float(np.average(b, weights=1 / (sd**2 + se**2)))

    def deviance(log_sd: float) -> float:
        variance = np.exp(2 * log_sd) + se**2
        return (np.log(variance) + (b - mean(np.exp(log_sd))) ** 2 / variance).sum() - 2 * log_sd

    sd = float(np.exp(optimize.minimize_scalar(deviance, bounds=(-7, 7)).x))
    return mean(sd), sd


def posteriors(b: Floats, se: Floats, distribution: str) -> Posteriors:
    """Estimate the distribution from estimates and their errors, and apply it to each."""
    mean, sd = fit_normal(b, se)
    normal = _update(b, se, np.array([mean]), sd, np.ones((len(b), 1)))
    if distribution == "normal":
        return normal
    reach = 3 * np.maximum(normal.sds, 0.1 * sd)
    centres = np.linspace(
        (normal.means[:, 0] - reach).min(), (normal.means[:, 0] + reach).max(), CENTRES
    )
    width = 0.6 * (centres[1] - centres[0])
    fit = special.softmax(-0.5 * (b[:, None] - centres) ** 2 / (se**2 + width**2)[:, None], axis=1)
    with one_blas_thread():
        logs = _skew_normal(fit, (centres - mean) / sd)
        weights = special.softmax(_bend(fit, logs) if distribution == "flexible" else logs)
    return _update(b, se, centres, width, fit * weights + 1e-300)


def _update(b: Floats, se: Floats, centres: Floats, width: float, weights: Floats) -> Posteriors:
    kept = width**2 / (width**2 + se**2)
    means = centres + kept[:, None] * (b[:, None] - centres)
    return Posteriors(weights / weights.sum(axis=1, keepdims=True), means, np.sqrt(kept) * se)


def _skew_normal(fit: Floats, x: Floats) -> Floats:
    """The log weights of the best skew-normal. `fit` is each item's likelihood at each centre."""

    def logs(free: Floats) -> Floats:
        z = (x - free[0]) / np.exp(free[1])
        return special.log_ndtr(np.sinh(free[2]) * z) - 0.5 * z**2

    def deviance(free: Floats) -> float:
        prior = 0.5 * (free[2] / SHAPE_PRIOR_SD) ** 2
        return prior - np.log(fit @ special.softmax(logs(free)) + 1e-300).sum()

    bounds = [(-5, 5), (-3, 3), (-5, 5)]
    climbs = [optimize.minimize(deviance, [-k, 0.35, 1.5 * k], bounds=bounds) for k in (-1, 1)]
    return np.maximum(logs(min(climbs, key=lambda climb: climb.fun).x), -40.0)


def _bend(fit: Floats, base: Floats) -> Floats:
    """Add a smooth curve to log weights, with a penalty on its third differences.

    The penalty's weight is the one with the highest evidence, by Laplace's approximation.
    """
    rough = np.diff(np.eye(len(base)), 3, axis=0)
    curve, found = np.zeros(len(base)), []
    for penalty in PENALTIES:
        curve, value, curvature = _newton(_penalised(fit, base, penalty * rough.T @ rough), curve)
        evidence = len(rough) * np.log(penalty) - np.linalg.slogdet(curvature)[1] - 2 * value
        found.append((evidence, base + curve))
    return max(found, key=lambda pair: pair[0])[1]


type Objective = Callable[[Floats], tuple[float, Floats, Floats]]


def _penalised(fit: Floats, base: Floats, penalty: Floats) -> Objective:
    """Minus the penalised log-likelihood, with its gradient and the Fisher-scoring curvature."""

    def objective(curve: Floats) -> tuple[float, Floats, Floats]:
        weights = special.softmax(base + curve)
        likelihood = fit @ weights + 1e-300
        scores = fit * weights / likelihood[:, None] - weights
        value = 0.5 * curve @ penalty @ curve - np.log(likelihood).sum()
        curvature = scores.T @ scores + penalty + 1e-4 * np.eye(len(curve))
        return float(value), penalty @ curve - scores.sum(axis=0), curvature

    return objective


def _newton(objective: Objective, x: Floats) -> tuple[Floats, float, Floats]:
    value, gradient, curvature = objective(x)
    for _ in range(100):
        step = np.linalg.solve(curvature, gradient)
        while (trial := objective(x - step))[0] > value and step @ gradient > 1e-6:
            step = step / 2
        x, gain = x - step, value - trial[0]
        value, gradient, curvature = trial
        if gain < 1e-4:
            break
    return x, value, curvature
