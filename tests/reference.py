"""Plain, slow versions of the statistics, which share no code with the package."""

from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import expit, logsumexp

FIXTURES = Path(__file__).parent / "fixtures"
NODES = np.linspace(-10, 10, 2001)


def matrix(data, values=None):
    cells = np.full((data.n_persons, data.n_items), np.nan)
    cells[data.person, data.item] = data.resp if values is None else values
    return cells


def long(scores, times=None):
    """A long table from people-by-items matrices."""
    person, item = np.indices(np.shape(scores)).reshape(2, -1)
    table = pd.DataFrame(
        {"id": [f"p{i}" for i in person], "item": [f"i{j}" for j in item], "resp": np.ravel(scores)}
    )
    return table if times is None else table.assign(rt=np.ravel(times))


def as_params(items):
    slope = items.a * items.D
    return np.column_stack([slope, -slope * items.b, items.c])


def log_likelihood(scores, params, nodes=NODES):
    """(people, nodes)."""
    logit = np.outer(nodes, params[:, 0]) + params[:, 1]
    right = params[:, 2] + (1 - params[:, 2]) * expit(logit)
    wrong = (1 - params[:, 2]) * expit(-logit)
    return (scores == 1) @ np.log(right).T + (scores == 0) @ np.log(wrong).T


def log_joint(scores, params):
    return log_likelihood(scores, params) - 0.5 * NODES**2 - logsumexp(-0.5 * NODES**2)


def marginal_loglik(scores, params):
    return logsumexp(log_joint(scores, params), axis=1).sum()


def eap(scores, params):
    joint = log_joint(scores, params)
    posterior = np.exp(joint - logsumexp(joint, axis=1, keepdims=True))
    mean = posterior @ NODES
    return mean, np.sqrt(posterior @ NODES**2 - mean**2)


def derivative(function, x, step=1e-5):
    """Central differences, with the shape of x first."""
    units = np.eye(x.size).reshape(-1, *x.shape)
    slopes = np.array([function(x + step * u) - function(x - step * u) for u in units]) / (2 * step)
    return slopes.reshape(*x.shape, *slopes.shape[1:])


def standard_gap(first, second, name):
    """Differences of posterior means in Monte Carlo standard errors."""
    import arviz as az

    means = [fit.trace.posterior[name].mean(("chain", "draw")) for fit in (first, second)]
    errors = [az.mcse(fit.trace, var_names=name)[name] for fit in (first, second)]
    return np.abs((means[0] - means[1]) / np.hypot(*errors)).max()
