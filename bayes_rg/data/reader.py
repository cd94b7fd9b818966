"""bayes_rg.read."""

import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from bayes_rg.data import item_columns, person_columns, wide
from bayes_rg.data.answers import NOT_GIVEN, read_scores
from bayes_rg.data.by_item import PerItem, reject_items
from bayes_rg.data.formats import Source, open_table
from bayes_rg.data.headers import Need
from bayes_rg.data.keys import Key, read_key
from bayes_rg.data.layouts import Layout, long_layout
from bayes_rg.data.responses import NOT_REACHED, STATUSES, Responses
from bayes_rg.data.tables import Table, as_list
from bayes_rg.data.times import read_seconds
from bayes_rg.data.wide import Column
from bayes_rg.errors import DataWarning, InputError, choose, count
from bayes_rg.limits import require_size


def read(
    source: Any,
    *,
    id: str | None = "id",
    item: str = "item",
    resp: Column = "resp",
    rt: Column | None = "rt",
    chance: PerItem | None = None,
    position: Column | None = None,
    family: str | None = None,
    testlet: str | None = None,
    group: str | None = None,
    time_limit: PerItem | None = None,
    times: Any = None,
    items: Sequence[Any] | None = None,
    key: Mapping[Any, Any] | pd.Series | Source | None = None,
    n_options: PerItem | None = None,
    full_credit: float | str | None = None,
    omitted: Any = None,
    not_reached: Any = None,
    not_given: Any = None,
    wrong: Any = None,
    as_wrong: str | Sequence[str] = (),
    rt_missing: Any = None,
    time_unit: str | None = None,
    weight: str | None = None,
    keep: str | Sequence[str] | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
) -> Responses:
    """Read test data: a long table, a wide one, or matrices. docs/data.md has examples.

    Parameters
    ----------
    source
        A DataFrame, an array, an xarray object, or a file: delimited text, Excel, Parquet, SPSS,
        Stata or SAS.
    id, item, resp, rt, position
        The columns of person, item, score, time and place in the test, in any letter case. Under
        its default name `rt` may be absent; None ignores it. For a wide table, `resp`, `rt` and
        `position` are patterns in which * is the item's name, and `id` may be None.
    chance, n_options, time_limit
        The probability of guessing right; or the options to guess among, 0 for a constructed
        response; and the seconds allowed. Each is one number, a column, a mapping by item, or a
        table with the columns `item` and that name.
    family, testlet
        A column, or a table with the columns `item` and that name.
    times, items
        For wide data: a second matrix that holds the times, and the items to read.
    key
        The accepted codes of each item, for raw options: a mapping, or a table with item, key and
        optionally n_options.
    full_credit
        For partial credit: "max" for each item's top score, or the lowest score that is right.
    omitted, not_reached, not_given, wrong, rt_missing
        Codes in `resp` with each of those meanings, and codes in `rt` for no time.
    as_wrong
        Which of "omitted", "not reached" and "timed out" to score 0. By default all are missing.
    time_unit
        "s", "ms", "min", "log-s" or "log-ms". By default seconds, if the times look like seconds.
    group, weight, keep
        Person columns: the group, the sampling weight, and those to carry into the results, by
        default every other one that is constant within each person.
    encoding, sheet
        Of a text file that is not UTF-8, and of a workbook with several tables.

    Examples
    --------
    >>> table = pd.DataFrame({"id": ["007", "007"], "item": ["x", "y"], "resp": [1, 0]})
    >>> read(table, chance=0.25)
    Responses: 2 rows from 1 person on 2 items
      There are no response times.
    >>> wide = pd.DataFrame({"id": [1], "q1": "B", "q2": "a", "q1_ms": 2500, "q2_ms": 900})
    >>> data = read(wide, resp="*", rt="*_ms", time_unit="ms", key={"q1": "b", "q2": "c"})
    >>> data.resp, data.rt
    (array([1., 0.]), array([2.5, 0.9]))
    """
    answers = None if key is None else read_key(key)
    roles: dict[str, Any] = {"resp": resp, "rt": rt, "position": position}
    others = [group, weight, chance, n_options, time_limit, family, testlet, *as_list(keep)]
    source = source.to_dataframe() if hasattr(source, "data_vars") else source
    if resp == "resp" and (wide.is_matrix(source) or times is not None):
        roles["resp"] = "*"

    def opened(given: Any, needed: Sequence[Need], what: str) -> Table:
        given = wide.matrix_frame(given, id or "id") if wide.is_matrix(given) else given
        return open_table(given, needed, what, encoding=encoding, sheet=sheet)

    if wide.as_pattern(roles["resp"]) is not None:
        id = (id or "id") if wide.is_matrix(source) else id
        layout = _wide(opened, (source, times), id, roles, others, as_list(items), answers)
    elif id is None or times is not None or wide.is_matrix(source):
        raise InputError("Matrices, id=None and times= belong to wide tables: give resp a pattern.")
    elif items is not None:
        raise InputError("items belongs to wide tables. In a long one, leave the other rows out.")
    else:
        layout = long_layout(opened(source, [id, item, resp], "the table"), id, item, roles, others)
    rows, columns = layout.rows, layout.columns
    require_size("Data", len(rows.frame), len(layout.item_ids))
    options = item_columns.n_options(layout, n_options, answers)
    declared = {
        "omitted": omitted,
        "not_reached": not_reached,
        "not_given": not_given,
        "wrong": wrong,
    }
    scores, reason = read_scores(
        rows,
        columns["resp"],
        (layout.item, layout.item_ids),
        declared,
        answers,
        options,
        full_credit,
    )
    limits = item_columns.numbers(layout, time_limit, "time_limit")
    if limits is not None:
        reject_items(limits <= 0, layout.item_ids, limits, "time_limit must be a positive time")
    seconds = places = None
    if "rt" in columns:
        name = str(getattr(rt, "pattern", rt))
        seconds = read_seconds(rows, columns["rt"], name, time_unit, rt_missing, limits)
        if (impossible := (seconds <= 0) & (reason != NOT_GIVEN)).any():
            warnings.warn(
                f"Zero or negative times in {count(int(impossible.sum()), 'row')}, first in "
                f"{rows.where(int(impossible.argmax()))}. No threshold flags them.",
                DataWarning,
                stacklevel=2,
            )
    if "position" in columns:
        places = np.array(rows.numbers(columns["position"]))
        rows.reject(np.isnan(places) & (reason != NOT_GIVEN), lambda _: f"{position!r} is empty.")
    given = reason != NOT_GIVEN if (reason == NOT_GIVEN).any() else slice(None)
    data = Responses(
        layout.person_ids.rename("id"),
        layout.item_ids.rename("item"),
        layout.person[given],
        layout.item[given],
        scores[given],
        rt=None if seconds is None else seconds[given],
        position=None if places is None else places[given],
        chance=item_columns.chance(layout, chance, options, n_options is not None),
        time_limit=limits,
        family=item_columns.labels(layout, family, "family"),
        testlet=item_columns.labels(layout, testlet, "testlet"),
        group=None
        if group is None
        else layout.people.category_within(group, layout.owner, "person"),
        weight=None if weight is None else person_columns.read_weights(layout, weight),
        person_columns=person_columns.carried_columns(layout, keep),
        reason=reason[given] if (reason == NOT_REACHED).any() else None,
    )
    del layout, rows
    pa.default_memory_pool().release_unused()  # or the file's text would weigh on the fit
    return _scored_as_wrong(data, as_wrong)


