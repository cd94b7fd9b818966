"""Finding items that a calibration cannot use as they stand."""

import numpy as np

from bayes_rg.core.compiled import Bools, Floats, Ints, kernel
from bayes_rg.core.patterns import Patterns
from bayes_rg.data.items import SET_ASIDE
from bayes_rg.data.responses import Responses

# An item looks miskeyed if its correlation with the rest is negative at the one-sided 1% level.
MISKEY_Z = -2.33


def screen(
    data: Responses, rapid: Bools, patterns: Patterns, *, has_prior: bool, keep_miskeyed: bool
) -> np.ndarray:
    """A status for each item, from the `patterns` that flagging leaves.

    An item without variance has no ML estimate, but under a prior it has a posterior.
    """
    wrong, right = patterns.tallies().T
    status = np.full(data.n_items, "ok", dtype=object)
    constant = (wrong == 0) | (right == 0)
    for j in np.flatnonzero(constant):
        flagged = data.resp[rapid & (data.item == j)]
        if wrong[j] == right[j]:
            status[j] = f"{SET_ASIDE}, {'all rapid' if len(flagged) else 'no responses'}"
            continue
        kind = "all correct" if right[j] else "all wrong"
        when = " after flagging" if (flagged != bool(right[j])).any() else ""
        status[j] = f"{'' if has_prior else SET_ASIDE + ', '}no variance{when} ({kind})"
    trusted = ~constant
    share = right / np.maximum(right + wrong, 1)
    while not keep_miskeyed and trusted.sum() > 2:
        z = _rest_z(patterns.starts, patterns.codes, share, trusted)
        if z.min() > MISKEY_Z:
            break
        # One at a time, because a miskeyed item drags down the others' rest scores.
        trusted[z.argmin()] = False
        status[z.argmin()] = f"{SET_ASIDE}, looks miskeyed"
    return status


@kernel
def _rest_z(starts: Ints, codes: Ints, share: Floats, trusted: Bools) -> Floats:
    """Each item's correlation with the summed residuals of the others, times sqrt(n)."""
    products, squares = np.zeros(len(share)), np.zeros(len(share))
    for i in range(len(starts) - 1):
        total = 0.0
        for code in codes[starts[i] : starts[i + 1]]:
            total += trusted[code >> 1] * ((code & 1) - share[code >> 1])
        for code in codes[starts[i] : starts[i + 1]]:
            j = code >> 1
            if trusted[j]:
                residual = (code & 1) - share[j]
                products[j] += residual * (total - residual)
                squares[j] += (total - residual) ** 2
    return products / np.sqrt(squares * share * (1 - share) + 1e-9)
