"""bayes_rg.fit."""

import secrets
import warnings
from dataclasses import asdict, replace
from types import ModuleType
from typing import TYPE_CHECKING, Any

from bayes_rg.data.formats import Source
from bayes_rg.data.responses import Responses, require_responses
from bayes_rg.errors import (
    ConvergenceWarning,
    DataWarning,
    InputError,
    choose,
    from_options,
    require_whole,
)
from bayes_rg.guessing.flags import Flags
from bayes_rg.limits import require_size
from bayes_rg.models import curve_estimates, estimates
from bayes_rg.models.base import Model
from bayes_rg.models.effort_moderated import guess_logliks
from bayes_rg.models.mixture import Mixture
from bayes_rg.models.preparing import Setup, prepare
from bayes_rg.models.random_difficulty import RandomDifficulty
from bayes_rg.models.sampling import Sampler, sample
from bayes_rg.progress import progress_bar
from bayes_rg.results.fit import Fit

if TYPE_CHECKING:
    import pymc as pm

METHODS = ("mcmc", "map", "ml")


def fit(
    model: "Model | pm.Model",
    data: Responses,
    method: str = "mcmc",
    *,
    flags: Flags | None = None,
    anchors: "Source | Fit | None" = None,
    weighted: bool = True,
    seed: int | None = 0,
    standard_errors: bool = True,
    progress: bool = True,
    **sampler: Any,
) -> Fit:
    """Fit a model to data.

    Parameters
    ----------
    model
        A model such as `IRT()`, or the PyMC model that its `build` returned for these data.
    method
        "mcmc", or the fast path: "map", or "ml", which uses no priors.
    flags
        For `EffortModerated`, flags to use in place of its own threshold. For
        `RandomDifficulty`, answers to leave out.
    anchors
        An item table or a fit. The items that it names are held at its values, and the
        population's mean and SD on their scale are estimated instead.
    weighted
        The fast path of `IRT` and `EffortModerated` uses any sampling weights, unless this is
        False. MCMC and the other models never do.
    seed
        None draws one. Either way it is recorded in `settings`.
    standard_errors
        False skips them on the fast path.
    **sampler
        chains, draws, tune, cores, target_accept and retries; see `Sampler`.

    Warns
    -----
    ConvergenceWarning
        If `converged` is False.
    DataWarning
        Naming the items that were set aside or have no variance.
    """
    method = choose("method", method, METHODS)
    options = from_options(Sampler, sampler)
    seed = secrets.randbits(32) if seed is None else seed
    require_whole("seed", seed, 0)
    if isinstance(model, Model):
        check_size(model, data, method, standard_errors)
        table = anchors.items if isinstance(anchors, Fit) else anchors
        setup = prepare(model, data, flags, has_prior=method != "ml", anchors=table)
        use = weighted and data.weight is not None and model.curves_only and method != "mcmc"
        setup = replace(setup, weighted=use)
    elif anchors is not None:
        raise InputError(
            "Anchors need a model such as bayes_rg.IRT(), not one that is built already."
        )
    else:
        setup = _setup_of(model, data, flags, method)
    label = f"{setup.model.name} ({setup.model.curve})"
    family = _family(setup.model)
    if method == "mcmc":
        with progress_bar(f"{label}: preparing", progress):
            graph = model.graph(setup, marginal=True) if isinstance(model, Model) else model
        draws = sample(graph, options, seed, label, progress, reuse=isinstance(model, Model))
        with progress_bar(f"{label}: scoring", progress):
            found = family.summarise(setup, *draws)
    else:
        with progress_bar(f"{label}: optimising", progress):
            found = family.optimise(setup, method, standard_errors)
    settings = _settings(setup, method, found) | {"built_by_hand": not isinstance(model, Model)}
    if method == "mcmc":
        settings |= {"seed": int(seed), "sampler": asdict(options)}
    guesses = guess_logliks(data, setup.guess_rows)
    if setup.weighted and data.weight is not None:
        guesses *= data.weight / data.weight.mean()
    result = Fit(
        data=data,
        items=estimates.item_table(setup, found),
        persons=found.persons.assign(converged=found.convergence.converged),
        p_rapid=setup.rapid.astype(float) if found.p_rapid is None else found.p_rapid,
        trace=found.trace,
        loglik=float(found.loglik + guesses.sum()),
        convergence=found.convergence,
        settings=settings,
        population=found.population,
        p_rapid_blind=found.p_rapid_blind,
    )
    if (setup.item_status != "ok").any() or found.remarks:
        warnings.warn(f"{result.name}: {' '.join(result.notes)}", DataWarning, stacklevel=2)
    if not result.converged:
        warnings.warn(f"{result.name} {result.convergence}", ConvergenceWarning, stacklevel=2)
    return result


def check_size(model: Model, data: Responses, method: str, standard_errors: bool) -> None:
    """Refuse a fit that is beyond the limits."""
    require_responses(data)
    jobs = {
        "The mixture": isinstance(model, Mixture),
        "MCMC": method == "mcmc",
        "Item standard errors": standard_errors,
    }
    for job in filter(jobs.get, jobs):
        require_size(job, len(data), data.n_items)


def _family(model: Model) -> ModuleType:
    """The module that has this model's `optimise` and `summarise`."""
    if isinstance(model, Mixture):
        from bayes_rg.models import mixture_estimates

        return mixture_estimates
    if isinstance(model, RandomDifficulty):
        from bayes_rg.models import random_estimates

        return random_estimates
    return curve_estimates


def _setup_of(graph: object, data: Responses, flags: Flags | None, method: str) -> Setup:
    setup = getattr(graph, "bayes_rg_setup", None)
    if not isinstance(setup, Setup):
        raise InputError(
            "model must be a model such as bayes_rg.IRT(), or a PyMC model from its build "
            f"method, not {graph!r}."
        )
    if method != "mcmc":
        raise InputError("A PyMC model is fitted by method='mcmc' only.")
    if flags is not None:
        raise InputError("A PyMC model has its flags built in: pass them to build instead.")
    if not setup.data.same_answers(data):
        raise InputError("This PyMC model was built for other data.")
    return setup


def _settings(setup: Setup, method: str, found: estimates.Estimates) -> dict[str, Any]:
    settings: dict[str, Any] = {"spec": setup.model.to_dict(), "method": method, **found.settings}
    if method != "ml":
        names = "abc" if setup.structure.free_lower.any() else "ab"
        drawn = "b" not in setup.model.prior_supports()
        curves = {k: getattr(setup.prior, k).to_dict() for k in names if not (drawn and k == "b")}
        settings["priors"] = curves | settings.get("priors", {})
    if setup.data.weight is not None:
        settings["weighted"] = setup.weighted
    if setup.flags is not None:
        settings["flags"] = dict(setup.flags.settings)
    return settings
