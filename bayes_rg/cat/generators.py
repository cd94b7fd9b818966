"""Simulated pools, and the four sources of error in their difficulties."""

import math
from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from bayes_rg.cat.pool import Pool, as_pool
from bayes_rg.core.compiled import Floats
from bayes_rg.data.formats import Source
from bayes_rg.data.simulation import Seed, numbered
from bayes_rg.errors import InputError, choose, require_number, require_whole

SHAPES = ("normal", "skew-normal", "uniform")
SOURCES = ("calibration", "person", "group", "testlet", "clone")
SKEW = 8.0
MOST_OPERATIONS = 16


def difficulty_distribution(shape: str) -> Any:
    """Doebler's pools as scipy distributions: standard normal or skew-normal, or -3 to 3."""
    from scipy import stats

    shape = choose("pool shape", shape, SHAPES)
    if shape == "skew-normal":
        mean, variance = stats.skewnorm.stats(SKEW)
        return stats.skewnorm(SKEW, -mean / math.sqrt(variance), 1 / math.sqrt(variance))
    return stats.norm() if shape == "normal" else stats.uniform(-3, 6)


def draw_curves(n: int, curve: str, rng: np.random.Generator) -> tuple[Floats, Floats]:
    """Doebler's a and c: lognormal with a log SD of 0.2, and uniform from 0.01 to 0.25."""
    curve = choose("curve", curve, ("rasch", "2pl", "3pl"))
    a = np.ones(n) if curve == "rasch" else rng.lognormal(0.0, 0.2, n)
    return a, rng.uniform(0.01, 0.25, n) if curve == "3pl" else np.zeros(n)


def make_pool(n: int, curve: str = "rasch", difficulty: Any = "normal", seed: Seed = None) -> Pool:
    """Draw a pool as in Doebler's study, with D = 1.

    Parameters
    ----------
    curve
        "rasch", "2pl" or "3pl".
    difficulty
        "normal", "skew-normal" (shape 8, also with mean 0 and SD 1), "uniform" (-3 to 3), any
        frozen scipy distribution, or your own table or `Pool`, whose difficulties are resampled.
    """
    require_whole("n", n, 1)
    rng = np.random.default_rng(seed)
    source = difficulty_distribution(difficulty) if isinstance(difficulty, str) else difficulty
    if hasattr(source, "rvs"):
        b = source.rvs(n, random_state=rng)
    else:
        b = rng.choice(as_pool(source).items["b"].to_numpy(), n)
    a, c = draw_curves(n, curve, rng)
    return Pool(pd.DataFrame({"item": numbered("i", n), "a": a, "b": b, "c": c}))


def all_combinations(n_operations: int) -> Floats:
    """The (2^K, K) design in which each set of operations is one item."""
    return (np.arange(2**n_operations)[:, None] >> np.arange(n_operations) & 1).astype(float)


def lltm_pool(
    basic: ArrayLike, design: ArrayLike | None = None, intercept: float | None = None
) -> Pool:
    """A Rasch pool whose difficulties are sums of basic parameters.

    Parameters
    ----------
    basic
        The difficulty that each of K operations adds.
    design
        (items, K): how often each item needs each operation; by default all 2^K combinations.
        A DataFrame lends its index as the items' names.
    intercept
        Added to every difficulty; by default it centres the pool on 0.

    Examples
    --------
    >>> lltm_pool([1.0, 0.5]).items.b.tolist()
    [-0.75, 0.25, -0.25, 0.75]
    """
    weights = np.asarray(basic, float)
    if weights.ndim != 1 or (design is None and len(weights) > MOST_OPERATIONS):
        raise InputError(f"basic must list the operations; over {MOST_OPERATIONS} need a design.")
    counts = all_combinations(len(weights)) if design is None else np.asarray(design, float)
    if counts.ndim != 2 or counts.shape[1] != len(weights):
        raise InputError(f"design needs a column for each of the {len(weights)} basic parameters.")
    b = counts @ weights
    names = design.index if isinstance(design, pd.DataFrame) else numbered("i", len(b))
    b += -np.nanmean(b) if intercept is None else intercept
    return Pool(pd.DataFrame({"item": names, "a": 1.0, "b": b}))


def with_error(
    pool: Pool | Source,
    source: str,
    sd: float,
    *,
    known_mean: bool | None = None,
    size: int = 5,
    groups: Sequence[Hashable] = ("a", "b"),
    seed: Seed = None,
) -> tuple[Pool, Pool | dict[Hashable, Pool]]:
    """Add error to true difficulties. Returns the pool that a test believes, and its `truth`.

    Parameters
    ----------
    source
        "calibration": noise in the estimates. "person": each person's own difficulties. "group":
        those of each of `groups`. "testlet": an effect that a person's answers to a testlet
        share; the pool's own testlets, or runs of `size` items. "clone": each item becomes a
        family of `size` clones.
    sd
        The SD of the error.
    known_mean
        Whether the test believes the mean round which true difficulties scatter, which is the
        default for all but "calibration". If False it believes one noisy instance, as Doebler
        supposes: the difficulties of one other person, group or clone.
    """
    source, rng = choose("source", source, SOURCES), np.random.default_rng(seed)
    if sd != 0:
        require_number("sd", sd, 0)
    require_whole("size", size, 1)
    if source == "calibration" and known_mean:
        raise InputError("Calibration error is noise in the estimate, so its mean is not known.")
    exact = as_pool(pool).unflattened()
    table = exact.drop(columns=["b_se", "b_sd", "b_scatter", "testlet_sd"], errors="ignore")
    unit = np.arange(len(table))
    if source == "testlet":
        if "testlet" not in table:
            table["testlet"] = unit // size + 1
        table["testlet_sd"] = sd * table["testlet"].notna()
        codes = pd.factorize(table["testlet"])[0]
        unit = np.where(codes < 0, unit + len(table), codes)
    elif source == "clone":
        table = table.assign(family=table.index).iloc[unit.repeat(size)]
        clones = np.tile(np.arange(1, size + 1), len(unit))
        table.index = pd.Index([f"{a}.{k}" for a, k in zip(table.index, clones, strict=True)])
        unit = unit.repeat(size)

    def shifted() -> Pool:
        return Pool(table.assign(b=table["b"] + rng.normal(0.0, sd, len(table))))

    believed = table if source == "calibration" else table.assign(b_scatter=float(sd))
    truth: Pool | dict[Hashable, Pool] = Pool(believed)
    if source == "group":
        truth = {name: shifted() for name in groups}
    elif source == "clone":
        truth = shifted()
    if source == "calibration" or known_mean is False:
        noise = rng.normal(0.0, sd, unit.max() + 1)[unit]
        believed = believed.assign(b=table["b"] + noise, b_se=float(sd))
    return Pool(believed), truth
