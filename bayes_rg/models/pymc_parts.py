"""What the PyMC models share: priors, whitened coordinates and the item curves."""

from dataclasses import asdict
from typing import Any

import numpy as np
import pymc as pm
import pytensor.tensor as pt

from bayes_rg.core.calibration import calibrate, covariance
from bayes_rg.core.compiled import Floats
from bayes_rg.core.curves import from_params
from bayes_rg.core.marginal import loglik_and_gradient_joined
from bayes_rg.core.patterns import Patterns
from bayes_rg.core.priors import POSITIVE, UNIT, Prior
from bayes_rg.core.sampling_scale import from_coordinates, whitening
from bayes_rg.core.structure import ItemPrior, Structure
from bayes_rg.models.kernel_op import KernelOp, runtime
from bayes_rg.models.preparing import Setup


class MarginalLikelihood(KernelOp):
    """The log-likelihood of flattened params, with ability integrated out."""

    kernel = loglik_and_gradient_joined


def mode_and_covariance(setup: Setup, patterns: Patterns) -> tuple[Floats, Floats]:
    """The items' posterior mode as params, and the covariance of the free ones."""
    mode = calibrate(patterns, setup.structure, setup.prior)
    cov = covariance(mode, patterns, setup.structure, setup.prior)
    return mode.params, 1e-3 * np.eye(setup.structure.size) if cov is None else cov


def item_mode(setup: Setup, patterns: Patterns) -> tuple[Floats, Floats, Floats]:
    """The items' posterior mode as params and as coordinates, and a root of their covariance."""
    params, cov = mode_and_covariance(setup, patterns)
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


def with_prior(name: str, prior: Prior, free: Any, **parameters: Any) -> Any:
    """Unconstrained coordinates taken to the prior's support. Adds the prior's density there."""
    value, log_jacobian = free, 0.0
    if prior.support == POSITIVE:
        value, log_jacobian = pt.exp(free), free.sum()
    elif prior.support == UNIT:
        value, log_jacobian = pt.sigmoid(free), -(pt.softplus(free) + pt.softplus(-free)).sum()
    pm.Potential(f"{name}_prior", log_prior(prior, value, **parameters) + log_jacobian)
    return value


def constrained(name: str, prior: Prior, free: Any, dims: str | None, **parameters: Any) -> Any:
    """Add `with_prior` as a named parameter."""
    return pm.Deterministic(name, with_prior(name, prior, free, **parameters), dims=dims)


def chance_correct(slope: Any, lead: Any, lower: Any) -> Any:
    """The item curve, where ability leads difficulty by this much."""
    return lower + (1 - lower) * pt.sigmoid(slope * lead)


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
    params = params_from(coordinates, setup.structure, setup.prior)
    add_curves(params, setup.prior.D)
    return params


def add_curves(params: Any, D: float) -> None:
    """Add a, b and c as functions of (J, 3) params."""
    for name, value in zip("abc", from_params(params, D), strict=True):
        pm.Deterministic(name, value, dims="item")


def params_from(coordinates: Any, structure: Structure, prior: ItemPrior) -> Any:
    """(J, 3) params from free coordinates. Adds their prior."""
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
