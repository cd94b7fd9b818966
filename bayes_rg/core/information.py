"""Information about item parameters: per item with ability known, and observed in full."""

import numpy as np

from bayes_rg.core.compiled import Floats, Ints, kernel
from bayes_rg.core.curves import response_table, score_table
from bayes_rg.core.marginal import sweep
from bayes_rg.core.patterns import Patterns

# Posterior cells (people x nodes) held at once.
BATCH_CELLS = 8_000_000


def item_information(params: Floats, nodes: Floats, counts: Floats) -> Floats:
    """(J, 3, 3): each item's Fisher information if abilities were known."""
    takers = np.repeat(counts[0::2] + counts[1::2], 2, axis=0)
    scores = score_table(params, nodes)
    weighted = scores * (takers * response_table(params, nodes))[:, None]
    by_code = weighted @ scores.transpose(0, 2, 1)
    return by_code[0::2] + by_code[1::2]


def observed_information(params: Floats, nodes: Floats, patterns: Patterns) -> Floats:
    """(3J, 3J): minus the exact Hessian of the marginal log-likelihood, by Louis's identity."""
    information, counts = _over_pairs(params, nodes, patterns, False)
    own, pull = np.arange(len(params)), counts * score_table(params, nodes)[:, 1]
    information.reshape(len(own), 3, -1, 3)[own, :, own, :] -= _curvature(params, nodes, pull)
    return information


def score_products(params: Floats, nodes: Floats, patterns: Patterns) -> Floats:
    """(3J, 3J): the sum over people of their weighted score times itself, for a sandwich."""
    return _over_pairs(params, nodes, patterns, True)[0]


def _over_pairs(
    params: Floats, nodes: Floats, patterns: Patterns, products_only: bool
) -> tuple[Floats, Floats]:
    scores = score_table(params, nodes)
    total = np.zeros((3 * len(params), 3 * len(params)))
    counts = np.zeros((2 * len(params), len(nodes)))
    for _, block in patterns.blocks(BATCH_CELLS // len(nodes)):
        _, posterior, used = sweep(params, nodes, block.chunks, np.eye(len(nodes)), True)
        counts += used
        starts, w = block.starts, block.chunks.weights
        w = w if len(w) else np.ones(len(posterior))
        codes = patterns.codes[starts[0] : starts[-1]]
        person = np.repeat(np.arange(len(posterior)), np.diff(starts))
        order = np.argsort(codes.astype(np.min_scalar_type(len(scores))), kind="stable")
        weights = np.column_stack([w**2, 0 * w] if products_only else [w, w])
        _add_pairs(total, scores, posterior, weights, starts - starts[0], codes, person, order)
    total = np.triu(total)
    total += np.triu(total, 1).T
    return total, counts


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
def _add_pairs(
    upper: Floats,
    scores: Floats,
    posterior: Floats,
    weights: Floats,
    starts: Ints,
    codes: Ints,
    person: Ints,
    order: Ints,
) -> None:
    """Add E[s]E[s]' for all pairs of a person's responses, less E[ss'] for distinct items.

    `weights` is (N, 2), for each of those terms.
    """
    n_nodes = posterior.shape[1]
    mean = np.empty((len(codes), 3))
    for row in range(len(codes)):
        code, i = codes[row], np.uint64(person[row])
        for k in range(3):
            total = 0.0
            for q in range(n_nodes):
                total += posterior[i, q] * scores[code, k, q]
            mean[row, k] = total
    together = np.zeros((len(scores), n_nodes))
    products = np.zeros((len(scores), 3, 3))
    met = np.zeros(len(scores), np.bool_)
    for place in range(len(order)):
        row = order[place]
        code, i = codes[row], np.uint64(person[row])
        for later in range(row, starts[person[row] + 1]):
            other = codes[later]
            met[other] = True
            for k in range(3):
                for m in range(3):
                    products[other, k, m] += weights[i, 0] * mean[row, k] * mean[later, m]
            if later > row:
                for q in range(n_nodes):
                    together[other, q] += weights[i, 1] * posterior[i, q]
        if place + 1 < len(order) and codes[order[place + 1]] == code:
            continue
        for other in range(code, len(scores)):
            if not met[other]:
                continue
            for k in range(3):
                for m in range(3):
                    total = products[other, k, m]
                    for q in range(n_nodes):
                        total -= together[other, q] * scores[code, k, q] * scores[other, m, q]
                    upper[3 * (code // 2) + k, 3 * (other // 2) + m] += total
                    products[other, k, m] = 0.0
            for q in range(n_nodes):
                together[other, q] = 0.0
            met[other] = False
