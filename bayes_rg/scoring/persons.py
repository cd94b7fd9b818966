"""The table of people that fits and scores share."""

import numpy as np
import pandas as pd

from bayes_rg.core.compiled import Bools, Floats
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
    cases.append(np.zeros(len(scored), bool) if at_bound is None else at_bound)
    return STATUSES.take(np.select(cases, range(len(cases)), len(cases)))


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
    others = (n_scored, n_scored)
    if not n_scored.all():
        others = (data.by_person(data.answered), data.by_person(effortful))
    columns = {
        "theta": estimates[0],
        "se": estimates[1],
        "status": statuses(*others, n_scored, n_correct, at_bound),
        "n_scored": n_scored.astype(int),
        "n_correct": n_correct.astype(int),
        **({} if at_bound is None else {"at_bound": at_bound}),
    }
    return data.with_person_columns(pd.DataFrame(columns, data.person_ids))
