"""3PL ML calibration plus EAP on 5,000 x 30 against Python mirt and R mirt, on one thread."""

import pandas as pd
from common import NAEP, describe_machine, fastest, fine_loglik, matrix, one_thread, r_mirt
from threadpoolctl import threadpool_limits

import bayes_rg as brg

SEEDS = (101, 102, 103, 104, 105)


def compare(seed):
    import mirt

    data = brg.simulate(5000, NAEP, guessing=None, timing=None, seed=seed).data
    frame, scores = data.to_frame()[["id", "item", "resp"]], matrix(data).astype(int)

    def ours():
        return brg.fit(brg.IRT(), brg.read(frame), "ml", standard_errors=False, progress=False)

    def theirs(accelerate):
        found = mirt.fit_mirt(
            scores, "3PL", n_quadpts=61, compute_standard_errors=False, accelerate=accelerate
        )
        mirt.fscores(found, scores, method="EAP", n_quadpts=61)
        return found.model.parameters

    fit, seconds = fastest(ours, 5)
    items = fit.items
    loglik = fine_loglik(scores, items.a, -items.a * items.b, items.c)
    row = {"seconds": seconds}
    for name, accelerate in {"Python": "none", "Python squarem": "squarem"}.items():
        found, taken = fastest(lambda accelerate=accelerate: theirs(accelerate), 3)
        a, b, c = (found[key] for key in ("discrimination", "difficulty", "guessing"))
        row[f"x {name}"] = taken / seconds
        row[f"loglik - {name}"] = loglik - fine_loglik(scores, a, -a * b, c)
    found, taken = r_mirt(data, "3PL")
    row["x R"] = taken / seconds
    row["loglik - R"] = loglik - fine_loglik(scores, found.a1, found.d, found.g)
    return row


if __name__ == "__main__":
    one_thread()
    describe_machine()
    import scipy.linalg  # noqa: F401 (loaded first, so that its BLAS is limited too)

    with threadpool_limits(1):
        table = pd.DataFrame([compare(seed) for seed in SEEDS], SEEDS)
    print(table.round(4).to_string(), table.median().round(4).to_string(), sep="\n\nMedians\n")
