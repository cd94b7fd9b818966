"""IRT and EM-IRT in PyMC. They differ only in the rows that `Setup` lets through."""

from dataclasses import asdict
from typing import Any

import numpy as np
import pymc as pm
import pytensor.tensor as pt
from scipy import linalg

from bayes_rg.core.calibration import calibrate, covariance, population
from bayes_rg.core.compiled import Floats
from bayes_rg.core.curves import from_params
from bayes_rg.core.marginal import loglik_and_gradient_joined
from bayes_rg.core.patterns import Patterns
from bayes_rg.core.priors import POSITIVE, UNIT, LogNormal, Normal, Prior
from bayes_rg.core.quadrature import grid
from bayes_rg.core.sampling_scale import from_coordinates, whitening
from bayes_rg.core.structure import ItemPrior, Structure
from bayes_rg.core.threads import one_blas_thread
from bayes_rg.models.base import Setup
from bayes_rg.models.kernel_op import KernelOp, runtime

# Draws are steeper than the mode at times, so the grid is sized for steeper items.
GRID_MARGIN = 1.15


class MarginalLikelihood(KernelOp):
    """The log-likelihood of (J, 3) item parameters with ability integrated out."""

    kernel = loglik_and_gradient_joined


def explicit(setup: Setup) -> pm.Model:
    """The model as one would write it by hand, with an ability for each person."""
    data, rows = setup.data, setup.rows
    person, item = data.person[rows], setup.item_codes(rows)
    with new_model(setup) as model:
        a, b, c = explicit_items(setup)
        theta = pm.Normal("theta", 0.0, 1.0, dims="id")
        logit = setup.model.D * a[item] * (theta[person] - b[item])
        p = c[item] + (1 - c[item]) * pm.math.sigmoid(logit)
        pm.Bernoulli("resp", p=p, observed=data.resp[rows].astype(int))
    return model


def marginal(setup: Setup) -> pm.Model:
    """The same posterior for a, b and c, with ability integrated out, whitened at the mode."""
    mode, centre, root = item_mode(setup, setup.patterns)
    with new_model(setup) as model:
        _add_likelihood(items_from(whitened(centre, root), setup), mode, setup.patterns)
    return model


def anchored(setup: Setup) -> pm.Model:
    """`marginal` with anchors, which set the scale. Priors are relative to this population."""
    whole, (mode, cov) = setup.structure, _mode(setup, setup.patterns)
    assert whole.anchors is not None
    new, known = np.flatnonzero(~whole.anchored), np.nan_to_num(whole.anchors, nan=1.0)
    part, shared = Structure(whole.common_slope, whole.fixed_lower[new]), [whole.n_slopes, 0]
    own = np.setdiff1d(whole.index[new], whole.size)
    scale = np.ones(len(own))
    scale[: part.n_slopes] = whole.loading[new[: part.n_slopes], 0]
    centre, root = whitening(mode[new], scale[:, None] * cov[np.ix_(own, own)] * scale, part)
    mean, sd = population(mode, whole)
    n_shared = 1 if whole.common_slope else 2  # a common slope already tells the SD
    spread = (np.sqrt(np.diag(cov)[shared]) / [1.0, sd])[:n_shared]
    with new_model(setup) as model:
        x = whitened(
            np.r_[[mean, np.log(sd)][:n_shared], centre], linalg.block_diag(np.diag(spread), root)
        )
        free = _params_from(x[n_shared:], part, setup.prior)
        mean = constrained("ability_mean", Normal(0.0, 3.0), x[0], None)
        if whole.common_slope:
            sd = pm.Deterministic("ability_sd", free[0, 0] / whole.loading[0, 0])
        else:
            sd = constrained("ability_sd", LogNormal(0.0, 1.0), x[1], None)
        params = _moved(pt.as_tensor(known), mean, sd)[new].set(free)
        _add_curves(pt.as_tensor(known)[new].set(_moved(free, -mean / sd, 1 / sd)), setup.prior.D)
        _add_likelihood(params, mode, setup.patterns)
    return model


def _moved(params: Any, mean: Any, sd: Any) -> Any:
    """The same curves in (ability - mean) / sd."""
    return pt.stack([params[:, 0] * sd, params[:, 1] + params[:, 0] * mean, params[:, 2]], axis=1)


def _add_likelihood(params: Any, mode: Floats, patterns: Patterns) -> None:
    nodes = grid(mode * [GRID_MARGIN, GRID_MARGIN, 1.0], patterns.longest)
    chunks = runtime("chunks", patterns.chunks.joined())
    pm.Potential("resp", MarginalLikelihood()(params, nodes, chunks)[0])


