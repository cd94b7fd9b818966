"""A table's columns as labels and numbers, however users wrote them."""

import re
import unicodedata
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
import pandas as pd

from bayes_rg.core.compiled import Bools, Floats, Ints
from bayes_rg.errors import InputError, listing, suggest

MISSING = ["", "na", "n/a", "#n/a", "nan", "null", "none", "<na>", "."]
TRUTH = {"true": "1", "false": "0"}
# Text that a spreadsheet would run as a formula. It is written after an apostrophe.
FORMULA = r"'*[-=+@\t\r]"


def folded(name: object) -> str:
    """A name without its letter case and outer spaces."""
    return str(name).strip().casefold()


def code(cell: Any) -> str:
    """A response code in one spelling: 'B ' is 'b', and 2.0 and '02' are '2'."""
    text = folded(cell)
    number = re.fullmatch(r"([-+]?\d+)(?:[.,]0*)?", TRUTH.get(text, text))
    return str(int(number[1])) if number else text


def as_list(given: Any) -> list[Any]:
    """One value or several, as a list."""
    if given is None:
        return []
    return (
        list(given)
        if isinstance(given, list | tuple | set | np.ndarray | pd.Index | pd.Series)
        else [given]
    )


def _cleaned(texts: list[str]) -> list[str]:
    """Labels without outer spaces or the apostrophe that guards a formula, in one Unicode form."""
    texts = list(map(str.strip, texts))
    if (joined := "".join(texts)).isascii() and "'" not in joined:
        return texts
    return [unicodedata.normalize("NFC", re.sub(f"^'(?={FORMULA})", "", text)) for text in texts]


@lru_cache(10_000)
def heading(name: object) -> str:
    """A column's name in one spelling: 'N options' is 'n_options'."""
    return re.sub(r"[\s_.-]+", "_", folded(name))


def spelling_codes(labels: pd.Index) -> tuple[Ints, pd.Index]:
    """Codes that merge labels which differ only in letter case, and each one's first spelling."""
    codes = pd.factorize(labels.map(folded))[0]
    return codes, labels.take(first_rows(codes))


def is_empty(column: pd.Series, words: Sequence[str] = MISSING) -> Bools:
    """The cells that hold nothing, or one of the `words` for nothing."""
    if pd.api.types.is_numeric_dtype(column):
        return column.isna().to_numpy()
    return column.astype(str).fillna("").str.strip().str.lower().isin(words).to_numpy()


