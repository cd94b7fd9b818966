"""The estimates of IRT and EM-IRT, from the fast path or from draws."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from bayes_rg.core import ability, calibration
from bayes_rg.core.curves import from_params, to_params
from bayes_rg.core.marginal import loglik_and_counts
from bayes_rg.core.quadrature import grid
from bayes_rg.errors import listing
from bayes_rg.models.draws import (
    SCORING_DRAWS,
    curves,
    flattened,
    sampled,
    standardised,
    summarise_items,
    summarise_population,
)
from bayes_rg.models.estimates import Estimates
from bayes_rg.models.preparing import Setup
from bayes_rg.results.convergence import Convergence
from bayes_rg.scoring.persons import person_table

if TYPE_CHECKING:
    import xarray as xr


def optimise(setup: Setup, method: str, standard_errors: bool) -> Estimates:
    """The fast path: marginal ML or MAP, then EAP scores."""
    patterns, structure, D = setup.patterns, setup.structure, setup.model.D
    prior = setup.prior if method == "map" else None
    if setup.weighted and setup.data.weight is not None:
        patterns = patterns.weighted(setup.data.weight)
    found = calibration.calibrate(patterns, structure, prior)
    a, b, c = from_params(found.params, D)
    mean, sd = calibration.population(found.params, structure)
    sd, spread = float(a[0]) if setup.model.unit_slope else sd, np.full(2, np.nan)
    columns = {"a": a / sd, "b": mean + b * sd, "c": c}
    problems = [] if found.stationary else ["the optimiser stopped short of a maximum"]
    lost = found.runaway.copy()
    if standard_errors:
        cov = calibration.covariance(found, patterns, structure, prior)
        errors = np.full(found.params.shape, np.nan)
        if cov is None:
            problems.append("the estimates are not at a strict maximum, so have no standard errors")
        else:
            lost |= calibration.unidentified(cov, structure)
            errors = calibration.standard_errors(found.params, cov, structure, D)
            if setup.model.unit_slope:
                errors[:, 0] = 0.0
                errors[:, 1] = np.sqrt(np.diag(cov)[structure.index[:, 1]]) / D
            errors[lost], spread = np.nan, np.sqrt(np.diag(cov)[[structure.n_slopes, 0]])
        suffix = "se" if prior is None else "sd"
        columns |= {f"{name}_{suffix}": errors[:, k] for k, name in enumerate("abc")}
    if lost.any():
        names = listing(setup.data.item_ids[setup.usable][lost])
        problems.append(f"no finite estimate exists for item {names}; MAP or MCMC gives one")
    remarks = dict.fromkeys(np.flatnonzero(a < 0).tolist(), "negative slope")
    remarks |= dict.fromkeys(np.flatnonzero(lost).tolist(), "no finite estimate")
    theta, se = ability.eap(found.params, patterns)
    persons = person_table(
        setup.data, setup.rapid, setup.patterns, (mean + theta * sd, se * abs(sd))
    )
    verdict, population = Convergence(tuple(problems)), None
    if structure.anchors is not None:
        names = pd.Index(["ability_mean", "ability_sd"], name="parameter")
        estimate = np.array([mean, sd])
        ends = {"lower": estimate - 1.96 * spread, "upper": estimate + 1.96 * spread}
        table = {"estimate": estimate, "sd": spread, **ends, "converged": verdict.converged}
        population = pd.DataFrame(table, names)
    return Estimates(
        columns, persons, found.loglik, verdict, abs(sd), remarks, population=population
    )


def summarise(setup: Setup, trace: "xr.DataTree", verdict: Convergence) -> Estimates:
    """Posterior means and SDs. Abilities are averaged exactly over their conditional posterior."""
    posterior, patterns = trace["posterior"].to_dataset(), setup.patterns
    anchored = setup.structure.anchors is not None
    draws = standardised(flattened(posterior, SCORING_DRAWS), anchored=anchored)
    if "theta" in posterior:
        mean, se = sampled(posterior, "theta")
    else:
        mean, se = ability.eap_over_draws(curves(draws, setup.model.D), patterns)
    centre, sd, population = 0.0, 1.0, None
    if anchored:
        population = summarise_population(posterior, posterior, verdict)
        centre, sd = population["estimate"][["ability_mean", "ability_sd"]]
    if setup.model.unit_slope:
        slope = posterior["a"].mean("item")
        sd = float(slope.mean())
        scaled = {name: posterior[name] * slope for name in ("b", "theta") if name in posterior}
        posterior = posterior.assign(scaled).assign(a=posterior["a"] * 0 + 1, population_sd=slope)
        trace["posterior"] = posterior
    columns = summarise_items(posterior, ("a", "b", "c"), posterior)
    params = to_params(columns["a"] * sd, (columns["b"] - centre) / sd, columns["c"], setup.model.D)
    loglik, _ = loglik_and_counts(params, grid(params, patterns.longest), patterns.chunks)
    persons = person_table(setup.data, setup.rapid, setup.patterns, (centre + mean * sd, se * sd))
    return Estimates(columns, persons, loglik, verdict, sd, trace=trace, population=population)
