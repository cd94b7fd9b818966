"""The marginal likelihood, with ability integrated out, and its gradient.

ML, MAP, NUTS and EAP scoring all run on the one sweep over people that is defined here.
"""

import math

import numpy as np

from bayes_rg.core.compiled import Floats, Ints, kernel
from bayes_rg.core.curves import response_table, score_table
from bayes_rg.core.patterns import Chunks
from bayes_rg.core.quadrature import normal_weights

# Every factor is at most 1, so above this total a node that underflowed cannot matter.
SAFE_TOTAL = 1e-280


@kernel
def _chunk_table(params: Floats, nodes: Floats, parent: Ints, last: Ints) -> Floats:
    table = np.empty((len(last), len(nodes)))
    singles = response_table(params, nodes)
    for k in range(len(singles)):
        for q in range(len(nodes)):
            table[k, q] = singles[k, q]
    for k in range(len(singles), len(last)):
        earlier, code = parent[k], last[k]
        for q in range(len(nodes)):
            table[k, q] = table[earlier, q] * singles[code, q]
    return table


@kernel
def _in_logs(joint: Floats, weights: Floats, logs: Floats, links: Ints) -> float:
    """Fill `joint` with the person's joint density over its peak, and return the log peak."""
    for q in range(len(joint)):
        joint[q] = math.log(weights[q])
    for chunk in links:
        for q in range(len(joint)):
            joint[q] += logs[chunk, q]
    peak = joint.max()
    for q in range(len(joint)):
        joint[q] = math.exp(joint[q] - peak)
    return peak


@kernel
def sweep(
    params: Floats, nodes: Floats, chunks: Chunks, functions: Floats, count: bool
) -> tuple[Floats, Floats, Floats]:
    """Visit each person's posterior over the nodes.

    Returns
    -------
    loglik : (N,)
        Each person's marginal log-likelihood, times any sampling weight.
    means : (N, K)
        Posterior means of the K rows of `functions`, which is (K, Q).
    counts : (2J, Q)
        If `count`, the expected number of each response at each node.
    """
    parent, last = chunks.parent, chunks.last
    n_nodes, n_codes = len(nodes), 2 * len(params)
    table, people = (
        _chunk_table(params, nodes, parent, last),
        (chunks.starts, chunks.links, chunks.weights),
    )
    loglik, means, counts = sweep_table(table, nodes, people, functions, count)
    for k in range(len(counts) - 1, n_codes - 1, -1):
        earlier, code = parent[k], last[k]
        for q in range(n_nodes):
            counts[earlier, q] += counts[k, q]
        for q in range(n_nodes):
            counts[code, q] += counts[k, q]
    return loglik, means, counts[:n_codes]


@kernel
def sweep_table(
    table: Floats, nodes: Floats, people: tuple[Ints, Ints, Floats], functions: Floats, count: bool
) -> tuple[Floats, Floats, Floats]:
    """`sweep`, given each chunk's likelihood at the nodes. Its counts are by chunk."""
    (starts, links, sampling), n_nodes, weights = people, len(nodes), normal_weights(nodes)
    logs, have_logs = np.empty_like(table), False
    counts = np.zeros((len(table) if count else 0, n_nodes))
    loglik = np.empty(len(starts) - 1)
    means = np.empty((len(loglik), len(functions)))
    joint = np.empty(n_nodes)
    for i in range(len(loglik)):
        link, end = starts[i], starts[i + 1]
        for q in range(n_nodes):
            joint[q] = weights[q]
        while link + 4 <= end:
            k0, k1, k2, k3 = links[link], links[link + 1], links[link + 2], links[link + 3]
            for q in range(n_nodes):
                joint[q] *= table[k0, q] * table[k1, q] * table[k2, q] * table[k3, q]
            link += 4
        for rest in range(link, end):
            k0 = links[rest]
            for q in range(n_nodes):
                joint[q] *= table[k0, q]
        total, shift = 0.0, 0.0
        for q in range(n_nodes):
            total += joint[q]
        if total < SAFE_TOTAL:
            if not have_logs:
                for k in range(len(table)):
                    for q in range(n_nodes):
                        logs[k, q] = math.log(table[k, q])
                have_logs = True
            shift = _in_logs(joint, weights, logs, links[starts[i] : end])
            total = joint.sum()
        loglik[i] = math.log(total) + shift
        scale = 1.0 / total
        for k in range(len(functions)):
            mean = 0.0
            for q in range(n_nodes):
                mean += joint[q] * functions[k, q]
            means[i, k] = mean * scale
        if len(sampling):
            loglik[i] *= sampling[i]
            scale *= sampling[i]
        if count:
            for link in range(starts[i], end):
                k0 = links[link]
                for q in range(n_nodes):
                    counts[k0, q] += joint[q] * scale
    return loglik, means, counts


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


@kernel
def loglik_and_counts(params: Floats, nodes: Floats, chunks: Chunks) -> tuple[float, Floats]:
    """The marginal log-likelihood and the expected counts (2J, Q)."""
    loglik, _, counts = sweep(params, nodes, chunks, np.empty((0, len(nodes))), len(params) > 0)
    return loglik.sum(), counts


@kernel
def loglik_and_gradient(params: Floats, nodes: Floats, chunks: Chunks) -> tuple[float, Floats]:
    """The marginal log-likelihood and its gradient (J, 3)."""
    loglik, counts = loglik_and_counts(params, nodes, chunks)
    return loglik, gradient_from_counts(params, nodes, counts)


@kernel
def loglik_and_gradient_joined(params: Floats, nodes: Floats, joined: Ints) -> tuple[float, Floats]:
    """`loglik_and_gradient` on `Chunks.joined`, as a PyTensor graph passes it."""
    n_starts, n_chunks = np.int64(joined[0]), np.int64(joined[1])
    starts, rest = joined[2 : 2 + n_starts].astype(np.int64), joined[2 + n_starts :]
    parent, last = rest[:n_chunks], rest[n_chunks : 2 * n_chunks]
    chunks = Chunks(starts, rest[2 * n_chunks :], parent, last, np.empty(0))
    return loglik_and_gradient(np.ascontiguousarray(params), nodes, chunks)