@dataclass(frozen=True)
class Table:
    """A table whose errors name the row: the line of a file, or the label in a DataFrame.

    They also give the row's value in the column `key`, if there is one.
    """

    frame: pd.DataFrame
    name: str
    separator: str | None = None  # empty for a file that is not text
    key: str | None = None

    @cached_property
    def header(self) -> list[Any]:
        return self.frame.columns.tolist()

    @cached_property
    def _columns(self) -> list[pd.Series]:
        return [column for _, column in self.frame.items()]

    def where(self, row: int) -> str:
        """Name the row at a position."""
        if self.separator is not None:
            return f"row {self.frame.index[row]} of {self.name}"
        index = self.frame.index
        return f"row {index[row]}" if index.is_unique or self.key else f"the row at position {row}"

    def reject(self, bad: Bools, problem: Callable[[int], str]) -> None:
        """Raise for the first bad row, if there is one."""
        if bad.any():
            row, others = int(bad.argmax()), int(bad.sum()) - 1
            more = f" ({others:,} more like it.)" if others else ""
            item = "" if self.key is None else f" ({self.key} '{self.column(self.key).iloc[row]}')"
            raise InputError(f"In {self.where(row)}{item}: {problem(row)}{more}")

    def find(self, name: str) -> int | None:
        """The position of a column: spelt exactly so, or else in any letter case and spacing."""
        found = [k for k, column in enumerate(self.header) if column == name] or [
            k for k, column in enumerate(self.header) if heading(column) == heading(name)
        ]
        if len(found) > 1:
            raise InputError(f"Column {name!r} occurs {len(found)} times in {self.name}.")
        return found[0] if found else None

    def column(self, name: str) -> pd.Series:
        """A column that must be there."""
        position = self.find(name)
        if position is None:
            raise no_column(name, self.name, [str(column) for column in self.header])
        return self._columns[position]

    def labels(self, name: str) -> tuple[Ints, pd.Index]:
        """Codes into a column's labels, in order of first appearance. None may be empty."""
        codes, found = pd.factorize(self.column(name))
        self.reject(codes < 0, lambda _: f"{name!r} is empty.")
        is_text = found.dtype == "str"
        labels = found if is_text else pd.Index(np.asarray(found)).infer_objects()
        if labels.dtype.kind == "f" and (labels % 1 == 0).all():
            labels = labels.astype("int64")
        if labels.dtype.kind not in "iu":
            given = labels.tolist()
            if (texts := _cleaned(list(map(str, given)))) != given or not is_text:
                merged, labels = pd.factorize(pd.Index(texts))
                codes = merged[codes]
            if "" in texts:
                self.reject(codes == labels.get_loc(""), lambda _: f"{name!r} is empty.")
        return codes.astype(np.int32, copy=False), labels

    def categories(self, name: str) -> tuple[Ints, pd.Index]:
        """`labels`, of which those that differ only in letter case are one."""
        codes, labels = self.labels(name)
        merged, spellings = spelling_codes(labels)
        return merged[codes], spellings

    def category_within(self, name: str, owner: Ints, unit: str) -> np.ndarray:
        """Each owner's category, which must be `constant_within` it."""
        codes, labels = self.categories(name)
        return labels.take(self.constant_within(name, codes, owner, unit)).to_numpy()

    def numbers(self, name: str) -> Floats:
        """A column as finite numbers, with NaN where missing. TRUE and FALSE are 1 and 0."""
        column = self.column(name)
        if column.dtype.kind in "biuf":
            values = column.to_numpy(dtype=float, na_value=np.nan)
        elif column.dtype.kind == "m":
            values = column.dt.total_seconds().to_numpy(dtype=float)
        else:
            values = self._parse(name, column)
        self.reject(np.isinf(values), lambda _: f"{name!r} is infinite.")
        return values

    def binary(self, name: str, what: str) -> Floats:
        """A column of 0, 1 and NaN."""
        values = self.numbers(name)
        self.reject(
            (values != 0) & (values != 1) & ~np.isnan(values),
            lambda row: f"{name!r} is {values[row]:g}. {what} must be 0, 1 or empty.",
        )
        return values

    def _parse(self, name: str, column: pd.Series) -> Floats:
        cells = column.astype(str).fillna("")
        with suppress(ValueError):  # plain numbers need none of what follows
            return (
                cells.mask(cells == "").astype("float64[pyarrow]").to_numpy(float, na_value=np.nan)
            )
        codes, found = pd.factorize(cells)
        text = pd.Series(found).str.strip().str.lower().str.replace("\N{MINUS SIGN}", "-")
        text = text.replace(TRUTH)
        text = text.mask(text.isin(MISSING), "nan")
        comma = text.str.contains(",", regex=False)
        if comma.any():
            grouped = text[comma].str.fullmatch(r"-?[1-9]\d{0,2}(,\d{3})+(\.\d*)?").all()
            if text.str.contains(".", regex=False).any() or (grouped and self.separator != ";"):
                self.reject(
                    comma.to_numpy()[codes],
                    lambda row: (
                        f"{name!r} is {column.iloc[row]!r}, where the comma could mark decimals "
                        "or thousands. Use one decimal mark and no thousands separator."
                    ),
                )
            text = text.str.replace(",", ".", regex=False)
        valid = text.str.fullmatch(r"nan|[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)(e[-+]?[0-9]+)?")
        self.reject(
            ~valid.to_numpy(dtype=bool)[codes],
            lambda row: f"{name!r} is {column.iloc[row]!r}, which is not a number.",
        )
        return text.to_numpy(dtype=object).astype(float)[codes]

    def constant_within(self, name: str, values: np.ndarray, owner: Ints, unit: str) -> np.ndarray:
        """One value for each owner (a person or an item), which all its rows must share."""
        first = first_rows(owner)
        expected = values[first][owner]
        column = self.column(name)
        self.reject(
            (values != expected) & ~(pd.isna(values) & pd.isna(expected)),
            lambda row: (
                f"{name!r} is '{column.iloc[row]}', but '{column.iloc[first[owner[row]]]}' for the "
                f"same {unit} in {self.where(first[owner[row]])}. It must be one value per {unit}."
            ),
        )
        return values[first]


def first_rows(owner: Ints) -> Ints:
    """The first row of each owner, for codes in order of first appearance."""
    highest = np.arange(owner.max(initial=-1) + 1)
    end = 1024  # a few codes among many rows are all met early
    while end < len(owner) and owner[:end].max() < highest[-1]:
        end *= 4
    return np.searchsorted(np.maximum.accumulate(owner[:end]), highest.astype(owner.dtype))


def no_column(column: str, table: str, present: list[str]) -> InputError:
    """The error for an absent column, with any near match."""
    return InputError(
        f"There is no column {column!r} in {table}.{suggest(column, present)} "
        f"Its columns are {listing(present, 20)}."
    )
