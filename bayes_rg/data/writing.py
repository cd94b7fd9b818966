"""Writing tables in which labels stay text."""

from collections.abc import Mapping
from io import BytesIO
from pathlib import Path

import pandas as pd

from bayes_rg.data.tables import FORMULA
from bayes_rg.errors import InputError

MOST_SHEET_ROWS = 1_048_575


def _flat(table: pd.DataFrame) -> pd.DataFrame:
    return table.reset_index(drop=table.index.name is None)


def _guarded(text: pd.Series) -> pd.Series:
    """An apostrophe before what a spreadsheet would run. Signed numbers are safe as they are."""
    risky = text.str.match(FORMULA)
    if not risky.any():
        return text
    return text.mask(risky & ~text.str.fullmatch(r"[-+]\d+([.,]\d*)?"), "'" + text)


def write_csv(table: pd.DataFrame, path: Path) -> None:
    """Write a table, with its index if that has a name."""
    import pyarrow as pa
    from pyarrow import csv

    flat = _flat(table)
    columns = [
        pa.array(column if column.dtype.kind in "biuf" else _guarded(column.astype(str)))
        for _, column in flat.items()
    ]
    with path.open("wb") as file:
        csv.write_csv(pa.table(columns, list(_guarded(pd.Series(flat.columns.astype(str))))), file)


def write_workbook(tables: Mapping[str, pd.DataFrame], path: Path) -> None:
    """Write a sheet for each table. Text cells stay text, so "007" keeps its zeros."""
    buffer = BytesIO()
    options = {"strings_to_formulas": False, "strings_to_urls": False, "in_memory": True}
    with pd.ExcelWriter(buffer, engine="xlsxwriter", engine_kwargs={"options": options}) as book:
        for name, table in tables.items():
            if len(table) > MOST_SHEET_ROWS:
                raise InputError(f"{name} has more rows than a worksheet holds. Drop --excel.")
            sheet = book.book.add_worksheet(name)
            sheet.add_write_handler(
                str,
                lambda own, row, col, text, *style: (
                    own.write_string(row, col, text, *style) if text else 0
                ),
            )
            _flat(table).to_excel(book, sheet_name=name, index=False, freeze_panes=(1, 1))
    path.write_bytes(buffer.getvalue())
