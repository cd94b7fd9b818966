"""Item tables in the forms of R's mirt and catR."""

from dataclasses import replace

import numpy as np

from bayes_rg.data.tables import Table, folded
from bayes_rg.errors import InputError

NAMES_OF_C = ("c", "g", "guess", "guessing", "gamma")
ROW_NAMES = ("", "unnamed: 0", "x", "rownames")


def in_our_form(table: Table) -> Table:
    """The table with the columns item, a, b and c, whichever program wrote it."""
    frame = table.frame
    if table.find("item") is None and folded(frame.columns[0]) in ROW_NAMES:
        table = replace(table, frame=frame.set_axis(["item", *frame.columns[1:]], axis=1))
    table.column("item")
    table = replace(table, key="item")
    has = {folded(name) for name in table.frame.columns}
    lower = [name for name in NAMES_OF_C if name in has]
    if len(lower) > 1:
        raise InputError(f"Both {lower[0]!r} and {lower[1]!r} in {table.name} could be c.")
    if "u" in has:
        _require_one(table, "u")
    if not has & {"a1", "u", *NAMES_OF_C[1:]} and "b" in has and "d" not in frame.columns:
        return table
    columns = {"c": table.numbers(lower[0])} if lower else {}
    if "a1" in has:
        columns |= _from_intercepts(table, has)
    elif "b" not in has:
        raise InputError(
            f"{table.name} has 'a' and 'd' but no 'b'. If 'd' is an intercept, as in mirt, name "
            "the slope 'a1'; if it is the difficulty, name it 'b'."
        )
    elif "d" in table.frame.columns and not _is_scaling(table.numbers("d")):
        _require_one(table, "d")
        columns["d"] = np.ones(len(frame))
    spent = {*lower, "u", *(("a1", "d") if "a1" in has else ())}
    kept = [folded(name) not in spent and name not in columns for name in table.frame.columns]
    columns.pop("d", None)
    return replace(table, frame=table.frame.loc[:, kept].assign(**columns))


def _is_scaling(d: np.ndarray) -> bool:
    return bool((d == d[0]).all() and 1.6 < d[0] < 1.8)


def _require_one(table: Table, name: str) -> None:
    values = table.numbers(name)
    table.reject(
        (values != 1) & ~np.isnan(values),
        lambda row: (
            f"{name!r} is {values[row]:g}. Beside 'b' it is ambiguous, or is an upper asymptote, "
            "of which only 1 is supported. The scaling constant is spelt 'D'."
        ),
    )


def _from_intercepts(table: Table, has: set[str]) -> dict[str, np.ndarray]:
    if clash := sorted(has & {"a", "b", "a2", "d1", "d2"}):
        raise InputError(
            f"{table.name} has mirt's 'a1' and also {clash[0]!r}. Only one slope and one "
            "intercept are supported, as 'a1' and 'd' or as 'a' and 'b'."
        )
    slope = table.numbers("a1")
    with np.errstate(divide="ignore", invalid="ignore"):
        return {"a": slope, "b": np.where(slope == 0, 0.0, -table.numbers("d") / slope)}
