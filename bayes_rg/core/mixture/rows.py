"""The responses as the mixture sees them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from bayes_rg.core.compiled import Bools, Floats, Ints


@dataclass(frozen=True)
class Rows:
    """One entry for each answer or time-out, in any order.

    Attributes
    ----------
    score
        NaN for a time-out.
    log_time
        NaN where unknown. Where `censored`, the item's limit, which the time reached.
    position
        Centred and scaled; zeros where there is none.
    log_bound
        By item: no guess is this slow. Infinite for no bound.
    """

    n_persons: int
    person: Ints
    item: Ints
    score: Floats
    log_time: Floats
    censored: Bools
    position: Floats
    log_bound: Floats

    @property
    def n_items(self) -> int:
        return len(self.log_bound)

    @cached_property
    def open(self) -> Bools:
        """The rows that could be guesses."""
        return ~self.censored & ~(self.log_time >= self.log_bound[self.item])

    @cached_property
    def order(self) -> Ints:
        """The rows by person, with each person's `open` ones last."""
        return np.argsort(2 * self.person.astype(np.int64) + self.open, kind="stable")

    @cached_property
    def code(self) -> Ints:
        """2 * item + score, and 2J for no answer."""
        return np.nan_to_num(2 * self.item + self.score, nan=2 * self.n_items).astype(np.int64)

    @cached_property
    def slots(self) -> tuple[Ints, Ints, Floats]:
        """Each row's pair of item and position, then each pair's item and position."""
        positions, place = np.unique(self.position, return_inverse=True)
        pairs, slot = np.unique(place * self.n_items + self.item, return_inverse=True)
        return slot, pairs % self.n_items, positions[pairs // self.n_items]

    @cached_property
    def longest(self) -> int:
        return int(np.bincount(self.person).max(initial=0))


def typical_time(times: Floats) -> float:
    """The median of the times above half of itself, which even many guesses hardly move."""
    typical = float(np.quantile(times, 0.9))
    while (lower := float(np.median(times[times > typical / 2]))) < typical:
        typical = lower
    return typical
