"""Tables from parameters, and by Fisher's identity the gradient from the tables' expected use."""

import math

import numpy as np

from bayes_rg.core.compiled import Floats, Ints, kernel
from bayes_rg.core.curves import response_table
from bayes_rg.core.marginal import gradient_from_counts
from bayes_rg.core.mixture import layout, times
from bayes_rg.core.mixture import parameters as p
from bayes_rg.core.mixture.layout import part
from bayes_rg.core.mixture.sweep import Tables, sweep

# This share of guesses is uniform in seconds below the bound, so that a time far faster than the
# usual guess is not taken for a solution.
STRAY = 0.01


@kernel
def time_table(vector: Floats, runs: Ints, starts: Floats, step: float) -> tuple[Floats, Floats]:
    """A solution's time by cell, with scores in intensity, spread and the two tails."""
    items, _, shared = p.parts(vector)
    fast, slow = shared[p.TAILS], shared[p.TAILS + 1]
    table = np.ones(np.int64(runs[:, 2].sum()))
    scores, cell = np.zeros((len(table), 4)), 0
    for run in range(len(runs)):
        j, kind = runs[run, 0], runs[run, 1]
        scale = 1.0 / items[j, p.SPREAD]
        for q in range(runs[run, 2]):
            if kind != layout.UNTIMED:
                u, power = (starts[run] + q * step - items[j, p.INTENSITY]) * scale, 0.0
                if kind == layout.CENSORED:
                    table[cell], by_u, by_fast, by_slow = times.tail(u, fast, slow, 1.0)
                else:
                    value, by_u, by_fast, by_slow = times.density(u, fast, slow)
                    table[cell], power = value * scale, 1.0
                scores[cell, 0], scores[cell, 1] = -by_u * scale, -(by_u * u + power) * scale
                scores[cell, 2], scores[cell, 3] = by_fast, by_slow
            cell += 1
    return table, scores


@kernel
def guess_time_table(
    vector: Floats, item: Ints, log_times: Floats, log_bounds: Floats
) -> tuple[Floats, Floats]:
    """A guess's time by cell, with scores in its median, spread and the two tails."""
    shared = p.parts(vector)[2]
    median, spread = shared[p.GUESS_TIME], shared[p.GUESS_SPREAD]
    fast, slow, centre = shared[p.GUESS_TAILS], shared[p.GUESS_TAILS + 1], math.log(median)
    below = np.zeros((len(log_bounds), 5))
    for j in range(len(log_bounds)):
        below[j, 0] = 1.0
        if math.isfinite(log_bounds[j]):
            u = (log_bounds[j] - centre) / spread
            below[j, 0], below[j, 1], below[j, 3], below[j, 4] = times.tail(u, fast, slow, -1.0)
            below[j, 2] = below[j, 1] * u
    table, scores = np.ones(len(item)), np.zeros((len(item), 4))
    for cell in range(len(item)):
        if math.isnan(log_times[cell]):
            continue
        j, u = item[cell], (log_times[cell] - centre) / spread
        value, by_u, by_fast, by_slow = times.density(u, fast, slow)
        stray = STRAY if math.isfinite(log_bounds[j]) else 0.0
        value *= (1.0 - stray) / (spread * below[j, 0])
        table[cell] = value + stray * math.exp(log_times[cell] - log_bounds[j])
        share = value / table[cell]
        scores[cell, 0] = -share * (by_u - below[j, 1]) / (spread * median)
        scores[cell, 1] = -share * (by_u * u + 1.0 - below[j, 2]) / spread
        scores[cell, 2] = share * (by_fast - below[j, 3])
        scores[cell, 3] = share * (by_slow - below[j, 4])
    return table, scores


@kernel
def behaviour_tables(vector: Floats, item: Ints, position: Floats) -> tuple[Floats, Floats]:
    """The probabilities of solving and of guessing, by slot and level."""
    items, _, shared = p.parts(vector)
    solving, guessing = np.empty(len(item) * p.N_LEVELS), np.empty(len(item) * p.N_LEVELS)
    by_level = np.exp(p.LEVELS)
    for slot in range(len(item)):
        effect = items[item[slot], p.GUESS_EFFECT] + shared[p.POSITION_EFFECT] * position[slot]
        by_slot = math.exp(min(max(effect, -40.0), 40.0))
        for k in range(p.N_LEVELS):
            cell, odds = slot * p.N_LEVELS + k, by_slot * by_level[k]
            solving[cell] = 1.0 / (1.0 + odds)
            guessing[cell] = odds * solving[cell]
    return solving, guessing


@kernel
def population_table(vector: Floats, abilities: Floats, speeds: Floats) -> Floats:
    """(K, speeds, abilities): the population's mass.

    It is normalised over the speeds. A bare density on nodes would grow without limit as the SD
    of speed fell below their step, and on weak data the sampler would be trapped there.
    """
    _, levels, shared = p.parts(vector)
    ability_sd, slope, speed_sd = shared[p.ABILITY_SD], shared[p.SPEED_SLOPE], shared[p.SPEED_SD]
    cell = (abilities[1] - abilities[0]) / (times.ROOT_TWO_PI * ability_sd)
    table = np.empty((p.N_LEVELS, len(speeds), len(abilities)))
    for k in range(p.N_LEVELS):
        for a in range(len(abilities)):
            x, total = (abilities[a] - levels[k, 1]) / ability_sd, 0.0
            for s in range(len(speeds)):
                y = (speeds[s] - levels[k, 2] - slope * x) / speed_sd
                table[k, s, a] = math.exp(max(-0.5 * y * y, -100.0))
                total += table[k, s, a]
            scale = levels[k, 0] * cell * math.exp(max(-0.5 * x * x, -50.0)) / total
            for s in range(len(speeds)):
                table[k, s, a] *= scale
    return table


