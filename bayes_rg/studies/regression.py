"""Regressing a study's outcomes on its factors."""

from collections.abc import Mapping, Sequence
from itertools import combinations, product
from typing import Any

import numpy as np
import pandas as pd

FALSE_DISCOVERY_RATE = 0.1


def _dummies(
    rows: pd.DataFrame, factors: Mapping[str, Sequence[Any]], terms: list[tuple[str, ...]]
) -> pd.DataFrame:
    """Columns by term and level, against each factor's first level."""
    columns = {("intercept", ""): np.ones(len(rows))}
    for term in terms:
        for levels in product(*(factors[name][1:] for name in term)):
            match = np.all(
                [rows[k] == level for k, level in zip(term, levels, strict=True)], axis=0
            )
            columns[" x ".join(term), " x ".join(map(str, levels))] = match.astype(float)
    return pd.DataFrame(columns, rows.index)


def regress(
    rows: pd.DataFrame,
    outcomes: Sequence[str],
    factors: Mapping[str, Sequence[Any]],
    interactions: Sequence[tuple[str, str]],
) -> dict[str, pd.DataFrame]:
    """Least squares for each outcome, or nothing if the rows are too few to fit it.

    Returns the coefficients (""), a Wald test of each term ("_wald"), and "_contrasts" between
    the levels of factors with more than two. Contrasts average over the other factors, and are
    adjusted within each outcome by Benjamini and Hochberg's method.
    """
    from statsmodels.regression.linear_model import OLS
    from statsmodels.stats.multitest import multipletests

    terms = [*((name,) for name in factors), *interactions]
    x = _dummies(rows, factors, terms)
    if len(x) <= x.shape[1] or np.linalg.matrix_rank(x) < x.shape[1]:
        return {}
    grid = pd.DataFrame(product(*factors.values()), columns=list(factors))
    cells, term_of = _dummies(grid, factors, terms), x.columns.get_level_values(0)
    coefficients, tests, contrasts = [], [], []
    for outcome in outcomes:
        model = OLS(rows[outcome].to_numpy(), x.to_numpy()).fit()
        for names, *values in zip(x.columns, model.params, model.bse, model.pvalues, strict=True):
            coefficients.append((outcome, *names, *values, model.rsquared_adj))
        for term in term_of.unique()[1:]:
            test = model.f_test(np.eye(x.shape[1])[term_of == term])
            tests.append((outcome, term, float(test.fvalue), int(test.df_num), float(test.pvalue)))
        for name, levels in factors.items():
            for first, second in combinations(levels if len(levels) > 2 else [], 2):
                weights = cells[grid[name] == second].mean() - cells[grid[name] == first].mean()
                test = model.t_test(weights.to_numpy())
                found = (test.effect.item(), test.sd.item(), test.pvalue.item())
                contrasts.append((outcome, name, f"{second} less {first}", *found))
    head, estimate = ["outcome", "term"], ["level", "estimate", "se", "p"]
    table = pd.DataFrame(contrasts, columns=[*head, *estimate])
    adjusted = table.groupby("outcome")["p"].transform(
        lambda p: multipletests(p, method="fdr_bh")[1]
    )
    return {
        "": pd.DataFrame(coefficients, columns=[*head, *estimate, "adjusted_r2"]),
        "_wald": pd.DataFrame(tests, columns=[*head, "F", "df", "p"]),
        "_contrasts": table.assign(
            p_adjusted=adjusted, significant=adjusted < FALSE_DISCOVERY_RATE
        ),
    }
