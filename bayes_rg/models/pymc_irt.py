"""IRT and EM-IRT in PyMC. They differ only in the rows that `Setup` lets through."""

from typing import Any

import numpy as np
import pymc as pm
import pytensor.tensor as pt
from scipy import linalg

from bayes_rg.core.calibration import population
from bayes_rg.core.compiled import Floats
from bayes_rg.core.patterns import Patterns
from bayes_rg.core.priors import LogNormal, Normal
from bayes_rg.core.quadrature import grid
from bayes_rg.core.sampling_scale import whitening
from bayes_rg.core.structure import Structure
from bayes_rg.models.kernel_op import runtime
from bayes_rg.models.preparing import Setup
from bayes_rg.models.pymc_parts import (
    MarginalLikelihood,
    add_curves,
    chance_correct,
    constrained,
    explicit_items,
    item_mode,
    items_from,
    mode_and_covariance,
    new_model,
    params_from,
    whitened,
)

# Draws are steeper than the mode at times, so the grid is sized for steeper items.
GRID_MARGIN = 1.15


def explicit(setup: Setup) -> pm.Model:
    """The model as one would write it by hand, with an ability for each person."""
    data, rows = setup.data, setup.rows
    person, item = data.person[rows], data.item_codes(rows, setup.usable)
    with new_model(setup) as model:
        a, b, c = explicit_items(setup)
        theta = pm.Normal("theta", 0.0, 1.0, dims="id")
        p = chance_correct(setup.model.D * a[item], theta[person] - b[item], c[item])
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
    whole, (mode, cov) = setup.structure, mode_and_covariance(setup, setup.patterns)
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
        free = params_from(x[n_shared:], part, setup.prior)
        mean = constrained("ability_mean", Normal(0.0, 3.0), x[0], None)
        if whole.common_slope:
            sd = pm.Deterministic("ability_sd", free[0, 0] / whole.loading[0, 0])
        else:
            sd = constrained("ability_sd", LogNormal(0.0, 1.0), x[1], None)
        params = _moved(pt.as_tensor(known), mean, sd)[new].set(free)
        add_curves(pt.as_tensor(known)[new].set(_moved(free, -mean / sd, 1 / sd)), setup.prior.D)
        _add_likelihood(params, mode, setup.patterns)
    return model


def _moved(params: Any, mean: Any, sd: Any) -> Any:
    """The same curves in (ability - mean) / sd."""
    return pt.stack([params[:, 0] * sd, params[:, 1] + params[:, 0] * mean, params[:, 2]], axis=1)


def _add_likelihood(params: Any, mode: Floats, patterns: Patterns) -> None:
    nodes = grid(mode * [GRID_MARGIN, GRID_MARGIN, 1.0], patterns.longest)
    chunks = runtime("chunks", patterns.chunks.joined())
    pm.Potential("resp", MarginalLikelihood()(params.ravel(), chunks, nodes)[0])
