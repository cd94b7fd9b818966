"""Flags: which responses are rapid guesses, and the effort indices that follow."""

from collections.abc import Mapping
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from bayes_rg.core.compiled import Bools
from bayes_rg.data.formats import Source, open_table
from bayes_rg.data.responses import Responses, ratio, require_responses
from bayes_rg.data.tables import Table
from bayes_rg.data.writing import write_csv
from bayes_rg.errors import InputError, count, listing
from bayes_rg.files import FilePath, staged
from bayes_rg.frozen import Frozen
from bayes_rg.guessing.validity import Validity, check_validity

# The usual filter drops people whose response time effort is below this.
LOW_EFFORT = 0.9


@dataclass(frozen=True, eq=False, repr=False)
class Flags(Frozen):
    """A classification of responses, from `bayes_rg.flag` or `Flags.from_indicators`.

    Attributes
    ----------
    settings
        The method and its options.
    rapid, classified
        For each row of `data`. An unanswered row, or one with nothing to judge it by, is
        neither, and counts towards no effort index.
    thresholds
        By item: threshold, method, and the reason for any fallback.
    """

    data: Responses
    settings: Mapping[str, Any]
    rapid: Bools
    classified: Bools
    thresholds: pd.DataFrame

    @classmethod
    def from_indicators(
        cls, data: Responses, rapid: ArrayLike | Source, column: str = "rapid"
    ) -> Self:
        """Use your own classification, which needs no times.

        Parameters
        ----------
        rapid
            True or 1 for a rapid guess, False or 0 otherwise, missing if unknown. Either one
            value for each row of the data, in order, or a table with id, item and `column`.
        """
        require_responses(data)
        if isinstance(rapid, pd.DataFrame | str | PathLike):
            table = open_table(rapid, ["id", "item", column], "the indicators")
            values = table.binary(column, "An indicator")[_match_rows(table, data)]
        else:
            given = np.asarray(rapid)
            if given.shape != (len(data),):
                raise InputError(
                    f"Expected one indicator for each of the data's {count(len(data), 'row')}, "
                    f"but got shape {given.shape}."
                )
            table = Table(pd.DataFrame({column: given}), "the indicators")
            values = table.binary(column, "An indicator")
        classified = data.answered & ~np.isnan(values)
        columns = {"threshold": np.nan, "method": "indicators", "fallback": ""}
        thresholds = pd.DataFrame(columns, data.item_ids)
        return cls(
            data, {"method": "indicators"}, classified & (values == 1), classified, thresholds
        )

    @property
    def method(self) -> str:
        return self.settings["method"]

    @property
    def responses(self) -> pd.DataFrame:
        """The data's rows, with `rapid` and `classified`."""
        return self.data.to_frame().assign(rapid=self.rapid, classified=self.classified)

    @property
    def items(self) -> pd.DataFrame:
        """By item: the threshold, counts, response time fidelity (rtf) and both accuracies."""
        data = self.data
        n, n_rapid = data.by_item(self.classified), data.by_item(self.rapid)
        right = data.resp == 1
        return self.thresholds.assign(
            n_classified=n.astype(int),
            n_rapid=n_rapid.astype(int),
            rtf=1 - ratio(n_rapid, n),
            accuracy_rapid=ratio(data.by_item(right & self.rapid), n_rapid),
            accuracy_other=ratio(data.by_item(right & self.classified & ~self.rapid), n - n_rapid),
        )

    @property
    def persons(self) -> pd.DataFrame:
        """By person: counts and response time effort (rte), the share not rapid."""
        n, n_rapid = self.data.by_person(self.classified), self.data.by_person(self.rapid)
        columns = {
            "n_classified": n.astype(int),
            "n_rapid": n_rapid.astype(int),
            "rte": 1 - ratio(n_rapid, n),
        }
        return pd.DataFrame(columns, self.data.person_ids)

    def low_effort(self, rte: float = LOW_EFFORT) -> pd.Series:
        """By person, whether a filter at this response time effort would drop them."""
        if isinstance(rte, bool) or not isinstance(rte, int | float) or not 0 <= rte <= 1:
            raise InputError(f"rte must be from 0 to 1, such as 0.9, not {rte!r}.")
        return (self.persons["rte"] < rte - 1e-12).rename("low_effort")

    def save(self, path: FilePath) -> None:
        """Write the thresholds as CSV, to apply to new data with `flag(data, seconds=path)`."""
        if self.thresholds["threshold"].isna().all():
            raise InputError(
                "These flags come from indicators, so they have no thresholds to save."
            )
        with staged(Path(path).parent) as scratch:
            write_csv(self.thresholds, scratch / Path(path).name)

    @property
    def share(self) -> float:
        """The share of classified responses that are rapid."""
        return int(self.rapid.sum()) / max(int(self.classified.sum()), 1)

    @property
    def validity(self) -> Validity:
        """Flagged accuracy against chance and against unflagged accuracy."""
        return check_validity(self.data, self.rapid, self.classified)

    @property
    def notes(self) -> list[str]:
        """Sentences on the items that fell back on another threshold."""
        fell_back = self.thresholds[self.thresholds["fallback"] != ""]
        if fell_back.empty:
            return []
        return [
            f"{self.method} gave no plausible threshold for {count(len(fell_back), 'item')} "
            f"({listing(fell_back.index)}), so {fell_back['method'].iloc[0]} stands in. "
            "The item table's fallback column gives each reason."
        ]

    def __repr__(self) -> str:
        head = (
            f"Flags ({self.method}): {self.rapid.sum():,} of {self.classified.sum():,} "
            f"classified responses are rapid ({self.share:.1%})."
        )
        return "\n  ".join([head, str(self.validity), *self.notes, *self.data.notes])


def rapid_rows(flags: Flags | None, data: Responses) -> Bools:
    """The flagged rows of `data`, after checking that the flags were made for it."""
    if flags is None:
        return np.zeros(len(data), bool)
    if not isinstance(flags, Flags):
        raise InputError(
            "flags must come from bayes_rg.flag or Flags.from_indicators, "
            f"not {type(flags).__name__}."
        )
    if not flags.data.same_answers(data):
        raise InputError("These flags were made for other data, or for the rows in another order.")
    return flags.rapid


def _match_rows(table: Table, data: Responses) -> np.ndarray:
    """The table's row for each row of the data."""
    labels = [names.astype(str).take(codes) for codes, names in map(table.labels, ("id", "item"))]
    theirs = pd.MultiIndex.from_arrays(labels)
    table.reject(theirs.duplicated(), lambda row: f"{theirs[row]} occurs again.")
    ours = pd.MultiIndex.from_frame(data.to_frame()[["id", "item"]].astype(str))
    rows = theirs.get_indexer(ours)
    if (absent := (rows < 0) & data.answered).any():
        person, item = ours[int(absent.argmax())]
        raise InputError(f"There is no row in {table.name} for person {person!r}, item {item!r}.")
    return rows
