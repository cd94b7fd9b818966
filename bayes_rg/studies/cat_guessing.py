"""Rapid guessing and difficulty error together in one adaptive test."""

from typing import Any

import numpy as np

from bayes_rg.cat.generators import make_pool, with_error
from bayes_rg.cat.simulation import simulate
from bayes_rg.replication.design import Study
from bayes_rg.studies import adaptive_design as design


def replicate(
    rng: np.random.Generator,
    error_variance: float,
    rapid: float,
    pool_size: int,
    length: int,
    tests: int,
) -> list[dict[str, Any]]:
    """On a fresh 3PL pool, WML scores of people who guess on a share `rapid` of their items."""
    true, theta = make_pool(pool_size, "3pl", seed=rng), np.tile(design.ABILITIES, tests)
    believed = with_error(true, "calibration", design.error_sd(error_variance), seed=rng)[0]
    options = {"rapid": rapid, "chance": 0.25, "estimator": "wml", "length": length}
    options |= {"seed": int(rng.integers(2**32)), "cores": 1, "progress": False}
    rows = []
    for label, pool in {"as calibrated": believed, "corrected": believed.corrected()}.items():
        for scoring in ("naive", "effort-moderated"):
            run = simulate(pool, theta, true, effort_moderated=scoring != "naive", **options)  # type: ignore[arg-type]
            found = design.accuracy(run.persons[["theta", "se"]].to_numpy())
            rows.append({"pool": label, "scoring": scoring, "bias": run.summary["bias"], **found})
    return rows


STUDY = Study(
    replicate,
    {"error_variance": [0.0, 0.1, 0.5], "rapid": [0.0, 0.1, 0.3]},
    settings={"pool_size": 500, "length": 30, "tests": 100},
    replications=50,
    name="cat-guessing",
)