@kernel
def _add_population_gradient(
    gradient: Floats, vector: Floats, abilities: Floats, speeds: Floats, mass: Floats, used: Floats
) -> None:
    (_, levels, shared), (_, by_level, by_shared) = p.parts(vector), p.parts(gradient)
    ability_sd, slope, speed_sd = shared[p.ABILITY_SD], shared[p.SPEED_SLOPE], shared[p.SPEED_SD]
    for k in range(p.N_LEVELS):
        n = sum_x = sum_y = xx = xy = yy = 0.0
        for a in range(len(abilities)):
            x, people, total = (abilities[a] - levels[k, 1]) / ability_sd, 0.0, 0.0
            first = k * len(speeds) * len(abilities) + a
            for s in range(len(speeds)):
                people += used[first + s * len(abilities)]
                total += mass[first + s * len(abilities)]
            n, sum_x, xx = n + people, sum_x + people * x, xx + people * x * x
            for s in range(len(speeds)):
                cell = first + s * len(abilities)
                excess = used[cell] - mass[cell] * (people / total)
                y = (speeds[s] - levels[k, 2] - slope * x) / speed_sd
                sum_y, xy, yy = sum_y + excess * y, xy + excess * x * y, yy + excess * y * y
        by_level[k, 0] = n / levels[k, 0]
        by_level[k, 1] = (sum_x - sum_y * slope / speed_sd) / ability_sd
        by_level[k, 2] = sum_y / speed_sd
        by_shared[p.ABILITY_SD] += (xx - xy * slope / speed_sd - n) / ability_sd
        by_shared[p.SPEED_SLOPE] += xy / speed_sd
        by_shared[p.SPEED_SD] += yy / speed_sd


@kernel
def fill(vector: Floats, whole: Ints, real: Floats) -> tuple[Tables, Floats, Floats]:
    """The tables of a layout, and the scores of its solution and guess times."""
    items = p.parts(vector)[0]
    abilities, speeds = part(real, layout.ABILITIES), part(real, layout.SPEEDS)
    answers = response_table(items[:, :3].copy(), abilities).ravel()
    runs, codes = part(whole, layout.RUNS).reshape(-1, 3), part(whole, layout.GUESS_CODES)
    time, by_time = time_table(vector, runs, part(real, layout.RUN_TIMES), speeds[1] - speeds[0])
    guess, by_guess = guess_time_table(
        vector, codes // 2, part(real, layout.GUESS_TIMES), part(real, layout.LOG_BOUNDS)
    )
    for cell in range(len(codes)):
        rate = items[codes[cell] // 2, p.GUESS_RATE]
        guess[cell] *= rate if codes[cell] % 2 else 1.0 - rate
    solving, guessing = behaviour_tables(
        vector, part(whole, layout.SLOT_ITEMS), part(real, layout.SLOT_POSITIONS)
    )
    answer = np.concatenate((answers, np.ones(len(abilities))))
    population = population_table(vector, abilities, speeds).ravel()
    return Tables(answer, time, solving, guessing, guess, population), by_time, by_guess


@kernel
def loglik_and_gradient(vector: Floats, whole: Ints, real: Floats) -> tuple[float, Floats]:
    """The log-likelihood of scores and log times, and its gradient."""
    abilities, speeds = part(real, layout.ABILITIES), part(real, layout.SPEEDS)
    tables, by_time, by_guess = fill(vector, whole, real)
    found = sweep(tables, whole, len(abilities), len(speeds), np.False_)
    used, gradient = found.counts, np.zeros(len(vector))
    items, (by_item, _, by_shared) = p.parts(vector)[0], p.parts(gradient)
    answers = used.answer.reshape(-1, len(abilities))[:-1]
    by_curve = gradient_from_counts(items[:, :3].copy(), abilities, answers)
    for j in range(len(items)):
        for k in range(3):
            by_item[j, k] = by_curve[j, k]
    runs, cell = part(whole, layout.RUNS).reshape(-1, 3), 0
    for run in range(len(runs)):
        for _ in range(runs[run, 2]):
            for k in range(2):
                by_item[runs[run, 0], p.INTENSITY + k] += used.time[cell] * by_time[cell, k]
                by_shared[p.TAILS + k] += used.time[cell] * by_time[cell, 2 + k]
            cell += 1
    for cell, code in enumerate(part(whole, layout.GUESS_CODES)):
        rate = items[code // 2, p.GUESS_RATE]
        by_item[code // 2, p.GUESS_RATE] += used.guess[cell] / (rate if code % 2 else rate - 1.0)
        for k in range(4):
            by_shared[p.GUESS_TIME + k] += used.guess[cell] * by_guess[cell, k]
    positions = part(real, layout.SLOT_POSITIONS)
    for slot, j in enumerate(part(whole, layout.SLOT_ITEMS)):
        excess = 0.0
        for cell in range(slot * p.N_LEVELS, (slot + 1) * p.N_LEVELS):
            excess += used.guessing[cell] * tables.solving[cell]
            excess -= used.solving[cell] * tables.guessing[cell]
        by_item[j, p.GUESS_EFFECT] += excess
        by_shared[p.POSITION_EFFECT] += excess * positions[slot]
    _add_population_gradient(
        gradient, vector, abilities, speeds, tables.population, used.population
    )
    return found.loglik.sum(), gradient
