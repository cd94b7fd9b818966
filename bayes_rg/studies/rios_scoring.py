"""Rios's proposals: fixed items from a filtered sample, ML against EAP, and Huber weights."""

from typing import Any

import numpy as np
import pandas as pd

from bayes_rg.data.simulation import Guessing
from bayes_rg.guessing.flags import Flags
from bayes_rg.models.effort_moderated import EffortModerated
from bayes_rg.models.fitting import fit
from bayes_rg.replication.design import Study
from bayes_rg.replication.tables import Replications
from bayes_rg.scoring.score import score
from bayes_rg.studies import guessing_design as design


def replicate(
    rng: np.random.Generator,
    impact: float,
    pattern: str,
    missed: float,
    rg_share: float,
    items: pd.DataFrame | None,
    persons: int,
) -> list[dict[str, Any]]:
    """Calibrate by MAP on three sets of answers, and score on each in several ways."""
    sim = design.generate(rng, Guessing(rg_share, pattern=pattern, impact=impact), items, persons)
    data, rows = sim.data, []
    flags = Flags.from_indicators(data, design.misclassify(rng, sim, "under", missed))
    low_effort = flags.low_effort().to_numpy()[data.person]
    calibrations: dict[str, tuple[np.ndarray, list[Flags | None]]] = {
        "all answers": (np.zeros(len(data), bool), [None]),
        "unflagged answers": (flags.rapid, [flags]),
        "filtered sample": (flags.rapid | low_effort, [flags, None]),
    }
    for calibration, (left_out, scorings) in calibrations.items():
        model, hidden = EffortModerated(D=design.D), Flags.from_indicators(data, left_out)
        found = fit(model, data, "map", flags=hidden, standard_errors=False, progress=False)
        for used in scorings:
            for estimator in ("eap", "ml", "wml" if used else "huber"):
                theta = score(data, found.items, estimator, flags=used)["theta"]
                errors = design.ability_errors(theta, sim)
                labels = {
                    "calibration": calibration,
                    "scored_on": "unflagged answers" if used else "all answers",
                    "estimator": estimator,
                }
                gap = errors["bias_theta_rg"] - errors["bias_theta_non_rg"]
                rows.append(labels | {"converged": found.converged, "gap_error": gap} | errors)
    return rows


STUDY = Study(
    replicate,
    {"impact": [0.0, -1.0], "pattern": ["progressive", "difficulty"], "missed": [0.0, 0.3]},
    settings={"rg_share": 0.1, "items": None, "persons": 5000},
    replications=30,
    name="rios-scoring",
)


def tables(results: Replications) -> dict[str, pd.DataFrame]:
    """The guessers' results, averaged over the patterns."""
    labels = ["missed", "impact", "calibration", "scored_on", "estimator"]
    shown = [
        "gap_error",
        "bias_theta_rg",
        "bias_theta_non_rg",
        "rmse_theta_rg",
        "rmse_theta_non_rg",
    ]
    return {"methods": results.conditions.groupby(labels, sort=False)[shown].mean().reset_index()}
