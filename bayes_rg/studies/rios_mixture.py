"""The mixture against EM-IRT under real thresholds, on simulated times."""

from typing import Any

import numpy as np
import pandas as pd

from bayes_rg.data.simulation import Guessing, Timing
from bayes_rg.diagnostics.linking import link
from bayes_rg.models.effort_moderated import EffortModerated
from bayes_rg.models.fitting import fit
from bayes_rg.models.irt import IRT
from bayes_rg.models.mixture import Mixture
from bayes_rg.replication.design import Study
from bayes_rg.replication.tables import Replications
from bayes_rg.results.fit import LIKELY
from bayes_rg.studies import guessing_design as design

THRESHOLDS = ("nt10", "nt20", "cump", "lognormal")


def replicate(
    rng: np.random.Generator,
    impact: float,
    pattern: str,
    guess_median: float,
    rg_share: float,
    items: pd.DataFrame | None,
    persons: int,
) -> list[dict[str, Any]]:
    """Fit each model by MAP, and link its scores to the generating scale."""
    guessing = Guessing(rg_share, pattern=pattern, impact=impact)
    sim = design.generate(rng, guessing, items, persons, Timing(guess_median=guess_median))
    moderated = {name: EffortModerated(threshold=name) for name in THRESHOLDS}
    rows = []
    for name, model in {"3pl": IRT(), **moderated, "mixture": Mixture()}.items():
        found = fit(model, sim.data, "map", standard_errors=False, progress=False)
        slope, shift = link(found.items, sim.items)
        errors = design.ability_errors(slope * found.persons["theta"] + shift, sim)
        wrong = ((found.p_rapid > LIKELY) != sim.rapid).sum() / max(int(sim.rapid.sum()), 1)
        gap = errors["bias_theta_rg"] - errors["bias_theta_non_rg"]
        head = {"method": name, "converged": found.converged}
        rows.append(head | {"misclassified": wrong, "gap_error": gap} | errors)
    return rows


STUDY = Study(
    replicate,
    {"impact": [0.0, -1.0], "pattern": ["progressive", "difficulty"], "guess_median": [2.0, 4.0]},
    settings={"rg_share": 0.1, "items": None, "persons": 1000},
    replications=10,
    name="rios-mixture",
)


def tables(results: Replications) -> dict[str, pd.DataFrame]:
    """Errors for each guess made, and the guessers' scores, averaged over the patterns."""
    groups = results.conditions.groupby(["guess_median", "impact", "method"], sort=False)
    return {"methods": groups[["misclassified", "gap_error", "rmse_theta_rg"]].mean().reset_index()}
