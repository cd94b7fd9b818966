"""Item calibration by marginal ML or MAP.

L-BFGS-B runs in coordinates whitened by each item's own 3 x 3 information, which is refreshed
between short rounds. The whitening is triangular with c last, so the bounds on c stay a box.
"""

from dataclasses import dataclass

import numpy as np
from scipy import linalg, optimize, sparse

from bayes_rg.core.compiled import Bools, Floats
from bayes_rg.core.curves import PROBIT_VARIANCE
from bayes_rg.core.information import item_information, observed_information, score_products
from bayes_rg.core.marginal import loglik_and_counts, loglik_and_gradient
from bayes_rg.core.patterns import Patterns
from bayes_rg.core.quadrature import grid
from bayes_rg.core.structure import ItemPrior, Structure
from bayes_rg.core.threads import one_blas_thread

# The largest gradient left at convergence, in units of complete-data standard errors.
TOLERANCE = 5e-4
ROUND_LENGTHS = (6, 15, *[60] * 30)
# ML has no finite optimum for some items. A quadratic wall beyond this slope stops them.
STEEPEST = 15.0
HIGHEST_LOWER = 0.99
# Caps a variance at 1 / RIDGE, so that one unidentified item leaves the others their errors.
RIDGE = 1e-4


@dataclass(frozen=True)
class Calibration:
    """The optimum. `runaway` marks items whose slope was stopped by the wall."""

    params: Floats
    nodes: Floats
    loglik: float
    evaluations: int
    stationary: bool
    runaway: Bools


@one_blas_thread()
def calibrate(patterns: Patterns, structure: Structure, prior: ItemPrior | None) -> Calibration:
    """Maximise the marginal likelihood, times the prior if there is one."""
    params = _start(patterns, structure)
    nodes = grid(params, patterns.longest)
    evaluations, stationary = 0, False
    for length in ROUND_LENGTHS:
        search = _Round(params, nodes, patterns, structure, prior)
        result = optimize.minimize(
            search.objective,
            np.zeros(structure.size),
            jac=True,
            method="L-BFGS-B",
            bounds=search.bounds(),
            options={"maxiter": length, "maxcor": 20, "gtol": TOLERANCE, "ftol": 0.0},
        )
        params = search.params(result.x)
        evaluations += result.nfev
        needed = grid(params, patterns.longest)
        if len(needed) > len(nodes):
            nodes = needed
        elif search.steepest_ascent(result.x, result.jac) <= TOLERANCE:
            stationary = True
            break
    loglik, _ = loglik_and_counts(params, nodes, patterns.chunks)
    runaway = (np.abs(params[:, 0]) > 0.98 * STEEPEST) & (prior is None)
    return Calibration(params, nodes, loglik, evaluations, stationary, runaway)


@one_blas_thread()
def covariance(
    found: Calibration, patterns: Patterns, structure: Structure, prior: ItemPrior | None
) -> Floats | None:
    """The inverse observed information of the free parameters, or None at a saddle point.

    An asymptote on its bound and a runaway slope are held where they are, with zero rows. Under
    sampling weights this is the sandwich.
    """
    params, size = found.params, structure.size
    on_bound = (params[:, 2] < 2 * _lowest(prior) + 1e-12) | (params[:, 2] > HIGHEST_LOWER - 1e-9)
    held = np.r_[structure.index[on_bound, 2], structure.index[found.runaway, 0]]
    free = np.setdiff1d(np.arange(size), held)
    entries = (structure.loading.ravel(), (structure.index.ravel(), np.arange(params.size)))
    select = sparse.csr_array(entries, shape=(size + 1, params.size))[free]

    def reduced(full: Floats) -> Floats:
        if prior is not None:
            own = np.arange(len(params))
            full.reshape(len(own), 3, -1, 3)[own, :, own, :] += prior.information(params, structure)
        return select @ (select @ full).T + RIDGE * np.eye(len(free))

    try:
        factor = linalg.cholesky(reduced(observed_information(params, found.nodes, patterns)))
    except linalg.LinAlgError:
        return None
    inverse = linalg.lapack.dpotri(factor, overwrite_c=True)[0]
    inverse += np.triu(inverse, 1).T
    if len(patterns.chunks.weights):
        inverse = inverse @ reduced(score_products(params, found.nodes, patterns)) @ inverse
    result = np.zeros((size, size))
    result[np.ix_(free, free)] = inverse
    return result


def population(params: Floats, structure: Structure) -> tuple[float, float]:
    """The population's mean and SD on the anchors' scale; 0 and 1 if there are none."""
    if structure.anchors is None:
        return 0.0, 1.0
    own, known = params[structure.anchored][0], structure.anchors[structure.anchored][0]
    return float((own[1] - known[1]) / known[0]), float(own[0] / known[0])


