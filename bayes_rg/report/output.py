"""Writing a folder of results."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from bayes_rg.data.writing import write_csv, write_workbook
from bayes_rg.files import FilePath, staged
from bayes_rg.results.fit import Fit

WORKBOOK = "results.xlsx"


def write_folder(folder: FilePath, contents: Mapping[str, Any], excel: bool = False) -> list[Path]:
    """Write tables, fits, datasets and text under their file names: all, or on an error none.

    With `excel`, the tables other than responses.csv also go into one workbook.
    """
    with staged(folder) as scratch:
        for name, content in contents.items():
            if isinstance(content, Fit):
                content.save(scratch / name)
            elif isinstance(content, str):
                (scratch / name).write_text(content, encoding="utf-8")
            elif isinstance(content, pd.DataFrame):
                write_csv(content, scratch / name)
            else:
                (scratch / name).write_bytes(content.to_netcdf(engine="h5netcdf"))
        if excel:
            names = [name for name in contents if name.endswith(".csv") and name != "responses.csv"]
            write_workbook({Path(name).stem: contents[name] for name in names}, scratch / WORKBOOK)
    return [Path(folder) / name for name in [*contents, *[WORKBOOK] * excel]]
