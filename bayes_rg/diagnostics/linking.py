"""Putting two calibrations of the same items on one scale."""

import numpy as np
from scipy import optimize

from bayes_rg.core.compiled import Floats
from bayes_rg.core.curves import probability
from bayes_rg.core.quadrature import normal_weights
from bayes_rg.data.formats import Source
from bayes_rg.data.items import read_items


def link(items: Source, reference: Source) -> tuple[float, float]:
    """The A and B that put abilities from `items` on the scale of `reference`, as A theta + B.

    This is Haebara's method: it brings each item's two curves as close as they can come, over
    the reference population. `reference` needs a row for every item that has parameters.

    Examples
    --------
    >>> import bayes_rg as brg
    >>> items = brg.simulate_items(10, seed=1)
    >>> moved = items.assign(a=items.a / 2, b=2 * items.b + 1)
    >>> [round(value, 3) for value in link(items, moved)]
    [2.0, 1.0]
    """
    own = read_items(items)
    other = read_items(reference, own.item_ids[own.usable])
    nodes = np.linspace(-4, 4, 41)
    target, weight = probability(other.params, nodes), np.sqrt(normal_weights(nodes))[:, None]

    def gaps(x: Floats) -> Floats:
        curves = probability(own.params[other.usable], (nodes - x[1]) / np.exp(x[0]))
        return (weight * (curves - target)).ravel()

    log_slope, shift = optimize.least_squares(gaps, [0.0, 0.0]).x
    sd = other.population_sd
    return float(np.exp(log_slope) * sd / own.population_sd), float(shift * sd)
