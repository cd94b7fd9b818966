"""The mixture in PyMC: its parameters, then its likelihood written out or integrated."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pymc as pm
import pytensor.tensor as pt

from bayes_rg.core.compiled import Floats
from bayes_rg.core.mixture import likelihood, posterior
from bayes_rg.core.mixture import parameters as p
from bayes_rg.core.priors import LogNormal
from bayes_rg.models import pymc_parts
from bayes_rg.models.kernel_op import KernelOp, runtime
from bayes_rg.models.mixture import PRIORS, Specification
from bayes_rg.models.mixture_start import DIMS, coordinates_of, start
from bayes_rg.models.search import Search


class MixtureLikelihood(KernelOp):
    """The log-likelihood of the parameter vector, with each person's traits integrated out."""

    kernel = likelihood.loglik_and_gradient


def new_model(spec: Specification) -> pm.Model:
    """An empty model with the mixture's dimensions."""
    model = pymc_parts.new_model(spec.setup)
    levels = np.arange(p.N_LEVELS)
    model.add_coords({"level": levels, "upper_level": levels[1:], "feature": ["any", "share"]})
    return model


def define(spec: Specification, free: Callable[[str], Any]) -> dict[str, Any]:
    """Add all parameters but the item curves'. `free(name)` adds one that has a prior."""
    rows, model, v = spec.rows, pm.modelcontext(None), {}
    for name in PRIORS:
        if name in spec.priors:
            v[name] = free(name)
        else:
            shape = len(model.coords[DIMS[name]]) if name in DIMS else ()
            value = pt.as_tensor(np.full(shape, spec.fixed[name], dtype=float))
            v[name] = pm.Deterministic(name, value, dims=DIMS.get(name))

    # level_odds are the log odds of each level against all those below it.
    odds = v["level_odds"]
    above = np.triu(np.ones((p.N_LEVELS, p.N_LEVELS - 1)))
    share = pt.exp(
        pt.concatenate([[0.0], -pt.softplus(-odds)]) - (above * pt.softplus(odds)).sum(axis=1)
    )
    sizes = np.bincount(rows.item, minlength=rows.n_items)
    position = np.bincount(rows.item, rows.position, rows.n_items) / np.maximum(sizes, 1)
    effect = v["guess_effect"] + v["position_effect"] * position
    rate = (pt.sigmoid(p.LEVELS[:, None] + effect) * (sizes / sizes.sum())).sum(axis=1)

    def mean(by_level: Any) -> Any:
        return (share * by_level).sum()

    # Levels differ in ability and speed only as far as they differ in guessing. Otherwise they
    # would serve as latent classes of ability and speed, and swap.
    guesses_at_all = 1 - pt.exp(-rate * (sizes.sum() / rows.n_persons))
    features = [feature - mean(feature) for feature in (guesses_at_all, rate)]
    ability, speed = (
        v[name][0] * features[0] + v[name][1] * features[1]
        for name in ("ability_shift", "speed_shift")
    )
    ability_sd = 1 / pt.sqrt(1 + mean(ability**2))  # so that the whole population's is 1
    ability = ability * ability_sd
    all_speeds = pt.sqrt(mean(speed**2) + v["speed_slope"] ** 2 + v["speed_sd"] ** 2)
    all_rates = pt.sqrt(mean(features[1] ** 2))
    together = mean(ability * speed) + ability_sd * v["speed_slope"]
    derived = {
        "level_share": share,
        "level_rate": rate,
        "level_ability": ability,
        "level_speed": speed,
        "ability_sd": ability_sd,
        "guess_share": mean(rate),
        "corr_ability_propensity": mean(ability * features[1]) / all_rates,
        "corr_speed_propensity": mean(speed * features[1]) / (all_speeds * all_rates),
        "corr_ability_speed": together / all_speeds,
    }
    for name, value in derived.items():
        v[name] = pm.Deterministic(name, value, dims="level" if value.ndim else None)
    return v


