"""The ability grid, sized from the test's information.

The trapezoid rule on an equally spaced grid converges exponentially: for a posterior with
SD s and a spacing h its relative error is about 2 exp(-2 (pi s / h)^2).
"""

import math

import numpy as np

from bayes_rg.core.compiled import Floats, kernel
from bayes_rg.core.curves import ability_table
from bayes_rg.core.lanes import WIDTH

REACH = 6.0
MOST_NODES = 1600
# Spacing in posterior SDs of the best-measured person: a relative error near 1e-6.
SPACING = 1.15


def spacing(params: Floats, longest: int, reach: float = REACH) -> float:
    """A step fine enough for anyone who answered at most `longest` of these items."""
    information = ability_table(params, np.linspace(-reach, reach, int(10 * reach) + 1))[:, 2]
    if longest < len(params):
        information = np.sort(information, axis=0)[len(params) - longest :]
    best = information.sum(axis=0).max()
    steepest = np.abs(params[:, 0]).max(initial=1.0)
    return min(SPACING / math.sqrt(1.0 + best), 1.6 / steepest, 0.4)


def grid(params: Floats, longest: int, reach: float = REACH) -> Floats:
    """Nodes at that `spacing`, or a little finer, so that they fill whole lanes."""
    step = spacing(params, longest, reach)
    size = WIDTH * math.ceil((2 * reach / step + 1) / WIDTH)
    return np.linspace(-reach, reach, min(size, MOST_NODES))


@kernel
def normal_weights(nodes: Floats) -> Floats:
    """Standard normal mass at each node."""
    mass, total = np.empty(len(nodes)), 0.0
    for q in range(len(nodes)):
        mass[q] = math.exp(-0.5 * nodes[q] * nodes[q])
        total += mass[q]
    for q in range(len(nodes)):
        mass[q] /= total
    return mass
