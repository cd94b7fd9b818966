"""Scoring a fit's own people again under other flags."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager

import pandas as pd

from bayes_rg.errors import ConvergenceWarning, DataWarning
from bayes_rg.guessing.flags import Flags
from bayes_rg.results.fit import Fit
from bayes_rg.scoring.score import score

# The thresholds that any classification is set beside.
ALTERNATIVES = ("nt10", "nt15", "nt20", "nt30", "cump", "lognormal")


@contextmanager
def warned_already() -> Iterator[None]:
    """Silence the warnings that a fit gave when it was made."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)
        warnings.simplefilter("ignore", DataWarning)
        yield


def rescore(fit: Fit, flags: Flags | None) -> pd.DataFrame:
    """EAP scores on the fit's item curves, without the flagged answers."""
    with warned_already():
        return score(fit.data, fit.bank, flags=flags)
