"""The mixture's parameters as one vector: items (J, 7), then levels (K, 3), then shared ones."""

from collections.abc import Mapping
from types import ModuleType
from typing import Any

import numpy as np

from bayes_rg.core.compiled import Floats, inlined

# The log odds of guessing at each level of propensity, on an average item. The first is "never";
# the outer gaps leave room for large item and position effects.
LEVELS = np.array([-12.0, -5.0, -3.0, -1.0, 1.0, 3.0, 5.0, 8.0])
N_LEVELS = len(LEVELS)

# An item's first three entries are its `params`; these follow.
BY_ITEM = ("intensity", "spread", "guess_effect", "guess_rate")
INTENSITY, SPREAD, GUESS_EFFECT, GUESS_RATE = range(3, 7)
BY_LEVEL = ("level_share", "level_ability", "level_speed")
SHARED = (
    "fast_tail",
    "slow_tail",
    "guess_time",
    "guess_spread",
    "guess_fast_tail",
    "guess_slow_tail",
    "position_effect",
    "ability_sd",
    "speed_slope",
    "speed_sd",
)
TAILS, GUESS_TIME, GUESS_SPREAD, GUESS_TAILS = 0, 2, 3, 4
POSITION_EFFECT, ABILITY_SD, SPEED_SLOPE, SPEED_SD = range(6, 10)
N_OTHERS = 3 * N_LEVELS + len(SHARED)


def to_vector(params: Any, values: Mapping[str, Any], xp: ModuleType = np) -> Any:
    """Join (J, 3) `params` and the named values. `xp` is numpy or pytensor.tensor."""
    items = xp.concatenate([params, xp.stack([values[name] for name in BY_ITEM], axis=1)], axis=1)
    levels = xp.stack([values[name] for name in BY_LEVEL], axis=1)
    shared = xp.stack([values[name] for name in SHARED])
    return xp.concatenate([items.ravel(), levels.ravel(), shared])


@inlined
def parts(vector: Floats) -> tuple[Floats, Floats, Floats]:
    """Views of the items, the levels and the shared parameters."""
    end = len(vector) - N_OTHERS
    levels = vector[end : end + 3 * N_LEVELS].reshape(N_LEVELS, 3)
    return vector[:end].reshape(end // 7, 7), levels, vector[end + 3 * N_LEVELS :]
