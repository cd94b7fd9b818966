"""Doebler's grid, on pools as calibrated and as corrected."""

from typing import Any

import numpy as np

from bayes_rg.cat.generators import make_pool, with_error
from bayes_rg.cat.planning import plan_for
from bayes_rg.errors import require_whole
from bayes_rg.replication.design import Study
from bayes_rg.studies import adaptive_design as design
from bayes_rg.studies.doebler import LENGTHS, MODELS, RULES


def replicate(
    rng: np.random.Generator, model: str, error_variance: float, pool_size: int, tests: int
) -> list[dict[str, Any]]:
    """On a fresh pool, give `tests` tests at each ability, before and after the correction."""
    require_whole("pool_size", pool_size, LENGTHS[-1])
    true, theta = make_pool(pool_size, model, seed=rng), np.tile(design.ABILITIES, tests)
    believed = with_error(true, "calibration", design.error_sd(error_variance), seed=rng)[0]
    rows = []
    for label, pool in {"as calibrated": believed, "corrected": believed.corrected()}.items():
        for name, rules in RULES.items():
            found = design.courses(
                plan_for(pool, rules, len(theta)), true.params.copy(), theta, rng
            )
            for length in LENGTHS:
                labels = {"pool": label, "estimator": name, "test_length": length}
                rows.append(labels | design.accuracy(found[:, length - 1]))
    return rows


STUDY = Study(
    replicate,
    {"model": MODELS, "error_variance": [0.1, 0.25, 0.5], "pool_size": [500, 1000]},
    settings={"tests": 20},
    keys=("test_length",),
    replications=50,
    name="doebler-corrected",
)
