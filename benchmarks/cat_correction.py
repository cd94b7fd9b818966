"""What correcting a pool does: Rasch, WML, 50 of 1,000 items, error variance 0.5, 100 pools."""

import numpy as np
import pandas as pd
from common import describe_machine

from bayes_rg import cat

POOLS = 100
THETA = np.repeat([-2, -1, 0, 1, 2], 200)


def runs(shape, replicate):
    rng = np.random.default_rng([7, replicate])
    true = cat.make_pool(1000, difficulty=shape, seed=rng)
    believed, truth = cat.with_error(true, "calibration", 0.5**0.5, seed=rng)

    def run(pool):
        return cat.simulate(pool, THETA, truth, length=50, estimator="wml", seed=replicate, cores=1)

    plain = run(believed)
    return {
        "exact difficulties": run(true),
        "uncorrected": plain,
        "rescaled by reliability": plain.rescaled(believed.reliability),
        "corrected": run(believed.corrected()),
        **{
            f"corrected, {name}": run(believed.corrected(name))
            for name in ("skew-normal", "normal")
        },
    }


if __name__ == "__main__":
    describe_machine()
    for shape in ("normal", "skew-normal", "uniform"):
        replicates = [runs(shape, replicate) for replicate in range(POOLS)]
        for method in replicates[0]:
            persons = pd.concat(
                [one[method].persons.assign(replicate=k) for k, one in enumerate(replicates)]
            )
            slope, table = cat.bias_slope(persons), cat.by_ability(persons)
            print(
                f"{shape}, {method}: slope {slope.estimate:+.3f} ({slope.mc_error:.3f}), largest "
                f"bias {table.bias.abs().max():.3f}, RMSE {(table.rmse**2).mean() ** 0.5:.3f}, "
                f"coverage {table.coverage.mean():.1%} ({table.coverage.min():.1%} to "
                f"{table.coverage.max():.1%})"
            )
