"""What the benchmarks share: the data folder, timing, and running R."""

import os
import platform
import resource
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from scipy.special import expit, logsumexp

import bayes_rg as brg

DATA = Path(os.environ.get("BAYES_RG_SHARED", Path(__file__).parents[2] / "shared")) / "data"
NAEP = DATA / "naep" / "math_30_items.csv"
# People, items, and items for each person. No code was tuned on these shapes or on this seed.
SHAPES = {
    "small": (600, 15, 15),
    "usual": (3500, 44, 44),
    "ten times": (35_000, 44, 44),
    "sparse": (7000, 180, 25),
    "long": (1800, 140, 140),
}
SEED = 31415
THREAD_VARIABLES = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "RAYON_NUM_THREADS")


def one_thread():
    """Hold peers that read their thread count at start-up, and child processes, to one."""
    os.environ.update(dict.fromkeys(THREAD_VARIABLES, "1"))


def caches_in(folder):
    """The environment in which a new process keeps its compiled code in this folder."""
    return {"NUMBA_CACHE_DIR": f"{folder}/numba", "PYTENSOR_FLAGS": f"base_compiledir={folder}"}


def describe_machine():
    print(f"{platform.machine()}, {os.cpu_count()} cores, Python {platform.python_version()}")


def peak_gb():
    """This process's peak memory so far."""
    unit = 1e9 if sys.platform == "darwin" else 1e6
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / unit


def fastest(job, repeats):
    """A job's result and its shortest time in seconds."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        result = job()
        times.append(time.perf_counter() - start)
    return result, min(times)


def real_data():
    return {
        "MaRs": brg.load_mars(DATA / "mars" / "calibration.csv"),
        "TIMSS": brg.read(DATA / "timss2019" / "responses.csv", chance=0.25),
    }


def matrix(data, values=None):
    """People by items, with NaN where there is no answer."""
    scores = np.full((data.n_persons, data.n_items), np.nan)
    scores[data.person, data.item] = data.resp if values is None else values
    return scores


def fine_loglik(scores, slope, intercept, lower):
    """The marginal log-likelihood on 801 points, written apart from the package's own."""
    nodes, lower = np.linspace(-8, 8, 801), np.asarray(lower)
    log_weights = -0.5 * nodes**2 - logsumexp(-0.5 * nodes**2)
    logit = np.outer(nodes, slope) + np.asarray(intercept)
    right, wrong = lower + (1 - lower) * expit(logit), (1 - lower) * expit(-logit)
    by_node = (scores == 1) @ np.log(right).T + (scores == 0) @ np.log(wrong).T
    return logsumexp(by_node + log_weights, axis=1).sum()


def r_mirt(data, itemtype, tolerance=1e-4):
    """R mirt's a1, d and g by item, and the seconds that its fit and EAP scores took."""
    with TemporaryDirectory() as folder:
        scores, found = Path(folder) / "scores.csv", Path(folder) / "items.csv"
        pd.DataFrame(matrix(data)).to_csv(scores, index=False)
        script = Path(__file__).with_name("mirt.R")
        command = [os.environ.get("RSCRIPT", "Rscript"), script, scores, itemtype, str(tolerance)]
        subprocess.run([*command, found], check=True, capture_output=True)
        table = pd.read_csv(found).set_axis(data.item_ids)
    return table[["a1", "d", "g"]], table["seconds"].iloc[0]
