"""Fit: the result of fitting a model."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import pandas as pd

from bayes_rg.core.compiled import Floats
from bayes_rg.data.items import ItemParameters, read_items
from bayes_rg.data.responses import Responses
from bayes_rg.errors import count, listing
from bayes_rg.files import FilePath
from bayes_rg.frozen import Frozen
from bayes_rg.results.convergence import Convergence

if TYPE_CHECKING:
    import xarray as xr

# A mixture classes a response as rapid if its p_rapid is above this.
LIKELY = 0.5


@dataclass(frozen=True, eq=False, repr=False)
class Fit(Frozen):
    """A fitted model.

    Attributes
    ----------
    items
        By item: a, b, c, D, their uncertainty, n, status and converged. ML has standard errors
        (`a_se`, ...); MAP and MCMC have posterior SDs (`a_sd`, ...).
    persons
        By id, in input order: theta (the posterior mean), se, status, counts and converged.
    p_rapid
        For each row of `data`, the probability that the model gives to a rapid guess.
    trace
        The draws as an ArviZ DataTree; None for ML and MAP.
    loglik
        The marginal log-likelihood of the answers, at the estimates in `items`. A mixture's
        covers the log times too, so it cannot be compared with the other models'.
    settings
        The model, its priors and the options of the fit.
    population
        For `Mixture`, `RandomDifficulty` and a fit with anchors, the parameters of no one item or
        person: estimate, sd and 95% interval.
    p_rapid_blind
        For a mixture, `p_rapid` judged without the row's own score.
    """

    data: Responses
    items: pd.DataFrame
    persons: pd.DataFrame
    p_rapid: Floats
    trace: "xr.DataTree | None"
    loglik: float
    convergence: Convergence
    settings: Mapping[str, Any]
    population: pd.DataFrame | None = None
    p_rapid_blind: Floats | None = None

    @property
    def converged(self) -> bool:
        return self.convergence.converged

    @cached_property
    def bank(self) -> ItemParameters:
        """`items`, as `bayes_rg.read_items` would give them."""
        return read_items(self.items, self.data.item_ids)

    @property
    def scale(self) -> tuple[float, float]:
        """The population's mean and SD: 0 and 1, unless anchors or a unit slope set the scale."""
        if self.population is not None and "anchor" in self.items:
            mean, sd = self.population["estimate"][["ability_mean", "ability_sd"]]
            return mean, sd
        return 0.0, self.bank.population_sd

    @property
    def responses(self) -> pd.DataFrame:
        """The data's rows, with p_rapid and converged."""
        blind = {} if self.p_rapid_blind is None else {"p_rapid_blind": self.p_rapid_blind}
        return self.data.to_frame().assign(p_rapid=self.p_rapid, **blind, converged=self.converged)

    @property
    def name(self) -> str:
        """Such as "effort-moderated (3pl, MCMC)"."""
        spec = self.settings["spec"]
        return f"{spec['model']} ({spec['curve']}, {self.settings['method'].upper()})"

    @property
    def notes(self) -> list[str]:
        """Sentences that name the items whose status is not "ok"."""
        status = self.items["status"]
        return [
            f"{count(len(names), 'item')} ({listing(names.index)}): {kind}."
            for kind, names in status[status != "ok"].groupby(status, sort=False)
        ]

    def save(self, path: FilePath) -> None:
        """Write draws, data, tables and settings to one netCDF file, for `bayes_rg.load`."""
        from bayes_rg.results.storage import save

        save(self, path)

    def __repr__(self) -> str:
        head = (
            f"Fit of {self.name} to {count(self.data.n_persons, 'person')} and "
            f"{count(self.data.n_items, 'item')}; log-likelihood {self.loglik:,.2f}"
        )
        weights = {
            True: ["It uses the sampling weights."],
            False: ["It ignores the sampling weights."],
        }
        used = weights[self.settings["weighted"]] if "weighted" in self.settings else []
        return "\n  ".join([head, str(self.convergence), *self.notes, *used])
