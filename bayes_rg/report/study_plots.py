"""Figures of studies: one that suits any design, and those of the two papers."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from bayes_rg.cat.bias import expected_bias
from bayes_rg.cat.generators import difficulty_distribution
from bayes_rg.errors import choose
from bayes_rg.replication.tables import MC_ERROR, Replications
from bayes_rg.report.plots import BLUE, COLOURS, GREY, ORANGE, panels
from bayes_rg.studies.adaptive_design import ABILITIES, BIAS_AT

MOST_OUTCOMES = 8
RIDGES = {
    "bias_a": "Bias in a",
    "bias_b": "Bias in b",
    "bias_theta_rg": "Bias in the guessers' ability",
    "bias_theta_non_rg": "Bias in the others' ability",
}
# The cell of Doebler's design from which each figure varies one or two factors.
BASE = {"model": "Rasch", "error_variance": 0.5, "pool_size": 1000, "test_length": 50}


def plot_effects(results: Replications, outcome: str) -> Figure:
    """An outcome's mean at each level of each label, with 95% Monte Carlo intervals."""
    outcome, rows = choose("outcome", outcome, results.outcomes), results.converged
    varied = [name for name in results.labels if rows[name].nunique() > 1] or results.labels[:1]
    figure, axes = panels(*(("", name, "") for name in varied))
    for ax, name in zip(axes, varied, strict=True):
        each = rows.groupby([name, "replication"], sort=False)[outcome].mean()
        found = each.groupby(name, sort=False).agg(["mean", "sem"])
        ax.errorbar(
            found.index.astype(str), found["mean"], 1.96 * found["sem"], fmt="o", color=BLUE
        )
        ax.set_xlim(-0.5, len(found) - 0.5)
        if sum(len(str(level)) for level in found.index) > 70 / len(varied):
            ax.tick_params("x", labelrotation=40)
        if ax is not axes[0]:
            ax.sharey(axes[0])
            ax.tick_params(labelleft=False)
    axes[0].set_ylabel(outcome)
    axes[0].autoscale(axis="y")
    return figure


def plot_ridges(results: Replications, outcome: str) -> Figure:
    """Rios's ridgelines: replications by impact and misclassification, with their medians."""
    from scipy.ndimage import gaussian_filter1d

    rows, impacts = results.converged, results.study.factors["impact"]
    kind = rows["misclassification"] + " " + rows["rate"].map("{:.0%}".format)
    kind = kind.where(rows["model"] == "em-irt", "3PL")
    names = sorted(kind.unique(), key=lambda name: (name != "3PL", name))
    low, high = rows[outcome].quantile([0.002, 0.998])
    edges = np.linspace(low - 0.1 * (high - low) - 1e-6, high + 0.1 * (high - low), 201)
    figure, axes = panels(*((f"Impact {k:g}", RIDGES.get(outcome, outcome), "") for k in impacts))
    for ax, impact in zip(axes, impacts, strict=True):
        for height, name in enumerate(names):
            values = rows.loc[(kind == name) & (rows["impact"] == impact), outcome]
            density = gaussian_filter1d(np.histogram(values, edges)[0].astype(float), 2.5)
            colour = GREY if name == "3PL" else ORANGE if name.startswith("under") else BLUE
            top = height + 0.9 * density / max(density.max(), 1e-9)
            ax.fill_between((edges[1:] + edges[:-1]) / 2, height, top, color=colour, alpha=0.75)
            ax.vlines(values.median(), height, height + 0.9, color="black", linewidth=0.8)
        ax.set_yticks(range(len(names)), names if ax is axes[0] else [""] * len(names))
        ax.axvline(0, color=GREY, linewidth=1, linestyle=":")
    return figure


def plot_expected_bias(variances: Sequence[float] = (0.1, 0.25, 0.5)) -> Figure:
    """Doebler's Figures 2 and 3: equation 7 on a normal and a skew-normal pool, and the pools."""
    shapes, y = ("normal", "skew-normal"), np.linspace(-3, 3, 31)
    titles = [(f"{shape.capitalize()} pool", "Estimate", "Expected bias") for shape in shapes]
    figure, axes = panels(*titles, ("The pools", "Difficulty", "Density"))
    for ax, shape, colour in zip(axes, shapes, COLOURS, strict=False):
        for variance, own in zip(variances, COLOURS, strict=False):
            ax.plot(y, expected_bias(y, shape, variance**0.5), color=own, label=f"{variance:g}")
        x = np.linspace(-3, 3, 201)
        axes[2].plot(x, difficulty_distribution(shape).pdf(x), color=colour, label=shape)
    axes[1].sharey(axes[0])
    axes[0].autoscale()
    axes[0].legend(title="Error variance")
    axes[2].legend()
    return figure


def _bias_lines(ax: Axes, cells: pd.DataFrame, varied: str, fixed: dict[str, Any]) -> None:
    for name, level in fixed.items():
        if name != varied:
            cells = cells[cells[name] == level]
    for colour, (_, row) in zip(COLOURS * 4, cells.iterrows(), strict=False):
        errors = row[[name + MC_ERROR for name in BIAS_AT]].astype(float)
        bias = row[list(BIAS_AT)].astype(float)
        ax.errorbar(ABILITIES, bias, 1.96 * errors, color=colour, label=str(row[varied]))
    ax.axhline(0, color=GREY, linewidth=1, linestyle=":")
    ax.legend(title=varied.replace("_", " "), fontsize=8, title_fontsize=8)


def _doebler_figures(results: Replications) -> Iterator[tuple[str, Figure]]:
    cells = results.conditions
    base = {k: v if (cells[k] == v).any() else cells[k].iloc[-1] for k, v in BASE.items()}
    where = ", ".join(f"{name.replace('_', ' ')} {level}" for name, level in base.items())
    yield "Figures 2 and 3: the expected bias", plot_expected_bias()
    by_model = [(str(k), "estimator", {"model": k}) for k in results.study.factors["model"]]
    layouts: dict[str, list[tuple[str, str, dict[str, Any]]]] = {
        "Figure 4: by estimator and model": [*by_model, ("MAP", "model", {"estimator": "MAP"})]
    }
    for number, varied in enumerate(("error_variance", "test_length", "pool_size"), 5):
        title = f"Figure {number}: by {varied.replace('_', ' ')}"
        layouts[title] = [(name, varied, {"estimator": name}) for name in ("WML", "MAP")]
    for title, layout in layouts.items():
        figure, axes = panels(*((name, "True ability", "") for name, _, _ in layout))
        axes[0].set_ylabel("Bias")
        for ax, (_, varied, fixed) in zip(axes, layout, strict=True):
            _bias_lines(ax, cells, varied, base | fixed)
        limit = max(np.abs(ax.get_ylim()).max() for ax in axes)
        for ax in axes:
            ax.set_ylim(-limit, limit)
        yield f"{title} (otherwise {where})", figure


def study_figures(results: Replications, paper: str | None) -> dict[str, Figure]:
    """By caption: the figures of a paper's own study, or else the effects on the first outcomes."""
    if results.converged.empty:
        return {}
    if paper == "rios":
        return {title: plot_ridges(results, outcome) for outcome, title in RIDGES.items()}
    if paper == "doebler":
        return dict(_doebler_figures(results))
    shown = [name for name in results.outcomes if name not in BIAS_AT][:MOST_OUTCOMES]
    return {f"Mean {name} by level": plot_effects(results, name) for name in shown}
