"""Each person's log-likelihood at each draw, with their own traits integrated out."""

from collections.abc import Callable

import numpy as np

from bayes_rg.core import marginal
from bayes_rg.core.compiled import Floats
from bayes_rg.core.curves import to_params
from bayes_rg.core.mixture import parameters as p
from bayes_rg.core.mixture.posterior import person_logliks
from bayes_rg.core.quadrature import grid
from bayes_rg.diagnostics.draws import Draws, one_draw
from bayes_rg.errors import InputError
from bayes_rg.models.base import Setup
from bayes_rg.models.effort_moderated import guess_logliks
from bayes_rg.models.mixture import Mixture, specify
from bayes_rg.models.random_difficulty import RandomDifficulty, arrange
from bayes_rg.models.random_estimates import visit

MOST_CELLS = 200_000_000


def _each(draws: Draws, function: Callable[[Draws], Floats]) -> Floats:
    return np.array([function(one_draw(draws, s)) for s in range(len(draws["a"]))])


def pointwise(setup: Setup, draws: Draws) -> tuple[Floats, Floats | None]:
    """(S, N) log-likelihoods of all that the model explains, and of a mixture's times alone."""
    data, D = setup.data, setup.model.D
    if len(draws["a"]) * data.n_persons > MOST_CELLS:
        raise InputError(f"The limit is {MOST_CELLS:,} draws times people. Ask for fewer draws.")
    if isinstance(setup.model, Mixture):
        rows = specify(setup).rows
        vectors = _each(draws, lambda v: p.to_vector(to_params(v["a"], v["b"], v["c"], D), v))
        blind = vectors.copy()  # every score becomes a coin toss, which leaves the times
        for vector in blind:
            p.parts(vector)[0][:, [0, 1, 2, p.GUESS_RATE]] = [0.0, 0.0, 0.0, 0.5]
        tosses = np.bincount(rows.person, ~np.isnan(rows.score), rows.n_persons) * np.log(2)
        return person_logliks(vectors, rows), person_logliks(blind, rows) + tosses
    guesses = guess_logliks(data, setup.rapid & setup.usable[data.item])
    if isinstance(setup.model, RandomDifficulty):
        h = arrange(setup)
        return guesses + _each(draws, lambda v: visit(h, v)[0]), None
    params = to_params(draws["a"], draws["b"], draws["c"], D)
    nodes = grid(params.mean(axis=0), setup.patterns.longest)
    nothing, chunks = marginal.NOTHING, setup.patterns.chunks
    return guesses + np.array(
        [marginal.sweep(one, nodes, chunks, nothing, False)[0] for one in params]
    ), None
