"""Doebler (2012): the bias of adaptive scores when difficulties carry calibration error."""

from typing import Any

import numpy as np
import pandas as pd

from bayes_rg.cat.generators import draw_curves
from bayes_rg.cat.planning import plan_from
from bayes_rg.cat.rules import Rules
from bayes_rg.core.curves import to_params
from bayes_rg.errors import InputError
from bayes_rg.replication.design import Study
from bayes_rg.replication.tables import MC_ERROR, Replications
from bayes_rg.studies import adaptive_design as design

LENGTHS = (15, 30, 50, 100)
RULES = {name: Rules(estimator=name, length=LENGTHS[-1]) for name in design.ESTIMATORS}
# Table A2 is of 50 items from 1,000, for normal abilities: this many more tests on each pool.
A2_POOL, A2_LENGTH, A2_TESTS = 1000, 50, 4
MOMENTS = ("a2_true", "a2_estimate", "a2_true_squared", "a2_estimate_squared", "a2_product")
PUBLISHED_A2 = {
    (0.0, "MAP"): (0.957, 0.972, 0.970),
    (0.0, "WML"): (0.956, 0.971, 0.971),
    (0.1, "MAP"): (0.959, 0.971, 0.970),
    (0.1, "WML"): (0.957, 0.970, 0.970),
    (0.5, "MAP"): (0.954, 0.972, 0.965),
    (0.5, "WML"): (0.944, 0.970, 0.964),
}
MODELS = ("Rasch", "2PL", "3PL")


def replicate(
    rng: np.random.Generator, model: str, error_variance: float, pool_size: int
) -> list[dict[str, Any]]:
    """On a fresh pool, test each ability with each estimator. Short tests start the longest."""
    if pool_size < LENGTHS[-1]:
        raise InputError(f"pool_size must be at least {LENGTHS[-1]}, the longest test.")
    b, (a, c) = rng.normal(size=pool_size), draw_curves(pool_size, model, rng)
    error = rng.normal(0.0, design.error_sd(error_variance), pool_size)
    true, believed = to_params(a, b, c, 1.0), to_params(a, b + error, c, 1.0)
    rows, ranking = [], None
    for name, rules in RULES.items():
        plan = plan_from(believed, rules, len(RULES) * len(design.ABILITIES), ranking=ranking)
        ranking, found = plan.ranking, design.courses(plan, true, design.ABILITIES, rng)
        for length in LENGTHS:
            row = {
                "estimator": name,
                "test_length": length,
                **design.accuracy(found[:, length - 1]),
            }
            if (pool_size, length) == (A2_POOL, A2_LENGTH) and (
                error_variance,
                name,
            ) in PUBLISHED_A2:
                x = rng.normal(size=A2_TESTS)
                y = design.courses(plan._replace(length=length), true, x, rng)[:, -1, 0]
                row |= zip(MOMENTS, np.mean([x, y, x * x, y * y, x * y], axis=1), strict=True)
            rows.append(row)
    return rows


STUDY = Study(
    replicate,
    {"model": MODELS, "error_variance": [0.0, 0.1, 0.25, 0.5], "pool_size": [500, 1000]},
    keys=("test_length",),
    replications=1000,
    name="doebler",
)


def tables(results: Replications) -> dict[str, pd.DataFrame]:
    """Table 1, with Monte Carlo errors apart, and Table A2."""
    cells, labels = results.conditions, list(results.labels)
    found = {"slopes": cells[[*labels, "slope"]]}
    if MOMENTS[0] in cells:
        cells = cells.dropna(subset=MOMENTS[0])
        x, y, xx, yy, xy = (cells[name] for name in MOMENTS)
        r = (xy - x * y) / np.sqrt((xx - x**2) * (yy - y**2))
        published = [
            PUBLISHED_A2[row.error_variance, row.estimator][MODELS.index(row.model)]
            for row in cells.itertuples()
        ]
        found["table_a2"] = cells[["error_variance", "estimator", "model"]].assign(
            correlation=r,
            **{f"correlation{MC_ERROR}": (1 - r**2) / np.sqrt(A2_TESTS * cells["n_converged"])},
            published=published,
            difference=r - published,
        )
    return found
