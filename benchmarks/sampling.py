"""Effective draws per second of the 3PL on 5,000 x 30, against the plain PyMC model.

Both sides run nutpie with the same priors, chains, cores and warm-up, each in a fresh process.
The clock covers building, compiling, warm-up and sampling. The plain model keeps nutpie's
default step size and the ability draws that it cannot drop.
"""

import resource
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

from common import NAEP, describe_machine, one_thread

import bayes_rg as brg
from bayes_rg.results.convergence import judge_draws

CORES = 2


def measure(side):
    import nutpie

    data = brg.simulate(5000, NAEP, guessing=None, timing=None, seed=101).data
    start = time.perf_counter()
    if side == "bayes_rg":
        trace = brg.fit(brg.IRT(), data, cores=CORES, progress=False).trace
    else:
        compiled = nutpie.compile_pymc_model(brg.IRT().build(data, marginal=False))
        trace = nutpie.sample(
            compiled,
            chains=4,
            tune=400,
            draws=1000,
            cores=CORES,
            seed=0,
            save_warmup=False,
            progress_bar=False,
        )
    seconds = time.perf_counter() - start
    verdict = judge_draws(trace, "abc")
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (
        1e9 if sys.platform == "darwin" else 1e6
    )
    print(
        f"{side}: {seconds:.1f} s, worst ESS {verdict.min_ess:.0f}, peak {peak:.2f} GB. {verdict}"
    )
    return verdict.min_ess / seconds


if __name__ == "__main__":
    one_thread()
    describe_machine()
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool:
        ours, plain = pool.map(measure, ["bayes_rg", "plain PyMC"])
    print(f"Effective draws per second: {ours:.1f} against {plain:.2f}, {ours / plain:.0f} times")
