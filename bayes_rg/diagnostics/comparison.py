"""Latent against threshold classification."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from bayes_rg.core.compiled import Bools, Floats
from bayes_rg.diagnostics.rescoring import ALTERNATIVES, rescore
from bayes_rg.errors import InputError
from bayes_rg.frozen import Frozen
from bayes_rg.guessing.flagging import flag
from bayes_rg.guessing.flags import Flags, rapid_rows
from bayes_rg.guessing.validity import Validity, check_validity
from bayes_rg.results.fit import LIKELY, Fit

MIXTURE = "mixture"
SECONDS = (0, 1, 2, 3, 4, 5, 7, 10, 15, 20, 30, 60, np.inf)
PROBABILITIES = (0, 0.01, 0.1, 0.3, 0.5, 0.7, 0.9, 0.99, 1)
# A guess is near its item's bound if it takes more than this share of it.
NEAR = 0.8


@dataclass(frozen=True, eq=False, repr=False)
class Comparison(Frozen):
    """What `compare_flags` returns. docs/mixture.md lists the columns of each table.

    Attributes
    ----------
    summary
        A row for the mixture and for each threshold.
    by_item, by_time, by_person
        For each threshold, the answers flagged by both, by it only and by the mixture only.
    scores
        By person, the score under each classification, all on the mixture's items.
    validity
        The accuracy of the answers that the mixture flags without seeing their own score.
    near_bound
        The share of the mixture's guesses that take over 80% of their item's bound.
    calibration
        Given the truth: by range of p_rapid, its mean and the share of true guesses.
    """

    summary: pd.DataFrame
    by_item: pd.DataFrame
    by_time: pd.DataFrame
    by_person: pd.DataFrame
    scores: pd.DataFrame
    validity: Validity
    near_bound: float
    calibration: pd.DataFrame | None
    converged: bool

    def __repr__(self) -> str:
        warning = "" if self.converged else "The mixture DID NOT CONVERGE.\n"
        return warning + self.summary.drop(columns="converged").round(3).to_string()


def compare_flags(fit: Fit, *choices: str | Flags, truth: ArrayLike | None = None) -> Comparison:
    """Compare a mixture's classification (p_rapid above 0.5) with thresholds.

    Parameters
    ----------
    *choices
        Methods of `bayes_rg.flag`, or ready flags. By default NT10, NT15, NT20, NT30, CUMP and
        the lognormal dip.
    truth
        For simulated data, whether each row is a guess, such as `Simulation.rapid`.
    """
    if not isinstance(fit, Fit) or fit.p_rapid_blind is None:
        raise InputError("compare_flags needs a fit of bayes_rg.Mixture().")
    data, p = fit.data, np.nan_to_num(fit.p_rapid)
    judged = data.answered & ~np.isnan(fit.p_rapid)
    named = _named(fit, choices or ALTERNATIVES)
    latent = p > LIKELY
    thresholds = {name: flags.rapid & judged for name, flags in named.items()}
    true = None if truth is None else Flags.from_indicators(data, truth).rapid[judged]
    validity = check_validity(data, fit.p_rapid_blind > LIKELY, judged)
    scores = pd.DataFrame(
        {MIXTURE: fit.persons["theta"], "mixture, alone": fit.persons["theta_alone"]}
        | {name: rescore(fit, flags)["theta"] for name, flags in named.items()}
        | {"no flags": rescore(fit, None)["theta"]}
    )
    guessed, rows = data.by_person(latent) > 0, {}
    for name, rapid in ({MIXTURE: latent} | thresholds).items():
        own = validity if name == MIXTURE else check_validity(data, rapid, judged)
        shift = scores[name] - scores["no flags"]
        rows[name] = {
            "share_flagged": rapid[judged].mean(),
            "flagged_accuracy": own.flagged_accuracy,
            **_against_mixture(rapid[judged], p[judged]),
            "shift_guessers": shift[guessed].mean(),
            "shift_everyone": shift.mean(),
            **({} if true is None else _against_truth(rapid[judged], true)),
        }

    def split(labels: pd.Index) -> pd.DataFrame:
        tables = {name: _overlap(labels, judged, latent, one) for name, one in thresholds.items()}
        return pd.concat(tables, names=["threshold"]).assign(converged=fit.converged)

    seconds = data.usable_times
    times = pd.cut(seconds, SECONDS, right=False).rename_categories(
        lambda span: f"{span.left:g}+" if span.right == np.inf else f"{span.left:g}-{span.right:g}"
    )
    near = seconds > NEAR * fit.items["bound"].to_numpy()[data.item]
    return Comparison(
        summary=pd.DataFrame(rows).T.rename_axis("method").assign(converged=fit.converged),
        by_item=split(data.item_ids.take(data.item)),
        by_time=split(pd.Index(times.add_categories("no time").fillna("no time"), name="seconds")),
        by_person=split(data.person_ids.take(data.person)),
        scores=scores.assign(converged=fit.converged),
        validity=validity,
        near_bound=_share(p[near].sum(), p.sum()),
        calibration=None if true is None else _calibration(p[judged], true, fit.converged),
        converged=fit.converged,
    )


def _named(fit: Fit, choices: tuple[str | Flags, ...]) -> dict[str, Flags]:
    named: dict[str, Flags] = {}
    for place, choice in enumerate(choices, 1):
        flags = flag(fit.data, choice) if isinstance(choice, str) else choice
        rapid_rows(flags, fit.data)
        named[f"{flags.method} ({place})" if flags.method in named else flags.method] = flags
    return named


def _share(part: float, whole: float) -> float:
    return float(part / whole) if whole > 0 else np.nan


def _against_mixture(rapid: Bools, p: Floats) -> dict[str, float]:
    latent = p > LIKELY
    agreement = (rapid == latent).mean()
    by_chance = rapid.mean() * latent.mean() + (1 - rapid.mean()) * (1 - latent.mean())
    return {
        "agreement": agreement,
        "kappa": _share(agreement - by_chance, 1 - by_chance),
        "under": _share(p[~rapid].sum(), p.sum()),
        "over": _share((1 - p[rapid]).sum(), p.sum()),
    }


def _against_truth(rapid: Bools, true: Bools) -> dict[str, float]:
    found = int((rapid & true).sum())
    return {
        "sensitivity": _share(found, int(true.sum())),
        "precision": _share(found, int(rapid.sum())),
        "misclassified": (rapid != true).sum(),
    }


def _overlap(labels: pd.Index, judged: Bools, latent: Bools, rapid: Bools) -> pd.DataFrame:
    cells = {
        "n": judged,
        "both": latent & rapid,
        "threshold_only": rapid & ~latent,
        "mixture_only": latent & ~rapid,
    }
    ordered = isinstance(labels, pd.CategoricalIndex)
    return pd.DataFrame(cells).groupby(labels, sort=ordered, observed=True).sum()


def _calibration(p: Floats, true: Bools, converged: bool) -> pd.DataFrame:
    ranges = pd.Index(pd.cut(p, PROBABILITIES, include_lowest=True), name="p_rapid")
    groups = pd.DataFrame({"p": p, "true": true}).groupby(ranges, observed=True)
    table = groups.agg(n=("p", "size"), expected=("p", "mean"), observed=("true", "mean"))
    return table.assign(converged=converged)
