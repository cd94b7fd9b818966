"""Simulation-based calibration: are posteriors right on data that the model itself makes?"""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from bayes_rg.data.responses import Responses
from bayes_rg.diagnostics.draws import posterior_draws, prior_draws
from bayes_rg.diagnostics.replicating import Replicator
from bayes_rg.errors import InputError, require_whole
from bayes_rg.frozen import Frozen
from bayes_rg.guessing.flags import Flags
from bayes_rg.models.base import Model
from bayes_rg.models.draws import Draws, one_draw
from bayes_rg.models.fitting import fit
from bayes_rg.models.mixture import Mixture
from bayes_rg.models.preparing import prepare
from bayes_rg.replication.design import Study
from bayes_rg.replication.runner import run
from bayes_rg.replication.tables import tabulate

# The chance that any parameter of a sound model leaves its band.
LEVEL = 0.05


@dataclass(frozen=True, eq=False, repr=False)
class Calibration(Frozen):
    """`ranks` has, by run and parameter, the share of posterior draws below the truth.

    They are uniform if model, simulator and sampler agree. Runs that did not converge stay in,
    because leaving them out would bend the ranks.
    """

    ranks: pd.DataFrame
    n_unconverged: int
    n_errors: int

    @property
    def band(self) -> float:
        """The farthest that any parameter's ECDF should stray from the uniform, all at once."""
        from scipy import stats

        return float(stats.kstwo.isf(LEVEL / self.ranks.shape[1], len(self.ranks)))

    @property
    def summary(self) -> pd.DataFrame:
        """By kind of parameter: the largest distance, the band, and 90% intervals' coverage."""
        from scipy import stats

        distance = self.ranks.apply(lambda own: stats.kstest(own, "uniform").statistic)
        covered = ((self.ranks - 0.5).abs() < 0.45).mean()
        each = pd.DataFrame({"distance": distance, "covered": covered}).groupby("kind", sort=False)
        table = each.agg(
            n=("covered", "size"), coverage=("covered", "mean"), distance=("distance", "max")
        )
        return table.assign(band=self.band, inside=table["distance"] < self.band)

    def __repr__(self) -> str:
        head = f"{len(self.ranks)} runs, of which {self.n_unconverged} did not converge"
        return f"{head}; {self.n_errors} more raised an error.\n{self.summary.round(3)}"


def calibrate_by_simulation(
    model: Model,
    design: Responses,
    runs: int = 100,
    *,
    fitted: Model | None = None,
    flags: Flags | None = None,
    seed: int = 0,
    cores: int | None = None,
    progress: bool = True,
    **sampler: Any,
) -> Calibration:
    """Draw parameters from the prior, simulate data, fit, and rank the truth among the draws.

    Parameters
    ----------
    design
        Small data that lend their people, items, chance rates and any flags; not their answers.
    fitted
        The model to fit, if it is not the one that makes the data.
    **sampler
        As for `bayes_rg.fit`.
    """
    require_whole("runs", runs, 10)
    model, fitted = (replace(one, keep_miskeyed=True) for one in (model, fitted or model))
    if isinstance(model, Mixture) and (
        model.longest_guess is None or "guess_time" not in model.priors
    ):
        raise InputError(
            "A mixture's bound and its prior on guess_time follow the data by default. For "
            "calibration fix both: longest_guess= and priors={'guess_time': ...}."
        )
    if model.unit_slope:
        raise InputError("Calibrate 'rasch' without unit_slope, which only rescales its results.")
    setup = prepare(model, design, flags, has_prior=True)
    settings = {
        "replicator": Replicator(setup),
        "fitted": fitted,
        "truths": prior_draws(setup, runs, seed),
        "sampler": sampler,
    }
    study = Study(
        _run, {"run": range(runs)}, settings=settings, replications=1, seed=seed, name="calibration"
    )
    found = tabulate(study, run(study, None, cores, None, progress))
    rows = found.replications
    ranks = rows.pivot_table("rank", "run", ["kind", "element"], sort=False)
    return Calibration(ranks, rows.loc[~rows["converged"], "run"].nunique(), len(found.errors))


def _run(
    rng: np.random.Generator,
    run: int,
    replicator: Replicator,
    fitted: Model,
    truths: Draws,
    sampler: dict[str, Any],
) -> list[dict[str, Any]]:
    truth, setup = one_draw(truths, run), replicator.setup
    data = replicator.as_data(replicator.draw(truth, rng))
    options = {"cores": 1, "seed": int(rng.integers(2**32)), "progress": False} | sampler
    flags = None if setup.flags is None else Flags.from_indicators(data, setup.rapid)
    found = fit(fitted, data, flags=flags, **options)  # type: ignore[arg-type]
    draws, rows = posterior_draws(found, 1000), []
    for kind in [name for name in ("a", "b", "c", *found.settings["priors"]) if name in truth]:
        own = draws.pop(kind, np.empty((0, 0)))
        own = own.reshape(len(own), np.size(truth[kind]))
        below = (own < np.ravel(truth[kind])).sum(axis=0)
        for k in np.flatnonzero(np.ptp(own, axis=0)) if len(own) else []:
            rank = (below[k] + rng.random()) / (len(own) + 1)
            rows.append(
                {"kind": kind, "element": str(k), "rank": rank, "converged": found.converged}
            )
    return rows