def _mode(setup: Setup, patterns: Patterns) -> tuple[Floats, Floats]:
    with one_blas_thread():
        mode = calibrate(patterns, setup.structure, setup.prior)
    cov = covariance(mode, patterns, setup.structure, setup.prior)
    return mode.params, 1e-3 * np.eye(setup.structure.size) if cov is None else cov


def item_mode(setup: Setup, patterns: Patterns) -> tuple[Floats, Floats, Floats]:
    """The items' posterior mode as params and as coordinates, and a root of their covariance."""
    params, cov = _mode(setup, patterns)
    return params, *whitening(params, cov, setup.structure)


def new_model(setup: Setup) -> pm.Model:
    """An empty model, labelled with the user's IDs, that tells `fit` where it came from."""
    data = setup.data
    model = pm.Model(coords={"item": data.item_ids[setup.usable], "id": data.person_ids})
    model.bayes_rg_setup = setup
    return model


def whitened(centre: Floats, root: Floats) -> Any:
    """Free coordinates, as `centre + root @ z` for a flat variable z."""
    both = runtime("whitening", np.vstack([root, centre]))
    return both[-1] + both[:-1] @ pm.Flat("whitened", shape=len(centre))


def variable(name: str, prior: Prior, **options: Any) -> Any:
    """A PyMC variable with this prior."""
    return getattr(pm, type(prior).__name__)(name, **asdict(prior), **options)


def log_prior(prior: Prior, value: Any, **parameters: Any) -> Any:
    """The summed PyMC log density of `value`. `parameters` stand in for the prior's own."""
    return pm.logp(
        getattr(pm, type(prior).__name__).dist(**asdict(prior) | parameters), value
    ).sum()


def constrained(name: str, prior: Prior, free: Any, dims: str | None, **parameters: Any) -> Any:
    """Add a parameter and its prior, as functions of unconstrained coordinates."""
    value, log_jacobian = free, 0.0
    if prior.support == POSITIVE:
        value, log_jacobian = pt.exp(free), free.sum()
    elif prior.support == UNIT:
        value, log_jacobian = pt.sigmoid(free), -(pt.softplus(free) + pt.softplus(-free)).sum()
    pm.Potential(f"{name}_prior", log_prior(prior, value, **parameters) + log_jacobian)
    return pm.Deterministic(name, value, dims=dims)


def explicit_items(setup: Setup) -> tuple[Any, Any, Any]:
    """Add a, b and c to the current model as ordinary variables."""
    structure, prior = setup.structure, setup.prior
    free = structure.free_lower
    if structure.common_slope:
        a = pm.Deterministic("a", variable("common_a", prior.a) * np.ones(len(free)), dims="item")
    else:
        a = variable("a", prior.a, dims="item")
    return a, variable("b", prior.b, dims="item"), explicit_lower(setup)


def explicit_lower(setup: Setup) -> Any:
    """Add c alone."""
    structure, prior = setup.structure, setup.prior
    free = structure.free_lower
    if free.all():
        return variable("c", prior.c, dims="item")
    c = pt.as_tensor(np.nan_to_num(structure.fixed_lower))
    if free.any():
        c = c[np.flatnonzero(free)].set(variable("free_c", prior.c, shape=int(free.sum())))
    return pm.Deterministic("c", c, dims="item")


def items_from(coordinates: Any, setup: Setup) -> Any:
    """Add a, b, c and their priors as functions of free coordinates. Returns (J, 3) params."""
    params = _params_from(coordinates, setup.structure, setup.prior)
    _add_curves(params, setup.prior.D)
    return params


def _add_curves(params: Any, D: float) -> None:
    for name, value in zip("abc", from_params(params, D), strict=True):
        pm.Deterministic(name, value, dims="item")


def _params_from(coordinates: Any, structure: Structure, prior: ItemPrior) -> Any:
    free, slopes = structure.free_lower, structure.n_slopes
    x = pt.concatenate([coordinates, [0.0]])[structure.index]
    slope, intercept, c, log_jacobian = from_coordinates(
        x, free * 1.0, np.nan_to_num(structure.fixed_lower), pt
    )
    density = log_prior(prior.a, slope[:slopes] / prior.D) + log_prior(prior.b, -intercept / slope)
    if free.any():
        density += log_prior(prior.c, c if free.all() else c[np.flatnonzero(free)])
    pm.Potential("item_prior", density + log_jacobian.sum() + coordinates[:slopes].sum())
    return pt.stack([slope, intercept, c], axis=1)
