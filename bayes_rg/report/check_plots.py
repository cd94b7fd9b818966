"""Figures of the checks. Each function returns a matplotlib Figure."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from bayes_rg.diagnostics.loo import Loo
from bayes_rg.diagnostics.predictive import LEVEL, MEANINGS, Checks
from bayes_rg.diagnostics.recovery import Recovery
from bayes_rg.diagnostics.sbc import Calibration
from bayes_rg.diagnostics.sensitivity import THRESHOLD
from bayes_rg.errors import InputError, choose, listing
from bayes_rg.report.plots import BLUE, GREY, ORANGE, against, cautioned, panels

SHOWN = 4
TIME = "Time, in the item's typical times"


def _band(ax: Axes, table: pd.DataFrame) -> None:
    """Observed points over the replicates' mean and 95% band."""
    text = not pd.api.types.is_numeric_dtype(table.index)
    x = np.arange(len(table)) if text else table.index.to_numpy()
    ax.fill_between(
        x, table["lower"], table["upper"], color=BLUE, alpha=0.25, linewidth=0, label="Model, 95%"
    )
    ax.plot(x, table["expected"], color=BLUE, linewidth=1)
    ax.plot(x, table["observed"], "o", color="black", markersize=3.5, label="Observed")
    if (flagged := table["flagged"].to_numpy()).any():
        ax.plot(x[flagged], table["observed"][flagged], "o", color=ORANGE, label="Flagged")
    if text:
        ax.set_xticks(x, table.index, rotation=90, fontsize=8)


def _by_item(table: pd.DataFrame, items: Sequence[Any] | None, x: str, y: str) -> Figure:
    worst = table["z"].abs().groupby("item", sort=False).max()
    names = list(worst.nlargest(SHOWN).index if items is None else items)
    if unknown := [name for name in names if name not in worst.index]:
        raise InputError(f"This fit has no item {listing(unknown)}.")
    figure, axes = panels(*(("", "", "" if k else y) for k in range(len(names))))
    for ax, name in zip(axes, names, strict=True):
        ax.set_title(f"Item {name}", loc="left", fontsize=11, parse_math=False)
        _band(ax, table.loc[name])
    figure.supxlabel(x + ("; the items that fit worst" if items is None else ""), fontsize=10)
    return figure


def plot_check(checks: Checks, check: str, items: Sequence[Any] | None = None) -> Figure:
    """One predictive check. Those by item show `items`, or the four that fit worst."""
    table, check = checks[check], choose("check", check, MEANINGS)
    if check == "items":
        figure = _by_item(
            table,
            items,
            "Fifth of the people, by their score on the other items",
            "Proportion correct",
        )
        for ax in figure.axes:
            ax.set(ylim=(0, 1.02), xticks=range(1, 6))
    elif check == "times":
        figure = _by_item(table, items, TIME, "Responses")
    elif check == "pairs":
        figure, (ratios, spread) = panels(
            ("Log odds ratio of each item pair", "Model", "Observed"),
            ("Their standardised gaps", "z", "Pairs"),
        )
        against(ratios, table["expected"], table["observed"])
        ratios.plot(
            "expected", "observed", "o", data=table[table["flagged"]], color=ORANGE, label="Flagged"
        )
        spread.hist(table["z"], 40, color=BLUE)
    elif check == "persons":
        figure, (spread, scatter) = panels(
            ("Person fit", "Predictive p-value", "People"),
            ("By ability", "Ability", "p-value (log scale)"),
        )
        spread.hist(table["p"], np.linspace(0, 1, 21).tolist(), color=BLUE, rwidth=0.9)
        scatter.scatter(
            table["theta"], table["p"], 8, np.where(table["flagged"], ORANGE, BLUE), alpha=0.5
        )
        scatter.axhline(LEVEL, color=GREY, linestyle=":")
        scatter.set_yscale("log")
    else:
        x = (
            TIME
            if check == "accuracy_by_time"
            else str(table.index.name).replace("_", " ").capitalize()
        )
        figure, (ax,) = panels(
            (
                MEANINGS[check].capitalize(),
                x,
                "People" if check == "scores" else "Proportion correct",
            )
        )
        _band(ax, table)
        ax.tick_params("x", rotation=0, labelsize=9)
    if check not in ("pairs", "persons"):
        figure.axes[0].legend(frameon=False, fontsize=8)
    return cautioned(figure, checks.converged)


