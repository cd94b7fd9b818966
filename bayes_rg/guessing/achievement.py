"""Do people who guess differ on a measure taken before the test?"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from bayes_rg.data.tables import Table
from bayes_rg.errors import InputError, count
from bayes_rg.guessing.flags import Flags


@dataclass(frozen=True)
class Achievement:
    """Guessers against the others on a prior measure, under any sampling weights.

    Attributes
    ----------
    difference, interval
        The guessers' mean less the others', in SDs of the measure, and its 95% interval. NaN if
        either side has fewer than two people.
    correlation
        Of the measure with response time effort.
    n_left_out
        People who lack the measure, or have no classified answer.
    """

    measure: str
    difference: float
    interval: tuple[float, float]
    correlation: float
    n_guessers: int
    n_others: int
    n_left_out: int

    @property
    def related(self) -> bool:
        """Whether the interval leaves out 0."""
        return self.interval[0] > 0 or self.interval[1] < 0

    def __str__(self) -> str:
        if np.isnan(self.difference):
            return f"There are too few guessers or others to compare on {self.measure}."
        meaning = (
            "That agrees with the effort-moderated model, which takes them to be equally able."
        )
        if self.related:
            side = "high" if self.difference < 0 else "low"
            meaning = f"Their effort-moderated scores are therefore likely to be too {side}."
        rest = f" This leaves out {count(self.n_left_out, 'person')}." if self.n_left_out else ""
        return (
            f"On {self.measure}, people with a flagged answer differ from the others by "
            f"{self.difference:+.2f} SD (95% interval {self.interval[0]:+.2f} to "
            f"{self.interval[1]:+.2f}). {meaning}{rest}"
        )


def check_achievement(flags: Flags, measure: str | pd.Series) -> Achievement:
    """Test EM-IRT's assumption that guessing is unrelated to ability.

    `measure` is a person column, or a Series by id, that guessing on this test cannot have touched.
    """
    if not isinstance(flags, Flags):
        raise InputError(f"Expected the result of bayes_rg.flag(...), not {type(flags).__name__}.")
    column, people = flags.data.person_column(measure), flags.persons
    name = str(column.name or "the prior measure")
    values = Table(column.to_frame(name).reset_index(), "the people", key="id").numbers(name)
    weight = np.ones(len(values)) if flags.data.weight is None else flags.data.weight
    known = ~np.isnan(values) & people["rte"].notna().to_numpy() & (weight > 0)
    x, w, rte = values[known], weight[known], people["rte"].to_numpy()[known]
    if not len(x) or not np.ptp(x):
        raise InputError(f"{name} does not vary among the people with classified answers.")
    sides, gap, error, r = (rte < 1, rte == 1), np.nan, np.nan, np.nan
    if min(side.sum() for side in sides) > 1:
        cov = np.cov(x, rte, aweights=w)
        means = [np.average(x[side], weights=w[side]) for side in sides]
        variance = sum(
            np.var(w[side] * (x[side] - mean), ddof=1) * side.sum() / w[side].sum() ** 2
            for side, mean in zip(sides, means, strict=True)
        )
        gap, error = np.array([means[0] - means[1], np.sqrt(variance)]) / np.sqrt(cov[0, 0])
        r = cov[0, 1] / np.sqrt(cov[0, 0] * cov[1, 1])
    interval = (float(gap - 1.96 * error), float(gap + 1.96 * error))
    counts = (int(part.sum()) for part in (*sides, ~known))
    return Achievement(name, float(gap), interval, float(r), *counts)
