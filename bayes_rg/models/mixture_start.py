"""The mixture's unconstrained coordinates, and where the search for their mode starts."""

from typing import Any

import numpy as np
from scipy import linalg, special

from bayes_rg.core.compiled import Floats
from bayes_rg.core.mixture.parameters import BY_ITEM, N_LEVELS
from bayes_rg.core.priors import POSITIVE, UNIT
from bayes_rg.models.mixture import Specification
from bayes_rg.models.pymc_parts import item_mode

DIMS = {
    **dict.fromkeys(BY_ITEM, "item"),
    "level_odds": "upper_level",
    "ability_shift": "feature",
    "speed_shift": "feature",
}
# At the start, times below this share of the item's typical time are taken for guesses.
FIRST_THRESHOLD = 0.2


def coordinates_of(spec: Specification) -> dict[str, slice | int]:
    """Each free parameter's place. The item curves' coordinates come before them all."""
    sizes = {"item": spec.rows.n_items, "upper_level": N_LEVELS - 1, "feature": 2}
    places: dict[str, slice | int] = {}
    end = spec.setup.structure.size
    for name in spec.priors:
        first, end = end, end + sizes.get(DIMS.get(name, ""), 1)
        places[name] = slice(first, end) if name in DIMS else first
    return places


def start(spec: Specification) -> tuple[dict[str, Any], Floats, Floats]:
    """Starting values by name, the same as coordinates, and a rough root of their covariance."""
    setup, rows, data = spec.setup, spec.rows, spec.setup.data
    thresholds = np.zeros(data.n_items)
    thresholds[setup.usable] = FIRST_THRESHOLD * spec.typical
    fast = data.timed & (data.need_times("The mixture") < thresholds[data.item])
    _, curves, root = item_mode(setup, data.patterns(fast, setup.usable))
    residual = rows.log_time - np.log(spec.typical)[rows.item]
    slow = residual[residual > np.log(FIRST_THRESHOLD)]
    spread = max(float(slow.std()), 0.05) if len(slow) else 0.5
    ones = np.ones(rows.n_items)
    n = np.bincount(rows.item, minlength=rows.n_items)
    guesses = fast.sum()
    by_item, by_guess = 1 / np.sqrt(1 + n), 1 / np.sqrt(1 + guesses / 10)
    by_person = 1 / np.sqrt(rows.n_persons)
    value_and_scale = {
        "intensity": (np.log(spec.typical), spread * by_item),
        "spread": (0.85 * spread * ones, by_item),
        "guess_effect": (0 * ones, 1 / np.sqrt(1 + guesses / rows.n_items / 2)),
        "guess_rate": (np.maximum(data.need_chance("The mixture")[setup.usable], 0.05), 0.3),
        **dict.fromkeys(("fast_tail", "slow_tail"), (1.0, 1 / np.sqrt(n.sum()))),
        "guess_time": (float(np.median(spec.typical)) / 10, 0.3 * by_guess),
        "guess_spread": (0.5, 0.3 * by_guess),
        **dict.fromkeys(("guess_fast_tail", "guess_slow_tail"), (1.0, 0.3 * by_guess)),
        "position_effect": (0.0, 2 * by_guess),
        "level_odds": (-np.linspace(2.0, 4.0, N_LEVELS - 1), 10 * by_person),
        "ability_shift": (np.zeros(2), 5 * by_person),
        "speed_shift": (np.zeros(2), 2 * by_person),
        "speed_slope": (0.0, 0.5 * by_person),
        "speed_sd": (0.5 * spread, by_person),
    }
    values, centre, scales = {}, [curves], []
    for name, prior in spec.priors.items():
        values[name], scale = value_and_scale[name]
        link = {POSITIVE: np.log, UNIT: special.logit}.get(prior.support, np.asarray)
        centre.append(np.atleast_1d(link(values[name])))
        scales.append(np.full(len(centre[-1]), scale))
    return values, np.concatenate(centre), linalg.block_diag(root, np.diag(np.concatenate(scales)))
