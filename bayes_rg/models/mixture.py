"""The mixture of solutions and rapid guesses: its settings, and those set against data."""

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from bayes_rg.core import priors as distributions
from bayes_rg.core.compiled import Floats
from bayes_rg.core.mixture.parameters import to_vector
from bayes_rg.core.mixture.rows import Rows, typical_time
from bayes_rg.core.priors import Beta, LogNormal, Normal, Prior
from bayes_rg.errors import InputError, choose, require_number
from bayes_rg.models.base import Model
from bayes_rg.models.draws import Draws, curves, each_draw
from bayes_rg.models.preparing import Setup, chance_prior
from bayes_rg.scoring.mixture import mixture_rows

if TYPE_CHECKING:
    import pymc as pm

DEFAULT_BOUND = 1 / 3
# Keeps a correct guess possible on items that cannot be guessed.
LOWEST_RATE = 0.01
# The defaults for guess_time and guess_rate are centred on the data; see `specify`.
PRIORS: dict[str, Prior] = {
    "intensity": Normal(3.5, 2.0),
    "spread": LogNormal(-0.7, 0.5),
    "guess_effect": Normal(0.0, 1.0),
    "guess_rate": Beta(5.0, 15.0),
    "fast_tail": LogNormal(0.0, 0.5),
    "slow_tail": LogNormal(0.0, 0.5),
    "guess_time": LogNormal(1.0, 0.5),
    "guess_spread": LogNormal(-0.7, 0.3),
    "guess_fast_tail": LogNormal(0.0, 0.3),
    "guess_slow_tail": LogNormal(0.0, 0.3),
    "position_effect": Normal(0.0, 2.0),
    "level_odds": Normal(-3.0, 1.5),
    "ability_shift": Normal(0.0, 1.0),
    "speed_shift": Normal(0.0, 0.5),
    "speed_slope": Normal(0.0, 0.3),
    "speed_sd": LogNormal(-1.4, 0.5),
}
TEXTBOOK = {
    **dict.fromkeys(("fast_tail", "slow_tail", "guess_fast_tail", "guess_slow_tail"), 1.0),
    **dict.fromkeys(("guess_effect", "position_effect", "ability_shift", "speed_shift"), 0.0),
}


@dataclass(frozen=True, kw_only=True)
class Mixture(Model):
    """Each response is a solution or a rapid guess, judged by its time, score and person.

    Parameters
    ----------
    bound
        No guess takes more than this share of its item's typical time; a third by default.
    longest_guess
        A bound in seconds for every item, in place of `bound`.
    guess_rate
        How often a guess is right: "chance", or "estimated" for each item.
    textbook
        Wang and Xu's specification: lognormal times, no bound unless one is given, and a
        propensity unrelated to items, ability and speed. On real data its guesses are not rapid.

    See `Model` for the other parameters, and models/mixture.md for the equations and priors.
    """

    name = "mixture"

    bound: float | None = None
    longest_guess: float | None = None
    guess_rate: str = "chance"
    textbook: bool = False

    def __post_init__(self) -> None:
        rate = choose("guess_rate", self.guess_rate, ("chance", "estimated"))
        object.__setattr__(self, "guess_rate", rate)
        super().__post_init__()
        if self.bound is not None and not (
            isinstance(self.bound, int | float) and 0 < self.bound <= 1
        ):
            raise InputError(
                f"bound is a share of each item's typical time, up to 1, not {self.bound!r}."
            )
        if self.longest_guess is not None:
            require_number("longest_guess", self.longest_guess, 0)
            if self.bound is not None:
                raise InputError("Give bound or longest_guess, not both.")
        if self.unit_slope:
            raise InputError("The mixture has no unit_slope: its 'rasch' reports a common slope.")

    def prior_supports(self) -> dict[str, str]:
        fixed = [
            *(TEXTBOOK if self.textbook else ()),
            *["guess_rate"] * (self.guess_rate == "chance"),
        ]
        own = {name: prior.support for name, prior in PRIORS.items() if name not in fixed}
        return super().prior_supports() | own

    def graph(self, setup: Setup, marginal: bool) -> "pm.Model":
        from bayes_rg.models import pymc_mixture

        return (pymc_mixture.marginal if marginal else pymc_mixture.explicit)(specify(setup))


@dataclass(frozen=True)
class Specification:
    """A mixture set against data. Each name in PRIORS is either in `priors` or `fixed`."""

    setup: Setup
    rows: Rows
    typical: Floats
    position: dict[str, float] | None
    priors: dict[str, Prior]
    fixed: dict[str, Any]


def specify(setup: Setup) -> Specification:
    """Settle the bounds, the priors and what is held fixed."""
    model, data, usable = setup.model, setup.data, setup.usable
    assert isinstance(model, Mixture)
    rt = data.need_times("The mixture")
    chance = np.maximum(data.need_chance("The mixture")[usable], LOWEST_RATE)
    overall = typical_time(rt[data.timed])
    typical = np.array(
        [typical_time(rt[own]) if len(own) else overall for own in data.item_rows(data.timed)]
    )[usable]
    position = None
    if data.position is not None and np.ptp(data.position) > 0 and not model.textbook:
        position = {"centre": float(data.position.mean()), "range": float(np.ptp(data.position))}
    share = model.bound or (math.inf if model.textbook else DEFAULT_BOUND)
    fixed: dict[str, Any] = dict(TEXTBOOK) if model.textbook else {}
    if position is None:
        if "position_effect" in model.priors:
            raise InputError("A prior on position_effect needs positions: position= (--position).")
        fixed["position_effect"] = 0.0
    if model.guess_rate == "chance":
        fixed["guess_rate"] = chance
    centred = {
        "guess_time": distributions.LogNormal(math.log(overall / 10), 0.5),
        "guess_rate": chance_prior(chance),
    }
    chosen = PRIORS | centred | dict(model.priors)
    priors = {name: chosen[name] for name in PRIORS if name not in fixed}
    bounds = (
        np.full(len(typical), float(model.longest_guess))
        if model.longest_guess
        else share * typical
    )
    rows = mixture_rows(data, usable, bounds, position)
    return Specification(setup, rows, typical, position, priors, fixed)


def as_vectors(draws: Draws, D: float) -> Floats:
    """(S, P): draws in the form that `core.mixture` takes."""
    return np.array([to_vector(curves(values, D), values) for values in each_draw(draws)])
