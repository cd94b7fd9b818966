"""RandomDifficulty on the 384 MaRs clones, against the authors' estimates."""

import time

import pandas as pd
from common import DATA, describe_machine

import bayes_rg as brg

if __name__ == "__main__":
    describe_machine()
    data = brg.load_mars(DATA / "mars" / "calibration.csv", clones=True)
    theirs = pd.read_csv(DATA / "mars" / "published_items.csv", dtype={"item_id": str})
    theirs = theirs.set_index("item_id").assign(b=lambda t: t.beta / t.alpha)
    within = theirs.groupby("item")[["b", "beta"]].var().mean() ** 0.5
    print(f"Published: within-family SD of b {within.b:.3f}, of the intercept {within.beta:.3f}")
    for curve, flags in (("3pl", None), ("3pl-chance", brg.flag(data, seconds=3))):
        start = time.perf_counter()
        fit = brg.fit(brg.RandomDifficulty(curve), data, flags=flags)
        seconds, runs, ours = time.perf_counter() - start, len(fit.convergence.attempts), fit.items
        print(f"{curve}, {'3 s' if flags else 'no'} flags: {seconds:.0f} s, {runs} run.")
        print(fit.convergence)
        print(fit.population.round(3).to_string())
        deviations = [
            t.b - t.groupby(key).b.transform("mean")
            for t, key in ((ours, "family"), (theirs, "item"))
        ]
        print(
            f"Ours: within-family SD of b {ours.groupby('family').b.var().mean() ** 0.5:.3f}"
            f"; r with the published b {ours.b.corr(theirs.b):.3f}, within families "
            f"{deviations[0].corr(deviations[1]):.3f}; r of a {ours.a.corr(theirs.alpha):.3f}"
        )
