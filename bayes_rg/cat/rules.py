"""The rules of an adaptive test: start, select, score and stop."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np

from bayes_rg.core.ability import ESTIMATORS
from bayes_rg.errors import InputError, choose, from_options, require_number, require_whole
from bayes_rg.scoring.score import standard_bounds

SELECTIONS = ("information", "nearest", "posterior")
DEFAULT_LENGTH = 30


@dataclass(frozen=True, kw_only=True)
class Rules:
    """The options that `simulate`, `replay` and `Session` share. Abilities are on the pool's scale.

    Parameters
    ----------
    start
        The ability at which the first item is chosen.
    selection
        "information": most Fisher information at the estimate. "nearest": difficulty nearest to
        it. "posterior": most information averaged over the posterior. Ties go to the earlier item.
    randomesque
        Choose at random among this many best items.
    content
        Target shares by the pool's `content` column. The area farthest behind its target is next.
    whole_testlets
        Once an item of a testlet is given, give the rest of that testlet next.
    estimator
        "eap", "map", "ml", "wml" or "huber", as in `bayes_rg.score`.
    bounds
        The range of ML, WML and MAP; by default four population SDs either side of 0.
    grid
        (low, high, points) of the posterior; by default it is sized from the pool.
    effort_moderated
        Leave rapid guesses out of the estimate. They still count towards the length.
    length
        The most items: 30 by default, or with `se` or `cut` the whole pool.
    se
        Stop once the standard error is at most this.
    cut, confidence
        Stop once the two-sided interval at this confidence leaves out the cut.
    min_length
        `se` and `cut` wait for this many items. They also wait while an estimate is at a bound.
    """

    start: float = 0.0
    selection: str = "information"
    randomesque: int = 1
    content: Mapping[str, float] | None = field(default=None, hash=False)
    whole_testlets: bool = False
    estimator: str = "eap"
    bounds: tuple[float, float] | None = None
    grid: tuple[float, float, int] | None = None
    effort_moderated: bool = False
    length: int | None = None
    se: float | None = None
    cut: float | None = None
    confidence: float = 0.95
    min_length: int = 1

    @classmethod
    def from_options(cls, options: Mapping[str, Any]) -> Self:
        """Rules from keyword arguments, none of which may be misspelt."""
        return from_options(cls, options)

    def __post_init__(self) -> None:
        for name, known in {"selection": SELECTIONS, "estimator": ESTIMATORS}.items():
            object.__setattr__(self, name, choose(name, getattr(self, name), known))
        if self.length is None and self.se is None and self.cut is None:
            object.__setattr__(self, "length", DEFAULT_LENGTH)
        for name in ("randomesque", "min_length", *["length"] * (self.length is not None)):
            require_whole(name, getattr(self, name), 1)
        if self.length is not None and self.min_length > self.length:
            raise InputError(f"min_length is {self.min_length}, but length is {self.length}.")
        for name, above in {"start": None, "cut": None, "se": 0, "confidence": 0}.items():
            if getattr(self, name) is not None or name in ("start", "confidence"):
                require_number(name, getattr(self, name), above)
        if self.confidence >= 1:
            raise InputError(f"confidence must be below 1, such as 0.95, not {self.confidence}.")
        for name in ("whole_testlets", "effort_moderated"):
            if not isinstance(getattr(self, name), bool):
                raise InputError(f"{name} must be true or false, not {getattr(self, name)!r}.")
        self._check_ranges()
        self._check_content()

    @property
    def needs_posterior(self) -> bool:
        return self.estimator == "eap" or self.selection == "posterior"

    def _check_ranges(self) -> None:
        if self.bounds is not None and self.estimator == "eap":
            raise InputError("EAP has no bounds; give grid=(low, high, points) to fix its grid.")
        if self.bounds is not None:
            object.__setattr__(self, "bounds", standard_bounds(self.bounds, 1.0))
        if self.grid is not None:
            if not self.needs_posterior:
                raise InputError("grid serves EAP and 'posterior' selection only.")
            if np.shape(self.grid) != (3,):
                raise InputError(f"grid must be (low, high, points), not {self.grid!r}.")
            require_number("The grid's low end", self.grid[0])
            require_number("The grid's high end", self.grid[1], self.grid[0])
            require_whole("The grid's points", self.grid[2], 3)

    def _check_content(self) -> None:
        if self.content is None:
            return
        if not isinstance(self.content, Mapping):
            raise InputError("content must map each content area to its target share.")
        for area, share in self.content.items():
            if share != 0:
                require_number(f"The share of content area {area!r}", share, 0)
        if not any(self.content.values()):
            raise InputError("content needs at least one area with a share above 0.")
