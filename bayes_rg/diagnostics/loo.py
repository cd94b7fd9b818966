"""Leave-one-person-out cross-validation by Pareto-smoothed importance sampling."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import logsumexp

from bayes_rg.diagnostics.draws import posterior_draws, require_fit, setup_of
from bayes_rg.diagnostics.pointwise import of_times, pointwise
from bayes_rg.errors import InputError, count, listing, require_whole
from bayes_rg.frozen import Frozen
from bayes_rg.models.mixture import Mixture
from bayes_rg.results.fit import Fit


@dataclass(frozen=True, eq=False, repr=False)
class Loo(Frozen):
    """The expected log density of a new person's scores, given their times.

    `persons` has each one's elpd and pareto_k, and whether that is `reliable`. `p` is the
    effective number of parameters.
    """

    name: str
    elpd: float
    se: float
    p: float
    persons: pd.DataFrame
    converged: bool

    def __repr__(self) -> str:
        unreliable = count(int((~self.persons["reliable"]).sum()), "person")
        return (
            f"LOO of {self.name}: elpd {self.elpd:,.1f} (SE {self.se:.1f}), {self.p:.1f} effective "
            f"parameters; Pareto k is too high for {unreliable}."
        ) + ("" if self.converged else " The fit DID NOT CONVERGE.")


def loo(fit: Fit, draws: int = 1000) -> Loo:
    """PSIS-LOO by person, with abilities integrated out, from this many of the fit's draws."""
    from arviz_stats.base import array_stats

    require_fit(fit, "LOO")
    require_whole("draws", draws, 100)
    setup, values = setup_of(fit), posterior_draws(fit, draws)
    joint = pointwise(setup, values)
    n, varies = len(joint), np.ptp(joint, axis=0) > 1e-6
    weights, k = np.full(joint.shape, -np.log(n)), np.zeros(joint.shape[1])
    smoothed, k[varies] = array_stats.psislw(joint.T[varies])
    weights[:, varies] = smoothed.T - logsumexp(smoothed, axis=1)
    elpd, within = (logsumexp(joint + w, axis=0) for w in (weights, -np.log(n)))
    if isinstance(setup.model, Mixture):  # p(scores | times) is a ratio of two predictive densities
        times = of_times(setup, values)
        elpd -= logsumexp(times + weights, axis=0)
        within -= logsumexp(times - np.log(n), axis=0)
    columns = {"elpd": elpd, "pareto_k": k, "reliable": k < min(1 - 1 / np.log10(n), 0.7)}
    persons = pd.DataFrame(columns, fit.data.person_ids).assign(converged=fit.converged)
    se, p = np.sqrt(len(elpd)) * elpd.std(), (within - elpd).sum()
    return Loo(fit.name, float(elpd.sum()), float(se), float(p), persons, fit.converged)


def compare(*fits: Fit | Mapping[str, Fit], draws: int = 1000) -> pd.DataFrame:
    """Rank fits of the same answers by `loo`, best first.

    Returns elpd, se, p, each model's `difference` from the best with its `difference_se`, the
    people whose Pareto k is `unreliable`, and converged.
    """
    named: dict[str, Fit] = {}
    for place, given in enumerate(fits, 1):
        for name, fit in given.items() if isinstance(given, Mapping) else [(None, given)]:
            require_fit(fit, "A comparison")
            name = name or fit.name
            named[f"{name} #{place}" if name in named else name] = fit
    if len(named) < 2:
        raise InputError("A comparison needs at least two fits.")
    _require_same_observations(named)
    found = sorted(
        ((name, loo(fit, draws)) for name, fit in named.items()), key=lambda one: -one[1].elpd
    )
    rows = {}
    for name, one in found:
        gap = one.persons["elpd"] - found[0][1].persons["elpd"]
        rows[name] = {
            **{part: getattr(one, part) for part in ("elpd", "se", "p")},
            "difference": gap.sum(),
            "difference_se": np.sqrt(len(gap)) * gap.std(ddof=0),
            "unreliable": int((~one.persons["reliable"]).sum()),
            "converged": one.converged,
        }
    return pd.DataFrame.from_dict(rows, "index").rename_axis("model")


def _require_same_observations(named: dict[str, Fit]) -> None:
    (first, one), *others = named.items()
    times = [fit.data.rt for fit in named.values() if fit.data.rt is not None]
    for name, other in others:
        if not one.data.same_answers(other.data):
            raise InputError(
                f"{first} and {name} were fitted to different answers, or in another order."
            )
        if (odd := one.items["a"].isna() != other.items["a"].isna()).any():
            raise InputError(
                f"Only one of {first} and {name} set aside item {listing(odd.index[odd])}, so "
                "they cover different answers. Remove it from the data, or use keep_miskeyed."
            )
    if not all(np.array_equal(rt, times[0], equal_nan=True) for rt in times):
        raise InputError("These fits were given different times.")
