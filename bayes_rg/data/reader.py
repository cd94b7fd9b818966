"""Reading a long table of responses."""

import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from bayes_rg.core.compiled import Floats, Ints
from bayes_rg.data.responses import Responses
from bayes_rg.data.tables import Source, Table, open_table, per_item, reject_items
from bayes_rg.errors import DataWarning, InputError, count

type PerItem = float | Mapping[Any, float] | pd.Series | Source


def read(
    source: Source,
    *,
    id: str = "id",
    item: str = "item",
    resp: str = "resp",
    rt: str | None = "rt",
    chance: PerItem | None = None,
    position: str | None = None,
    family: str | None = None,
    testlet: str | None = None,
    group: str | None = None,
    time_limit: PerItem | None = None,
) -> Responses:
    """Read a long table: one row for each item that a person was given.

    Parameters
    ----------
    source
        A DataFrame, or a UTF-8 file separated by commas, semicolons, tabs or bars.
    id, item, resp
        The columns of person, item and score (0, 1 or empty), in any letter case.
    rt
        The column of times in seconds. Under its default name it may be absent; None ignores it.
    chance, time_limit
        The probability of guessing right, and the seconds allowed per item. Each is one number,
        a column name, a mapping by item, or a table with the columns `item` and that name.
    position, family, testlet, group
        Columns for the place in the test, the item's family and testlet, and the person's group.

    Examples
    --------
    >>> table = pd.DataFrame({"id": ["007", "007"], "item": ["x", "y"], "resp": [1, 0]})
    >>> read(table, chance=0.25)
    Responses: 2 rows from 1 person on 2 items
      There are no response times.
    """
    table = open_table(source, [id, item, resp])
    if rt == "rt" and table.find(rt) is None:
        rt = None
    _require_distinct(table, {"id": id, "item": item, "resp": resp, "rt": rt})
    person, person_ids = table.labels(id)
    items, item_ids = table.labels(item)
    _reject_repeats(table, person, person_ids, items, item_ids)
    scores = table.binary(resp, "A score")
    rates = _by_item(table, chance, "chance", items, item_ids)
    if rates is not None:
        valid = (rates >= 0) & (rates < 1)
        reject_items(~valid, item_ids, rates, "chance must be at least 0 and below 1")
    limits = _by_item(table, time_limit, "time_limit", items, item_ids)
    if limits is not None:
        reject_items(limits <= 0, item_ids, limits, "time_limit must be a positive time")
    data = Responses(
        person_ids.rename("id"),
        item_ids.rename("item"),
        person,
        items,
        scores.copy(),
        rt=None if rt is None else table.numbers(rt).copy(),
        position=None if position is None else _positions(table, position),
        chance=rates,
        time_limit=limits,
        family=_labels_by(table, family, items, "item"),
        testlet=_labels_by(table, testlet, items, "item"),
        group=_labels_by(table, group, person, "person"),
    )
    if data.rt is not None and (impossible := data.rt <= 0).any():
        warnings.warn(
            f"Zero or negative times in {count(int(impossible.sum()), 'row')}, first in "
            f"{table.where(int(impossible.argmax()))}. No threshold flags them.",
            DataWarning,
            stacklevel=2,
        )
    return data


def _require_distinct(table: Table, roles: dict[str, str | None]) -> None:
    taken: dict[int, str] = {}
    for role, name in roles.items():
        position = None if name is None else table.find(name)
        if position is not None and taken.setdefault(position, role) != role:
            raise InputError(f"Column {name!r} is named as both {taken[position]} and {role}.")


def _reject_repeats(
    table: Table, person: Ints, person_ids: pd.Index, item: Ints, item_ids: pd.Index
) -> None:
    pair = person.astype(np.int64) * len(item_ids) + item
    if (np.diff(pair) > 0).all() or (np.diff(np.sort(pair)) > 0).all():
        return
    table.reject(
        pd.Index(pair).duplicated(),
        lambda row: (
            f"person '{person_ids[person[row]]}' and item '{item_ids[item[row]]}' duplicate "
            f"{table.where(int((pair == pair[row]).argmax()))}. Keep one row for each."
        ),
    )


def _by_item(
    table: Table, given: PerItem | None, name: str, item: Ints, item_ids: pd.Index
) -> Floats | None:
    if given is None:
        return None
    if isinstance(given, str) and (table.find(given) is not None or not Path(given).is_file()):
        if table.find(given) is None:
            raise InputError(
                f"{name} is {given!r}, which is not a number, a column of {table.name} or a file."
            )
        return table.constant_within(given, table.numbers(given), item, "item")
    return per_item(given, name, item_ids)


def _positions(table: Table, column: str) -> Floats:
    positions = table.numbers(column).copy()
    table.reject(np.isnan(positions), lambda _: f"{column!r} is empty.")
    return positions


def _labels_by(table: Table, column: str | None, owner: Ints, unit: str) -> np.ndarray | None:
    if column is None:
        return None
    codes, labels = table.labels(column)
    return labels.take(table.constant_within(column, codes, owner, unit)).to_numpy()
