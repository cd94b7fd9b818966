"""bayes_rg.score."""

import warnings

import numpy as np
import pandas as pd

from bayes_rg.core import ability
from bayes_rg.data.items import ItemParameters, Items, read_items
from bayes_rg.data.responses import Responses, require_responses
from bayes_rg.errors import ConvergenceWarning, DataWarning, InputError, choose, listing
from bayes_rg.guessing.flags import Flags, rapid_rows
from bayes_rg.results.fit import Fit
from bayes_rg.scoring.mixture import score_with_mixture
from bayes_rg.scoring.persons import person_table


def score(
    data: Responses,
    items: Items | Fit,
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
        Items are matched by name. The result of `read_items` or a `Fit` stands for its items. A
        mixture's also weighs each answer by its time, and returns the columns of its `persons`.
    estimator
        "eap" or "map", under a normal population; "ml"; Warm's "wml"; or "huber", which is ML
        with less weight on items far from the ability, for guessing that cannot be flagged.
    flags
        Flagged responses are left out, which is effort-moderated scoring.
    bounds
        The range of all but EAP; by default four population SDs either side of 0.

    Returns
    -------
    DataFrame
        By id, in input order: theta, se, status, n_scored and n_correct. With nothing to
        score, EAP and MAP give the population's mean and SD, and the others give NaN.

    Examples
    --------
    >>> import bayes_rg as brg
    >>> items = pd.DataFrame({"item": ["x", "y"], "a": 1.0, "b": [0.0, 2.0]})
    >>> data = brg.read(pd.DataFrame({"id": "007", "item": ["y", "x"], "resp": [0, 1]}))
    >>> float(score(data, items, "ml").loc["007", "theta"].round(3))
    1.0
    """
    estimator = choose("estimator", estimator, ability.ESTIMATORS)
    if estimator == "eap" and bounds is not None:
        raise InputError("EAP has no bounds; they apply to the other estimators.")
    bank = open_bank(data, items)
    if isinstance(items, Fit) and items.p_rapid_blind is not None:
        if estimator != "eap" or flags is not None:
            raise InputError(
                "A mixture scores by EAP and finds the guesses itself. For another estimator or "
                "your own flags, score on its item table."
            )
        table = score_with_mixture(data, items, bank)
    else:
        table = _on_curves(data, bank, estimator, flags, bounds)
    return marked(table, data, bank)


def open_bank(data: Responses, items: Items | Fit) -> ItemParameters:
    """The parameters of the data's items."""
    require_responses(data)
    return read_items(items.bank if isinstance(items, Fit) else items, data.item_ids)


def marked(table: pd.DataFrame, data: Responses, bank: ItemParameters) -> pd.DataFrame:
    """Results on these items, with warnings of any set aside, and whether their fit converged."""
    if not bank.usable.all():
        aside = listing(data.item_ids[~bank.usable])
        message = f"Not scored, because the fit set them aside: item {aside}."
        warnings.warn(message, DataWarning, stacklevel=3)
    if bank.converged is False:
        message = "These item parameters come from a fit that did not converge."
        warnings.warn(message, ConvergenceWarning, stacklevel=3)
    return table if bank.converged is None else table.assign(converged=bank.converged)


def _on_curves(
    data: Responses,
    bank: ItemParameters,
    estimator: str,
    flags: Flags | None,
    bounds: tuple[float, float] | None,
) -> pd.DataFrame:
    rapid = rapid_rows(flags, data)
    patterns, sd = data.patterns(rapid, bank.usable, share=False), bank.population_sd
    params = bank.params.copy()  # numba would compile again for a read-only array
    if estimator == "eap":
        (theta, se), at_bound = ability.eap(params, patterns), None
    else:
        limits = standard_bounds(bounds, sd)
        theta, se = ability.mode(params, patterns, estimator, limits)
        at_bound = (theta == limits[0]) | (theta == limits[1])
    return person_table(data, rapid, patterns, (theta * sd, se * sd), at_bound)


def standard_bounds(bounds: tuple[float, float] | None, sd: float) -> tuple[float, float]:
    """The range of ML, WML and MAP in population SDs."""
    if bounds is None:
        return ability.DEFAULT_BOUNDS
    if np.shape(bounds) != (2,) or not np.isfinite(bounds).all() or bounds[0] >= bounds[1]:
        raise InputError(f"bounds must be two finite numbers, the lower first, not {bounds!r}.")
    return bounds[0] / sd, bounds[1] / sd
