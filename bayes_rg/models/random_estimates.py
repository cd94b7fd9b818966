"""RandomDifficulty's estimates, from its draws."""

from collections.abc import Mapping

import numpy as np
import xarray as xr

from bayes_rg.core import marginal, testlets
from bayes_rg.core.compiled import Floats
from bayes_rg.core.curves import to_params
from bayes_rg.errors import InputError
from bayes_rg.models.draws import (
    SCORING_DRAWS,
    each_draw,
    flattened,
    sampled,
    summarise_items,
    summarise_population,
)
from bayes_rg.models.estimates import Estimates
from bayes_rg.models.preparing import Setup
from bayes_rg.models.random_difficulty import Hierarchy, arrange
from bayes_rg.results.convergence import Convergence
from bayes_rg.scoring.persons import person_table


def optimise(setup: Setup, method: str, standard_errors: bool) -> Estimates:
    """There is no fast path."""
    raise InputError(
        "RandomDifficulty is fitted by 'mcmc' only, because a mode misstates its variances. For "
        "a fast pool, fit IRT by 'ml' and use Pool.from_fit(fit).corrected()."
    )


def summarise(setup: Setup, trace: xr.DataTree, verdict: Convergence) -> Estimates:
    """Posterior means and SDs. Abilities are averaged exactly over their conditional posterior."""
    h, posterior = arrange(setup), trace["posterior"].to_dataset()
    flat = flattened(posterior)
    if "theta" in posterior:
        theta, se = sampled(posterior, "theta")
    else:
        some = flattened(posterior, SCORING_DRAWS)
        each = (visit(h, values)[1] for values in each_draw(some))
        theta, square = sum(each, np.zeros((2, len(h.group)))) / len(some["a"])
        se = np.sqrt(square - theta**2)
    items = summarise_items(posterior, ("a", "b", "c"), posterior)
    if "family_b" in posterior:
        families = summarise_items(posterior, ("family_b",), posterior)
        items |= {name: values[h.family] for name, values in families.items()}
    shared = np.sqrt(np.mean(flat.get("testlet_sd", 0.0) ** 2)) * h.shared[h.testlet]
    if h.priors.keys() & {"group_sd", "testlet_sd"}:
        items["b_scatter"] = np.sqrt(np.mean(flat.get("group_sd", 0.0) ** 2) + shared**2)
    if "testlet_sd" in h.priors:
        items["testlet_sd"] = shared
    return Estimates(
        items,
        person_table(setup.data, setup.rapid, setup.patterns, (theta, se)),
        float(visit(h, {name: draws.mean(axis=0) for name, draws in flat.items()})[0].sum()),
        verdict,
        trace=trace,
        population=summarise_population(posterior, posterior, verdict),
        settings={"priors": {name: prior.to_dict() for name, prior in h.priors.items()}},
    )


def visit(h: Hierarchy, v: Mapping[str, Floats]) -> tuple[Floats, Floats]:
    """At one draw: each person's log-likelihood, and (2, N) moments of their ability about 0."""
    means, nodes = v.get("group_mean", np.zeros(1)), h.nodes
    b = v.get("group_b", v["b"]) - means[:, None]
    params = to_params(v["a"], b, v["c"], h.setup.model.D).reshape(-1, 3)
    if "testlet_sd" in h.priors:
        loglik, moments = testlets.posterior_moments(
            params, float(v["testlet_sd"]), nodes, h.testlets
        )
    else:
        loglik, moments, _ = marginal.sweep(
            params, nodes, h.patterns.chunks, marginal.MOMENTS, False
        )
    (first, second), mean = moments.T, means[h.group]
    return loglik, np.stack([first + mean, second + 2 * mean * first + mean**2])
