"""The marginal likelihood when a person's answers to a testlet share a normal effect.

The effect is integrated out within each distinct set of answers to a testlet. That set then
serves `core.marginal` as a chunk.
"""

from typing import NamedTuple

import numpy as np

from bayes_rg.core.compiled import Bools, Floats, Ints, kernel
from bayes_rg.core.curves import response_table
from bayes_rg.core.marginal import MOMENTS, NOTHING, gradient_from_counts, sweep_table
from bayes_rg.core.patterns import pack

OFFSETS, WEIGHTS = np.polynomial.hermite_e.hermegauss(15)
WEIGHTS = WEIGHTS / WEIGHTS.sum()


class Testlets(NamedTuple):
    """Person i gave the sets `links[starts[i]:starts[i + 1]]`.

    Set k holds `codes[edges[k]:edges[k + 1]]`, and has an effect if `shared[k]`.
    """

    starts: Ints
    links: Ints
    edges: Ints
    codes: Ints
    shared: Ints

    def joined(self) -> Ints:
        """Everything in one array, after the five sizes."""
        return np.concatenate([[len(part) for part in self], *self]).astype(np.uint32)


def pack_testlets(
    person: Ints, item: Ints, score: Floats, testlet: Ints, shared: Bools, n_persons: int
) -> Testlets:
    """Build from one entry per response. `testlet` is by item, and `shared` by testlet."""
    pairs, unit = np.unique(
        person.astype(np.int64) * len(shared) + testlet[item], return_inverse=True
    )
    each = pack(unit, item, score, len(pairs), np.ones(len(testlet), bool), share=False)
    seen: dict[bytes, int] = {}
    links = [
        seen.setdefault(own.tobytes(), len(seen)) for own in np.split(each.codes, each.starts[1:-1])
    ]
    sets = [np.frombuffer(key, each.codes.dtype).astype(np.int64) for key in seen]
    return Testlets(
        starts=np.searchsorted(pairs // len(shared), np.arange(n_persons + 1)),
        links=np.array(links),
        edges=np.cumsum([0, *map(len, sets)]),
        codes=np.concatenate(sets),
        shared=shared[testlet[[own[0] // 2 for own in sets]]].astype(np.int64),
    )


@kernel
def _tables(
    params: Floats, sd: float, nodes: Floats, data: Testlets
) -> tuple[Floats, Floats, Floats]:
    """Ability plus effect at each pair of nodes; each set's weighted likelihood there, and summed.

    A set with no effect uses the middle offset alone, which is 0.
    """
    n, n_sets = len(nodes), len(data.shared)
    shifted = (sd * OFFSETS.reshape(-1, 1) + nodes).ravel()
    singles = response_table(params, shifted)
    joint, table = np.empty((n_sets, len(shifted))), np.full((n_sets, n), 1e-300)
    for k in range(n_sets):
        for u in range(len(OFFSETS)):
            weight = WEIGHTS[u] if data.shared[k] else 1.0 * (u == len(OFFSETS) // 2)
            for q in range(n):
                joint[k, u * n + q] = weight
        for code in data.codes[data.edges[k] : data.edges[k + 1]]:
            for m in range(len(shifted)):
                joint[k, m] *= singles[code, m]
        for u in range(len(OFFSETS)):
            for q in range(n):
                table[k, q] += joint[k, u * n + q]
    return shifted, joint, table


def posterior_moments(
    params: Floats, sd: float, nodes: Floats, data: Testlets
) -> tuple[Floats, Floats]:
    """Each person's log-likelihood, and (N, 2) posterior means of ability and its square."""
    table = _tables(params, sd, nodes, data)[2]
    return sweep_table(table, nodes, (data.starts, data.links, np.empty(0)), MOMENTS, False)[:2]


@kernel
def loglik_and_gradient(vector: Floats, joined: Ints, nodes: Floats) -> tuple[float, Floats]:
    """The log-likelihood and gradient of `vector`: (J, 3) params, flattened, then the SD."""
    joined = joined.astype(np.int64)
    at = np.cumsum(joined[:5]) + 5
    data = Testlets(
        joined[5 : at[0]],
        joined[at[0] : at[1]],
        joined[at[1] : at[2]],
        joined[at[2] : at[3]],
        joined[at[3] :],
    )
    params, n = vector[:-1].copy().reshape(-1, 3), len(nodes)
    shifted, joint, table = _tables(params, vector[-1], nodes, data)
    people = (data.starts, data.links, np.empty(0))
    loglik, _, used = sweep_table(table, nodes, people, NOTHING, np.True_)
    counts = np.zeros((len(OFFSETS), 2 * len(params), n))
    for k in range(len(table)):
        for q in range(n):
            used[k, q] /= table[k, q]
        for code in data.codes[data.edges[k] : data.edges[k + 1]]:
            for u in range(len(OFFSETS)):
                for q in range(n):
                    counts[u, code, q] += used[k, q] * joint[k, u * n + q]
    gradient = np.zeros(len(vector))
    for u in range(len(OFFSETS)):
        own = gradient_from_counts(params, shifted[u * n : (u + 1) * n], counts[u])
        for j in range(len(params)):
            gradient[-1] += OFFSETS[u] * params[j, 0] * own[j, 1]
            for k in range(3):
                gradient[3 * j + k] += own[j, k]
    return loglik.sum(), gradient
