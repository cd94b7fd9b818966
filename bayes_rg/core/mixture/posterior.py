"""What the mixture says about each person, response and item."""

from typing import NamedTuple

import numpy as np

from bayes_rg.core.compiled import Floats, Ints
from bayes_rg.core.mixture import likelihood
from bayes_rg.core.mixture import parameters as p
from bayes_rg.core.mixture.layout import DENSITY, ROUNDING, Lattice, Layout, lattice_for, place
from bayes_rg.core.mixture.rows import Rows
from bayes_rg.core.mixture.sweep import Sweep, sweep
from bayes_rg.core.quadrature import normal_weights

# The most posterior mass that a person's window leaves out at either end of an axis.
LEFT_OUT = 2e-5
# Rounding averages out over a data set but not within one response, so results round finely.
FINE_ROUNDING = 0.02


class Posterior(NamedTuple):
    """`mean` and `sd` are (3, N): ability, speed and propensity. `blind` ignores a row's score."""

    mean: Floats
    sd: Floats
    p_rapid: Floats
    blind: Floats
    loglik: float


def _visit(vector: Floats, lattice: Lattice, layout: Layout, alone: bool) -> Sweep:
    tables = likelihood.fill(vector, *layout)[0]
    if alone:
        others = tables.population.reshape(-1, len(lattice.abilities)).sum(axis=1)
        population = np.outer(others, normal_weights(lattice.abilities))
        tables = tables._replace(population=population.ravel())
    return sweep(tables, layout.whole, *lattice.shape[:2], True)


def _by_axis(found: Sweep, lattice: Lattice) -> list[Floats]:
    return np.split(found.margins, np.cumsum(lattice.shape)[:2], axis=1)


def focus(
    vector: Floats, rows: Rows, alone: bool = False, rounding: float = ROUNDING
) -> tuple[Lattice, Layout]:
    """A lattice for these parameters, laid out with a window round each person's posterior."""
    lattice, windows = lattice_for(vector, rows.longest, rounding), []
    for margin in _by_axis(_visit(vector, lattice, place(rows, lattice), alone), lattice):
        below = margin.cumsum(axis=1)
        first = (below < LEFT_OUT).sum(axis=1)
        windows.append([first, (below < 1 - LEFT_OUT).sum(axis=1) + 1 - first])
    return lattice, place(rows, lattice, np.transpose(windows, (2, 0, 1)))


def average(vectors: Floats, rows: Rows, alone: bool = False) -> Posterior:
    """Posteriors averaged over (S, P) draws. `alone` makes ability's prior standard normal."""
    lattice, layout = focus(vectors.mean(axis=0), rows, alone, FINE_ROUNDING)
    moments, by_row = np.zeros((3, 2, rows.n_persons)), np.zeros((2, len(rows.item)))
    item, right = rows.item[rows.order], rows.score[rows.order] == 1
    for vector in vectors:
        found = _visit(vector, lattice, layout, alone)
        rate = p.parts(vector)[0][item, p.GUESS_RATE]
        values = (lattice.abilities, lattice.speeds, _rates(vector, rows))
        for axis, margin in enumerate(_by_axis(found, lattice)):
            moments[axis] += np.stack([values[axis], values[axis] ** 2]) @ margin.T
        blind = found.rows[:, 0] / np.where(right, rate, 1 - rate)
        by_row += [found.rows[:, 0], blind / np.maximum(blind + found.rows[:, 1], 1e-300)]
    mean, square = moments.transpose(1, 0, 2) / len(vectors)
    p_rapid, blind = np.minimum(by_row[:, np.argsort(rows.order)] / len(vectors), 1.0)
    loglik = _visit(vectors.mean(axis=0), lattice, layout, alone).loglik.sum()
    return Posterior(mean, np.sqrt(np.maximum(square - mean**2, 0.0)), p_rapid, blind, loglik)


def person_logliks(vectors: Floats, rows: Rows) -> Floats:
    """(S, N): each person's log-likelihood at each of (S, P) draws."""
    lattice, layout = focus(vectors.mean(axis=0), rows, False, FINE_ROUNDING)
    return np.array([_visit(vector, lattice, layout, False).loglik for vector in vectors])


def _guessing(vector: Floats, rows: Rows) -> tuple[Floats, Ints]:
    """The probability of guessing by slot and level, and the rows in each slot."""
    slot, item, position = rows.slots
    table = likelihood.behaviour_tables(vector, item.astype(np.uint32), position)[1]
    return table.reshape(-1, p.N_LEVELS), np.bincount(slot)


def _rates(vector: Floats, rows: Rows) -> Floats:
    """The share of this test that each level is expected to guess."""
    guessing, sizes = _guessing(vector, rows)
    return sizes @ guessing / max(int(sizes.sum()), 1)


def implied_thresholds(vector: Floats, rows: Rows) -> Floats:
    """By item, the longest time at which a response is more likely a guess than not, or 0.

    That is for a person of whom nothing else is known.
    """
    lattice = lattice_for(vector, rows.longest)
    mass = likelihood.population_table(vector, *lattice[:2]).sum(axis=2)
    guessing, sizes = _guessing(vector, rows)
    log_times = np.arange(np.nanmin(rows.log_time), np.nanmax(rows.log_time), 0.01)
    step, thresholds = lattice.speeds[1] - lattice.speeds[0], np.zeros(rows.n_items)
    for j in range(rows.n_items):
        own = rows.slots[1] == j
        rate = np.average(guessing[own], axis=0, weights=sizes[own])
        x = log_times[log_times < min(rows.log_bound[j], p.parts(vector)[0][j, p.INTENSITY])]
        runs = np.tile(np.array([j, DENSITY, len(lattice.speeds)], np.uint32), (len(x), 1))
        solution = likelihood.time_table(vector, runs, x + lattice.speeds[0], step)[0]
        solution = solution.reshape(len(x), len(lattice.speeds)) @ ((1 - rate) @ mass)
        guess = likelihood.guess_time_table(vector, np.full(len(x), j), x, rows.log_bound)[0]
        thresholds[j] = np.exp(x[guess * (rate @ mass.sum(axis=1)) > solution]).max(initial=0.0)
    return thresholds
