"""Do flagged responses behave like guesses?"""

from dataclasses import dataclass

import numpy as np
from scipy.special import bdtr, bdtrc, betaincinv

from bayes_rg.core.compiled import Bools
from bayes_rg.data.responses import Responses

# Accuracy counts as off chance only if the gap is both significant and larger than this.
MARGIN = 0.05


@dataclass(frozen=True)
class Validity:
    """Flagged accuracy against chance and against unflagged accuracy.

    Attributes
    ----------
    interval
        The exact 95% binomial interval of `flagged_accuracy`.
    chance
        The mean chance rate of the flagged responses; NaN if the data have none.
    p_value
        Two-sided, for flagged accuracy equal to `chance`.
    unflagged_accuracy
        Accuracy of the other classified responses.
    """

    n_flagged: int
    flagged_accuracy: float
    interval: tuple[float, float]
    chance: float
    p_value: float
    unflagged_accuracy: float

    @property
    def verdict(self) -> str:
        """One of: nothing flagged, chance unknown, above, below or near chance, inconclusive."""
        if not self.n_flagged:
            return "nothing flagged"
        if np.isnan(self.chance):
            return "chance unknown"
        gap = self.flagged_accuracy - self.chance
        if self.p_value < 0.05 and abs(gap) > MARGIN:
            return "above chance" if gap > 0 else "below chance"
        return "near chance" if self.interval[1] < self.unflagged_accuracy else "inconclusive"

    def __str__(self) -> str:
        if not self.n_flagged:
            return "Nothing was flagged, so there is no accuracy to check."
        chance = "" if np.isnan(self.chance) else f"{self.chance:.0%} by chance and "
        meaning = {
            "chance unknown": "Give the chance rate to check them against it.",
            "above chance": "That is above chance: the flags also catch real attempts.",
            "below chance": "That is below chance: these are not blind guesses.",
            "near chance": "That is what guessing looks like.",
            "inconclusive": "That cannot tell guessing from real attempts.",
        }[self.verdict]
        return (
            f"Flagged responses are {self.flagged_accuracy:.0%} correct (95% interval "
            f"{self.interval[0]:.0%} to {self.interval[1]:.0%}), against {chance}"
            f"{self.unflagged_accuracy:.0%} for the rest. {meaning}"
        )


def check_validity(data: Responses, rapid: Bools, classified: Bools) -> Validity:
    """Compare the accuracy of the `rapid` rows with chance and with the other classified rows."""
    others = data.resp[classified & ~rapid]
    unflagged = float(others.mean()) if len(others) else np.nan
    n, right = int(rapid.sum()), int(data.resp[rapid].sum())
    if not n:
        return Validity(0, np.nan, (np.nan, np.nan), np.nan, np.nan, unflagged)
    low = float(betaincinv(right, n - right + 1, 0.025)) if right else 0.0
    high = float(betaincinv(right + 1, n - right, 0.975)) if right < n else 1.0
    chance = p_value = np.nan
    if data.chance is not None:
        chance = float(data.chance[data.item[rapid]].mean())
        p_value = min(1.0, 2 * float(min(bdtr(right, n, chance), bdtrc(right - 1, n, chance))))
    return Validity(n, right / n, (low, high), chance, p_value, unflagged)
