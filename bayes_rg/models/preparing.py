"""A model set against data: its flags, usable items, constraints and priors."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from bayes_rg.core import priors as distributions
from bayes_rg.core.compiled import Bools, Floats
from bayes_rg.core.curves import to_params
from bayes_rg.core.patterns import Patterns
from bayes_rg.core.priors import Prior
from bayes_rg.core.structure import ItemPrior, Structure
from bayes_rg.data.by_item import reject_items
from bayes_rg.data.formats import Source
from bayes_rg.data.items import SET_ASIDE, read_items
from bayes_rg.data.responses import Responses, require_responses
from bayes_rg.errors import InputError, listing
from bayes_rg.guessing.flags import Flags, rapid_rows
from bayes_rg.models.screening import screen

if TYPE_CHECKING:
    from bayes_rg.models.base import Model

# The default prior on c weighs as much as this many answers from people who know nothing.
C_PRIOR_WEIGHT = 20
UNKNOWN_CHANCE = 0.2


@dataclass(frozen=True)
class Setup:
    """A model set against data. `patterns`, `structure` and `prior` cover the `usable` items."""

    model: "Model"
    data: Responses
    flags: Flags | None
    rapid: Bools
    item_status: np.ndarray
    usable: Bools
    patterns: Patterns
    structure: Structure
    prior: ItemPrior
    weighted: bool = False

    @property
    def rows(self) -> Bools:
        """The rows that the item curves explain."""
        return self.data.answered & ~self.rapid & self.usable[self.data.item]

    @property
    def guess_rows(self) -> Bools:
        """The flagged rows on the usable items."""
        return self.rapid & self.usable[self.data.item]


def prepare(
    model: "Model",
    data: Responses,
    flags: Flags | None,
    *,
    has_prior: bool,
    anchors: Source | None = None,
) -> Setup:
    """Flag, screen the items, and settle the constraints and priors."""
    require_responses(data)
    flags = model.resolve_flags(data, flags)
    rapid = rapid_rows(flags, data)
    lower = _fixed_lower(model.curve, data)
    patterns = data.patterns(rapid, np.ones(data.n_items, bool))
    status = screen(data, rapid, patterns, has_prior=has_prior, keep_miskeyed=model.keep_miskeyed)
    usable = np.array([not text.startswith(SET_ASIDE) for text in status])
    if not usable.all():
        patterns = data.patterns(rapid, usable)
    if patterns.longest < 2 or not patterns.tallies().all(axis=1).any():
        raise InputError(
            "There is too little to calibrate on: it takes people with two or more usable "
            "answers, and items with both right and wrong ones. To score people on known "
            "item parameters, use score."
        )
    structure = Structure(model.curve == "rasch", lower[usable])
    if anchors is not None:
        structure = _anchored(structure, model, data.item_ids[usable], anchors)
    chance = None if data.chance is None else data.chance[usable][structure.free_lower]
    chosen = _default_priors(model.D, chance) | dict(model.priors)
    prior = ItemPrior(chosen["a"], chosen["b"], chosen["c"], model.D)
    return Setup(model, data, flags, rapid, status, usable, patterns, structure, prior)


def _anchored(structure: Structure, model: "Model", items: pd.Index, source: Source) -> Structure:
    """Hold the items that the table names at its values."""
    if not model.curves_only or model.unit_slope:
        raise InputError(
            "Anchors serve IRT and EffortModerated, and set the scale in place of unit_slope."
        )
    bank = read_items(source)
    if bank.converged is False:
        raise InputError("These anchors come from a fit that did not converge.")
    known = bank.to_frame().rename(index=str).reindex(items.astype(str))
    anchors = to_params(known["a"], known["b"], known["c"], known["D"])
    slopes, least = anchors[:, 0], 1 if structure.common_slope else 2
    reject_items(slopes < 0, items, known["a"].to_numpy(), "An anchor's a must be positive")
    if not least <= (slopes > 0).sum() < len(items):
        raise InputError(
            f"It takes at least {least} anchors and one other item, but {(slopes > 0).sum()} of "
            f"the {len(items)} usable items are in the anchor table, which has "
            f"{listing(bank.item_ids, 4)}."
        )
    if structure.common_slope and not np.allclose(slopes[slopes > 0], np.nanmean(slopes)):
        raise InputError("Anchors for the 'rasch' curve must share one slope.")
    lower = np.where(slopes > 0, anchors[:, 2], structure.fixed_lower)
    return Structure(structure.common_slope, lower, anchors)


def _fixed_lower(curve: str, data: Responses) -> Floats:
    if curve == "3pl-chance":
        return data.need_chance("The 3pl-chance curve")
    if curve != "3pl":
        return np.zeros(data.n_items)
    unguessable = np.zeros(data.n_items, bool) if data.chance is None else data.chance == 0
    return np.where(unguessable, 0.0, np.nan)


def _default_priors(D: float, chance: Floats | None) -> dict[str, Prior]:
    """The same prior on the curves whatever D is, with c centred on chance."""
    return {
        "a": distributions.LogNormal(0.3 - float(np.log(D)), 0.6),
        "b": distributions.Normal(0.0, 2.0),
        "c": chance_prior(chance),
    }


def chance_prior(chance: Floats | None) -> Prior:
    """A beta prior whose mean is each item's chance rate."""
    mean: float | Floats = UNKNOWN_CHANCE
    if chance is not None and len(chance):
        mean = float(chance[0]) if np.ptp(chance) == 0 else chance
    weight = np.maximum(C_PRIOR_WEIGHT, 2 / np.minimum(mean, 1 - mean))  # keeps the mode inside
    return distributions.Beta(weight * mean, weight * (1 - mean))
