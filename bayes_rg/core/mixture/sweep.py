"""The sum over each person's window of the lattice.

A response too slow to be a guess is a product of one factor for each axis. Only the *open*
responses, which could be either, need the window's full volume. Runs are read in whole lanes;
what lies beyond a window is multiplied by zero.
"""

import math
from typing import NamedTuple

import numpy as np
from numba import uint64

from bayes_rg.core.compiled import Floats, Ints, inlined, kernel
from bayes_rg.core.lanes import NARROW, add, store, total
from bayes_rg.core.lanes import full_narrow as full
from bayes_rg.core.lanes import load_narrow as load
from bayes_rg.core.mixture import layout
from bayes_rg.core.mixture.parameters import N_LEVELS

# Read from NARROW - n on, it has ones in the first n lanes.
MASK = np.repeat([1.0, 0.0], NARROW)
# This many factors cannot take a product that is within SAFE of 1 out of range.
ROWS_AT_ONCE, OPEN_AT_ONCE, SAFE = 8, 6, 1e40


class Tables(NamedTuple):
    """Flat tables of probabilities, or of how often each is expected to be used.

    Attributes
    ----------
    answer, time
        A solution's score by code and ability, and its time by cell.
    solving, guessing
        Each behaviour by slot and level.
    guess
        A guess's score and time together, by cell.
    population
        The lattice's mass by level, speed and ability.
    """

    answer: Floats
    time: Floats
    solving: Floats
    guessing: Floats
    guess: Floats
    population: Floats


class Sweep(NamedTuple):
    """Each person's log-likelihood, and the expected counts.

    If detail is asked for, `margins` (N, abilities + speeds + levels) holds each person's three
    marginal posteriors, and `rows` (R, 2), in `Rows.order`, the probability of a guess and the
    weight of a solution with the score left out.
    """

    loglik: Floats
    counts: Tables
    margins: Floats
    rows: Floats


@kernel
def _padded(table: Floats) -> Floats:
    """A copy with room to read whole lanes at its end."""
    padded = np.zeros(len(table) + NARROW)
    for cell in range(len(table)):
        padded[cell] = table[cell]
    return padded


@inlined
def _sum(values: Floats, size: int) -> float:
    running = full(0.0)
    for q in range(0, size, NARROW):
        running = running + load(values, q)
    return total(running)


@inlined
def _rescale(values: Floats, size: int, by: float) -> float:
    """Divide, and return the divisor's log."""
    for q in range(0, size, NARROW):
        store(values, q, load(values, q) * full(1.0 / by))
    return math.log(by)


@inlined
def _product(
    out: Floats, size: int, table: Floats, at: Ints, start: int, end: int
) -> tuple[float, float]:
    """Multiply the rows' runs of `table` into `out`. Returns its sum, and the log taken out."""
    for q in range(0, size, NARROW):
        store(out, q, load(MASK, max(NARROW - size + q, 0)))
    mass, taken = 1.0, 0.0
    for first in range(start, end, ROWS_AT_ONCE):
        running = full(0.0)
        for q in range(0, size, NARROW):
            value = load(out, q)
            for row in range(uint64(first), uint64(min(first + ROWS_AT_ONCE, end))):
                value = value * load(table, at[row] + q)
            store(out, q, value)
            running = running + value
        mass = total(running)
        if not 1 / SAFE < mass < SAFE:
            mass, taken = 1.0, taken + _rescale(out, size, mass)
    return mass, taken


@inlined
def _count(counts: Floats, margin: Floats, size: int, at: Ints, start: int, end: int) -> None:
    for q in range(0, size, NARROW):
        mass = load(margin, q)
        for row in range(uint64(start), uint64(end)):
            add(counts, at[row] + q, mass)


