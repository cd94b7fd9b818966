"""Adaptive tests a second against Python mirt and catsim: 30 of 1,000 items, one thread."""

import numpy as np
from common import describe_machine, fastest, one_thread, peak_gb

from bayes_rg import cat

ESTIMATORS = {"eap": "EAP", "map": "MAP", "ml": "ML", "wml": "WLE"}


def peer(pool, curve, estimator, theta):
    """mirt's best rate over its implementations. All but EAP run one test at a time."""
    from mirt.cat import CATEngine
    from mirt.models import ThreeParameterLogistic, TwoParameterLogistic

    items = pool.items
    values = {"discrimination": items.a.to_numpy(), "difficulty": items.b.to_numpy()}
    if curve == "3pl":
        model = ThreeParameterLogistic(n_items=len(pool))
        model.set_parameters(**values, guessing=items.c.to_numpy())
    else:
        model = TwoParameterLogistic(n_items=len(pool))
        model.set_parameters(**values)
    model._is_fitted = True
    engine = CATEngine(
        model, scoring_method=ESTIMATORS[estimator], se_threshold=1e-6, max_items=30, seed=1
    )
    theta, rates = theta[: 2000 if estimator == "eap" else 20], []
    for rust in (True, False):
        results, seconds = fastest(lambda r=rust: engine.run_batch_simulation(theta, use_rust=r), 2)
        assert {result.n_items_administered for result in results} == {30}
        rates.append(len(theta) / seconds)
    return max(rates)


def catsim_rate(pool, theta):
    """catsim scores by ML."""
    from catsim import estimation, initialization, selection, simulation, stopping

    def job():
        simulation.Simulator(pool.items[["a", "b", "c"]].assign(d=1.0).to_numpy(), theta).simulate(
            initialization.FixedPointInitializer(0.0),
            selection.MaxInfoSelector(),
            estimation.NumericalSearchEstimator(),
            stopping.TestLengthStopper(max_items=30),
        )

    return len(theta) / fastest(job, 2)[1]


def ours(pool, estimator, theta, cores=1):
    job = lambda: cat.simulate(pool, theta, estimator=estimator, cores=cores)  # noqa: E731
    return len(theta) / fastest(job, 3)[1]


if __name__ == "__main__":
    one_thread()
    describe_machine()
    theta = np.random.default_rng(5).normal(size=1_000_000)
    pools = {curve: cat.make_pool(1000, curve, seed=5) for curve in ("2pl", "3pl")}
    for n in (10_000, 100_000, 1_000_000):
        size = cat.simulate(pools["3pl"], theta[:n]).persons.memory_usage(deep=True).sum() / 1e9
        print(f"{n:,} tests: peak {peak_gb():.2f} GB, results {size:.2f} GB")
    for curve, pool in pools.items():
        print(f"{curve} ml: catsim {catsim_rate(pool, theta[:50]):,.0f}")
        for estimator in ESTIMATORS:
            theirs = peer(pool, curve, estimator, theta)
            small, large = (ours(pool, estimator, theta[:n]) for n in (2000, 50_000))
            two = ours(pool, estimator, theta[:50_000], cores=2) / large
            print(
                f"{curve} {estimator}: mirt {theirs:,.0f}; bayes_rg {small:,.0f} in a batch of "
                f"2,000 ({small / theirs:.0f} times), {large:,.0f} in 50,000 "
                f"({large / theirs:.0f} times); {two:.2f} times that on two cores"
            )
