"""The distribution of log time: a sinh-arcsinh normal with a parameter for each tail.

With u the log time less its median, over its spread, and s = asinh(u),

    z = ((exp(slow s) - 1) / slow - (exp(-fast s) - 1) / fast) / 2

is standard normal. Both tails at 1 give z = u; a smaller value makes that tail heavier.
"""

import math

import numpy as np

from bayes_rg.core.compiled import Floats, inlined, kernel

# A value, then the derivatives of its logarithm in u, fast and slow.
type WithScores = tuple[float, float, float, float]

FLOOR = 1e-30
ROOT_TWO_PI = math.sqrt(2 * math.pi)


@inlined
def _warp(u: float, fast: float, slow: float) -> tuple[WithScores, tuple[float, float, float]]:
    """z with its three derivatives, and the three derivatives of log(dz/du)."""
    root = math.sqrt(1.0 + u * u)
    s = math.copysign(math.log(abs(u) + root), u)
    up, down = math.exp(min(slow * s, 50.0)), math.exp(min(-fast * s, 50.0))
    above, below, part = (up - 1.0) / slow, (down - 1.0) / fast, s / (up + down)
    z = (
        0.5 * (above - below),
        0.5 * (up + down) / root,
        0.5 * (s * down + below) / fast,
        0.5 * (s * up - above) / slow,
    )
    by_u = ((slow * up - fast * down) / (up + down) - u / root) / root
    return z, (by_u, -part * down, part * up)


@inlined
def density(u: float, fast: float, slow: float) -> WithScores:
    """The density of u."""
    (z, by_u, by_fast, by_slow), stretch = _warp(u, fast, slow)
    value = math.exp(-0.5 * z * z) * by_u / ROOT_TWO_PI
    if not value > FLOOR:
        return FLOOR, 0.0, 0.0, 0.0
    return value, stretch[0] - z * by_u, stretch[1] - z * by_fast, stretch[2] - z * by_slow


@inlined
def tail(u: float, fast: float, slow: float, side: float) -> WithScores:
    """The probability above u if `side` is 1, or below it if `side` is -1."""
    (z, by_u, by_fast, by_slow), _ = _warp(u, fast, slow)
    value = 0.5 * math.erfc(side * z / math.sqrt(2.0))
    if not value > FLOOR:
        return FLOOR, 0.0, 0.0, 0.0
    by_z = -side * math.exp(-0.5 * z * z) / (ROOT_TWO_PI * value)
    return value, by_z * by_u, by_z * by_fast, by_z * by_slow


@kernel
def to_normal(u: Floats, fast: float, slow: float) -> Floats:
    """z for each u."""
    z = np.empty(len(u))
    for k in range(len(u)):
        z[k] = _warp(u[k], fast, slow)[0][0]
    return z


def from_normal(z: Floats, fast: float, slow: float) -> Floats:
    """u for each z, by interpolation in asinh(u)."""
    s = np.linspace(-12.0, 12.0, 4801)
    return np.sinh(np.interp(z, to_normal(np.sinh(s), fast, slow), s))
