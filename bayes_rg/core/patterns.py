"""Response patterns, stored sparsely and with shared runs of answers stored once.

Items are cut into blocks of a few neighbours. A *chunk* is the answers that someone gave
within one block. Many people share each chunk, so its likelihood is computed once, and a
person's likelihood is a product over a few chunks instead of over every item. The first 2J
chunks are the single responses; every later one is an earlier chunk plus one response.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numba import uint64

from bayes_rg.core.compiled import Bools, Floats, Ints, kernel

BLOCK_WIDTHS = (3, 6, 8, 10)
# What one stored chunk costs per sweep, in units of one link from a person to a chunk.
CHUNK_COST = 8
MOST_CHUNKS = 100_000
# The width of a block is chosen on this many people.
TRIAL_PERSONS = 30_000


class Chunks(NamedTuple):
    """Person i holds `links[starts[i]:starts[i + 1]]`; chunk k is `parent[k]` plus `last[k]`.

    `weights` has one for each person, or is empty.
    """

    starts: Ints
    links: Ints
    parent: Ints
    last: Ints
    weights: Floats

    def joined(self) -> Ints:
        """All but the weights in one array: two sizes, then starts, parent, last and links."""
        sizes = [len(self.starts), len(self.last)]
        parts = [sizes, self.starts, self.parent, self.last, self.links]
        return np.concatenate([np.asarray(part, np.uint32) for part in parts])


class Patterns(NamedTuple):
    """Person i gave the responses `codes[starts[i]:starts[i + 1]]`, in item order."""

    starts: Ints
    codes: Ints
    n_items: int
    chunks: Chunks

    @property
    def n_persons(self) -> int:
        return len(self.starts) - 1

    @property
    def lengths(self) -> Ints:
        return self.starts[1:] - self.starts[:-1]

    @property
    def longest(self) -> int:
        return int(self.lengths.max(initial=0))

    def weighted(self, weights: Floats) -> "Patterns":
        """The same patterns with sampling weights, scaled to a mean of 1."""
        return self._replace(chunks=self.chunks._replace(weights=weights / weights.mean()))

    def blocks(self, size: int) -> Iterator["Patterns"]:
        """The people in runs of `size`. Each run's `starts` still point into all of `codes`."""
        for first in range(0, self.n_persons, size):
            people, edges = slice(first, first + size), slice(first, first + size + 1)
            chunks = self.chunks
            chunks = chunks._replace(starts=chunks.starts[edges], weights=chunks.weights[people])
            yield self._replace(starts=self.starts[edges], chunks=chunks)

    def n_right(self) -> Ints:
        """Each person's right answers."""
        return _count_right(self.starts, self.codes)

    def tallies(self) -> Ints:
        """(J, 2): wrong and right answers to each item."""
        return np.bincount(self.codes, minlength=2 * self.n_items).reshape(-1, 2)


