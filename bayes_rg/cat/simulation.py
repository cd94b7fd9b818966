"""Adaptive tests on simulated or on recorded answers."""

import secrets
from collections.abc import Hashable, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from bayes_rg.cat.batch import Batch, recorded_takers
from bayes_rg.cat.engine import ABSENT, RAPID, Takers
from bayes_rg.cat.planning import plan_for
from bayes_rg.cat.pool import Pool, as_pool
from bayes_rg.cat.results import Run
from bayes_rg.cat.rules import Rules
from bayes_rg.core.compiled import Floats, Ints
from bayes_rg.core.curves import to_params
from bayes_rg.data.formats import Source
from bayes_rg.data.responses import Responses, require_responses
from bayes_rg.errors import InputError, count, listing
from bayes_rg.guessing.flags import Flags, rapid_rows

type Items = Pool | Source
type Truth = Items | Mapping[Hashable, Items] | Sequence[Items]


def simulate(
    pool: Items,
    theta: ArrayLike,
    truth: Truth | None = None,
    *,
    group: ArrayLike | None = None,
    rapid: ArrayLike = 0.0,
    chance: float | None = None,
    seed: int | None = 0,
    cores: int | None = None,
    progress: bool = True,
    **rules: Any,
) -> Run:
    """Give an adaptive test to a simulated person at each true ability.

    Parameters
    ----------
    pool
        The parameters that the test believes, and selects and scores on.
    theta
        True abilities. A Series lends its index as the people's IDs.
    truth
        The parameters that generate answers, matched by item name; by default the pool's own.
        Their `b_scatter` and `testlet_sd` are drawn afresh for each person. A mapping gives each
        `group` its own. A list holds replicates, which people take in turn.
    rapid, chance
        The probability of a rapid guess, as one number, by person, or by person and position;
        and the probability that a guess is right.
    seed, cores
        None draws a seed, or uses every core. Results do not depend on `cores`.
    **rules
        length, estimator, selection and so on; see `Rules`.

    Examples
    --------
    >>> from bayes_rg.cat import make_pool
    >>> run = simulate(make_pool(200, seed=1), [-1, 0, 1], se=0.4)
    >>> set(run.persons.stop_reason)
    {'standard error'}
    """
    pool, settings, known = as_pool(pool), Rules.from_options(rules), _abilities(theta)
    n, sd = len(known), pool.population_sd
    codes: Ints = np.zeros(n, np.int64)
    if isinstance(truth, Mapping):
        truths, codes = list(truth.values()), _group_codes(group, list(truth), n)
        known["group"] = np.asarray(group)
    elif group is not None:
        raise InputError("group needs a truth for each group: truth={group: items, ...}.")
    elif isinstance(truth, list | tuple) and truth:
        truths, codes = list(truth), np.arange(n) % len(truth)
        known["replicate"] = codes
    else:
        truths = [pool if truth is None else truth]
    everyone = Takers(
        theta=known["true_theta"].to_numpy() / sd,
        group=codes,
        truth=np.stack([_true_parameters(as_pool(one), pool) for one in truths]),
        rapid=_guess_rates(rapid, chance, n),
        chance=float(chance or 0),
        recorded=np.zeros((0, 0), np.int8),
    )
    seed = secrets.randbits(32) if seed is None else seed
    plan = plan_for(pool, settings, n)
    return Batch(pool, settings, plan, known, partial(_some, everyone), seed, cores).run(progress)


def replay(
    pool: Items,
    data: Responses,
    *,
    flags: Flags | None = None,
    theta: pd.Series | None = None,
    seed: int = 0,
    cores: int | None = None,
    progress: bool = True,
    **rules: Any,
) -> Run:
    """Give each person an adaptive test from the answers that they gave before.

    Only the items that a person answered can be chosen for them. `flags` marks rapid guesses,
    which are then left out of the estimate unless `effort_moderated=False`. `theta`, by id, is
    the ability to compare with, such as the score on all their answers.
    """
    require_responses(data)
    pool = as_pool(pool)
    settings = Rules.from_options({"effort_moderated": flags is not None} | rules)
    names = pool.items.index.astype(str)
    item = names.get_indexer(data.item_ids.astype(str))
    if (item < 0).any():
        raise InputError(
            f"The pool lacks item {listing(data.item_ids[item < 0])}. Add it, or leave its rows "
            f"out. Items are matched by name, and the pool has {listing(names, 4)}."
        )
    known = pd.DataFrame({"true_theta": np.nan}, data.person_ids)
    if theta is not None:
        if not isinstance(theta, pd.Series) or not data.person_ids.isin(theta.index).all():
            raise InputError("theta must be a Series with an entry for every id in the data.")
        known["true_theta"] = theta.astype(float)
    rows = np.flatnonzero(data.answered)
    rows = rows[np.argsort(data.person[rows], kind="stable")]
    answers = data.resp[rows] + RAPID * rapid_rows(flags, data)[rows]
    cells = (data.person[rows], item[data.item[rows]], answers)
    takers = partial(_recorded, cells, (data.n_persons, len(pool)))
    plan = plan_for(pool, settings, data.n_persons)
    return Batch(pool, settings, plan, known, takers, seed, cores).run(progress)


