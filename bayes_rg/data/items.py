"""Item parameter tables: item, a, b, c, D."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from bayes_rg.core.compiled import Bools, Floats
from bayes_rg.core.curves import to_params
from bayes_rg.data.by_item import match_items, reject_items
from bayes_rg.data.exchange import in_our_form
from bayes_rg.data.formats import Source, open_table
from bayes_rg.data.tables import Table, as_list, folded
from bayes_rg.errors import InputError, choose, count
from bayes_rg.frozen import Frozen

# The start of the status of an item that a fit left without parameters.
SET_ASIDE = "set aside"
SUMMARY_ROWS = ("total", "sum", "mean", "average", "sd")


@dataclass(frozen=True, eq=False, repr=False)
class ItemParameters(Frozen):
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

    def __repr__(self) -> str:
        return f"Parameters of {count(len(self.params), 'item')}"

    def to_frame(self) -> pd.DataFrame:
        """a, b, c and D of the usable items, as the table stated them."""
        return pd.DataFrame(self.stated, self.item_ids[self.usable], ["a", "b", "c", "D"])


type Items = Source | ItemParameters


def read_items(source: Items, item_ids: Sequence[Any] | pd.Index | None = None) -> ItemParameters:
    """Read and check an item table, or of it the items named.

    Scoring takes the result in place of the table. That spares each call the checks, which on a
    few hundred people take longer than the scores.
    """
    if not isinstance(item_ids, pd.Index | None):
        item_ids = pd.Index(as_list(item_ids), name="item")
    if isinstance(source, ItemParameters):
        if item_ids is None or source.item_ids.equals(item_ids):
            return source
        table = source.table
    else:
        if isinstance(source, pd.DataFrame):  # either way a copy, which later edits leave alone
            source = (
                source.rename_axis("item") if _named_by_index(source) else source.copy(deep=False)
            )
        table = in_our_form(open_table(source, [("a", "a1"), ("b", "d")], "the item table"))
    if item_ids is None:
        item_ids = table.labels("item")[1].rename("item")
        table.reject(
            table.column("item").map(folded).isin(SUMMARY_ROWS).to_numpy(),
            lambda _: "this looks like a summary of the other rows. Remove it, or rename the item.",
        )
    rows = match_items(table, item_ids)
    if not np.array_equal(rows, np.arange(len(table.frame))):
        table = replace(table, frame=table.frame.take(rows))
    return _checked(table, item_ids)


def _checked(table: Table, item_ids: pd.Index) -> ItemParameters:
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
    """Whether the index holds item names, and does not say so. Bare row numbers do not."""
    index = frame.index
    if index.name == "item" or index.nlevels > 1:  # `open_table` makes columns of these
        return False
    numbered = index.name is None and pd.api.types.is_integer_dtype(index)
    return not numbered and "item" not in map(folded, frame.columns)


def export_items(items: Source, program: str) -> pd.DataFrame:
    """An item table for R, with D and any population SD folded in.

    "mirt" gives a1, d, g and u, and "catr" gives a, b, c and d for its default of D = 1. Abilities
    on either are standard normal. Items that a fit set aside keep an empty row.

    Examples
    --------
    >>> export_items(pd.DataFrame({"item": ["x"], "a": 2.0, "b": 0.5}), "mirt").to_dict("records")
    [{'a1': 2.0, 'd': -1.0, 'g': 0.0, 'u': 1.0}]
    """
    bank = read_items(items)
    slope, intercept, lower = bank.params.T
    forms = {
        "mirt": {"a1": slope, "d": intercept, "g": lower, "u": 1.0},
        "catr": {"a": slope, "b": -intercept / slope, "c": lower, "d": 1.0},
    }
    table = pd.DataFrame(forms[choose("program", program, forms)], bank.item_ids[bank.usable])
    table = table.reindex(bank.item_ids)
    return table.assign(converged=False) if bank.converged is False else table