def _wide(
    opened: Callable[[Any, Sequence[Need], str], Table],
    sources: tuple[Any, Any],
    id: str | None,
    roles: dict[str, Any],
    others: list[Any],
    items: list[Any],
    key: Key | None,
) -> Layout:
    """The layout of a wide source, with its times in it or apart."""
    source, times = sources
    if roles["rt"] == "rt":
        roles = roles | {"rt": None if times is None else "*"}
    patterns = wide.role_patterns(roles)

    def needs(*wanted: str) -> list[Need]:
        found: list[Need] = [patterns[role] for role in wanted if role in patterns]
        return found if id is None else [id, *found]

    table = opened(source, needs("resp", "rt") if times is None else needs("resp"), "the table")
    second = None if times is None else opened(times, needs("rt"), "the times")
    return wide.wide_layout(table, id, patterns, others, items, key, second)


def _scored_as_wrong(data: Responses, statuses: str | Sequence[str]) -> Responses:
    names = [str(name).replace("_", " ").replace("-", " ") for name in as_list(statuses)]
    chosen = [choose("status", name, STATUSES[1:]) for name in names]
    if not chosen:
        return data
    scores = np.where(data.status.isin(chosen), 0.0, data.resp)
    return replace(data, resp=scores, reason=data.status.codes)
