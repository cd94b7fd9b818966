"""Response patterns, stored sparsely and with shared runs of answers stored once.

Items are cut into blocks of a few neighbours. A *chunk* is the answers that someone gave
within one block. Many people share each chunk, so its likelihood is computed once, and a
person's likelihood is a product over a few chunks instead of over every item. The first 2J
chunks are the single responses; every later one is an earlier chunk plus one response.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from bayes_rg.core.compiled import Floats, Ints, kernel

BLOCK_WIDTHS = (3, 6, 8, 10)
# What one stored chunk costs per sweep, in units of one link from a person to a chunk.
CHUNK_COST = 5
MOST_CHUNKS = 100_000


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
    def longest(self) -> int:
        return int(np.diff(self.starts).max(initial=0))

    def weighted(self, weights: Floats) -> "Patterns":
        """The same patterns with sampling weights, scaled to a mean of 1."""
        return self._replace(chunks=self.chunks._replace(weights=weights / weights.mean()))

    def blocks(self, size: int) -> Iterator[tuple[slice, "Patterns"]]:
        """The people in runs of `size`. Each run's `starts` still point into all of `codes`."""
        for first in range(0, self.n_persons, size):
            people, edges = slice(first, first + size), slice(first, first + size + 1)
            chunks = self.chunks
            chunks = chunks._replace(starts=chunks.starts[edges], weights=chunks.weights[people])
            yield people, self._replace(starts=self.starts[edges], chunks=chunks)

    def tallies(self) -> Ints:
        """(J, 2): wrong and right answers to each item."""
        return np.bincount(self.codes, minlength=2 * self.n_items).reshape(-1, 2)


def pack(person: Ints, item: Ints, score: Ints, n_persons: int, n_items: int) -> Patterns:
    """Build patterns from one entry per answered response, in any order."""
    starts, codes = _by_person(
        person.astype(np.int32), (2 * item + score).astype(np.int32), n_persons
    )
    singles = np.arange(2 * n_items, dtype=np.uint32)
    best = Chunks(starts, codes, singles, singles, np.empty(0))
    for width in BLOCK_WIDTHS:
        room = len(singles) + min(len(codes) // CHUNK_COST, MOST_CHUNKS)
        trial = Chunks(*_share_chunks(starts, codes, n_items, width, room), best.weights)
        if len(trial.last) == room or _cost(trial) > 0.97 * _cost(best):
            break
        best = trial
    return Patterns(starts, codes, n_items, best)


def _cost(chunks: Chunks) -> int:
    return len(chunks.links) + CHUNK_COST * len(chunks.last)


@kernel
def _by_person(person: Ints, codes: Ints, n_persons: int) -> tuple[Ints, Ints]:
    starts = np.zeros(n_persons + 1, np.int64)
    for i in person:
        starts[i + 1] += 1
    starts = np.cumsum(starts)
    free = starts[:-1].copy()
    ordered = np.empty(len(codes), np.uint32)
    for row in range(len(codes)):
        i = person[row]
        slot = free[i]
        free[i] += 1
        while slot > starts[i] and ordered[slot - 1] > codes[row]:
            ordered[slot] = ordered[slot - 1]
            slot -= 1
        ordered[slot] = codes[row]
    return starts, ordered


@kernel
def _share_chunks(
    starts: Ints, codes: Ints, n_items: int, width: int, room: int
) -> tuple[Ints, Ints, Ints, Ints]:
    """Walk a trie of chunks for each block. Gives up, incomplete, once `room` is used."""
    block = np.arange(2 * n_items) // (2 * width)
    place = np.arange(2 * n_items) % (2 * width)
    child = np.zeros((room, 2 * width), np.uint32)
    parent = np.arange(room).astype(np.uint32)
    last = parent.copy()
    links = np.empty(len(codes), np.uint32)
    link_starts = np.zeros(len(starts), np.int64)
    n_chunks, n_links = 2 * n_items, 0
    for i in range(len(starts) - 1):
        open_block = -1
        for row in range(starts[i], starts[i + 1]):
            code = codes[row]
            if block[code] != open_block:
                open_block = block[code]
                links[n_links] = code
                n_links += 1
                continue
            chunk = links[n_links - 1]
            if child[chunk, place[code]] == 0:
                if n_chunks == room:
                    return link_starts, links, parent, last
                child[chunk, place[code]] = n_chunks
                parent[n_chunks], last[n_chunks] = chunk, code
                n_chunks += 1
            links[n_links - 1] = child[chunk, place[code]]
        link_starts[i + 1] = n_links
    return link_starts, links[:n_links].copy(), parent[:n_chunks].copy(), last[:n_chunks].copy()
