"""Writing a folder of results."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from bayes_rg.files import FilePath, staged
from bayes_rg.results.fit import Fit


def write_folder(folder: FilePath, contents: Mapping[str, Any]) -> list[Path]:
    """Write tables, fits, datasets and text under their file names: all, or on an error none."""
    with staged(folder) as scratch:
        for name, content in contents.items():
            if isinstance(content, Fit):
                content.save(scratch / name)
            elif isinstance(content, str):
                (scratch / name).write_text(content, encoding="utf-8")
            elif isinstance(content, pd.DataFrame):
                content.to_csv(scratch / name, index=content.index.name is not None)
            else:
                content.to_netcdf(scratch / name, engine="h5netcdf")
    return [Path(folder) / name for name in contents]
