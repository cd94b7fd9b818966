"""Fits as netCDF files. docs/fitting.md describes the format."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from bayes_rg.data.responses import Responses
from bayes_rg.errors import InputError
from bayes_rg.files import FilePath, staged
from bayes_rg.results.convergence import Convergence
from bayes_rg.results.fit import Fit
from bayes_rg.version import __version__

FORMAT = 1
# The name of the root attribute that holds the metadata, and of the group that holds the tables.
KEY = "bayes_rg"
# The dimension of each field of Responses.
DATA_DIMS = {
    **dict.fromkeys(("person", "item", "resp", "rt", "position", "reason"), "row"),
    **dict.fromkeys(("item_ids", "chance", "time_limit", "family", "testlet"), "by_item"),
    **dict.fromkeys(("person_ids", "group", "weight"), "by_person"),
}


def save(fit: Fit, path: FilePath) -> None:
    """Write a fit, replacing any earlier file only once the new one is whole."""
    tree = xr.DataTree() if fit.trace is None else fit.trace.copy()
    fields = {name: getattr(fit.data, name) for name in DATA_DIMS}
    tree[f"{KEY}/data"] = xr.Dataset(
        {name: (DATA_DIMS[name], np.asarray(v)) for name, v in fields.items() if v is not None}
    )
    by_row = {"p_rapid": fit.p_rapid, "p_rapid_blind": fit.p_rapid_blind}
    tree[f"{KEY}/responses"] = xr.Dataset(
        {k: ("row", v) for k, v in by_row.items() if v is not None}
    )
    tables = {"items": fit.items, "persons": fit.persons}
    if fit.population is not None:
        tables["population"] = fit.population.reset_index()
    if fit.data.person_columns is not None:
        tables["person_columns"] = fit.data.person_columns
    for name, table in tables.items():
        columns = enumerate(table.items())
        tree[f"{KEY}/{name}"] = xr.Dataset({_variable(k, n): _stored(v) for k, (n, v) in columns})
    header = {
        "format": FORMAT,
        "version": __version__,
        "loglik": fit.loglik,
        "convergence": asdict(fit.convergence),
        "settings": dict(fit.settings),
        "columns": {name: list(table.columns) for name, table in tables.items()},
    }
    tree.attrs = {KEY: json.dumps(header)}
    target = Path(path)
    with staged(target.parent) as scratch:
        # Through memory, because HDF5 does not survive a full disk.
        (scratch / target.name).write_bytes(tree.to_netcdf(engine="h5netcdf"))


def _variable(place: int, column: str) -> str:
    """netCDF refuses many names that a column may have."""
    return (
        column
        if column.isidentifier() and column.isascii() and column != "row"
        else f"{place}_column"
    )


def _stored(column: pd.Series) -> tuple[str, np.ndarray]:
    return "row", (column if column.dtype.kind in "biuf" else column.fillna("")).to_numpy()


def load(path: FilePath) -> Fit:
    """Read a fit that `Fit.save` wrote."""
    file = Path(path).expanduser()
    if not file.is_file():
        raise FileNotFoundError(2, "No such file", str(path))
    try:
        tree = xr.load_datatree(file, engine="h5netcdf")
        header = json.loads(tree.attrs[KEY])
        if header["format"] <= FORMAT:
            return _restore(tree, header)
    except (OSError, KeyError, ValueError, TypeError, RuntimeError) as error:
        raise InputError(f"{path} is not a bayes_rg fit, or is damaged ({error}).") from error
    raise InputError(
        f"{path} was saved by bayes_rg {header['version']} in format {header['format']}. "
        f"This is {__version__}, which reads formats up to {FORMAT}; upgrade to open it."
    )


def _values(variable: xr.DataArray) -> np.ndarray:
    values = variable.to_numpy()
    return values.astype(object) if values.dtype.kind in "UT" else values


def _restore(tree: xr.DataTree, header: dict[str, Any]) -> Fit:
    stored = tree[KEY].children
    fields: dict[str, Any] = {str(k): _values(v) for k, v in stored["data"].data_vars.items()}
    person_ids = pd.Index(fields.pop("person_ids"), name="id")
    item_ids = pd.Index(fields.pop("item_ids"), name="item")

    def table(name: str, index: pd.Index | None = None) -> pd.DataFrame:
        group = stored[name].data_vars
        columns = {
            n: _values(group[_variable(k, n)]) for k, n in enumerate(header["columns"][name])
        }
        return pd.DataFrame(columns, index).replace("", np.nan)

    if "person_columns" in stored:
        fields["person_columns"] = table("person_columns", person_ids)
    trace = tree.drop_nodes(KEY)
    trace.attrs = {}
    verdict = {k: tuple(v) if isinstance(v, list) else v for k, v in header["convergence"].items()}
    return Fit(
        data=Responses(person_ids, item_ids, **fields),
        items=table("items", item_ids),
        persons=table("persons", person_ids),
        trace=trace if trace.children else None,
        loglik=header["loglik"],
        convergence=Convergence(**verdict),  # type: ignore[arg-type]
        settings=header["settings"],
        population=table("population").set_index("parameter") if "population" in stored else None,
        **{str(name): _values(values) for name, values in stored["responses"].data_vars.items()},
    )
