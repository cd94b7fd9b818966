"""Opening a table: each kind of file through its library."""

import csv
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import islice
from os import PathLike
from pathlib import Path
from typing import TextIO

import numpy as np
import pandas as pd

from bayes_rg.core.compiled import Bools
from bayes_rg.data.headers import Need, best_header, require_columns, unmet
from bayes_rg.data.tables import Table
from bayes_rg.errors import InputError, choose, listing
from bayes_rg.files import FilePath

type Source = FilePath | pd.DataFrame
SEPARATORS = ",;\t|"
HEADER_SEARCH_LINES = 50
ROWS_AT_ONCE = 500_000
SPREADSHEETS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
PYREADSTAT = {
    ".sav": "sav",
    ".zsav": "sav",
    ".dta": "dta",
    ".sas7bdat": "sas7bdat",
    ".xpt": "xport",
}


def open_table(
    source: Source,
    needed: Sequence[Need],
    what: str = "the table",
    *,
    encoding: str | None = None,
    sheet: str | None = None,
) -> Table:
    """Open a DataFrame or a file, without its empty rows. Its header holds the `needed` columns."""
    if isinstance(source, pd.DataFrame):
        header = source.columns.tolist()
        named = [name for name in source.index.names if name and name not in header]
        table = Table(source.reset_index(named) if named else source, what)
    elif isinstance(source, str | PathLike):
        table = _open_file(Path(source).expanduser(), needed, encoding, sheet)
    else:
        raise InputError(f"Expected a file path or a DataFrame, not {type(source).__name__}.")
    require_columns(needed, [str(column) for column in table.header], table.name)
    empty = _empty_rows(table.frame)
    if empty.all():
        raise InputError(f"There are no rows of data in {table.name}.")
    return Table(table.frame[~empty], table.name, table.separator) if empty.any() else table


def _empty_rows(frame: pd.DataFrame) -> Bools:
    last = frame.iloc[:, -1]
    if last.dtype.kind in "biuf" and not pd.isna(last.array).any():  # far quicker than text
        return np.zeros(len(frame), bool)
    empty = np.ones(len(frame), bool)
    for _, column in frame.items():
        cells = column if empty.all() else column[empty]
        blank = cells.str.strip() == "" if cells.dtype == "str" else False
        empty[empty] = cells.isna() | blank
        if not empty.any():
            break
    return empty


@contextmanager
def _text(path: FilePath, encoding: str | None, option: str = "") -> Iterator[TextIO]:
    try:
        with Path(path).open(encoding=encoding or "utf-8-sig") as file:
            yield file
    except UnicodeError:
        raise InputError(
            f"{path} is not {encoding or 'UTF-8'} text. Save it as UTF-8; in a spreadsheet, as "
            f"'CSV UTF-8'.{option}"
        ) from None
    except LookupError as error:
        if type(error) is not LookupError:
            raise
        raise InputError(f"Unknown encoding {encoding!r}.") from None


def read_text(path: FilePath) -> str:
    """The text of a UTF-8 file."""
    with _text(path, None) as file:
        return file.read()


def _open_file(
    path: Path, needed: Sequence[Need], encoding: str | None, sheet: str | None
) -> Table:
    suffix = path.suffix.lower()
    if sheet is not None and suffix not in SPREADSHEETS:
        raise InputError(f"sheet belongs to spreadsheets, and {path.name} is not one.")
    if suffix not in (*SPREADSHEETS, *PYREADSTAT, ".parquet"):
        return _open_text(path, needed, encoding)
    path.stat()
    try:
        if suffix in SPREADSHEETS:
            return _open_sheet(path, needed, sheet)
        frame = pd.read_parquet(path) if suffix == ".parquet" else _read_stat(path, encoding)
    except (InputError, MemoryError, PermissionError):
        raise
    except Exception as error:  # each library has its own errors for a damaged file
        raise InputError(f"{path.name} cannot be read as a {suffix} file: {error}") from None
    frame = frame.reset_index([name for name in frame.index.names if name])
    return Table(frame.set_axis(pd.RangeIndex(1, len(frame) + 1)), path.name, "")


def _read_stat(path: Path, encoding: str | None) -> pd.DataFrame:
    import pyreadstat

    kind = PYREADSTAT[path.suffix.lower()]
    # SPSS's user-missing codes are kept, so that omitted and not reached can be told apart.
    options = {"user_missing": True} if kind == "sav" else {}
    return getattr(pyreadstat, f"read_{kind}")(str(path), encoding=encoding, **options)[0]


def _open_sheet(path: Path, needed: Sequence[Need], sheet: str | None) -> Table:
    with pd.ExcelFile(path, engine="calamine") as book:
        names = book.sheet_names if sheet is None else [choose("sheet", sheet, book.sheet_names)]
        sheets = pd.read_excel(book, names, header=None, dtype=str, na_filter=False)
    headers = {
        name: best_header(cells.head(HEADER_SEARCH_LINES).to_numpy().tolist(), needed)
        for name, cells in sheets.items()
    }
    found = [name for name, (_, cells) in headers.items() if not unmet(needed, cells)]
    if len(found) > 1:
        raise InputError(
            f"The sheets {listing(found)} of {path.name} could each be the table. Keep one, or for "
            "responses name it with sheet= (--sheet)."
        )
    name = min(names, key=lambda name: (len(unmet(needed, headers[name][1])), sheets[name].empty))
    line, header = headers[name]
    require_columns(needed, header, path.name)
    return _under_header(sheets[name].iloc[line:], line, path.name, "")


def _open_text(path: Path, needed: Sequence[Need], encoding: str | None) -> Table:
    option = " For responses, encoding= (--encoding) names another, such as cp1252 or utf-16."
    with _text(path, encoding, option) as file:
        lines = [line.lstrip("\ufeff") for line in islice(file, HEADER_SEARCH_LINES)]
        if any("\0" in line for line in lines):
            raise UnicodeError
        splits = (_split(line, separator) for line in lines for separator in SEPARATORS)
        place, header = best_header(splits, needed, len(SEPARATORS))
        require_columns(needed, header, path.name)
        line, separator = place // len(SEPARATORS), SEPARATORS[place % len(SEPARATORS)]
        file.seek(0)
        for _ in range(line):
            file.readline()
        options = {"header": None, "dtype": str, "na_filter": False, "skip_blank_lines": False}
        try:
            chunks = pd.read_csv(
                file,
                sep=separator,
                names=range(len(header)),
                skipinitialspace=True,
                chunksize=ROWS_AT_ONCE,
                low_memory=False,
                **options,
            )
            return _under_header(pd.concat(chunks), line, path.name, separator)
        except pd.errors.ParserError as error:
            reason = str(error).strip().split("C error: ")[-1]
            reason = re.sub(r"(?<=line )\d+", lambda found: str(int(found[0]) + line), reason)
            raise InputError(f"{path.name} is not a regular table: {reason}.") from None


def _split(line: str, separator: str) -> list[str]:
    try:
        return next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
    except csv.Error:
        return []


def _under_header(cells: pd.DataFrame, line: int, name: str, separator: str) -> Table:
    frame = cells.iloc[1:].set_axis(cells.iloc[0].str.strip().to_list(), axis=1)
    return Table(frame.set_axis(pd.RangeIndex(line + 2, line + len(cells) + 1)), name, separator)
