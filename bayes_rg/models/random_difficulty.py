"""Difficulties drawn from a pool: the model's settings, and those set against data."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from bayes_rg.core.calibration import calibrate
from bayes_rg.core.compiled import Bools, Floats, Ints
from bayes_rg.core.patterns import Patterns, pack
from bayes_rg.core.priors import HalfNormal, LogNormal, Normal, Prior
from bayes_rg.core.quadrature import grid
from bayes_rg.core.testlets import Testlets, pack_testlets
from bayes_rg.data.responses import Responses
from bayes_rg.errors import InputError, choose
from bayes_rg.guessing.flags import Flags
from bayes_rg.models.base import Model
from bayes_rg.models.preparing import Setup

if TYPE_CHECKING:
    import pymc as pm

# The grid is sized for steeper items than the plain model's, from which testlets hide some slope.
GRID_MARGIN = 1.25
# Each prior, and the part of the model that has its parameter.
PRIORS: dict[str, tuple[Prior, str]] = {
    "pool_mean": (Normal(0.0, 2.0), "pool"),
    "pool_sd": (LogNormal(0.0, 0.7), "pool"),
    "pool_shape": (Normal(0.0, 4.0), "skew"),
    "within_family_sd": (HalfNormal(1.0), "families"),
    "within_family_a_sd": (HalfNormal(0.3), "family slopes"),
    "group_sd": (HalfNormal(0.5), "groups"),
    "group_gap": (Normal(0.0, 1.0), "groups"),
    "testlet_sd": (HalfNormal(1.0), "testlets"),
}


@dataclass(frozen=True, kw_only=True)
class RandomDifficulty(Model):
    """Difficulties are drawn from a pool, and may vary within families, by group and by testlet.

    Parameters
    ----------
    pool
        The distribution of the items' difficulties, or of the families': "normal" or
        "skew-normal".
    families, groups, testlets
        Each is modelled where the data name it (`read`'s family=, group= and testlet=).
        False ignores it.

    See `Model` for the other parameters, and models/random-difficulty.md for the equations.
    """

    name = "random-difficulty"

    pool: str = "normal"
    families: bool = True
    groups: bool = True
    testlets: bool = True

    def __post_init__(self) -> None:
        object.__setattr__(self, "pool", choose("pool", self.pool, ("normal", "skew-normal")))
        super().__post_init__()
        if self.unit_slope:
            raise InputError("RandomDifficulty has no unit_slope: its 'rasch' has a common slope.")

    def prior_supports(self) -> dict[str, str]:
        curves = {
            name: support for name, support in super().prior_supports().items() if name != "b"
        }
        return curves | {name: prior.support for name, (prior, _) in PRIORS.items()}

    def resolve_flags(self, data: Responses, flags: Flags | None) -> Flags | None:
        if flags is not None:
            data.need_chance("Leaving flagged answers out")
        return flags

    def graph(self, setup: Setup, marginal: bool) -> "pm.Model":
        from bayes_rg.models import pymc_random

        return (pymc_random.marginal if marginal else pymc_random.explicit)(arrange(setup))


@dataclass(frozen=True)
class Hierarchy:
    """The model set against data. A *cell* is an item within a group: group * J + item.

    Each of `family` and `testlet` (by item) and `group` (by person) holds codes. Where one is
    not modelled, every item stands alone, or everyone is in one group.
    """

    setup: Setup
    family: Ints
    family_names: pd.Index
    group: Ints
    group_names: pd.Index
    testlet: Ints
    priors: dict[str, Prior]

    @property
    def shape(self) -> tuple[int, int]:
        """Groups and items."""
        return len(self.group_names), len(self.family)

    @cached_property
    def rows(self) -> tuple[Ints, Ints, Floats]:
        """The person, cell and score of each answer that is used."""
        data, use = self.setup.data, self.setup.rows
        item = data.item_codes(use, self.setup.usable)
        cell = self.group[data.person[use]] * self.shape[1] + item
        return data.person[use], cell, data.resp[use]

    @cached_property
    def patterns(self) -> Patterns:
        return pack(*self.rows, len(self.group), np.ones(self.shape, bool).ravel())

    @property
    def shared(self) -> Bools:
        """The testlets that have an effect: those of two or more items."""
        return np.bincount(self.testlet) > 1

    @cached_property
    def testlets(self) -> Testlets:
        by_cell = np.tile(self.testlet, self.shape[0])
        return pack_testlets(*self.rows, by_cell, self.shared, len(self.group))

    @cached_property
    def rough(self) -> Floats:
        """The items' params at the plain model's mode."""
        return calibrate(self.setup.patterns, self.setup.structure, self.setup.prior).params

    @cached_property
    def nodes(self) -> Floats:
        return grid(self.rough * [GRID_MARGIN, GRID_MARGIN, 1.0], self.patterns.longest)


def arrange(setup: Setup) -> Hierarchy:
    """Settle which parts the model has, and their priors."""
    model, data, usable = setup.model, setup.data, setup.usable
    assert isinstance(model, RandomDifficulty)

    def by_item(labels: np.ndarray | None, wanted: bool, what: str) -> tuple[Ints, pd.Index]:
        if labels is None or not wanted:
            return np.arange(usable.sum()), data.item_ids[usable]
        codes, names = pd.factorize(pd.Index(labels[usable]))
        if len(names) == len(codes):
            raise InputError(f"No two usable items share a {what}, so it has no variance to fit.")
        return codes, names

    family, family_names = by_item(data.family, model.families, "family")
    testlet, testlet_names = by_item(data.testlet, model.testlets, "testlet")
    if len(testlet_names) == 1:
        raise InputError("All items are in one testlet, whose effect cannot be told from ability.")
    grouped = data.group if data.group is not None and model.groups else np.zeros(data.n_persons)
    group, group_names = pd.factorize(pd.Index(grouped))
    has = {
        "pool": True,
        "skew": model.pool == "skew-normal",
        "families": len(family_names) < len(family),
        "family slopes": len(family_names) < len(family) and model.curve != "rasch",
        "groups": len(group_names) > 1,
        "testlets": len(testlet_names) < len(testlet),
    }
    for name in model.priors.keys() & PRIORS.keys():
        if not has[PRIORS[name][1]]:
            raise InputError(f"There is a prior on {name}, but this fit has no {PRIORS[name][1]}.")
    priors = {k: model.priors.get(k, prior) for k, (prior, part) in PRIORS.items() if has[part]}
    return Hierarchy(setup, family, family_names, group, group_names, testlet, priors)
