"""Rios (2022): what misclassified rapid guesses do to the 3PL and EM-IRT."""

from typing import Any

import numpy as np
import pandas as pd

from bayes_rg.data.simulation import Guessing
from bayes_rg.guessing.flags import Flags
from bayes_rg.models.effort_moderated import EffortModerated
from bayes_rg.models.fitting import fit
from bayes_rg.models.irt import IRT
from bayes_rg.replication.design import Study
from bayes_rg.replication.tables import Replications
from bayes_rg.studies import guessing_design as design
from bayes_rg.studies.regression import regress

OUTCOMES = [f"bias_{name}" for name in ("a", "b", "c", "theta", "theta_rg", "theta_non_rg")]
INTERACTIONS = [
    *((one, other) for one in ("rg_share", "pattern") for other in ("misclassification", "rate")),
    ("misclassification", "rate"),
]
EM = "model == 'em-irt'"


def replicate(
    rng: np.random.Generator,
    impact: float,
    rg_share: float,
    pattern: str,
    misclassification: str,
    rate: float,
    items: pd.DataFrame | None,
    persons: int,
) -> list[dict[str, Any]]:
    """Fit both models by ML to one data set, and score by EAP."""
    sim = design.generate(rng, Guessing(rg_share, pattern=pattern, impact=impact), items, persons)
    flags = Flags.from_indicators(sim.data, design.misclassify(rng, sim, misclassification, rate))
    true, rows = sim.items.assign(a=sim.items["a"] * sim.items["D"] / design.D), []
    for name, model, own in (("3pl", IRT, None), ("em-irt", EffortModerated, flags)):
        specified = model(D=design.D, keep_miskeyed=True)
        found = fit(specified, sim.data, "ml", flags=own, standard_errors=False, progress=False)
        row = {"model": name, "converged": found.converged and not found.notes}
        for k in "abc":
            row |= design.bias_and_rmse(k, found.items[k].to_numpy() - true[k].to_numpy())
        rows.append(row | design.ability_errors(found.persons["theta"], sim))
    return rows


STUDY = Study(
    replicate,
    {
        "impact": [0.0, -0.5, -1.0],
        "rg_share": [0.1, 0.2],
        "pattern": ["progressive", "difficulty"],
        "misclassification": ["under", "over"],
        "rate": [0.1, 0.3, 0.5],
    },
    settings={"items": None, "persons": 5000},
    name="rios",
)


def tables(results: Replications) -> dict[str, pd.DataFrame]:
    """The regressions of Tables 1 and 2, convergence, and the comparison with the paper."""
    factors, rows = dict(results.study.factors), results.converged
    found = {
        "table1": regress(rows.query(EM), OUTCOMES, factors, INTERACTIONS),
        "table2": regress(rows, OUTCOMES, factors | {"model": ["em-irt", "3pl"]}, INTERACTIONS),
    }
    counts = results.conditions.groupby(["model", "misclassification", "rate"])[
        ["n_converged", "n_failed"]
    ]
    totals = counts.sum()
    guessers = results.conditions.pivot_table(
        "bias_theta_rg", ["impact", "misclassification", "rate"], "model", sort=False
    ).reindex(columns=["3pl", "em-irt"])
    plain_wins = guessers["3pl"].abs() < guessers["em-irt"].abs()
    return {
        "published": _against_paper(results.conditions),
        "guessers": guessers.assign(
            less_biased=np.where(plain_wins, "3pl", "em-irt")
        ).reset_index(),
        "convergence": totals.assign(
            converged=totals["n_converged"] / totals.sum(axis=1)
        ).reset_index(),
        **{
            f"{name}{part}": table for name, parts in found.items() for part, table in parts.items()
        },
    }


def _against_paper(conditions: pd.DataFrame) -> pd.DataFrame:
    def mean(outcome: str, where: str) -> float:
        return conditions.query(where)[f"bias_{outcome}"].mean()

    rows = []
    gaps = {"a": 0.21, "b": 0.23, "theta": 0.0, "theta_rg": -0.37, "theta_non_rg": 0.16}
    for name, paper in gaps.items():
        rows.append((name, "3PL less EM-IRT", paper, mean(name, f"not {EM}") - mean(name, EM)))
    effects = {"theta": (0.15, 0.30), "theta_rg": (0.30, 0.62), "theta_non_rg": (0.09, 0.16)}
    for name, papers in effects.items():
        for impact, paper in zip((-0.5, -1.0), papers, strict=True):
            effect = mean(name, f"{EM} and impact == {impact}") - mean(
                name, f"{EM} and impact == 0"
            )
            rows.append((name, f"EM-IRT, effect of impact {impact:g}", paper, effect))
    under, over = "misclassification == 'under' and rate ==", "misclassification == 'over'"
    levels = [
        ("theta_rg", "no impact, 10% under", -0.08, f"impact == 0 and {under} 0.1"),
        ("theta_rg", "no impact, 50% under", -0.33, f"impact == 0 and {under} 0.5"),
        ("theta_rg", "no impact, over", 0.0, f"impact == 0 and {over}"),
        ("theta_non_rg", "10% under", 0.12, f"{under} 0.1"),
        ("theta_non_rg", "30% under", 0.17, f"{under} 0.3"),
        ("theta_non_rg", "50% under", 0.21, f"{under} 0.5"),
        ("theta_non_rg", "over", 0.08, over),
        ("theta", "no impact", -0.45, "impact == 0"),
    ]
    rows += [
        (k, f"EM-IRT, {text}", paper, mean(k, f"{EM} and {q}")) for k, text, paper, q in levels
    ]
    for rate, paper in ((0.1, 0.03), (0.3, 0.04), (0.5, 0.07)):
        gap = mean("a", f"{EM} and {over} and rate == {rate}") - mean(
            "a", f"{EM} and {under} {rate}"
        )
        rows.append(("a", f"EM-IRT, over less under at {rate:.0%}", paper, gap))
    table = pd.DataFrame(
        rows, columns=["bias_in", "comparison", "published", "reproduced"]
    ).dropna()
    return table.assign(difference=table["reproduced"] - table["published"])
