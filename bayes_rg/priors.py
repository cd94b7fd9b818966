"""The distributions that a model's `priors` accepts, with PyMC's names and parameters."""

from bayes_rg.core.priors import Beta, Gamma, HalfNormal, LogNormal, Normal, StudentT

__all__ = ["Beta", "Gamma", "HalfNormal", "LogNormal", "Normal", "StudentT"]
