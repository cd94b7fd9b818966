"""Finding the row that names a table's columns."""

import re
from collections.abc import Iterable, Sequence

from bayes_rg.data.tables import heading, no_column
from bayes_rg.errors import InputError, listing

# A column's name, several names of which one will do, or a pattern for a set of columns.
type Need = str | tuple[str, ...] | re.Pattern[str]


def best_header(
    rows: Iterable[list[str]], needed: Sequence[Need], readings: int = 1
) -> tuple[int, list[str]]:
    """The first row that has every need, at its fullest reading, or else the nearest miss."""

    def merit(entry: tuple[int, list[str]]) -> tuple[int, int, int]:
        absent, filled = len(unmet(needed, entry[1])), sum(bool(c.strip()) for c in entry[1])
        return -absent, 0 if absent else -(entry[0] // readings), filled

    return max(enumerate(rows), key=merit, default=(0, []))


def unmet(needed: Sequence[Need], header: list[str]) -> list[Need]:
    """The needs that this header leaves unmet."""
    names = {heading(cell) for cell in header}

    def met(need: Need) -> bool:
        if isinstance(need, re.Pattern):  # a title may match, but hardly twice
            return sum(bool(need.fullmatch(cell.strip())) for cell in header) > 1
        return any(heading(name) in names for name in ([need] if isinstance(need, str) else need))

    return [need for need in needed if not met(need)]


def require_columns(needed: Sequence[Need], header: list[str], name: str) -> None:
    """Raise for the first unmet need."""
    present = [cell.strip() for cell in header if cell.strip()]
    if not present:
        raise InputError(f"{name} is empty.")
    for need in unmet(needed, header):
        if isinstance(need, re.Pattern):
            shown = re.sub(r"\\(.)", r"\1", need.pattern.replace("(.+)", "*"))
            raise InputError(
                f"Fewer than two columns of {name} match {shown!r}. "
                f"Its columns are {listing(present, 20)}."
            )
        error = no_column(need if isinstance(need, str) else need[0], name, present)
        if need == "item" and len(present) > 8:
            error = InputError(f"{error} For a column per item, give resp a pattern such as 'y_*'.")
        raise error
