"""Figures of a `Comparison`. Each function returns a matplotlib Figure."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from bayes_rg.diagnostics.comparison import MIXTURE, Comparison
from bayes_rg.errors import InputError, choose
from bayes_rg.report.plots import BLUE, GREY, ORANGE, against, cautioned, panels

MOST_ITEMS = 15
PARTS = {
    "both": ("Both", GREY),
    "mixture_only": ("Mixture only", BLUE),
    "threshold_only": ("Threshold only", ORANGE),
}


def _panels(comparison: Comparison, *labels: tuple[str, str, str]) -> tuple[Figure, list[Axes]]:
    figure, axes = panels(*labels)
    return cautioned(figure, comparison.converged), list(axes)


def _threshold(comparison: Comparison, name: str | None) -> str:
    known = comparison.summary.index[1:]
    return choose("threshold", known[0] if name is None else name, known)


def _bars(ax: Axes, table: pd.DataFrame, labels: dict[str, str]) -> None:
    """Shares by method, side by side."""
    height, places = 0.8 / len(labels), np.arange(len(table))
    for k, (column, label) in enumerate(labels.items()):
        ax.barh(places + k * height, table[column], height, color=(BLUE, ORANGE)[k], label=label)
    ax.set_yticks(places + 0.4 - height / 2, table.index)
    ax.invert_yaxis()
    ax.xaxis.set_major_formatter(PercentFormatter(1.0))
    ax.xaxis.set_major_locator(MaxNLocator(4))
    if len(labels) > 1:
        ax.legend(
            frameon=False, fontsize=8, ncols=2, loc="upper center", bbox_to_anchor=(0.5, -0.1)
        )


def plot_agreement(comparison: Comparison) -> Figure:
    """By method: the share flagged, its accuracy, kappa, and errors as the mixture sees them."""
    titles = ("Answers flagged", "Their accuracy", "Kappa with the mixture", "Errors per guess")
    figure, axes = _panels(comparison, *((title, "", "") for title in titles))
    for ax, column in zip(axes, ("share_flagged", "flagged_accuracy", "kappa"), strict=False):
        _bars(ax, comparison.summary, {column: ""})
    _bars(axes[3], comparison.summary, {"under": "Missed", "over": "Over-flagged"})
    axes[1].axvline(comparison.validity.chance, color="black", linestyle=":")
    axes[2].xaxis.set_major_formatter("{x:.1f}")
    for ax in axes[1:]:
        ax.tick_params(labelleft=False)
    return figure


def plot_disagreement(comparison: Comparison, threshold: str | None = None) -> Figure:
    """Where a threshold, by default the first, and the mixture differ: time, item and person."""
    name = _threshold(comparison, threshold)
    figure, (times, items, people) = _panels(
        comparison,
        (f"{name} and the mixture, by time", "Seconds", "Answers flagged"),
        ("Items with most disagreement", "", "Answers flagged"),
        ("By person", f"Flagged by {name}", "Flagged by the mixture"),
    )
    by_time, by_item = comparison.by_time.loc[name], comparison.by_item.loc[name]
    worst = (by_item["mixture_only"] + by_item["threshold_only"]).nlargest(MOST_ITEMS).index
    for ax, table in ((times, by_time[by_time["n"] > 0]), (items, by_item.loc[worst])):
        base = np.zeros(len(table))
        for column, (label, colour) in PARTS.items():
            ax.bar(range(len(table)), table[column], bottom=base, color=colour, label=label)
            base += table[column]
        ax.set_xticks(range(len(table)), table.index, rotation=90, fontsize=8, parse_math=False)
    times.legend(frameon=False, fontsize=8)
    person = comparison.by_person.loc[name]
    both = person["both"]
    against(people, both + person["threshold_only"], both + person["mixture_only"])
    return figure


def plot_score_effects(comparison: Comparison, threshold: str | None = None) -> Figure:
    """The mixture's scores against a threshold's, for people whom either flags."""
    name = _threshold(comparison, threshold)
    flagged = comparison.by_person.loc[name, list(PARTS)].sum(axis=1) > 0
    scores = comparison.scores[flagged]
    figure, axes = _panels(
        comparison,
        ("Answers alone", f"Score under {name}", "Mixture's theta_alone"),
        ("Also using speed and propensity", f"Score under {name}", "Mixture's theta"),
    )
    for ax, column in zip(axes, ("mixture, alone", MIXTURE), strict=True):
        against(ax, scores[name], scores[column])
    return figure


def plot_truth(comparison: Comparison) -> Figure:
    """Sensitivity and precision by method, and the calibration of p_rapid."""
    if comparison.calibration is None:
        raise InputError("plot_truth needs a comparison made with truth=.")
    figure, (rates, calibration) = _panels(
        comparison, ("Against the truth", "", ""), ("Calibration", "p_rapid", "True guesses")
    )
    _bars(rates, comparison.summary, {"sensitivity": "Sensitivity", "precision": "Precision"})
    against(calibration, comparison.calibration["expected"], comparison.calibration["observed"])
    return figure
