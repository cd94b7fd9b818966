"""The statistics on which observed and replicated data are compared."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pandas as pd

from bayes_rg.core.compiled import Floats, Ints, kernel
from bayes_rg.core.mixture.rows import typical_time
from bayes_rg.diagnostics.replicating import Replicator, Sample

SCORE_BINS, REST_GROUPS = 30, 5
FEWEST_TOGETHER, MOST_PAIRS, MOST_PAIRED_ITEMS = 30, 20_000, 5_000
# Bins of time, as shares of the item's typical time.
TIME_EDGES = np.array([0.05, 0.1, 0.2, 1 / 3, 0.5, 0.75, 1.0, 1.5, 2.0, 3.0])
TIME_LABELS = [*(f"<{edge:.2g}" for edge in TIME_EDGES), "3+"]


class Statistic(NamedTuple):
    """Labelled cells, their values in a sample, and a floor on each one's SD: its granularity."""

    cells: pd.Index
    values: Callable[[Sample], Floats]
    floor: Floats | float


@kernel
def _tally(resp: Floats, cell: Ints, size: int) -> Floats:
    """(2, size): the right answers in each cell, and all answers."""
    counts = np.zeros((2, size))
    for row in range(len(cell)):
        counts[0, cell[row]] += resp[row] == 1
        counts[1, cell[row]] += resp[row] >= 0
    return counts


@kernel
def _bins(values: Floats, edges: Floats) -> Ints:
    """The number of edges below each value, and one more than all of them for NaN."""
    bins = np.empty(len(values), np.int64)
    for row, value in enumerate(values):
        below = 0
        for edge in edges:  # for so few, several times as fast as a binary search
            below += edge < value
        bins[row] = len(edges) + 1 if np.isnan(value) else below
    return bins


def _accuracy(sample: Sample, cell: Ints, size: int) -> Floats:
    right, n = _tally(sample.resp, cell, size)
    return (right + 0.5) / (n + 1)


def scores(r: Replicator) -> Statistic:
    """People at each number correct or, where tests differ or are long, each share correct."""
    lengths = np.bincount(r.person)
    bins = min(int(np.median(lengths)), SCORE_BINS)
    counted = np.ptp(lengths) == 0 and lengths[0] == bins
    index = (
        pd.Index(np.arange(bins + 1), name="score")
        if counted
        else pd.Index(np.linspace(0, 1, bins + 1), name="share_correct")
    )

    def values(sample: Sample) -> Floats:
        share = _tally(sample.resp, r.person, len(lengths))[0] / lengths
        return np.bincount(np.rint(share * bins).astype(int), minlength=bins + 1).astype(float)

    return Statistic(index, values, 1.0)


def items(r: Replicator) -> Statistic:
    """Each item's proportion correct, in fifths of the people by their score on the others."""
    n_items = len(r.item_ids)
    ease = _accuracy(r.observed, r.item, n_items)[r.item]

    def rest(sample: Sample) -> Floats:
        residual = np.where(sample.resp >= 0, sample.resp - ease, 0.0)
        return np.round(np.bincount(r.person, residual)[r.person] - residual, 6)

    cuts = np.quantile(rest(r.observed), np.linspace(0, 1, REST_GROUPS + 1)[1:-1])

    def cell(sample: Sample) -> Ints:
        return REST_GROUPS * r.item + _bins(rest(sample), cuts)

    index = pd.MultiIndex.from_product(
        [r.item_ids, range(1, REST_GROUPS + 1)], names=["item", "rest_group"]
    )
    sizes = np.bincount(cell(r.observed), minlength=len(index))
    return Statistic(
        index, lambda sample: _accuracy(sample, cell(sample), len(index)), 1 / (sizes + 1)
    )


