"""The marginal likelihood, with ability integrated out, and its gradient.

ML, MAP, NUTS and EAP scoring all run on the one sweep over people that is defined here.
"""

import math

import numpy as np
from numba import uint64

from bayes_rg.core import lanes
from bayes_rg.core.compiled import Floats, Ints, inlined, kernel
from bayes_rg.core.curves import response_table, score_table
from bayes_rg.core.patterns import Chunks
from bayes_rg.core.quadrature import normal_weights

# Every factor is at most 1, so above this total a node that underflowed cannot matter.
SAFE_TOTAL = 1e-280
# What a sweep keeps of each posterior: nothing, the means of ability and its square, or all of it.
# As Python constants, each would have numba compile the sweep again.
NOTHING, MOMENTS, POSTERIOR = map(np.int64, range(3))

type Keep = np.int64


@kernel
def _chunk_table(params: Floats, nodes: Floats, parent: Ints, last: Ints) -> Floats:
    size, singles = len(nodes), response_table(params, nodes)
    table = lanes.empty(len(last), size)
    for k in range(len(table)):
        for q in range(0, size, lanes.WIDTH):
            value = lanes.load(singles, last[k] * size + q)
            if k >= len(singles):
                value = value * lanes.load(table, parent[k] * size + q)
            lanes.store(table, k * size + q, value)
    return table


@inlined
def _product(
    joint: Floats, weights: Floats, table: Floats, links: Ints, first: int, end: int
) -> float:
    """Fill `joint` with the weights times these links' rows of the table, and return its sum."""
    size, total = table.shape[1], lanes.full(0.0)
    for q in range(0, size, lanes.WIDTH):
        even, odd, link = lanes.load(weights, q), lanes.full(1.0), first  # two chains overlap
        while link + uint64(1) < end:
            even = even * lanes.load(table, links[link] * size + q)
            odd = odd * lanes.load(table, links[link + uint64(1)] * size + q)
            link += uint64(2)
        if link < end:
            even = even * lanes.load(table, links[link] * size + q)
        lanes.store(joint, q, even * odd)
        total = total + even * odd
    return lanes.total(total)


@inlined
def _in_logs(joint: Floats, weights: Floats, logs: Floats, links: Ints) -> tuple[float, float]:
    """`_product` where it would underflow: `joint` over its peak, its sum, and the log peak."""
    peak, total = -np.inf, 0.0
    for q in range(len(joint)):
        joint[q] = math.log(weights[q])
    for chunk in links:
        for q in range(len(joint)):
            joint[q] += logs[chunk, q]
    for q in range(len(joint)):
        peak = max(peak, joint[q])
    for q in range(len(joint)):
        joint[q] = math.exp(joint[q] - peak)
        total += joint[q]
    return total, peak


@kernel
def sweep(
    params: Floats, nodes: Floats, chunks: Chunks, keep: Keep, count: bool | np.bool_
) -> tuple[Floats, Floats, Floats]:
    """Visit each person's posterior over the nodes of a `quadrature.grid`.

    Returns
    -------
    loglik : (N,)
        Each person's marginal log-likelihood, times any sampling weight.
    kept : (N, 0), (N, 2) or (N, Q)
        NOTHING, the MOMENTS or the POSTERIOR.
    counts : (2J, Q)
        If `count`, the expected number of each response at each node.
    """
    parent, last, n_codes = chunks.parent, chunks.last, 2 * len(params)
    table = _chunk_table(params, nodes, parent, last)
    people = (chunks.starts, chunks.links, chunks.weights)
    loglik, kept, counts = sweep_table(table, nodes, people, keep, count)
    for k in range(len(counts) - 1, n_codes - 1, -1):
        for q in range(0, len(nodes), lanes.WIDTH):
            own = lanes.load(counts, k * len(nodes) + q)
            lanes.add(counts, parent[k] * len(nodes) + q, own)
            lanes.add(counts, last[k] * len(nodes) + q, own)
    return loglik, kept, counts[:n_codes]