def standard_errors(params: Floats, cov: Floats, structure: Structure, D: float) -> Floats:
    """(J, 3) for a, b and c on any anchors' scale: 0 where fixed, NaN where held on a bound."""
    (slope, intercept, _), sd = params.T, population(params, structure)[1]
    shared = [structure.size] * 2 if structure.anchors is None else [0, structure.n_slopes]
    index = np.column_stack([structure.index, np.tile(shared, (len(params), 1))])
    # The delta method, in each item's params and in the population's SD and mean.
    by = np.zeros((len(params), 3, 5))
    by[:, 0, 0], by[:, 0, 3] = 1 / (D * sd), -slope / (D * sd**2)
    by[:, 1, 0], by[:, 1, 1] = sd * intercept / slope**2, -sd / slope
    by[:, 1, 3], by[:, 1, 4], by[:, 2, 2] = -intercept / slope, 1.0, 1.0
    by[:, :, :3] *= structure.loading[:, None]
    blocks = np.pad(cov, (0, 1))[index[:, :, None], index[:, None, :]]
    errors = np.sqrt(np.maximum(np.einsum("jpk,jkl,jpl->jp", by, blocks, by), 0.0))
    errors[
        (np.diagonal(blocks, axis1=1, axis2=2)[:, :3] == 0) & (structure.index < structure.size)
    ] = np.nan
    errors[structure.anchored] = 0.0
    return errors


def unidentified(cov: Floats, structure: Structure) -> Bools:
    """Items with a direction along which the likelihood is flat."""
    return structure.spread(np.diag(cov)).max(axis=1) > 0.1 / RIDGE


def _lowest(prior: ItemPrior | None) -> float:
    return 0.0 if prior is None else 1e-6


def _start(patterns: Patterns, structure: Structure) -> Floats:
    wrong, right = patterns.tallies().T
    share = (right + 0.5) / (right + wrong + 1.0)
    lower = np.where(structure.free_lower, np.minimum(0.2, share / 2), structure.fixed_lower)
    known = np.maximum((share - lower) / (1 - lower), np.minimum(share, 0.05))
    slope = np.full(len(share), 1.3)
    intercept = np.log(known / (1 - known)) * np.sqrt(1 + slope**2 / PROBIT_VARIANCE)
    params = np.column_stack([slope, intercept, lower])
    if structure.anchors is not None:
        params[structure.anchored] = structure.anchors[structure.anchored]
        if structure.common_slope:
            params[:, 0] = structure.loading[:, 0]
    return params


class _Round:
    """The objective in coordinates whitened at one point. With a prior, slopes are logged."""

    def __init__(
        self,
        origin: Floats,
        nodes: Floats,
        patterns: Patterns,
        structure: Structure,
        prior: ItemPrior | None,
    ) -> None:
        self.nodes, self.chunks = nodes, patterns.chunks
        self.structure, self.prior = structure, prior
        self.origin = origin.copy()
        self.offset, counts = loglik_and_counts(origin, nodes, patterns.chunks)
        blocks = item_information(origin, nodes, counts)
        if prior is None:
            blocks += np.diag([0.05, 0.05, 1.0])
        else:
            blocks += np.abs(prior.information(origin, structure)) * np.eye(3) + 0.05 * np.eye(3)
            blocks[:, 0, :] *= origin[:, :1]
            blocks[:, :, 0] *= origin[:, :1]
            blocks[:, 0, 0] += 1.0
            self.origin[:, 0] = np.log(origin[:, 0])
        fixed = ~structure.free_lower
        blocks[fixed, 2, :2] = blocks[fixed, :2, 2] = 0.0
        for k, tied in enumerate([structure.anchored | structure.common_slope, structure.anchored]):
            square = 1.0 if k == 0 and prior is not None else structure.loading[tied, k] ** 2
            total = (square * blocks[tied, k, k]).sum()
            blocks[tied, k, :] = blocks[tied, :, k] = 0.0
            blocks[tied, k, k] = total / square
        self.root = np.linalg.inv(np.linalg.cholesky(blocks)).transpose(0, 2, 1)
        free = structure.free_lower
        self.low, self.high = np.full(structure.size, -np.inf), np.full(structure.size, np.inf)
        for edge, limit in ((self.low, _lowest(prior)), (self.high, HIGHEST_LOWER)):
            edge[structure.index[free, 2]] = (limit - origin[free, 2]) / self.root[free, 2, 2]

    def bounds(self) -> optimize.Bounds:
        return optimize.Bounds(self.low, self.high)

    def params(self, x: Floats) -> Floats:
        params = self.origin + np.einsum("jkl,jl->jk", self.root, self.structure.spread(x))
        if self.prior is not None:
            params[:, 0] = np.exp(np.clip(params[:, 0], -20.0, 20.0))
        params[:, 2] = np.maximum(params[:, 2], 0.0)
        return params

    def objective(self, x: Floats) -> tuple[float, Floats]:
        params = self.params(x)
        value, gradient = loglik_and_gradient(params, self.nodes, self.chunks)
        value -= self.offset
        if self.prior is None:
            excess = params[:, 0] - np.clip(params[:, 0], -STEEPEST, STEEPEST)
            value -= 0.5 * float(excess @ excess)
            gradient[:, 0] -= excess
        else:
            log_prior, by_prior = self.prior.log_density(params, self.structure)
            value += float(log_prior)
            gradient += by_prior
            gradient[:, 0] *= params[:, 0]
        return -value, -self.structure.gather(np.einsum("jkl,jk->jl", self.root, gradient))

    def steepest_ascent(self, x: Floats, gradient: Floats) -> float:
        """The largest component of the gradient that does not point out of the bounds."""
        return float(np.abs(np.clip(x - gradient, self.low, self.high) - x).max())
