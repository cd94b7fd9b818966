"""The self-contained HTML report."""

from base64 import b64encode
from collections.abc import Iterator, Mapping
from io import BytesIO
from typing import Any

import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined
from matplotlib import rc_context
from matplotlib.figure import Figure

from bayes_rg.diagnostics.effects import Effects
from bayes_rg.diagnostics.predictive import MEANINGS, Checks
from bayes_rg.report import cat_plots, check_plots, comparison_plots, histograms, plots
from bayes_rg.report.findings import list_findings

FIGURES = vars(plots) | vars(cat_plots) | vars(check_plots) | vars(comparison_plots)


def render(effects: Effects, checks: Mapping[str, Checks]) -> str:
    """The page of an analysis."""
    flags = effects.flags
    timed = flags is not None and effects.data.timed.any()
    return render_page(
        "analysis.html",
        effects.settings,
        effects=effects,
        checks=checks,
        meanings=MEANINGS,
        findings=list_findings(effects),
        item_histograms=histograms.item_histograms(flags) if flags and timed else [],
        box=(histograms.WIDTH, histograms.HEIGHT),
    )


def render_page(template: str, settings: Mapping[str, Any], **values: Any) -> str:
    """A page with no scripts and no links to other files."""
    environment = Environment(
        loader=PackageLoader("bayes_rg.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"png": _png, "cell": _cell}
    page = environment.get_template(template)
    with rc_context({"text.parse_math": False}):  # labels are text, dollar signs and all
        return page.render(plots=FIGURES, settings=list(_flatten(settings)), **values)


def _png(figure: Figure) -> str:
    buffer = BytesIO()
    figure.savefig(buffer, format="png", dpi=140, metadata={"Software": None})
    return "data:image/png;base64," + b64encode(buffer.getvalue()).decode()


def _cell(value: object, form: str) -> str:
    return "\N{EN DASH}" if pd.isna(value) else format(value, form)


def _flatten(settings: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, str]]:
    for key, value in settings.items():
        if isinstance(value, Mapping) and "dist" in value:
            terms = [f"{k} = {_short(v)}" for k, v in value.items() if k != "dist"]
            yield f"{prefix}{key}", f"{value['dist']}({', '.join(terms)})"
        elif isinstance(value, Mapping):
            yield from _flatten(value, f"{prefix}{key}: ")
        elif value is not None:
            yield f"{prefix}{key}", _short(value)


def _short(value: object) -> str:
    if isinstance(value, list):
        return "by item"
    return f"{value:.4g}" if isinstance(value, float) else str(value)
