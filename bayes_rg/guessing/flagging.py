"""bayes_rg.flag: from the name of a threshold method to Flags."""

import re

import numpy as np
import pandas as pd

from bayes_rg.data.by_item import PerItem, per_item, reject_items
from bayes_rg.data.responses import Responses, require_responses
from bayes_rg.errors import InputError, suggest
from bayes_rg.guessing import thresholds
from bayes_rg.guessing.flags import Flags

# Missed guesses bias scores more than over-flagging does; docs/guessing.md has the evidence.
DEFAULT_METHOD = "nt20"
DEFAULT_CAP = 10.0
ESTIMATED = ("cump", "lognormal")


def _standard_name(method: object) -> str:
    name = str(method).strip().lower()
    normative = re.fullmatch(r"nt(\d+\.?\d*)", name)
    if name in (*ESTIMATED, "fixed") or (normative and 0 < float(normative[1]) <= 100):
        return name
    raise InputError(
        f"Unknown threshold method {method!r}.{suggest(name, (*ESTIMATED, 'fixed', 'nt10'))} "
        "Choose 'nt10', 'nt20' and so on up to 'nt100', 'cump', 'lognormal' or 'fixed'."
    )


def flag(
    data: Responses,
    method: str | None = None,
    *,
    seconds: PerItem | None = None,
    cap: float | None = None,
    fallback: str | None = None,
) -> Flags:
    """Flag the answers given faster than their item's threshold.

    Parameters
    ----------
    method
        "nt10", "nt20" and so on: that percentage of the item's mean time. "cump": the last
        time at which cumulative accuracy is at or below chance. "lognormal": the dip between
        two lognormal modes. "fixed": `seconds`. The default is "nt20", or "fixed" if
        `seconds` is given.
    seconds
        One number, a mapping by item, or a table with the columns item and threshold.
    cap
        The longest normative threshold, 10 s by default; `math.inf` for none.
    fallback
        The normative method for items on which "cump" or "lognormal" has no plausible answer;
        "nt20" by default.

    Examples
    --------
    >>> import bayes_rg as brg
    >>> table = pd.DataFrame({"id": [1, 2, 3], "item": "x", "resp": 1, "rt": [1.0, 29.0, 30.0]})
    >>> flag(brg.read(table), "nt10").items[["threshold", "n_rapid"]].to_numpy()
    array([[2., 1.]])
    """
    require_responses(data)
    name = resolve_method(method, seconds, cap, fallback)
    rt = data.need_times("A threshold")
    classified = data.answered & data.timed
    table = pd.DataFrame({"threshold": np.nan, "method": name, "fallback": ""}, data.item_ids)
    settings: dict[str, object] = {"method": name}
    if name == "fixed":
        limits = per_item(seconds, "threshold", data.item_ids)
        timed = data.by_item(classified) > 0
        valid = np.isfinite(limits) & (limits >= 0)
        reject_items(timed & ~valid, data.item_ids, limits, "A threshold must be 0 s or more")
        settings["seconds"] = float(limits[0]) if np.ptp(limits) == 0 else "by item"
    else:
        normative = _standard_name(fallback or DEFAULT_METHOD) if name in ESTIMATED else name
        limits = thresholds.normative(data, float(normative[2:]), cap or DEFAULT_CAP)
        settings["cap"] = float(cap or DEFAULT_CAP)
        if name in ESTIMATED:
            settings["fallback"] = normative
            found, reasons = zip(*_estimate(data, name), strict=True)
            failed = np.isnan(found)
            limits = np.where(failed, limits, found)
            table = table.assign(method=np.where(failed, normative, name), fallback=reasons)
    rapid = classified & (rt < limits[data.item])
    return Flags(data, settings, rapid, classified, table.assign(threshold=limits))


def resolve_method(
    method: str | None, seconds: object, cap: float | None, fallback: str | None
) -> str:
    """The method's standard name, once its options are known to go with it."""
    default = DEFAULT_METHOD if seconds is None else "fixed"
    name = _standard_name(default if method is None else method)
    if name == "fixed" and seconds is None:
        raise InputError("The fixed threshold needs seconds= (--seconds).")
    if name != "fixed" and seconds is not None:
        raise InputError(f"seconds belongs to the 'fixed' threshold, not to {name!r}.")
    if cap is not None and name == "fixed":
        raise InputError("cap belongs to normative thresholds, not to 'fixed'.")
    if cap is not None and not (isinstance(cap, int | float) and cap > 0):
        raise InputError(f"cap must be a positive number of seconds, not {cap!r}.")
    if fallback is not None and (name not in ESTIMATED or _standard_name(fallback)[:2] != "nt"):
        raise InputError("fallback takes a normative method, for 'cump' or 'lognormal' only.")
    return name


def _estimate(data: Responses, name: str) -> list[thresholds.Estimate]:
    rt, item_rows = data.need_times("A threshold"), data.item_rows(data.answered & data.timed)
    if name == "lognormal":
        return [thresholds.lognormal(rt[rows]) for rows in item_rows]
    chance = data.need_chance("The CUMP threshold")
    return [
        thresholds.cump(rt[rows], data.resp[rows], chance[j]) for j, rows in enumerate(item_rows)
    ]
