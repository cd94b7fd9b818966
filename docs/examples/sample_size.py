"""One replication of models/studies/sample-size.toml."""

import bayes_rg as brg


def replicate(rng, persons, items):
    sim = brg.simulate(persons, items, guessing=None, timing=None, seed=rng)
    rows = []
    for method in ("ml", "map"):
        fit = brg.fit(brg.IRT(), sim.data, method, progress=False)
        error = (fit.items[["a", "b"]] - sim.items[["a", "b"]]).abs().median()
        rows.append({"method": method, "converged": fit.converged, **error.add_prefix("error_")})
    return rows
