"""The sum over each person's window of the lattice.

A response too slow to be a guess is a product of one factor for each axis. Only the *open*
responses, which could be either, need the window's full volume. Indices are unsigned, which
spares numba a check for negative ones and lets it vectorise.
"""

import math
from typing import NamedTuple

import numpy as np
from numba import uint64

from bayes_rg.core.compiled import Floats, Ints, inlined, kernel
from bayes_rg.core.mixture import layout
from bayes_rg.core.mixture.parameters import N_LEVELS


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


@inlined
def _rescale(values: Floats, size: int) -> float:
    """Divide by the sum, and return it."""
    total = 0.0
    for q in range(size):
        total += values[q]
    scale = 1.0 / total
    for q in range(size):
        values[q] *= scale
    return total


@inlined
def _product(out: Floats, size: int, table: Floats, at: Ints, start: int, end: int) -> float:
    """Multiply the rows' runs of `table` into `out`. Returns the log of a factor taken out."""
    for q in range(size):
        out[q] = 1.0
    taken, row = 0.0, start
    while row + uint64(4) <= end:
        a, b, c, d = at[row], at[row + uint64(1)], at[row + uint64(2)], at[row + uint64(3)]
        total = 0.0
        for q in range(size):
            out[q] *= (table[a + q] * table[b + q]) * (table[c + q] * table[d + q])
            total += out[q]
        if total < 1e-40:
            taken += math.log(_rescale(out, size))
        row += uint64(4)
    for rest in range(row, end):
        a = at[rest]
        for q in range(size):
            out[q] *= table[a + q]
    return taken + math.log(_rescale(out, size))


@inlined
def _count(counts: Floats, margin: Floats, size: int, at: Ints, start: int, end: int) -> None:
    row = start
    while row + uint64(4) <= end:
        a, b, c, d = at[row], at[row + uint64(1)], at[row + uint64(2)], at[row + uint64(3)]
        for q in range(size):
            mass = margin[q]
            counts[a + q] += mass
            counts[b + q] += mass
            counts[c + q] += mass
            counts[d + q] += mass
        row += uint64(4)
    for rest in range(row, end):
        a = at[rest]
        for q in range(size):
            counts[a + q] += margin[q]


@kernel
def sweep(
    tables: Tables, whole: Ints, n_abilities: int, n_speeds: int, detail: bool | np.bool_
) -> Sweep:
    """Visit each person's posterior."""
    answer, time, solving, guessing, guess, population = tables
    used_answer, used_time = np.zeros(len(answer)), np.zeros(len(time))
    used_solving, used_guessing = np.zeros(len(solving)), np.zeros(len(solving))
    used_guess, used_population = np.zeros(len(guess)), np.zeros(len(population))
    people = layout.part(whole, layout.PEOPLE).reshape(-1, 8)
    offsets = layout.part(whole, layout.OFFSETS).reshape(4, -1)
    at_answer, at_time, at_level, at_guess = offsets[0], offsets[1], offsets[2], offsets[3]
    loglik = np.empty(len(people))
    margins = np.zeros((len(people) if detail else 0, n_abilities + n_speeds + N_LEVELS))
    rows = np.zeros((len(at_time) if detail else 0, 2))
    most_open = np.int64((people[:, 1] - people[:, 0]).max())
    room = n_abilities * n_speeds + 16
    ability, speed, level = np.empty(n_abilities), np.empty(n_speeds), np.empty(N_LEVELS)
    joint, solved, plane = np.empty(N_LEVELS * room), np.ones(most_open * room), np.empty(room)
    end = uint64(0)
    for i in range(len(people)):
        start, split, end = end, uint64(people[i, 0]), uint64(people[i, 1])
        a0, na, s0 = uint64(people[i, 2]), uint64(people[i, 3]), uint64(people[i, 4])
        ns, k0, nk = uint64(people[i, 5]), uint64(people[i, 6]), uint64(people[i, 7])
        area = (na * ns + uint64(15)) // uint64(16) * uint64(16)  # whole vector registers
        taken = _product(ability, na, answer, at_answer, start, split)
        taken += _product(speed, ns, time, at_time, start, split)
        taken += _product(level, nk, solving, at_level, start, split)
        for m in range(nk * area):
            joint[m] = 0.0
        for k in range(nk):
            for s in range(ns):
                here, weight = k * area + s * na, level[k] * speed[s]
                there = ((k0 + k) * uint64(n_speeds) + s0 + s) * uint64(n_abilities) + a0
                for a in range(na):
                    joint[here + a] = population[there + a] * weight * ability[a]
        for row in range(split, end):
            own, by_ability = (row - split) * area, at_answer[row]
            for s in range(ns):
                here, weight = own + s * na, time[at_time[row] + s]
                for a in range(na):
                    solved[here + a] = answer[by_ability + a] * weight
            for k in range(nk):
                as_guess = guessing[at_level[row] + k] * guess[at_guess[row]]
                weight, here = solving[at_level[row] + k], k * area
                for m in range(area):
                    joint[here + m] *= as_guess + weight * solved[own + m]
            if (row - split) % uint64(6) == 5:
                taken += math.log(_rescale(joint, nk * area))
        loglik[i] = taken + math.log(_rescale(joint, nk * area))

        for m in range(area):
            plane[m] = 0.0
        for k in range(nk):
            total, here = 0.0, k * area
            for m in range(area):
                plane[m] += joint[here + m]
                total += joint[here + m]
            level[k] = total
            for s in range(ns):
                here = k * area + s * na
                there = ((k0 + k) * uint64(n_speeds) + s0 + s) * uint64(n_abilities) + a0
                for a in range(na):
                    used_population[there + a] += joint[here + a]
        for a in range(na):
            ability[a] = 0.0
        for s in range(ns):
            total, here = 0.0, s * na
            for a in range(na):
                ability[a] += plane[here + a]
                total += plane[here + a]
            speed[s] = total
        _count(used_answer, ability, na, at_answer, start, split)
        _count(used_time, speed, ns, at_time, start, split)
        _count(used_solving, level, nk, at_level, start, split)
        for row in range(split, end):
            own, by_ability, guessed = (row - split) * area, at_answer[row], 0.0
            for m in range(area):
                plane[m] = 0.0
            for k in range(nk):
                as_guess = guessing[at_level[row] + k] * guess[at_guess[row]]
                weight, here, total = solving[at_level[row] + k], k * area, 0.0
                for m in range(area):
                    others = joint[here + m] / (as_guess + weight * solved[own + m])
                    plane[m] += weight * others
                    total += others
                used_guessing[at_level[row] + k] += total * as_guess
                used_solving[at_level[row] + k] += level[k] - total * as_guess
                guessed += total * as_guess
            used_guess[at_guess[row]] += guessed
            for s in range(ns):
                total, here = 0.0, s * na
                for a in range(na):
                    mass = plane[here + a] * solved[own + here + a]
                    used_answer[by_ability + a] += mass
                    total += mass
                used_time[at_time[row] + s] += total
            if detail:
                rows[row, 0] = guessed
                for s in range(ns):
                    for a in range(na):
                        rows[row, 1] += plane[s * na + a] * time[at_time[row] + s]
        if detail:
            for a in range(na):
                margins[i, a0 + a] = ability[a]
            for s in range(ns):
                margins[i, uint64(n_abilities) + s0 + s] = speed[s]
            for k in range(nk):
                margins[i, uint64(n_abilities + n_speeds) + k0 + k] = level[k]
    counts = Tables(
        used_answer, used_time, used_solving, used_guessing, used_guess, used_population
    )
    return Sweep(loglik, counts, margins, rows)
