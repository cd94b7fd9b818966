"""RandomDifficulty in PyMC: written out, or with ability and testlet effects integrated out."""

from collections.abc import Callable, Mapping
from itertools import count
from typing import Any

import numpy as np
import pymc as pm
import pytensor.tensor as pt

from bayes_rg.core import testlets
from bayes_rg.core.curves import PROBIT_VARIANCE
from bayes_rg.core.priors import POSITIVE
from bayes_rg.models import pymc_parts
from bayes_rg.models.kernel_op import KernelOp, runtime
from bayes_rg.models.nesting import Level, nested
from bayes_rg.models.random_difficulty import Hierarchy

# About what one answer tells of its item's log slope.
SLOPE_PRECISION = 0.08
DIMS = {"group_gap": "later_group"}


class TestletLikelihood(KernelOp):
    """The log-likelihood of flattened params and the testlet SD."""

    kernel = testlets.loglik_and_gradient


def new_model(h: Hierarchy) -> pm.Model:
    """An empty model with the hierarchy's dimensions."""
    model, groups = pymc_parts.new_model(h.setup), h.group_names
    model.add_coords({"family": h.family_names, "group": groups, "later_group": groups[1:]})
    return model


def _pool(v: Mapping[str, Any]) -> tuple[Any, dict[str, Any]]:
    """The distribution with this mean, SD and any shape, and its arguments."""
    if "pool_shape" not in v:
        return pm.Normal, {"mu": v["pool_mean"], "sigma": v["pool_sd"]}
    shape = v["pool_shape"]
    lean = np.sqrt(2 / np.pi) * shape / pt.sqrt(1 + shape**2)
    scale = v["pool_sd"] / pt.sqrt(1 - lean**2)
    return pm.SkewNormal, {"mu": v["pool_mean"] - scale * lean, "sigma": scale, "alpha": shape}


def _group_means(h: Hierarchy, v: Mapping[str, Any]) -> Any:
    """Each group's mean ability, from its gap to the first, so that everyone's mean is 0."""
    if "group_gap" not in v:
        return pt.zeros(1)
    gaps = pt.concatenate([[0.0], v["group_gap"]])
    centred = gaps - (gaps * np.bincount(h.group) / len(h.group)).sum()
    return pm.Deterministic("group_mean", centred, dims="group")


def explicit(h: Hierarchy) -> pm.Model:
    """The model as one would write it by hand, with every effect sampled."""
    setup, (person, cell, score) = h.setup, h.rows
    item = cell % h.shape[1]
    with new_model(h) as model:
        v = {k: pymc_parts.variable(k, prior, dims=DIMS.get(k)) for k, prior in h.priors.items()}
        if setup.structure.common_slope:
            a = pymc_parts.variable("common_a", setup.prior.a) * np.ones(h.shape[1])
        else:
            a = pymc_parts.variable("family_a", setup.prior.a, dims="family")[h.family]
        if "within_family_a_sd" in v:
            a = a * pt.exp(v["within_family_a_sd"] * pm.Normal("clone_a", dims="item"))
        a, c = pm.Deterministic("a", a, dims="item"), pymc_parts.explicit_lower(setup)
        distribution, arguments = _pool(v)
        if "within_family_sd" in v:
            b = distribution("family_b", **arguments, dims="family")[h.family]
            b = b + v["within_family_sd"] * pm.Normal("clone_b", dims="item")
            b = pm.Deterministic("b", b, dims="item")
        else:
            b = distribution("b", **arguments, dims="item")
        theta = pm.Normal("theta", _group_means(h, v)[h.group], 1.0, dims="id")
        met = b[item]
        if "group_sd" in v:
            by_group = b + v["group_sd"] * pm.Normal("group_effect", dims=("group", "item"))
            met = pm.Deterministic("group_b", by_group, dims=("group", "item")).ravel()[cell]
        if "testlet_sd" in v:
            model.add_coord("testlet", np.arange(len(h.shared)))
            effect = (
                v["testlet_sd"] * h.shared * pm.Normal("testlet_effect", dims=("id", "testlet"))
            )
            met = met + effect[person, h.testlet[item]]
        p = pymc_parts.chance_correct(setup.model.D * a[item], theta[person] - met, c[item])
        pm.Bernoulli("resp", p=p, observed=score.astype(int))
    return model


