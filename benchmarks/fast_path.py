"""Calibration and scoring against Python mirt, R mirt and TAM, on one thread.

    python benchmarks/fast_path.py [scoring] [calibration]

Each side starts from data and items in its own form, in memory. Peers calibrate on 61 points, and
Python mirt takes the faster of its two optimisers. For EAP it takes the fewest points that bring
every score within 0.001. R's packages run on the usual shape, for up to a minute each.
"""

import os
import subprocess
import sys
import warnings
from functools import partial
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from common import SEED, SHAPES, describe_machine, fastest, fine_loglik, matrix, one_thread
from threadpoolctl import threadpool_limits

import bayes_rg as brg

CURVES = {"rasch": "1PL", "2pl": "2PL", "3pl": "3PL", "3pl-chance": "3PL"}
ESTIMATORS = {"eap": "EAP", "map": "MAP", "ml": "ML", "wml": "WLE"}


def simulated(shape, curve):
    persons, n_items, length = shape
    items = brg.simulate_items(n_items, SEED)
    changes = {"rasch": {"a": 1.2, "c": 0.0}, "2pl": {"c": 0.0}, "3pl-chance": {"c": 0.25}}
    items = items.assign(**changes.get(curve, {}))
    return brg.simulate(persons, items, guessing=None, timing=None, length=length, seed=SEED)


def in_r(data, package, curve, errors, estimator="none"):
    with TemporaryDirectory() as folder:
        path, script = Path(folder) / "scores.csv", Path(__file__).with_name("peers.R")
        pd.DataFrame(matrix(data)).to_csv(path, index=False)
        command = [os.environ.get("RSCRIPT", "Rscript"), script, path, package, curve]
        try:
            done = subprocess.run(
                [*command, str(errors), estimator], check=True, capture_output=True, timeout=60
            )
        except subprocess.TimeoutExpired:
            return np.inf
    return float(done.stdout.split()[-1])


def shortest(job):
    """The result and the shortest time of as many runs as fill half a second."""
    result, seconds = fastest(job, 1)
    if seconds < 3:
        seconds = fastest(job, int(np.clip(0.5 / seconds, 2, 50)))[1]
    return result, seconds


def show(job, ours, peers, remark):
    others = ", ".join(f"{name} {seconds:.3g} s" for name, seconds in peers.items())
    print(f"{job}: {ours:.3g} s, {min(peers.values()) / ours:.1f}x; {remark}; {others}", flush=True)


def calibrate(name, curve, method, errors):
    import mirt
    from mirt.estimation import priors

    data = simulated(SHAPES[name], curve).data
    cells = matrix(data)
    scores = np.nan_to_num(cells, nan=-1).astype(int)
    options = {"n_quadpts": 61, "compute_standard_errors": errors}
    if curve == "3pl-chance":
        options["start_values"] = {"guessing": np.full(data.n_items, 0.25)}
        options["fixed"] = {"guessing": np.ones(data.n_items, bool)}
    if method == "map":
        options["priors"] = {
            "discrimination": priors.LogNormalPrior(0.3, 0.6),
            "difficulty": priors.NormalPrior(0.0, 2.0),
            "guessing": priors.BetaPrior(5, 15),
        }

    def theirs(accelerate):
        found = mirt.fit_mirt(scores, CURVES[curve], accelerate=accelerate, **options)
        mirt.fscores(found, scores, n_quadpts=61)
        return found.model.parameters

    runs = [shortest(partial(theirs, accelerate)) for accelerate in ("none", "squarem")]
    found, seconds = min(runs, key=lambda run: run[1])
    peers = {"Python mirt": seconds}
    if name == "usual" and method == "ml":
        peers |= {f"R {package}": in_r(data, package, curve, errors) for package in ("mirt", "TAM")}
    fit, ours = shortest(lambda: brg.fit(brg.IRT(curve), data, method, standard_errors=errors))
    (a, b, c), slope = fit.items[["a", "b", "c"]].to_numpy().T, found["discrimination"]
    lead = fine_loglik(cells, a, -a * b, c) - fine_loglik(
        cells, slope, -slope * found["difficulty"], found.get("guessing", 0.0)
    )
    job = f"{curve} {method}, {name}, {'with' if errors else 'no'} errors"
    show(job, ours, peers, f"log-likelihood {lead:+.3f} on mirt's. {fit.convergence}")


def score(shape, estimator):
    import mirt

    usual = shape == SHAPES["usual"]
    sim = simulated(shape, "2pl" if usual else "3pl")
    scores, items = np.nan_to_num(matrix(sim.data), nan=-1).astype(int), sim.items
    model = mirt.models.ThreeParameterLogistic(n_items=len(items))
    a, b, c = items[["a", "b", "c"]].to_numpy().T.copy()
    model.set_parameters(discrimination=a, difficulty=b, guessing=c)
    model._is_fitted, method = True, ESTIMATORS[estimator]
    theirs, points = partial(mirt.fscores, model, method=method), None
    if estimator == "eap":
        exact = theirs(scores[:30_000], n_quadpts=301).theta
        for points in (None, 61, 81, 101, 151, 201, 301):
            if np.abs(theirs(scores[:30_000], n_quadpts=points).theta - exact).max() < 0.001:
                break
    peers = {"Python mirt": shortest(lambda: theirs(scores, n_quadpts=points))[1]}
    if usual:
        packages = ["mirt", *["TAM"] * (estimator in ("ml", "wml"))]
        peers |= {f"R {name}": in_r(sim.data, name, "2pl", False, method) for name in packages}
    ours, from_table = (
        shortest(partial(brg.score, sim.data, given, estimator))[1]
        for given in (brg.read_items(items), items)
    )
    remark = f"{min(peers.values()) / from_table:.1f}x from an unchecked table"
    remark += f"; mirt on {points} points" * (points is not None)
    show(f"{estimator}, {shape[0]:,} x {shape[2]} of {shape[1]}", ours, peers, remark)


def scoring():
    for estimator, shape in product(ESTIMATORS, SHAPES.values()):
        score(shape, estimator)
    score((1_000_000, 30, 30), "eap")


def calibration():
    fits = [*((curve, "ml") for curve in CURVES), ("3pl", "map")]
    for name, (curve, method), errors in product(SHAPES, fits, (False, True)):
        calibrate(name, curve, method, errors)


if __name__ == "__main__":
    import scipy.linalg  # noqa: F401 (loaded first, so that its BLAS is limited too)

    one_thread()
    describe_machine()
    warnings.simplefilter("ignore")
    parts = {part.__name__: part for part in (scoring, calibration)}
    with threadpool_limits(1):
        for part in sys.argv[1:] or parts:
            parts[part]()
