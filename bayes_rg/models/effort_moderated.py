"""The effort-moderated model (EM-IRT)."""

from dataclasses import dataclass

import numpy as np

from bayes_rg.core.compiled import Bools, Floats
from bayes_rg.data.responses import Responses
from bayes_rg.errors import InputError
from bayes_rg.guessing.flagging import flag, resolve_method
from bayes_rg.guessing.flags import Flags
from bayes_rg.models.base import Model


@dataclass(frozen=True, kw_only=True)
class EffortModerated(Model):
    """Flagged answers are right at the chance rate; the rest follow the item curve.

    Parameters
    ----------
    threshold, seconds, cap, fallback
        The method and options of `bayes_rg.flag`, with `seconds` as one number. Flags that are
        passed to `bayes_rg.fit` take their place.

    See `Model` for the other parameters.
    """

    name = "effort-moderated"
    curves_only = True

    threshold: str | None = None
    seconds: float | None = None
    cap: float | None = None
    fallback: str | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if not isinstance(self.seconds, int | float | None):
            raise InputError(
                "seconds must be one number here. For thresholds by item, pass "
                "flags=bayes_rg.flag(data, seconds=table) to fit."
            )
        method = resolve_method(self.threshold, self.seconds, self.cap, self.fallback)
        object.__setattr__(self, "threshold", method)

    def resolve_flags(self, data: Responses, flags: Flags | None) -> Flags:
        data.need_chance("The effort-moderated model")
        if flags is not None:
            return flags
        return flag(
            data, self.threshold, seconds=self.seconds, cap=self.cap, fallback=self.fallback
        )


def guess_logliks(data: Responses, rapid: Bools) -> Floats:
    """By person, the constant that flagged answers add to the log-likelihood.

    Where chance is zero a flagged correct answer must stay possible, so those items share the
    rate (correct + 1/2) / (flagged + 1).
    """
    if not rapid.any():
        return np.zeros(data.n_persons)
    rate = data.need_chance("Leaving flagged answers out")[data.item[rapid]]
    correct, open_ended = data.resp[rapid] == 1, rate == 0
    rate[open_ended] = (correct[open_ended].sum() + 0.5) / (open_ended.sum() + 1)
    terms = np.log(np.where(correct, rate, 1 - rate))
    return np.bincount(data.person[rapid], terms, data.n_persons).astype(float)