@kernel
def _cross_tables(person: Ints, item: Ints, resp: Floats, pair: Ints, n_pairs: int) -> Ints:
    """(pairs, 4) counts. `pair` is (J, J), and `n_pairs` for a pair that is not wanted."""
    tables = np.zeros((n_pairs + 1, 4), np.int64)
    items, scores, n = np.empty(len(pair), np.uint32), np.empty(len(pair), np.uint32), 0
    for row in range(len(person)):
        if person[row] != person[row - 1]:
            n = 0
        if resp[row] >= 0:
            places, score = pair[item[row]], np.uint32(resp[row])
            for earlier in range(n):
                tables[places[items[earlier]], 2 * scores[earlier] + score] += 1
            items[n], scores[n], n = item[row], score, n + 1
    return tables[:n_pairs]


def pairs(r: Replicator) -> Statistic | None:
    """The log odds ratio of each pair of items that enough people took together."""
    from scipy import sparse

    n_items = len(r.item_ids)
    if n_items > MOST_PAIRED_ITEMS:
        return None
    taken = sparse.csr_array((np.ones(len(r.item)), (r.person, r.item)), (len(r.people), n_items))
    together = sparse.triu(taken.T @ taken, 1)
    most = np.argsort(-together.data, kind="stable")[:MOST_PAIRS]
    most = most[together.data[most] >= FEWEST_TOGETHER]
    most = most[np.lexsort((together.col[most], together.row[most]))]
    if not len(most):
        return None
    first = together.row[most]
    second = together.col[most]
    pair = np.full((n_items, n_items), len(most), np.uint32)
    pair[first, second] = pair[second, first] = np.arange(len(most))

    def values(sample: Sample) -> Floats:
        tables = _cross_tables(r.person, r.item, sample.resp, pair, len(most))
        return np.log(tables + 0.5) @ [1, -1, -1, 1]

    index = pd.MultiIndex.from_arrays(
        [r.item_ids[first], r.item_ids[second]], names=["item", "other"]
    )
    return Statistic(index, values, 0.0)


def _time_bins(r: Replicator) -> Callable[[Sample], Ints] | None:
    """Each row's bin of time, with one more bin for rows that have none."""
    rt = pd.Series(r.observed.rt)[np.isfinite(r.observed.rt)]
    if rt.empty:
        return None
    typical = rt.groupby(r.item[rt.index]).agg(lambda own: typical_time(own.to_numpy()))
    by_row = typical.reindex(range(len(r.item_ids))).to_numpy()[r.item]

    observed = _bins(r.observed.rt / by_row, TIME_EDGES)
    return lambda sample: observed if r.mixture is None else _bins(sample.rt / by_row, TIME_EDGES)


def times(r: Replicator) -> Statistic | None:
    """Each item's responses by time. Only the mixture has a model of times."""
    bins, width = _time_bins(r), len(TIME_LABELS) + 1
    if bins is None or r.mixture is None:
        return None

    def values(sample: Sample) -> Floats:
        counts = np.bincount(width * r.item + bins(sample), minlength=width * len(r.item_ids))
        return counts.reshape(-1, width)[:, :-1].ravel().astype(float)

    return Statistic(
        pd.MultiIndex.from_product([r.item_ids, TIME_LABELS], names=["item", "time"]), values, 1.0
    )


def accuracy_by_time(r: Replicator) -> Statistic | None:
    """The proportion correct by time, over all items."""
    bins, width = _time_bins(r), len(TIME_LABELS) + 1
    if bins is None:
        return None
    sizes = _tally(r.observed.resp, bins(r.observed), width)[1]
    used = np.flatnonzero(sizes[:-1] > 0)
    index = pd.Index(TIME_LABELS, name="time")[used]
    return Statistic(
        index, lambda sample: _accuracy(sample, bins(sample), width)[used], 1 / (sizes[used] + 1)
    )


STATISTICS: dict[str, Callable[[Replicator], Statistic | None]] = {
    statistic.__name__: statistic for statistic in (scores, items, pairs, times, accuracy_by_time)
}
