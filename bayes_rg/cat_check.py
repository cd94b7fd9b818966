"""bayes_rg.check_cat: what the cat command does, as an object."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from bayes_rg.cat.pool import Pool, as_pool
from bayes_rg.cat.results import Run
from bayes_rg.cat.simulation import simulate
from bayes_rg.data.formats import Source
from bayes_rg.errors import require_whole
from bayes_rg.files import FilePath
from bayes_rg.report.cat_findings import AS_GIVEN, CORRECTED, EXACT, RESCALED, list_findings
from bayes_rg.report.output import write_folder
from bayes_rg.results.fit import Fit
from bayes_rg.version import __version__

# Plausible true pools that the tests are spread over.
TRUTHS = 40


@dataclass(frozen=True, eq=False, repr=False)
class CatCheck:
    """The `runs` of a pool by name, and the `corrected` pool if it states any error."""

    pool: Pool
    corrected: Pool | None
    runs: Mapping[str, Run]
    settings: Mapping[str, Any]

    @property
    def findings(self) -> list[str]:
        """The results in plain words, warnings first."""
        return [finding.text for finding in list_findings(self.pool, self.runs)]

    @property
    def summary(self) -> pd.DataFrame:
        """A row for each run."""
        table = pd.DataFrame({name: run.summary for name, run in self.runs.items()}).T
        table = table.astype({"n": int, "unused": int}).rename_axis("run")
        return table if self.pool.converged else table.assign(converged=False)

    def to_html(self) -> str:
        """The report page."""
        from bayes_rg.report.page import render_page

        findings = list_findings(self.pool, self.runs)
        return render_page("cat.html", self.settings, check=self, findings=findings)

    def save(self, folder: FilePath, *, excel: bool = False) -> list[Path]:
        """Write the summary, the runs' tables, any corrected items, and report.html."""
        tables = {"summary.csv": self.summary}
        for name in ("by_ability", "persons", "exposure"):
            parts = {label: getattr(run, name) for label, run in self.runs.items()}
            tables[f"{name}.csv"] = pd.concat(parts, names=["run"]).reset_index()
        if self.corrected is not None:
            tables["corrected_items.csv"] = self.corrected.items
        return write_folder(folder, {**tables, "report.html": self.to_html()}, excel)

    def __repr__(self) -> str:
        return "\n".join(f"- {text}" for text in self.findings)


def check_cat(
    pool: Pool | Fit | Source,
    *,
    truth: Pool | Fit | Source | None = None,
    theta: ArrayLike | None = None,
    tests: int = 20_000,
    distribution: str = "flexible",
    seed: int = 0,
    **options: Any,
) -> CatCheck:
    """Simulate adaptive tests on a pool as given and, if it states any error, as corrected.

    Parameters
    ----------
    truth
        The items that generate answers. By default, true pools are drawn from what `b_se` and
        `b_sd` leave plausible.
    theta, tests
        True abilities to repeat up to that many tests; by default a normal population.
    distribution
        As for `Pool.corrected`.
    **options
        As for `bayes_rg.cat.simulate`: length, estimator, rapid and so on.
    """
    require_whole("tests", tests, 2)
    require_whole("seed", seed, 0)
    pool, rng = as_pool(pool), np.random.default_rng(seed)
    abilities = rng.normal(0.0, pool.population_sd, tests)
    if theta is not None:
        abilities = np.repeat(theta, -(-tests // max(np.size(theta), 1)))
    truths, source = [pool], "the pool itself"
    if truth is not None:
        truths, source = [as_pool(truth)], "given"
    elif pool.column("b_se").any() or pool.column("b_sd").any():
        truths, source = pool.plausible(TRUTHS, rng, distribution), f"{TRUTHS} plausible pools"

    def run(believed: Pool, true: list[Pool] | None) -> Run:
        return simulate(believed, abilities, true, seed=seed, **options)

    runs = {AS_GIVEN: run(pool, truths)}
    corrected = pool.corrected(distribution) if pool.uncertain else None
    if corrected is not None:
        runs[CORRECTED] = run(corrected, truths)
        if pool.column("b_se").any() and runs[AS_GIVEN].rules.estimator in ("ml", "wml"):
            runs[RESCALED] = runs[AS_GIVEN].rescaled(pool.reliability)
    if pool.uncertain or truth is not None:
        runs[EXACT] = run(_known_exactly(pool, truths[0]), None)
    settings: dict[str, Any] = {
        "bayes_rg": __version__,
        "tests": len(abilities),
        "truth": source,
        "distribution": distribution if pool.column("b_se").any() else None,
        "seed": seed,
        **{name: options[name] for name in ("rapid", "chance") if name in options},
        **asdict(runs[AS_GIVEN].rules),
    }
    return CatCheck(pool, corrected, runs, settings)


def _known_exactly(pool: Pool, truth: Pool) -> Pool:
    """The pool with the truth's parameters and no error."""
    true = truth.unflattened().rename(index=str).loc[pool.items.index.astype(str)]
    labels = pool.items.filter(["content", "testlet", "population_sd"])
    return Pool(labels.assign(**{name: true[name].to_numpy() for name in ("a", "b", "c", "D")}))
