"""Item tables in the forms of R's mirt and catR."""

from dataclasses import replace

import numpy as np

from bayes_rg.data.tables import Table, folded
from bayes_rg.errors import InputError

NAMES_OF_C = ("c", "g", "guess", "guessing", "gamma")
ROW_NAMES = ("", "unnamed: 0", "x", "rownames")


def in_our_form(table: Table) -> Table:
    """The table with the columns item, a, b and c, whichever program wrote it."""
    if table.find("item") is None and folded(table.header[0]) in ROW_NAMES:
        table = replace(table, frame=table.frame.set_axis(["item", *table.header[1:]], axis=1))
    table = replace(table, key="item")
    table.column("item")
    has = {folded(name) for name in table.header}
    lower = [name for name in NAMES_OF_C if name in has]
    if len(lower) > 1:
        raise InputError(f"Both {lower[0]!r} and {lower[1]!r} in {table.name} could be c.")
    if "u" in has:
        _require_one(table, "u")
    renamed = has & set(NAMES_OF_C[1:])
    columns = {"c": table.numbers(lower[0])} if renamed else {}
    spent = [name for name in table.header if folded(name) in {"u", *renamed}]
    if "a1" in has:
        columns |= _from_intercepts(table, has)
        spent += [name for name in table.header if folded(name) in ("a1", "d")]
    elif "b" not in has:
        raise InputError(
            f"{table.name} has 'a' and 'd' but no 'b'. If 'd' is an intercept, as in mirt, name "
            "the slope 'a1'; if it is the difficulty, name it 'b'."
        )
    elif "d" in table.header and not _is_scaling(table.numbers("d")):
        _require_one(table, "d")
        spent.append("d")
    if not spent:
        return table
    return replace(table, frame=table.frame.drop(columns=spent).assign(**columns))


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
