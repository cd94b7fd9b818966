"""Doebler's bias in pools built by the linear logistic test model (LLTM)."""

from typing import Any

import numpy as np

from bayes_rg.cat.generators import MOST_OPERATIONS, all_combinations
from bayes_rg.cat.planning import plan_from
from bayes_rg.core.curves import to_params
from bayes_rg.errors import InputError
from bayes_rg.replication.design import Study
from bayes_rg.studies import adaptive_design as design
from bayes_rg.studies.doebler import LENGTHS, RULES


def replicate(
    rng: np.random.Generator, source: str, error_variance: float, operations: int
) -> list[dict[str, Any]]:
    """Test on all 2^K items, whose LLTM difficulties have a mean of 0 and a variance of 1.

    The error, of that variance in an item's difficulty, is either in the estimates of the
    "basic" parameters, or is each item's own "residual" from the model.
    """
    if not 7 <= operations <= MOST_OPERATIONS:
        raise InputError(f"operations must be from 7 to {MOST_OPERATIONS}, not {operations}.")
    counts, sd = all_combinations(operations) - 0.5, design.error_sd(error_variance)
    basic = rng.uniform(0.2, 1.0, operations)
    b = believed = counts @ (2 * basic / np.linalg.norm(basic))
    if source == "basic":
        believed = b + counts @ rng.normal(0.0, 2 * sd / np.sqrt(operations), operations)
    else:
        b = b + rng.normal(0.0, sd, len(b))
    rows = []
    for name, rules in RULES.items():
        plan = plan_from(to_params(1.0, believed, 0.0, 1.0), rules, len(design.ABILITIES))
        found = design.courses(plan, to_params(1.0, b, 0.0, 1.0), design.ABILITIES, rng)
        for length in LENGTHS:
            labels = {"estimator": name, "test_length": length}
            rows.append(labels | design.accuracy(found[:, length - 1]))
    return rows


STUDY = Study(
    replicate,
    {"source": ["basic", "residual"], "error_variance": [0.0, 0.1, 0.25, 0.5], "operations": [10]},
    keys=("test_length",),
    replications=1000,
    name="doebler-lltm",
)