@kernel
def sweep_table(
    table: Floats,
    nodes: Floats,
    people: tuple[Ints, Ints, Floats],
    keep: Keep,
    count: bool | np.bool_,
) -> tuple[Floats, Floats, Floats]:
    """`sweep`, given each chunk's likelihood at the nodes. Its counts are by chunk."""
    (starts, links, sampling), size, weights = people, len(nodes), normal_weights(nodes)
    joint, counts = lanes.empty(1, size)[0], lanes.zeros(len(table) if count else 0, size)
    logs, have_logs = np.empty(table.shape), False
    loglik = np.empty(len(starts) - 1)
    kept = np.empty((len(loglik), size if keep == POSTERIOR else 2 * (keep == MOMENTS)))
    for i in range(len(loglik)):
        first, end = uint64(starts[i]), uint64(starts[i + 1])
        total, shift = _product(joint, weights, table, links, first, end), 0.0
        if total < SAFE_TOTAL:
            if not have_logs:
                for k in range(len(table)):
                    for q in range(size):
                        logs[k, q] = math.log(table[k, q])
                have_logs = True
            total, shift = _in_logs(joint, weights, logs, links[first:end])
        weight, scale = sampling[i] if len(sampling) else 1.0, 1.0 / total
        loglik[i] = weight * (math.log(total) + shift)
        if keep == MOMENTS:
            mean = square = lanes.full(0.0)
            for q in range(0, size, lanes.WIDTH):
                term = lanes.load(joint, q) * lanes.load(nodes, q)
                mean, square = mean + term, square + term * lanes.load(nodes, q)
            kept[i, 0], kept[i, 1] = lanes.total(mean) * scale, lanes.total(square) * scale
        elif keep == POSTERIOR:
            for q in range(size):
                kept[i, q] = joint[q] * scale
        if count:
            for q in range(0, size, lanes.WIDTH):
                mass = lanes.load(joint, q) * lanes.full(scale * weight)
                for link in range(first, end):
                    lanes.add(counts, links[link] * size + q, mass)
    return loglik, kept, counts


@kernel
def gradient_from_counts(params: Floats, nodes: Floats, counts: Floats) -> Floats:
    """(J, 3): by Fisher's identity, the expected complete-data score."""
    scores = score_table(params, nodes)
    gradient = np.zeros((len(params), 3))
    for code in range(len(counts)):
        for k in range(3):
            total = 0.0
            for q in range(len(nodes)):
                total += counts[code, q] * scores[code, k, q]
            gradient[code // 2, k] += total
    return gradient


def loglik_and_counts(params: Floats, nodes: Floats, chunks: Chunks) -> tuple[float, Floats]:
    """The marginal log-likelihood and the expected counts (2J, Q)."""
    loglik, _, counts = sweep(params, nodes, chunks, NOTHING, True)
    return float(loglik.sum()), counts


@kernel
def loglik_and_gradient(params: Floats, nodes: Floats, chunks: Chunks) -> tuple[float, Floats]:
    """The marginal log-likelihood and its gradient (J, 3)."""
    loglik, _, counts = sweep(params, nodes, chunks, NOTHING, np.True_)
    return loglik.sum(), gradient_from_counts(params, nodes, counts)


@kernel
def loglik_and_gradient_joined(flat: Floats, joined: Ints, nodes: Floats) -> tuple[float, Floats]:
    """`loglik_and_gradient` on flattened params and `Chunks.joined`, as a graph passes them."""
    n_starts, n_chunks = np.int64(joined[0]), np.int64(joined[1])
    starts, rest = joined[2 : 2 + n_starts].astype(np.int64), joined[2 + n_starts :]
    parent, last = rest[:n_chunks], rest[n_chunks : 2 * n_chunks]
    chunks = Chunks(starts, rest[2 * n_chunks :], parent, last, np.empty(0))
    value, gradient = loglik_and_gradient(flat.reshape(-1, 3), nodes, chunks)
    return value, gradient.ravel()
