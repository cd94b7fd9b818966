"""The mixture on real data: default fits by MCMC, then other bounds and priors by MAP.

python benchmarks/mixture_real.py [defaults] [sensitivity]
"""

import sys
import time

import numpy as np
from common import DATA, describe_machine, peak_gb, real_data

import bayes_rg as brg
from bayes_rg.priors import LogNormal, Normal

VARIANTS = {
    "default": {},
    **{f"bound {bound}": {"bound": bound} for bound in (0.25, 0.4, 0.5, 1.0)},
    "guess_time near 1 s": {"priors": {"guess_time": LogNormal(0.0, 0.5)}},
    "guess_time near 10 s": {"priors": {"guess_time": LogNormal(2.3, 0.5)}},
    "guess_spread wide": {"priors": {"guess_spread": LogNormal(-0.7, 1.0)}},
    "level_odds even": {"priors": {"level_odds": Normal(0.0, 3.0)}},
    "textbook": {"textbook": True},
}


def pisa():
    return brg.read(DATA / "pisa2018" / "wide.csv", resp="y_*", rt="RT_*", chance=0.25)


def describe(fit):
    rows, comparison = fit.responses, brg.compare_flags(fit, "nt10")
    rapid, nt10 = rows.p_rapid > 0.5, brg.flag(fit.data, "nt10").rapid
    slow = rows.rt > rows.groupby("item").rt.transform("median")
    return (
        f"{rapid.mean():.1%} flagged, {np.mean(slow[rapid]):.1%} of them slower than the median; "
        f"{rapid[nt10].mean():.1%} of NT10's; blind accuracy "
        f"{comparison.validity.flagged_accuracy:.3f}; {comparison.near_bound:.0%} near the bound; "
        f"ability-propensity r {fit.population.estimate['corr_ability_propensity']:.2f}. "
        f"{fit.convergence}"
    )


def defaults():
    bare = brg.read(DATA / "mars" / "calibration.csv", id="subject", resp="accuracy", chance=0.25)
    for name, data in (real_data() | {"PISA": pisa(), "MaRs, no limit or position": bare}).items():
        start = time.perf_counter()
        fit = brg.fit(brg.Mixture(), data)
        cost = f"{time.perf_counter() - start:.0f} s, {len(fit.convergence.attempts)} run"
        print(f"{name}, {cost}, peak {peak_gb():.2f} GB: {describe(fit)}")


def sensitivity():
    for name, data in real_data().items():
        for variant, settings in VARIANTS.items():
            print(f"{name}, {variant}: {describe(brg.fit(brg.Mixture(**settings), data, 'map'))}")


if __name__ == "__main__":
    describe_machine()
    parts = {part.__name__: part for part in (defaults, sensitivity)}
    for name in sys.argv[1:] or parts:
        parts[name]()
