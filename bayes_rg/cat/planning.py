"""From a pool and rules to the tables that the engine reads."""

from collections.abc import Mapping
from statistics import NormalDist

import numpy as np
import pandas as pd

from bayes_rg.cat.engine import AREA, TESTLET, Plan
from bayes_rg.cat.pool import Pool
from bayes_rg.cat.rules import SELECTIONS, Rules
from bayes_rg.cat.selection import POSTERIOR, Ranking, rank
from bayes_rg.core import ability, quadrature
from bayes_rg.core.compiled import Floats, Ints
from bayes_rg.core.curves import ability_table, response_table
from bayes_rg.errors import InputError, listing
from bayes_rg.scoring.score import standard_bounds


def plan_for(pool: Pool, rules: Rules, n_tests: int) -> Plan:
    """A plan for a pool. `n_tests` sets how much preparation is worth while, and no result."""
    plan = plan_from(pool.params, rules, n_tests, pool.population_sd)
    if rules.whole_testlets:
        plan.labels[TESTLET] = pd.factorize(pool.need("testlet", "whole_testlets"))[0]
    if rules.content is None:
        return plan
    plan.labels[AREA], targets = _areas(pool.need("content", "Content balancing"), rules.content)
    return plan._replace(targets=targets)


def plan_from(
    params: Floats, rules: Rules, n_tests: int, sd: float = 1.0, ranking: Ranking | None = None
) -> Plan:
    """A plan for bare params, with no content areas or testlets."""
    length = len(params) + 1 if rules.length is None else int(rules.length)
    most, rule = min(length, len(params)), SELECTIONS.index(rules.selection)
    weighting = ability.WEIGHTINGS.get(rules.estimator, ability.PLAIN)
    nodes = scan = prior = np.empty(0)
    if rules.needs_posterior:
        nodes = _nodes(params, rules, most, sd)
        prior = quadrature.normal_weights(nodes)
        prior[[0, -1]] /= 2  # the trapezoid rule
        prior /= prior.sum()
    if rules.estimator != "eap":
        scan = ability.scan_nodes(params, standard_bounds(rules.bounds, sd))
    if ranking is None:
        information = ability_table(params, nodes if rule == POSTERIOR else nodes[:0])[:, 2]
        ranking = rank(rule, params, information.copy(), n_tests * min(most, 100))
    return Plan(
        params=params.copy(),
        ranking=ranking,
        nodes=nodes,
        prior=prior,
        likelihood=response_table(params, nodes),
        scan=scan,
        terms=ability.scan_table(params, scan, weighting),
        labels=np.full((2, len(params)), -1),
        targets=np.empty(0),
        precision=float(rules.estimator == "map"),
        weighting=weighting,
        moderated=rules.effort_moderated,
        start=rules.start / sd,
        randomesque=int(rules.randomesque),
        length=length,
        min_length=int(rules.min_length),
        se=-1.0 if rules.se is None else rules.se / sd,
        cut=np.nan if rules.cut is None else rules.cut / sd,
        z=NormalDist().inv_cdf(0.5 + rules.confidence / 2),
    )


def _nodes(params: Floats, rules: Rules, longest: int, sd: float) -> Floats:
    if rules.grid is not None:
        return np.linspace(*rules.grid) / sd
    farthest = float(np.abs(params[:, 1] / params[:, 0]).max())
    return quadrature.grid(
        params, longest, min(quadrature.REACH + farthest, ability.FARTHEST_REACH)
    )


def _areas(content: pd.Series, shares: Mapping[str, float]) -> tuple[Ints, Floats]:
    if content.isna().any():
        raise InputError(
            f"There is no content area for item {listing(content.index[content.isna()])}."
        )
    names = pd.Index([str(name).strip().casefold() for name in shares])
    if not names.is_unique:
        raise InputError(f"content names the area {listing(names[names.duplicated()])} twice.")
    codes = names.get_indexer(content.str.casefold())
    if len(absent := names.difference(content.str.casefold())):
        raise InputError(
            f"The pool has no item in content area {listing(absent)}. "
            f"Its areas are {listing(content.unique())}."
        )
    if (codes < 0).any():
        raise InputError(
            f"content has no share for the area {listing(content[codes < 0].unique())}. "
            "Give 0 to leave an area out."
        )
    targets = np.array(list(shares.values()), float)
    return codes, targets / targets.sum()
