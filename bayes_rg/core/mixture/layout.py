"""Placing rows on a lattice of ability, speed and propensity.

Log times are rounded to a fraction of the speed step. A response's density at successive speeds
is then a *run* of neighbouring cells in one table that everyone shares. Each person is summed
over a *window* of the lattice only.
"""

import math
from typing import NamedTuple

import numpy as np

from bayes_rg.core.compiled import Floats, Ints, inlined
from bayes_rg.core.mixture import parameters as p
from bayes_rg.core.mixture.rows import Rows
from bayes_rg.core.quadrature import REACH, SPACING, spacing

# Cost goes with the product of the axes, so they are coarser than a lone ability grid: the
# relative error is near 3e-4 for the best-measured person.
COARSENESS = 1.3
# Rounding log times to this share of the smallest spread adds at most 0.2% to its variance.
ROUNDING = 0.15
MOST_NODES = 200
DENSITY, CENSORED, UNTIMED = range(3)


class Lattice(NamedTuple):
    """Equally spaced nodes. A speed step holds `ticks` steps of rounded log time."""

    abilities: Floats
    speeds: Floats
    ticks: int

    @property
    def shape(self) -> tuple[int, int, int]:
        return len(self.abilities), len(self.speeds), p.N_LEVELS

    @property
    def tick(self) -> float:
        return float(self.speeds[1] - self.speeds[0]) / self.ticks


class Layout(NamedTuple):
    """Everything that the kernels read, as one array of each type; see `place` and `part`."""

    whole: Ints
    real: Floats


PEOPLE, OFFSETS, RUNS, SLOT_ITEMS, GUESS_CODES = range(5)
ABILITIES, SPEEDS, RUN_TIMES, SLOT_POSITIONS, GUESS_TIMES, LOG_BOUNDS = range(6)


def lattice_for(vector: Floats, longest: int, rounding: float = ROUNDING) -> Lattice:
    """A lattice that resolves the posterior of anyone with at most `longest` rows."""
    items, levels, shared = p.parts(vector)
    spread, sd = np.sort(items[:, p.SPREAD]), shared[p.SPEED_SD]
    precision = sd**-2 + (spread[:longest] ** -2).sum()
    reach = 5.5 * math.hypot(sd, shared[p.SPEED_SLOPE])
    speeds = _nodes(
        levels[:, 2].min() - reach, levels[:, 2].max() + reach, SPACING / math.sqrt(precision)
    )
    abilities = _nodes(-REACH, REACH, spacing(np.ascontiguousarray(items[:, :3]), longest))
    return Lattice(abilities, speeds, math.ceil((speeds[1] - speeds[0]) / (rounding * spread[0])))


def _nodes(low: float, high: float, step: float) -> Floats:
    return np.linspace(
        low, high, min(math.ceil((high - low) / (COARSENESS * step)) + 1, MOST_NODES)
    )


def place(rows: Rows, lattice: Lattice, windows: Ints | None = None) -> Layout:
    """Lay the rows out. `windows` is (N, 3, 2), each axis's first node and size; None is all."""
    if windows is None:
        windows = np.tile(np.column_stack([[0, 0, 0], lattice.shape]), (rows.n_persons, 1, 1))
    first, tick = windows[rows.person, :, 0], lattice.tick
    untimed = np.isnan(rows.log_time)
    ticks = np.rint(np.nan_to_num(rows.log_time) / tick).astype(np.int64)
    runs, run_times, time_offset = _runs(rows, lattice, ticks, windows[rows.person, 1])
    ticks[untimed] = unknown = ticks.min(initial=0) - 1
    n_codes, guess = 2 * rows.n_items, np.zeros(len(ticks), np.int64)
    cells, guess[rows.open] = np.unique(
        (ticks * n_codes + rows.code)[rows.open], return_inverse=True
    )
    guess_times = np.where(cells // n_codes == unknown, np.nan, cells // n_codes * tick)
    slot, slot_items, slot_positions = rows.slots
    offsets = [
        rows.code * len(lattice.abilities) + first[:, 0],
        time_offset,
        slot * p.N_LEVELS + first[:, 2],
        guess,
    ]
    ends = np.bincount(2 * rows.person + rows.open, minlength=2 * rows.n_persons).cumsum()
    people = np.column_stack([ends.reshape(-1, 2), windows.reshape(-1, 6)])
    whole = [people, np.stack(offsets)[:, rows.order], runs, slot_items, cells % n_codes]
    real = [*lattice[:2], run_times, slot_positions, guess_times, rows.log_bound]
    return Layout(_join(whole).astype(np.uint32), _join(real))


def _runs(rows: Rows, lattice: Lattice, ticks: Ints, window: Ints) -> tuple[Ints, Floats, Ints]:
    """Each run's item, kind and size; its first log time plus speed; each row's first cell."""
    per_step, untimed = lattice.ticks, np.isnan(rows.log_time)
    kind = np.select([rows.censored, untimed], [CENSORED, UNTIMED], DENSITY)
    phase = np.where(kind == DENSITY, ticks % per_step, per_step + kind - 1)
    column = np.where(kind == DENSITY, ticks // per_step, 0) + window[:, 0]
    _, example, run = np.unique(
        rows.item * (per_step + 2) + phase, return_index=True, return_inverse=True
    )
    low, high = column[example], column[example]
    np.minimum.at(low, run, column)
    np.maximum.at(high, run, column + window[:, 1])
    origin = np.where(kind == CENSORED, rows.log_time, phase * lattice.tick)[example]
    times = origin + lattice.speeds[0] + low * per_step * lattice.tick
    starts = np.cumsum(high - low) - high
    return (
        np.column_stack([rows.item[example], kind[example], high - low]),
        times,
        starts[run] + column,
    )


def _join(arrays: list[np.ndarray]) -> np.ndarray:
    edges = len(arrays) + 1 + np.cumsum([0, *(array.size for array in arrays)])
    return np.concatenate([edges, *(array.ravel() for array in arrays)])


@inlined
def part(joined: np.ndarray, which: int) -> np.ndarray:
    """One of the arrays in `whole` or `real`, flattened."""
    return joined[np.int64(joined[which]) : np.int64(joined[which + 1])]
