"""bayes_rg.analyze: the main job, the same from Python and from the command line."""

from dataclasses import dataclass, fields, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from bayes_rg.data.responses import RESULT_COLUMNS, Responses, require_responses
from bayes_rg.diagnostics.comparison import Comparison, compare_flags
from bayes_rg.diagnostics.effects import (
    Effects,
    alternatives,
    item_shifts,
    score_shifts,
    threshold_sensitivity,
)
from bayes_rg.diagnostics.predictive import Checks, check_fit
from bayes_rg.diagnostics.rescoring import warned_already
from bayes_rg.errors import InputError, choose
from bayes_rg.files import FilePath
from bayes_rg.guessing.achievement import check_achievement
from bayes_rg.guessing.flags import LOW_EFFORT, Flags, rapid_rows
from bayes_rg.models.base import Model
from bayes_rg.models.effort_moderated import EffortModerated
from bayes_rg.models.fitting import METHODS, check_size, fit
from bayes_rg.models.irt import IRT
from bayes_rg.models.mixture import DEFAULT_BOUND, Mixture
from bayes_rg.report.findings import list_findings
from bayes_rg.report.output import write_folder
from bayes_rg.results.fit import Fit
from bayes_rg.scoring.subgroups import By, group_codes, subgroups
from bayes_rg.version import __version__

TABLES = ("items", "persons", "responses", "subgroups")


@dataclass(frozen=True, eq=False, repr=False)
class Analysis(Effects):
    """What `analyze` returns: `findings`, `flags`, `fits`, the tables, and the report."""

    @property
    def findings(self) -> list[str]:
        """The results in plain words, warnings first."""
        return [finding.text for finding in list_findings(self)]

    @cached_property
    def checks(self) -> dict[str, Checks]:
        """Each fit's predictive checks."""
        return {name: check_fit(one) for name, one in self.fits.items()}

    def to_html(self) -> str:
        """The report page."""
        from bayes_rg.report.page import render

        return render(self, self.checks)

    def save(self, folder: FilePath, *, excel: bool = False) -> list[Path]:
        """Write each table as CSV, each fit and report.html; with `excel`, results.xlsx too."""
        tables = {f"{name}.csv": getattr(self, name) for name in TABLES}
        fits = {f"{name}.nc": one for name, one in self.fits.items()}
        return write_folder(folder, {**tables, **fits, "report.html": self.to_html()}, excel)

    def __repr__(self) -> str:
        return "\n".join(f"- {text}" for text in self.findings)


