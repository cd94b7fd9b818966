"""Estimates from the fast path or from draws, and the tables made of them."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from bayes_rg.core import ability
from bayes_rg.core.compiled import Floats
from bayes_rg.core.curves import from_params, to_params
from bayes_rg.core.marginal import loglik_and_counts
from bayes_rg.core.quadrature import grid
from bayes_rg.core.threads import one_blas_thread
from bayes_rg.errors import InputError, listing
from bayes_rg.models.base import Setup
from bayes_rg.results.convergence import Convergence
from bayes_rg.scoring.persons import person_table

if TYPE_CHECKING:
    import xarray as xr

# Draws of the items over which each person's posterior is averaged.
SCORING_DRAWS = 500


@dataclass(frozen=True)
class Estimates:
    """Results for the usable items and for all people.

    `items` holds columns such as a and a_sd; `remarks` replaces the status of some items.
    The fields after `trace` are those of the larger models.
    """

    items: dict[str, Floats]
    persons: pd.DataFrame
    loglik: float
    convergence: Convergence
    population_sd: float = 1.0
    remarks: dict[int, str] = field(default_factory=dict)
    trace: "xr.DataTree | None" = None
    p_rapid: Floats | None = None
    p_rapid_blind: Floats | None = None
    population: pd.DataFrame | None = None
    settings: dict[str, Any] = field(default_factory=dict)


def optimise(setup: Setup, method: str, standard_errors: bool) -> Estimates:
    """The fast path: marginal ML or MAP, then EAP scores."""
    from bayes_rg.core import calibration

    patterns, structure, D = setup.patterns, setup.structure, setup.model.D
    prior = setup.prior if method == "map" else None
    if setup.weighted and setup.data.weight is not None:
        patterns = patterns.weighted(setup.data.weight)
    with one_blas_thread():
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


def item_draws(setup: Setup, posterior: "xr.Dataset") -> Floats:
    """(S, J, 3) params in the standard population, from the posterior's a, b and c."""
    absent = [name for name in "abc" if name not in posterior or "item" not in posterior[name].dims]
    if absent:
        raise InputError(f"The PyMC model needs {listing(absent)} with the dimension 'item'.")
    a, b, c = (posterior[name].to_numpy() for name in "abc")
    if setup.structure.anchors is not None:
        mean, sd = (posterior[f"ability_{name}"].to_numpy()[..., None] for name in ("mean", "sd"))
        a, b = a * sd, (b - mean) / sd
    return to_params(a, b, c, setup.model.D).reshape(-1, a.shape[-1], 3)


def thinned(n_draws: int, most: int) -> np.ndarray:
    """Evenly spaced positions among the draws."""
    return np.linspace(0, n_draws - 1, min(n_draws, most)).astype(int)


def summarise_items(
    centre: "xr.Dataset", names: tuple[str, ...], around: "xr.Dataset"
) -> dict[str, Floats]:
    """Variables by item: means over the draws in `centre`, and SDs over those in `around`."""
    means, sds = {}, {}
    for name in names:
        draws, first = centre[name].to_numpy(), centre[name].to_numpy()[0, 0]
        means[name] = first + (draws - first).mean(axis=(0, 1))  # fixed values stay exact
        sds[f"{name}_sd"] = (around[name].to_numpy() - first).std(axis=(0, 1), ddof=1)
    return means | sds


def summarise_population(
    centre: "xr.Dataset", around: "xr.Dataset", verdict: Convergence
) -> pd.DataFrame:
    """Every parameter that belongs to no item, family or person, with its 95% interval."""
    rows = {}
    for name, variable in around.items():
        if variable.ndim <= 3 and not {"item", "family", "id"} & set(variable.dims):
            draws = variable.to_numpy().reshape(np.prod(variable.shape[:2]), -1)
            means = np.ravel(centre[name].to_numpy().mean(axis=(0, 1)))
            labels = [f"[{k}]" for dim in variable.dims[2:] for k in variable[dim].to_numpy()]
            for label, mean, own in zip(labels or [""], means, draws.T, strict=True):
                rows[f"{name}{label}"] = (mean, own.std(), *np.quantile(own, [0.025, 0.975]))
    table = pd.DataFrame(rows, ["estimate", "sd", "lower", "upper"]).T
    return table.rename_axis("parameter").assign(converged=verdict.converged)


def summarise(setup: Setup, trace: "xr.DataTree", verdict: Convergence) -> Estimates:
    """Posterior means and SDs. Abilities are averaged exactly over their conditional posterior."""
    posterior, patterns = trace["posterior"].to_dataset(), setup.patterns
    draws = item_draws(setup, posterior)
    if "theta" in posterior:
        theta = posterior["theta"].to_numpy()
        mean, se = theta.mean(axis=(0, 1)), theta.std(axis=(0, 1), ddof=1)
    else:
        mean, se = ability.eap_over_draws(draws[thinned(len(draws), SCORING_DRAWS)], patterns)
    centre, sd, population = 0.0, 1.0, None
    if setup.structure.anchors is not None:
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


def item_table(setup: Setup, found: Estimates) -> pd.DataFrame:
    """Every item, with NaN parameters for those set aside."""
    data, usable = setup.data, setup.usable
    values = np.full((len(found.items), data.n_items), np.nan)
    values[:, usable] = list(found.items.values())
    columns = dict(zip(found.items, values, strict=True))
    status = setup.item_status.copy()
    status[np.flatnonzero(usable)[list(found.remarks)]] = list(found.remarks.values())
    labels = {"family": data.family, "testlet": data.testlet}
    if setup.structure.anchors is not None:
        labels["anchor"] = np.isin(
            np.arange(data.n_items), np.flatnonzero(usable)[setup.structure.anchored]
        )
    table = {
        **{name: columns.pop(name) for name in "abc"},
        "D": float(setup.model.D),
        **({"population_sd": found.population_sd} if setup.model.unit_slope else {}),
        **columns,
        **{name: values for name, values in labels.items() if values is not None},
        "n": data.by_item(data.answered & ~setup.rapid).astype(int),
        "status": status,
        "converged": found.convergence.converged,
    }
    return pd.DataFrame(table, data.item_ids)
