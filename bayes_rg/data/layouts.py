"""Layout: a table with one row per person and item, whatever form it came in."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from bayes_rg.core.compiled import Ints
from bayes_rg.data.tables import Table, spelling_codes
from bayes_rg.errors import InputError


@dataclass(frozen=True)
class Layout:
    """`rows` has a row per response. Row k of `people` describes the person `owner[k]`.

    `columns` names the column of `rows` for each role, and `spare` the unused ones of `people`.
    """

    rows: Table
    columns: dict[str, str]
    person: Ints
    person_ids: pd.Index
    item: Ints
    item_ids: pd.Index
    people: Table
    owner: Ints
    spare: list[str]


def spare_columns(table: Table, used: Sequence[Any]) -> list[str]:
    """The named columns that have no use yet."""
    taken = {table.find(name) for name in used if isinstance(name, str)}
    return [name for k, name in enumerate(table.header) if k not in taken and str(name).strip()]


def long_layout(
    table: Table, id: str, item: str, roles: dict[str, Any], others: list[Any]
) -> Layout:
    """A table that has a row per response already. `others` are further columns in use."""
    if roles["rt"] == "rt" and table.find("rt") is None:  # under its default name it is optional
        roles = roles | {"rt": None}
    roles = {role: name for role, name in roles.items() if name is not None}
    taken: dict[int, str] = {}
    for role, name in {"id": id, "item": item, **roles}.items():
        place = table.find(name)
        if role != "position" and place is not None and taken.setdefault(place, role) != role:
            raise InputError(f"Column {name!r} is named as both {taken[place]} and {role}.")
    (person, person_ids), (items, item_ids) = table.labels(id), table.labels(item)
    merged, spellings = spelling_codes(item_ids)
    if len(spellings) < len(item_ids):
        table.reject(
            np.asarray(spellings[merged] != item_ids)[items],
            lambda row: (
                f"item '{item_ids[items[row]]}' differs from '{spellings[merged[items[row]]]}' "
                "only in letter case. Spell one item one way, and name two items differently."
            ),
        )
    pair = person.astype(np.int64) * len(item_ids) + items
    pair.sort()
    if (pair[1:] == pair[:-1]).any():
        pair = person.astype(np.int64) * len(item_ids) + items
        table.reject(
            pd.Index(pair).duplicated(),
            lambda row: (
                f"person '{person_ids[person[row]]}' and item '{item_ids[items[row]]}' duplicate "
                f"{table.where(int((pair == pair[row]).argmax()))}. Keep one row for each."
            ),
        )
    spare = spare_columns(table, [id, item, *roles.values(), *others])
    return Layout(table, roles, person, person_ids, items, item_ids, table, person, spare)
