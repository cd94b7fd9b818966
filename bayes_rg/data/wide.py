"""Wide tables and matrices, brought to one row per person and item."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from bayes_rg.core.compiled import Bools
from bayes_rg.data.keys import Key, missing_words
from bayes_rg.data.layouts import Layout, spare_columns
from bayes_rg.data.tables import Table, folded, is_empty
from bayes_rg.errors import InputError, listing

type Column = str | re.Pattern[str]

WILDCARD = re.compile(r"\*|\{item\}|\{\}")


def as_pattern(given: Column | None) -> re.Pattern[str] | None:
    """A pattern whose first group is the item's name, if this is not a plain column."""
    if isinstance(given, re.Pattern):
        if not given.groups:
            raise InputError(f"The pattern {given.pattern!r} needs a group for the item's name.")
        return given
    parts = WILDCARD.split(given.strip()) if isinstance(given, str) else []
    if len(parts) > 2:
        raise InputError(f"{given!r} may have one * only, which stands for the item's name.")
    return re.compile("(.+)".join(map(re.escape, parts)), re.I) if len(parts) == 2 else None


def is_matrix(source: Any) -> bool:
    """Whether this is a bare array or an xarray DataArray."""
    return isinstance(source, np.ndarray | list) or hasattr(source, "dims")


def matrix_frame(matrix: Any, id: str) -> pd.DataFrame:
    """People by items as a wide table. Unlabelled people and items are numbered from 1."""
    if np.ndim(matrix) != 2:
        raise InputError(f"A matrix needs two dimensions, people and items, not {np.ndim(matrix)}.")
    names: list[Any] = [pd.RangeIndex(1, size + 1) for size in np.shape(matrix)]
    if hasattr(matrix, "dims"):
        if folded(matrix.dims[0]) in ("item", "items"):
            matrix, names = matrix.T, names[::-1]
        names = [matrix.indexes.get(dim, own) for dim, own in zip(matrix.dims, names, strict=True)]
    elif np.ma.isMaskedArray(matrix):
        matrix = np.ma.filled(matrix.astype(float), np.nan)
    return pd.DataFrame(np.asarray(matrix), names[0].rename(id), names[1].astype(str), copy=False)


def role_patterns(roles: Mapping[str, Column | None]) -> dict[str, re.Pattern[str]]:
    """The pattern of each role that is given."""
    patterns = {}
    for role, name in roles.items():
        if (pattern := as_pattern(name)) is not None:
            patterns[role] = pattern
        elif name is not None:
            raise InputError(
                f"In a wide table {role} is a pattern such as '{name}_*', not {name!r}."
            )
    return patterns


def _people(table: Table, id: str | None) -> pd.Index:
    if id is None:
        return pd.RangeIndex(1, len(table.frame) + 1)
    codes, ids = table.labels(id)
    table.reject(
        pd.Index(codes).duplicated(),
        lambda row: f"person '{ids[codes[row]]}' occurs again. A wide table has a row per person.",
    )
    return ids


def _matching(table: Table, pattern: re.Pattern[str], among: Sequence[Any]) -> dict[str, Any]:
    """By item, the column that matches."""
    found: dict[str, Any] = {}
    for column in among:
        if (match := pattern.fullmatch(str(column).strip())) is not None:
            if match[1] in found:
                raise InputError(f"Item {match[1]!r} has more than one column in {table.name}.")
            found[match[1]] = column
    return found


