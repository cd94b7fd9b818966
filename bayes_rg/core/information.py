"""Information about item parameters: per item with ability known, and observed in full.

The observed information sums over pairs of a person's responses. To have few pairs, each person is
written as the *usual* pattern, which has every item's commonest state (wrong, right or not taken),
plus their *departures* from it. The usual code of an item that most people take stands for not
taking it.
"""

import numpy as np
from numba import uint64

from bayes_rg.core import lanes
from bayes_rg.core.compiled import Floats, Ints, inlined, kernel
from bayes_rg.core.curves import response_table, score_table
from bayes_rg.core.marginal import POSTERIOR, sweep
from bayes_rg.core.patterns import Patterns

# Posterior cells (people x nodes) held at once.
BATCH_CELLS = 8_000_000


def item_information(params: Floats, nodes: Floats, counts: Floats) -> Floats:
    """(J, 3, 3): each item's Fisher information if abilities were known."""
    takers = np.repeat(counts[0::2] + counts[1::2], 2, axis=0)
    return _by_item(score_table(params, nodes), takers * response_table(params, nodes))


def observed_information(params: Floats, nodes: Floats, patterns: Patterns) -> Floats:
    """(3J, 3J): minus the exact Hessian of the marginal log-likelihood, by Louis's identity."""
    information, counts = _over_pairs(params, nodes, patterns, False)
    own, scores = np.arange(len(params)), score_table(params, nodes)
    complete = _by_item(scores, counts) - _curvature(params, nodes, counts * scores[:, 1])
    information.reshape(len(own), 3, -1, 3)[own, :, own, :] += complete
    return information


def score_products(params: Floats, nodes: Floats, patterns: Patterns) -> Floats:
    """(3J, 3J): the sum over people of their weighted score times itself, for a sandwich."""
    return _over_pairs(params, nodes, patterns, True)[0]


def _by_item(scores: Floats, counts: Floats) -> Floats:
    """(J, 3, 3): the sum of each response's score times itself."""
    by_code = (scores * counts[:, None]) @ scores.transpose(0, 2, 1)
    return by_code[0::2] + by_code[1::2]


