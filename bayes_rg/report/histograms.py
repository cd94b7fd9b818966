"""Each item's time histogram, as coordinates for the page's inline SVG.

A test can have thousands of items, and matplotlib takes a twentieth of a second for each.
"""

import re
from dataclasses import dataclass

import numpy as np

from bayes_rg.guessing.flags import Flags

WIDTH, HEIGHT, BINS = 180, 80, 30
# Accuracy is drawn over runs of bins that hold at least this many answers.
FEWEST_FOR_ACCURACY = 12
TICKS = (0.01, 0.1, 0.3, 1, 3, 10, 30, 100, 300, 1000, 10_000, 100_000)


@dataclass(frozen=True)
class Histogram:
    """SVG paths and positions, in a box of WIDTH by HEIGHT, on a log time axis."""

    item: str
    caption: str
    fallback: str
    bars: str
    flagged_bars: str
    accuracy: list[tuple[float, float]]
    threshold: float | None
    chance: float | None
    ticks: list[tuple[float, str]]


def item_histograms(flags: Flags) -> list[Histogram]:
    """A histogram for each item, in natural order of names, all on one time axis."""
    data = flags.data
    rt, timed = data.need_times("A histogram"), data.answered & data.timed
    if not timed.any():
        return []
    low, high = np.log(np.quantile(rt[timed], [0.0005, 0.9995])) + np.array([-0.1, 0.1])

    def across(seconds: np.ndarray | float) -> np.ndarray:
        return np.clip((np.log(np.maximum(seconds, 1e-9)) - low) / (high - low), 0, 1 - 1e-9)

    ticks = [
        (round(WIDTH * float(across(t)), 1), f"{t:g}") for t in TICKS if low < np.log(t) < high
    ]
    drawn = []
    for j, (rows, item) in enumerate(
        zip(data.item_rows(timed), flags.items.itertuples(), strict=True)
    ):
        bins = (across(rt[rows]) * BINS).astype(int)
        counts = np.bincount(bins, minlength=BINS)
        tallest = int(counts.max())
        has_threshold = not np.isnan(item.threshold)
        caption = f"{1 - item.rtf:.1%} flagged" if item.n_classified else "no timed answers"
        drawn.append(
            Histogram(
                item=str(item.Index),
                caption=f"{item.threshold:.1f} s, {caption}" if has_threshold else caption,
                fallback=item.fallback,
                bars=_bars(counts, tallest),
                flagged_bars=_bars(np.bincount(bins, flags.rapid[rows], BINS), tallest),
                accuracy=_accuracy(counts, np.bincount(bins, data.resp[rows], BINS)),
                threshold=round(WIDTH * float(across(item.threshold)), 1)
                if has_threshold
                else None,
                chance=None if data.chance is None else round(HEIGHT * (1 - data.chance[j]), 1),
                ticks=ticks,
            )
        )
    return sorted(drawn, key=lambda one: re.sub(r"\d+", lambda n: n[0].zfill(20), one.item))


def _bars(counts: np.ndarray, tallest: int) -> str:
    """Heights go by the square root of the count, so that a few guesses can be seen."""
    step, heights = WIDTH / BINS, HEIGHT * np.sqrt(counts / max(tallest, 1))
    return "".join(
        f"M{k * step:g} {HEIGHT}v-{heights[k]:.1f}h{step - 0.5:g}V{HEIGHT}z"
        for k in np.flatnonzero(counts)
    )


def _accuracy(counts: np.ndarray, correct: np.ndarray) -> list[tuple[float, float]]:
    points, n, right, place = [], 0.0, 0.0, 0.0
    for k in range(BINS):
        n, right, place = n + counts[k], right + correct[k], place + counts[k] * (k + 0.5)
        if n >= FEWEST_FOR_ACCURACY:
            points.append((round(WIDTH * place / n / BINS, 1), round(HEIGHT * (1 - right / n), 1)))
            n = right = place = 0.0
    return points
