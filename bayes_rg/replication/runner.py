"""Running a study's replications, on this machine's cores or on a Dask cluster."""

import warnings
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import joblib
import numpy as np
import pandas as pd

from bayes_rg.core.threads import all_cores, one_blas_thread
from bayes_rg.errors import ConvergenceWarning, DataWarning, InputError, require_whole
from bayes_rg.progress import progress_bar
from bayes_rg.replication.design import Level, Study
from bayes_rg.replication.journal import Record, journal

# If this many replications fail before any succeeds, the design is at fault and the run stops.
PATIENCE = 20


def run(
    study: Study, folder: Path | None, cores: int | None, cluster: Any, progress: bool
) -> list[Record]:
    """A record of every replication, in order. Those in the folder's journal are not run again."""
    if cores is not None:
        require_whole("cores", cores, 1)
    conditions = study.conditions
    wanted = [(k, r) for r in range(study.replications) for k in range(len(conditions))]
    with journal(folder, study.identity() if folder else {}) as (records, add):
        done = {(record["condition"], record["replication"]) for record in records}
        pending = [task for task in wanted if task not in done]
        jobs = (joblib.delayed(_replicate)(study, conditions[k], k, r) for k, r in pending)
        held: list[Record] = []
        with progress_bar(study.name, progress) as advance, _workers(cores, cluster) as parallel:
            for finished, record in enumerate(parallel(jobs), len(wanted) - len(pending) + 1):
                held.append(record)
                if records or "rows" in record:
                    while held:
                        add(held.pop())
                elif len(held) == min(PATIENCE, len(pending)):
                    raise InputError(
                        f"Every replication so far failed. In {conditions[held[0]['condition']]}: "
                        f"{held[0]['error']}"
                    )
                advance(finished, len(wanted))
    found = {(record["condition"], record["replication"]): record for record in records}
    return [found[task] for task in sorted(wanted)]


@contextmanager
def _workers(cores: int | None, cluster: Any) -> Iterator[joblib.Parallel]:
    with ExitStack() as stack:
        stack.enter_context(warnings.catch_warnings())
        warnings.filterwarnings("ignore", module="joblib")  # its note on tasks left at a stop
        if cluster is not None:
            client = _client(cluster, cores, stack)
            stack.enter_context(joblib.parallel_config(backend="dask", client=client))
        n_jobs = -1 if cluster is not None else cores or all_cores()
        yield stack.enter_context(joblib.Parallel(n_jobs, return_as="generator_unordered"))


def _client(cluster: Any, cores: int | None, stack: ExitStack) -> Any:
    try:
        from distributed import Client
    except ImportError:
        raise InputError("A cluster needs Dask: pip install 'bayes_rg[cluster]'.") from None
    if isinstance(cluster, Client):
        return cluster
    if cluster != "local":
        return stack.enter_context(Client(cluster))
    options = {"threads_per_worker": 1, "dashboard_address": None, "host": "127.0.0.1"}
    return stack.enter_context(Client(n_workers=cores or all_cores(), **options))


def _replicate(study: Study, condition: Mapping[str, Level], k: int, replication: int) -> Record:
    record: Record = {"condition": k, "replication": replication}
    try:
        with one_blas_thread(), warnings.catch_warnings():
            for counted in (ConvergenceWarning, DataWarning):
                warnings.simplefilter("ignore", counted)
            result = study.function(
                study.stream(condition, replication), **condition, **study.settings
            )
        return record | {"rows": _columns(result, condition)}
    except Exception as error:
        return record | {"error": f"{type(error).__name__}: {error}"}


def _columns(result: Any, condition: Mapping[str, Level]) -> dict[str, list[Any]]:
    """A function's result as plain lists by column."""
    if isinstance(result, pd.DataFrame):
        result = result.reset_index([name for name in result.index.names if name]).to_dict(
            "records"
        )
    rows = [result] if isinstance(result, Mapping | pd.Series) else result
    if not (isinstance(rows, list) and rows and all(hasattr(row, "keys") for row in rows)):
        raise InputError(f"The function must return a mapping, or rows of them, not {result!r}.")
    columns: dict[str, list[Any]] = {}
    for name in dict.fromkeys(name for row in rows for name in row.keys()):  # noqa: SIM118
        values = [row.get(name) for row in rows]
        columns[str(name)] = values = [v.item() if isinstance(v, np.generic) else v for v in values]
        if name in (*condition, "replication", "n_converged", "n_failed"):
            raise InputError(f"A result cannot be named {name!r}, which the tables use.")
        if not all(isinstance(value, str | int | float | None) for value in values):
            raise InputError(f"The result {name!r} must be one number or text, not {values[0]!r}.")
    return columns
