"""Each command's time, cold (nothing compiled yet) and warm, and the gain from a second core."""

import os
import shutil
import subprocess
import sys
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from common import DATA, caches_in, describe_machine, fastest

import bayes_rg as brg

MARS = f"{DATA}/mars/calibration.csv --id subject --resp accuracy --chance 0.25"
COMMANDS = {
    "--help": "--help",
    "score, 200 x 20": "score 200.csv --items items.csv",
    "score, 50,000 x 20": "score 50000.csv --items items.csv",
    "flag, MaRs": f"flag {MARS}",
    "fit by MAP, MaRs": f"fit {MARS} --method map",
    "analyze --quick, MaRs": f"analyze {MARS} --quick",
    "analyze --quick, 50,000 x 20": "analyze 50000.csv --chance 0.25 --quick",
    "cat, 20,000 tests on 1,000 items": "cat pool.csv",
    "export, 1,000 items": "export pool.csv --to mirt",
    "study doebler, 20 replications": "study doebler --replications 20",
    "fit by MCMC, MaRs": f"fit {MARS}",
    "example": "example",
}


def commands(folder):
    for persons in (200, 50_000):
        sim = brg.simulate(persons, brg.simulate_items(20, 9), seed=9)
        sim.data.to_frame().iloc[:, :4].to_csv(folder / f"{persons}.csv", index=False)
    sim.items.to_csv(folder / "items.csv")
    brg.cat.make_pool(1000, "3pl", seed=9).items.assign(b_se=0.3).to_csv(folder / "pool.csv")
    for k, (name, arguments) in enumerate(COMMANDS.items()):
        caches = caches_in(folder / f"cache{k}")
        command = [sys.executable, "-m", "bayes_rg", *arguments.split(), "--out", "out"]

        def run(command=command, caches=caches):
            shutil.rmtree(folder / "out", ignore_errors=True)  # or a study would resume
            subprocess.run(
                command, cwd=folder, env=os.environ | caches, check=True, capture_output=True
            )

        cold, warm = (fastest(run, 1)[1] for _ in range(2))
        print(f"{name}: {cold:.2f} s cold, {warm:.2f} s warm")


def fresh_install(folder):
    """The README's first command, in a new clone."""
    root = Path(__file__).parents[1]
    subprocess.run(["git", "clone", "--quiet", root, folder / "clone"], check=True)
    command = ["./run", "bayes-rg", "example", "--quick", "--out", "out"]
    job = partial(subprocess.run, command, cwd=folder / "clone", check=True, capture_output=True)
    print(f"The README's example, with its install: {fastest(job, 1)[1]:.0f} s")


def cores():
    data, pool = brg.simulate(3000, 40, seed=9).data, brg.cat.make_pool(1000, "3pl", seed=9)
    theta = np.random.default_rng(9).normal(size=1_000_000)
    jobs = {
        "chains": lambda n: brg.fit(brg.IRT(), data, cores=n),
        "a batch of adaptive tests": lambda n: brg.cat.simulate(pool, theta, cores=n),
        "a study": lambda n: brg.run_study("rios-scoring", 10, cores=n),
    }
    for name, job in jobs.items():
        _, two, one = (fastest(lambda n=n, job=job: job(n), 1)[1] for n in (2, 2, 1))
        print(f"Two cores on {name}: {one / two:.2f} times one")


if __name__ == "__main__":
    describe_machine()
    with TemporaryDirectory() as name:
        commands(Path(name))
        fresh_install(Path(name))
    cores()