def explicit(spec: Specification) -> pm.Model:
    """The model as one would write it by hand, with an ability and a speed for each person."""
    rows, first = spec.rows, start(spec)[0]
    person, item, score = rows.person, rows.item, rows.score
    timed, log_time = ~np.isnan(rows.log_time), np.nan_to_num(rows.log_time)
    can = np.flatnonzero(rows.open)
    with new_model(spec) as model:
        a, b, c = pymc_parts.explicit_items(spec.setup)
        v = define(
            spec,
            lambda name: pymc_parts.variable(
                name, spec.priors[name], dims=DIMS.get(name), initval=first[name]
            ),
        )
        theta, speed = pm.Flat("theta", dims="id"), pm.Flat("speed", dims="id")

        slope = spec.setup.model.D * a[item]
        right = pymc_parts.chance_correct(slope, theta[person] - b[item], c[item])
        solution = (score == 1) * pt.log(right) + (score == 0) * pt.log1p(-right)
        residual = log_time + speed[person] - v["intensity"][item]
        z, density = _warp(residual, v["spread"][item], v["fast_tail"], v["slow_tail"])
        late = np.flatnonzero(rows.censored)
        solution += timed * density[late].set(pm.logcdf(pm.Normal.dist(), -z[late]))

        rate, bound = v["guess_rate"][item[can]], rows.log_bound[item[can]]
        shape = (v["guess_spread"], v["guess_fast_tail"], v["guess_slow_tail"])
        density = _warp(log_time[can] - pt.log(v["guess_time"]), *shape)[1]
        if np.isfinite(rows.log_bound).all():
            below = pm.logcdf(pm.Normal.dist(), _warp(bound - pt.log(v["guess_time"]), *shape)[0])
            stray = np.log(likelihood.STRAY) + log_time[can] - bound
            density = pt.logaddexp(np.log1p(-likelihood.STRAY) + density - below, stray)
        guess = pt.log(pt.switch(score[can] == 1, rate, 1 - rate)) + timed[can] * density

        odds = (v["guess_effect"][item] + v["position_effect"] * rows.position)[:, None] + p.LEVELS
        either = (solution[:, None] + pt.zeros_like(odds))[can].set(
            pt.logaddexp(solution[can, None], odds[can] + guess[:, None])
        )
        by_level = pt.zeros((rows.n_persons, p.N_LEVELS))[person].inc(either - pt.softplus(odds))
        x = (theta[:, None] - v["level_ability"]) / v["ability_sd"]
        expected_speed = v["level_speed"] + v["speed_slope"] * x
        by_level += pm.logp(pm.Normal.dist(), x) + pt.log(v["level_share"] / v["ability_sd"])
        by_level += pm.logp(pm.Normal.dist(expected_speed, v["speed_sd"]), speed[:, None])
        pm.Potential("resp", pt.logsumexp(by_level, axis=1).sum())
    return model


def _warp(residual: Any, spread: Any, fast: Any, slow: Any) -> tuple[Any, Any]:
    """The normal deviate of a log time less its median, and its log density."""
    s = pt.arcsinh(residual / spread)
    z = (pt.expm1(slow * s) / slow - pt.expm1(-fast * s) / fast) / 2
    slope = (pt.exp(slow * s) + pt.exp(-fast * s)) / (2 * spread * pt.cosh(s))
    return z, pm.logp(pm.Normal.dist(), z) + pt.log(slope)


def marginal(spec: Specification) -> pm.Model:
    """The same posterior with ability and speed integrated out, whitened at the mode."""
    layout = _empty_layout()
    mode = _search(spec, layout).run()
    with new_model(spec) as model:
        _integrated(spec, pymc_parts.whitened(mode.centre, mode.root), layout)
    return model


def _integrated(spec: Specification, coordinates: Any, layout: list[Any]) -> Any:
    """Add everything as functions of unconstrained coordinates. Returns the parameter vector."""
    places = coordinates_of(spec)

    def free(name: str) -> Any:
        prior, centre = spec.priors[name], {}
        if name == "guess_time" and isinstance(prior, LogNormal):  # by default set by the data
            centre = {"mu": runtime("centre", [float(prior.mu)])[0]}
        return pymc_parts.constrained(
            name, prior, coordinates[places[name]], DIMS.get(name), **centre
        )

    params = pymc_parts.items_from(coordinates[: spec.setup.structure.size], spec.setup)
    vector = p.to_vector(params, define(spec, free), pt)
    pm.Potential("resp", MixtureLikelihood()(vector, *layout)[0])
    return vector


def _search(spec: Specification, layout: list[Any]) -> Search:
    def follow(vector: Floats) -> None:
        for shared, value in zip(layout, posterior.focus(vector, spec.rows)[1], strict=True):
            shared.set_value(value)

    return Search(new_model(spec), lambda x: _integrated(spec, x, layout), *start(spec)[1:], follow)


def _empty_layout() -> list[Any]:
    return [runtime("whole", np.zeros(2, np.uint32)), runtime("real", np.zeros(2))]


def search_for(spec: Specification) -> Search:
    """The search for the integrated posterior's mode. The lattice and its windows follow it."""
    return _search(spec, _empty_layout())
