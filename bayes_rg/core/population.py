"""A normal population with a mean for each group and a common SD, on fixed items."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import optimize, sparse, special

from bayes_rg.core.compiled import Floats, Ints
from bayes_rg.core.marginal import POSTERIOR, sweep
from bayes_rg.core.patterns import Patterns
from bayes_rg.core.quadrature import grid, normal_weights
from bayes_rg.core.threads import one_blas_thread

REACH = 8.0
# Of each mean and of the log SD. These only keep a tiny or perfect group's estimate finite.
PRIOR_SDS = (3.0, 1.0)


def likelihoods(params: Floats, patterns: Patterns) -> tuple[Floats, Floats]:
    """The nodes, and (N, Q) each person's likelihood at them, up to a factor."""
    nodes = grid(params, patterns.longest, REACH)
    table = sweep(params, nodes, patterns.chunks, POSTERIOR, False)[1]
    table /= normal_weights(nodes)
    return nodes, table


@dataclass(frozen=True)
class Population:
    """People's likelihoods and groups. Parameters are each group's mean, then the log SD."""

    nodes: Floats
    likelihood: Floats
    group: Ints

    @cached_property
    def members(self) -> list[Ints]:
        order = np.argsort(self.group, kind="stable")
        return np.split(order, np.bincount(self.group).cumsum()[:-1])

    def _prior(self, x: Floats, g: int) -> tuple[Floats, Floats]:
        z = (self.nodes - x[g]) / np.exp(x[-1])
        return z, special.softmax(-0.5 * z**2) + 1e-300

    def _moments(self, x: Floats) -> Floats:
        """(5, N): each person's marginal likelihood, then posterior means of z to z^4."""
        found = np.empty((len(self.group), 5))
        for g, own in enumerate(self.members):
            z, prior = self._prior(x, g)
            rows = self.likelihood if len(self.members) == 1 else self.likelihood[own]
            found[own] = rows @ (prior[:, None] * np.vander(z, 5, increasing=True))
        found[:, 1:] /= found[:, :1]
        return found.T

    @one_blas_thread()
    def fit(self, weights: Floats, cluster: Ints | None = None) -> tuple[Floats, Floats]:
        """The estimates and their covariance, which allows for the weights and any clusters."""
        n, w = len(self.members), weights / (weights[weights > 0].mean() if weights.any() else 1.0)
        precision = np.append(np.full(n, PRIOR_SDS[0]), PRIOR_SDS[1]) ** -2.0
        scale = 1 / np.sqrt(np.append(np.bincount(self.group, w, n), w.sum()) + precision)

        def downhill(u: Floats) -> tuple[float, Floats]:
            x = scale * u
            total, z, z2 = self._moments(x)[:3]
            gradient = np.append(np.bincount(self.group, w * z, n) / np.exp(x[-1]), w @ (z2 - 1))
            return 0.5 * precision @ x**2 - w @ np.log(total), scale * (precision * x - gradient)

        limits = np.array([(-REACH + 2, REACH - 2)] * n + [(-2.0, 1.0)]) / scale[:, None]
        options = {"gtol": 1e-4, "ftol": 0.0, "maxiter": 200}
        found = optimize.minimize(downhill, 0 * scale, jac=True, bounds=limits, options=options)
        x = scale * found.x
        (_, z, z2, z3, z4), sd = self._moments(x), np.exp(x[-1])
        own = ((1 - z2 + z**2) / sd**2, (2 * z - z3 + z * z2) / sd, 2 * z2 - z4 + z2**2)

        def information(by_person: Floats) -> Floats:
            means, cross = (np.bincount(self.group, by_person * part, n) for part in own[:2])
            matrix = np.diag(np.maximum(np.append(means, by_person @ own[2]), 0.0) + precision)
            matrix[-1, :-1] = matrix[:-1, -1] = cross
            return matrix

        bread, meat = np.linalg.inv(information(w)), information(w**2)
        if cluster is not None:
            by_mean = sparse.coo_array((w * z / sd, (cluster, self.group))).toarray()
            totals, k = np.column_stack([by_mean, np.bincount(cluster, w * (z2 - 1))]), len(by_mean)
            meat = totals.T @ totals * k / max(k - 1, 1) + np.diag(precision)
        return x, bread @ meat @ bread

    def draw(self, x: Floats, rng: np.random.Generator) -> Floats:
        """An ability for each person, from their posterior.

        It is a node plus normal noise, less the noise's share of the posterior's spread.
        """
        values, noise = np.empty(len(self.group)), 0.5 * (self.nodes[1] - self.nodes[0])
        for g, own in enumerate(self.members):
            posterior = self.likelihood[own] * self._prior(x, g)[1]
            posterior /= posterior.sum(axis=1, keepdims=True)
            mean = posterior @ self.nodes
            variance = np.maximum(posterior @ self.nodes**2 - mean**2, 0.0)
            chosen = (posterior.cumsum(axis=1)[:, :-1] < rng.random((len(own), 1))).sum(axis=1)
            rough = rng.normal(self.nodes[chosen], noise)
            values[own] = mean + (rough - mean) * np.sqrt(variance / (variance + noise**2))
        return values
