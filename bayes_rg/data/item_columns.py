"""What is known of each item, from a column of the data or from elsewhere."""

from pathlib import Path
from typing import Any

import numpy as np

from bayes_rg.core.compiled import Floats
from bayes_rg.data.by_item import PerItem, match_items, per_item, reject_items
from bayes_rg.data.formats import open_table
from bayes_rg.data.keys import Key
from bayes_rg.data.layouts import Layout
from bayes_rg.data.tables import folded
from bayes_rg.errors import InputError


def _is_column(layout: Layout, given: object, name: str) -> bool:
    if not isinstance(given, str) or (layout.rows.find(given) is None and Path(given).is_file()):
        return False
    if layout.rows.find(given) is None:
        if Path(given).suffix or layout.people is not layout.rows:
            raise InputError(f"{name} is {given!r}, which is neither a column by item nor a file.")
        layout.rows.column(given)
    return True


def numbers(layout: Layout, given: Any, name: str) -> Floats | None:
    """A number for each item, from a column, or from what `per_item` takes."""
    if _is_column(layout, given, name):
        return layout.rows.constant_within(given, layout.rows.numbers(given), layout.item, "item")
    return None if given is None else per_item(given, name, layout.item_ids)


def labels(layout: Layout, given: Any, name: str) -> np.ndarray | None:
    """A label for each item, from a column or a table."""
    if given is None:
        return None
    if _is_column(layout, given, name):
        return layout.rows.category_within(given, layout.item, "item")
    table = open_table(given, ["item", name], f"the {name} table")
    codes, names = table.categories(name)
    return names.take(codes[match_items(table, layout.item_ids)]).to_numpy()


def n_options(layout: Layout, given: PerItem | None, key: Key | None) -> Floats | None:
    """Each item's options, as given or from the key; 0 for a constructed response."""
    options = numbers(layout, given, "n_options")
    if options is None and key is not None and key.n_options is not None:
        options = (
            key.n_options.groupby(folded).first().reindex(layout.item_ids.map(folded)).to_numpy()
        )
    if options is not None:
        options = np.nan_to_num(options)
        valid = (options % 1 == 0) & (options >= 0) & (options != 1)
        reject_items(~valid, layout.item_ids, options, "n_options must be 0, or 2 or more")
    return options


def chance(
    layout: Layout, given: PerItem | None, options: Floats | None, both: bool
) -> Floats | None:
    """Each item's chance rate, as given or from its options."""
    if given is not None and both:
        raise InputError("Give chance or n_options, not both.")
    rates = numbers(layout, given, "chance")
    if rates is None:
        return None if options is None else (options > 0) / np.maximum(options, 1)
    valid = (rates >= 0) & (rates < 1)
    reject_items(~valid, layout.item_ids, rates, "chance must be at least 0 and below 1")
    return rates
