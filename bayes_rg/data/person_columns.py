"""Columns that describe people: the sampling weight, and those carried to the results."""

from typing import Any

import numpy as np
import pandas as pd

from bayes_rg.core.compiled import Floats
from bayes_rg.data.layouts import Layout
from bayes_rg.data.tables import as_list, first_rows

# Columns of `Responses.to_frame`, which say nothing of a person even if they never vary.
OWN_COLUMNS = ("status", "time_status", "position", "rt")


def read_weights(layout: Layout, column: str) -> Floats:
    """Each person's sampling weight."""
    table, weights = layout.people, layout.people.numbers(column)
    table.reject(
        ~(weights >= 0),
        lambda row: (
            f"{column!r} is '{table.column(column).iloc[row]}'. A weight must be 0 or more."
        ),
    )
    table.reject(
        np.full(len(weights), not weights.any()), lambda _: f"{column!r} is 0 for everyone."
    )
    return table.constant_within(column, weights, layout.owner, "person")


def carried_columns(layout: Layout, keep: Any) -> pd.DataFrame | None:
    """The columns named, or if none are, every unused one that is constant within each person."""
    table, owner, found = layout.people, layout.owner, {}
    first = first_rows(owner)
    spare = [
        name for name in layout.spare if name not in OWN_COLUMNS and layout.spare.count(name) == 1
    ]
    for name in spare if keep is None else as_list(keep):
        column = table.column(name)
        if column.dtype.kind in "biuf":
            column = column.astype(float) if column.hasnans else pd.Series(column.to_numpy())
        else:
            column = column.astype(str).str.strip().replace("", np.nan)
        codes = pd.factorize(column)[0]
        if keep is not None:
            table.constant_within(name, codes, owner, "person")
        elif column.isna().all() or (codes != codes[first][owner]).any():
            continue
        found[str(name)] = column.iloc[first].set_axis(layout.person_ids.rename("id"))
    return pd.DataFrame(found) if found else None