def pack(
    person: Ints,
    item: Ints,
    score: Floats,
    n_persons: int,
    chosen: Bools,
    left_out: Bools | None = None,
    share: bool = True,
) -> Patterns:
    """Build patterns from rows in any order, without those that are `left_out` or have no score.

    The `chosen` items are kept, and numbered afresh. Finding chunks to `share` pays only if the
    patterns are swept more than once.
    """
    places, n_items = np.cumsum(chosen) * chosen - 1, int(np.count_nonzero(chosen))
    skipped = np.zeros(len(score), bool) if left_out is None else left_out
    rows = (person.astype(np.int32, copy=False), item.astype(np.int32, copy=False), score, skipped)
    # Allocated here because numpy asks for huge pages, and numba does not.
    starts, codes = np.zeros(n_persons + 1, np.int64), np.empty(len(score), np.uint32)
    if not _by_person(starts, codes, places, *map(_read_only, rows)):
        order = _sorting_order(_read_only(rows[0]), n_persons)
        _by_person(starts, codes, places, *(_read_only(part[order]) for part in rows))
    codes = codes[: starts[-1]]
    singles = np.arange(2 * n_items, dtype=np.uint32)

    def shared(people: Ints, width: int) -> Chunks:
        room = len(singles) + min(people[-1] // CHUNK_COST, MOST_CHUNKS)
        if width > 1:
            chunks = Chunks(*_share_chunks(people, codes, n_items, width, room), np.empty(0))
            if len(chunks.last) < room:
                return chunks
        return Chunks(people, codes[: people[-1]], singles, singles, np.empty(0))

    sample = starts[: TRIAL_PERSONS + 1]
    best, best_width = shared(sample, 1), 1
    for width in BLOCK_WIDTHS if share else ():
        if _cost(trial := shared(sample, width)) > 0.97 * _cost(best):
            break
        best, best_width = trial, width
    chunks = best if len(sample) == len(starts) else shared(starts, best_width)
    return Patterns(starts, codes, n_items, chunks)


def _read_only(values: np.ndarray) -> np.ndarray:
    """numba compiles anew for arrays that differ in this."""
    view = np.ascontiguousarray(values).view()
    view.flags.writeable = False
    return view


def _cost(chunks: Chunks) -> int:
    return len(chunks.links) + CHUNK_COST * len(chunks.last)


@kernel
def _sorting_order(person: Ints, n_persons: int) -> Ints:
    free = np.zeros(n_persons + 1, np.int64)
    for i in person:
        free[i + 1] += 1
    for i in range(n_persons):
        free[i + 1] += free[i]
    order = np.empty(len(person), np.int64)
    for row in range(len(person)):
        order[free[person[row]]] = row
        free[person[row]] += 1
    return order


@kernel
def _by_person(
    starts: Ints,
    codes: Ints,
    places: Ints,
    person: Ints,
    item: Ints,
    score: Floats,
    left_out: Bools,
) -> bool:
    """Fill the zeroed starts, and the codes. If people are out of order, only return False."""
    mixed = shuffled = False
    for row in range(1, len(person)):
        mixed |= person[row] < person[row - 1]
        shuffled |= (person[row] == person[row - 1]) & (item[row] < item[row - 1])
    if mixed:
        return False
    end, one = uint64(0), uint64(1)
    for row in range(len(person)):  # without branches, which missing answers would defeat
        place = places[np.uint32(item[row])]
        codes[end] = 2 * place + (score[row] > 0)
        end += uint64((place >= 0) & (score[row] >= 0) & (not left_out[row]))
        starts[np.uint32(person[row]) + one] = end
    for i in range(1, len(starts)):
        starts[i] = max(starts[i], starts[i - 1])
        first = uint64(starts[i - 1])
        for row in range(first + one, uint64(starts[i]) if shuffled else first):
            code, slot = codes[row], row
            while slot > first and codes[slot - one] > code:
                codes[slot] = codes[slot - one]
                slot -= one
            codes[slot] = code
    return True


@kernel
def _count_right(starts: Ints, codes: Ints) -> Ints:
    right = np.empty(len(starts) - 1, np.int64)
    for i in range(len(right)):
        total = 0
        for row in range(uint64(starts[i]), uint64(starts[i + 1])):
            total += codes[row] & 1
        right[i] = total
    return right


@kernel
def _share_chunks(
    starts: Ints, codes: Ints, n_items: int, width: int, room: int
) -> tuple[Ints, Ints, Ints, Ints]:
    """Walk a trie of chunks for each block. Gives up, incomplete, once `room` is used."""
    block, place = np.empty(2 * n_items, np.uint32), np.empty(2 * n_items, np.uint32)
    parent, last = np.empty(room, np.uint32), np.empty(room, np.uint32)
    for k in range(2 * n_items):
        block[k], place[k], parent[k], last[k] = k // (2 * width), k % (2 * width), k, k
    child = np.zeros((room, 2 * width), np.uint32)
    links = np.empty(starts[-1], np.uint32)
    link_starts = np.zeros(len(starts), np.int64)
    n_chunks, n_links, one = 2 * n_items, uint64(0), uint64(1)
    for i in range(len(starts) - 1):
        row, end = uint64(starts[i]), uint64(starts[i + 1])
        while row < end:
            chunk = codes[row]
            own, row = block[chunk], row + one
            while row < end and block[codes[row]] == own:
                code, row = codes[row], row + one
                if child[chunk, place[code]] == 0:
                    if n_chunks == room:
                        return link_starts, links, parent, last
                    child[chunk, place[code]] = n_chunks
                    parent[n_chunks], last[n_chunks] = chunk, code
                    n_chunks += 1
                chunk = child[chunk, place[code]]
            links[n_links] = chunk
            n_links += one
        link_starts[i + 1] = n_links
    return link_starts, links[:n_links], parent[:n_chunks], last[:n_chunks]
