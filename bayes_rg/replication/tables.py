"""From records of replications to tidy tables with Monte Carlo errors."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from bayes_rg.errors import InputError
from bayes_rg.frozen import Frozen
from bayes_rg.replication.design import Study
from bayes_rg.replication.journal import Record

if TYPE_CHECKING:
    import xarray as xr

MC_ERROR = "_mc_error"


@dataclass(frozen=True, eq=False, repr=False)
class Replications(Frozen):
    """A study's results.

    Attributes
    ----------
    replications
        Every row returned: its factors, replication, labels, outcomes and `converged`.
    conditions
        A row for each condition and label: `n_converged`, and `n_failed` fits that did not or
        raised an error; then each outcome's mean over the converged, and its Monte Carlo error.
    errors
        The replications that raised an error, with its message.
    labels, outcomes
        The names of the factors and other labels, and of the outcomes.
    """

    study: Study
    replications: pd.DataFrame
    conditions: pd.DataFrame
    errors: pd.DataFrame
    labels: tuple[str, ...]
    outcomes: tuple[str, ...]

    @property
    def converged(self) -> pd.DataFrame:
        """The rows of `replications` that count."""
        return self.replications[self.replications["converged"]]

    def to_xarray(self) -> "xr.Dataset":
        """`conditions`, with a dimension for each label."""
        return self.conditions.set_index(list(self.labels)).to_xarray()


def tabulate(study: Study, records: list[Record]) -> Replications:
    """Build the tables."""
    design = pd.DataFrame(study.conditions)
    good = [record for record in records if "rows" in record]
    bad = [record for record in records if "error" in record]
    sizes = [len(next(iter(record["rows"].values()), [])) for record in good]
    names = dict.fromkeys(name for record in good for name in record["rows"])
    rows = pd.DataFrame(
        {
            name: [
                v for r, n in zip(good, sizes, strict=True) for v in r["rows"].get(name, [None] * n)
            ]
            for name in names
        }
    )
    converged = rows.pop("converged").ne(False) if "converged" in rows else True
    keys = [k for k in rows if k in study.keys or rows[k].map(type).eq(str).any()]
    outcomes = [name for name in rows if name not in keys]
    if not outcomes:
        raise InputError("The study's function returned no numbers.")

    def placed(some: list[Record], repeats: list[int] | int) -> pd.DataFrame:
        where = [[record["condition"], record["replication"]] for record in some]
        condition, replication = np.repeat(np.array(where, int).reshape(-1, 2), repeats, axis=0).T
        return design.iloc[condition].assign(replication=replication).reset_index(drop=True)

    table = pd.concat([placed(good, sizes), rows[keys], rows[outcomes].astype(float)], axis=1)
    table["converged"] = converged
    labels = [*design, *keys]
    if table.duplicated([*labels, "replication"]).any():
        raise InputError("Rows of one replication need labels: text, or columns named in keys=.")
    errors = placed(bad, 1).assign(error=[record["error"] for record in bad])
    conditions = _summarise(table, design, errors, labels, outcomes)
    return Replications(study, table, conditions, errors, tuple(labels), tuple(outcomes))


def _summarise(
    table: pd.DataFrame,
    design: pd.DataFrame,
    errors: pd.DataFrame,
    labels: list[str],
    outcomes: list[str],
) -> pd.DataFrame:
    counted = table.assign(**{name: table[name].where(table["converged"]) for name in outcomes})
    groups, factors = counted.groupby(labels, sort=False, dropna=False), list(design)
    counts = groups["converged"].agg(n_converged="sum", n_failed="size")
    counts["n_failed"] -= counts["n_converged"]
    means, spread = groups[outcomes].mean(), groups[outcomes].sem().add_suffix(MC_ERROR)
    found = design.merge(pd.concat([counts, means, spread], axis=1).reset_index(), "left", factors)
    raised = errors.groupby(factors).size().rename("raised").reset_index()
    extra = found[factors].merge(raised, "left", factors)["raised"].fillna(0)
    return found.assign(
        n_converged=found["n_converged"].fillna(0).astype(int),
        n_failed=(found["n_failed"].fillna(0) + extra).astype(int),
    )
