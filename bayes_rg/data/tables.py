"""Tables as users save them: finding the header and columns, and reading labels and numbers."""

import csv
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from io import StringIO
from os import PathLike
from pathlib import Path

import numpy as np
import pandas as pd

from bayes_rg.core.compiled import Bools, Floats, Ints
from bayes_rg.errors import InputError, listing, suggest
from bayes_rg.files import FilePath

type Source = FilePath | pd.DataFrame

SEPARATORS = ",;\t|"
HEADER_SEARCH_LINES = 50
MISSING = ["", "na", "n/a", "#n/a", "nan", "null", "none", "<na>", "."]
TRUTH = {"true": "1", "false": "0"}


def _key(name: object) -> str:
    return str(name).strip().casefold()


@dataclass(frozen=True)
class Table:
    """A table whose errors name the row: the line of a file, or the label in a DataFrame.

    They also give the row's value in the column `key`, if there is one.
    """

    frame: pd.DataFrame
    name: str
    separator: str | None = None
    key: str | None = None

    def where(self, row: int) -> str:
        """Name the row at a position."""
        if self.separator:
            return f"row {self.frame.index[row]} of {self.name}"
        index = self.frame.index
        return f"row {index[row]}" if index.is_unique else f"the row at position {row}"

    def reject(self, bad: Bools, problem: Callable[[int], str]) -> None:
        """Raise for the first bad row, if there is one."""
        if bad.any():
            row, others = int(bad.argmax()), int(bad.sum()) - 1
            more = f" ({others:,} more like it.)" if others else ""
            item = "" if self.key is None else f" ({self.key} '{self.column(self.key).iloc[row]}')"
            raise InputError(f"In {self.where(row)}{item}: {problem(row)}{more}")

    def find(self, name: str) -> int | None:
        """The position of a column: spelt exactly so, or else in any letter case."""
        columns = list(self.frame.columns)
        found = [k for k, column in enumerate(columns) if column == name] or [
            k for k, column in enumerate(columns) if _key(column) == _key(name)
        ]
        if len(found) > 1:
            raise InputError(f"Column {name!r} occurs {len(found)} times in {self.name}.")
        return found[0] if found else None

    def column(self, name: str) -> pd.Series:
        """A column that must be there."""
        position = self.find(name)
        if position is None:
            raise _no_column(name, self.name, [str(column) for column in self.frame.columns])
        return self.frame.iloc[:, position]

    def labels(self, name: str) -> tuple[Ints, pd.Index]:
        """Codes into a column's labels, in order of first appearance. None may be empty."""
        codes, found = pd.factorize(self.column(name))
        self.reject(codes < 0, lambda _: f"{name!r} is empty.")
        labels = pd.Index(np.asarray(found)).infer_objects()
        if labels.dtype.kind == "f" and (labels % 1 == 0).all():
            labels = labels.astype("int64")
        if labels.dtype.kind not in "iu":
            merged, labels = pd.factorize(labels.astype(str).str.strip())
            codes = merged[codes]
            self.reject((labels == "")[codes], lambda _: f"{name!r} is empty.")
        return codes.astype(np.int32), labels

    def numbers(self, name: str) -> Floats:
        """A column as finite numbers, with NaN where missing. TRUE and FALSE are 1 and 0."""
        column = self.column(name)
        if pd.api.types.is_numeric_dtype(column):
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
        codes, found = pd.factorize(column.astype(str).fillna(""))
        text = pd.Series(found).str.strip().str.lower().replace(TRUTH)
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
        first = np.unique(owner, return_index=True)[1]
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


def open_table(source: Source, needed: Sequence[str], what: str = "the table") -> Table:
    """Open a DataFrame, or a UTF-8 text file whose header holds the `needed` columns."""
    if isinstance(source, pd.DataFrame):
        named = [name for name in source.index.names if name and name not in source.columns]
        frame = source.reset_index(named) if named else source
        table = Table(frame, what)
        empty = pd.isna(table.column(needed[0])).to_numpy(copy=True)
        empty[empty] = frame[empty].isna().all(axis=1)
        table = Table(frame[~empty], what) if empty.any() else table
    elif isinstance(source, str | PathLike):
        table = _open_file(Path(source).expanduser(), needed)
    else:
        raise InputError(f"Expected a file path or a DataFrame, not {type(source).__name__}.")
    if not len(table.frame):
        raise InputError(f"There are no rows of data in {table.name}.")
    return table


