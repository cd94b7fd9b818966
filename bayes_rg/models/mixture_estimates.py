"""The mixture's estimates, from draws or from its mode."""

from dataclasses import replace

import numpy as np
import xarray as xr

from bayes_rg.core.mixture import parameters as p
from bayes_rg.core.mixture.posterior import implied_thresholds
from bayes_rg.errors import InputError
from bayes_rg.models.draws import flattened, sampled, summarise_items, summarise_population
from bayes_rg.models.estimates import Estimates
from bayes_rg.models.mixture import Specification, as_vectors, specify
from bayes_rg.models.preparing import Setup
from bayes_rg.results.convergence import Convergence
from bayes_rg.scoring.mixture import mixture_scores

# Draws of the parameters over which people and responses are averaged.
SCORING_DRAWS = 200


def optimise(setup: Setup, method: str, standard_errors: bool) -> Estimates:
    """The mode on the sampler's scale, with SDs from the normal approximation there."""
    if method == "ml":
        raise InputError("The mixture needs its priors: use method 'mcmc' or 'map'.")
    from bayes_rg.models.pymc_mixture import search_for

    spec = specify(setup)
    return _estimates(spec, *search_for(spec).approximate())


def summarise(setup: Setup, trace: xr.DataTree, verdict: Convergence) -> Estimates:
    """Posterior means and SDs. People and responses are averaged over draws as they come."""
    posterior = trace["posterior"].to_dataset()
    found = _estimates(specify(setup), posterior, posterior, verdict)
    persons = found.persons
    for name, error in {"theta": "se", "speed": "speed_se"}.items():
        if name in posterior:
            persons[name], persons[error] = sampled(posterior, name)
    return replace(found, persons=persons, trace=trace)


def _estimates(
    spec: Specification, centre: xr.Dataset, around: xr.Dataset, verdict: Convergence
) -> Estimates:
    """Estimates are means over the draws in `centre`; SDs come from those in `around`."""
    setup, names = spec.setup, ("a", "b", "c", *p.BY_ITEM)
    vectors = as_vectors(flattened(centre, SCORING_DRAWS), setup.model.D)
    scores = mixture_scores(setup.data, setup.usable, spec.rows, vectors)
    items = summarise_items(centre, names, around) | {
        "threshold": implied_thresholds(vectors.mean(axis=0), spec.rows),
        "bound": np.exp(spec.rows.log_bound),
    }
    population = summarise_population(centre, around, verdict)
    settings = {
        "position": spec.position,
        "priors": {name: prior.to_dict() for name, prior in spec.priors.items()},
    }
    return Estimates(
        items,
        scores.persons,
        scores.loglik,
        verdict,
        p_rapid=scores.p_rapid,
        p_rapid_blind=scores.blind,
        population=population.loc[sorted(population.index, key=_headlines_first)],
        settings=settings,
    )


def _headlines_first(parameter: str) -> tuple[bool, str]:
    return not parameter.startswith(("corr_", "guess_share")), parameter
