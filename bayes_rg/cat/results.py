"""What a batch of adaptive tests showed."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from bayes_rg.cat.rules import Rules
from bayes_rg.errors import InputError, count, require_number
from bayes_rg.frozen import Frozen

Z_95 = 1.959964
# With more distinct abilities than this, they are grouped.
MOST_LEVELS = 25


class Slope(NamedTuple):
    """The least-squares slope of (estimate - truth) on truth, and its Monte Carlo error."""

    estimate: float
    mc_error: float


def _errors(persons: pd.DataFrame) -> pd.DataFrame:
    error = persons["theta"] - persons["true_theta"]
    covered = (error.abs() <= Z_95 * persons["se"]).astype(float).where(error.notna())
    return persons.assign(error=error, square=error**2, covered=covered)


def _mc_error(terms: pd.Series, persons: pd.DataFrame) -> float:
    """The standard error of a sum of centred terms. Tests of one `replicate` count as one."""
    if "replicate" in persons and persons["replicate"].nunique() > 1:
        terms = terms.groupby(persons["replicate"].to_numpy()).sum()
    n = terms.count()
    return float(np.sqrt((terms**2).sum() * n / (n - 1))) if n > 1 else np.nan


def bias_slope(persons: pd.DataFrame) -> Slope:
    """The slope of bias on ability, from `Run.persons` or several joined; NaN for one ability.

    Give each joined run a `replicate` column, so that the error covers differences between them.
    """
    known = _errors(persons).dropna(subset="error")
    if known["true_theta"].nunique() < 2:
        return Slope(np.nan, np.nan)
    x, y = (known[name] - known[name].mean() for name in ("true_theta", "error"))
    slope = float(x @ y / (x @ x))
    return Slope(slope, _mc_error(x * (y - slope * x) / (x @ x), known))


def _accuracy(persons: pd.DataFrame) -> dict[str, float]:
    error = persons["error"]
    return {
        "n": error.count(),
        "bias": error.mean(),
        "bias_mc_error": _mc_error((error - error.mean()) / max(error.count(), 1), persons),
        "rmse": np.sqrt(persons["square"].mean()),
        "mean_se": persons["se"].mean(),
        "coverage": persons["covered"].mean(),
        "length": persons["length"].mean(),
    }


def by_ability(persons: pd.DataFrame) -> pd.DataFrame:
    """Bias, RMSE, mean standard error, coverage of 95% intervals, and length.

    There is a row for each true ability or, if there are many, for each half SD of them. `n`
    counts the people who have an estimate.
    """
    level = true = persons["true_theta"]
    if true.isna().all():
        raise InputError("Results by ability need true abilities: give replay a theta.")
    if true.nunique() > MOST_LEVELS:
        level = (2 * (true - true.mean()) / true.std()).round().clip(-5, 5)
    groups = _errors(persons).groupby(level.to_numpy())
    table = pd.DataFrame([_accuracy(own) for _, own in groups])
    return table.set_axis(pd.Index(groups["true_theta"].median(), name="true_theta"))


@dataclass(frozen=True, eq=False, repr=False)
class Run(Frozen):
    """A batch of adaptive tests.

    Attributes
    ----------
    persons
        true_theta, theta, se, length, stop_reason, status, n_scored, n_correct and n_rapid.
        ML, WML and MAP add at_bound; a cut adds decision; several truths add group or replicate.
    exposure
        By item: b, the number of `uses`, and their `rate` per test.
    converged
        False if the pool comes from a fit that did not converge.
    """

    persons: pd.DataFrame
    exposure: pd.DataFrame
    rules: Rules
    seed: int
    converged: bool
    _steps: Callable[[], pd.DataFrame]

    def steps(self) -> pd.DataFrame:
        """Every answer: id, step, item, resp, rapid, and the theta and se that followed it.

        The tests are given again from the seed, so that a run need not hold them.
        """
        return self._marked(self._steps())

    @property
    def by_ability(self) -> pd.DataFrame:
        """See `bayes_rg.cat.by_ability`."""
        return self._marked(by_ability(self.persons))

    @property
    def slope(self) -> Slope:
        """See `bayes_rg.cat.bias_slope`."""
        return bias_slope(self.persons)

    @property
    def unused(self) -> pd.Index:
        """The items that no test gave."""
        return self.exposure.index[self.exposure["uses"] == 0]

    @property
    def overlap(self) -> float:
        """The mean share of items that two tests have in common."""
        uses, others = self.exposure["uses"].to_numpy(float), len(self.persons) - 1
        return float(uses @ (uses - 1) / (others * uses.sum())) if others * uses.sum() else np.nan

    @property
    def summary(self) -> pd.Series:
        """Accuracy over everyone, the slope, exposure, and with a cut the share decided rightly."""
        persons = self.persons
        values = _accuracy(_errors(persons))
        values["slope"], values["slope_mc_error"] = self.slope
        values |= {
            "highest_exposure": self.exposure["rate"].max(),
            "overlap": self.overlap,
            "unused": len(self.unused),
        }
        if self.rules.cut is not None:
            known = persons.dropna(subset=["theta", "true_theta"])
            right = (known["theta"] >= self.rules.cut) == (known["true_theta"] >= self.rules.cut)
            values["decided_rightly"] = right.mean()
        return pd.Series(values)

    def rescaled(self, factor: float | None = None) -> Self:
        """Doebler's remedy: the final estimates times one factor.

        The default is 1 / (1 + slope), which removes this run's own slope. `Pool.reliability`
        is the factor that needs no simulation. Standard errors stay: they never took in the
        stretch that this undoes.
        """
        factor = 1 / (1 + self.slope.estimate) if factor is None else factor
        require_number("The factor", factor, 0)
        persons = self.persons
        persons["theta"] *= factor
        return replace(self, persons=with_decisions(persons, self.rules))

    def _marked(self, table: pd.DataFrame) -> pd.DataFrame:
        return table if self.converged else table.assign(converged=False)

    def __repr__(self) -> str:
        s = self.summary
        lines = [
            f"{count(len(self.persons), 'adaptive test')} of {s['length']:.3g} items on average, "
            f"scored by {self.rules.estimator.upper()}; mean standard error {s['mean_se']:.3f}",
            f"{count(int(s['unused']), 'item')} unused; top exposure {s['highest_exposure']:.0%}",
        ]
        if s["n"]:
            lines.insert(
                1,
                f"RMSE {s['rmse']:.3f}, coverage {s['coverage']:.1%}, slope of bias on ability "
                f"{s['slope']:+.3f} (Monte Carlo error {s['slope_mc_error']:.3f})",
            )
        lines += ["The pool comes from a fit that DID NOT CONVERGE."] * (not self.converged)
        return "\n  ".join(lines)


def with_decisions(persons: pd.DataFrame, rules: Rules) -> pd.DataFrame:
    """With a cut, add the side of it that each estimate is on; the cut itself is above."""
    if rules.cut is None:
        return persons
    side = (persons["theta"] >= rules.cut).map({True: "above", False: "below"})
    return persons.assign(decision=side.where(persons["theta"].notna()))
