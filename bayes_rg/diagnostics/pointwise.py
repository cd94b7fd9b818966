"""Each person's log-likelihood at each draw, with their own traits integrated out."""

import numpy as np

from bayes_rg.core.compiled import Floats
from bayes_rg.core.marginal import NOTHING, sweep
from bayes_rg.core.mixture import parameters as p
from bayes_rg.core.mixture.posterior import person_logliks
from bayes_rg.core.quadrature import grid
from bayes_rg.errors import InputError
from bayes_rg.models.draws import Draws, curves, each_draw
from bayes_rg.models.effort_moderated import guess_logliks
from bayes_rg.models.mixture import Mixture, as_vectors, specify
from bayes_rg.models.preparing import Setup
from bayes_rg.models.random_difficulty import RandomDifficulty, arrange
from bayes_rg.models.random_estimates import visit

MOST_CELLS = 200_000_000


def pointwise(setup: Setup, draws: Draws) -> Floats:
    """(S, N) log-likelihoods of all that the model explains."""
    data, D = setup.data, setup.model.D
    if len(draws["a"]) * data.n_persons > MOST_CELLS:
        raise InputError(f"The limit is {MOST_CELLS:,} draws times people. Ask for fewer draws.")
    if isinstance(setup.model, Mixture):
        return person_logliks(as_vectors(draws, D), specify(setup).rows)
    if isinstance(setup.model, RandomDifficulty):
        h = arrange(setup)
        solutions = [visit(h, values)[0] for values in each_draw(draws)]
    else:
        params, chunks = curves(draws, D), setup.patterns.chunks
        nodes = grid(params.mean(axis=0), setup.patterns.longest)
        solutions = [sweep(one, nodes, chunks, NOTHING, False)[0] for one in params]
    return guess_logliks(data, setup.guess_rows) + np.array(solutions)


def of_times(setup: Setup, draws: Draws) -> Floats:
    """(S, N) log-likelihoods of a mixture's times alone."""
    rows, vectors = specify(setup).rows, as_vectors(draws, setup.model.D)
    for vector in vectors:  # every score becomes a coin toss, which leaves the times
        p.parts(vector)[0][:, [0, 1, 2, p.GUESS_RATE]] = [0.0, 0.0, 0.0, 0.5]
    tosses = np.bincount(rows.person, ~np.isnan(rows.score), rows.n_persons) * np.log(2)
    return person_logliks(vectors, rows) + tosses
