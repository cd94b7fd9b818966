"""The table of people that fits and scores share."""

import numpy as np
import pandas as pd

from bayes_rg.core.compiled import Bools, Floats
from bayes_rg.data.responses import Responses

STATUSES = pd.Index(
    ["no responses", "all rapid", "no scored items", "all correct", "all wrong", "at bound", "ok"]
)


def person_table(
    data: Responses,
    rapid: Bools,
    usable: Bools,
    estimates: tuple[Floats, Floats],
    at_bound: Bools | None = None,
) -> pd.DataFrame:
    """Every person, in input order: theta, se, status and the responses that were scored."""
    effortful = data.answered & ~rapid
    used = effortful & usable[data.item]
    n_scored, n_correct = data.by_person(used), data.by_person(used & (data.resp == 1))
    unscored = n_scored == 0
    cases = [
        unscored & (data.by_person(data.answered) == 0) if unscored.any() else unscored,
        unscored & (data.by_person(effortful) == 0) if unscored.any() else unscored,
        unscored,
        n_correct == n_scored,
        n_correct == 0,
        np.zeros_like(unscored) if at_bound is None else at_bound,
    ]
    columns = {
        "theta": estimates[0],
        "se": estimates[1],
        "status": STATUSES.take(np.select(cases, range(len(cases)), len(cases))),
        "n_scored": n_scored.astype(int),
        "n_correct": n_correct.astype(int),
        **({} if at_bound is None else {"at_bound": at_bound}),
        **({} if data.group is None else {"group": data.group}),
    }
    return pd.DataFrame(columns, data.person_ids)
