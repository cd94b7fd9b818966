"""Estimates against known truth."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import ndtri

from bayes_rg.data.formats import Source
from bayes_rg.data.items import read_items
from bayes_rg.data.simulation import Simulation
from bayes_rg.diagnostics import linking
from bayes_rg.diagnostics.draws import require_fit
from bayes_rg.errors import InputError
from bayes_rg.frozen import Frozen
from bayes_rg.results.fit import Fit


@dataclass(frozen=True, eq=False, repr=False)
class Recovery(Frozen):
    """`values` has each parameter's true value, estimate and interval, on the true scale.

    `scale` is the A and B that took the fit there, as A theta + B.
    """

    values: pd.DataFrame
    scale: tuple[float, float]
    converged: bool

    @property
    def summary(self) -> pd.DataFrame:
        """By kind of parameter: n, bias, RMSE, correlation, and the coverage of the intervals."""
        rows = {}
        for name, own in self.values.groupby("parameter", sort=False):
            error, spans = own["estimate"] - own["true"], own.dropna()
            varies = min(own["true"].nunique(), own["estimate"].nunique()) > 1
            rows[name] = {
                "n": len(own),
                "bias": error.mean(),
                "rmse": np.sqrt((error**2).mean()),
                "correlation": own["estimate"].corr(own["true"]) if varies else np.nan,
                "coverage": spans["true"].between(spans["lower"], spans["upper"]).mean(),
            }
        table = pd.DataFrame.from_dict(rows, "index").rename_axis("parameter")
        return table.assign(converged=self.converged)

    def __repr__(self) -> str:
        warning = "" if self.converged else "The fit DID NOT CONVERGE.\n"
        return warning + self.summary.drop(columns="converged").round(3).to_string()


def recovery(
    fit: Fit,
    truth: Simulation | Source,
    theta: pd.Series | None = None,
    *,
    link: bool = True,
    level: float = 0.95,
) -> Recovery:
    """Compare a fit with the values that generated its data.

    Parameters
    ----------
    truth, theta
        A `Simulation`, or the true item table and optionally the true abilities by id.
    link
        Put the fit on the true scale first; see `bayes_rg.link`.
    level
        Of the intervals: posterior quantiles for items under MCMC, and otherwise normal ones.

    Examples
    --------
    >>> import bayes_rg as brg
    >>> sim = brg.simulate(guessing=None, seed=1)
    >>> list(recovery(brg.fit(brg.IRT(), sim.data, "map"), sim).summary.index)
    ['a', 'b', 'c', 'theta']
    """
    require_fit(fit)
    if not 0 < level < 1:
        raise InputError(f"level must be between 0 and 1, not {level!r}.")
    if isinstance(truth, Simulation):
        truth, theta = truth.items, truth.persons["theta"]
    items, ends = fit.items.dropna(subset="a"), np.array([1 - level, 1 + level]) / 2
    true = read_items(truth, items.index).to_frame().reindex(items.index)
    A, B = linking.link(items, truth) if link else (1.0, 0.0)
    moves = {
        "a": ((items["D"] / true["D"]).to_numpy() / A, 0.0),
        "b": (A, B),
        "c": (1.0, 0.0),
        "theta": (A, B),
    }
    found = {
        name: (true[name], items[name], items.filter(regex=f"^{name}_s[de]$").max(axis=1))
        for name in "abc"
    }
    if theta is not None:
        found["theta"] = (fit.data.person_column(theta), fit.persons["theta"], fit.persons["se"])
    parts = {}
    for name, (known, estimate, sd) in found.items():
        if name == "c" and not (known.any() or estimate.any()):
            continue
        limits = estimate.to_numpy() + ndtri(ends)[:, None] * sd.to_numpy(float)
        if fit.trace is not None and name != "theta":
            limits = np.quantile(fit.trace["posterior"][name].to_numpy(), ends, axis=(0, 1))
        moved = moves[name][0] * np.vstack([estimate, limits]) + moves[name][1]
        table = pd.DataFrame(moved.T, estimate.index, ["estimate", "lower", "upper"])
        parts[name] = table.assign(true=known).dropna(subset=["true", "estimate"])
    return Recovery(pd.concat(parts, names=["parameter", "name"]), (A, B), fit.converged)