def _some(everyone: Takers, people: slice) -> Takers:
    names = ("theta", "group", "rapid")
    return everyone._replace(**{name: getattr(everyone, name)[people].copy() for name in names})


def _recorded(cells: tuple[Ints, Ints, Floats], shape: tuple[int, int], people: slice) -> Takers:
    own = slice(*np.searchsorted(cells[0], [people.start, people.stop]))
    recorded = np.full((min(people.stop, shape[0]) - people.start, shape[1]), ABSENT, np.int8)
    recorded[cells[0][own] - people.start, cells[1][own]] = cells[2][own]
    return recorded_takers(recorded)


def _abilities(theta: ArrayLike) -> pd.DataFrame:
    values = np.atleast_1d(theta)
    if values.ndim != 1 or not len(values) or values.dtype.kind not in "iuf":
        raise InputError("theta must be one or more numbers: a true ability for each test.")
    ids = theta.index if isinstance(theta, pd.Series) else pd.RangeIndex(len(values))
    if not np.isfinite(values).all():
        raise InputError(
            f"theta is missing or infinite for id {listing(ids[~np.isfinite(values)])}."
        )
    return pd.DataFrame({"true_theta": values.astype(float)}, ids.rename("id"))


def _group_codes(group: ArrayLike | None, names: list[Hashable], n: int) -> Ints:
    if np.shape(group) != (n,):  # type: ignore[arg-type]
        raise InputError(
            f"A truth by group needs group=, with a label for each of {count(n, 'test')}."
        )
    codes = pd.Index(names).get_indexer(np.asarray(group))
    if (codes < 0).any():
        raise InputError(f"truth has no group {listing(pd.unique(np.asarray(group)[codes < 0]))}.")
    return codes.astype(np.int64)


def _true_parameters(truth: Pool, pool: Pool) -> Floats:
    """The truth in the pool's order and standard units, as `Takers.truth` holds it."""
    rows = truth.items.index.astype(str).get_indexer(pool.items.index.astype(str))
    if (rows < 0).any():
        raise InputError(f"The truth lacks item {listing(pool.items.index[rows < 0])} of the pool.")
    table, sd = truth.unflattened().iloc[rows], pool.population_sd
    shared, testlet = truth.column("testlet_sd")[rows], np.full(len(rows), -1)
    if shared.any():
        testlet = pd.factorize(truth.need("testlet", "testlet_sd").iloc[rows])[0]
    shared = shared * (testlet >= 0)
    own = np.sqrt(np.maximum(truth.column("b_scatter")[rows] ** 2 - shared**2, 0))
    a, b, c, D = table[["a", "b", "c", "D"]].to_numpy().T
    return np.column_stack([to_params(a * sd, b / sd, c, D), own / sd, shared / sd, testlet])


def _guess_rates(rapid: ArrayLike, chance: float | None, n: int) -> Floats:
    rates = np.asarray(rapid)
    if rates.dtype.kind not in "biuf" or not rates.size or not ((rates >= 0) & (rates <= 1)).all():
        raise InputError("rapid must hold probabilities, from 0 to 1.")
    rates = rates if rates.ndim == 2 else rates.reshape(-1, 1)
    if len(rates) not in (1, n):
        raise InputError(f"rapid has {count(len(rates), 'row')}, for {count(n, 'test')}.")
    if rates.any() and not (isinstance(chance, int | float) and 0 <= chance < 1):
        raise InputError("Rapid guesses need chance= (--chance), such as 0.25 for four options.")
    return np.broadcast_to(rates.astype(float), (n, rates.shape[1]))
