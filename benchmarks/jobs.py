"""Every public job that has no peer, from Python, in seconds.

The first column is the first call, on the small data and with nothing compiled before the run.
Later jobs reuse what earlier ones compiled. Jobs that sample run on the small and usual data only.
"""

import os
import warnings
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd
from common import SEED, SHAPES, caches_in, describe_machine, fastest

import bayes_rg as brg


def whole_session(pool):
    session = brg.cat.Session(pool, seed=SEED, length=10)
    while not session.done:
        session.answer(session.theta < 0.5)


def timings(shape, folder, repeats):
    persons, n_items, length = shape
    sim, times = brg.simulate(persons, n_items, length=length, seed=SEED), {}
    data, long, wide = sim.data, folder / "long.csv", folder / "wide.csv"
    frame = data.to_frame().iloc[:, :4].round(3)
    frame.to_csv(long, index=False)
    cells = frame.pivot(index="id", columns="item")
    cells.set_axis(cells.columns.map("_".join), axis=1).to_csv(wide)

    def timed(name, job):
        result, times[name] = fastest(job, 1)
        if repeats and times[name] < 1:
            times[name] = fastest(job, repeats)[1]
        return result

    timed("simulate", lambda: brg.simulate(persons, n_items, length=length))
    timed("read, long CSV", lambda: brg.read(long))
    timed("read, wide CSV", lambda: brg.read(wide, resp="resp_*", rt="rt_*"))
    for method in ("cump", "lognormal", "nt20"):
        flags = timed(f"flag, {method}", lambda method=method: brg.flag(data, method))
    fit = timed("EM-IRT by MAP", lambda: brg.fit(brg.EffortModerated(), data, "map"))
    timed("score, Huber", lambda: brg.score(data, fit, "huber"))
    timed("subgroups", lambda: brg.subgroups(data, fit, flags=flags))
    timed("plausible_values", lambda: brg.plausible_values(data, fit, flags=flags))
    timed("check_fit", lambda: brg.check_fit(fit))
    timed("check_prior", lambda: brg.check_prior(brg.IRT(), data))
    timed("recovery, with link", lambda: brg.recovery(fit, sim))
    timed("save and load", lambda: (fit.save(folder / "fit.nc"), brg.load(folder / "fit.nc")))
    timed("analyze, quick, with its report", lambda: brg.analyze(data, quick=True).save(folder))
    pool = brg.cat.Pool(sim.items.assign(b_se=0.3))
    timed("Pool.corrected", pool.corrected)
    timed("cat.replay", lambda: brg.cat.replay(pool, data, length=10))
    timed("cat.Session, 10 answers", lambda: whole_session(pool))
    timed("check_cat", lambda: brg.check_cat(pool, tests=persons, length=10))
    mixture = timed("Mixture by MAP", lambda: brg.fit(brg.Mixture(), data, "map"))
    timed("score on a mixture", lambda: brg.score(data, mixture))
    timed("compare_flags", lambda: brg.compare_flags(mixture))
    if n_items < 100 and persons < 10_000:
        fit = timed("EM-IRT by MCMC", lambda: brg.fit(brg.EffortModerated(), data))
        timed("loo", lambda: brg.loo(fit))
        timed("prior_sensitivity", lambda: brg.prior_sensitivity(fit))
        timed("RandomDifficulty", lambda: brg.fit(brg.RandomDifficulty(), data))
    return times


if __name__ == "__main__":
    describe_machine()
    warnings.simplefilter("ignore")
    with TemporaryDirectory() as name:
        os.environ.update(caches_in(name))  # bayes_rg has not loaded numba yet
        table = {"first call": timings(SHAPES["small"], Path(name), 0)}
        table |= {size: timings(shape, Path(name), 2) for size, shape in SHAPES.items()}
    print(pd.DataFrame(table).to_string(float_format="{:.3f}".format, na_rep=""))
