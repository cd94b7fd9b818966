"""Coordinates for nested normal effects that suit strong data and weak data alike.

Each leaf has a rough normal likelihood. That is passed up the tree, and each value is then written
as its approximate conditional mean plus its conditional SD times a free coordinate. This is only a
change of variables, so a poor approximation slows the sampler and biases nothing.
"""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import pytensor.tensor as pt

from bayes_rg.core.compiled import Ints


class Level(NamedTuple):
    """Values that are normal, with this SD, round those at `parent` in the level above."""

    parent: Ints
    sd: Any


def nested(
    top: tuple[Any, Any],
    levels: Sequence[Level],
    evidence: tuple[Any, Any],
    take: Callable[[int], Any],
    n_leaves: int,
) -> tuple[list[Any], Any]:
    """Each level's values from the top down, and the log density of all but the top's prior.

    `top` is a mean and SD close to that prior's. `evidence` is the leaves' precisions and
    estimates. `take(n)` gives n free coordinates.
    """
    precision, weighted = evidence[0], evidence[0] * evidence[1]
    upward = [(precision, weighted, n_leaves)]
    for parent, sd in reversed(levels):
        size, damping = int(parent.max()) + 1, 1 + precision * sd**2
        precision, weighted = (
            pt.zeros(size)[parent].inc(x / damping) for x in (precision, weighted)
        )
        upward.append((precision, weighted, size))

    def standardised(mean: Any, sd: Any) -> tuple[Any, Any]:
        precision, weighted, size = upward.pop()
        damping = 1 + precision * sd**2
        value = sd * (weighted - precision * mean) / damping + take(size) / pt.sqrt(damping)
        return value, -0.5 * pt.log(damping).sum()

    n_top = upward[-1][2]
    value, density = standardised(*top)
    values, density = [top[0] + top[1] * value], density + n_top * pt.log(top[1])
    for parent, sd in levels:
        value, log_jacobian = standardised(values[-1][parent], sd)
        values.append(values[-1][parent] + sd * value)
        density += log_jacobian - 0.5 * (value**2).sum()
    return values, density
