"""Time thresholds for each item. A response is rapid if its time is below the threshold."""

import math

import numpy as np

from bayes_rg.core.compiled import Floats, kernel
from bayes_rg.data.responses import Responses, ratio

# An estimated threshold is implausible beyond this many seconds, or beyond this share of the
# median of the slower times: what it flags is then not clearly faster than solving.
LONGEST_SECONDS = 20.0
LARGEST_SHARE = 0.5
FEWEST_FOR_MIXTURE = 30
BINS = 200

# A threshold, or NaN with the reason that there is none.
type Estimate = tuple[float, str]


def normative(data: Responses, percent: float, cap: float) -> Floats:
    """`percent` of each item's mean time, at most `cap` seconds."""
    times = np.where(data.timed, data.need_times("A threshold"), 0.0)
    return np.minimum(ratio(data.by_item(times), data.by_item(data.timed)) * percent / 100, cap)


def cump(times: Floats, correct: Floats, chance: float) -> Estimate:
    """Just above the last time at which cumulative accuracy is at or below chance."""
    if not len(times):
        return math.nan, "no timed answers"
    distinct, group = np.unique(times, return_inverse=True)
    answers, right = np.bincount(group).cumsum(), np.bincount(group, correct).cumsum()
    at_chance = np.flatnonzero(right <= chance * answers + 1e-9)
    if not len(at_chance):
        return math.nan, "cumulative accuracy is always above chance"
    if at_chance[-1] == len(distinct) - 1:
        return math.nan, "accuracy over all times is not above chance"
    return _if_plausible(math.nextafter(distinct[at_chance[-1]], math.inf), times)


def lognormal(times: Floats) -> Estimate:
    """The lowest density of log time between the modes of a two-lognormal mixture."""
    if len(times) < FEWEST_FOR_MIXTURE:
        return math.nan, f"fewer than {FEWEST_FOR_MIXTURE} times"
    logs = np.log(times)
    if logs.std() < 1e-6:
        return math.nan, "the times have one mode"
    counts, edges = np.histogram(logs, BINS)
    filled = counts > 0
    centres = np.histogram(logs, edges, weights=logs)[0][filled] / counts[filled]
    sizes = counts[filled].astype(float)
    cuts = np.quantile(logs, [0.02, 0.1, 0.4])
    loglik, parts = max((_two_normals(centres, sizes, cut) for cut in cuts), key=lambda fit: fit[0])
    weight, mean, sd = parts
    single = -len(logs) * (0.5 + math.log(np.sqrt(np.cov(centres, fweights=sizes, ddof=0))))
    if loglik - single < 1.5 * math.log(len(logs)):  # BIC, for three more parameters
        return math.nan, "the times have one mode"
    between = np.linspace(mean.min(), mean.max(), 2001)
    density = (weight / sd * np.exp(-0.5 * ((between[:, None] - mean) / sd) ** 2)).sum(axis=1)
    dips = np.flatnonzero((density[1:-1] < density[:-2]) & (density[1:-1] <= density[2:]))
    if not len(dips):
        return math.nan, "the times have one mode"
    return _if_plausible(math.exp(between[dips[0] + 1]), times)


def _if_plausible(threshold: float, times: Floats) -> Estimate:
    slower = times[times >= threshold]
    if (
        not len(slower)
        or threshold > min(LONGEST_SECONDS, LARGEST_SHARE * np.median(slower)) + 1e-9
    ):
        return math.nan, f"{threshold:.1f} s is too slow to be rapid"
    return threshold, ""


@kernel
def _two_normals(x: Floats, sizes: Floats, cut: float) -> tuple[float, Floats]:
    """EM from a split at `cut`: the log-likelihood, and rows of weights, means and SDs."""
    member = np.empty((2, len(x)))
    n_times = 0.0
    for n in range(len(x)):
        member[0, n], member[1, n] = (0.999, 0.001) if x[n] <= cut else (0.001, 0.999)
        n_times += sizes[n]
    parts, loglik = np.empty((3, 2)), -math.inf
    for _ in range(500):
        for k in range(2):
            mass, first, second = 1e-12, 0.0, 0.0
            for n in range(len(x)):
                share = member[k, n] * sizes[n]
                mass, first, second = mass + share, first + share * x[n], second + share * x[n] ** 2
            weight, mean = mass / n_times, first / mass
            # The floor keeps a component from collapsing onto tied or outlying times.
            sd = math.sqrt(max(second / mass - mean**2, 0.15**2))
            parts[0, k], parts[1, k], parts[2, k] = weight, mean, sd
            for n in range(len(x)):
                member[k, n] = weight / sd * math.exp(-0.5 * ((x[n] - mean) / sd) ** 2) + 1e-300
        before, loglik = loglik, 0.0
        for n in range(len(x)):
            total = member[0, n] + member[1, n]
            member[0, n], member[1, n] = member[0, n] / total, member[1, n] / total
            loglik += sizes[n] * math.log(total)
        if loglik - before < 1e-5:
            break
    return loglik, parts
