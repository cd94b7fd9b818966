"""The loop that gives adaptive tests. Simulation, replay and live sessions all run on it."""

from typing import NamedTuple

import numpy as np

from bayes_rg.cat.selection import Ranking, next_area, shortlist
from bayes_rg.core.ability import add_to_posterior, add_to_scan, highest_peak, start_scan
from bayes_rg.core.compiled import Floats, Ints, inlined, kernel
from bayes_rg.core.curves import curve

STOP_REASONS = ("length", "standard error", "cut", "pool exhausted", "unfinished")
LENGTH, PRECISE, DECIDED, EXHAUSTED, UNFINISHED = range(5)
# An answer is its score, plus RAPID for a guess. A recorded one may instead be ABSENT or AWAITED.
RAPID, ABSENT, AWAITED = 2, -1, -2
AREA, TESTLET = range(2)
# The columns of `Outcome.counts`. For an unfinished test, NEXT is the item that it waits for.
N_GIVEN, N_SCORED, N_CORRECT, N_RAPID, REASON, NEXT = range(6)


class Plan(NamedTuple):
    """A pool and rules as the kernel reads them, in a standard normal population.

    The posterior uses `nodes`, `prior` and `likelihood`; ML, WML and MAP use `scan` and `terms`.
    What is not needed is empty. `labels` is (2, J): content area, and testlet or -1.
    """

    params: Floats
    ranking: Ranking
    nodes: Floats
    prior: Floats
    likelihood: Floats
    scan: Floats
    terms: Floats
    labels: Ints
    targets: Floats
    precision: float
    weighting: int
    moderated: bool
    start: float
    randomesque: int
    length: int
    min_length: int
    se: float
    cut: float
    z: float


class Takers(NamedTuple):
    """Where the answers come from: `recorded` (N, J) if it has rows, and otherwise the rest.

    `truth` is (G, J, 6): params, the SDs of each item's own and of its testlet's effect, and a
    code below J for its testlet. `group` picks each person's. `rapid` is (N, steps), the chance
    of a guess; its last column serves later steps too.
    """

    theta: Floats
    group: Ints
    truth: Floats
    rapid: Floats
    chance: float
    recorded: Ints


class Outcome(NamedTuple):
    """(N, 2) estimates with errors, counts, uses by item, and any (N, length, 4) steps.

    A step is its item, answer, estimate and error.
    """

    estimates: Floats
    counts: Ints
    uses: Ints
    steps: Floats


@inlined
def _simulated_answer(
    takers: Takers, place: tuple[int, int, int], effects: Floats, rng: np.random.Generator
) -> int:
    """`effects` is (J, 2): by testlet, the last person to meet it and their effect."""
    (i, step, j), truth = place, takers.truth
    g, theta = takers.group[i], takers.theta[i]
    rate = takers.rapid[i, min(step, takers.rapid.shape[1] - 1)]
    if rate > 0 and rng.random() < rate:
        return RAPID + (rng.random() < takers.chance)
    if truth[g, j, 3] > 0:
        theta -= truth[g, j, 3] * rng.standard_normal()
    if truth[g, j, 4] > 0:
        testlet = int(truth[g, j, 5])
        if effects[testlet, 0] != i + 1:
            effects[testlet, 0], effects[testlet, 1] = i + 1, rng.standard_normal()
        theta -= truth[g, j, 4] * effects[testlet, 1]
    return int(rng.random() < curve(truth[g, j, 0] * theta + truth[g, j, 1], truth[g, j, 2])[0])


@kernel
def give_tests(plan: Plan, takers: Takers, rng: np.random.Generator, keep_steps: bool) -> Outcome:
    """Test each person in turn."""
    params = plan.params
    ranking = plan.ranking
    labels = plan.labels
    nodes = plan.nodes
    scan = plan.scan
    n, n_items, recorded = len(takers.theta), len(params), takers.recorded
    most = min(plan.length, n_items)
    estimates, counts = np.empty((n, 2)), np.zeros((n, 6), np.int64)
    uses, steps = np.zeros(n_items, np.int64), np.zeros((n if keep_steps else 0, most, 4))
    posterior, sums = np.empty(len(nodes)), np.empty((3, len(scan)))
    taken, items = np.zeros(n_items, np.uint8), np.empty(most, np.uint32)
    codes, best = np.empty(most, np.uint32), np.empty((min(plan.randomesque, n_items), 2))
    by_area, effects = np.empty(len(plan.targets)), np.zeros((n_items, 2))
    for i in range(n):
        for q in range(len(nodes)):
            posterior[q] = plan.prior[q]
        for k in range(len(by_area)):
            by_area[k] = 0.0
        start_scan(sums, scan, plan.precision)
        if len(recorded):
            for j in range(n_items):
                taken[j] = recorded[i, j] == ABSENT
        theta, se = (0.0, 1.0) if len(scan) == 0 or plan.precision > 0 else (np.nan, np.nan)
        aim, total, step, scored, testlet, reason = plan.start, 1.0, 0, 0, -1, LENGTH
        while step < plan.length:
            while True:  # the open testlet first, then content areas, until one has an item left
                kind, wanted = TESTLET, testlet
                if testlet < 0 and len(by_area):
                    kind, wanted = AREA, next_area(plan.targets, by_area, step)
                    if wanted < 0:
                        found = 0
                        break
                belief = (aim, posterior, total)
                found = shortlist(ranking, params, belief, (taken, labels, kind, wanted), best)
                if found or wanted < 0:
                    break
                if kind == AREA:
                    by_area[wanted] = np.inf
                testlet = -1
            if not found:
                reason = EXHAUSTED
                break
            j = int(best[int(rng.random() * found) if found > 1 else 0, 0])
            if len(recorded):
                answer = int(recorded[i, j])
            else:
                answer = _simulated_answer(takers, (i, step, j), effects, rng)
            if answer == AWAITED:
                reason, counts[i, NEXT] = UNFINISHED, j
                break
            taken[j], items[step], testlet = 1, j, labels[TESTLET, j]
            uses[j] += 1
            counts[i, N_RAPID] += answer >= RAPID
            if len(by_area):
                by_area[labels[AREA, j]] += 1
            if answer < RAPID or not plan.moderated:
                codes[scored] = code = 2 * j + (answer & 1)
                scored += 1
                counts[i, N_CORRECT] += answer & 1
                if len(nodes):
                    total, theta, se = add_to_posterior(
                        posterior, nodes, plan.likelihood, code, total
                    )
                if len(scan):
                    add_to_scan(sums, plan.terms, code, plan.weighting)
                    theta, se = highest_peak(
                        params, codes[:scored], scan, sums, plan.precision, plan.weighting
                    )
                aim = theta
            if keep_steps:
                steps[i, step, 0], steps[i, step, 1] = j, answer
                steps[i, step, 2], steps[i, step, 3] = theta, se
            step += 1
            usable = scored > 0 and (len(scan) == 0 or scan[0] < theta < scan[-1])
            enough = se <= plan.se or abs(theta - plan.cut) > plan.z * se
            if usable and enough and step >= plan.min_length:
                reason = PRECISE if se <= plan.se else DECIDED
                break
        for k in range(step):
            taken[items[k]] = 0
        estimates[i, 0], estimates[i, 1] = theta, se
        counts[i, N_GIVEN], counts[i, N_SCORED], counts[i, REASON] = step, scored, reason
    return Outcome(estimates, counts, uses, steps)
