"""Simulated responses and times, with the truth that made them."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from bayes_rg.core.compiled import Bools, Floats
from bayes_rg.core.curves import probability
from bayes_rg.data.formats import Source
from bayes_rg.data.items import read_items
from bayes_rg.data.responses import Responses
from bayes_rg.errors import InputError, choose, require_whole
from bayes_rg.frozen import Frozen

type Seed = int | np.random.Generator | None

# Noise with a mean of 0 and an SD of 1.
NOISES: dict[str, Callable[[np.random.Generator, tuple[int, ...]], Floats]] = {
    "lognormal": lambda rng, size: rng.normal(size=size),
    "heavy": lambda rng, size: rng.standard_t(4, size) / np.sqrt(2),
    "slow-skewed": lambda rng, size: (rng.gumbel(size=size) - np.euler_gamma) * np.sqrt(6) / np.pi,
    "fast-skewed": lambda rng, size: -NOISES["slow-skewed"](rng, size),
}


@dataclass(frozen=True)
class Guessing:
    """Who guesses, and where.

    Parameters
    ----------
    share
        The expected share of all responses that are rapid guesses.
    guessers
        The share of people who guess at least once. Their counts are beta-binomial from 1 to
        the test length. With 1, every response is a guess at the same rate instead.
    pattern
        "random", "progressive" (the last items) or "difficulty" (the person's hardest).
    impact
        The guessers' mean ability less the others'.
    """

    share: float = 0.05
    guessers: float = 0.3
    pattern: str = "random"
    impact: float = 0.0

    def __post_init__(self) -> None:
        known = choose("pattern", self.pattern, ("random", "progressive", "difficulty"))
        object.__setattr__(self, "pattern", known)
        if not (0 <= self.share < self.guessers <= 1):
            raise InputError("Guessing needs 0 <= share < guessers <= 1.")


@dataclass(frozen=True)
class Timing:
    """Times in seconds, by default lognormal.

    A solution's log time is log(`median`) plus an item effect (SD `item_sd`), less the
    person's speed (SD `speed_sd`, correlated with ability by `speed_correlation`), plus noise
    (SD `spread`). A guess's is log(`guess_median`) plus noise (SD `guess_spread`).

    `shape` gives the solutions' noise the same SD in another form: "heavy" (Student's t with
    4 degrees of freedom), "fast-skewed" (Weibull times) or "slow-skewed" (its mirror image).
    With `guess_shape` "uniform", guesses take from 0 to twice `guess_median` seconds.
    """

    median: float = 30.0
    item_sd: float = 0.3
    speed_sd: float = 0.25
    speed_correlation: float = 0.0
    spread: float = 0.45
    guess_median: float = 2.0
    guess_spread: float = 0.5
    shape: str = "lognormal"
    guess_shape: str = "lognormal"

    def __post_init__(self) -> None:
        for name, known in {"shape": NOISES, "guess_shape": ("lognormal", "uniform")}.items():
            object.__setattr__(self, name, choose(name, getattr(self, name), known))
        spreads = (self.item_sd, self.speed_sd, self.spread, self.guess_spread)
        if min(self.median, self.guess_median) <= 0 or min(spreads) < 0:
            raise InputError("Timing needs positive medians, and spreads of at least 0.")
        if not abs(self.speed_correlation) <= 1:
            raise InputError("speed_correlation must be between -1 and 1.")


@dataclass(frozen=True, eq=False, repr=False)
class Simulation(Frozen):
    """Simulated `data` with the true `items`, `persons` (theta, guesser) and `rapid` rows."""

    data: Responses
    items: pd.DataFrame
    persons: pd.DataFrame
    rapid: Bools


def simulate_items(n_items: int, seed: Seed = None) -> pd.DataFrame:
    """Draw a table of plausible four-option 3PL items, with D = 1."""
    require_whole("items", n_items, 1)
    rng = np.random.default_rng(seed)
    columns = {
        "a": rng.lognormal(0.35, 0.3, n_items),
        "b": rng.normal(0.0, 1.0, n_items),
        "c": rng.beta(11, 39, n_items),
        "D": 1.0,
    }
    return pd.DataFrame(columns, index=numbered("i", n_items).rename("item"))


def simulate_times(rapid: Bools, theta: Floats, timing: Timing, seed: Seed = None) -> Floats:
    """Draw times for a person-by-item matrix that says which responses are guesses."""
    rng = np.random.default_rng(seed)
    rho = timing.speed_correlation
    speed = timing.speed_sd * (rho * theta + np.sqrt(1 - rho**2) * rng.normal(size=len(theta)))
    intensity = rng.normal(np.log(timing.median), timing.item_sd, rapid.shape[1])
    noise = NOISES[timing.shape](rng, rapid.shape)
    solving = np.exp(intensity - speed[:, None] + timing.spread * noise)
    guessing = rng.lognormal(np.log(timing.guess_median), timing.guess_spread, rapid.shape)
    if timing.guess_shape == "uniform":
        guessing = 2 * timing.guess_median * (1 - rng.random(rapid.shape))
    return np.where(rapid, guessing, solving)


def simulate(
    persons: int = 1000,
    items: int | Source = 20,
    *,
    guessing: Guessing | None = Guessing(),
    timing: Timing | None = Timing(),
    chance: float = 0.25,
    length: int | None = None,
    seed: Seed = None,
) -> Simulation:
    """Simulate a test.

    Parameters
    ----------
    items
        A number of items to draw, or an item table. They are given in the table's order.
    guessing, timing
        None gives no rapid guesses, or no times.
    length
        If given, each person takes this many items, drawn at random.

    Examples
    --------
    >>> simulate(100, 10, length=4, seed=1).data
    Responses: 400 rows from 100 people on 10 items
    """
    require_whole("persons", persons, 1)
    if not 0 <= chance < 1:
        raise InputError(f"chance must be at least 0 and below 1, not {chance}.")
    rng = np.random.default_rng(seed)
    bank = read_items(
        simulate_items(int(items), rng) if isinstance(items, int | np.integer) else items
    )
    item_ids, n_items = bank.item_ids[bank.usable], len(bank.params)
    length = n_items if length is None else length
    require_whole("length", length, 1)
    if length > n_items:
        raise InputError(f"length is {length}, but there are only {n_items} items.")
    given = _ranks(rng.random((persons, n_items))) < length
    guessing = guessing or Guessing(share=0.0)
    guesser, n_guesses = _count_guesses(guessing, persons, length, rng)
    theta = rng.normal(size=persons) + guessing.impact * guesser
    solves = probability(bank.params.copy(), theta)
    priority = {
        "random": rng.random(given.shape),
        "progressive": -np.arange(n_items),
        "difficulty": solves,
    }[guessing.pattern]
    rapid = _ranks(np.where(given, priority, np.inf)) < n_guesses[:, None]
    correct = rng.random(given.shape) < np.where(rapid, chance, solves)
    person, item = np.nonzero(given)
    data = Responses(
        numbered("p", persons).rename("id"),
        item_ids,
        person.astype(np.int32),
        item.astype(np.int32),
        correct[given].astype(float),
        rt=None if timing is None else simulate_times(rapid, theta, timing, rng)[given],
        position=given.cumsum(axis=1)[given].astype(float),
        chance=np.full(n_items, float(chance)),
    )
    truth = pd.DataFrame({"theta": theta * bank.population_sd, "guesser": guesser}, data.person_ids)
    return Simulation(data, bank.to_frame(), truth, rapid[given])


def _count_guesses(
    guessing: Guessing, persons: int, length: int, rng: np.random.Generator
) -> tuple[Bools, np.ndarray]:
    if guessing.share == 0 or guessing.guessers == 1:
        counts = rng.binomial(length, guessing.share, persons)
        return counts > 0, counts
    mean_count = guessing.share * length / guessing.guessers
    rate = min(max((mean_count - 1) / max(length - 1, 1), 1e-9), 1 - 1e-9)
    # In a test too short for one guess each to fit the share, fewer people guess.
    guesser = rng.random(persons) < guessing.guessers * min(mean_count, 1.0)
    return guesser, guesser * (
        1 + rng.binomial(length - 1, rng.beta(3 * rate, 3 - 3 * rate, persons))
    )


def _ranks(values: Floats) -> np.ndarray:
    return values.argsort(axis=1).argsort(axis=1)


def numbered(prefix: str, number: int) -> pd.Index:
    """Names such as i01 to i20."""
    return pd.Index([f"{prefix}{k:0{len(str(number))}}" for k in range(1, number + 1)])
