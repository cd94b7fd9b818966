"""Effective draws per second against the same model written plainly in PyMC.

    python benchmarks/sampling.py [irt] [effort-moderated] [mixture] [random-difficulty]

The mixture is on 1,000 x 20, random difficulties on 2,000 x 16 of 48 in families of four, and the
others on 5,000 x 30. Both sides run nutpie with the same priors, chains, cores and warm-up, each in
a fresh process. The clock covers building, compiling, warm-up and sampling. Each side starts with
nothing compiled, and bayes_rg then runs again on what it cached. The plain model keeps nutpie's
default step size and the draws for each person that it cannot drop; those are left out of its worst
ESS.
"""

import os
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from tempfile import TemporaryDirectory

from common import NAEP, caches_in, describe_machine, one_thread, peak_gb

import bayes_rg as brg
from bayes_rg.results.convergence import judge_draws

CORES = 2


def job(name):
    guessing = brg.Guessing(0.06, pattern="progressive", impact=-0.5)
    if name == "mixture":
        return brg.Mixture(), brg.simulate(1000, 20, guessing=guessing, seed=101).data
    if name == "random-difficulty":
        data = brg.simulate(2000, 48, guessing=None, length=16, seed=101).data
        frame = data.to_frame().assign(family=data.item // 4)
        return brg.RandomDifficulty(), brg.read(frame, family="family", chance=0.25)
    if name == "effort-moderated":
        return brg.EffortModerated(), brg.simulate(5000, NAEP, guessing=guessing, seed=101).data
    return brg.IRT(), brg.simulate(5000, NAEP, guessing=None, timing=None, seed=101).data


def measure(name, side):
    import nutpie

    model, data = job(name)
    start = time.perf_counter()
    if side == "bayes_rg":
        trace = brg.fit(model, data, cores=CORES, progress=False).trace
    else:
        compiled = nutpie.compile_pymc_model(model.build(data, marginal=False))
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
    names = [key for key, draws in trace["posterior"].data_vars.items() if "id" not in draws.dims]
    verdict = judge_draws(trace, names)
    print(
        f"{name}, {side}: {seconds:.1f} s, worst ESS {verdict.min_ess:.0f}, "
        f"peak {peak_gb():.2f} GB. {verdict}"
    )
    return verdict.min_ess / seconds


if __name__ == "__main__":
    one_thread()
    describe_machine()
    for name in sys.argv[1:] or ("irt", "effort-moderated", "mixture", "random-difficulty"):
        rates = []
        for sides in (["bayes_rg", "bayes_rg"], ["plain PyMC"]):
            fresh = ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1)
            with TemporaryDirectory() as folder, fresh:
                os.environ.update(caches_in(folder))
                rates += fresh.map(measure, [name] * len(sides), sides)
        cold, warm, plain = rates
        print(
            f"Effective draws a second: {cold:.1f} cold and {warm:.1f} warm against {plain:.2f}, "
            f"or {cold / plain:.0f} and {warm / plain:.0f} times"
        )
