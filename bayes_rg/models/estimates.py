"""What each model's estimation returns, and the item table made of it."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from bayes_rg.core.compiled import Floats
from bayes_rg.models.preparing import Setup
from bayes_rg.results.convergence import Convergence

if TYPE_CHECKING:
    import xarray as xr


@dataclass(frozen=True)
class Estimates:
    """Results for the usable items and for all people.

    `items` holds columns such as a and a_sd; `remarks` replaces the status of some items.
    The fields after `trace` are those of the larger models.
    """

    items: dict[str, Floats]
    persons: pd.DataFrame
    loglik: float
    convergence: Convergence
    population_sd: float = 1.0
    remarks: dict[int, str] = field(default_factory=dict)
    trace: "xr.DataTree | None" = None
    p_rapid: Floats | None = None
    p_rapid_blind: Floats | None = None
    population: pd.DataFrame | None = None
    settings: dict[str, Any] = field(default_factory=dict)


def item_table(setup: Setup, found: Estimates) -> pd.DataFrame:
    """Every item, with NaN parameters for those set aside."""
    data, usable = setup.data, setup.usable
    values = np.full((len(found.items), data.n_items), np.nan)
    values[:, usable] = list(found.items.values())
    columns = dict(zip(found.items, values, strict=True))
    status = setup.item_status.copy()
    status[np.flatnonzero(usable)[list(found.remarks)]] = list(found.remarks.values())
    labels = {"family": data.family, "testlet": data.testlet}
    if setup.structure.anchors is not None:
        labels["anchor"] = np.isin(
            np.arange(data.n_items), np.flatnonzero(usable)[setup.structure.anchored]
        )
    table = {
        **{name: columns.pop(name) for name in "abc"},
        "D": float(setup.model.D),
        **({"population_sd": found.population_sd} if setup.model.unit_slope else {}),
        **columns,
        **{name: values for name, values in labels.items() if values is not None},
        "n": data.by_item(data.answered & ~setup.rapid).astype(int),
        "status": status,
        "converged": found.convergence.converged,
    }
    return pd.DataFrame(table, data.item_ids)
