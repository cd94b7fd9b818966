"""RandomDifficulty's estimates, from its draws."""

import numpy as np
import xarray as xr

from bayes_rg.core import marginal, testlets
from bayes_rg.core.compiled import Floats
from bayes_rg.core.curves import to_params
from bayes_rg.errors import InputError
from bayes_rg.models.base import Setup
from bayes_rg.models.estimates import (
    SCORING_DRAWS,
    Estimates,
    item_draws,
    summarise_items,
    summarise_population,
    thinned,
)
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
    n = len(item_draws(setup, posterior))

    def flat(name: str, default: Floats | float) -> Floats:
        if name not in posterior:
            return np.broadcast_to(default, (n, *np.shape(default)[1:]))
        return posterior[name].to_numpy().reshape(n, *posterior[name].shape[2:])

    a, b, c = (flat(name, 0.0)[:, None] for name in "abc")
    draws = (
        a,
        flat("group_b", b),
        c,
        flat("group_mean", np.zeros((1, 1))),
        flat("testlet_sd", 0.0),
    )
    chosen, moments = thinned(n, SCORING_DRAWS), np.zeros((2, len(h.group)))
    for s in chosen:
        moments += _visit(h, *(values[s] for values in draws))[1] / len(chosen)
    theta, se = moments[0], np.sqrt(moments[1] - moments[0] ** 2)
    if "theta" in posterior:
        theta, se = flat("theta", 0.0).mean(axis=0), flat("theta", 0.0).std(axis=0, ddof=1)
    items = summarise_items(posterior, ("a", "b", "c"), posterior)
    if "family_b" in posterior:
        families = summarise_items(posterior, ("family_b",), posterior)
        items |= {name: values[h.family] for name, values in families.items()}
    shared = np.sqrt(np.mean(draws[4] ** 2)) * h.shared[h.testlet]
    if h.priors.keys() & {"group_sd", "testlet_sd"}:
        items["b_scatter"] = np.sqrt(np.mean(flat("group_sd", 0.0) ** 2) + shared**2)
    if "testlet_sd" in h.priors:
        items["testlet_sd"] = shared
    return Estimates(
        items,
        person_table(setup.data, setup.rapid, setup.usable, (theta, se)),
        _visit(h, *(values.mean(axis=0) for values in draws))[0],
        verdict,
        trace=trace,
        population=summarise_population(posterior, posterior, verdict),
        settings={"priors": {name: prior.to_dict() for name, prior in h.priors.items()}},
    )


def _visit(
    h: Hierarchy, a: Floats, b: Floats, c: Floats, means: Floats, testlet_sd: Floats
) -> tuple[float, Floats]:
    """At one set of parameters: the log-likelihood, and (2, N) moments of ability about 0."""
    params, nodes = to_params(a, b - means[:, None], c, h.setup.model.D).reshape(-1, 3), h.nodes
    if "testlet_sd" in h.priors:
        loglik, moments = testlets.posterior_moments(params, float(testlet_sd), nodes, h.testlets)
    else:
        powers = np.stack([nodes, nodes**2])
        loglik, moments, _ = marginal.sweep(params, nodes, h.patterns.chunks, powers, False)
    (first, second), mean = moments.T, means[h.group]
    return float(loglik.sum()), np.stack([first + mean, second + 2 * mean * first + mean**2])
