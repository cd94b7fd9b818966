"""Item parameter tables: item, a, b, c, D."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from bayes_rg.core.compiled import Bools, Floats
from bayes_rg.core.curves import to_params
from bayes_rg.data.tables import Source, Table, match_items, open_table, reject_items
from bayes_rg.errors import InputError

# The start of the status of an item that a fit left without parameters.
SET_ASIDE = "set aside"
OTHER_NAMES_OF_C = ("g", "guess", "guessing", "gamma")


@dataclass(frozen=True)
class ItemParameters:
    """Checked parameters. `params` covers the `usable` items, in a standard normal population.

    `table` holds the source's row for each of `item_ids`.
    """

    item_ids: pd.Index
    usable: Bools
    params: Floats
    population_sd: float
    converged: bool | None
    stated: Floats
    table: Table

    def to_frame(self) -> pd.DataFrame:
        """a, b, c and D of the usable items, as the table stated them."""
        return pd.DataFrame(self.stated, self.item_ids[self.usable], ["a", "b", "c", "D"])


def read_items(source: Source, item_ids: pd.Index | None = None) -> ItemParameters:
    """Read the parameters of `item_ids`, matched by name, or of every item in the table."""
    if isinstance(source, pd.DataFrame) and _named_by_index(source):
        source = source.rename_axis("item")
    table = open_table(source, ["item", "a", "b"], "the item table")
    if item_ids is None:
        item_ids = table.labels("item")[1].rename("item")
    table = replace(table, frame=table.frame.iloc[match_items(table, item_ids)], key="item")
    _reject_ambiguous(table)

    def numbers(name: str, default: float) -> Floats:
        absent = table.find(name) is None
        return np.full(len(item_ids), default) if absent else table.numbers(name)

    a, b = table.numbers("a"), table.numbers("b")
    c, D, sd = numbers("c", 0.0), numbers("D", 1.0), numbers("population_sd", 1.0)
    usable = np.ones(len(a), bool)
    if table.find("status") is not None:
        aside = table.column("status").astype(str).str.startswith(SET_ASIDE).to_numpy(dtype=bool)
        usable = ~(aside & np.isnan(a))
    if not usable.any():
        raise InputError(f"None of these items has parameters in {table.name}.")
    common_sd = float(sd[usable][0])
    for values, valid, rule in (
        (a, np.abs(a) > 0, "a must be a number other than 0"),
        (b, ~np.isnan(b), "b must be a number"),
        (c, (c >= 0) & (c < 1), "c must be at least 0 and below 1"),
        (D, D > 0, "D must be a positive number"),
        (sd, (sd > 0) & (sd == common_sd), "population_sd must be one positive number"),
    ):
        reject_items(usable & ~valid, item_ids, values, f"In {table.name}, {rule}")
    params = to_params(a * common_sd, b / common_sd, c, D)[usable]
    converged = (
        None if table.find("converged") is None else not (numbers("converged", 1) == 0).any()
    )
    stated = np.column_stack([a, b, c, D])[usable]
    return ItemParameters(item_ids, usable, params, common_sd, converged, stated, table)


def _named_by_index(frame: pd.DataFrame) -> bool:
    """Whether the index holds item names. Bare row numbers do not."""
    has_column = any(str(column).strip().lower() == "item" for column in frame.columns)
    numbered = frame.index.name is None and pd.api.types.is_integer_dtype(frame.index)
    return not has_column and not numbered and frame.index.nlevels == 1


def _reject_ambiguous(table: Table) -> None:
    """Refuse columns of other programs that would otherwise be misread or ignored."""
    for name in OTHER_NAMES_OF_C:
        if table.find("c") is None and table.find(name) is not None:
            raise InputError(f"If {name!r} in {table.name} is the lower asymptote, rename it 'c'.")
    if "d" in table.frame.columns:
        d = table.numbers("d")
        if not ((d == 1).all() or ((d == d[0]).all() and 1.6 < d[0] < 1.8)):
            raise InputError(
                f"Column 'd' in {table.name} is ambiguous: catR's upper asymptote and mirt's "
                "intercept are not supported, and the scaling constant is spelt 'D'."
            )
    if table.find("u") is not None and (table.numbers("u") < 1).any():
        raise InputError(f"Column 'u' in {table.name} holds upper asymptotes; only 1 is supported.")
