"""bayes_rg.run_study: a simulation study, the same from Python and from the command line."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from bayes_rg.errors import count
from bayes_rg.files import FilePath, require_writable
from bayes_rg.progress import progress_bar
from bayes_rg.replication.design import Study
from bayes_rg.replication.runner import run
from bayes_rg.replication.tables import Replications, tabulate
from bayes_rg.report.findings import Finding
from bayes_rg.report.output import write_folder
from bayes_rg.studies.catalogue import adjusted, built_in, load_study
from bayes_rg.version import __version__

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True, eq=False, repr=False)
class StudyResult(Replications):
    """What `run_study` returns. `tables` holds a built-in study's further tables, by name."""

    tables: Mapping[str, pd.DataFrame]

    def _findings(self) -> list[Finding]:
        study, cells = self.study, self.conditions
        size = f"{count(len(study.conditions), 'condition')} x {study.replications:,} replications"
        found = [Finding(f"{study.name}: {size}, from seed {study.seed}.")]
        if len(self.errors):
            text = f"{count(len(self.errors), 'replication')} raised an error and gave no result"
            found.append(Finding(f"{text}. The first: {self.errors['error'].iloc[0]}", True))
        if failed := int((~self.replications["converged"]).sum()):
            worst = cells.loc[cells["n_failed"].idxmax()]
            where = ", ".join(f"{name} {worst[name]}" for name in self.labels)
            text = (
                f"{failed:,} of {count(len(self.replications), 'fit')} did not converge and are "
                f"left out of the means. The most in one cell is {worst['n_failed']} ({where})."
            )
            found.append(Finding(text, True))
        return found if len(found) > 1 else [*found, Finding("No replication failed.")]

    def figures(self) -> dict[str, "Figure"]:
        """The report's figures, by caption."""
        from bayes_rg.report.study_plots import study_figures

        return study_figures(self, self.study.name if built_in(self.study) else None)

    def to_html(self) -> str:
        """The report page."""
        from bayes_rg.report.page import render_page

        identity = self.study.identity()
        settings = {
            "bayes_rg": __version__,
            **{name: ", ".join(map(str, levels)) for name, levels in identity["factors"]},
            **{name: str(v) for name, v in identity["settings"].items() if v is not None},
        }
        return render_page("study.html", settings, result=self, findings=self._findings())

    def save(self, folder: FilePath) -> list[Path]:
        """Write each table as CSV, the conditions as netCDF too, and report.html."""
        own = {name: getattr(self, name) for name in ("conditions", "replications", "errors")}
        tables = {f"{name}.csv": table for name, table in (own | dict(self.tables)).items()}
        others = {"conditions.nc": self.to_xarray(), "report.html": self.to_html()}
        return write_folder(folder, {**tables, **others})

    def __repr__(self) -> str:
        return "\n".join(f"- {finding.text}" for finding in self._findings())


def run_study(
    study: Study | FilePath,
    replications: int | None = None,
    *,
    out: FilePath | None = None,
    seed: int | None = None,
    cores: int | None = None,
    cluster: Any = None,
    progress: bool = True,
    **changes: Any,
) -> StudyResult:
    """Replicate a design in each of its conditions.

    Parameters
    ----------
    study
        A `Study`, the name of a built-in one, or a TOML file.
    replications, seed
        In place of the study's own.
    out
        A folder for the results. Each replication is saved there as it ends, and a run with the
        same design carries on from those.
    cores, cluster
        By default every core of this machine. `cluster` is a Dask scheduler's address, a Dask
        cluster or client, or "local". Results depend on neither.
    **changes
        Other levels for factors, or other values for settings, such as `items=`.

    Examples
    --------
    >>> result = run_study("doebler", 5, cores=1, model="Rasch", error_variance=0.5, pool_size=500)
    >>> result.to_xarray()["slope"].dims
    ('model', 'error_variance', 'pool_size', 'estimator', 'test_length')
    """
    design = adjusted(study, changes) if isinstance(study, Study) else load_study(study, **changes)
    given = {"replications": replications, "seed": seed}
    design = replace(design, **{k: v for k, v in given.items() if v is not None})  # type: ignore[arg-type]
    folder = None if out is None else Path(out).expanduser()
    if folder is not None:
        require_writable(folder)
    records = run(design, folder, cores, cluster, progress)
    with progress_bar("summarising", progress):
        found, more = tabulate(design, records), getattr(built_in(design), "tables", None)
        result = StudyResult(**vars(found), tables=more(found) if more else {})
        if folder is not None:
            result.save(folder)
    return result
