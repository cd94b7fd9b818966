"""The errors and warnings that users meet, and the wording that they share."""

from collections.abc import Iterable, Mapping
from dataclasses import fields
from difflib import get_close_matches
from math import isfinite
from numbers import Integral, Real
from typing import Any


class InputError(ValueError):
    """Data, an option or a file cannot be used. The message names the cause."""


class ConvergenceWarning(UserWarning):
    """Numbers come from a fit that did not converge."""


class DataWarning(UserWarning):
    """Part of the data could not be used as given."""


def listing(names: Iterable[object], most: int = 8) -> str:
    """Quote the first few names and count the rest.

    >>> listing("abc", most=2)
    "'a', 'b' and 1 more"
    """
    quoted = [repr(str(name)) for name in names]
    rest = f" and {len(quoted) - most:,} more" if len(quoted) > most else ""
    return ", ".join(quoted[:most]) + rest


def count(number: int, noun: str) -> str:
    """A number with its noun: '1 item', '1,200 items'."""
    plural = "people" if noun == "person" else noun + "s"
    return f"{number:,} {noun if number == 1 else plural}"


def suggest(name: object, known: Iterable[str]) -> str:
    """A sentence that offers the nearest known name, or nothing."""
    by_lower = {option.lower(): option for option in known}
    near = get_close_matches(str(name).lower(), by_lower, n=1)
    return f" Did you mean {by_lower[near[0]]!r}?" if near else ""


def choose(what: str, name: object, known: Iterable[str]) -> str:
    """Return the known spelling of `name`, whatever its letter case, or raise."""
    options = list(known)
    for option in options:
        if option.lower() == str(name).strip().lower():
            return option
    raise InputError(
        f"Unknown {what} {name!r}.{suggest(name, options)} Choose from {listing(options, 20)}."
    )


def from_options[T](kind: type[T], options: Mapping[str, Any], what: str = "option") -> T:
    """A dataclass from its fields by name, none of which may be misspelt."""
    known = [field.name for field in fields(kind)]  # type: ignore[arg-type]
    return kind(**{choose(what, key, known): value for key, value in options.items()})


def require_whole(name: str, value: object, least: int) -> None:
    """Raise unless `value` is a whole number of at least `least`."""
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise InputError(f"{name} must be a whole number of at least {least}, not {value!r}.")


def require_number(name: str, value: object, above: float | None = None) -> None:
    """Raise unless `value` is a finite number, and greater than any `above`."""
    finite = isinstance(value, Real) and not isinstance(value, bool) and isfinite(value)
    if not finite or (above is not None and value <= above):  # type: ignore[operator]
        kind = "a finite number" if above is None else f"a number above {above:g}"
        raise InputError(f"{name} must be {kind}, not {value!r}.")
