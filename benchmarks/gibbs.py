"""Effective draws per second of the 2PL against Python mirt's Gibbs sampler, on two cores.

The data are small, where compiling weighs most against bayes_rg. Both run 4 chains, each with its
own default length and priors. bayes_rg runs twice, because a process compiles a graph once.
"""

import time

import numpy as np
from arviz_stats.base import array_stats
from common import SEED, SHAPES, describe_machine, fastest, matrix

import bayes_rg as brg


def compare():
    import mirt
    from mirt.estimation.mcmc import GibbsSampler

    persons, n_items, _ = SHAPES["small"]
    items = brg.simulate_items(n_items, SEED).assign(c=0.0)
    data = brg.simulate(persons, items, guessing=None, timing=None, seed=SEED).data
    scores, start = matrix(data).astype(int), time.perf_counter()
    model = mirt.models.TwoParameterLogistic(n_items=n_items)
    chains = GibbsSampler(n_chains=4, seed=SEED).fit(model, scores).chains
    seconds = time.perf_counter() - start
    draws = np.hstack([chains[k].reshape(-1, n_items) for k in ("discrimination", "difficulty")])
    ess = array_stats.ess(draws.T.reshape(2 * n_items, 4, -1), method="bulk").min()
    print(f"mirt: {seconds:.1f} s, worst ESS {ess:.0f}, {ess / seconds:.1f} a second")
    for run in ("first", "second"):
        fit, taken = fastest(lambda: brg.fit(brg.IRT("2pl"), data, cores=2), 1)
        rate = fit.convergence.min_ess / taken
        print(f"  {run} fit: {taken:.1f} s, {rate:.0f} a second, {rate * seconds / ess:.1f} times")


if __name__ == "__main__":
    describe_machine()
    compare()
