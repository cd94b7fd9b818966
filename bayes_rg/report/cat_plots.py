"""Figures of adaptive tests. Each takes a `Run`, or several by name."""

from collections.abc import Mapping

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from bayes_rg.cat.results import Run
from bayes_rg.report.plots import BLUE, COLOURS, GREY, cautioned, panels

type Runs = Run | Mapping[str, Run]


def _by_ability(runs: Runs, titles: Mapping[str, str], targets: Mapping[str, float]) -> Figure:
    named = {"": runs} if isinstance(runs, Run) else runs
    figure, axes = panels(*((title, "True ability", "") for title in titles.values()))
    for k, (name, run) in enumerate(named.items()):
        table = run.by_ability
        for ax, column in zip(axes, titles, strict=True):
            ax.plot(table[column], ".-", color=COLOURS[k % len(COLOURS)], label=name)
    for ax, column in zip(axes, titles, strict=True):
        if column in targets:
            ax.axhline(targets[column], color=GREY, linewidth=1, linestyle=":", zorder=0)
        else:
            ax.set_ylim(0, 1.1 * ax.get_ylim()[1])
        if column == "coverage":
            ax.yaxis.set_major_formatter(PercentFormatter(1.0))
    if len(named) > 1:
        figure.legend(handles=axes[0].lines[: len(named)], loc="outside lower center", ncols=4)
    return cautioned(figure, all(run.converged for run in named.values()))


def plot_cat_accuracy(runs: Runs) -> Figure:
    """Bias, RMSE and coverage by true ability."""
    titles = {"bias": "Bias", "rmse": "RMSE", "coverage": "Coverage of 95% intervals"}
    return _by_ability(runs, titles, {"bias": 0.0, "coverage": 0.95})


def plot_cat_precision(runs: Runs) -> Figure:
    """The mean standard error and the test's length by true ability."""
    return _by_ability(runs, {"mean_se": "Mean standard error", "length": "Mean length"}, {})


def plot_exposure(run: Run) -> Figure:
    """How often each item was given, by rank and by difficulty."""
    figure, axes = panels(
        ("Exposure by item", "Items, most used first", "Share of tests"),
        ("Exposure by difficulty", "Difficulty", "Share of tests"),
    )
    rates = run.exposure["rate"]
    axes[0].stairs(np.sort(rates)[::-1], fill=True, color=BLUE)
    axes[1].plot(run.exposure["b"], rates, ".", color=BLUE, alpha=0.5)
    for ax in axes:
        ax.yaxis.set_major_formatter(PercentFormatter(1.0))
    return cautioned(figure, run.converged)