def marginal(h: Hierarchy) -> pm.Model:
    """The same posterior with each person's ability and testlet effects integrated out."""
    setup, n_groups, blocks = h.setup, h.shape[0], count()
    structure = setup.structure

    def take(size: int) -> Any:
        return pm.Flat(f"whitened_{next(blocks)}", shape=size)

    with new_model(h) as model:
        v = {}
        for name, prior in h.priors.items():
            free = take(n_groups - 1) if name in DIMS else take(1)[0]
            start = -0.7 * (prior.support == POSITIVE)
            v[name] = pymc_parts.constrained(name, prior, start + 0.5 * free, DIMS.get(name))
        lower = pt.as_tensor(np.nan_to_num(structure.fixed_lower))
        if len(free := np.flatnonzero(structure.free_lower)):
            value = pymc_parts.with_prior("c", setup.prior.c, 0.5 * take(len(free)) - 1.2)
            lower = lower[free].set(value)
        slope = pt.tile(setup.model.D * _slopes(h, v, take), n_groups)
        lower = pt.tile(pm.Deterministic("c", lower, dims="item"), n_groups)
        mean = pt.repeat(_group_means(h, v), h.shape[1])
        b = _difficulties(h, v, _evidence(h, slope, lower, mean, v.get("testlet_sd", 0.0)), take)
        params = pt.stack([slope, slope * (mean - b), lower], axis=1)
        if "testlet_sd" in v:
            vector = pt.concatenate([params.ravel(), v["testlet_sd"][None]])
            loglik = TestletLikelihood()(vector, runtime("sets", h.testlets.joined()), h.nodes)
        else:
            chunks = runtime("chunks", h.patterns.chunks.joined())
            loglik = pymc_parts.MarginalLikelihood()(params.ravel(), chunks, h.nodes)
        pm.Potential("resp", loglik[0])
    return model


def _slopes(h: Hierarchy, v: Mapping[str, Any], take: Callable[[int], Any]) -> Any:
    setup, n_items = h.setup, h.shape[1]
    taken = setup.patterns.tallies().sum(axis=1)
    known = runtime("slopes", [np.log(h.rough[:, 0] / setup.model.D), SLOPE_PRECISION * taken])
    rough = known[0]
    if setup.structure.common_slope:
        logs, density = [rough[0] + 0.1 * take(1)], 0.0
    else:
        evidence = (known[1], rough)
        levels = [Level(h.family, v["within_family_a_sd"])] if "within_family_a_sd" in v else []
        logs, density = nested((rough.mean(), 0.6), levels, evidence, take, n_items)
    density += pymc_parts.log_prior(setup.prior.a, pt.exp(logs[0])) + logs[0].sum()
    pm.Potential("a_prior", density)
    if "within_family_a_sd" in v:
        pm.Deterministic("family_a", pt.exp(logs[0]), dims="family")
    return pm.Deterministic("a", pt.exp(logs[-1]) * np.ones(n_items), dims="item")


def _evidence(h: Hierarchy, slope: Any, lower: Any, mean: Any, testlet_sd: Any) -> tuple[Any, Any]:
    """The precision and estimate of each cell's difficulty, from its proportion correct."""
    tallies = runtime("tallies", 1.0 * h.patterns.tallies().T)
    wrong, right = tallies[0], tallies[1]
    n = wrong + right
    p = (right + 0.5) / (n + 1)
    variance = p * (1 - p) / (n + 1)
    above = (p - lower + pt.sqrt((p - lower) ** 2 + 4 * variance)) / 2  # p - c, kept positive
    unit = pt.sqrt(slope**-2 + (1 + testlet_sd**2) / PROBIT_VARIANCE)
    precision = n / (n + 1) / (variance * (unit * (1 / above + 1 / (1 - p))) ** 2)
    return precision, mean - unit * pt.log(above / (1 - p))


def _difficulties(
    h: Hierarchy, v: Mapping[str, Any], evidence: tuple[Any, Any], take: Callable[[int], Any]
) -> Any:
    """Add the difficulties at every level, and return the cells'."""
    (n_groups, n_items), levels = h.shape, []
    if "within_family_sd" in v:
        levels.append(Level(h.family, v["within_family_sd"]))
    if "group_sd" in v:
        levels.append(Level(np.tile(np.arange(n_items), n_groups), v["group_sd"]))
    top = (v["pool_mean"], v["pool_sd"])
    values, density = nested(top, levels, evidence, take, n_groups * n_items)
    distribution, arguments = _pool(v)
    pm.Potential("b_prior", density + pm.logp(distribution.dist(**arguments), values[0]).sum())
    if "within_family_sd" in v:
        pm.Deterministic("family_b", values[0], dims="family")
    if "group_sd" in v:
        pm.Deterministic("group_b", values[-1].reshape(h.shape), dims=("group", "item"))
    pm.Deterministic("b", values["within_family_sd" in v], dims="item")
    return values[-1]
