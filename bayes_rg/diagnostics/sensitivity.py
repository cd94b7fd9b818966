"""How far the posterior depends on the priors, by power scaling."""

import logging
import warnings

import numpy as np
import pandas as pd

from bayes_rg.core.compiled import Floats
from bayes_rg.core.priors import FAMILIES
from bayes_rg.diagnostics.draws import posterior_draws, require_fit, setup_of
from bayes_rg.diagnostics.pointwise import pointwise
from bayes_rg.errors import InputError, require_whole
from bayes_rg.models.draws import Draws, flattened
from bayes_rg.models.preparing import Setup
from bayes_rg.results.fit import Fit

THRESHOLD = 0.05


def _log_prior(fit: Fit, setup: Setup, draws: Draws) -> Floats:
    """By draw, over the priors that a user can set."""
    free = (
        fit.items["anchor"][setup.usable].eq(False).to_numpy()
        if "anchor" in fit.items
        else np.ones(setup.usable.sum(), bool)
    )
    slopes = draws.get("family_a", draws["a"][:, free])
    values = draws | {
        "a": slopes[:, :1] if setup.structure.common_slope else slopes,
        "b": draws["b"][:, free],
        "c": draws["c"][:, setup.structure.free_lower & free],
    }
    total = np.zeros(len(slopes))
    for name, given in fit.settings["priors"].items():
        prior = FAMILIES[given["dist"]](**{k: np.array(v) for k, v in given.items() if k != "dist"})
        total += prior.log_density(values[name])[0].reshape(len(total), -1).sum(axis=1)
    return total


def prior_sensitivity(fit: Fit, draws: int = 2000) -> pd.DataFrame:
    """How far each posterior moves when the priors, or the likelihood, weigh a little more.

    Returns ArviZ's `prior` and `likelihood` sensitivities, and a `diagnosis` where the first is
    above 0.05: a "conflict" of prior and data if the second is too, and "weak data" if not.
    """
    import arviz_stats
    import xarray as xr

    require_fit(fit, "Prior sensitivity")
    require_whole("draws", draws, 100)
    if fit.settings["built_by_hand"]:
        raise InputError(
            "This model was built by hand, so its priors are unknown here. Use arviz.psense."
        )
    assert fit.trace is not None
    setup, values = setup_of(fit), posterior_draws(fit, draws)
    posterior = fit.trace["posterior"].to_dataset()
    kept = {
        name: (posterior[name].dims, own[None])
        for name, own in flattened(posterior, draws).items()
        if name in (*"abc", *fit.settings["priors"]) and np.ptp(own, axis=0).any()
    }
    terms = {
        "log_prior": _log_prior(fit, setup, values),
        "log_likelihood": pointwise(setup, values).sum(axis=1),
    }
    groups = {
        name: xr.Dataset({"total": (("chain", "draw"), term[None])}) for name, term in terms.items()
    }
    labels = {dim: posterior[dim] for dims, _ in kept.values() for dim in dims[2:]}
    tree = xr.DataTree.from_dict({"posterior": xr.Dataset(kept, labels), **groups})
    with warnings.catch_warnings():  # of fixed parameters, which have no distance to measure
        warnings.simplefilter("ignore")
        log = logging.getLogger("arviz_stats.psense")  # its advice repeats the diagnosis below
        was, log.disabled = log.disabled, True
        try:
            table = arviz_stats.psense_summary(tree, round_to=6)[["prior", "likelihood"]].dropna()
        finally:
            log.disabled = was
    kind = np.where(table["likelihood"] > THRESHOLD, "conflict", "weak data")
    diagnosis = np.where(table["prior"] > THRESHOLD, kind, "")
    return table.rename_axis("parameter").assign(diagnosis=diagnosis, converged=fit.converged)