def plot_loo(loo: Loo) -> Figure:
    """Each person's predictive density, and the Pareto k that says whether to trust it."""
    figure, (spread, ks) = panels(
        ("Predictive density by person", "elpd", "People"),
        ("Pareto k", "elpd", "k (unreliable above 0.7)"),
    )
    people = loo.persons
    spread.hist(people["elpd"], 40, color=BLUE)
    ks.scatter(
        people["elpd"], people["pareto_k"], 8, np.where(people["reliable"], BLUE, ORANGE), alpha=0.5
    )
    ks.axhline(0.7, color=GREY, linestyle=":")
    return cautioned(figure, loo.converged)


def plot_comparison(table: pd.DataFrame) -> Figure:
    """The result of `bayes_rg.compare`, with two standard errors either side."""
    figure, (ax,) = panels(
        ("Prediction of a new person's scores", "elpd less the best model's", "")
    )
    ax.errorbar(
        table["difference"], range(len(table)), xerr=2 * table["difference_se"], fmt="o", color=BLUE
    )
    ax.set_yticks(range(len(table)), table.index, parse_math=False)
    ax.set_ylim(len(table) - 0.5, -0.5)
    ax.axvline(0, color=GREY, linestyle=":")
    return cautioned(figure, bool(table["converged"].all()))


def plot_prior_sensitivity(table: pd.DataFrame) -> Figure:
    """The result of `bayes_rg.prior_sensitivity`, by kind of parameter."""
    figure, axes = panels(
        *((f"Sensitivity to the {part}", "", "") for part in ("prior", "likelihood"))
    )
    codes, kinds = pd.factorize(table.index.str.split("[").str[0])
    figure.set_figheight(max(3.0, 1 + 0.22 * len(kinds)))
    for ax, part in zip(axes, ("prior", "likelihood"), strict=True):
        ax.scatter(
            table[part], codes, 14, np.where(table["diagnosis"] == "", BLUE, ORANGE), alpha=0.6
        )
        ax.axvline(THRESHOLD, color=GREY, linestyle=":")
        ax.set_yticks(range(len(kinds)), kinds)
        ax.set(xlim=(0, None), ylim=(len(kinds) - 0.5, -0.5))
    return cautioned(figure, bool(table["converged"].all()))


def plot_recovery(recovery: Recovery) -> Figure:
    """Estimates against the truth, with the items' intervals."""
    parts = dict(list(recovery.values.groupby("parameter", sort=False)))
    figure, axes = panels(
        *((name, "True", "" if k else "Estimate") for k, name in enumerate(parts))
    )
    for ax, (name, own) in zip(axes, parts.items(), strict=True):
        if name != "theta":
            ax.vlines(own["true"], own["lower"], own["upper"], color=BLUE, alpha=0.35)
        against(ax, own["true"], own["estimate"])
    return cautioned(figure, recovery.converged)


def plot_calibration(calibration: Calibration) -> Figure:
    """Each parameter's ECDF of ranks less the uniform, in its band; and coverage by kind."""
    figure, (curves, bars) = panels(
        ("Ranks of the truth", "Rank", "ECDF less uniform"), ("Coverage of 90% intervals", "", "")
    )
    x, band, summary = np.linspace(0, 1, 101), calibration.band, calibration.summary
    curves.axhspan(-band, band, color=GREY, alpha=0.15)
    for gap in (calibration.ranks.to_numpy().T[:, :, None] <= x).mean(axis=1) - x:
        curves.plot(
            x, gap, color=ORANGE if np.abs(gap).max() > band else BLUE, alpha=0.35, linewidth=1
        )
    bars.axvspan(0.85, 0.95, color=GREY, alpha=0.15)
    bars.plot(summary["coverage"], summary.index, "o", color=BLUE)
    bars.tick_params("y", labelsize=8)
    return figure
