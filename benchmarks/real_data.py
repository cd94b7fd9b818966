"""Default fits on real data: convergence, thresholds, R mirt and the official TIMSS results."""

import time

import pandas as pd
from common import DATA, NAEP, describe_machine, r_mirt, real_data

import bayes_rg as brg


def against_r(mars):
    ours = brg.fit(brg.IRT("2pl"), mars, "ml").items
    theirs, _ = r_mirt(mars, "2PL", tolerance=1e-6)
    print(
        f"MaRs 2PL, largest gap to R mirt: slope {(ours.a - theirs.a1).abs().max():.5f}, "
        f"intercept {(-ours.a * ours.b - theirs.d).abs().max():.5f}"
    )


def against_official(fit):
    folder = DATA / "timss2019"
    items = pd.read_csv(folder / "items.csv", index_col="item")
    people = pd.read_csv(folder / "persons.csv", dtype={"IDSTUD": str}).set_index("IDSTUD")
    plausible, theta = people.filter(like="BSMMAT"), fit.persons.theta
    print(
        f"  r with the official b {fit.items.b.corr(items.paper_b):.3f}, with the mean plausible "
        f"value {theta.corr(plausible.mean(axis=1)):.3f}, "
        f"with a single one {plausible.corrwith(theta).mean():.3f}"
    )


if __name__ == "__main__":
    describe_machine()
    sets = real_data()
    against_r(sets["MaRs"])
    for name, data in sets.items():
        for method in ("nt10", "nt15", "nt20", "nt25", "nt30", "cump", "lognormal"):
            flags = brg.flag(data, method)
            accuracy, fallbacks = flags.validity.flagged_accuracy, flags.items.fallback != ""
            print(
                f"{name} {method}: {flags.share:.1%} flagged, {accuracy:.1%} correct, "
                f"{fallbacks.sum()} items on the fallback"
            )
    sets["NAEP"] = brg.simulate(5000, NAEP, seed=101).data
    for name, data in sets.items():
        for model in (brg.IRT(), brg.EffortModerated()):
            start = time.perf_counter()
            fit = brg.fit(model, data)
            seconds, runs = time.perf_counter() - start, len(fit.convergence.attempts)
            print(f"{name} {fit.name}, {seconds:.0f} s, {runs} run: {fit.convergence}")
            if name == "TIMSS":
                against_official(fit)
