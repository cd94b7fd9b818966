"""From cells to scores: missing codes and partial credit."""

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from bayes_rg.core.compiled import Bools, Floats, Ints
from bayes_rg.data.keys import NONE, Key, apply_key, missing_words
from bayes_rg.data.responses import ANSWERED, NOT_REACHED, OMITTED
from bayes_rg.data.tables import Table, as_list, code, first_rows, folded
from bayes_rg.errors import InputError

# Marks an item that was never given, whose row says nothing.
NOT_GIVEN = -1
KINDS = {"omitted": OMITTED, "not_reached": NOT_REACHED, "not_given": NOT_GIVEN, "wrong": ANSWERED}
USUAL_MISSING_CODE = re.compile(r"9|9+[5-9]|-\d+")
DECLARE = "omitted=, not_reached= or not_given= (--omitted, ...)"


def read_scores(
    rows: Table,
    column: str,
    items: tuple[Ints, pd.Index],
    declared: Mapping[str, Any],
    key: Key | None,
    n_options: Floats | None,
    full_credit: float | str | None,
) -> tuple[Floats, Ints]:
    """Each row's score, and why it has none. `declared` holds the codes of each of KINDS."""
    cell, found = pd.factorize(rows.column(column), use_na_sentinel=False)
    codes = pd.Index(["" if pd.isna(value) else code(value) for value in found])
    meanings = dict.fromkeys(missing_words(key), OMITTED) | _meanings(declared)
    reason = np.array([meanings.get(one, ANSWERED) for one in codes], np.int8)[cell]
    undeclared = ~codes.isin(list(meanings))
    if key is None and full_credit is None:
        scores = _numbers(rows, column, cell, undeclared)
        rows.reject(
            (scores != 0) & (scores != 1),
            lambda row: (
                f"{column!r} is {scores[row]:g}. A score must be 0, 1 or empty. For partial "
                "credit, full_credit='max' (--full-credit max) counts only an item's top score. "
                f"Raw options need key= (--key), and missing codes {DECLARE}."
            ),
        )
    else:
        suspect = (undeclared & codes.str.fullmatch(USUAL_MISSING_CODE.pattern))[cell]
        if key is None:
            scores = _recoded(_numbers(rows, column, cell, undeclared), items, full_credit)
        elif full_credit is not None:
            raise InputError("Give key or full_credit, not both: a key lists the codes that count.")
        else:
            scores = apply_key(key, (cell, codes), items, meanings)
            if n_options is not None:
                options = n_options[items[0]]
                place = np.array([_place(one) for one in codes])[cell]
                suspect = np.where(
                    options > 1, undeclared[cell] & ((place > options) | (place < 0)), suspect
                )
            if NONE not in key.codes:
                suspect |= (undeclared & (codes == NONE))[cell]
            suspect &= scores == 0
        rows.reject(
            suspect,
            lambda row: (
                f"{column!r} is '{found[cell[row]]}', which looks like a missing code. Declare it "
                f"with {DECLARE}, or with wrong= (--wrong) if it is a wrong answer."
            ),
        )
    scores[reason != ANSWERED] = np.nan
    return scores, reason


def _meanings(declared: Mapping[str, Any]) -> dict[str, int]:
    meanings: dict[str, int] = {}
    for kind, codes in declared.items():
        for one in map(code, as_list(codes)):
            if meanings.setdefault(one, KINDS[kind]) != KINDS[kind]:
                raise InputError(f"The code {one!r} is declared with two meanings.")
    return meanings


def _numbers(rows: Table, column: str, cell: Ints, undeclared: Bools) -> Floats:
    """The undeclared cells as numbers, and 0 for the others. Each distinct cell is parsed once."""
    first = first_rows(cell)[undeclared]
    values = np.zeros(len(undeclared))
    try:
        values[undeclared] = replace(rows, frame=rows.frame.iloc[first]).numbers(column)
    except InputError as error:
        raise InputError(
            f"{error} Raw options need key= (--key), and missing codes {DECLARE}."
        ) from None
    return values[cell]


def _recoded(
    scores: Floats, items: tuple[Ints, pd.Index], full_credit: float | str | None
) -> Floats:
    if folded(full_credit) == "max":
        top = np.zeros(len(items[1]))
        np.maximum.at(top, items[0], scores)
        return ((scores == top[items[0]]) & (scores > 0)).astype(float)
    if not isinstance(full_credit, int | float) or not full_credit > 0:
        raise InputError(
            f"full_credit must be 'max' or the lowest right score, not {full_credit!r}."
        )
    return (scores >= full_credit).astype(float)


def _place(option: str) -> float:
    """An option's place among 1, 2, ... or a, b, ...; NaN for any other kind of code."""
    if re.fullmatch(r"-?\d+", option):
        return float(option)
    return float(ord(option) - ord("a") + 1) if re.fullmatch("[a-z]", option) else np.nan
