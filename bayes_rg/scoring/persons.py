"""The table of people that fits and scores share."""

from functools import cache
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.internals import create_dataframe_from_blocks

from bayes_rg.core.compiled import Bools, Floats
from bayes_rg.core.patterns import Patterns
from bayes_rg.data.responses import Responses

STATUSES = pd.Index(
    ["no responses", "all rapid", "no scored items", "all correct", "all wrong", "at bound", "ok"]
)


def statuses(
    answered: np.ndarray,
    effortful: np.ndarray,
    scored: np.ndarray,
    correct: np.ndarray,
    at_bound: Bools | None,
) -> pd.Index:
    """Each person's status, from counts of their answers."""
    cases = [answered == 0, effortful == 0, scored == 0, correct == scored, correct == 0]
    codes = np.full(len(scored), len(STATUSES) - 1, np.int8)
    for k, case in reversed(list(enumerate(cases if at_bound is None else [*cases, at_bound]))):
        codes[case] = k  # the earliest case wins
    return STATUSES.take(codes)


def person_table(
    data: Responses,
    rapid: Bools,
    patterns: Patterns,
    estimates: tuple[Floats, Floats],
    at_bound: Bools | None = None,
) -> pd.DataFrame:
    """Every person, in input order: theta, se, status and the responses that were scored."""
    n_scored, n_correct = patterns.lengths, patterns.n_right()
    others: tuple[np.ndarray, np.ndarray] = (n_scored, n_scored)
    if not n_scored.all():
        others = (data.by_person(data.answered), data.by_person(data.answered & ~rapid))
    columns = {
        "theta": estimates[0],
        "se": estimates[1],
        "status": statuses(*others, n_scored, n_correct, at_bound),
        "n_scored": n_scored,
        "n_correct": n_correct,
        **({} if at_bound is None else {"at_bound": at_bound}),
    }
    return data.with_person_columns(_frame(columns, data.person_ids))


@cache
def _header(names: tuple[str, ...]) -> pd.Index:
    return pd.Index(names)


def _frame(columns: dict[str, Any], index: pd.Index) -> pd.DataFrame:
    """`pd.DataFrame` without its checks, which take as long as scoring 500 people."""
    blocks = [
        (values.array if isinstance(values, pd.Index) else values[None], np.array([place]))
        for place, values in enumerate(columns.values())
    ]
    return create_dataframe_from_blocks(blocks, index.view(), _header(tuple(columns)).view())
