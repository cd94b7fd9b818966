"""Calibration and scoring against Python mirt, R mirt and TAM, on one thread.

Each side starts from the data in its own form, in memory. Peers calibrate on 61 points, and Python
mirt takes the faster of its two optimisers. R's packages run where they take under a minute.
"""

import os
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from common import describe_machine, fastest, matrix, one_thread
from threadpoolctl import threadpool_limits

import bayes_rg as brg

# People, items, and items for each person.
SHAPES = {
    "small": (400, 12, 12),
    "usual": (4000, 36, 36),
    "ten times": (40_000, 36, 36),
    "sparse": (8000, 200, 20),
    "long": (2000, 150, 150),
}
CURVES = {"rasch": "1PL", "2pl": "2PL", "3pl": "3PL", "3pl-chance": "3PL"}
ESTIMATORS = {"eap": "EAP", "map": "MAP", "ml": "ML", "wml": "WLE"}


def simulated(shape, curve):
    persons, n_items, length = shape
    items = brg.simulate_items(n_items, 77)
    changes = {"rasch": {"a": 1.2, "c": 0.0}, "2pl": {"c": 0.0}, "3pl-chance": {"c": 0.25}}
    items = items.assign(**changes.get(curve, {}))
    return brg.simulate(persons, items, guessing=None, timing=None, length=length, seed=77)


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


def show(job, ours, peers):
    others = ", ".join(f"{name} {seconds:.3g} s" for name, seconds in peers.items())
    print(f"{job}: {ours:.3g} s, {min(peers.values()) / ours:.1f} times the fastest of {others}")


def calibration(name, curve, errors):
    import mirt

    data = simulated(SHAPES[name], curve).data
    scores = np.nan_to_num(matrix(data), nan=-1).astype(int)
    options = {"n_quadpts": 61, "compute_standard_errors": errors}
    if curve == "3pl-chance":
        options["start_values"] = {"guessing": np.full(data.n_items, 0.25)}
        options["fixed"] = {"guessing": np.ones(data.n_items, bool)}

    def theirs(accelerate):
        found = mirt.fit_mirt(scores, CURVES[curve], accelerate=accelerate, **options)
        mirt.fscores(found, scores, n_quadpts=61)

    def ours():
        brg.fit(brg.IRT(curve), data, "ml", standard_errors=errors, progress=False)

    repeats = 3 if name == "small" else 1
    peers = {
        "Python mirt": min(fastest(lambda k=k: theirs(k), repeats)[1] for k in ("none", "squarem"))
    }
    if name == "usual":
        peers |= {f"R {package}": in_r(data, package, curve, errors) for package in ("mirt", "TAM")}
    show(f"{curve}, {name}, {'with' if errors else 'no'} errors", fastest(ours, 3)[1], peers)


def scoring(shape, estimator):
    import mirt

    sim = simulated(shape, "2pl" if shape[0] == 4000 else "3pl")
    scores, items = np.nan_to_num(matrix(sim.data), nan=-1).astype(int), sim.items
    model = mirt.models.ThreeParameterLogistic(n_items=len(items))
    values = items[["a", "b", "c"]].to_numpy().T.copy()
    model.set_parameters(
        **dict(zip(("discrimination", "difficulty", "guessing"), values, strict=True))
    )
    model._is_fitted, method = True, ESTIMATORS[estimator]
    peers = {"Python mirt": fastest(lambda: mirt.fscores(model, scores, method=method), 3)[1]}
    if shape[0] == 4000:
        packages = ["mirt", *["TAM"] * (estimator in ("ml", "wml"))]
        peers |= {f"R {name}": in_r(sim.data, name, "2pl", False, method) for name in packages}
    ours = fastest(lambda: brg.score(sim.data, items, estimator), 3)[1]
    show(f"{estimator}, {shape[0]:,} x {shape[2]} of {shape[1]}", ours, peers)


if __name__ == "__main__":
    import warnings

    import scipy.linalg  # noqa: F401 (loaded first, so that its BLAS is limited too)

    one_thread()
    describe_machine()
    warnings.simplefilter("ignore")
    with threadpool_limits(1):
        for estimator in ESTIMATORS:
            for shape in SHAPES.values():
                scoring(shape, estimator)
        scoring((1_000_000, 30, 30), "eap")
        for name in SHAPES:
            for curve in CURVES if name in ("small", "usual") else ("2pl", "3pl"):
                for errors in (False, True):
                    calibration(name, curve, errors)
