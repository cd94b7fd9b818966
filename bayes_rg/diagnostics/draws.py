"""Sets of a model's parameters, from a fit or from the prior, in the standard population."""

import numpy as np

from bayes_rg.core.mixture import parameters as p
from bayes_rg.errors import InputError
from bayes_rg.guessing.flags import Flags
from bayes_rg.models.draws import Draws, flattened, standardised
from bayes_rg.models.preparing import Setup, prepare
from bayes_rg.models.spec import make_model
from bayes_rg.results.fit import Fit


def require_fit(fit: object, by_mcmc: str | None = None) -> None:
    """Raise unless this is a fit; with `by_mcmc`, the name of a step, unless it has draws."""
    if not isinstance(fit, Fit):
        raise InputError(f"Expected the result of bayes_rg.fit(...), not {type(fit).__name__}.")
    if by_mcmc and fit.trace is None:
        raise InputError(f"{by_mcmc} needs posterior draws: fit with method='mcmc'.")


def setup_of(fit: Fit) -> Setup:
    """The fit's model set against its data again."""
    require_fit(fit)
    spec = dict(fit.settings["spec"])
    flags = Flags.from_indicators(fit.data, fit.p_rapid) if "flags" in fit.settings else None
    model = make_model(spec.pop("model"), spec)
    return prepare(model, fit.data, flags, has_prior=fit.settings["method"] != "ml")


def posterior_draws(fit: Fit, most: int) -> Draws:
    """Evenly spaced draws; for ML and MAP, the estimates as one draw."""
    draws = (
        _estimates(fit)
        if fit.trace is None
        else flattened(fit.trace["posterior"].to_dataset(), most)
    )
    return standardised(
        draws, anchored="anchor" in fit.items, unit_slope="population_sd" in fit.items
    )


def _estimates(fit: Fit) -> Draws:
    items = fit.items.dropna(subset="a")
    values = {name: items[name].to_numpy() for name in ("a", "b", "c", *p.BY_ITEM) if name in items}
    if "population_sd" in items:
        values["population_sd"] = items["population_sd"].iloc[0]
    if fit.population is not None:
        for name, own in fit.population["estimate"].groupby(lambda label: label.split("[")[0]):
            values[name] = own.to_numpy() if "[" in own.index[0] else own.iloc[0]
    return {name: np.asarray(value)[None] for name, value in values.items()}


def prior_draws(setup: Setup, n: int, seed: int) -> Draws:
    """Draws from the plain PyMC model's prior."""
    import pymc as pm

    model = setup.model.graph(setup, marginal=False)
    dims = model.named_vars_to_dims
    wanted = [v for v in model.unobserved_RVs if "id" not in dims.get(v.name, ())]
    values = pm.draw(wanted, max(n, 2), random_seed=seed, mode="FAST_COMPILE")
    return {v.name: draws[:n] for v, draws in zip(wanted, values, strict=True)}