@kernel
def sweep(
    tables: Tables, whole: Ints, n_abilities: int, n_speeds: int, detail: bool | np.bool_
) -> Sweep:
    """Visit each person's posterior."""
    answer, time, solving = _padded(tables.answer), _padded(tables.time), _padded(tables.solving)
    population, guessing, guess = _padded(tables.population), tables.guessing, tables.guess
    used_answer, used_time = np.zeros(len(answer)), np.zeros(len(time))
    used_solving, used_population = np.zeros(len(solving)), np.zeros(len(population))
    used_guessing, used_guess = np.zeros(len(guessing)), np.zeros(len(guess))
    people = layout.part(whole, layout.PEOPLE).reshape(-1, 8).astype(np.int64)
    offsets = layout.part(whole, layout.OFFSETS).reshape(4, -1)
    at_answer, at_time, at_level, at_guess = offsets[0], offsets[1], offsets[2], offsets[3]
    loglik = np.empty(len(people))
    margins = np.zeros((len(people) if detail else 0, n_abilities + n_speeds + N_LEVELS))
    rows = np.zeros((len(at_time) if detail else 0, 2))
    most_open = 0
    for i in range(len(people)):
        most_open = max(most_open, people[i, 1] - people[i, 0])
    room = (n_abilities + NARROW) * n_speeds
    ability, speed = np.empty(n_abilities + NARROW), np.empty(n_speeds + NARROW)
    level, plane = np.empty(N_LEVELS + NARROW), np.empty(room)
    joint, solved = np.empty(N_LEVELS * room), np.empty(most_open * room)
    end = 0
    for i in range(len(people)):
        start, split, end = end, people[i, 0], people[i, 1]
        a0, na, s0 = people[i, 2], people[i, 3], people[i, 4]
        ns, k0, nk = people[i, 5], people[i, 6], people[i, 7]
        width = (na + NARROW - 1) // NARROW * NARROW
        area, corner = width * ns, (k0 * n_speeds + s0) * n_abilities + a0

        # The joint density over the window: the slow responses, the population, the open ones.
        by_answer = _product(ability, na, answer, at_answer, start, split)
        by_time = _product(speed, ns, time, at_time, start, split)
        by_level = _product(level, nk, solving, at_level, start, split)
        mass = by_answer[0] * by_time[0] * by_level[0]
        taken, scale = by_answer[1] + by_time[1] + by_level[1] + math.log(mass), 1.0 / mass
        for k in range(nk):
            for a in range(0, width, NARROW):
                own = load(ability, a) * full(level[k] * scale)
                for s in range(ns):
                    prior = load(population, corner + (k * n_speeds + s) * n_abilities + a)
                    store(joint, k * area + s * width + a, prior * own * full(speed[s]))
        for row in range(split, end):
            first = (row - split) * area
            for a in range(0, width, NARROW):
                own = load(answer, at_answer[row] + a)
                for s in range(ns):
                    store(solved, first + s * width + a, own * full(time[at_time[row] + s]))
            for k in range(nk):
                as_guess = full(guessing[at_level[row] + k] * guess[at_guess[row]])
                weight = full(solving[at_level[row] + k])
                for m in range(0, area, NARROW):
                    either = as_guess + weight * load(solved, first + m)
                    store(joint, k * area + m, load(joint, k * area + m) * either)
            if (row - split + 1) % OPEN_AT_ONCE == 0:
                taken += _rescale(joint, nk * area, _sum(joint, nk * area))
        loglik[i] = taken + _rescale(joint, nk * area, _sum(joint, nk * area))

        # Its margins, which are the slow responses' counts.
        for a in range(0, width, NARROW):
            store(ability, a, full(0.0))
        for k in range(nk):
            level[k] = 0.0
        for s in range(ns):
            speed[s] = 0.0
            for k in range(nk):
                running = full(0.0)
                for a in range(0, width, NARROW):
                    own = load(joint, k * area + s * width + a)
                    add(used_population, corner + (k * n_speeds + s) * n_abilities + a, own)
                    add(ability, a, own)
                    running = running + own
                speed[s] += total(running)
                level[k] += total(running)
        _count(used_answer, ability, na, at_answer, start, split)
        _count(used_time, speed, ns, at_time, start, split)
        _count(used_solving, level, nk, at_level, start, split)

        # Each open response, divided out again and shared between guess and solution.
        for row in range(split, end):
            first, guessed = (row - split) * area, 0.0
            for k in range(nk):
                rate = guessing[at_level[row] + k] * guess[at_guess[row]]
                weight, running = full(solving[at_level[row] + k]), full(0.0)
                for m in range(0, area, NARROW):
                    either = full(rate) + weight * load(solved, first + m)
                    others = load(joint, k * area + m) / either
                    store(plane, m, weight * others + (load(plane, m) if k else full(0.0)))
                    running = running + others
                used_guessing[at_level[row] + k] += total(running) * rate
                used_solving[at_level[row] + k] += level[k] - total(running) * rate
                guessed += total(running) * rate
            used_guess[at_guess[row]] += guessed
            for s in range(ns):
                running = full(0.0)
                for a in range(0, width, NARROW):
                    own = load(plane, s * width + a) * load(solved, first + s * width + a)
                    add(used_answer, at_answer[row] + a, own)
                    running = running + own
                used_time[at_time[row] + s] += total(running)
            if detail:
                rows[row, 0] = guessed
                for s in range(ns):
                    for a in range(na):
                        rows[row, 1] += plane[s * width + a] * time[at_time[row] + s]
        if detail:
            for a in range(na):
                margins[i, a0 + a] = ability[a]
            for s in range(ns):
                margins[i, n_abilities + s0 + s] = speed[s]
            for k in range(nk):
                margins[i, n_abilities + n_speeds + k0 + k] = level[k]
    counts = Tables(
        used_answer[:-NARROW],
        used_time[:-NARROW],
        used_solving[:-NARROW],
        used_guessing,
        used_guess,
        used_population[:-NARROW],
    )
    return Sweep(loglik, counts, margins, rows)
