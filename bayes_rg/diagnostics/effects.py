"""What rapid guessing did to items and scores."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from bayes_rg.data.responses import Responses
from bayes_rg.diagnostics.comparison import Comparison
from bayes_rg.diagnostics.rescoring import ALTERNATIVES, rescore
from bayes_rg.frozen import Frozen
from bayes_rg.guessing.achievement import Achievement
from bayes_rg.guessing.flagging import flag
from bayes_rg.guessing.flags import Flags
from bayes_rg.results.fit import Fit


@dataclass(frozen=True, eq=False, repr=False)
class Effects(Frozen):
    """The results of the main job. docs/analyze.md lists the columns of each table.

    Attributes
    ----------
    flags, sensitivity
        None if the data have neither times nor indicators.
    fits
        By model name.
    subgroups, achievement
        See `bayes_rg.subgroups` and `bayes_rg.check_achievement`.
    comparison
        The mixture against `flags` and the usual thresholds; None if no mixture was fitted.
    """

    data: Responses
    flags: Flags | None
    fits: Mapping[str, Fit]
    items: pd.DataFrame
    persons: pd.DataFrame
    responses: pd.DataFrame
    sensitivity: pd.DataFrame | None
    settings: Mapping[str, Any]
    subgroups: pd.DataFrame
    achievement: Achievement | None = None
    comparison: Comparison | None = None

    @property
    def converged(self) -> bool:
        return all(fit.converged for fit in self.fits.values())


def item_shifts(plain: Fit, moderated: Fit, flags: Flags) -> pd.DataFrame:
    """EM-IRT's item table, with the flags' columns and the change from the plain model."""
    table = moderated.items.join(flags.items)
    before = plain.items
    for name in "abc":
        table[f"{name}_all"] = before[name]
        table[f"{name}_shift"] = table[name] - before[name]
    return table.assign(
        status_all=before["status"], converged=plain.converged and moderated.converged
    )


def score_shifts(moderated: Fit, flags: Flags) -> pd.DataFrame:
    """EAP scores without and with the flagged answers, on EM-IRT's item parameters."""
    without, everything = rescore(moderated, flags), rescore(moderated, None)
    return without.join(flags.persons).assign(
        theta_all=everything["theta"],
        se_all=everything["se"],
        shift=_shift(without, everything, flags),
    )


def alternatives(flags: Flags) -> list[Flags]:
    """The usual thresholds, other than the one that made these flags."""
    others = [flag(flags.data, name) for name in ALTERNATIVES] if flags.data.timed.any() else []
    return [
        other
        for other in others
        if other.method != flags.method or not np.array_equal(other.rapid, flags.rapid)
    ]


def threshold_sensitivity(moderated: Fit, flags: Flags, others: list[Flags]) -> pd.DataFrame:
    """For the chosen flags and the others: what is flagged, and what scores do."""
    everything = rescore(moderated, None)
    choices = {f"{flags.method} (used)": flags} | {other.method: other for other in others}
    rows = []
    for choice in choices.values():
        guessed = choice.persons["n_rapid"] > 0
        shift = _shift(rescore(moderated, choice), everything, choice)
        rows.append(
            {
                "share_flagged": choice.share,
                "people_flagged": int(guessed.sum()),
                "flagged_accuracy": choice.validity.flagged_accuracy,
                "verdict": choice.validity.verdict,
                "fallbacks": int((choice.thresholds["fallback"] != "").sum()),
                "shift_flagged": shift[guessed].mean(),
                "shift_everyone": shift.mean(),
            }
        )
    return pd.DataFrame(rows, pd.Index(choices, name="threshold"))


def effort_by_position(flags: Flags) -> pd.DataFrame:
    """The share flagged at each position; without positions, in each person's row order."""
    data = flags.data
    position = data.position
    if position is None:
        position = pd.Series(data.person).groupby(data.person).cumcount().to_numpy() + 1
    rapid = pd.Series(flags.rapid[flags.classified])
    return rapid.groupby(position[flags.classified]).agg(share="mean", n="size")


def _shift(without: pd.DataFrame, everything: pd.DataFrame, flags: Flags) -> pd.Series:
    """Exactly 0 for someone with no flags, and NaN for someone with nothing left to score."""
    shift = (without["theta"] - everything["theta"]).where(flags.persons["n_rapid"] > 0, 0.0)
    return shift.where(without["n_scored"] > 0)
