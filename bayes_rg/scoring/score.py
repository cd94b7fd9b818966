"""bayes_rg.score."""

import warnings

import numpy as np
import pandas as pd

from bayes_rg.core import ability
from bayes_rg.data.items import read_items
from bayes_rg.data.responses import Responses, require_responses
from bayes_rg.data.tables import Source
from bayes_rg.errors import ConvergenceWarning, DataWarning, InputError, choose, listing
from bayes_rg.guessing.flags import Flags, rapid_rows
from bayes_rg.scoring.persons import person_table

# In population SDs.
DEFAULT_BOUNDS = (-4.0, 4.0)


def score(
    data: Responses,
    items: Source,
    estimator: str = "eap",
    *,
    flags: Flags | None = None,
    bounds: tuple[float, float] | None = None,
) -> pd.DataFrame:
    """Score every person on fixed item parameters.

    Parameters
    ----------
    items
        A table like `fit.items`, or its file: item, a, b, and optionally c (0) and D (1).
        Items are matched by name.
    estimator
        "eap" or "map", under a normal population; "ml"; or Warm's "wml".
    flags
        Flagged responses are left out, which is effort-moderated scoring.
    bounds
        The range of ML, WML and MAP; by default four population SDs either side of 0.

    Returns
    -------
    DataFrame
        By id, in input order: theta, se, status, n_scored and n_correct. With nothing to
        score, EAP and MAP give the population's mean and SD, and ML and WML give NaN.

    Examples
    --------
    >>> import bayes_rg as brg
    >>> items = pd.DataFrame({"item": ["x", "y"], "a": 1.0, "b": [0.0, 2.0]})
    >>> data = brg.read(pd.DataFrame({"id": "007", "item": ["y", "x"], "resp": [0, 1]}))
    >>> float(score(data, items, "ml").loc["007", "theta"].round(3))
    1.0
    """
    require_responses(data)
    estimator = choose("estimator", estimator, ability.ESTIMATORS)
    rapid = rapid_rows(flags, data)
    bank = read_items(items, data.item_ids)
    patterns, sd = data.patterns(~rapid, bank.usable), bank.population_sd
    if estimator == "eap":
        if bounds is not None:
            raise InputError("EAP has no bounds; they apply to 'ml', 'wml' and 'map'.")
        (theta, se), at_bound = ability.eap(bank.params, patterns), None
    else:
        limits = DEFAULT_BOUNDS if bounds is None else _in_sds(bounds, sd)
        theta, se = ability.mode(bank.params, patterns, estimator, limits)
        at_bound = np.isin(theta, limits)
    table = person_table(data, rapid, bank.usable, (theta * sd, se * sd), at_bound)
    if not bank.usable.all():
        aside = listing(data.item_ids[~bank.usable])
        message = f"Not scored, because the fit set them aside: item {aside}."
        warnings.warn(message, DataWarning, stacklevel=2)
    if bank.converged is False:
        message = "These item parameters come from a fit that did not converge."
        warnings.warn(message, ConvergenceWarning, stacklevel=2)
    return table if bank.converged is None else table.assign(converged=bank.converged)


def _in_sds(bounds: tuple[float, float], sd: float) -> tuple[float, float]:
    if np.shape(bounds) != (2,) or not np.isfinite(bounds).all() or bounds[0] >= bounds[1]:
        raise InputError(f"bounds must be two finite numbers, the lower first, not {bounds!r}.")
    return bounds[0] / sd, bounds[1] / sd
