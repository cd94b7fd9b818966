"""From cells to seconds, with a check that seconds is what they are."""

import re
from dataclasses import replace
from typing import Any

import numpy as np

from bayes_rg.core.compiled import Floats
from bayes_rg.data.tables import Table, as_list, code
from bayes_rg.errors import InputError, choose

UNITS = ("s", "ms", "min", "log-s", "log-ms")
UNIT_NAMES = {"seconds": "s", "milliseconds": "ms", "minutes": "min", "log": "log-s"}
# Codes such as 99, 999, 9998 and 9999999996.
NINES = [99.0, *(10.0**digits - k for digits in range(3, 13) for k in (1, 2, 3, 4))]
LONGEST_MEDIAN = 600.0
FEWEST_TO_JUDGE = 100


def read_seconds(
    rows: Table, column: str, name: str, unit: str | None, missing: Any, limits: Floats | None
) -> Floats:
    """Each row's time in seconds. `name` is the column as the user gave it."""
    codes = [code(one) for one in as_list(missing)]
    words = [one for one in codes if not re.fullmatch(r"-?[\d.]+", one)]
    if words:
        cells = rows.column(column).astype(str)
        cells = cells.mask(cells.str.strip().str.casefold().isin(words))
        rows = replace(rows, frame=rows.frame.assign(**{str(cells.name): cells}))
    times = np.array(rows.numbers(column))
    times[np.isin(times, [float(one) for one in codes if one not in words])] = np.nan
    _reject_codes(rows, name, times, [] if limits is None else limits)
    if unit is None:
        if rows.column(column).dtype.kind != "m":
            _reject_other_units(name, times[:: 1 + len(times) // 200_000])
        return times
    unit = choose("time_unit", UNIT_NAMES.get(str(unit).lower(), unit), UNITS)
    if unit.startswith("log"):
        rows.reject(
            times > 30, lambda row: f"{name!r} is {times[row]:g}, too large for a log time."
        )
        times = np.exp(times)
    return times / 1000 if unit.endswith("ms") else times * 60 if unit == "min" else times


def _reject_codes(rows: Table, name: str, times: Floats, limits: Any) -> None:
    """A run of nines is a code if it is far beyond the other times, or piles up among them."""
    large = times[times >= 0.9 * NINES[0]]
    nines = np.isin(large, NINES) & ~np.isin(large, limits)
    for value, n in zip(*np.unique(large[nines], return_counts=True), strict=True):
        others = large[~nines]
        beyond = value > 2 * others.max(initial=NINES[0])
        neighbours = np.unique(others[np.abs(others - value) < 0.1 * value], return_counts=True)[1]
        if beyond or n > 2 + 10 * neighbours.max(initial=0):
            rows.reject(
                times == value,
                lambda row: (
                    f"{name!r} is {times[row]:.0f}, which looks like a missing code. Declare it "
                    "with rt_missing= (--rt-missing)."
                ),
            )


def _reject_other_units(name: str, times: Floats) -> None:
    times = times[~np.isnan(times)]
    if not len(times):
        return
    median, kind = float(np.median(times)), None
    if median > LONGEST_MEDIAN:
        kind = "milliseconds", "ms"
    elif times.max() < 16 and (re.search(r"(?<![a-z])(log|ln)", name, re.I) or _symmetric(times)):
        kind = "logarithms", "log-ms" if median > 7.5 else "log-s"
    if kind is not None:
        raise InputError(
            f"The times in {name!r} look like {kind[0]}: their median is {median:.4g} and the "
            f"longest is {times.max():.4g}. Say so with time_unit={kind[1]!r} (--time-unit "
            f"{kind[1]}), or give 's' if they are seconds."
        )


def _symmetric(times: Floats) -> bool:
    """Whether the times lack the long right tail that real ones have."""
    low, median, high = np.quantile(times, [0.02, 0.5, 0.98])
    varied = len(times) >= FEWEST_TO_JUDGE and len(np.unique(times)) > 30
    return bool(varied and high - median < 1.25 * (median - low) and high - low < 6)
