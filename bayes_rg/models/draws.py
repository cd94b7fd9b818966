"""Posterior draws as plain arrays, and their summaries."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from bayes_rg.core.compiled import Floats
from bayes_rg.core.curves import to_params
from bayes_rg.errors import InputError, listing
from bayes_rg.results.convergence import Convergence

if TYPE_CHECKING:
    import xarray as xr

# Draws of the items over which each person's posterior is averaged.
SCORING_DRAWS = 500

# By name, values whose first axis is the draw.
type Draws = dict[str, Floats]


def flattened(posterior: "xr.Dataset", most: int | None = None) -> Draws:
    """The chains end to end, or at `most` this many evenly spaced draws. People are left out."""
    if absent := [k for k in "abc" if k not in posterior or "item" not in posterior[k].dims]:
        raise InputError(f"The PyMC model needs {listing(absent)} with the dimension 'item'.")
    n = posterior.sizes["chain"] * posterior.sizes["draw"]
    chosen = np.linspace(0, n - 1, min(n, most or n)).astype(int)
    return {
        str(name): values.to_numpy().reshape(n, *values.shape[2:])[chosen]
        for name, values in posterior.items()
        if "id" not in values.dims
    }


def one_draw(draws: Draws, s: int) -> Draws:
    """The values of draw `s`, going round if there are fewer."""
    return {name: values[s % len(values)] for name, values in draws.items()}


def each_draw(draws: Draws) -> Iterator[Draws]:
    """The values of each draw in turn."""
    return (one_draw(draws, s) for s in range(len(draws["a"])))


def standardised(draws: Draws, *, anchored: bool, unit_slope: bool = False) -> Draws:
    """With a and b moved from the scale of any anchors or unit slope to the standard one."""
    mean, sd = np.zeros(1), draws["population_sd"] if unit_slope else np.ones(1)
    if anchored:
        mean, sd = draws["ability_mean"], draws["ability_sd"]
    return draws | {"a": draws["a"] * sd[:, None], "b": (draws["b"] - mean[:, None]) / sd[:, None]}


def curves(draws: Draws, D: float) -> Floats:
    """The params (..., J, 3) of one draw or of many."""
    return to_params(draws["a"], draws["b"], draws["c"], D)


def sampled(posterior: "xr.Dataset", name: str) -> tuple[Floats, Floats]:
    """The mean and SD of a trait that the model samples for each person."""
    draws = posterior[name].to_numpy()
    return draws.mean(axis=(0, 1)), draws.std(axis=(0, 1), ddof=1)


def summarise_items(
    centre: "xr.Dataset", names: tuple[str, ...], around: "xr.Dataset"
) -> dict[str, Floats]:
    """Variables by item: means over the draws in `centre`, and SDs over those in `around`."""
    means, sds = {}, {}
    for name in names:
        draws, first = centre[name].to_numpy(), centre[name].to_numpy()[0, 0]
        means[name] = first + (draws - first).mean(axis=(0, 1))  # fixed values stay exact
        sds[f"{name}_sd"] = (around[name].to_numpy() - first).std(axis=(0, 1), ddof=1)
    return means | sds


def summarise_population(
    centre: "xr.Dataset", around: "xr.Dataset", verdict: Convergence
) -> pd.DataFrame:
    """Every parameter that belongs to no item, family or person, with its 95% interval."""
    rows = {}
    for name, variable in around.items():
        if variable.ndim <= 3 and not {"item", "family", "id"} & set(variable.dims):
            draws = variable.to_numpy().reshape(np.prod(variable.shape[:2]), -1)
            means = np.ravel(centre[name].to_numpy().mean(axis=(0, 1)))
            labels = [f"[{k}]" for dim in variable.dims[2:] for k in variable[dim].to_numpy()]
            for label, mean, own in zip(labels or [""], means, draws.T, strict=True):
                rows[f"{name}{label}"] = (mean, own.std(), *np.quantile(own, [0.025, 0.975]))
    table = pd.DataFrame(rows, ["estimate", "sd", "lower", "upper"]).T
    return table.rename_axis("parameter").assign(converged=verdict.converged)
