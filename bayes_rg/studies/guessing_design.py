"""The data of Rios (2022), which several studies share. docs/replication.md lists assumptions."""

from functools import cache

import numpy as np
import pandas as pd

from bayes_rg.core.compiled import Bools
from bayes_rg.data.simulation import Guessing, Simulation, Timing, numbered, simulate
from bayes_rg.errors import InputError

D = 1.7
# Over-classification takes up to this many easy answers from each of the most able people.
MOST_MISTAKEN, MOST_ABLE = 10, 0.3


@cache
def default_items() -> pd.DataFrame:
    """Thirty items with exactly the paper's means and SDs, each parameter evenly spaced.

    Longer tails would give items so steep that ML often has no finite estimate for them.
    """
    rng, z = np.random.default_rng(0), (np.arange(30) - 14.5) / np.arange(30).std(ddof=1)
    moments = {"a": (1.15, 0.49), "b": (-0.08, 1.29), "c": (0.21, 0.07)}
    columns = {name: mean + sd * rng.permutation(z) for name, (mean, sd) in moments.items()}
    return pd.DataFrame(columns, numbered("i", 30).rename("item")).assign(D=D)


def generate(
    rng: np.random.Generator,
    guessing: Guessing,
    items: pd.DataFrame | None,
    persons: int,
    timing: Timing | None = None,
) -> Simulation:
    """A test with the items in a fresh random order."""
    table = default_items() if items is None else items
    order = rng.permutation(len(table))
    return simulate(persons, table.iloc[order], guessing=guessing, timing=timing, seed=rng)


def misclassify(rng: np.random.Generator, sim: Simulation, kind: str, rate: float) -> Bools:
    """Flags that miss this share of the guesses ("under"), or add as many real answers ("over")."""
    if not 0 <= rate <= 1:
        raise InputError(f"The rate of misclassification must be from 0 to 1, not {rate}.")
    guesses, flagged = np.flatnonzero(sim.rapid), sim.rapid.copy()
    if kind == "under":
        flagged[rng.choice(guesses, round(rate * len(guesses)), replace=False)] = False
        return flagged
    theta, by_ease = sim.persons["theta"].to_numpy(), np.argsort(sim.items["b"].to_numpy())
    able = theta > np.quantile(theta, 1 - MOST_ABLE)
    share = min(rate * len(guesses) / (MOST_MISTAKEN * able.sum()), 1.0)
    mistaken = able * rng.binomial(MOST_MISTAKEN, share, len(theta))
    cells = flagged.reshape(len(theta), -1)
    cells[:, by_ease] |= (~cells[:, by_ease]).cumsum(axis=1) <= mistaken[:, None]
    return flagged


def ability_errors(theta: pd.Series, sim: Simulation) -> dict[str, float]:
    """Bias and RMSE among everyone, the guessers and the others, over those with an estimate."""
    error, guesser = theta.to_numpy() - sim.persons["theta"].to_numpy(), sim.persons["guesser"]
    groups = {"theta": error, "theta_rg": error[guesser], "theta_non_rg": error[~guesser]}
    return {k: v for name, own in groups.items() for k, v in bias_and_rmse(name, own).items()}


def bias_and_rmse(name: str, errors: np.ndarray) -> dict[str, float]:
    """Two outcomes, from the errors that exist."""
    errors = errors[~np.isnan(errors)]
    mean, square = (errors.mean(), (errors**2).mean()) if len(errors) else (np.nan, np.nan)
    return {f"bias_{name}": mean, f"rmse_{name}": np.sqrt(square)}
