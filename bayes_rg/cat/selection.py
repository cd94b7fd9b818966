"""Exact item selection that looks at only a few items.

The ability axis is cut into cells. In each, the items are ranked by a ceiling: the most that their
criterion can be anywhere in the cell. A search stops once the ceiling falls below its best find.
"""

import math
from typing import NamedTuple

import numpy as np

from bayes_rg.core.compiled import Floats, Ints, inlined, kernel
from bayes_rg.core.curves import ability_terms

INFORMATION, NEAREST, POSTERIOR = range(3)
# Cells divide -REACH to REACH; the outer two run on without end.
REACH = 4.25
MOST_CELLS, MOST_ENTRIES = 512, 2_000_000


class Ranking(NamedTuple):
    """(cells, J) items and their ceilings. `information` is (J, Q), for POSTERIOR only."""

    rule: int
    order: Ints
    ceiling: Floats
    information: Floats


@inlined
def _criterion(rule: int, params: Floats, j: int, theta: float) -> float:
    if rule == NEAREST:
        return -abs(theta + params[j, 1] / params[j, 0])
    return ability_terms(params[j, 0], params[j, 1], params[j, 2], theta)[2]


@kernel
def _ceilings(rule: int, params: Floats, cells: int) -> Floats:
    ceiling, width = np.empty((cells, len(params))), 2 * REACH / cells
    for j in range(len(params)):
        logit = 0.0 if rule == NEAREST else math.log(0.5 + math.sqrt(0.25 + 2 * params[j, 2]))
        peak = (logit - params[j, 1]) / params[j, 0]  # either criterion has just this one
        for cell in range(cells):
            low = -REACH + cell * width if cell > 0 else -np.inf
            high = -REACH + (cell + 1) * width if cell < cells - 1 else np.inf
            value = _criterion(rule, params, j, min(max(peak, low - 1e-9), high + 1e-9))
            ceiling[cell, j] = value + 1e-12 * abs(value)
    return ceiling


def rank(rule: int, params: Floats, information: Floats, n_steps: int) -> Ranking:
    """Rank a pool, in as many cells as about `n_steps` selections will repay."""
    if rule == INFORMATION and not params[:, 2].any() and np.ptp(params[:, 0]) == 0:
        rule = NEAREST  # the same choice, with no exponential
    cells = min(int(math.sqrt(n_steps) / 2), MOST_CELLS, MOST_ENTRIES // len(params))
    ceiling = _ceilings(rule, params, 1 if rule == POSTERIOR else max(cells, 1))
    order = np.argsort(-ceiling, axis=1)
    return Ranking(
        rule, order.astype(np.uint32), np.take_along_axis(ceiling, order, axis=1), information
    )


@inlined
def shortlist(
    ranking: Ranking,
    params: Floats,
    belief: tuple[float, Floats, float],
    allowed: tuple[Ints, Ints, int, int],
    best: Floats,
) -> int:
    """Fill `best` (k, 2) with the k best items and their values, and return how many there are.

    `belief` is the estimate, the posterior and its total. `allowed` is a mark for each item
    that is taken, (2, J) labels, and the row and value of the label wanted, or -1 for any.
    """
    rule, order, ceiling, information = ranking
    (theta, posterior, total), (taken, labels, kind, wanted) = belief, allowed
    cells, size, found, floor = len(order), len(best), 0, -np.inf
    cell = np.uint64(min(max((theta + REACH) * (cells / (2 * REACH)), 0.0), cells - 1.0))
    for place in range(order.shape[1]):
        j = order[cell, place]
        if ceiling[cell, place] < floor:
            break
        if taken[j] or (wanted >= 0 and labels[kind, j] != wanted):
            continue
        if rule == POSTERIOR:
            value = 0.0
            for q in range(len(posterior)):
                value += posterior[q] * information[j, q]
            value /= total
        else:
            value = _criterion(rule, params, j, theta)
        slot = found
        while slot > 0 and (
            value > best[slot - 1, 1] or (value == best[slot - 1, 1] and j < best[slot - 1, 0])
        ):
            if slot < size:
                best[slot, 0], best[slot, 1] = best[slot - 1, 0], best[slot - 1, 1]
            slot -= 1
        if slot < size:
            best[slot, 0], best[slot, 1] = j, value
            found = min(found + 1, size)
            if found == size:
                floor = best[size - 1, 1]
    return found


@inlined
def next_area(targets: Floats, given: Floats, step: int) -> int:
    """The content area farthest behind its target, or -1. `given` is infinite for a spent one."""
    area, most = -1, -np.inf
    for k in range(len(targets)):
        behind = targets[k] * (step + 1) - given[k]
        if targets[k] > 0 and behind > most + 1e-9:
            area, most = k, behind
    return area
