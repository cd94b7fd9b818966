"""Figures of an analysis. Each function returns a matplotlib Figure."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from bayes_rg.diagnostics.effects import effort_by_position
from bayes_rg.guessing.flags import Flags

BLUE, ORANGE, GREY = "#2f6f9f", "#d9631e", "#8a939b"
COLOURS = (ORANGE, BLUE, "#3d8f5f", GREY, "#8a5fb0", "#b09a2f")
MOST_POINTS = 20_000


def panels(*labels: tuple[str, str, str]) -> tuple[Figure, Sequence[Axes]]:
    """A row of axes, one for each (title, x label, y label)."""
    figure = Figure(figsize=(10.5, 3.4), layout="constrained")
    axes = list(figure.subplots(1, len(labels), squeeze=False)[0])
    for ax, (title, x, y) in zip(axes, labels, strict=True):
        ax.set_title(title, loc="left", fontsize=11)
        ax.set(xlabel=x, ylabel=y)
        ax.spines[["top", "right"]].set_visible(False)
    return figure, axes


def cautioned(figure: Figure, converged: bool) -> Figure:
    """The figure, headed by a warning if its fit did not converge."""
    if not converged:
        figure.suptitle("From a fit that DID NOT CONVERGE", color=ORANGE)
    return figure


def against(ax: Axes, x: pd.Series, y: pd.Series, colour: str = BLUE) -> None:
    """A scatter plot with the line of equality. Large ones are thinned evenly."""
    step = 1 + len(x) // MOST_POINTS
    ax.plot(x[::step], y[::step], ".", color=colour, alpha=0.8 if len(x) < 200 else 0.35)
    anchor = float(x.mean()) if x.notna().any() else 0.0
    ax.axline((anchor, anchor), slope=1, color=GREY, linewidth=1, zorder=0)


def plot_effort(flags: Flags) -> Figure:
    """Response time effort by person, and the share flagged by position."""
    place = "Position" if flags.data.position is not None else "Order of the person's rows"
    figure, (people, positions) = panels(
        ("Effort by person", "Share of answers not flagged (RTE)", "People (log scale)"),
        ("Guessing by position", place, "Answers flagged"),
    )
    rte = flags.persons["rte"].dropna()
    people.hist(
        rte, np.linspace(-0.025, 1.025, 22).tolist(), color=BLUE, log=len(rte) > 0, rwidth=0.9
    )
    people.yaxis.set_major_formatter("{x:,g}")  # the report parses no maths in labels
    people.yaxis.set_minor_formatter("")
    by_position = effort_by_position(flags)
    positions.plot(by_position.index, by_position["share"], ".-", color=ORANGE)
    positions.set_ylim(bottom=0)
    positions.yaxis.set_major_formatter(PercentFormatter(1.0))
    positions.xaxis.set_major_locator(MaxNLocator(integer=True))
    return figure


def plot_item_shifts(items: pd.DataFrame) -> Figure:
    """Item parameters without against with the flagged answers."""
    titles = {"a": "Discrimination (a)", "b": "Difficulty (b)", "c": "Lower asymptote (c)"}
    shown = [name for name in titles if name == "b" or items[name].nunique() > 1]
    figure, axes = panels(*((titles[k], "All answers", "Flagged left out") for k in shown))
    for ax, name in zip(axes, shown, strict=True):
        against(ax, items[f"{name}_all"], items[name])
    return figure


def plot_score_shifts(persons: pd.DataFrame) -> Figure:
    """The scores of people with flagged answers, without against with those answers."""
    figure, (scores, shifts) = panels(
        ("Scores of people with flags", "All answers", "Flagged left out"),
        ("Change in score by effort", "Share of answers not flagged (RTE)", "Change in score"),
    )
    guessed = persons[(persons["n_rapid"] > 0) & persons["shift"].notna()]
    against(scores, guessed["theta_all"], guessed["theta"], ORANGE)
    shifts.plot(guessed["rte"], guessed["shift"], ".", color=ORANGE, alpha=0.35)
    shifts.axhline(0, color=GREY, linewidth=1)
    return figure
