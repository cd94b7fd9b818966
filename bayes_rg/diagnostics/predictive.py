"""Posterior and prior predictive checks."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from bayes_rg.core.compiled import Floats
from bayes_rg.data.responses import Responses
from bayes_rg.diagnostics.draws import posterior_draws, prior_draws, setup_of
from bayes_rg.diagnostics.replicating import Replicator
from bayes_rg.diagnostics.statistics import STATISTICS, Statistic
from bayes_rg.errors import InputError, choose, require_whole
from bayes_rg.guessing.flags import Flags
from bayes_rg.models.base import Model
from bayes_rg.models.draws import Draws, one_draw
from bayes_rg.models.preparing import prepare
from bayes_rg.results.fit import Fit

# The rate of false alarms for each check as a whole, and for each person.
LEVEL = 0.01
# Larger data are checked on a random sample of people with about this many rows.
MOST_ROWS = 200_000
MEANINGS = {
    "scores": "the distribution of scores",
    "items": "the item curves",
    "pairs": "the association of item pairs",
    "persons": "people's patterns of answers",
    "times": "the distribution of times",
    "accuracy_by_time": "accuracy against time",
}


@dataclass(frozen=True, eq=False, repr=False)
class Checks:
    """Predictive checks. `checks["pairs"]` is one check's table; docs/checks.md has the columns.

    A check that does not apply is absent: times without a mixture, or pairs that few people took.
    """

    name: str
    tables: Mapping[str, pd.DataFrame]
    converged: bool

    def __getitem__(self, check: str) -> pd.DataFrame:
        table = self.tables[choose("check of this fit:", check, self.tables)]
        return table.assign(converged=self.converged)

    @property
    def summary(self) -> pd.DataFrame:
        """By check: its cells, how many are flagged, the worst, and whether it shows misfit."""
        from scipy.special import bdtrc

        rows = {}
        for name, table in self.tables.items():
            flagged = int(table["flagged"].sum())
            if name == "persons":
                worst, misfit = table["p"].idxmin(), bdtrc(flagged - 1, len(table), LEVEL) < LEVEL
            else:
                worst, misfit = table["z"].abs().idxmax(), flagged > 0
            rows[name] = (len(table), flagged, _label(worst), bool(misfit))
        table = pd.DataFrame.from_dict(
            rows, "index", columns=["cells", "flagged", "worst", "misfit"]
        )
        return table.rename_axis("check").assign(converged=self.converged)

    @property
    def misfits(self) -> list[str]:
        """The checks that the model fails."""
        return list(self.summary.query("misfit").index)

    def __repr__(self) -> str:
        warning = "" if self.converged else ", which DID NOT CONVERGE"
        return f"Checks of {self.name}{warning}\n{self.summary.drop(columns='converged')}"


def _label(cell: object) -> str:
    if isinstance(cell, tuple):
        return ", ".join(map(str, cell))
    return f"{cell:.3g}" if isinstance(cell, float) else str(cell)


def check_fit(fit: Fit, draws: int = 200, seed: int = 0) -> Checks:
    """Compare the data with replicates from the posterior, or for ML and MAP from the estimates.

    Examples
    --------
    >>> import bayes_rg as brg
    >>> fit = brg.fit(brg.IRT(), brg.example().data, "map")
    >>> "accuracy_by_time" in check_fit(fit).misfits
    True
    """
    require_whole("draws", draws, 100)
    replicator, rng = Replicator(setup_of(fit), MOST_ROWS), np.random.default_rng(seed)
    values = posterior_draws(fit, draws)
    tables = _compare(replicator, values, draws, rng) | {
        "persons": _person_fit(fit, replicator, values, draws, rng)
    }
    return Checks(
        fit.name, {name: tables[name] for name in MEANINGS if name in tables}, fit.converged
    )


def check_prior(
    model: Model, data: Responses, *, flags: Flags | None = None, draws: int = 200, seed: int = 0
) -> Checks:
    """Compare the data with replicates from the prior. A misfit means that it rules them out."""
    if not isinstance(model, Model):
        raise InputError(f"model must be a model such as bayes_rg.IRT(), not {model!r}.")
    require_whole("draws", draws, 100)
    setup = prepare(model, data, flags, has_prior=True)
    values, rng = prior_draws(setup, draws, seed), np.random.default_rng(seed)
    tables = _compare(Replicator(setup, MOST_ROWS), values, draws, rng)
    return Checks(f"the prior of {model.name} ({model.curve})", tables, True)


def _compare(
    r: Replicator, values: Draws, n: int, rng: np.random.Generator
) -> dict[str, pd.DataFrame]:
    chosen = {name: found for name, make in STATISTICS.items() if (found := make(r)) is not None}
    replicated = {name: np.empty((n, len(one.cells))) for name, one in chosen.items()}
    for s in range(n):
        sample = r.draw(one_draw(values, s), rng)
        for name, statistic in chosen.items():
            replicated[name][s] = statistic.values(sample)
    return {
        name: _judge(one, one.values(r.observed), replicated[name]) for name, one in chosen.items()
    }


def _judge(statistic: Statistic, observed: Floats, replicated: Floats) -> pd.DataFrame:
    """A cell is flagged if it is farther out than the worst cell of nearly every replicate."""
    n, mean, variance = len(replicated), replicated.mean(axis=0), replicated.var(axis=0, ddof=1)
    floor = np.square(statistic.floor) + 1e-12
    gap = (replicated - mean) * n / (n - 1)  # each replicate against the others, as the data are
    others = np.maximum((variance * (n - 1) - gap**2 * (n - 1) / n) / (n - 2), 0.0)
    limit = np.quantile(
        (np.abs(gap) / np.sqrt(others + floor)).max(axis=1), 1 - LEVEL, method="higher"
    )
    z = (observed - mean) / np.sqrt(variance + floor)
    ends = np.quantile(replicated, [0.025, 0.975], axis=0)
    columns = {"observed": observed, "expected": mean, "lower": ends[0], "upper": ends[1], "z": z}
    return pd.DataFrame(columns, statistic.cells).assign(flagged=np.abs(z) > limit)


def _person_fit(
    fit: Fit, r: Replicator, values: Draws, n: int, rng: np.random.Generator
) -> pd.DataFrame:
    """How often a person's replicated solutions are no more likely than their own."""
    people, (mean, sd) = fit.persons.iloc[r.people], fit.scale
    theta, se = (people["theta"].to_numpy() - mean) / sd, people["se"].to_numpy() / sd
    resp, p_rapid, below = r.observed.resp, fit.p_rapid[r.rows], np.zeros(len(people))
    for s in range(n):
        right = r.chance_correct(one_draw(values, s), rng.normal(theta, se), rng)
        right = right.clip(1e-12, 1 - 1e-12)
        solved = ~np.isnan(resp) & (rng.random(len(resp)) >= p_rapid)
        change = ((rng.random(len(resp)) < right) - resp) * np.log(right / (1 - right))
        below += np.bincount(r.person, np.where(solved, change, 0.0)) <= 0
    p = (below + 1) / (n + 1)
    return people[["theta", "n_scored"]].assign(p=p, flagged=p < LEVEL)
