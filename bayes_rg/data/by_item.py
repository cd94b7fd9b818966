"""Values that belong to items, matched by name."""

from collections.abc import Mapping
from os import PathLike
from typing import Any

import numpy as np
import pandas as pd

from bayes_rg.core.compiled import Bools, Floats, Ints
from bayes_rg.data.formats import Source, open_table
from bayes_rg.data.tables import Table
from bayes_rg.errors import InputError, listing

type PerItem = float | Mapping[Any, float] | pd.Series | Source


def match_items(table: Table, item_ids: pd.Index) -> Ints:
    """The table's row for each item, matched by name."""
    codes, names = table.labels("item")
    table.reject(
        pd.Index(codes).duplicated(), lambda row: f"item '{names[codes[row]]}' occurs again."
    )
    if names.equals(item_ids):
        return np.arange(len(names))
    rows = names.astype(str).get_indexer(item_ids.astype(str))
    if (rows < 0).any():
        raise InputError(
            f"There is no row in {table.name} for item {listing(item_ids[rows < 0])}. "
            f"Items are matched by name, and it has {listing(names, 4)}."
        )
    return rows


def per_item(given: object, column: str, item_ids: pd.Index) -> Floats:
    """One number per item, from a number, a mapping or Series by item, or a table."""
    if isinstance(given, int | float | np.number) and not isinstance(given, bool):
        return np.full(len(item_ids), float(given))
    if isinstance(given, Mapping | pd.Series):
        given = pd.DataFrame(list(given.items()), columns=["item", column])
    if not isinstance(given, str | PathLike | pd.DataFrame):
        raise InputError(
            f"Give {column} as a number, a mapping from item to number, or a table with the "
            f"columns 'item' and {column!r}, not as {type(given).__name__}."
        )
    table = open_table(given, ["item", column], f"the {column} table")
    return table.numbers(column)[match_items(table, item_ids)]


def reject_items(bad: Bools, item_ids: pd.Index, values: Floats, rule: str) -> None:
    """Raise, naming the first item whose value breaks a rule."""
    if bad.any():
        first = int(bad.argmax())
        which = "" if bad.all() and len(bad) > 1 else f" (item '{item_ids[first]}')"
        raise InputError(f"{rule}, not {values[first]:g}{which}.")
