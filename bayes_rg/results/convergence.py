"""The convergence verdict of a fit."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from bayes_rg.errors import count

if TYPE_CHECKING:
    import xarray as xr

HIGHEST_RHAT = 1.01
LOWEST_ESS = 400


@dataclass(frozen=True)
class Convergence:
    """Whether a fit can be trusted.

    Attributes
    ----------
    problems
        What failed; empty if the fit converged.
    max_rhat, min_ess, divergences
        For MCMC: the worst rank-normalised R-hat and bulk ESS, and the divergent draws.
    attempts
        For MCMC: a line for each run, of which the last is kept.
    """

    problems: tuple[str, ...] = ()
    max_rhat: float | None = None
    min_ess: float | None = None
    divergences: int | None = None
    attempts: tuple[str, ...] = ()

    @property
    def converged(self) -> bool:
        return not self.problems

    def __str__(self) -> str:
        if self.problems:
            return f"DID NOT CONVERGE: {'; '.join(self.problems)}."
        if self.max_rhat is None:
            return "Converged."
        return (
            f"Converged: R-hat at most {self.max_rhat:.3f}, bulk ESS at least "
            f"{self.min_ess:,.0f}, no divergences."
        )


def judge_draws(trace: "xr.DataTree", names: Iterable[str]) -> Convergence:
    """Check R-hat, bulk ESS and divergences over the named variables."""
    from arviz_stats.base import array_stats

    labels, columns = [], []
    for name in names:
        variable = trace["posterior"].to_dataset()[name]
        cells = variable.to_numpy().reshape(*variable.shape[:2], -1)
        axes = [variable[dim].to_numpy() for dim in variable.dims[2:]]
        for k, place in enumerate(np.ndindex(variable.shape[2:])):
            if np.ptp(cells[:, :, k]) != 0:  # a fixed parameter has nothing to converge to
                where = ", ".join(str(axis[i]) for axis, i in zip(axes, place, strict=True))
                labels.append(f"{name}[{where}]" if where else name)
                columns.append(cells[:, :, k])
    divergences = int(trace["sample_stats"]["diverging"].sum())
    if not columns:
        return Convergence(("no parameter moved",), divergences=divergences)
    draws = np.stack(columns)
    if len(draws[0]) == 1:  # one chain is judged by its halves
        draws = draws[:, 0, : draws.shape[2] // 2 * 2].reshape(len(draws), 2, -1)
    with np.errstate(all="ignore"):
        rhat = np.nan_to_num(array_stats.rhat(draws), nan=np.inf, posinf=np.inf)
        ess = np.nan_to_num(array_stats.ess(draws, method="bulk"), nan=0.0)
    problems = []
    if rhat.max() > HIGHEST_RHAT:
        problems.append(f"R-hat is {rhat.max():.3f} for {labels[rhat.argmax()]} (limit 1.01)")
    if ess.min() < LOWEST_ESS:
        problems.append(f"bulk ESS is {ess.min():.0f} for {labels[ess.argmin()]} (needs 400)")
    if divergences:
        problems.append(count(divergences, "divergence"))
    return Convergence(tuple(problems), float(rhat.max()), float(ess.min()), divergences)