def wide_layout(
    table: Table,
    id: str | None,
    patterns: Mapping[str, re.Pattern[str]],
    others: list[Any],
    items: Sequence[Any],
    key: Key | None,
    times: Table | None,
) -> Layout:
    """A table with a row per person, and `times` if they are apart. `items` or a key limit it."""
    wanted = items or (None if key is None else list(key.accepted))
    person_ids, spare = _people(table, id), spare_columns(table, [id, *others])
    found: dict[str, dict[str, Any]] = {}
    sources = dict.fromkeys(patterns, table)
    if times is not None:
        sources["rt"] = _aligned(times, id, person_ids)
    for role in sorted(patterns, key=lambda role: -len(patterns[role].pattern)):  # strictest first
        own = sources[role] is table
        found[role] = _matching(
            sources[role], patterns[role], spare if own else spare_columns(sources[role], [id])
        )
        spare = [name for name in spare if not own or name not in found[role].values()]
    names = _chosen_items(found, wanted, table.name)
    spare += [column for name, column in found["resp"].items() if name not in names]
    cells = {role: _columns(sources[role], found[role], names, role) for role in patterns}
    given = np.zeros((len(names), len(person_ids)), bool)
    for role in cells.keys() - {"position"}:
        words = missing_words(key if role == "resp" else None)
        given |= [~is_empty(column, words) for column in cells[role]]
    if not given.any():
        raise InputError(f"The columns of responses in {table.name} are all empty.")
    given = np.ascontiguousarray(given.T)
    person = np.arange(len(person_ids), dtype=np.int32).repeat(given.sum(axis=1))
    item = np.broadcast_to(np.arange(len(names), dtype=np.int32), given.shape)[given]
    melted = {role: _melted(columns, given) for role, columns in cells.items()}
    melted["item"] = pd.Categorical.from_codes(item, names, validate=False)
    frame = pd.DataFrame(melted, table.frame.index.take(person), copy=False)
    return Layout(
        rows=Table(frame, table.name, table.separator, key="item"),
        columns={role: role for role in patterns},
        person=person,
        person_ids=person_ids,
        item=item,
        item_ids=pd.Index(names),
        people=table,
        owner=np.arange(len(person_ids)),
        spare=spare,
    )


def _melted(columns: list[pd.Series], given: Bools) -> Any:
    """The cells that are `given`, person by person."""
    if all(
        isinstance(column.dtype, np.dtype) and column.dtype.kind in "biuf" for column in columns
    ):
        return np.array(columns).T[given]
    person, item = np.nonzero(given)
    return pd.concat(columns).array.take(item * len(given) + person)


def _chosen_items(
    found: dict[str, dict[str, Any]], wanted: Sequence[Any] | None, name: str
) -> list[str]:
    names = list(found["resp"])
    if wanted is not None:
        keep = {folded(item) for item in wanted}
        names = [item for item in names if folded(item) in keep]
    if not names:
        raise InputError(
            f"No column of responses in {name} is for one of the items {listing(wanted or [], 4)}. "
            f"The pattern finds {listing(found['resp'], 4) or 'none'}."
        )
    answered = {folded(item) for item in found["resp"]}
    unpaired = [
        column for item, column in found.get("rt", {}).items() if folded(item) not in answered
    ]
    if unpaired and wanted is None:
        raise InputError(
            f"There is no column of responses to pair with the times {listing(unpaired)}."
        )
    return names


def _columns(table: Table, found: dict[str, Any], names: list[str], role: str) -> list[pd.Series]:
    by_name = {folded(item): column for item, column in found.items()}
    if absent := [name for name in names if folded(name) not in by_name]:
        raise InputError(
            f"There is no {role} column in {table.name} for item {listing(absent)}. Add an empty "
            "one, or say which items to read with items= (--only) or a key."
        )
    return [table.column(found.get(name, by_name[folded(name)])) for name in names]


def _aligned(times: Table, id: str | None, person_ids: pd.Index) -> Table:
    """The table of times, in the order of the people."""
    theirs = _people(times, id).astype(str)
    if len(odd := theirs.symmetric_difference(person_ids.astype(str))):
        raise InputError(f"Person {listing(odd)} is in only one of the responses and {times.name}.")
    return Table(
        times.frame.iloc[theirs.get_indexer(person_ids.astype(str))], times.name, times.separator
    )
