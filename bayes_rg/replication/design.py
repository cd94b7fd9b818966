"""Study: a function, and the conditions in which to replicate it."""

import hashlib
import inspect
import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field, replace
from itertools import product
from typing import Any, Self

import numpy as np
import pandas as pd

from bayes_rg.errors import InputError, require_whole

type Level = str | int | float | bool

RESERVED = ("replication", "converged", "n_converged", "n_failed", "error")


@dataclass(frozen=True)
class Study:
    """A crossed simulation design.

    Parameters
    ----------
    function
        Called as `function(rng, **condition, **settings)` for each replication. It returns a
        mapping of results, or a list or DataFrame of such rows. Text labels a row, numbers are
        its outcomes, and `converged=False` marks a failed fit.
    factors
        The levels of each factor: numbers, text or booleans.
    settings
        Arguments that every condition shares.
    keys
        Columns of numbers that label rows, and are not outcomes.

    Examples
    --------
    >>> def draw(rng, n, sd):
    ...     return {"mean": rng.normal(0, sd, n).mean()}
    >>> len(Study(draw, {"n": [10, 100], "sd": [1, 2, 3]}).conditions)
    6
    """

    function: Callable[..., Any]
    factors: Mapping[str, Sequence[Level]]
    _: KW_ONLY
    settings: Mapping[str, Any] = field(default_factory=dict)
    keys: tuple[str, ...] = ()
    replications: int = 100
    seed: int = 0
    name: str = "study"

    def __post_init__(self) -> None:
        require_whole("replications", self.replications, 1)
        require_whole("seed", self.seed, 0)
        if not callable(self.function):
            raise InputError(f"A study needs a function, not {self.function!r}.")
        if not isinstance(self.factors, Mapping) or not self.factors:
            raise InputError("factors must map at least one name to its levels.")
        object.__setattr__(self, "factors", {k: _levels(k, v) for k, v in self.factors.items()})
        try:
            inspect.signature(self.function).bind(None, **self.conditions[0], **self.settings)
        except TypeError as error:
            raise InputError(
                f"The function must take rng, then the factors and settings by name: {error}."
            ) from None

    @property
    def conditions(self) -> list[dict[str, Level]]:
        """Every combination of levels; the last factor changes fastest."""
        return [dict(zip(self.factors, c, strict=True)) for c in product(*self.factors.values())]

    def changed(self, **changes: Any) -> Self:
        """A copy with other levels for some factors, or other values for some settings."""
        factors = {name: changes.pop(name, levels) for name, levels in self.factors.items()}
        return replace(self, factors=factors, settings={**self.settings, **changes})

    def stream(self, condition: Mapping[str, Level], replication: int) -> np.random.Generator:
        """Random numbers that depend on the seed, the levels and the replication alone."""
        levels = {k: v if isinstance(v, str) else v + 0.0 for k, v in condition.items()}
        key = int(_digest(json.dumps(levels, sort_keys=True)), 16)
        return np.random.default_rng(
            np.random.SeedSequence(self.seed, spawn_key=[replication, key])
        )

    def identity(self) -> dict[str, Any]:
        """What must stay the same for a run to be resumed, as JSON data."""
        try:
            source = inspect.getsource(self.function)
        except (OSError, TypeError):
            source = getattr(self.function, "__qualname__", type(self.function).__name__)
        parts = {
            "function": _digest(source),
            "factors": list(self.factors.items()),
            "settings": dict(self.settings),
            "seed": int(self.seed),
        }
        return json.loads(json.dumps(parts, default=_fingerprint))


def _levels(name: str, given: Any) -> list[Level]:
    if name in RESERVED:
        raise InputError(f"A factor cannot be named {name!r}, which the results use.")
    several = isinstance(given, list | tuple | range | np.ndarray | pd.Index)
    levels = [v.item() if isinstance(v, np.generic) else v for v in (given if several else [given])]
    if not levels or not all(isinstance(v, str | int | float) and v == v for v in levels):
        raise InputError(
            f"The levels of {name!r} must be numbers, text or booleans, not {given!r}."
        )
    if len(set(levels)) < len(levels):
        raise InputError(f"A level of {name!r} occurs twice in {levels}.")
    return levels


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def _fingerprint(value: Any) -> str:
    if isinstance(value, pd.DataFrame | pd.Series):
        return f"table {_digest(value.to_csv())}"
    import joblib

    return f"{type(value).__name__} {joblib.hash(value)}"
