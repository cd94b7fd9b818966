"""What every model specifies about its items, and that specification set against data."""

from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass, field, fields
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
import pandas as pd

from bayes_rg.core import priors as distributions
from bayes_rg.core.compiled import Bools, Floats
from bayes_rg.core.curves import to_params
from bayes_rg.core.patterns import Patterns
from bayes_rg.core.priors import Prior, as_prior
from bayes_rg.core.structure import ItemPrior, Structure
from bayes_rg.data.by_item import reject_items
from bayes_rg.data.formats import Source
from bayes_rg.data.items import SET_ASIDE, read_items
from bayes_rg.data.responses import Responses, require_responses
from bayes_rg.errors import InputError, choose, listing
from bayes_rg.guessing.flags import Flags, rapid_rows
from bayes_rg.models.screening import screen

if TYPE_CHECKING:
    import pymc as pm

CURVES = ("rasch", "2pl", "3pl", "3pl-chance")
# The default prior on c weighs as much as this many answers from people who know nothing.
C_PRIOR_WEIGHT = 20
UNKNOWN_CHANCE = 0.2


@dataclass(frozen=True)
class Model:
    """A model holds settings and no data, so it can be written as TOML.

    Parameters
    ----------
    curve
        "rasch" (one common slope), "2pl", "3pl", or "3pl-chance" (c fixed at the chance rate).
    priors
        By parameter, a distribution from `bayes_rg.priors` or {"dist": name, ...}.
    D
        The scaling constant: 1 for the logistic metric, 1.7 for the normal one.
    unit_slope
        For "rasch": report a = 1, with the common slope as the column `population_sd`.
    keep_miskeyed
        Keep items that correlate negatively with the rest, instead of setting them aside.
    """

    name: ClassVar[str]
    # Whether the model has only item curves to fit, and so takes anchors and sampling weights.
    curves_only: ClassVar[bool] = False

    curve: str = "3pl"
    _: KW_ONLY
    priors: Mapping[str, Any] = field(default_factory=dict, hash=False)
    D: float = 1.0
    unit_slope: bool = False
    keep_miskeyed: bool = False

    def __post_init__(self) -> None:
        object.__setattr__(self, "curve", choose("curve", self.curve, CURVES))
        if isinstance(self.D, bool) or not isinstance(self.D, int | float) or not 0 < self.D < 1e3:
            raise InputError(f"D must be a positive number, not {self.D!r}.")
        for switch in fields(self):
            value = getattr(self, switch.name)
            if switch.type is bool and not isinstance(value, bool):
                raise InputError(f"{switch.name} must be true or false, not {value!r}.")
        if self.unit_slope and self.curve != "rasch":
            raise InputError(f"unit_slope belongs to the 'rasch' curve, not to {self.curve!r}.")
        if not isinstance(self.priors or {}, Mapping):
            raise InputError("priors must map parameter names to distributions.")
        supports, checked = self.prior_supports(), {}
        for given, prior in (self.priors or {}).items():
            name = choose(f"prior of this {self.curve} model:", given, supports)
            checked[name] = as_prior(name, prior, supports[name])
        object.__setattr__(self, "priors", checked)

    def prior_supports(self) -> dict[str, str]:
        """The parameters that take a prior, and the values that each can have."""
        lower = {"c": distributions.UNIT} if self.curve == "3pl" else {}
        return {"a": distributions.POSITIVE, "b": distributions.REAL, **lower}

    def to_dict(self) -> dict[str, Any]:
        """The settings in the form of a TOML spec."""
        values = {entry.name: getattr(self, entry.name) for entry in fields(self)}
        values["priors"] = {name: prior.to_dict() for name, prior in self.priors.items()}
        return {"model": self.name, **{k: v for k, v in values.items() if v is not None}}

    def resolve_flags(self, data: Responses, flags: Flags | None) -> Flags | None:
        """The flags whose responses this model leaves out."""
        if flags is not None:
            raise InputError(
                f"The {self.name} model takes no flags. EffortModerated leaves flagged answers out."
            )
        return None

    def build(
        self, data: Responses, *, marginal: bool = True, flags: Flags | None = None
    ) -> "pm.Model":
        """The PyMC model, which `bayes_rg.fit` also accepts once edited.

        With `marginal`, ability is integrated out and the parameters are whitened, for speed.
        Without, it is ordinary PyMC with variables a, b, c and theta.
        """
        return self.graph(prepare(self, data, flags, has_prior=True), marginal)

    def graph(self, setup: "Setup", marginal: bool) -> "pm.Model":
        """`build`, on data that are already prepared."""
        from bayes_rg.models import pymc_irt

        if setup.structure.anchors is not None:
            return pymc_irt.anchored(setup)
        return pymc_irt.marginal(setup) if marginal else pymc_irt.explicit(setup)


@dataclass(frozen=True)
class Setup:
    """A model set against data. `patterns`, `structure` and `prior` cover the `usable` items."""

    model: Model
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

    def item_codes(self, rows: Bools) -> np.ndarray:
        """The position of each chosen row's item among the usable items."""
        return (np.cumsum(self.usable) - 1)[self.data.item[rows]]


def prepare(
    model: Model,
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


def _anchored(structure: Structure, model: Model, items: pd.Index, source: Source) -> Structure:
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
