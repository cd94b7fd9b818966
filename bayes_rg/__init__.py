"""Bayesian item response models for tests with rapid guessing.

Names load on first use, so that scoring a file never imports PyMC.
"""

from importlib import import_module
from typing import Any

from bayes_rg.version import __version__ as __version__

_HOMES = {
    "analysis": ("Analysis", "analyze"),
    "cat_check": ("CatCheck", "check_cat"),
    "data.examples": ("example", "fetch_mars", "load_mars"),
    "data.items": ("export_items", "read_items"),
    "data.reader": ("read",),
    "data.responses": ("Responses",),
    "data.simulation": ("Guessing", "Timing", "simulate", "simulate_items", "simulate_times"),
    "diagnostics.comparison": ("Comparison", "compare_flags"),
    "diagnostics.linking": ("link",),
    "diagnostics.loo": ("compare", "loo"),
    "diagnostics.predictive": ("Checks", "check_fit", "check_prior"),
    "diagnostics.recovery": ("recovery",),
    "diagnostics.sbc": ("calibrate_by_simulation",),
    "diagnostics.sensitivity": ("prior_sensitivity",),
    "errors": ("ConvergenceWarning", "DataWarning", "InputError"),
    "guessing.achievement": ("check_achievement",),
    "guessing.flagging": ("flag",),
    "guessing.flags": ("Flags",),
    "models.effort_moderated": ("EffortModerated",),
    "models.fitting": ("fit",),
    "models.irt": ("IRT",),
    "models.mixture": ("Mixture",),
    "models.random_difficulty": ("RandomDifficulty",),
    "models.spec": ("read_spec",),
    "replication.design": ("Study",),
    "results.fit": ("Fit",),
    "results.storage": ("load",),
    "scoring.score": ("score",),
    "scoring.subgroups": ("plausible_values", "subgroups"),
    "studies.catalogue": ("load_study",),
    "study": ("StudyResult", "run_study"),
}
_MODULES = ("cat", "plots", "priors")
_HOME_OF = {name: home for home, names in _HOMES.items() for name in names}
__all__ = sorted([*_HOME_OF, *_MODULES])


def __getattr__(name: str) -> Any:
    if name in _MODULES:
        return import_module(f"{__name__}.{name}")
    if name in _HOME_OF:
        return getattr(import_module(f"{__name__}.{_HOME_OF[name]}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
