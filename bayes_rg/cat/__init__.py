"""Adaptive tests on pools whose difficulties are uncertain. docs/cat.md is the guide."""

from bayes_rg.cat.bias import expected_bias
from bayes_rg.cat.generators import lltm_pool, make_pool, with_error
from bayes_rg.cat.pool import Pool
from bayes_rg.cat.results import Run, bias_slope, by_ability
from bayes_rg.cat.rules import Rules
from bayes_rg.cat.session import Session
from bayes_rg.cat.simulation import replay, simulate

__all__ = [
    "Pool",
    "Rules",
    "Run",
    "Session",
    "bias_slope",
    "by_ability",
    "expected_bias",
    "lltm_pool",
    "make_pool",
    "replay",
    "simulate",
    "with_error",
]
