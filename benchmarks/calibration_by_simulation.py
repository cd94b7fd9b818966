"""Simulation-based calibration of each model, 100 runs each, with priors that ignore the data.

python benchmarks/calibration_by_simulation.py [MODEL ...]
"""

import sys
import time
from dataclasses import replace

import numpy as np
from common import describe_machine

import bayes_rg as brg
from bayes_rg.priors import LogNormal, Normal

ONE_CHAIN = {"chains": 1, "retries": 0}
SAMPLERS = {
    "random-difficulty": ONE_CHAIN | {"tune": 300, "draws": 1000},
    "mixture": ONE_CHAIN | {"tune": 200, "draws": 400},
}
# The mixture's default priors span more than any test shows, and one follows the data.
TIMES = {
    "intensity": Normal(3.4, 0.3),
    "spread": LogNormal(-0.7, 0.2),
    "level_odds": Normal(-3.0, 0.7),
    "guess_time": LogNormal(1.0, 0.3),
    **dict.fromkeys(("fast_tail", "slow_tail"), LogNormal(-0.2, 0.15)),
}


def jobs():
    data = brg.simulate(100, 6, guessing=brg.Guessing(0.1), seed=1).data
    item = np.arange(6)
    nested = replace(data, family=item % 3, testlet=item // 3, group=np.arange(100) % 2)
    return {
        "irt": (brg.IRT(), data),
        "effort-moderated": (brg.EffortModerated(), data),
        "random-difficulty": (brg.RandomDifficulty(), nested),
        "mixture": (brg.Mixture(longest_guess=10, priors=TIMES), data),
    }


if __name__ == "__main__":
    describe_machine()
    for name in sys.argv[1:] or jobs():
        start = time.perf_counter()
        found = brg.calibrate_by_simulation(*jobs()[name], **SAMPLERS.get(name, {}))
        print(f"{name}, {time.perf_counter() - start:.0f} s: {found}")
