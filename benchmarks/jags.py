"""Effective draws per second of the textbook mixture on 600 x 15, against JAGS.

Both sides run 4 chains of 400 warm-up and 1,000 kept draws on 2 cores. JAGS starts from a 5 s
threshold, without which its classes can swap. JAGS names the program, if it is not on the path.
"""

import os
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from arviz_stats.base import array_stats
from common import describe_machine, matrix, one_thread
from scipy.special import expit

import bayes_rg as brg
from bayes_rg.core.mixture.parameters import LEVELS

WATCHED = ("a", "b", "c", "intensity", "spread", "level_odds", "log_guess_time", "speed_sd")


def dump(path, values):
    with path.open("w") as file:
        for name, value in values.items():
            numbers = f"c({', '.join(map(str, np.ravel(value, 'F')))})"
            if isinstance(value, str):
                numbers = f'"{value}"'
            elif np.ndim(value) == 2:
                numbers = f"structure({numbers}, .Dim = c{np.shape(value)})"
            print(f"`{name}` <- {numbers}", file=file)


def chain(data, centre, seed):
    times = matrix(data, data.rt)
    known = {"N": data.n_persons, "J": data.n_items, "rate": expit(LEVELS), "centre": centre}
    start = {".RNG.name": "base::Mersenne-Twister", ".RNG.seed": seed, "guess": 1 * (times < 5)}
    script = [
        f'model in "{Path(__file__).with_name("mixture.bug")}"',
        *('data in "data.R"', "compile", 'parameters in "start.R"', "initialize", "adapt 400"),
        *(f"monitor {name}" for name in WATCHED),
        *("update 1000", "coda *"),
    ]
    with TemporaryDirectory() as name:
        folder = Path(name)
        dump(folder / "data.R", known | {"y": matrix(data), "t": np.log(times)})
        dump(folder / "start.R", start)
        (folder / "run").write_text("\n".join([*script, "exit\n"]))
        subprocess.run(
            [os.environ.get("JAGS", "jags"), "run"], cwd=folder, check=True, capture_output=True
        )
        return np.loadtxt(folder / "CODAchain1.txt")[:, 1].reshape(-1, 1000)


if __name__ == "__main__":
    one_thread()
    describe_machine()
    data = brg.simulate(600, 15, guessing=brg.Guessing(0.06), seed=101).data
    start = time.perf_counter()
    fit = brg.fit(brg.Mixture(textbook=True), data, cores=2)
    ours, start = time.perf_counter() - start, time.perf_counter()
    centre = fit.settings["priors"]["guess_time"]["mu"]
    with ThreadPoolExecutor(2) as pool:
        draws = np.stack(
            list(pool.map(lambda seed: chain(data, centre, seed), range(1, 5))), axis=1
        )
    theirs, ess = time.perf_counter() - start, array_stats.ess(draws, method="bulk").min()
    gap = np.abs(draws[data.n_items : 2 * data.n_items].mean(axis=(1, 2)) - fit.items.b).max()
    print(f"bayes_rg: {ours:.0f} s. {fit.convergence}")
    print(f"JAGS: {theirs:.0f} s, worst ESS {ess:.0f}; its b are within {gap:.3f} of ours")
    print(
        f"{fit.convergence.min_ess / ours / (ess / theirs):.1f} times the effective draws a second"
    )