def read_text(path: FilePath) -> str:
    """The text of a UTF-8 file."""
    try:
        return Path(path).read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        raise InputError(
            f"{path} is not UTF-8 text (see byte {error.start}). Save it as UTF-8; "
            "in a spreadsheet, as 'CSV UTF-8'."
        ) from None


def _open_file(path: Path, needed: Sequence[str]) -> Table:
    text = read_text(path)
    line, separator = _find_header(text, needed, path.name)
    try:
        cells = pd.read_csv(
            StringIO("\n" * line + text.split("\n", line)[-1]),
            sep=separator,
            header=None,
            skiprows=line,
            dtype=str,
            na_filter=False,
            skip_blank_lines=False,
            skipinitialspace=True,
        )
    except pd.errors.ParserError as error:
        reason = str(error).strip().split("C error: ")[-1]
        raise InputError(f"{path.name} is not a regular table: {reason}.") from None
    frame = cells.iloc[1:].set_axis(cells.iloc[0].str.strip().to_list(), axis=1)
    frame.index += line + 1
    empty = np.ones(len(frame), bool)
    for _, column in frame.items():
        empty[empty] = column[empty].str.strip() == ""
    return Table(frame[~empty], path.name, separator)


def _find_header(text: str, needed: Sequence[str], name: str) -> tuple[int, str]:
    """The first line, and its separator, that names every needed column."""
    closest: tuple[int, int, list[str]] = (0, 0, [])
    for number, line in enumerate(text[:1_000_000].split("\n")[:HEADER_SEARCH_LINES]):
        for separator in SEPARATORS:
            reader = csv.reader([line[:100_000]], delimiter=separator, skipinitialspace=True)
            cells = [cell.strip() for cell in next(reader, []) if cell.strip()]
            hits = sum(_key(column) in map(_key, cells) for column in needed)
            if hits == len(needed):
                return number, separator
            if (hits, len(cells)) > closest[:2]:
                closest = (hits, len(cells), cells)
    if not closest[2]:
        raise InputError(f"{name} is empty.")
    absent = next(column for column in needed if _key(column) not in map(_key, closest[2]))
    raise _no_column(absent, name, closest[2])


def _no_column(column: str, table: str, present: list[str]) -> InputError:
    return InputError(
        f"There is no column {column!r} in {table}.{suggest(column, present)} "
        f"Its columns are {listing(present, 20)}."
    )


def match_items(table: Table, item_ids: pd.Index) -> Ints:
    """The table's row for each item, matched by name."""
    codes, names = table.labels("item")
    table.reject(
        pd.Index(codes).duplicated(), lambda row: f"item '{names[codes[row]]}' occurs again."
    )
    rows = names.astype(str).get_indexer(item_ids.astype(str))
    if (rows < 0).any():
        raise InputError(
            f"There is no row in {table.name} for item {listing(item_ids[rows < 0])}. "
            f"Items are matched by name, and it has {listing(names, 4)}."
        )
    return rows


def per_item(given: object, column: str, item_ids: pd.Index) -> Floats:
    """One number per item, from a number, a mapping or Series by item, or a table."""
    if isinstance(given, int | float | np.number) and not isinstance(given, bool):
        return np.full(len(item_ids), float(given))
    if isinstance(given, Mapping | pd.Series):
        given = pd.DataFrame(list(given.items()), columns=["item", column])
    if not isinstance(given, str | PathLike | pd.DataFrame):
        raise InputError(
            f"Give {column} as a number, a mapping from item to number, or a table with the "
            f"columns 'item' and {column!r}, not as {type(given).__name__}."
        )
    table = open_table(given, ["item", column], f"the {column} table")
    return table.numbers(column)[match_items(table, item_ids)]


def reject_items(bad: Bools, item_ids: pd.Index, values: Floats, rule: str) -> None:
    """Raise, naming the first item whose value breaks a rule."""
    if bad.any():
        first = int(bad.argmax())
        which = "" if bad.all() and len(bad) > 1 else f" (item '{item_ids[first]}')"
        raise InputError(f"{rule}, not {values[first]:g}{which}.")