def analyze(
    data: Responses,
    model: Model | None = None,
    *,
    threshold: str | None = None,
    flags: Flags | None = None,
    quick: bool = False,
    method: str | None = None,
    by: By = None,
    cluster: str | None = None,
    rte: float = LOW_EFFORT,
    achievement: str | pd.Series | None = None,
    **options: Any,
) -> Analysis:
    """Flag rapid guesses, fit the plain, effort-moderated and mixture models, and compare them.

    Parameters
    ----------
    model
        Its curve, priors and D serve every fit; its other settings, the fit of its own kind.
        The default is the 3PL.
    threshold, flags
        A method of `bayes_rg.flag`, or ready flags. The default is the model's threshold, or
        "nt20". With neither times nor flags, only the plain model is fitted.
    quick
        Thresholds and the fast path only: no mixture and no MCMC.
    by, cluster, rte
        As for `bayes_rg.subgroups`.
    achievement
        A prior measure, for `bayes_rg.check_achievement`.
    method, **options
        As for `bayes_rg.fit`: seed, progress, chains, draws and so on. The default is "mcmc",
        or with `quick` "map". Under "ml" the mixture is fitted by "map".

    Examples
    --------
    >>> import bayes_rg as brg
    >>> result = analyze(brg.example().data, quick=True)
    >>> list(result.fits)
    ['irt', 'effort-moderated']
    """
    require_responses(data)
    model = IRT() if model is None else model
    if not isinstance(model, IRT | EffortModerated | Mixture):
        raise InputError(f"analyze takes an IRT, EffortModerated or Mixture model, not {model!r}.")
    if threshold is not None and flags is not None:
        raise InputError("Give a threshold or flags, not both.")
    rapid_rows(flags, data)
    method = choose("method", method or ("map" if quick else "mcmc"), METHODS)
    if quick and (method == "mcmc" or isinstance(model, Mixture)):
        raise InputError("quick runs neither MCMC nor the mixture; drop it, or what asks for them.")
    if isinstance(model, Mixture):
        data.need_times("The mixture")
    shared = {field.name: getattr(model, field.name) for field in fields(Model)}
    shared["priors"] = {name: model.priors[name] for name in "abc" if name in model.priors}
    moderated = model if isinstance(model, EffortModerated) else EffortModerated(**shared)
    if threshold is not None:
        moderated = replace(moderated, threshold=threshold)
    if data.rt is not None or flags is not None or threshold is not None:
        flags = moderated.resolve_flags(data, flags)
    with_mixture = not quick and data.timed.any()
    check_size(
        Mixture() if with_mixture else model, data, method, options.get("standard_errors", True)
    )
    if "anchors" in options:
        raise InputError("analyze takes no anchors; bayes_rg.fit does.")
    if achievement is not None and flags is None:
        raise InputError("The check against a prior measure needs times or indicators.")
    for column in (by, cluster):  # fail before the fits
        group_codes(data, column)
    low_effort = None if flags is None else flags.low_effort(rte)
    prior = None if flags is None or achievement is None else check_achievement(flags, achievement)

    def by_group(main: Fit) -> pd.DataFrame:
        with warned_already():
            return subgroups(data, main, flags=flags, by=by, cluster=cluster, rte=rte)

    plain = fit(IRT(**shared), data, method, **options)
    if flags is None:
        tables = (plain.items, plain.persons, plain.responses.drop(columns="p_rapid"))
        settings = _settings(plain, None)
        return Analysis(data, None, {IRT.name: plain}, *tables, None, settings, by_group(plain))
    effortful = fit(moderated, data, method, flags=flags, **options)
    others = alternatives(flags)
    result = Analysis(
        data=data,
        flags=flags,
        fits={IRT.name: plain, EffortModerated.name: effortful},
        items=item_shifts(plain, effortful, flags),
        persons=_results_first(score_shifts(effortful, flags).join(low_effort)),
        responses=flags.responses,
        sensitivity=threshold_sensitivity(effortful, flags, others),
        settings=_settings(effortful, flags) | {"rte": rte, "cluster": cluster},
        subgroups=by_group(effortful),
        achievement=prior,
    )
    if not with_mixture:
        return result
    shared["unit_slope"] = False
    mixture = model if isinstance(model, Mixture) else Mixture(**shared)
    latent = fit(mixture, data, "map" if method == "ml" else method, **options)
    return _with_mixture(result, latent, compare_flags(latent, flags, *others))


def _with_mixture(result: Analysis, mixture: Fit, comparison: Comparison) -> Analysis:
    converged = result.converged and mixture.converged
    items = mixture.items[["a", "b", "c", "threshold"]].add_suffix("_mixture")
    scores = mixture.persons[["theta", "se", "theta_alone", "se_alone", "rte"]]
    persons = scores.add_suffix("_mixture").join(mixture.persons[["speed", "propensity"]])
    responses = mixture.responses[["p_rapid", "p_rapid_blind", "converged"]]
    spec, priors = mixture.settings["spec"], mixture.settings["priors"]
    own = {
        "bound": f"{spec['longest_guess']:g} s"
        if "longest_guess" in spec
        else spec.get("bound", "none" if spec["textbook"] else DEFAULT_BOUND),
        **{name: spec[name] for name in ("guess_rate", "textbook")},
        "prior": {name: prior for name, prior in priors.items() if name not in ("a", "b", "c")},
    }
    return replace(
        result,
        fits={**result.fits, Mixture.name: mixture},
        items=result.items.join(items).assign(converged=converged),
        persons=_results_first(result.persons.join(persons).assign(converged=converged)),
        responses=result.responses.join(responses),
        settings={**result.settings, "mixture": own},
        comparison=comparison,
    )


def _results_first(persons: pd.DataFrame) -> pd.DataFrame:
    return persons[sorted(persons.columns, key=lambda name: name not in RESULT_COLUMNS)]


def _settings(main: Fit, flags: Flags | None) -> dict[str, Any]:
    spec, data = main.settings["spec"], main.data

    def by_item(values: np.ndarray | None) -> object:
        if values is None:
            return "not given"
        return float(values[0]) if np.ptp(values) == 0 else "by item"

    return {
        "bayes_rg": __version__,
        "chance": by_item(data.chance),
        "time limit": by_item(data.time_limit),
        "flags": None if flags is None else dict(flags.settings),
        "curve": spec["curve"],
        "D": spec["D"],
        "method": main.settings["method"],
        "weighted calibration": main.settings.get("weighted"),
        "prior": main.settings.get("priors"),
        "seed": main.settings.get("seed"),
        "sampler": main.settings.get("sampler"),
    }