def _over_pairs(
    params: Floats, nodes: Floats, patterns: Patterns, products_only: bool
) -> tuple[Floats, Floats]:
    """The weighted sum of E[s]E[s]' - E[ss'] over people's scores s, and the expected counts."""
    n_items, size, tallies = len(params), len(nodes), patterns.tallies()
    common = np.flatnonzero(tallies.max(axis=1) > patterns.n_persons - tallies.sum(axis=1))
    usual = 2 * common + tallies[common].argmax(axis=1)
    scores, base = score_table(params, nodes), np.zeros((n_items, 3, size))
    base[common], scores[usual] = scores[usual], 0.0
    scores -= base.repeat(2, axis=0)
    half, counts = np.zeros((3 * n_items, 3 * n_items)), np.zeros((2 * n_items, size))
    with_base, by_nodes = np.zeros_like(base), np.zeros((size, size))
    for block in patterns.blocks(BATCH_CELLS // size):
        _, posterior, used = sweep(params, nodes, block.chunks, POSTERIOR, True)
        w = block.chunks.weights if len(block.chunks.weights) else np.ones(len(posterior))
        weights = np.column_stack([w**2, 0 * w] if products_only else [w, w])
        counts += used
        by_nodes += (weights[:, 0] * posterior.T) @ posterior - np.diag(weights[:, 1] @ posterior)
        person, codes = _departures(block.starts, block.codes, usual)
        order = np.argsort(codes.astype(np.min_scalar_type(len(scores))), kind="stable")
        _add_pairs(half, with_base, scores, posterior, weights, person, codes, order)
    if len(common):
        half += (with_base + 0.5 * base @ by_nodes).reshape(-1, size) @ base.reshape(-1, size).T
    return half + half.T, counts


def _curvature(params: Floats, nodes: Floats, logit_scores: Floats) -> Floats:
    """(J, 3, 3): the expected sum of P''/P over each item's responses."""
    logistic = response_table(params * [1.0, 1.0, 0.0], nodes)[1::2]
    pull = logit_scores[0::2] + logit_scores[1::2]
    design = np.stack([nodes, np.ones_like(nodes)])
    blocks = np.zeros((len(params), 3, 3))
    blocks[:, :2, :2] = np.einsum("jq,kq,lq->jkl", pull * (1 - 2 * logistic), design, design)
    blocks[:, :2, 2] = blocks[:, 2, :2] = -(pull @ design.T) / (1 - params[:, 2:])
    return blocks


@kernel
def _departures(starts: Ints, codes: Ints, usual: Ints) -> tuple[Ints, Ints]:
    """The person and code of each departure from the `usual` codes, in item order."""
    room, beyond = starts[-1] - starts[0] + len(starts) * len(usual), np.int64(2**40)
    person, found, n = np.empty(room, np.uint32), np.empty(room, np.uint32), 0
    for i in range(len(starts) - 1):
        row, k = starts[i], 0
        while row < starts[i + 1] or k < len(usual):
            own = codes[row] if row < starts[i + 1] else beyond
            other = usual[k] if k < len(usual) else beyond
            answered = own >> 1 <= other >> 1
            person[n], found[n] = i, own if answered else other
            n += int(own != other)
            row, k = row + int(answered), k + int(other >> 1 <= own >> 1)
    return person[:n], found[:n]


@kernel
def _add_pairs(
    half: Floats,
    with_base: Floats,
    scores: Floats,
    posterior: Floats,
    weights: Floats,
    person: Ints,
    codes: Ints,
    order: Ints,
) -> None:
    """Add E[s]E[s]' - E[ss'] for each pair of a person's departures to one half of a matrix.

    `weights` is (N, 2), for each of those terms. `with_base` (J, 3, Q) gains the same for each
    departure with each node, and `order` sorts the departures by code.
    """
    size, mean = posterior.shape[1], np.empty((len(codes), 3))
    for row in range(len(codes)):
        code, i = codes[row], person[row]
        for k in range(3):
            total, at = lanes.full(0.0), (3 * code + k) * size
            for q in range(0, size, lanes.WIDTH):
                total = total + lanes.load(posterior, i * size + q) * lanes.load(scores, at + q)
            mean[row, k] = lanes.total(total)
            outer, inner = lanes.full(weights[i, 0] * mean[row, k]), lanes.full(-weights[i, 1])
            for q in range(0, size, lanes.WIDTH):
                term = (outer + inner * lanes.load(scores, at + q)) * lanes.load(
                    posterior, i * size + q
                )
                lanes.add(with_base, (3 * (code // 2) + k) * size + q, term)
    together, products = lanes.zeros(len(scores), size), np.zeros((len(scores), 3, 3))
    met = np.zeros(len(scores), np.bool_)
    for place in range(len(order)):
        row = later = uint64(order[place])
        code, i = codes[row], person[row]
        x = weights[i, 0] * mean[row, 0]
        y = weights[i, 0] * mean[row, 1]
        z = weights[i, 0] * mean[row, 2]
        inner = lanes.full(weights[i, 1])
        while later < len(codes) and person[later] == i:
            other = codes[later]
            met[other] = True
            for m in range(3):
                value = mean[later, m]
                products[other, 0, m] += x * value
                products[other, 1, m] += y * value
                products[other, 2, m] += z * value
            for q in range(0, size, lanes.WIDTH):
                lanes.add(together, other * size + q, inner * lanes.load(posterior, i * size + q))
            later += uint64(1)
        if place + 1 < len(order) and codes[order[place + 1]] == code:
            continue
        for other in range(code, len(scores)):
            if met[other]:
                _move_pair(half, scores, together, products, code, other)
                met[other] = False


@inlined
def _move_pair(
    half: Floats, scores: Floats, together: Floats, products: Floats, code: int, other: int
) -> None:
    """Empty the sums over the people who share two departures into the matrix."""
    size, share = together.shape[1], 0.5 if code == other else 1.0
    for k in range(3):
        for m in range(3):
            total = lanes.full(0.0)
            for q in range(0, size, lanes.WIDTH):
                own = lanes.load(together, other * size + q) * lanes.load(
                    scores, (3 * code + k) * size + q
                )
                total = total + own * lanes.load(scores, (3 * other + m) * size + q)
            value, products[other, k, m] = products[other, k, m] - lanes.total(total), 0.0
            half[3 * (code // 2) + k, 3 * (other // 2) + m] += share * value
    for q in range(size):
        together[other, q] = 0.0
